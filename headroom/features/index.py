"""A first pass over the labels alone: whose each sample is, and which rows hold it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from headroom.features.copies import marks, overtaken, repeats
from headroom.features.identity import LOCATION, device_names
from headroom.features.ownership import (
    OTHER_NAME,
    REASONS,
    REPEATED,
    Owners,
    Ownership,
    factorize_rows,
    node_of,
)
from headroom.features.records import Part, Plan
from headroom.features.sample_audit import SampleAudit
from headroom.features.series import run_lengths, run_starts
from headroom.features.sharing import Sharing
from headroom.io.decimals import floats
from headroom.io.part_file import ALL, PartFile, Rows, part_path
from headroom.io.samples import Samples
from headroom.schema.metrics import SAMPLE_LABELS
from headroom.schema.reasons.samples import SampleReason

NO_DEVICE = -1


class Runs(NamedTuple):
    """The stretches of a part's rows that are of one device, and have one mark."""

    start: np.ndarray
    length: np.ndarray
    device: np.ndarray
    mark: np.ndarray | None


def open_part(part: Part) -> PartFile:
    return PartFile(part_path(part["folder"], part["day"], part["digest"]))


def rows_of(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The rows of some runs, one run after another."""
    ends = lengths.cumsum()
    rows = np.repeat(starts - (ends - lengths), lengths)
    rows += np.arange(len(rows))
    return rows


class _JobSpans:
    """The nodes and times at which the day's jobs may have samples."""

    def __init__(self, windows: Sequence[Sequence]) -> None:
        own = [(node_of(key), start, end) for key, start, end, job in windows if job >= 0]
        self._nodes = np.array([node for node, _, _ in own], object)
        self._spans = np.array([span for _, *span in own], np.int64).reshape(-1, 2)

    def rows(self, file: PartFile) -> Rows:
        """The rows of the nodes that the jobs may be on at some time of the part."""
        first, last = file.time_span()
        nodes = set(self._nodes[(self._spans[:, 0] <= last) & (first < self._spans[:, 1])])
        if "" in nodes:
            return ALL
        if not nodes:
            return np.empty(0, int)
        node = file.label("node")
        starts = run_starts(node.codes)
        wanted = np.array([name in nodes for name in node.names])[node.codes[starts]]
        return rows_of(starts[wanted], run_lengths(starts, len(file))[wanted])


def _device_shares(part: Samples) -> np.ndarray:
    """A device's part of its board's energy, summed over the copies for its jobs."""
    share = floats(part.numbers["board_share"])
    if not (share < 1).any():
        return share
    samples = part.frame()
    moment = [name for name in ("node", "gpu", "cluster", "uuid", "time") if name in samples]
    known = samples[~np.isnan(share)]
    once = known["board_share"].mask(
        known.duplicated(known.columns.intersection([*moment, "job_id"]))
    )
    whole = once.groupby([known[name] for name in moment], dropna=False).transform("sum")
    return whole.round(12).clip(upper=1).reindex(samples.index).to_numpy()


def _outcomes(owner: np.ndarray, stale: np.ndarray) -> Iterator[tuple[str, str, str, np.ndarray]]:
    owned = np.ones(len(owner), bool)
    for code in REASONS.keys() & set(np.unique(owner[run_starts(owner)]).tolist()):
        owned &= owner != code
        yield "dropped", REASONS[code], "rows", owner == code
    yield "read", SampleReason.SAMPLES, "rows", owned
    yield "read", SampleReason.REASSIGNED, "samples", owned & stale


class SampleIndex:
    """The devices of a planned day's jobs, and for each part its metrics and their runs, if any.

    `devices` is in the order of job, node and GPU. Runs know a device by the order in which
    its labels first appeared, and `row_of` gives its row for that.
    """

    def __init__(self, plan: Plan, audit: SampleAudit) -> None:
        self.metrics: list[list[str]] = []
        self.runs: list[Runs | None] = []
        self._owners, self._audit = Owners(plan["windows"], plan["clusters"]), audit
        self.sharing, self._implied = Sharing(), plan["implied"]
        self._pods: dict[str, int] = {}
        self._sources: list[str] = []
        self._numbers: dict[tuple, int] = {}
        self._models: dict[int, str] = {}
        # For each device: its rows, first and last time, and the sum and count of its board shares.
        self._tally = np.zeros((5, 0))
        spans = _JobSpans(plan["windows"])
        for number, part in enumerate(plan["parts"]):
            self.runs.append(self._read(number, part, spans, part["day"] == plan["day"]))
        self.devices, rows = self._table()
        self.row_of = np.append(rows, NO_DEVICE)
        self.sharing.settle(self.row_of)

    def _read(self, number: int, part: Part, spans: _JobSpans, is_today: bool) -> Runs | None:
        file = open_part(part)
        self.metrics.append([name for name in file.names if name not in SAMPLE_LABELS])
        rows = ALL if is_today else spans.rows(file)
        if not isinstance(rows, slice) and not len(rows):
            return None
        samples = file.samples(SAMPLE_LABELS, rows)
        found, time = self._owners.look_up(samples), samples.time
        ended = found.stale | overtaken(time, found, self._implied)
        if ended.any():
            columns = (file.numbers(name, rows) for name in self.metrics[-1])
            found.owner[repeats(time, found, ended, columns)] = REPEATED
        if is_today:  # Each row is counted once: on its own day.
            self._count(number, samples, found)
        device = self._devices(samples, found.owner)
        self._sources += [part["source"]] * (len(self._numbers) - len(self._sources))
        self.sharing.add(part, time, found, device)
        mark = marks(samples, found, self._pods)
        # A device is on one node, so no run crosses rows that were left out.
        starts = run_starts(device) if mark is None else run_starts(device, mark)
        own = device[starts] != NO_DEVICE
        starts, lengths = starts[own], run_lengths(starts, len(device))[own].astype(np.int32)
        if not len(starts):
            return None
        in_file = (starts if isinstance(rows, slice) else rows[starts]).astype(np.int32)
        return Runs(in_file, lengths, device[starts], None if mark is None else mark[starts])

    def _count(self, number: int, samples: Samples, found: Ownership) -> None:
        renamed = "read", SampleReason.OTHER_NAME, "samples"
        for outcome, reason, unit, mask in (
            *_outcomes(found.owner, found.stale),
            (*renamed, self._owners.of_cluster(found, OTHER_NAME)),
        ):
            if count := int(np.count_nonzero(mask)):
                labels = found.series[found.which[row := mask.argmax()]]
                first = labels.node, labels.gpu, samples.time[row]
                self._audit.add(outcome, reason, unit, number, count, first)

    def _devices(self, samples: Samples, owner: np.ndarray) -> np.ndarray:
        """Each sample's device. Also adds the samples to their devices' tallies and models."""
        names = [name for name in ("node", "gpu", "uuid") if name in samples.labels]
        which, labels = factorize_rows([owner, *(samples.labels[name] for name in names)])
        # A missing UUID is left out of the key, as in a part without that column.
        keys = (key if isinstance(key[-1], str) else key[:3] for key in labels)
        seen = self._numbers
        numbers = [seen.setdefault(key, len(seen)) if key[0] >= 0 else NO_DEVICE for key in keys]
        device = np.array(numbers, np.int32)[which]
        added = np.tile([[0], [np.inf], [0], [0], [0]], len(seen) - self._tally.shape[1])
        rows, first, last, shares, shared = self._tally = np.hstack([self._tally, added])
        starts, time = run_starts(device), samples.time
        own, lengths = device[starts] != NO_DEVICE, run_lengths(starts, len(device))
        runs = device[starts][own]
        np.add.at(rows, runs, lengths[own])
        np.minimum.at(first, runs, time[starts][own])
        np.maximum.at(last, runs, time[starts + lengths - 1][own])
        if "board_share" in samples.numbers:
            share = _device_shares(samples)
            np.add.at(shares, runs, np.add.reduceat(np.nan_to_num(share), starts)[own])
            np.add.at(shared, runs, np.add.reduceat(~np.isnan(share), starts, dtype=int)[own])
        if "gpu_model" in samples.labels:
            for number, model in factorize_rows([device, samples.labels["gpu_model"]])[1]:
                if number != NO_DEVICE and model is not None:
                    self._models.setdefault(number, model)
        return device

    def _table(self) -> tuple[pd.DataFrame, np.ndarray]:
        """The devices, and the row of each number."""
        sums = ["samples", "first_ms", "last_ms", "shares", "shared"]
        series = pd.DataFrame(
            [(*key, None)[:4] for key in self._numbers], columns=[*LOCATION, "uuid"]
        ).assign(
            gpu_model=[self._models.get(number) for number in range(len(self._numbers))],
            source=self._sources,
            **dict(zip(sums, self._tally, strict=True)),
        )
        kinds = dict.fromkeys(("owner", "samples", "first_ms"), "int64")
        series = series.astype(kinds | dict.fromkeys(("node", "gpu", "uuid", "gpu_model"), "str"))
        devices = series.assign(gpu=device_names(series)).groupby(LOCATION, as_index=False)
        how = dict.fromkeys(("samples", "shares", "shared"), "sum")
        table = devices.agg(how | {"gpu_model": "first", "first_ms": "min", "last_ms": "max"})
        table["board_share"] = (table.pop("shares") / table.pop("shared")).fillna(1)
        return table.assign(row=np.arange(len(table))), devices.ngroup().to_numpy(int)
