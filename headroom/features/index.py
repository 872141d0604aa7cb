"""A first pass over the labels alone: whose each sample is, and which row groups hold it."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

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
from headroom.io.files import open_parquet
from headroom.schema.metrics import SAMPLE_LABELS
from headroom.schema.reasons.samples import SampleReason

NO_DEVICE = -1


def _pack(numbers: np.ndarray) -> pa.Buffer:
    """The copy frees the room that compressing set aside for the worst case."""
    return pa.py_buffer(pa.compress(numbers, "lz4", asbytes=True))


class RowGroup(NamedTuple):
    """Each row's device and, if any has one, its mark. They compress to next to nothing."""

    number: int
    size: int
    devices: np.ndarray
    packed: pa.Buffer
    marks: pa.Buffer | None

    def unpack(self, packed: pa.Buffer) -> np.ndarray:
        return np.frombuffer(pa.decompress(packed, 4 * self.size, "lz4"), np.int32)


def open_part(part: Part) -> AbstractContextManager[pq.ParquetFile]:
    path = Path(part["folder"], part["day"], f"{part['digest']}.parquet")
    return open_parquet(path, pre_buffer=False)


class _JobSpans:
    """The nodes and times at which the day's jobs may have samples."""

    def __init__(self, windows: Sequence[Sequence]) -> None:
        own = sorted((node_of(key), start, end) for key, start, end, job in windows if job >= 0)
        self._nodes = [node for node, _, _ in own]
        self._spans = np.array([span for _, *span in own], np.int64).reshape(-1, 2)

    def overlap(self, group: pq.RowGroupMetaData, names: list[str]) -> bool:
        node, time = (group.column(names.index(name)).statistics for name in ("node", "time"))
        if not all(known is not None and known.has_min_max for known in (node, time)):
            return True
        for low, high in (("", ""), (node.min, node.max)):
            spans = self._spans[bisect_left(self._nodes, low) : bisect_right(self._nodes, high)]
            if ((spans[:, 0] <= time.max) & (time.min < spans[:, 1])).any():
                return True
        return False


def _device_shares(samples: pd.DataFrame) -> np.ndarray:
    """A device's part of its board's energy, summed over the copies for its jobs."""
    share = samples["board_share"].to_numpy(float)
    if not (share < 1).any():
        return share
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
    """The devices of a planned day's jobs, and for each part its metrics and needed row groups.

    `devices` is in the order of job, node and GPU. Row groups know a device by the order in which
    its labels first appeared, and `row_of` gives its row for that.
    """

    def __init__(self, plan: Plan, audit: SampleAudit) -> None:
        self.metrics: list[list[str]] = []
        self.groups: list[list[RowGroup]] = []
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
            self._read(number, part, spans, part["day"] == plan["day"])
        self.devices, rows = self._table()
        self.row_of = np.append(rows, NO_DEVICE)
        self.sharing.settle(self.row_of)

    def _read(self, number: int, part: Part, spans: _JobSpans, is_today: bool) -> None:
        with open_part(part) as file:
            names, metadata = file.schema_arrow.names, file.metadata
            self.metrics.append([name for name in names if name not in SAMPLE_LABELS])
            self.groups.append([])
            # Slices share their board at each moment, which may lie across two row groups.
            sizes = {
                i: metadata.row_group(i).num_rows
                for i in range(metadata.num_row_groups)
                if is_today or "board_share" in names or spans.overlap(metadata.row_group(i), names)
            }
            if not sizes:
                return
            labels = [name for name in names if name in SAMPLE_LABELS]
            table = file.read_row_groups(list(sizes), labels, use_threads=False)
            samples = table.to_pandas(strings_to_categorical=True, use_threads=False)
            found, time = self._owners.look_up(samples), samples["time"].to_numpy()
            ended = found.stale | overtaken(time, found, self._implied)
            if ended.any():
                columns = (
                    file.read_row_groups(list(sizes), [name], use_threads=False)[name].to_numpy()
                    for name in self.metrics[-1]
                )
                found.owner[repeats(time, found, ended, columns)] = REPEATED
        if is_today:  # Each row is counted once: on its own day.
            self._count(number, samples, found)
        device = self._devices(samples, found.owner)
        self._sources += [part["source"]] * (len(self._numbers) - len(self._sources))
        self.sharing.add(part, time, found, device)
        mark, end = marks(samples, found, self._pods), 0
        for i, size in sizes.items():
            some = device[(rows := slice(end, end := end + size))]
            present = np.unique(some[run_starts(some)])
            if present[-1] != NO_DEVICE:
                marked = None if mark is None else _pack(mark[rows])
                self.groups[-1].append(RowGroup(i, size, present, _pack(some), marked))

    def _count(self, number: int, samples: pd.DataFrame, found: Ownership) -> None:
        renamed = "read", SampleReason.OTHER_NAME, "samples"
        for outcome, reason, unit, mask in (
            *_outcomes(found.owner, found.stale),
            (*renamed, self._owners.of_cluster(found, OTHER_NAME)),
        ):
            if count := int(np.count_nonzero(mask)):
                first = [samples[n].iat[mask.argmax()] for n in ("node", "gpu", "time")]
                self._audit.add(outcome, reason, unit, number, count, first)

    def _devices(self, samples: pd.DataFrame, owner: np.ndarray) -> np.ndarray:
        """Each sample's device. Also adds the samples to their devices' tallies and models."""
        names = [name for name in ("node", "gpu", "uuid") if name in samples]
        which, labels = factorize_rows([pd.Series(owner, copy=False), *map(samples.get, names)])
        # A missing UUID is left out of the key, since NaN does not equal itself.
        keys = (key if isinstance(key[-1], str) else key[:3] for key in labels)
        seen = self._numbers
        numbers = [seen.setdefault(key, len(seen)) if key[0] >= 0 else NO_DEVICE for key in keys]
        device = np.array(numbers, np.int32)[which]
        added = np.tile([[0], [np.inf], [0], [0], [0]], len(seen) - self._tally.shape[1])
        rows, first, last, shares, shared = self._tally = np.hstack([self._tally, added])
        starts, time = run_starts(device), samples["time"].to_numpy()
        own, lengths = device[starts] != NO_DEVICE, run_lengths(starts, len(device))
        runs = device[starts][own]
        np.add.at(rows, runs, lengths[own])
        np.minimum.at(first, runs, time[starts][own])
        np.maximum.at(last, runs, time[starts + lengths - 1][own])
        if "board_share" in samples:
            share = _device_shares(samples)
            np.add.at(shares, runs, np.add.reduceat(np.nan_to_num(share), starts)[own])
            np.add.at(shared, runs, np.add.reduceat(~np.isnan(share), starts, dtype=int)[own])
        if "gpu_model" in samples:
            for number, model in factorize_rows([pd.Series(device), samples["gpu_model"]])[1]:
                if number != NO_DEVICE and pd.notna(model):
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
