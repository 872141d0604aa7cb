"""Telemetry is read in blocks and stored in parts, and no result depends on where they are cut."""

import gzip
import io
import pickle
import tarfile
import weakref

import numpy as np
import pandas as pd
import pytest
from support import MIDNIGHT, counted, fleet, job, series, tarball

from headroom.ingest import intervals, parts
from headroom.ingest.sources import Reading
from headroom.ingest.telemetry import store_samples
from headroom.io.files import read_json
from headroom.io.part_file import PartFile, part_path
from headroom.readers import pickles, tabular
from headroom.readers.cost import START_MINUTES, STREAMED_MB, telemetry_needs
from headroom.settings.source import Source

JOBS = [job(1, -300, 0, "n1", 2), job(2, -200, 300, "n2", 2), job(3, 0, 300, "n1", 2)]


def export(seed=0):
    """Two samplers with uneven steps around midnight, with a blank marker and a text column."""
    rng, frames = np.random.default_rng(seed), []
    for node in ("n1", "n2"):
        for gpu in (0, 1):
            frames.append(series(node, gpu, -300, 10, gpu_util=rng.random(60).round(2)))
            frames.append(series(node, gpu, -297, 30, power_w=rng.integers(60, 400, 20)))
    rows = pd.concat(frames, ignore_index=True).sample(frac=0.9, random_state=seed)
    rows.iloc[5, rows.columns.get_loc("gpu_util")] = (
        2.0**47 if rows["gpu_util"].iloc[5] >= 0 else np.nan
    )
    owner = np.where(rows["node"] == "n2", 2, np.where(rows["time"] < MIDNIGHT, 1, 3))
    return rows.assign(job_id=owner, note="text")


def saved(rows, path):
    if path.suffix == ".csv":
        rows.to_csv(path, index=False)
    elif path.suffix == ".parquet":
        rows.to_parquet(path, index=False)
    else:
        rows = rows.assign(time=1000 * rows["time"]).rename(columns={"time": "timestamp"})
        by_job = dict(iter(rows.groupby("job_id", sort=False)))
        path.write_bytes(pickle.dumps(by_job if path.stem == "dict" else rows))
    return path


def small_blocks(monkeypatch, part_rows=None):
    monkeypatch.setattr(tabular, "BLOCK_CELLS", 7 * 45)
    monkeypatch.setattr(tabular, "BLOCK_CHARACTERS", 1500)
    monkeypatch.setattr(intervals, "TIMES_IN_MEMORY", 10)
    if part_rows:
        monkeypatch.setattr(parts, "PART_ROWS", part_rows)


def stored(file, folder):
    store_samples(Source(path=str(file)), [str(file)], "UTC", folder, Reading())
    return read_json(folder / "manifest.json")["parts"]


@pytest.mark.parametrize(
    ("name", "order", "jobs"),
    [
        ("day.csv", ["time"], JOBS),
        ("day.parquet", ["node", "gpu", "time"], JOBS),
        ("day.pkl", [], []),
        ("dict.pkl", [], JOBS),
    ],
)
def test_results_do_not_depend_on_the_blocks(tmp_path, monkeypatch, name, order, jobs):
    file = saved(export().sort_values(order), tmp_path / name)
    pd.DataFrame(jobs).to_csv(records := tmp_path / "jobs.csv", index=False)
    whole = fleet(tmp_path / "whole", jobs and records, file)
    small_blocks(monkeypatch, part_rows=37)
    cut = fleet(tmp_path / "cut", jobs and records, file)
    assert len(list(tmp_path.glob("cut/samples-0/*/*"))) > 8
    assert len(whole.jobs) == 3
    for table in ("features", "imbalance", "jobs"):
        pd.testing.assert_frame_equal(getattr(cut, table), getattr(whole, table))
    pd.testing.assert_frame_equal(*(r.audit.drop(columns="example") for r in (cut, whole)))
    assert counted(cut.audit, "note is no metric") == 1


@pytest.mark.parametrize("seed", range(4))
def test_the_interval_is_the_median_step_of_the_whole_file(tmp_path, monkeypatch, seed):
    rng = np.random.default_rng(seed)
    times = MIDNIGHT - 500 + rng.integers(0, 1_000_000, 120 + seed) / 1000
    rows = pd.DataFrame({"time": times, "node": "n1", "gpu": rng.integers(0, 3, len(times))})
    rows = pd.concat([rows, rows[:9]]).assign(gpu_util=0.5)
    steps = rows.sort_values("time").groupby("gpu")["time"].diff()
    small_blocks(monkeypatch, part_rows=17)
    found = stored(saved(rows, tmp_path / "day.parquet"), tmp_path / "store")
    expected = pytest.approx(steps[steps > 0].median(), abs=1e-5)
    assert [part["interval_s"] for part in found] == [expected] * len(found)


def test_a_day_has_the_same_digests_in_any_format_and_beside_any_other_day(tmp_path, monkeypatch):
    rows = export().sort_values("time").dropna(subset="gpu_util").drop(columns="power_w")
    monkeypatch.setattr(parts, "PART_ROWS", 40)

    def second_day(file):
        found = stored(file, tmp_path / f"{file.name}-store")
        return [part["digest"] for part in found if part["day"] == "2026-03-02"]

    expected = second_day(saved(rows, tmp_path / "day.parquet"))
    small_blocks(monkeypatch)
    packed = {"x.parquet": saved(rows[7:], tmp_path / "later.parquet").read_bytes()}
    assert len(expected) == 3
    assert second_day(tarball(tmp_path / "day.tar.gz", packed)) == expected
    assert second_day(saved(rows, tmp_path / "day.csv")) == expected
    assert second_day(saved(rows[3:], tmp_path / "day.pkl")) == expected


def test_parts_are_bounded_and_sorted_and_name_each_gpu_once_a_day(tmp_path, monkeypatch):
    small_blocks(monkeypatch, part_rows=50)
    found = stored(saved(rows := export(), tmp_path / "day.csv"), tmp_path)
    assert sum(part["rows"] for part in found) == len(rows)
    assert sum(len(gpus) for part in found for gpus in part["gpus"].values()) == 2 * 4
    for part in found:
        file = PartFile(part_path(tmp_path, part["day"], part["digest"]))
        keys = file.samples(["node", "gpu"]).frame()[["node", "gpu", "time"]].to_numpy().tolist()
        assert keys == sorted(keys)
        assert len(keys) == part["rows"] <= 50


def test_a_pickled_day_is_let_go_before_the_next_is_opened(tmp_path, monkeypatch):
    opened, load = [], pickles.load

    def watched(member):
        assert all(values() is None for values in opened)
        values = (frame := load(member))["gpu_util"].to_numpy()
        while isinstance(values.base, np.ndarray):
            values = values.base
        opened.append(weakref.ref(values))
        return frame

    monkeypatch.setattr(pickles, "load", watched)
    rows = series(gpu_util=[0.5] * 9, sm_active=0.25, job_id=1)
    day = saved(rows, tmp_path / "day.pkl").read_bytes()
    stored(tarball(tmp_path / "days.tar.gz", {"1.pkl": day, "2.pkl": day}), tmp_path / "store")
    assert len(opened) == 2


def start_of_tarball(name, size, head):
    """A small member, then the start of one that says it has `size` bytes."""
    note, entry, content = tarfile.TarInfo("README"), tarfile.TarInfo(name), io.BytesIO()
    entry.size = size
    content.write(note.tobuf() + entry.tobuf() + head.ljust(1 << 16))
    return gzip.compress(content.getvalue())


def test_memory_is_asked_by_the_pickled_day_and_time_by_the_whole_file(tmp_path):
    def needs(content, size, include=None):
        with (tmp_path / "file").open("wb") as file:
            file.write(content)
            file.truncate(size)  # Sparse, so it takes no room.
        return telemetry_needs([str(tmp_path / "file")], include)

    pickled = start_of_tarball("day.pkl", 13 * 10**9, b"\x80\x05")
    day, month = needs(pickled, 3 * 10**9), needs(pickled, 93 * 10**9)
    assert 1.5 * 13_000 + 1000 <= day.megabytes == month.megabytes < 30_000
    assert month.minutes - START_MINUTES == 31 * (day.minutes - START_MINUTES) > 0
    assert needs(b"\x80\x05", 13 * 10**9).megabytes == day.megabytes
    assert needs(pickled, 10**9, "*.csv").megabytes == STREAMED_MB
    for head in (b"PAR1", b"time,node,gpu\n"):
        assert needs(head, 50 * 10**9).megabytes == STREAMED_MB
        assert needs(start_of_tarball("day", 10**10, head), 10**9).megabytes == STREAMED_MB
    assert needs(b"\x1f\x8b damaged", 100) == (STREAMED_MB, START_MINUTES)
    assert telemetry_needs([str(tmp_path / "not yet made")]) == (STREAMED_MB, START_MINUTES)
