"""The sampling intervals of a file that is read in pieces, exactly as if it were read whole."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from tempfile import SpooledTemporaryFile
from typing import NamedTuple, Self

import numpy as np

from headroom.ingest.spans import labels_at
from headroom.io.pool import pooled
from headroom.io.samples import Samples

# A file with shorter series says little about the interval, and takes the other files'.
MIN_STEPS = 2
# Times beyond this many wait in a temporary file, in case a device's are out of order.
TIMES_IN_MEMORY = 1 << 22


class Interval(NamedTuple):
    """The median step of a sampler's series, and whether they have steps enough to show it."""

    seconds: float | None
    is_reliable: bool


@dataclass(frozen=True)
class _Piece:
    """`runs` has a row for each device: its number, first and last time, offset and rows.

    `steps` counts the steps within those runs.
    """

    measured: frozenset[str]
    columns: frozenset[str]
    runs: np.ndarray
    steps: Counter[int]


def _counted(steps: np.ndarray) -> Counter[int]:
    """How often each occurs. Most equal the first, and so need no sorting."""
    if not len(steps):
        return Counter()
    others, counts = np.unique(steps[steps != steps[0]], return_counts=True)
    usual = {steps.item(0): len(steps) - int(counts.sum())}
    return Counter(usual | dict(zip(others.tolist(), counts.tolist(), strict=True)))


def _median(counts: Counter[int]) -> float:
    steps, total = sorted(counts), counts.total()
    middle = np.searchsorted(
        np.cumsum([counts[step] for step in steps]), [(total - 1) // 2, total // 2], side="right"
    )
    return float(np.mean([steps[position] / 1000 for position in middle]))


def _samplers(pieces: Sequence[_Piece]) -> list[list[int]]:
    """The numbers of the pieces, grouped so that those which share a metric are together."""
    measured = frozenset().union(*(piece.measured for piece in pieces))
    groups: dict[frozenset[str], list[int]] = {}
    for number, piece in enumerate(pieces):
        first = sorted(piece.columns & measured)[:1]
        metrics = piece.measured or frozenset(first or piece.columns or [""])
        sharing = [others for others in groups if others & metrics]
        numbers = [other for others in sharing for other in groups.pop(others)]
        groups[metrics.union(*sharing)] = [*numbers, number]
    return list(groups.values())


class Steps:
    """Collects the times of one file's pieces, whose rows may have come in any order."""

    def __init__(self, stated_s: float | None) -> None:
        self._stated_s = stated_s
        self._times = SpooledTemporaryFile(8 * TIMES_IN_MEMORY)  # noqa: SIM115
        self._devices: dict[tuple[str | None, ...], int] = {}
        self._pieces: list[_Piece] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._times.close()

    def add(self, part: Samples, measured: frozenset[str]) -> None:
        """`part` and `measured` are as `sampled_together` gives them."""
        runs, steps = np.empty((0, 5), "int64"), Counter[int]()
        if part.is_dated:
            time, starts = np.ascontiguousarray(part.time, "int64"), part.starts
            names = labels_at(part.device_labels, starts)
            devices = [self._devices.setdefault(name, len(self._devices)) for name in names]
            offsets, rows = self._times.tell() + 8 * starts, np.diff(starts, append=len(time))
            runs = np.column_stack([devices, time[starts], time[starts + rows - 1], offsets, rows])
            self._times.write(time.data)
            between = np.subtract(time[1:], time[:-1], out=pooled(len(time) - 1, dtype="int64"))
            steps = _counted(between) - _counted(between[starts[1:] - 1])
        self._pieces.append(_Piece(measured, frozenset(part.metrics), runs, steps))

    def _read(self, runs: np.ndarray) -> np.ndarray:
        stored = bytearray()
        for offset, rows in runs[:, 3:].tolist():
            self._times.seek(offset)
            stored += self._times.read(8 * rows)
        return np.frombuffer(stored, "int64")

    def _interval(self, pieces: Sequence[_Piece]) -> Interval:
        """Joins each device's runs end to end. Only where they overlap are its times read again."""
        runs = np.concatenate([piece.runs for piece in pieces])
        runs = runs[np.lexsort([runs[:, 1], runs[:, 0]])]
        device, gaps = np.ascontiguousarray(runs[:, 0]), runs[1:, 1] - runs[:-1, 2]
        goes_on = device[1:] == device[:-1]
        counts = _counted(gaps[goes_on])
        for piece in pieces:
            counts.update(piece.steps)
        for number in np.unique(device[1:][goes_on & (gaps < 0)]):
            times = self._read(runs[slice(*np.searchsorted(device, [number, number + 1]))])
            counts.subtract(_counted(np.diff(times)))
            counts.update(_counted(np.diff(np.sort(times, kind="stable"))))
        del counts[0]
        counts, devices = +counts, len(runs) - int(goes_on.sum())
        seconds = self._stated_s or (_median(counts) if counts else None)
        return Interval(seconds, counts.total() >= MIN_STEPS * max(devices, 1))

    def intervals(self) -> list[Interval]:
        """For each piece, the interval of its sampler over the whole file."""
        found: dict[int, Interval] = {}
        for numbers in _samplers(self._pieces):
            found |= dict.fromkeys(numbers, self._interval([self._pieces[n] for n in numbers]))
        return [found[number] for number in range(len(found))]
