"""The limits that docs/reference/inputs.md states, and the progress of a long read."""

import gzip
import io
import sys
import tarfile

import pytest
from support import ROOT, read

from headroom.ingest import progress
from headroom.io.errors import InputError
from headroom.readers import archive, hosts, text
from headroom.readers.jobs.sacct import jobs as sacct
from headroom.readers.jobs.sacct import jobstats
from headroom.readers.jobs.sacct import lines as sacct_lines
from headroom.settings import file


def test_a_file_that_unpacks_too_far(tmp_path, monkeypatch):
    monkeypatch.setattr(archive, "UNPACKED_FLOOR_BYTES", 1 << 20)
    (tmp_path / "a.gz").write_bytes(gzip.compress(b"JobID\n" + b"\n" * (1 << 22)))
    with pytest.raises(InputError, match=r"a\.gz: unpacks to over"):
        read("jobs", tmp_path / "a.gz")


def test_a_member_is_refused_by_its_stated_size_before_it_is_read(tmp_path):
    entry = tarfile.TarInfo("big.csv")
    entry.size = 1 << 32
    (tmp_path / "a.tar").write_bytes(entry.tobuf() + bytes(1024))
    with pytest.raises(InputError, match="unpacks to over 256 MiB"):
        read("jobs", tmp_path / "a.tar")


@pytest.mark.parametrize("header", [b"JobID|JobName\n", b"job_id,name\n"])
def test_a_line_that_never_ends(tmp_path, header):
    (tmp_path / "a").write_bytes(header + b"x" * (text.MAX_LINE_BYTES + 1))
    with pytest.raises(InputError, match="a line of over 16 MiB"):
        read("jobs", tmp_path / "a")


def test_nesting(tmp_path):
    data = b"JobID\n1"
    for _ in range(archive.MAX_NESTING + 1):
        data = gzip.compress(data)
    for content, words in ((data, "layers deep"), (b"[" * 1_000_000, "nested too deep")):
        (tmp_path / "a").write_bytes(content)
        with pytest.raises(InputError, match=words):
            read("jobs", tmp_path / "a")


@pytest.mark.parametrize(
    "listed",
    ["n[1-999999999999]", "r[1-9999]c[1-9999]n[1-9999]", "a[1-60000],b[1-60000]", "n[1]" * 999],
    ids=range(4),
)
def test_a_host_list_is_measured_before_it_is_expanded(listed, monkeypatch):
    assert len(hosts.expand_hosts("r[1-20]n[001-500]")) == 10_000
    monkeypatch.setattr(hosts, "NodeSet", None)
    assert hosts.expand_hosts(listed) is None


def test_the_docs_state_the_limits_as_they_are():
    section = (ROOT / "docs/reference/inputs.md").read_text().partition("## Limits")[2]
    for figure in (
        f"{archive.MAX_UNPACKED_RATIO} times",
        f"{archive.UNPACKED_FLOOR_BYTES >> 20} MiB",
        f"{archive.MAX_NESTING} layers",
        f"{text.MAX_LINE_BYTES >> 20} MiB",
        f"{hosts.MAX_NODES:,} nodes",
        f"{sacct.MAX_ARRAY_TASKS:,} tasks",
        f"{sacct_lines.MAX_RECORD_LINES} lines",
        f"{jobstats.MAX_SUMMARY_BYTES >> 20} MiB",
        f"{file.MAX_DEPTH} levels",
    ):
        assert figure in section


def test_only_a_slow_source_shows_progress(tmp_path, monkeypatch):
    (tmp_path / "a").write_text("JobID\n1\n")
    monkeypatch.setattr(sys, "__stderr__", terminal := io.StringIO())
    read("jobs", tmp_path / "a")
    assert terminal.getvalue() == ""
    monkeypatch.setattr(progress, "QUIET_S", 0)
    read("jobs", tmp_path / "a")
    assert terminal.getvalue().startswith(f"Reading {tmp_path / 'a'}: 8.00B of 8.00B (100%)")
    assert terminal.getvalue().count("\n") == 1
