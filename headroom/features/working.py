"""What a job's GPUs did in the samples in which they were not idle."""

from collections.abc import Sequence

import numpy as np

from headroom.features.gather import DaySamples
from headroom.features.ownership import TIME_BITS
from headroom.features.series import Series
from headroom.features.traces import Group
from headroom.schema.metrics import IDLE, main_activity

METRICS = ("gpu_util", "sm_occupancy", "sm_active")
COLUMNS = ["working_gpu_s", *(f"{metric}_working_mean_value" for metric in METRICS)]


def _at(series: Series, activity: Group, works: np.ndarray) -> np.ndarray:
    """`works` for other samples: that of the GPU's last sample of activity, if it is recent."""
    known = activity.series
    if series is known:
        return works
    keys, wanted = ((s.device << TIME_BITS) + s.time_ms for s in (known, series))
    last = np.searchsorted(keys, wanted, side="right") - 1
    recent = ~(wanted - keys[last] > 1500 * activity.intervals_s[last])
    return works[last] & (last >= 0) & recent & (known.device[last] == series.device)


class WorkingTime:
    """Takes a day's devices block by block, and gives columns for the sampled jobs."""

    def __init__(self, day: DaySamples) -> None:
        self._jobs, devices = day.jobs, day.devices
        self._seconds = np.full(len(devices), np.nan)
        # The sum and the count of each metric's working samples.
        self._sums, self._counts = np.zeros((2, len(METRICS), len(devices)))
        self._judged = np.zeros(len(devices), bool)

    def add(self, groups: Sequence[Group]) -> None:
        """Each device is judged by utilisation, or else by the nearest to it that it has."""
        of_metric = {metric: group for group in groups for metric in group.metrics}
        left = set(of_metric)
        while metric := main_activity(left):
            left.remove(metric)
            activity = of_metric[metric]
            series, new = activity.series, ~self._judged[activity.rows]
            if not new.any():
                continue
            self._judged[activity.rows] = True
            works = (activity.values(metric) >= IDLE) & series.repeat(new)
            self._seconds[activity.rows[new]] = series.sum(activity.durations_s * works)[new]
            for index, name in enumerate(METRICS):
                if group := of_metric.get(name):
                    own = _at(group.series, activity, works)
                    self._sums[index, group.rows] += group.series.sum(group.values(name) * own)
                    counts = np.add.reduceat(own, group.series.starts, dtype=int)
                    self._counts[index, group.rows] += counts

    def table(self) -> dict[str, np.ndarray]:
        with np.errstate(invalid="ignore"):
            means = self._jobs.sum(self._sums) / self._jobs.sum(self._counts)
        return dict(zip(COLUMNS, [self._jobs.sum(self._seconds), *means], strict=True))
