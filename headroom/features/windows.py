"""`spatial_window`: how unevenly a job's GPUs work within each minute, gathered GPU by GPU."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from headroom.features.series import group_by_key, run_lengths, run_starts
from headroom.features.traces import Group
from headroom.schema.metrics import IDLE

WINDOW_MS = 60_000
WINDOW_BITS = 32
# A mean of exactly `IDLE` is common in rounded data, and must not fall under it by rounding.
WORKING = IDLE * (1 - 1e-12)
SUM, COUNT, LARGEST = range(3)


class _Means(NamedTuple):
    """Some metrics' means in each window of each device. A key is a job and a window."""

    metrics: np.ndarray
    keys: np.ndarray
    values: list[np.ndarray]


class MinuteWindows:
    """Keeps the sum, count and largest of the GPUs' window means, until a job's last GPU is in.

    `first_ms`, where the windows start, and `uneven` have a row for each metric and a column for
    each job. `devices` is how many each job has. Every sum takes its terms one by one, so it is
    the same however the devices are divided into blocks.
    """

    def __init__(self, metrics: Sequence[str], first_ms: np.ndarray, devices: np.ndarray) -> None:
        self._metrics, self._first_ms = list(metrics), first_ms
        self._several, self._awaited = devices > 1, devices.copy()
        self._open: dict[int, tuple[np.ndarray, np.ndarray]] = {}
        self.uneven = np.full(first_ms.shape, np.nan)

    def add(self, jobs: np.ndarray, groups: Sequence[Group]) -> None:
        """Takes a block of devices, with the job of each."""
        if not self._several[jobs].any():
            return
        np.subtract.at(self._awaited, jobs, 1)
        means = [each for group in groups for each in self._means(group)]
        earlier = [self._open.pop(job) for job in self._open.keys() & jobs.tolist()]
        if not means and not earlier:
            return
        keys = np.concatenate([*(each.keys for each in means), *(known for known, _ in earlier)])
        keys = np.sort(keys)
        keys = keys[run_starts(keys)]
        found = np.zeros((3, len(self._metrics), len(keys)))
        for known, before in earlier:
            found[..., keys.searchsorted(known)] = before
        for metrics, own, values in means:
            which = keys.searchsorted(own)
            found[COUNT, metrics] += np.bincount(which, minlength=len(keys))
            for index, each in zip(metrics, values, strict=True):
                np.add.at(found[SUM, index], which, each)
                np.maximum.at(found[LARGEST, index], which, each)
        self._settle(keys, found)

    def _means(self, group: Group) -> Iterator[_Means]:
        series = group.series
        rows = np.flatnonzero([metric in self._metrics for metric in group.metrics])
        indices = np.array([self._metrics.index(group.metrics[row]) for row in rows], int)
        firsts = self._first_ms[np.ix_(indices, group.owners)]
        for same in group_by_key(first.tobytes() for first in firsts):
            window = (series.time_ms - series.repeat(firsts[same[0]])) // WINDOW_MS
            starts = run_starts(series.device, window)
            values = [series.values[row] for row in rows[same]]
            if len(starts) < len(window):
                counts = run_lengths(starts, len(window)).astype(float)
                values = [np.add.reduceat(each, starts) / counts for each in values]
            keys = (series.repeat(group.owners)[starts] << WINDOW_BITS) + window[starts]
            yield _Means(indices[same], keys, values)

    def _settle(self, keys: np.ndarray, found: np.ndarray) -> None:
        """Finishes the jobs whose last GPU is in, and keeps the windows of the others."""
        starts = run_starts(keys >> WINDOW_BITS)
        jobs, lengths = keys[starts] >> WINDOW_BITS, run_lengths(starts, len(keys))
        done = self._awaited[jobs] == 0
        for job, start, length in np.column_stack([jobs, starts, lengths])[~done].tolist():
            own = slice(start, start + length)
            self._open[job] = keys[own].copy(), found[..., own].copy()
        if not done.any():
            return
        total, count, largest = found if done.all() else found.compress(done.repeat(lengths), -1)
        which = np.arange(done.sum()).repeat(lengths[done])
        with np.errstate(divide="ignore", invalid="ignore"):
            uneven = np.where(largest >= WORKING, (1 - total / count / largest).clip(0), 0)
            for row, each, compared in zip(self.uneven, uneven, count > 1, strict=True):
                row[jobs[done]] = np.bincount(which, each) / np.bincount(which, compared)
