"""A fleet's advice, and the findings that need only the scheduler's records.

settings/advice.py has each finding's thresholds and words.
"""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from headroom.diagnose.advice.doubts import doubts_on_less
from headroom.diagnose.advice.gpu_findings import (
    idle_gpus,
    idle_tail,
    low_occupancy,
    one_gpu_working,
    starved_gpu,
)
from headroom.diagnose.advice.needs import in_any, with_needs
from headroom.diagnose.advice.smaller_gpu import smaller_gpu
from headroom.diagnose.advice.table import Finding, Row, Rule, advise
from headroom.diagnose.advice.working import with_working
from headroom.diagnose.roofline.peaks import Peaks
from headroom.diagnose.roofline.readings import Topic
from headroom.io.audit import Audit
from headroom.schema.reasons.diagnosis import Withheld
from headroom.schema.words import duration
from headroom.settings.advice import IdleCores, TooMuchMemory, TooMuchTime
from headroom.settings.diagnosis import Diagnosis

GB = 1024**3
ALL_RECORDS = "Counting its other attempts and array tasks"


def _without_gpus(jobs: pd.DataFrame) -> pd.Series:
    """A cluster with no sign of a GPU in any job may not track them, or may have none."""
    signs = jobs[["gpu_sharing", "gpu_util_max", "gpu_util_mean"]].notna().any(axis=1)
    has_gpus = in_any((jobs["gpus"] > 0) | signs, jobs["cluster"].fillna(jobs["path"]))
    return ((jobs["gpus"] == 0) & jobs["gpu_sharing"].isna()) | ~has_gpus


def idle_cores(jobs: pd.DataFrame, limits: IdleCores) -> Finding:
    def evidence(job: Row) -> str:
        text = (
            f"Its {job.cpus:.0f} CPUs were busy {job.cpu_efficiency:.0%} of "
            f"{duration(job.elapsed_s)}, as far as Slurm saw."
        )
        if job.needed_cpus > max(1, math.ceil(job.cpus * job.cpu_efficiency)):
            text += f" {ALL_RECORDS}, it needs {job.needed_cpus:.0f}."
        return text

    found = _without_gpus(jobs) & (jobs["cpus"] > 1) & jobs["ended"]
    found &= jobs["cpu_efficiency"] < limits.max_efficiency
    hours = (jobs["cpus"] - jobs["needed_cpus"]) * jobs["elapsed_s"] / 3600
    withheld = doubts_on_less(jobs, Topic.CPU) | {
        # Slurm can miss the CPU time of a step that it kills.
        Withheld.TIMED_OUT: jobs["timed_out"],
        Withheld.NOT_MEASURED: jobs["needed_cpus"].isna(),
        Withheld.NEEDED_MORE: ~(hours > 0),
    }
    return Finding(found, hours, "core_hours", evidence, withheld)


def too_much_memory(jobs: pd.DataFrame, limits: TooMuchMemory) -> Finding:
    def evidence(job: Row) -> str:
        text = (
            f"It peaked at {job.memory_peak_bytes / GB:,.1f} GB of the "
            f"{job.memory_requested_bytes / GB:,.0f} GB that it held ({job.memory_efficiency:.0%})."
        )
        if job.needed_memory_bytes > job.memory_peak_bytes:
            text += f" {ALL_RECORDS}, the peak is {job.needed_memory_bytes / GB:,.1f} GB."
        keep = f"{math.ceil(limits.margin * job.needed_memory_bytes / GB):,} GB"
        if job.nodes > 1:
            return f"{text} Nearly all of that may be on one node, so keep {keep} on each."
        return f"{text} Keep {keep}."

    def spare_gb(peak: pd.Series) -> pd.Series:
        return (jobs["memory_requested_bytes"] - limits.margin * peak) / GB

    found = (jobs["memory_efficiency"] < limits.max_efficiency) & jobs["ended"]
    found &= spare_gb(jobs["memory_peak_bytes"]) >= limits.min_gb
    # --mem is for each node. The peak may be one node's, as it is for ranks outside srun.
    needed = jobs["needed_memory_bytes"]
    spare = spare_gb(needed * jobs["nodes"].fillna(1))
    withheld = doubts_on_less(jobs, Topic.MEMORY) | {
        Withheld.OUT_OF_MEMORY: jobs["out_of_memory"],
        Withheld.NOT_MEASURED: needed.isna(),
        Withheld.NEEDED_MORE: spare_gb(needed) < limits.min_gb,
        Withheld.FULLEST_NODE: spare < limits.min_gb,
        Withheld.PARTIAL_PEAK: jobs["partial_peak"],
    }
    return Finding(found, spare * jobs["elapsed_s"] / 3600, "memory_gb_hours", evidence, withheld)


def too_much_time(jobs: pd.DataFrame, limits: TooMuchTime) -> Finding:
    def evidence(job: Row) -> str:
        text = (
            f"It completed in {duration(job.elapsed_s)} of a limit of {duration(job.timelimit_s)}."
        )
        if job.needed_s > job.elapsed_s:
            counted = "Counting the time that it was suspended" if job.alone else ALL_RECORDS
            text += f" {counted}, it needs {duration(job.needed_s)}."
        return text

    def spare(seconds: pd.Series) -> pd.Series:
        """Unknown where it is too little to speak of."""
        hours = (jobs["timelimit_s"] - limits.margin * seconds) / 3600
        short = seconds < limits.max_share * jobs["timelimit_s"]
        return hours.where(short & (hours >= limits.min_hours) & np.isfinite(hours))

    found = (jobs["state"] == "COMPLETED") & spare(jobs["elapsed_s"]).notna()
    hours = spare(jobs["needed_s"])
    withheld = doubts_on_less(jobs) | {
        Withheld.TIMED_OUT: jobs["timed_out"],
        Withheld.NOT_MEASURED: jobs["needed_s"].isna(),
        Withheld.NEEDED_MORE: hours.isna(),
    }
    return Finding(found, hours, "requested_hours", evidence, withheld)


_ON_GPUS = (idle_gpus, one_gpu_working, idle_tail, low_occupancy, starved_gpu)
_ON_RECORDS = (idle_cores, too_much_memory, too_much_time)
RULES: dict[str, Rule] = {rule.__name__: rule for rule in (*_ON_GPUS, *_ON_RECORDS)}


def advise_jobs(
    jobs: pd.DataFrame,
    peaks: Peaks,
    rgu: Callable[[str], float],
    settings: Diagnosis,
    audit: Audit | None = None,
) -> pd.DataFrame:
    """The table of advice. `rgu` gives a GPU model's worth in reference GPU units."""
    rules = RULES | {"smaller_gpu": partial(smaller_gpu, peaks, rgu)}
    rows = with_needs(with_working(jobs, settings.min_coverage))
    return advise(rows, rules, settings.advice, audit)
