"""What holds for a whole file is not decided by one of its blocks or batches."""

import gzip
import json
import tracemalloc
from functools import partial

import pandas as pd
import pytest
from support import MIDNIGHT, counted, read, series

from headroom.fetch.prometheus import write_samples
from headroom.ingest.cache import CACHE_FILE, FileCache
from headroom.ingest.restore import restore_parts
from headroom.ingest.sources import Reading
from headroom.ingest.telemetry import store_samples
from headroom.io.audit import Audit
from headroom.io.errors import InputError
from headroom.io.files import read_json
from headroom.readers import raw
from headroom.readers.archive import Member, members
from headroom.readers.jobs.sacct import blocks, lines
from headroom.readers.telemetry.prometheus import reply, tables
from headroom.readers.telemetry.prometheus.spool import Spool
from headroom.settings.source import Source


@pytest.fixture
def sacct(tmp_path, monkeypatch):
    """Reads a text in blocks of about 30 rows, and checks that against reading it whole."""

    def in_blocks(text, **settings):
        (path := tmp_path / "sacct.txt").write_text(text)
        whole = read("jobs", path, **settings)
        monkeypatch.setattr(blocks, "BLOCK_ROWS", 20)
        monkeypatch.setattr(lines, "WINDOW_CHARACTERS", 50)
        monkeypatch.setattr(lines, "MAX_RECORD_LINES", 5)
        for ours, expected in zip(read("jobs", path, **settings), whole, strict=True):
            pd.testing.assert_frame_equal(ours, expected, check_exact=True, check_like=True)
        return whole

    return in_blocks


EARLY = "JobID|ElapsedRaw\n1|soon\n" + "".join(f"{n}|60\n" for n in range(2, 122))


def test_a_mean_under_a_later_header_is_empty_in_every_row_above(sacct):
    _, audit = sacct(EARLY + "JobID|ElapsedRaw|gpu_util_mean\n200|60|0.5\n")
    (empty,) = audit[audit["unit"] == "values"].to_dict("records")
    assert empty["count"] == 120 and empty["example"].endswith("line 3")


def test_a_mapped_column_may_come_under_a_later_header(sacct):
    text = EARLY + "JobID|ElapsedRaw|Comment\n200|60|lulesh\n"
    jobs, _ = sacct(text, columns={"application": "Comment"})
    assert jobs["application"].dropna().tolist() == ["lulesh"]


def test_a_cpu_sum_is_rounded_alike_in_every_part(sacct):
    """One step without a figure makes pandas add up all the others in another way."""
    job = "{0}|\n{0}.batch|00:02.879\n{0}.extern|00:00.007\n{0}.0|02:01:45\n"
    jobs, _ = sacct("JobID|TotalCPU\n" + "".join(map(job.format, range(1, 31))) + "30.1|\n")
    assert jobs["total_cpu_s"].nunique() == 1
    assert jobs["total_cpu_s"][0] == pytest.approx(7307.886)


def cards(name, *values):
    return [
        {
            "metric": {"__name__": name, "host": "n1", "gpu": str(gpu)},
            "values": [[MIDNIGHT + 30 * i, value] for i, value in enumerate(own)],
        }
        for gpu, own in enumerate(values)
    ]


@pytest.fixture
def prometheus(tmp_path, monkeypatch):
    """Reads the values of some cards, with a batch for each."""
    monkeypatch.setattr(tables, "BATCH_POINTS", 1)

    def in_batches(name, *values):
        (tmp_path / "prom.json").write_text(json.dumps(cards(name, *values)))
        return read("telemetry", tmp_path / "prom.json")

    return in_batches


def test_a_spike_on_an_idle_card_is_not_taken_for_percent(prometheus):
    samples, audit = prometheus("DCGM_FI_PROF_SM_ACTIVE", ["0", "5"], ["0.2", "0.3"])
    assert samples["sm_active"].dropna().tolist() == [0, 0.2, 0.3]
    assert counted(audit, "sm_active", "dropped") == 1


def test_percent_in_most_batches_is_refused_at_its_first_value(prometheus):
    with pytest.raises(InputError, match="sample 3: sm_active is 5, and mostly above"):
        prometheus("DCGM_FI_PROF_SM_ACTIVE", ["0.1", "0.2"], ["5", "0.3"], ["40", "50"])


@pytest.mark.parametrize("last", ["2", None])
def test_a_decimal_comma_holds_for_every_batch(prometheus, last):
    samples, _ = prometheus("DCGM_FI_DEV_POWER_USAGE", ["1.234", "1"], ["250,5", last])
    assert samples["power_w"].tolist()[:3] == [1234, 1, 250.5]


def _as_json(found, path, opened=open, indent=None):
    with opened(path, "wt") as file:
        json.dump({"data": {"resultType": "matrix", "result": found}}, file, indent=indent)


@pytest.mark.parametrize(
    "write",
    [
        partial(_as_json, indent=4),
        partial(_as_json, opened=gzip.open),
        lambda found, path: write_samples([found], path),
    ],
    ids=["indented", "gzip", "fetch"],
)
def test_only_an_outline_of_a_reply_is_parsed_whole(tmp_path, write):
    write(cards("x", *[["1"] * 20] * 200), tmp_path / "reply")
    sizes = []
    for member in members(str(tmp_path / "reply"), Audit("")):
        with Spool() as spool:
            sizes.append(len("".join(map(str, reply._outline(member, spool)))))
            assert list(spool.counts) == [20] * 200
    assert len(sizes) == 1 and sizes[0] < 1000


def test_a_jobs_raw_series_are_found_without_holding_the_reply(monkeypatch):
    monkeypatch.setattr(raw, "CHUNK_CHARACTERS", 1 << 14)
    found = cards("x", *[["1"] * 100] * 1000)
    found[-1]["metric"]["host"] = "n2"
    member = Member.in_memory("file", json.dumps({"result": found}).encode())
    tracemalloc.start()
    try:
        (row,) = raw.sample_rows(member, pd.DataFrame({"node": ["n2"]}))
        assert tracemalloc.get_traced_memory()[1] < 10e6  # Parsed whole, it takes 14 MB.
    finally:
        tracemalloc.stop()
    assert json.loads(row) == found[-1] | {"values": found[-1]["values"][:3]}


def test_a_part_that_cannot_be_restored_makes_the_next_run_read_again(tmp_path):
    """As when the rules of a time zone have changed, which the cache cannot see."""
    series(gpu_util=[0.1, 0.2]).to_csv(file := tmp_path / "a.csv", index=False)
    source, folder = Source(path=str(file)), tmp_path / "samples"

    def store():
        reading = Reading(cache=FileCache(folder / CACHE_FILE, []))
        store_samples(source, [str(file)], "UTC", folder, reading)
        return list(folder.glob("*/*"))

    store()[0].unlink()
    (part,) = read_json(folder / "manifest.json")["parts"]
    with pytest.raises(InputError, match="forcerun ingest_telemetry"):
        restore_parts([part | {"folder": str(folder), "digest": "other"}], source, "UTC")
    assert len(store()) == 1
