"""The energy between the readings of a running total that may wrap, reset, dip or jump."""

from typing import NamedTuple

import numpy as np

from headroom.features.series import run_starts
from headroom.features.traces import Group

# Well above what any card draws. The bound of the job's own model is applied to its total.
MAX_WATTS = 3000
# A reading is older than its time stamp, and a series' first by up to an exporter's interval.
SLACK_S, FIRST_SLACK_S = 1, 60
# The step taken for a log that has no times.
UNTIMED_STEP_S = 3600
# A counter that comes back within this many readings has not started again.
MAX_STRAY_READINGS = 100


class Steps(NamedTuple):
    """For each sample, the step that it starts. One that is left out has no joules or seconds."""

    joules: np.ndarray
    seconds: np.ndarray
    is_fault: np.ndarray


def _bridge(total: np.ndarray, time: np.ndarray, fault: int, earliest: int) -> slice | None:
    """The steps around step `fault` that stray and come back, so that their sum is right."""
    later = np.arange(fault + 2, min(len(total), fault + 2 + MAX_STRAY_READINGS))
    away, across = total[fault + 1] - total[fault], total[later] - total[fault]
    # After a reset a small total is soon passed again, but not in one step.
    returns = (total[later - 1] - total[later]) / away >= (0.9 if away < 0 else 0.5)
    fits = returns & (across >= 0) & (across <= MAX_WATTS * (time[later] - time[fault] + SLACK_S))
    if fits.any():
        return slice(fault, later[fits.argmax()])
    if away < 0 and fault > earliest and total[fault + 1] >= total[fault - 1]:
        return slice(fault - 1, fault + 1)
    return None


def _mend(total: np.ndarray, time: np.ndarray, steps: Steps) -> None:
    """Corrects one device's steps in place. A reading that only repeats the last is no new one."""
    new = run_starts(total)
    total, time = total[new], time[new]
    time[0] -= FIRST_SLACK_S
    change, done = np.diff(total), 0
    impossible = (change < 0) | (change > MAX_WATTS * (np.diff(time) + SLACK_S))
    for fault in np.flatnonzero(impossible).tolist():
        if fault < done:
            continue
        step = new[fault + 1] - 1
        steps.is_fault[step] = True
        if bridge := _bridge(total, time, fault, done):
            rows, done = slice(new[bridge.start], new[bridge.stop]), bridge.stop
            steps.joules[rows] = (total[done] - total[bridge.start]) / (rows.stop - rows.start)
        else:
            steps.joules[step] = steps.seconds[new[fault] : step + 1] = 0
            done = fault + 1


def energy_steps(group: Group) -> Steps:
    series, total = group.series, group.values("energy_j")
    joules, seconds = series.steps(total), series.steps(series.time_ms / 1000)
    steps = Steps(joules, seconds, np.zeros(len(total), bool))
    suspect = (joules < 0) | (joules > MAX_WATTS * (seconds + SLACK_S))
    untimed = group.is_untimed
    for i in np.flatnonzero(np.logical_or.reduceat(suspect, series.starts)):
        rows = slice(series.starts[i], series.lasts[i] + 1)
        time = series.time_ms[rows] / 1000
        if untimed[i]:
            time = np.arange(len(time), dtype=float) * UNTIMED_STEP_S
        _mend(total[rows], time, Steps(*(each[rows] for each in steps)))
    return steps
