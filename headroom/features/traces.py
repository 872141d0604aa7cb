"""The whole series of some GPUs, with their jobs and sampling intervals."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from headroom.features.series import Series, blocks, group_by_key
from headroom.features.statistics import Statistics, statistics
from headroom.schema.metrics import SHARES, UNDATED_BEFORE_MS

# Samples that stand for this much more time than they span overlap: it is not a clock's jitter.
OVERLAP = 1.1
NEIGHBOUR_INTERVALS = 1.5
# A block's steps each work on about this many values of a sample. `statistics` takes all metrics,
# and divides the block further.
VALUES_IN_USE = 5


@dataclass(frozen=True)
class Group:
    """Metrics with the same samples on a few devices. The arrays have a value for each device.

    `rows` are the devices' positions among all of the day, and `owners` their jobs'.
    """

    metrics: list[str]
    series: Series
    rows: np.ndarray
    owners: np.ndarray
    interval_s: np.ndarray

    def values(self, metric: str) -> np.ndarray:
        return self.series.values[self.metrics.index(metric)]

    @property
    def is_untimed(self) -> np.ndarray:
        """The devices whose samples have an order, and no known time between them."""
        undated = self.series.time_ms[self.series.starts] < UNDATED_BEFORE_MS
        return undated & np.isnan(self.interval_s)

    @cached_property
    def intervals_s(self) -> np.ndarray:
        """The interval, for each sample."""
        return self.series.repeat(self.interval_s)

    @cached_property
    def durations_s(self) -> np.ndarray:
        """The time that each sample stands for: the interval, less where two sources interleave."""
        series, interval = self.series, self.intervals_s
        distinct = np.minimum(interval, series.to_next_ms / 1000)
        overlap = series.sum(interval) > OVERLAP * series.sum(distinct)
        return np.where(series.repeat(overlap), distinct, interval) if overlap.any() else interval

    @cached_property
    def measured_s(self) -> np.ndarray:
        return self.series.sum(self.durations_s)

    @cached_property
    def neighbours(self) -> np.ndarray:
        """1 for a sample that follows the one before with none missing, and else 0."""
        # In milliseconds, so that rounding cannot decide a step of exactly 1.5 intervals.
        longest = self.series.repeat(1000 * NEIGHBOUR_INTERVALS * self.interval_s + 1e-6)
        return np.append(0.0, self.series.to_next_ms[:-1] <= longest[:-1])

    @cached_property
    def statistics(self) -> Statistics:
        """With those that only imbalance needs, if any metric is a share."""
        if set(self.metrics).isdisjoint(SHARES):
            return statistics(self.series)
        return statistics(self.series, [self.series.centred_s, self.neighbours])


@dataclass(frozen=True)
class Traces:
    """Samples with one row for each device and time.

    `attempts` has a row for each job, and `devices` one for each job, node and GPU, with the job's
    row as `owner` and its position among the day's as `row`. `interval_s` has a row for each job
    and a column for each metric, and `values` a row for each of `metrics`.
    """

    attempts: pd.DataFrame
    devices: pd.DataFrame
    device: np.ndarray
    time_ms: np.ndarray
    metrics: list[str]
    values: np.ndarray
    interval_s: pd.DataFrame

    def in_blocks(self) -> Iterator[tuple[np.ndarray, list[Group]]]:
        """A few devices at a time: their jobs, and every metric that has a valid sample."""
        metrics = self.metrics
        rows, owners = (self.devices[name].to_numpy() for name in ("row", "owner"))
        intervals = self.interval_s.reindex(columns=metrics).to_numpy(float).T
        for block in blocks(self.device, VALUES_IN_USE):
            device, time, values = self.device[block], self.time_ms[block], self.values[:, block]
            jobs, groups = owners[device[0] : device[-1] + 1], []
            has_gaps = np.isnan(values.min(axis=1))
            kinds = [
                (np.isnan(row).tobytes() if gaps else b"", interval.tobytes())
                for row, gaps, interval in zip(values, has_gaps, intervals[:, jobs], strict=True)
            ]
            for same in group_by_key(kinds):
                some = values if len(same) == len(metrics) else values[same]
                series = Series(device, time, some)
                if has_gaps[same[0]]:
                    valid = ~np.isnan(some[0])
                    series = Series(device[valid], time[valid], some.compress(valid, axis=1))
                if len(series.device):
                    names, own = [metrics[i] for i in same], owners[series.devices]
                    interval = intervals[same[0], own]
                    groups.append(Group(names, series, rows[series.devices], own, interval))
            yield jobs, groups
