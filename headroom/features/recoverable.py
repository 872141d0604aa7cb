"""The GPU time that a job could give back: GPUs that never worked, and long idle stretches."""

from collections.abc import Sequence

import numpy as np

from headroom.features.gather import DaySamples
from headroom.features.idle import BRIDGED_INTERVALS, OTHER_CLOCK_MS
from headroom.features.traces import Group
from headroom.schema.metrics import FULL_COVERAGE, IDLE

# The last is the time that the first two were looked for in.
COLUMNS = ["never_used_gpu_s", "idle_stretch_gpu_s", "examined_gpu_s"]
# Both say whether any kernel ran, and a MIG slice has only the second. SM activity and occupancy
# cannot stand in: a GPU that runs small kernels all the time stays under 0.01 in them.
METRICS = ("gpu_util", "gr_engine_active")
# A longer step than this many intervals has a sample missing, and is not a clock's jitter.
JITTER = 1.5


def _stretches_s(
    group: Group, idle: np.ndarray, start: np.ndarray, end: np.ndarray, min_stretch_s: float
) -> np.ndarray:
    """Each device's time in long idle stretches, between its job's `start` and `end`.

    A stretch goes on across a missing sample or two, but their time is no part of it.
    """
    series, interval = group.series, 1000 * group.intervals_s
    time, step = series.time_ms.astype(float), series.to_next_ms
    until = np.fmin(time + np.where(step <= JITTER * interval, step, interval), series.repeat(end))
    idle_ms = idle * np.fmax(until - np.fmax(time, series.repeat(start)), 0)
    goes_on = (idle[1:] == idle[:-1]) & (step <= BRIDGED_INTERVALS * interval)[:-1]
    firsts = np.flatnonzero(np.append(True, ~goes_on))
    lengths = np.add.reduceat(idle_ms, firsts) / 1000
    long = np.where(lengths >= min_stretch_s, lengths, 0)
    return np.add.reduceat(long, np.searchsorted(firsts, series.starts))


class RecoverableTime:
    """Takes a day's devices block by block, and gives columns for the sampled jobs."""

    def __init__(self, day: DaySamples, min_stretch_s: float) -> None:
        self._by_job, self._min_stretch_s = day.jobs, min_stretch_s
        self._jobs = day.attempts[["start", "until", "elapsed_s"]].to_numpy().T
        self._each = np.full((len(COLUMNS), len(day.devices)), np.nan)
        self._seen = np.zeros(len(day.devices), bool)

    def add(self, groups: Sequence[Group]) -> None:
        """Each device is judged by the first of METRICS that it has."""
        of_metric = {metric: group for group in groups for metric in group.metrics}
        for metric in METRICS:
            if (group := of_metric.get(metric)) and (new := ~self._seen[group.rows]).any():
                self._each[:, group.rows[new]] = self._of_devices(group, metric)[:, new]
                self._seen[group.rows] = True

    def _of_devices(self, group: Group, metric: str) -> np.ndarray:
        series, idle = group.series, group.values(metric) < IDLE
        start, end, elapsed = self._jobs[:, group.owners]
        measured = group.measured_s
        whole = np.round(measured - FULL_COVERAGE * elapsed, 6) >= 0
        examined = np.where(whole, elapsed, measured)
        # A few stray samples do not show that a GPU was never used.
        never = np.logical_and.reduceat(idle, series.starts)
        never &= whole | (measured >= self._min_stretch_s)
        stretches = np.fmin(_stretches_s(group, idle, start, end, self._min_stretch_s), examined)
        first, last = series.time_ms[series.starts], series.time_ms[series.lasts]
        other_clock = (first < start - OTHER_CLOCK_MS) | (last > end + OTHER_CLOCK_MS)
        known = (examined > 0) & (never | ~other_clock)
        return np.where(known, [examined * never, stretches * ~never, examined], np.nan)

    def table(self) -> dict[str, np.ndarray]:
        return dict(zip(COLUMNS, self._by_job.sum(self._each), strict=True))
