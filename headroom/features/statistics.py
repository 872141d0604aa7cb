"""All that takes a pass over every metric's values, in one visit while they are in the cache."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from headroom.features.series import Series, blocks, run_starts


class Statistics(NamedTuple):
    """Each has a row for each metric and a column for each device.

    `jumps` adds up the sizes of the steps between samples. The moments add up the deviations from
    the mean, times the sample's number from the middle or times its `seconds`.
    """

    total: np.ndarray
    minimum: np.ndarray
    maximum: np.ndarray
    median: np.ndarray
    mean: np.ndarray
    variance: np.ndarray
    jumps: np.ndarray
    moment: np.ndarray
    time_moment: np.ndarray = np.empty(0)
    neighbour_jumps: np.ndarray = np.empty(0)


class _Block:
    """A few series. Neighbours of one length, as a job's GPUs mostly are, are taken together."""

    def __init__(self, series: Series) -> None:
        self._series, firsts = series, run_starts(series.counts)
        borders = pairwise([*series.starts[firsts].tolist(), len(series.device)])
        self._runs = list(zip(borders, series.counts[firsts].tolist(), strict=True))

    def _as_rows(self, values: np.ndarray) -> list[np.ndarray]:
        """Views with a series along the last axis."""
        return [values[:, a:b].reshape(len(values), -1, count) for (a, b), count in self._runs]

    def _dot(self, values: list[np.ndarray], weights: list[np.ndarray]) -> np.ndarray:
        return np.concatenate(list(map(np.vecdot, values, weights)), axis=-1)

    def _ranks(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """numpy selects one rank with vector instructions, and two ranks four times slower.

        So this selects the upper middle. The largest value before it is the lower middle.
        """
        starts, counts = self._series.starts, self._series.counts
        values = self._series.values.copy()
        minimum, middles = np.minimum.reduceat(values, starts, axis=-1), starts + counts // 2
        for rows in self._as_rows(values):
            rows.partition(rows.shape[-1] // 2)
        halves = np.column_stack([starts, middles]).ravel()
        largest, upper = np.maximum.reduceat(values, halves, axis=-1), values[:, middles]
        return minimum, largest[:, 1::2], np.where(counts % 2, upper, (largest[:, ::2] + upper) / 2)

    def statistics(self, weights: Sequence[np.ndarray]) -> list[np.ndarray]:
        """Only one array of the values' size is in use at a time, so that it stays in the cache."""
        series, values = self._series, self._series.values
        position, *timed = (self._as_rows(each[None]) for each in weights)
        minimum, maximum, median = self._ranks()
        total = series.sum(values)
        # Exact for a constant series, so that its deviation is 0 and not rounding noise.
        mean = np.where(minimum == maximum, minimum, total / series.counts)
        work = series.repeat(mean)
        rows = self._as_rows(np.subtract(values, work, out=work))
        variance, moment = self._dot(rows, rows) / series.counts, self._dot(rows, position)
        in_time = [self._dot(rows, timed[0])] if timed else []
        np.subtract(values[:, 1:], values[:, :-1], out=work[:, 1:])
        work[:, series.starts] = 0
        jumps = series.sum(np.abs(work, out=work))
        in_time += [self._dot(rows, timed[1])] if timed else []
        return [total, minimum, maximum, median, mean, variance, jumps, moment, *in_time]


def statistics(series: Series, timed: Sequence[np.ndarray] = ()) -> Statistics:
    """The last two statistics need `timed`: the samples' `seconds`, and which are neighbours."""
    middles = series.starts + (series.counts - 1) / 2
    position = np.arange(len(series.device)) - series.repeat(middles)
    found = []
    for block in blocks(series.device, len(series.values)):
        some = Series(series.device[block], series.time_ms[block], series.values[:, block])
        found.append(_Block(some).statistics([each[block] for each in (position, *timed)]))
    return Statistics(*(np.concatenate(each, axis=-1) for each in zip(*found, strict=True)))
