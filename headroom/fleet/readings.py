"""Joins each job's record with the summary of its samples, and takes the better of the two."""

import numpy as np
import pandas as pd

from headroom.features.recoverable import COLUMNS as RECOVERABLE
from headroom.io.audit import Audit
from headroom.schema.bounds import DOUBTFUL
from headroom.schema.bounds.jobs import MAX_SUSPENDED
from headroom.schema.metrics import FULL_COVERAGE, IDLE
from headroom.schema.reasons.fleet import JobTelemetryReason as Reason

IDLENESS = ["idle_gpus", "idle_gpu_hours", "longest_idle_s", "idle_tail_s", *RECOVERABLE]
OVER_TIME = ["joules", "joules_measured_s", "working_gpu_s", *IDLENESS]
OF_THE_CARDS = ["gpus_seen", "model_seen", "memory_seen_mib", "card_share"]
FLAGS = ["card_shared", "is_mig"]
# The metrics that have columns even if nothing measured them.
ALWAYS = ("gpu_util", "gpu_mem_util", "sm_active", "sm_occupancy", "power_w")


def share_of(part: pd.Series, whole: pd.Series) -> pd.Series:
    return part / whole.where(whole > 0)


def metrics_of(jobs: pd.DataFrame, statistic: str = "mean") -> list[str]:
    """The metrics that some job has a mean of, or another statistic."""
    ending = f"_{statistic}"
    known = [name for name in jobs if name.endswith(ending) and jobs[name].notna().any()]
    return [name.removesuffix(ending) for name in known]


def _suspension_s(jobs: pd.DataFrame) -> pd.Series:
    """The time suspended, or 0 where it is too short to matter."""
    return jobs["suspended_s"].where(jobs["suspended_s"] > MAX_SUSPENDED * jobs["elapsed_s"], 0)


def _joined(records: pd.DataFrame, seen: pd.DataFrame, audit: Audit) -> pd.DataFrame:
    """The jobs with what is not of one metric, and `cards`: the GPUs that they had a part in."""
    working = [name for name in seen if name.endswith("_working_mean_value")]
    jobs = records.join(seen.reindex(columns=[*OF_THE_CARDS, *OVER_TIME, *working]))
    jobs[FLAGS] = seen.reindex(columns=FLAGS).isin([True])
    first, second = (t.reindex(columns=[DOUBTFUL])[DOUBTFUL].astype("str") for t in (records, seen))
    jobs[DOUBTFUL] = (first + " " + second).fillna(first).fillna(second)

    sampled = jobs["location"][jobs["gpus_seen"].notna()]
    counted = jobs["gpus"].notna() | jobs["gpu_sharing"].notna()
    audit.mark("read", Reason.GPUS_FROM_TELEMETRY, sampled[~counted], "jobs")
    jobs["gpus"] = jobs["gpus"].fillna(jobs["gpus_seen"])
    audit.mark("read", Reason.NO_GPU, sampled[jobs["gpus"] == 0], "jobs")
    jobs.loc[jobs["gpus"] == 0, [*IDLENESS, "joules"]] = np.nan
    jobs["card_shared"] |= jobs["gpu_sharing"].notna() | (jobs["gpus"] % 1 > 0)
    return jobs.assign(cards=np.ceil(jobs["gpus"]))


def _with_metrics(jobs: pd.DataFrame, seen: pd.DataFrame) -> pd.DataFrame:
    """Each metric's mean, peak and coverage. Figures in a job's record count as covered."""
    columns: dict[str, pd.Series] = {}
    card_seconds = jobs["cards"] * (jobs["elapsed_s"] + _suspension_s(jobs))
    for metric in sorted({*ALWAYS, *metrics_of(jobs), *metrics_of(jobs, "max"), *metrics_of(seen)}):
        names = [f"{metric}_{what}" for what in ("mean", "max", "std", "measured_s", "gpus")]
        mean, peak, deviation, seconds, gpus = (c for _, c in seen.reindex(columns=names).items())
        recorded = jobs.reindex(columns=names)
        carried_mean, carried_peak, *_, carried_gpus = (c for _, c in recorded.items())
        covered = share_of(seconds.where(mean.notna(), 0), card_seconds).clip(upper=1)
        # Jobstats says how many of the GPUs it measured; a table's figure stands for all.
        carried_share = share_of(carried_gpus, jobs["cards"]).clip(upper=1).fillna(1)
        # A few stray samples do not outweigh what the record says of the whole job.
        sparse = ~(covered >= FULL_COVERAGE * carried_share)
        overruled = carried_mean.notna() & sparse
        carried = overruled | (mean.isna() & carried_peak.notna())
        peak = peak.mask(overruled).fillna(carried_peak)
        columns |= {
            names[0]: mean.mask(overruled, carried_mean),
            names[1]: peak.mask(sparse & (carried_peak > peak), carried_peak),
            names[2]: deviation.mask(overruled),
            f"{metric}_coverage": covered.mask(carried, carried_share),
            f"{metric}_gpus": gpus.mask(carried, carried_gpus),
        }
        if metric == "gpu_util" and "carried_idle_gpus" in jobs:
            idle = jobs["carried_idle_gpus"]
            hours, known = idle * jobs["elapsed_s"] / 3600, overruled & idle.notna()
            columns["idle_gpus"] = jobs["idle_gpus"].mask(known, idle)
            columns["idle_gpu_hours"] = jobs["idle_gpu_hours"].mask(known, hours)
    return pd.concat([jobs.drop(columns=columns, errors="ignore"), pd.DataFrame(columns)], axis=1)


def _without_suspensions(jobs: pd.DataFrame, audit: Audit) -> pd.DataFrame:
    """No record says when a job was suspended, so of its readings only the peaks are its own."""
    means = [name for name in jobs if name.endswith(("_mean", "_std", "_working_mean_value"))]
    suspended = (_suspension_s(jobs) > 0) & jobs[means].notna().any(axis=1)
    audit.mark("dropped", Reason.SUSPENDED, jobs["location"][suspended], "jobs")
    jobs.loc[suspended, [*means, *OVER_TIME, "gpus_seen"]] = np.nan
    return jobs.assign(suspended=suspended)


def has_only_a_peak(jobs: pd.DataFrame) -> pd.Series:
    """The jobs with a peak of utilisation that stands for their whole time, and no mean."""
    whole = jobs["gpu_util_coverage"] >= FULL_COVERAGE
    return jobs["gpu_util_max"].notna() & jobs["gpu_util_mean"].isna() & whole & (jobs["cards"] > 0)


def _with_idle_peaks(jobs: pd.DataFrame, audit: Audit) -> pd.DataFrame:
    """A peak shows that no GPU ever worked, or that one did. It says nothing of any others."""
    peaked = has_only_a_peak(jobs) & jobs["idle_gpus"].isna()
    audit.mark("read", Reason.ONLY_A_PEAK, jobs["location"][peaked & ~jobs["suspended"]], "jobs")
    never = jobs["gpu_util_max"] < IDLE
    known, idle = peaked & (never | (jobs["cards"] == 1)), jobs["cards"] * never
    return jobs.assign(
        idle_gpus=jobs["idle_gpus"].mask(known, idle),
        idle_gpu_hours=jobs["idle_gpu_hours"].mask(known, idle * jobs["elapsed_s"] / 3600),
    )


def with_readings(records: pd.DataFrame, summary: pd.DataFrame, audit: Audit) -> pd.DataFrame:
    """The records with `<metric>_mean`, `_max`, `_std`, `_coverage` and `_gpus`, and idle time."""
    # A record counts shards and MPS shares as no GPU, though they are on one.
    on_shares = records["gpu_sharing"].notna() & (records["elapsed_s"] != 0)
    records = records.assign(gpus=records["gpus"].mask(on_shares & (records["gpus"] == 0)))
    seen = summary.set_index("attempt").reindex(records["attempt"]).set_axis(records.index)
    # As in a log of a whole node that is named after one job. Which GPUs were its own is unknown.
    held = np.ceil(records["gpus"].replace(0, np.nan))
    foreign = seen.reindex(columns=["gpus_seen"])["gpus_seen"] > held
    audit.mark("dropped", Reason.TOO_MANY_GPUS, records["location"][foreign], "jobs")
    seen = seen[~foreign].reindex(records.index).assign(model_seen=seen["model_seen"])
    jobs = _with_metrics(_joined(records, seen, audit), seen)
    return _with_idle_peaks(_without_suspensions(jobs, audit), audit)
