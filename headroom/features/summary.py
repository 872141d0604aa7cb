"""What the job-level tables need from a job's series."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from headroom.features.counters import energy_steps
from headroom.features.gather import DaySamples
from headroom.features.memory import TOTAL
from headroom.features.segments import Segments
from headroom.features.traces import Group, Traces
from headroom.io.audit import Audit
from headroom.schema.bounds import DOUBTFUL
from headroom.schema.metrics import FULL_COVERAGE
from headroom.schema.reasons.samples import SampleReason

OF_A_METRIC = ("mean", "max", "std", "measured_s", "gpus")
# What touches more than this share of a job's samples is said of the job.
REAL_PART = 1 - FULL_COVERAGE
MIG_PROFILE = r"(?<![a-zA-Z0-9])\d+g\.\d+gb"


def _of_devices(devices: pd.DataFrame, jobs: Segments, memory: np.ndarray) -> dict[str, ArrayLike]:
    """For each job: how many devices had samples, and what they were."""
    codes, models = devices["gpu_model"].factorize()
    known = np.where(codes < 0, np.nan, codes)
    model = np.where(jobs.min(known) == jobs.max(known), jobs.min(known), -1).astype(int)
    sliced = devices["gpu"].str.contains("/").to_numpy()
    sliced = sliced | np.append(models.str.contains(MIG_PROFILE), False)[codes]
    return {
        "gpus_seen": jobs.lengths * 1.0,
        "model_seen": models.array.take(model, allow_fill=True),
        "memory_seen_mib": jobs.max(memory),
        "is_mig": jobs.any(sliced),
    }


class Summary:
    """Takes a day's devices block by block, and gives columns for the sampled jobs."""

    def __init__(self, day: DaySamples) -> None:
        attempts, devices, metrics = day.attempts, day.devices, day.metrics
        self._jobs, self._sharing = day.jobs, day.sharing
        self._attempts, self._devices, self._metrics = attempts, devices, metrics
        self._each = np.full((4, len(metrics), len(devices)), np.nan)
        self._overlaps = np.zeros((len(metrics), len(attempts)), bool)
        self._memory = np.full(len(devices), np.nan)
        # Joules, and the seconds that they are of.
        self._from_power, self._from_counter = np.full((2, 2, len(devices)), np.nan)
        # The counter's faults, and the share of its time that they leave unknown.
        self._faults, self._lost = np.zeros((2, len(devices)))
        # The largest share of a metric's samples at which other jobs were on the card.
        self._shared = np.zeros(len(devices))
        # The job's part of the card, if those on it at each moment have equal parts.
        self._share = np.ones(len(devices))

    def add_memory(self, traces: Traces) -> None:
        self._memory[traces.devices["row"]] = traces.devices[TOTAL]

    def add(self, group: Group) -> None:
        series, seconds = group.series, group.durations_s
        indices = np.array([[self._metrics.index(metric)] for metric in group.metrics])
        found, measured = group.statistics, group.measured_s
        each = found.mean, found.maximum, np.sqrt(found.variance), measured
        self._each[:, indices, group.rows] = np.broadcast_arrays(*each)
        overlaps = np.logical_or.reduceat(seconds < group.intervals_s, series.starts)
        self._overlaps[indices, group.owners[overlaps]] = True
        jobs = self._sharing.jobs(series, group.rows)
        if jobs is not None:
            np.maximum.at(self._shared, group.rows, series.sum(1.0 * (jobs > 1)) / series.counts)
            np.minimum.at(self._share, group.rows, series.sum(1 / jobs) / series.counts)
        if "power_w" in group.metrics:
            joules = group.values("power_w") * (seconds if jobs is None else seconds / jobs)
            self._from_power[:, group.rows] = series.sum(joules), measured
        if "energy_j" in group.metrics:
            self._add_counter(group, 1 if jobs is None else jobs)

    def _add_counter(self, group: Group, jobs: np.ndarray | int) -> None:
        series, steps = group.series, energy_steps(group)
        seconds, span = series.sum(steps.seconds), series.span_s
        known = np.where(group.is_untimed, np.nan, seconds)
        self._from_counter[:, group.rows] = series.sum(steps.joules / jobs), known
        self._faults[group.rows] = np.add.reduceat(steps.is_fault, series.starts, dtype=int)
        self._lost[group.rows] = np.divide(span - seconds, span, out=0 * span, where=span > 0)

    def _energy(self) -> dict[str, ArrayLike]:
        """Each job's joules: a GPU's counter if it is sound, else its power times the interval."""
        replaced = (self._lost > REAL_PART) & (self._from_power[1] > self._from_counter[1])
        counted = (self._from_counter[0] > 0) & ~replaced
        joules, seconds = np.where(counted, self._from_counter, self._from_power)
        joules = joules * self._devices["board_share"].to_numpy()
        joules, seconds = self._jobs.sum(np.array([joules, seconds]))
        counter, energy = (
            self._jobs.mean(np.array([self._lost, self._lost * ~replaced])) > REAL_PART
        )
        doubts = pd.array([None, "energy_j", "energy_j energy_kwh"], "str")
        doubtful = doubts[np.where(energy, 2, counter)]
        return {"joules": joules, "joules_measured_s": seconds, DOUBTFUL: doubtful}

    def _of_metrics(self) -> dict[str, ArrayLike]:
        """For each job: the mean of its GPUs' means and deviations, the peak, and what was seen."""
        jobs, (mean, peak, deviation, measured) = self._jobs, self._each
        gpus = jobs.count(mean)
        tables = [jobs.mean(mean), jobs.max(peak), jobs.mean(deviation), jobs.sum(measured)]
        tables.append(np.where(gpus > 0, gpus, np.nan))
        return {
            f"{self._metrics[index]}_{name}": table[index]
            for index in np.flatnonzero(gpus.any(axis=1))
            for name, table in zip(OF_A_METRIC, tables, strict=True)
        }

    def table(self) -> dict[str, ArrayLike]:
        shared, share = self._jobs.mean(np.array([self._shared, self._share]))
        cards = {"card_shared": shared > REAL_PART, "card_share": share}
        devices = _of_devices(self._devices, self._jobs, self._memory)
        return devices | cards | self._energy() | self._of_metrics()

    def audit(self) -> pd.DataFrame:
        audit, owners = Audit("telemetry"), self._devices["owner"].to_numpy()

        def mark(outcome: str, reason: str, jobs: np.ndarray, unit: str) -> None:
            if len(jobs):
                audit.mark(outcome, reason, "job " + self._attempts["job_id"].iloc[jobs], unit)

        for metric, overlaps in zip(self._metrics, self._overlaps, strict=True):
            reason = SampleReason.OVERLAPPING.format(metric=metric)
            mark("read", reason, np.flatnonzero(overlaps), "jobs")
        mark("read", SampleReason.CARD_SHARED, np.unique(owners[self._shared > 0]), "jobs")
        faults = np.repeat(owners, self._faults.astype(int))
        mark("dropped", SampleReason.COUNTER_FAULT, faults, "values")
        return audit.table()
