"""Logs that are read together must each give what they give alone."""

import random

import pandas as pd
import pytest
from support import tarball

from headroom.ingest import small_logs
from headroom.ingest.sources import Reading
from headroom.io.errors import InputError
from headroom.readers.telemetry import FORMATS
from headroom.settings.source import Source

HEADER = "timestamp, index, uuid, utilization.gpu [%], power.draw [W], fan.speed [%]\n"
PATTERN = r"/(?P<job_id>[\d.]+)-(?P<node>\w+)\.log"


def smi(seed, gpus=2, time="2026/03/02 10:00"):
    rng = random.Random(seed)
    return HEADER + "".join(
        f"{time}:{10 * (row // gpus):02}.00{row % gpus}, {row % gpus}, GPU-{seed}a{row % gpus}, "
        f"{rng.randrange(2, 100)} %, {rng.uniform(50, 400):.2f} W, [N/A]\n"
        for row in range(3 * gpus)
    )


def dmon(seed):
    rng = random.Random(seed)
    rows = (
        f"GPU {row % 2}     {rng.randrange(2, 99):<7}{f'{rng.random():.3f}' if row else 'N/A'}\n"
        for row in range(6)
    )
    return "#Entity   GPUTL  SMACT\nID\n" + "".join(rows)


def with_cell(log, line, column, cell):
    rows = [row.split(", ") for row in log.splitlines()]
    for row in rows[1:] if line is None else [rows[line - 1]]:
        row[column] = cell
    return "".join(", ".join(row) + "\n" for row in rows)


def without(log, *columns):
    rows = (enumerate(row.split(", ")) for row in log.splitlines())
    return "".join(", ".join(c for i, c in row if i not in columns) + "\n" for row in rows)


def outcome(path, settings):
    reading = Reading()
    try:
        frames = [
            (name, rows.astype(dict.fromkeys(rows.select_dtypes("category"), "str")).to_csv())
            for name, rows in reading.frames(FORMATS, Source(path=str(path), **settings))
        ]
    except InputError as error:
        return str(error)
    return frames, reading.audit(str(path)).table().to_dict("records")


@pytest.fixture
def alone(tmp_path, monkeypatch):
    """Checks the logs both ways, and returns the positions of those that were not joined."""

    def compare(logs, names=None, packed=False, **settings):
        names = names or [f"{100 + n}-n{n}.log" for n in range(len(logs))]
        files, path = dict(zip(names, map(str.encode, logs), strict=True)), tmp_path
        if packed:
            path = tarball(tmp_path / "logs.tar.gz", files)
        for name in () if packed else files:
            (tmp_path / name).write_bytes(files[name])
        read, single = small_logs._alone, []

        def noted(opened, source):
            single.append(names.index(opened.member.name.rpartition("/")[2]))
            return read(opened, source)

        with monkeypatch.context() as patch:
            patch.setattr(small_logs, "_alone", noted)
            together = outcome(path, settings)
        monkeypatch.setattr(small_logs, "_is_small_log", lambda *_: False)
        assert together == outcome(path, settings)
        return together if isinstance(together, str) else single

    return compare


@pytest.mark.parametrize(
    ("logs", "settings"),
    [
        ([smi(0), smi(1, gpus=4), smi(2)[:-30], smi(3).replace("\n", "\r\n")], {}),
        ([smi(0), smi(1)], {"pattern": PATTERN, "timezone": "Asia/Tokyo", "packed": True}),
        ([smi(n).removeprefix(HEADER) for n in range(2)], {"header": HEADER.strip()}),
        ([without(smi(n, gpus=1), 1, 2) for n in range(2)], {"set": {"node": "n1"}}),
        ([without(smi(n), 0) for n in range(2)], {"interval_s": 5}),
        ([with_cell(smi(n), 3 + n, 4, "[N/A]") for n in range(2)], {}),
        ([dmon(0), "starting\n" + dmon(1), dmon(2)[:-4]], {}),
        (
            [dmon(0), dmon(1)],
            {"names": ["20260302-090000.log", "20260303-100000.log"], "interval_s": 1}
            | {"pattern": r"(?P<start>\d+-\d+)\.log"},
        ),
    ],
)
def test_plain_logs_are_joined(alone, logs, settings):
    assert alone(logs, **settings) == []


def test_an_odd_log_is_read_alone_and_leaves_the_others_joined(alone):
    odd = [
        with_cell(smi(1), 4, 3, "250 %"),
        with_cell(smi(2), 5, 0, "2026/13/02 10:00:00.000"),
        with_cell(smi(3), 3, 4, "ERR!"),
        smi(4)[:-3],
        smi(5, time="2026/10/25 02:59"),
        smi(6, time="13/03/2026 10:00"),
        HEADER,
        smi(8) + smi(8, time="2026/03/02 10:01"),
    ]
    logs = [smi(0), *odd, smi(9)]
    assert alone(logs, timezone="Europe/Berlin", max_rejected_share=1) == list(range(1, 9))


def test_what_holds_for_a_whole_log_is_not_taken_from_another(alone):
    units = with_cell(smi(1), None, 4, "0.25 kW")
    empty = with_cell(smi(2), None, 1, "[N/A]")  # Its GPUs go by their UUIDs.
    assert alone([smi(0), units, empty, with_cell(smi(3), None, 5, "30 %")]) == []


def test_ids_lose_their_decimals_log_by_log(alone):
    assert alone([smi(0), smi(1)], ["7.0-a.log", "8-a.log"], pattern=PATTERN) == [0, 1]


@pytest.mark.parametrize(
    ("logs", "words"),
    [
        ([smi(0), with_cell(smi(1), None, 3, "0.5 %")], "101-n1.log: utilization.gpu should be"),
        ([without(smi(n, gpus=n + 1), 1, 2) for n in range(2)], "101-n1.log: does not say which"),
        ([smi(0), with_cell(smi(1), None, 3, "0.5 %"), "BZh9 damaged"], "101-n1.log"),
    ],
)
def test_an_error_names_its_own_log_and_comes_in_turn(alone, logs, words):
    assert words in alone(logs)


def test_logs_wait_only_up_to_a_size(tmp_path, monkeypatch):
    monkeypatch.setattr(small_logs, "WAITING_BYTES", 2 * len(smi(0)) - 20)
    for number in range(4):
        (tmp_path / f"{number}.log").write_text(smi(number))
    reading = Reading()
    frames = reading.frames(FORMATS, Source(path=str(tmp_path)))
    first = next(frames)[1]
    assert len(reading.digests) <= 2
    assert len(pd.concat([first, *(rows for _, rows in frames)])) == 24
