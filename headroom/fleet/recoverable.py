"""Each job's recoverable GPU-hours, from its samples or else from the figures in its record."""

import pandas as pd

from headroom.fleet.readings import has_only_a_peak, share_of
from headroom.schema.metrics import IDLE

HOURS = ["recoverable_gpu_hours", "never_used_gpu_hours", "idle_stretch_gpu_hours"]


def _never_used_on_record(jobs: pd.DataFrame) -> pd.Series:
    """The share of each job's GPUs that a mean or a peak without samples shows to be unused."""
    mean, peak = jobs["gpu_util_mean"].where(jobs["gpu_util_std"].isna()), jobs["gpu_util_max"]
    counted = jobs.reindex(columns=["carried_idle_gpus"]).iloc[:, 0].where(mean.notna())
    share = share_of(counted.where(counted <= jobs["cards"]), jobs["cards"])
    # The mean of many GPUs can be under the limit though one of them worked.
    nothing = (mean * jobs["cards"] < IDLE) | (
        (mean.notna() | has_only_a_peak(jobs)) & (peak < IDLE)
    )
    share = share.fillna(jobs["gpu_util_coverage"].where(nothing))
    return share.mask((share == 1) & (peak >= IDLE))


def with_recoverable(jobs: pd.DataFrame) -> pd.DataFrame:
    """Adds HOURS, and `recoverable_coverage`: the share of the GPU time that they are known for.

    A record can show unused GPUs, but not that the others had no idle stretch.
    """
    card_seconds = jobs["cards"] * jobs["elapsed_s"]
    never, stretches, covered = (
        share_of(jobs[f"{part}_gpu_s"], card_seconds)
        for part in ("never_used", "idle_stretch", "examined")
    )
    on_record = _never_used_on_record(jobs)
    better = on_record > (never + stretches).fillna(0)
    never, covered = never.mask(better, on_record), covered.mask(better, on_record)
    stretches = stretches.mask(better)
    held = jobs["gpu_hours"]
    shares = never + stretches.fillna(0), never, stretches
    hours = {name: (held * s).mask(held == 0, 0) for name, s in zip(HOURS, shares, strict=True)}
    return jobs.assign(**hours, recoverable_coverage=covered.fillna(0).where(held > 0))


def recoverable_terms(jobs: pd.DataFrame) -> pd.DataFrame:
    """Columns that can be added up. A job that held no GPU time leaves an unknown total unknown."""
    held = jobs["gpu_hours"].where(jobs["gpu_hours"] > 0)
    terms = jobs[HOURS].where(held.notna(), axis=0)
    return terms.assign(
        recoverable_rgu_hours=terms["recoverable_gpu_hours"] / held * jobs["rgu_hours"],
        examined_gpu_hours=(held * jobs["recoverable_coverage"]).fillna(0),
    )
