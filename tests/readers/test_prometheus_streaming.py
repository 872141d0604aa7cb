"""A reply gives the same rows, audit and errors in whatever pieces and batches it is read."""

import json
import random
import tracemalloc

import pandas as pd
import pytest
from support import MIDNIGHT, read

from headroom.io.audit import Audit
from headroom.io.errors import InputError
from headroom.readers.archive import Member
from headroom.readers.cost import STREAMED_MB, telemetry_needs
from headroom.readers.json_text import load_json
from headroom.readers.telemetry.prometheus import reply, spool, tables
from headroom.readers.telemetry.prometheus.spool import TIMES, VALUES, Spool

NAMES = {
    "pods": ("DCGM_FI_DEV_FB_FREE", "DCGM_FI_DEV_FB_USED", "DCGM_FI_DEV_POWER_USAGE"),
    "jobstats": (
        "nvidia_gpu_jobId",
        "nvidia_gpu_memory_used_bytes",
        "nvidia_gpu_memory_total_bytes",
    ),
    "amd": ("gpu_power_usage", "gpu_package_power"),
}


def mixed_series(kind, rng):
    """Shuffled, on clocks that differ, and with clashes and bad values."""
    found = []
    for late_s, name in enumerate(NAMES[kind]):
        for node, gpu, copy in ((n, g, c) for n in "abcd" for g in "01" for c in "xy"):
            labels = {"__name__": name, "host": node, "gpu": gpu, rng.choice("uv"): copy}
            if kind == "pods" and node != "a":
                labels |= {"pod": copy, "hpc_job": rng.choice("12")}
            if kind == "amd":
                labels |= {"gpu_id": gpu, "serial_number": node}
                labels |= {"gpu_compute_partition_type": "cpx"} if node == "a" else {}
            values = ["0"] if (node, late_s) == ("b", 0) else ["7", "7", "8", "9", "-1", "bad"]
            pairs = [[MIDNIGHT + late_s + 30 * i, rng.choice(values)] for i in range(12)]
            if copy == "x" or (node != "d" and rng.random() < 0.6):
                found.append({"metric": labels, "values": pairs})
    return rng.sample(found, len(found))


@pytest.mark.parametrize("kind", NAMES)
def test_batches_change_no_row_and_no_count(tmp_path, monkeypatch, kind):
    def outcome():
        rows, audit = read("telemetry", tmp_path / "prom.json", max_rejected_share=1)
        rows = rows.astype("str").sort_index(axis=1)
        return rows.sort_values(list(rows), ignore_index=True), audit

    (tmp_path / "prom.json").write_text(json.dumps(mixed_series(kind, random.Random(1))))
    rows, audit = outcome()
    assert len(rows) > 10 and {"dropped", "rejected"} <= set(audit["outcome"])
    monkeypatch.setattr(tables, "BATCH_POINTS", 50)
    monkeypatch.setattr(spool, "BYTES_IN_MEMORY", 100)
    for whole, batched in zip((rows, audit), outcome(), strict=True):
        pd.testing.assert_frame_equal(whole, batched)


def streamed(text):
    with Spool() as kept:
        member = Member.in_memory("file", text.encode())
        return [kept.labels(n)["n"] for n in reply.all_series(member, kept, Audit(""))]


def layouts():
    """Of the series 0 to 7, with their keys in several orders and a start inside a label."""
    some = [{"metric": {"n": n, "note": '{"metric":{'}, "values": [[1, "2"]]} for n in range(8)]
    some[4], some[6] = dict(reversed(some[4].items())), {"first": 0} | some[6]
    for indent in (None, 1):
        yield json.dumps({"stats": some, "data": {"result": some}}, indent=indent)
        yield json.dumps([{"result": some[:5]}, some[5:]], indent=indent)
        yield "\n".join(json.dumps(series, indent=indent) for series in some)


@pytest.mark.parametrize("size", [7, 1 << 20])
def test_every_layout_gives_its_series_in_order(monkeypatch, size):
    monkeypatch.setattr(reply, "PIECE_BYTES", size)
    assert [streamed(text) for text in layouts()] == [list("01234567")] * 6


def test_damage_gets_the_line_and_words_of_parsing_the_whole_file():
    rng, compared = random.Random(0), 0
    for text in [*layouts()] * 60:
        at = rng.randrange(len(text))
        text = text[:at] + rng.choice(["", text[at + 1 :], rng.choice('{}[],"') + text[at:], text])
        try:
            load_json(Member.in_memory("file", text.encode()))
        except InputError as whole:
            with pytest.raises(InputError) as caught:
                streamed(text)
            assert str(caught.value) == str(whole)
            compared += 1
    assert compared > 200


@pytest.mark.parametrize("text", ["S,S,S", '{"data":S,S,S}', "[S S S]", "[S,S,S S]"])
def test_a_run_of_series_hides_no_wrong_separator(text):
    with pytest.raises(InputError, match="line 1: is not JSON"):
        streamed(text.replace("S", '{"metric":{"n":1},"values":[]}'))


@pytest.mark.parametrize(
    "cells", [[1, 2], [1, 2.5], ["1", ""], ["a\0b", "é"], ["1", None, 2], [10**30, "1"]]
)
def test_points_come_back_as_they_were(cells):
    with Spool() as kept:
        numbers = [kept.add({"metric": {}, "values": [[cell, cell]]}) for cell in cells]
        numbers.append(kept.add({"metric": {}, "values": [[cell, cell] for cell in cells]}))
        for which in (TIMES, VALUES):
            found = kept.column(pd.array(numbers).to_numpy(), which)
            pd.testing.assert_series_equal(found, pd.Series(cells * 2))


def test_the_points_do_not_stay_in_memory(monkeypatch):
    monkeypatch.setattr(spool, "BYTES_IN_MEMORY", 1)
    monkeypatch.setattr(reply, "PIECE_BYTES", 1 << 14)
    one = json.dumps({"metric": {"n": 1}, "values": [[MIDNIGHT, "1" * 200]] * 100})
    member = Member.in_memory("file", f"[{','.join([one] * 1000)}]".encode())
    assert member.is_structured
    with Spool() as kept:
        tracemalloc.start()
        try:
            assert len(list(reply.all_series(member, kept, Audit("")))) == 1000
            assert tracemalloc.get_traced_memory()[1] < 1000 * len(one) / 2
        finally:
            tracemalloc.stop()


def test_a_reply_asks_slurm_for_less_than_other_json(tmp_path):
    def megabytes(head):
        with (tmp_path / "file").open("wb") as file:
            file.write(head.ljust(600))
            file.truncate(2 * 10**9)  # Sparse, so it takes no room.
        return telemetry_needs([str(tmp_path / "file")]).megabytes

    assert megabytes(b'{"status":"success","data":{"resultType":"matrix"') == STREAMED_MB
    assert megabytes(b'[{"metric": {') == STREAMED_MB
    assert megabytes(b'[{"time": 1, "metric": "gpu_util"') == 41_000
