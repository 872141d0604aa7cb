"""How an export is cut into blocks, and which small files share one, changes no result."""

import random

import pandas as pd
import pytest
from support import counted, read

from benchmarks.invented_sacct import write_export
from headroom.io.errors import InputError
from headroom.readers.jobs.sacct import blocks, lines

HEADER = "JobID|Cluster|User|State|Start|ElapsedRaw|TotalCPU|MaxRSS|JobName\n"
START = "2026-03-02T10:00:00"


def row(job_id, cpu="", memory="", name="x", cluster="a", start=START):
    user = "" if "." in job_id else "ann"
    return f"{job_id}|{cluster}|{user}|COMPLETED|{start}|60|{cpu}|{memory}|{name}\n"


def files(folder, *texts, **settings):
    for number, text in enumerate(texts):
        (folder / f"{number}.txt").write_text(text)
    return read("jobs", folder / "*.txt", timezone="UTC", **settings)


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_ROWS", 20)
    monkeypatch.setattr(lines, "WINDOW_CHARACTERS", 500)
    monkeypatch.setattr(lines, "MAX_RECORD_LINES", 5)


def test_a_shuffled_export_with_odd_lines_reads_alike_in_blocks(tmp_path, request):
    write_export(tmp_path / "0.txt", range(280, 320))
    header, *records = (tmp_path / "0.txt").read_text().splitlines(keepends=True)
    rng = random.Random(0)
    records += ["sacct: warning\n", "\n", header, records[1].replace("5000280", "7")]
    rng.shuffle(records)
    text = header + "".join(x.replace("run_", rng.choice(["a", "a|", "a\n\n"])) for x in records)
    whole = files(tmp_path, text)
    assert len(whole[0]) == 40
    assert counted(whole[1], "", "dropped") >= 2
    request.getfixturevalue("small_blocks")
    for ours, expected in zip(files(tmp_path, text), whole, strict=True):
        pd.testing.assert_frame_equal(ours, expected, check_like=True)


def test_a_block_of_steps_is_not_taken_for_ids_that_were_floats(tmp_path, small_blocks):
    jobs = [row(str(n)) for n in range(40)]
    steps = [row(f"{n}.0", memory="1K").replace("||", "|ann|", 1) for n in range(40)] * 3
    found, _ = files(tmp_path, HEADER + "".join(jobs + steps))
    assert found["memory_peak_bytes"].tolist() == [1024] * 40


def test_a_late_date_settles_the_order_of_all(tmp_path, small_blocks):
    rows = [row(str(n), start="02/03/2026 10:00") for n in range(90)]
    found, _ = files(tmp_path, HEADER + "".join(rows) + row("99", start="13/03/2026 10:00"))
    assert set(found["start"].dt.month) == {3}


def test_a_cut_last_cell_is_compared_with_earlier_blocks(tmp_path, small_blocks):
    text = "JobID|MaxRSS\n1|1024K\n" + "".join(f"{n}|\n" for n in range(2, 300)) + "300|102"
    found, _ = files(tmp_path, text)
    assert found["memory_peak_bytes"].dropna().tolist() == [2**20]


def test_small_files_give_what_each_gives_alone(tmp_path):
    texts = [
        # In this order, the sum's last bit depends on the way of adding.
        HEADER + row("1") + row("1.batch", "00:02.879") + row("1.extern", "00:00.007"),
        HEADER + row("1.1", memory="9G") + row("2", cluster="") + row("2.0", "", "1K", cluster="b"),
        "job_id,elapsed_s\n3,60\n",
        HEADER + row("4", start="13/03/2026 10:00"),
        HEADER + row("5", start="03/14/2026 10:00"),
    ]
    texts[0] += row("1.0", "02:01:45")
    together, audit = files(tmp_path, *texts)
    alone = [read("jobs", tmp_path / f"{n}.txt", timezone="UTC") for n in range(len(texts))]
    expected = pd.concat([jobs for jobs, _ in alone], ignore_index=True)
    assert together["job_id"].tolist() == list("12345")
    pd.testing.assert_frame_equal(
        *(jobs.drop(columns="path") for jobs in (together, expected)), check_exact=True
    )
    orphans = audit[audit["outcome"] == "dropped"]
    assert orphans["example"].tolist() == [f"{tmp_path}/1.txt line 2"]
    assert audit["count"].sum() == sum(own["count"].sum() for _, own in alone)


def test_an_error_names_the_first_file_among_equals(tmp_path):
    first, second = HEADER + row("1", memory="much") + row("2"), HEADER + row("x") + row("3")
    with pytest.raises(InputError, match=r"0\.txt line 2.*'much'"):
        files(tmp_path, first, second)


def test_other_files_do_not_raise_a_files_limit_on_nodes(tmp_path):
    modest = "JobID|NodeList\n" + "".join(f"{n}|a\n" for n in range(2000))
    wide = "JobID|NodeList\n" + "".join(f"{n}|n[1-20000]\n" for n in range(60))
    with pytest.raises(InputError, match=r"1\.txt line 2: lists 20,000 nodes"):
        files(tmp_path, modest, wide)
