"""How hard jobs drive their GPUs and how much memory they fill, and what lies idle."""

import numpy as np
import pandas as pd

from headroom.fleet.waste import rounded_up
from headroom.fleet.weights import allocation_share, describe, gpu_jobs, ratio, shares

BINS = np.arange(21) / 20
SENCAN = "Perlmutter, July 2024: Sencan et al., PEARC 2025, doi 10.1145/3708035.3736010"


def _settled(values: pd.Series) -> pd.Series:
    """A mean of exactly 0.15 must not slip under that border by its last bit."""
    return values.round(12)


def headline(jobs: pd.DataFrame) -> pd.DataFrame:
    """The two shares that Sencan et al. report, with their values beside ours as a citation."""
    fleet, rows = gpu_jobs(jobs), []
    for finding, metric, holds, cited in (
        ("peak utilisation of 75% or more", "gpu_util", lambda x: x >= 0.75, (0.6275, 0.8001)),
        ("never above 15% of GPU memory", "gpu_mem_util", lambda x: x <= 0.15, (0.3712, np.nan)),
    ):
        known = fleet.dropna(subset=f"{metric}_max")
        rows.append(
            {"finding": finding, "jobs_measured": len(known)}
            | shares(known, holds(_settled(known[f"{metric}_max"])))
            | {"allocation_share": allocation_share(known, metric, fleet)}
            | {"cited_share_of_jobs": cited[0], "cited_share_of_node_hours": cited[1]}
            | {"citation": SENCAN}
        )
    return pd.DataFrame(rows)


def distribution(jobs: pd.DataFrame) -> pd.DataFrame:
    """Bins include their lower border, and the last one includes 1."""
    fleet, rows = gpu_jobs(jobs), []
    for metric in ("gpu_util", "gpu_mem_util"):
        for statistic, column in (("peak", f"{metric}_max"), ("mean", f"{metric}_mean")):
            known = fleet.dropna(subset=column)
            bins = pd.Series(np.digitize(_settled(known[column]), BINS[1:-1]), known.index)
            rests_on = allocation_share(known, metric, fleet)
            rows += [
                {"metric": metric, "statistic": statistic, "low": BINS[i], "high": BINS[i + 1]}
                | {"jobs": (bins == i).sum()}
                | shares(known, bins == i)
                | {"allocation_share": rests_on}
                for i in range(len(BINS) - 1)
            ]
    return pd.DataFrame(rows)


def idle(jobs: pd.DataFrame) -> pd.DataFrame:
    """The GPU-hours lost in each way. One hour can be lost in several, so they do not add up."""
    fleet, rows = gpu_jobs(jobs), []
    for kind, column in {
        "idle GPUs": "idle_gpu_hours",
        "longest idle stretch": "longest_idle_gpu_hours",
        "idle tail": "idle_tail_gpu_hours",
    }.items():
        known = fleet.dropna(subset=[column, "gpu_util_coverage"])
        measured = known["gpu_hours"] * rounded_up(known["gpu_util_coverage"])
        lost = known[column].sum(min_count=1)
        rows.append(
            {"kind": kind, "jobs_measured": len(known)}
            | shares(known, known[column] > 0)
            | {"gpu_hours_lost": lost, "share_of_gpu_hours": ratio(lost, measured.sum())}
            | {"allocation_share": allocation_share(known, "gpu_util", fleet)}
        )
    return pd.DataFrame(rows)


def efficiency(jobs: pd.DataFrame) -> pd.DataFrame:
    """Each job-level quantity over the fleet. The first two need only sacct."""
    fleet, rows = gpu_jobs(jobs), []
    for column in ("cpu_efficiency", "memory_efficiency"):
        known = jobs.dropna(subset=column)
        rests_on = ratio(known["core_hours"].sum(), jobs["core_hours"].sum())
        rows += [
            {"quantity": column, **row, "allocation_share": rests_on}
            for row in describe(known, column)
        ]
    for metric in ("gpu_util", "sm_active", "sm_occupancy", "gpu_mem_util", "power_w"):
        known = fleet.dropna(subset=(column := f"{metric}_mean"))
        rests_on = allocation_share(known, metric, fleet)
        rows += [
            {"quantity": column, **row, "allocation_share": rests_on}
            for row in describe(known, column)
        ]
    return pd.DataFrame(rows)
