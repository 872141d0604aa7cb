"""What the exports allow, and which further field would unlock the rest."""

from collections.abc import Iterator

import pandas as pd

from headroom.fleet.jobs import metrics_of
from headroom.fleet.waste import measured_share, rounded_up
from headroom.fleet.weights import gpu_jobs, ratio

COMPLETE = 0.99
FIELDS = {
    "gpu_util": "DCGM_FI_DEV_GPU_UTIL (LDMS: gpu_utilization)",
    "gr_engine_active": "DCGM_FI_PROF_GR_ENGINE_ACTIVE (LDMS: gr_engine_active)",
    "sm_active": "DCGM_FI_PROF_SM_ACTIVE (LDMS: sm_active), which dcgm-exporter has off by default",
    "sm_occupancy": "DCGM_FI_PROF_SM_OCCUPANCY (LDMS: sm_occupancy), which dcgm-exporter has off "
    "by default",
    "gpu_mem_util": "DCGM_FI_DEV_FB_USED and _FB_FREE (LDMS: fb_used, fb_free)",
}
TIMING = (
    "the time that the samples cover (the job's Elapsed; for a log without a clock, `start` and "
    "`interval_s`)"
)


def needed(jobs: pd.DataFrame, metric: str, export: str | None = None) -> str:
    """What to `export`, by default the metric's field; but readings with no time need only that."""
    export = export or FIELDS[metric]
    if metric not in metrics_of(jobs):
        return export
    read = jobs[f"{metric}_mean"].notna()
    if jobs[f"{metric}_coverage"][read].notna().all():
        return export
    return TIMING if read.all() else f"{export}; and {TIMING}"


def _gpu_needs(jobs: pd.DataFrame, metric: str) -> Iterator[tuple[str, pd.Series, str]]:
    """Each analysis, the share of each job that it can use, and what it needs."""

    def peaks(name: str) -> pd.Series:
        return rounded_up(jobs[f"{name}_coverage"]).where(jobs[f"{name}_max"].notna())

    yield (
        "GPU-hours",
        jobs["gpu_hours"].notna(),
        "sacct's Elapsed and AllocTRES, with gres/gpu tracked",
    )
    yield (
        "RGU and cost",
        jobs["rgu_hours"].notna(),
        "typed GPUs in AllocTRES, or `gpu_model` and `gpus` in the config",
    )
    stand_in = "; or set `waste.metric: gpu_util`" * (
        metric not in metrics_of(jobs) and "gpu_util" in metrics_of(jobs)
    )
    yield "waste and notices", measured_share(jobs, metric), needed(jobs, metric) + stand_in
    for analysis, name in (
        ("occupancy bands", "sm_occupancy"),
        ("flagged users by SM activity", "sm_active"),
        ("mean utilisation", "gpu_util"),
    ):
        yield analysis, measured_share(jobs, name), needed(jobs, name)
    samples = f"samples of {FIELDS['gpu_util']}"
    yield (
        "peak utilisation",
        peaks("gpu_util"),
        needed(jobs, "gpu_util", f"{samples}, or a gpu_util_max column"),
    )
    yield "GPU memory use", peaks("gpu_mem_util"), needed(jobs, "gpu_mem_util")
    sampled = measured_share(jobs, "gpu_util") * jobs["gpu_util_std"].notna()
    yield (
        "imbalance of utilisation, and idle time",
        sampled,
        needed(jobs, "gpu_util", f"{samples} for each GPU"),
    )
    power = "DCGM_FI_DEV_POWER_USAGE or _TOTAL_ENERGY_CONSUMPTION"
    yield "energy", jobs["energy_coverage"], needed(jobs, "power_w", power)
    yield "ledger by submit time", jobs["submit"].notna(), "sacct's Submit"
    yield "ledger by execution time", jobs["until"].notna(), "sacct's Start, with End or Elapsed"
    for name in ("user", "account", "cluster"):
        yield f"ledger by {name}", jobs[name].notna(), f"sacct's {name.capitalize()}"


def _row(analysis: str, usable: pd.Series, needs: str, hours: pd.Series) -> dict[str, object]:
    usable = usable.astype(float).fillna(0)
    of_jobs, of_hours = (
        ratio((usable > 0).sum(), len(usable)),
        ratio((usable * hours).sum(), hours.sum()),
    )
    complete = of_jobs >= COMPLETE and not of_hours < COMPLETE
    status = "available" if complete else "partial" if of_jobs > 0 else "missing"
    return {
        "analysis": analysis,
        "status": status,
        "share_of_jobs": of_jobs,
        "allocation_share": of_hours,
        "needs": None if complete else needs,
    }


def gaps(jobs: pd.DataFrame, metric: str) -> pd.DataFrame:
    fleet, ran = gpu_jobs(jobs), jobs[jobs["elapsed_s"] != 0]
    steps = "exported without -X, on a cluster that sets JobAcctGatherType"
    rows = [_row(*needs, fleet["gpu_hours"]) for needs in _gpu_needs(fleet, metric)]
    rows += [
        _row(analysis, ran[column].notna(), f"sacct's {fields}, {steps}", ran["core_hours"])
        for analysis, column, fields in (
            ("CPU efficiency", "cpu_efficiency", "TotalCPU and AllocCPUS"),
            ("memory efficiency", "memory_efficiency", "ReqMem and TRESUsageInTot or MaxRSS"),
        )
    ]
    return pd.DataFrame(rows)
