"""A job's idle GPUs, and the stretches in which all its GPUs were idle."""

from typing import NamedTuple

import numpy as np

from headroom.features.gather import DaySamples
from headroom.features.series import Series, run_starts
from headroom.features.traces import Group
from headroom.schema.metrics import FULL_COVERAGE, IDLE

COLUMNS = ["idle_gpus", "idle_gpu_hours", "longest_idle_s", "idle_tail_s"]
# Up to two missing samples do not end a stretch; after a longer gap nothing is known.
BRIDGED_INTERVALS = 3.5
# Samples this far outside their job are on another clock, so a stretch's time is unknown.
OTHER_CLOCK_MS = 120_000


def _covered_until(series: Series, interval_ms: np.ndarray, job_end: np.ndarray) -> np.ndarray:
    """Where each sample ends: at the next one or the job's end if near, else an interval on."""
    step, interval = series.to_next_ms.copy(), series.repeat(interval_ms)
    step[series.lasts] = job_end - series.time_ms[series.lasts]
    near = step <= BRIDGED_INTERVALS * interval
    return np.fmin(series.time_ms + np.where(near, step, interval), series.repeat(job_end))


class _Stretches(NamedTuple):
    """Times in which `gpus` of a job's GPUs are idle."""

    owner: np.ndarray
    start: np.ndarray
    end: np.ndarray
    gpus: np.ndarray


def _all_idle(idle: _Stretches, gpus: np.ndarray) -> _Stretches:
    """The stretches in which as many GPUs are idle as `gpus` gives for the job."""
    owner, time = np.tile(idle.owner, 2), np.concatenate([idle.start, idle.end])
    order = np.lexsort([time, owner])
    owner, time, change = owner[order], time[order], np.concatenate([idle.gpus, -idle.gpus])[order]
    moments = run_starts(owner, time)
    change = np.add.reduceat(change, moments)
    moments, level = moments[change != 0], change[change != 0].cumsum()
    owner, time = owner[moments], time[moments]
    full = np.flatnonzero(level == gpus[owner])
    return _Stretches(owner[full], time[full], time[full + 1], level[full])


class IdleTime:
    """Takes the series of `gpu_util` block by block, and gives columns for the sampled jobs."""

    def __init__(self, day: DaySamples) -> None:
        self._day, self._stretches = day, list[_Stretches]()
        self._jobs = day.attempts[["start", "until", "elapsed_s"]].to_numpy().T
        # For each device: whether it is idle, its idle hours, busy at the end, on another clock.
        self._each = np.full((4, len(day.devices)), np.nan)

    def add(self, group: Group) -> None:
        if "gpu_util" not in group.metrics:
            return
        series, values, owners = group.series, group.values("gpu_util"), group.owners
        job_start, job_end, elapsed = self._jobs[:, owners]
        measured = group.measured_s
        is_idle = group.statistics.mean[group.metrics.index("gpu_util")] < IDLE
        lost_s = np.where(measured >= FULL_COVERAGE * elapsed, elapsed, measured)

        until = _covered_until(series, 1000 * group.interval_s, job_end)
        # A tail of 0 needs a GPU that was seen working at the end, not just a lack of samples.
        busy_at_end = (values >= IDLE) & (until >= series.repeat(job_end))
        first, last = series.time_ms[series.starts], series.time_ms[series.lasts]
        self._each[:, group.rows] = (
            is_idle,
            np.where(is_idle, lost_s, 0) / 3600,
            np.logical_or.reduceat(busy_at_end, series.starts),
            (first < job_start - OTHER_CLOCK_MS) | (last > job_end + OTHER_CLOCK_MS),
        )

        since = np.fmax(series.time_ms, series.repeat(job_start))
        idle = np.flatnonzero((values < IDLE) & (until > since))
        owner, since, until = series.repeat(owners)[idle], since[idle], until[idle]
        begins = np.ones(len(idle), bool)
        begins[1:] = (since[1:] != until[:-1]) | (owner[1:] != owner[:-1])
        ones = np.ones(np.count_nonzero(begins), int)
        each = _Stretches(owner[begins], since[begins], until[np.roll(begins, -1)], ones)
        # A job is idle only while these of its GPUs all are, so nothing else needs keeping.
        self._stretches.append(_all_idle(each, np.bincount(owners)))

    def table(self) -> dict[str, np.ndarray]:
        if not self._stretches:
            return {}
        day, attempts, jobs = self._day, self._day.attempts, self._day.sampled
        idle_gpus, hours, busy, other_clock = day.jobs.sum(self._each)
        lacks_hours = day.jobs.count(self._each[1]) < (measured := day.jobs.count(self._each[0]))
        gpus = np.zeros(len(attempts), int)
        gpus[jobs] = measured
        idle = _all_idle(_Stretches(*map(np.concatenate, zip(*self._stretches, strict=True))), gpus)
        length, longest, tail = (idle.end - idle.start) / 1000, *np.zeros((2, len(attempts)))
        np.maximum.at(longest, idle.owner, length)
        np.maximum.at(tail, idle.owner, length * (idle.end >= self._jobs[1, idle.owner]))
        longest, tail = longest[jobs], tail[jobs]

        # With a GPU unmeasured, nobody knows whether all were idle at once.
        whole = measured >= np.fmax(attempts["gpus"].to_numpy()[jobs], day.jobs.lengths)
        timed = day.interval_s["gpu_util"].notna().to_numpy()[jobs]
        same_clock, seen_busy = other_clock == 0, busy > 0
        longest = np.where(same_clock & timed & (whole | (longest == 0)), longest, np.nan)
        tail = np.where(same_clock & (seen_busy | (whole & (tail > 0))), tail, np.nan)
        columns = idle_gpus, np.where(lacks_hours, np.nan, hours), longest, tail
        return dict(zip(COLUMNS, columns, strict=True))
