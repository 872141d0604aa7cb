"""How unevenly a job uses its GPUs, over time and across them. See docs/methods/samples.md."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from headroom.features.gather import DaySamples
from headroom.features.spread import spread
from headroom.features.traces import Group
from headroom.features.windows import WINDOW_MS, MinuteWindows
from headroom.schema.metrics import IDLE, IMBALANCE, OVER_TIME, SHARES

TEMPORAL = ["cv", "trend", "mac", "temporal"]
EACH = ["mean", "first_ms", "untimed", *TEMPORAL, "temporal_peak"]
MIN_SAMPLES = 3


def _each_gpu(group: Group, rows: list[int]) -> np.ndarray:
    """`EACH`, with temporal measures only for a GPU that works and has enough samples."""
    series, found = group.series, group.statistics
    mean, moments = found.mean[rows], found.time_moment[rows]
    with np.errstate(divide="ignore", invalid="ignore"):
        cv = np.minimum(1, np.sqrt(found.variance[rows]) / mean)
        trend = np.minimum(1, np.abs(moments / series.sum(series.centred_s**2)) * series.span_s)
        mac = found.neighbour_jumps[rows] / series.sum(group.neighbours)
        temporal = [cv, trend, mac, (cv + trend + mac) / 3, 1 - mean / found.maximum[rows]]
    works = (mean >= IDLE) & (series.counts >= MIN_SAMPLES)
    plain = np.broadcast_arrays(mean, series.time_ms[series.starts], group.is_untimed)
    return np.concatenate([plain, np.where(works, temporal, np.nan)])


class Imbalance:
    """Takes a day's devices block by block, and gives a row for each job and share."""

    def __init__(self, day: DaySamples) -> None:
        self._day, self._metrics = day, [metric for metric in day.metrics if metric in SHARES]
        self._each = np.full((len(EACH), len(self._metrics), len(day.devices)), np.nan)
        first, self._devices = np.zeros((2, len(day.attempts)), int)
        first[day.sampled] = day.jobs.min(day.devices["first_ms"].to_numpy())
        self._devices[day.sampled] = day.jobs.lengths
        self._guess = np.tile(first, (len(self._metrics), 1))
        self._windows = MinuteWindows(self._metrics, self._guess, self._devices)

    def add(self, jobs: np.ndarray, groups: Sequence[Group]) -> None:
        for group in groups:
            if rows := [i for i, metric in enumerate(group.metrics) if metric in SHARES]:
                indices = np.array([[self._metrics.index(group.metrics[row])] for row in rows])
                self._each[:, indices, group.rows] = _each_gpu(group, rows)
        self._windows.add(jobs, groups)

    def _spatial_window(self, index: np.ndarray, job: np.ndarray, first: np.ndarray) -> np.ndarray:
        """Windows start at a metric's first valid sample, which only the last GPU settles.

        They were laid from the job's first sample of any metric, and are redone where that is off.
        """
        true = self._guess.copy()
        true[index, job] = first
        off = ((true - self._guess) % WINDOW_MS != 0) & (self._devices > 1)
        metrics = [m for m, wrong in zip(self._metrics, off.any(axis=1), strict=True) if wrong]
        uneven = self._windows.uneven
        if metrics:
            rows, jobs = off.any(axis=1), np.flatnonzero(off.any(axis=0))
            again = MinuteWindows(metrics, true[rows], self._devices)
            for traces in self._day.reread(jobs, metrics):
                for block in traces.in_blocks():
                    again.add(*block)
                del traces, block
            uneven[rows] = np.where(off[rows], again.uneven, uneven[rows])
        return uneven[index, job]

    def table(self) -> pd.DataFrame:
        """Indexed by the job's row."""
        day, jobs, each = self._day, self._day.jobs, dict(zip(EACH, self._each, strict=True))
        owner, node = day.devices["owner"].to_numpy(), day.devices["node"].factorize()[0]
        largest = jobs.max(each["mean"])
        position, index = np.nonzero(~np.isnan(largest.T))
        job, own = day.sampled[position], (index, position)
        measures = {name: jobs.mean(each[name]) for name in TEMPORAL}
        measures |= spread(each["mean"], owner, node)
        measures["temporal_peak"] = jobs.max(each["temporal_peak"]).clip(0)
        table = {name: values[own] for name, values in measures.items()}
        uneven = self._spatial_window(index, job, jobs.min(each["first_ms"])[own])
        table["spatial_window"] = np.where(largest[own] >= IDLE, uneven, np.nan)
        untimed = jobs.any(each["untimed"] > 0)[own]
        for name in OVER_TIME:
            table[name][untimed] = np.nan
        labels = {
            "metric": pd.array(self._metrics, "str")[index],
            "interval_s": day.interval_s[self._metrics].to_numpy(float)[job, index],
        }
        return pd.DataFrame(labels | {name: table[name] for name in IMBALANCE}, job, copy=False)
