"""Which analyses a fleet's exports allow, and what to export for the others."""

from collections.abc import Iterator

import pandas as pd

from headroom.fleet.readings import metrics_of
from headroom.fleet.waste import measured_share, rounded_up
from headroom.fleet.weights import gpu_jobs, ratio
from headroom.schema.bounds import DOUBTFUL
from headroom.schema.metrics import COMPLETE
from headroom.schema.reasons.gaps import FIELDS, Analysis, Availability, Export

OF_ALLOCATION = (Analysis.GPU_HOURS, Analysis.COST)
OF_UTILISATION = (
    Analysis.WASTE,
    Analysis.MEAN_UTILISATION,
    Analysis.PEAK_UTILISATION,
    Analysis.IMBALANCE,
)
OF_MEANS = (
    *(Analysis.WASTE, Analysis.OCCUPANCY_BANDS, Analysis.FLAGGED_BY_ACTIVITY),
    *(Analysis.MEAN_UTILISATION, Analysis.IMBALANCE, Analysis.ENERGY),
)
# The words in `doubtful` that take a job out of an analysis.
DOUBTS = {
    Analysis.CPU_EFFICIENCY: "cpu",
    Analysis.MEMORY_EFFICIENCY: "memory_peak",
    Analysis.GPU_MEMORY: "gpu_mem",
    Analysis.ENERGY: "energy|power",
}


def needed(jobs: pd.DataFrame, metric: str, export: str | None = None) -> str:
    """What to `export`, by default the metric's field; but readings with no time need only that."""
    export = export or FIELDS[metric]
    if metric not in metrics_of(jobs):
        return export
    read = jobs[f"{metric}_mean"].notna()
    if jobs[f"{metric}_coverage"][read].notna().all():
        return export
    return Export.TIMING if read.all() else f"{export}; and {Export.TIMING}"


def _gpu_analyses(jobs: pd.DataFrame, metric: str) -> dict[Analysis, tuple[pd.Series, str]]:
    """For each analysis: the share of each job that it can use, and what to export for it."""

    def mean(name: str) -> tuple[pd.Series, str]:
        return measured_share(jobs, name), needed(jobs, name)

    def peak(name: str, export: str | None = None) -> tuple[pd.Series, str]:
        usable = rounded_up(jobs[f"{name}_coverage"]).where(jobs[f"{name}_max"].notna())
        return usable, needed(jobs, name, export)

    def recorded(column: str) -> tuple[pd.Series, str]:
        return jobs[column].notna(), Export.SACCT.format(field=column.capitalize())

    measured, for_waste = mean(metric)
    if metric not in metrics_of(jobs) and "gpu_util" in metrics_of(jobs):
        for_waste = Export.OR_USE_UTILISATION.format(export=for_waste)
    sampled = measured_share(jobs, "gpu_util") * jobs["gpu_util_std"].notna()
    each_gpu = Export.EACH_GPU.format(field=FIELDS["gpu_util"])
    return {
        Analysis.GPU_HOURS: (jobs["gpu_hours"].notna(), Export.ALLOCATION),
        Analysis.COST: (jobs["rgu_hours"].notna(), Export.GPU_MODEL),
        Analysis.WASTE: (measured, for_waste),
        Analysis.OCCUPANCY_BANDS: mean("sm_occupancy"),
        Analysis.FLAGGED_BY_ACTIVITY: mean("sm_active"),
        Analysis.MEAN_UTILISATION: mean("gpu_util"),
        Analysis.PEAK_UTILISATION: peak("gpu_util", Export.PEAKS.format(field=FIELDS["gpu_util"])),
        Analysis.GPU_MEMORY: peak("gpu_mem_util"),
        Analysis.IMBALANCE: (sampled, needed(jobs, "gpu_util", each_gpu)),
        Analysis.ENERGY: (jobs["energy_coverage"], needed(jobs, "power_w", Export.POWER)),
        Analysis.BY_SUBMIT_TIME: recorded("submit"),
        Analysis.BY_EXECUTION_TIME: (jobs["until"].notna(), Export.START),
        Analysis.BY_USER: recorded("user"),
        Analysis.BY_ACCOUNT: recorded("account"),
        Analysis.BY_CLUSTER: recorded("cluster"),
    }


def _causes(analysis: Analysis, jobs: pd.DataFrame) -> Iterator[tuple[str, pd.Series]]:
    """What else than a missing field keeps jobs out of an analysis, and those jobs."""
    if analysis in OF_ALLOCATION:
        unknown, on_shares = jobs["card_share"].isna(), jobs["gpu_sharing"].notna()
        yield Export.SHARES, unknown & on_shares
        yield Export.SHARED_CARD, unknown & ~on_shares
    if analysis in OF_UTILISATION:
        yield Export.MIG, jobs["is_mig"]
    if analysis in OF_MEANS:
        yield Export.SUSPENDED, jobs["suspended"]
    if analysis in DOUBTS:
        yield Export.DOUBTFUL, jobs[DOUBTFUL].str.contains(DOUBTS[analysis], na=False)


def _needs(analysis: Analysis, jobs: pd.DataFrame, usable: pd.Series, export: str) -> str:
    """The export, unless other causes account for all that is missing; and those causes."""
    causes = {words: some & (usable == 0) for words, some in _causes(analysis, jobs)}
    causes = {words: some for words, some in causes.items() if some.any()}
    explained = pd.DataFrame(causes, jobs.index).any(axis=1)
    is_asked = not causes or ((usable < 1) & ~explained).any()
    return "; ".join([export, *causes] if is_asked else causes)


def _row(
    analysis: Analysis, jobs: pd.DataFrame, usable: pd.Series, export: str, weight: str
) -> dict[str, object]:
    usable, hours = usable.astype(float).fillna(0), jobs[weight]
    of_jobs = ratio((usable > 0).sum(), len(usable))
    of_hours = ratio((usable * hours).sum(), hours.sum())
    complete = of_jobs >= COMPLETE and not of_hours < COMPLETE
    incomplete = Availability.PARTIAL if of_jobs > 0 else Availability.MISSING
    return {
        "analysis": analysis,
        "status": Availability.AVAILABLE if complete else incomplete,
        "share_of_jobs": of_jobs,
        "allocation_share": of_hours,
        "needs": None if complete else _needs(analysis, jobs, usable, export),
    }


def gaps(jobs: pd.DataFrame, metric: str) -> pd.DataFrame:
    """`metric` is the one that measures waste."""
    fleet, ran = gpu_jobs(jobs), jobs[jobs["elapsed_s"] != 0]
    rows = [
        _row(analysis, fleet, usable, export, "gpu_hours")
        for analysis, (usable, export) in _gpu_analyses(fleet, metric).items()
    ]
    for analysis, column, export in (
        (Analysis.CPU_EFFICIENCY, "cpu_efficiency", Export.CPU_TIME),
        (Analysis.MEMORY_EFFICIENCY, "memory_efficiency", Export.MEMORY),
    ):
        rows.append(_row(analysis, ran, ran[column].notna(), export, "core_hours"))
    return pd.DataFrame(rows)
