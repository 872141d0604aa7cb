"""One row for each attempt of a job: what it held, and what its telemetry shows."""

import numpy as np
import pandas as pd

from headroom.fleet.models import with_models
from headroom.fleet.nodes import node_shares
from headroom.fleet.readings import ALWAYS, metrics_of, share_of, with_readings
from headroom.fleet.recoverable import with_recoverable
from headroom.fleet.rgu import GpuTable
from headroom.fleet.waste import with_waste
from headroom.fleet.weights import job_positions, sampled_jobs
from headroom.io.audit import Audit
from headroom.io.bounds import within_bounds
from headroom.schema.bounds import DOUBTFUL
from headroom.schema.bounds.jobs import BOUNDS, ENERGY, JOULES_PER_KWH
from headroom.schema.reasons.fleet import JobTelemetryReason as Reason
from headroom.schema.rows import job_names
from headroom.schema.tables.fleet import JOBS
from headroom.schema.tables.imbalance import IMBALANCE
from headroom.settings.dataset import Fleet

# What the scheduler knows of a job without any telemetry.
AXES = ["nodes", "gpus", "elapsed_s", "timelimit_s", "gpu_model"]


def _with_card_share(jobs: pd.DataFrame, audit: Audit) -> pd.DataFrame:
    """`card_share` is the part of its cards that a job is charged: by its record, or as seen."""
    on_shares, fraction = jobs["gpu_sharing"].notna(), jobs["gpus"] % 1 > 0
    in_cards = (jobs["gpu_shares"] / jobs["card_shares"]).where(on_shares)
    cards = jobs["cards"].fillna(np.fmax(jobs["nodes"], np.ceil(in_cards)).where(in_cards > 0))
    share = jobs["card_share"].where(jobs["card_shared"], 1.0)
    share = share.mask(on_shares, (in_cards / cards).where(in_cards <= cards))
    share = share.mask(fraction, jobs["gpus"] / cards)
    shared = jobs["card_shared"] & (jobs["gpus"] != 0)
    audit.mark("read", Reason.CARD_SHARED, jobs["location"][shared & share.notna()], "jobs")
    unknown = jobs[shared & share.isna()]
    for kind, locations in unknown["location"].groupby(unknown["gpu_sharing"].fillna("")):
        reason = Reason.SHARES_UNKNOWN.format(kind=kind) if kind else Reason.SHARE_UNKNOWN
        audit.mark("read", reason, locations, "jobs")
    return jobs.assign(gpus=jobs["gpus"].fillna(cards), cards=cards, card_share=share)


def _with_hours(jobs: pd.DataFrame, audit: Audit) -> pd.DataFrame:
    """What each job held, over its elapsed time."""
    audit.mark("read", Reason.NODE_SHARED, jobs["location"][jobs["node_share"] < 1], "jobs")
    unplaced = jobs["node_share"].isna() & (jobs["nodes"] * jobs["elapsed_s"] > 0)
    audit.mark("read", Reason.NODES_TAKEN_WHOLE, jobs["location"][unplaced], "jobs")
    hours = jobs["elapsed_s"] / 3600
    gpu_hours = (jobs["cards"] * jobs["card_share"] * hours).mask(jobs["gpus"] == 0, 0)
    return jobs.assign(
        gpu_hours=gpu_hours,
        rgu_hours=(gpu_hours * jobs["card_rgu"]).mask(gpu_hours == 0, 0),
        node_hours=jobs["nodes"] * hours * jobs["node_share"].fillna(1),
        core_hours=jobs["cpus"] * hours,
    )


def _with_memory_share(jobs: pd.DataFrame) -> pd.DataFrame:
    """A record's peak of GPU memory as a share of the card, unless it gives a larger one."""
    if "gpu_mem_used_mib_coverage" not in jobs:
        return jobs
    peaks = jobs.reindex(columns=["gpu_mem_used_mib_mean", "gpu_mem_util_mean"]).isna().all(axis=1)
    share = (jobs["gpu_mem_used_mib_max"] / jobs["card_memory_mib"]).where(peaks)
    better = share > jobs["gpu_mem_util_max"].fillna(-1)
    covered = jobs["gpu_mem_util_coverage"].mask(better, jobs["gpu_mem_used_mib_coverage"])
    peak = jobs["gpu_mem_util_max"].mask(better, share)
    return jobs.assign(gpu_mem_util_max=peak, gpu_mem_util_coverage=covered)


def _with_energy(jobs: pd.DataFrame) -> pd.DataFrame:
    """Where only mean power is known, as in a job table, it stands for the time that it covers."""
    of_power = jobs["power_w_coverage"]
    card_seconds = jobs["cards"] * jobs["elapsed_s"]
    carried = jobs["joules"].isna() & jobs["power_w_mean"].notna() & (jobs["gpus"] != 0)
    from_mean = jobs["power_w_mean"] * jobs["gpu_hours"] * 3600 * of_power
    covered = share_of(jobs["joules_measured_s"], card_seconds).clip(upper=1)
    energy = jobs["joules"].mask(carried, from_mean) / JOULES_PER_KWH
    covered = covered.mask(carried, of_power).mask(energy.isna() & jobs["card_share"].isna())
    return jobs.assign(energy_kwh=energy, energy_coverage=covered)


def _believable(jobs: pd.DataFrame, audit: Audit) -> pd.DataFrame:
    """The jobs within their bounds. Energy that comes from an impossible power goes with it."""
    held = within_bounds(jobs, BOUNDS, audit, jobs["location"])
    counts = jobs.reindex(columns=["energy_j_std"])["energy_j_std"] > 0
    from_counter = counts & ~jobs[DOUBTFUL].str.contains("energy_j", na=False)
    spoilt = jobs["power_w_mean"].notna() & held["power_w_mean"].isna() & ~from_counter
    held.loc[spoilt, ["joules", "joules_measured_s"]] = np.nan
    return within_bounds(_with_energy(held), ENERGY, audit, jobs["location"])


def _with_shares(jobs: pd.DataFrame, metric: str) -> pd.DataFrame:
    """What follows from the figures that are believed. `metric` is that of `coverage`."""
    per_second = share_of(jobs["gpu_hours"], jobs["elapsed_s"])
    coverage = jobs[f"{metric}_coverage"]
    return jobs.assign(
        cpu_efficiency=share_of(jobs["total_cpu_s"], jobs["cpus"] * jobs["elapsed_s"]),
        memory_efficiency=share_of(jobs["memory_peak_bytes"], jobs["memory_requested_bytes"]),
        array_tasks=jobs.get("array_tasks", np.nan),
        gpus_measured=jobs["gpu_util_gpus"],
        idle_gpu_hours=jobs["idle_gpu_hours"] * jobs["card_share"],
        longest_idle_gpu_hours=jobs["longest_idle_s"] * per_second,
        idle_tail_gpu_hours=jobs["idle_tail_s"] * per_second,
        coverage=coverage.mask(jobs[f"{metric}_mean"].isna() & (coverage > 0), 0),
    )


def job_table(
    records: pd.DataFrame, summary: pd.DataFrame, gpus: GpuTable, dataset: Fleet, audit: Audit
) -> pd.DataFrame:
    """Every selected attempt, with `<metric>_mean`, `_max`, `_std` and `_coverage`."""
    records = records.assign(node_share=node_shares(records))
    jobs = with_readings(records[records["selected"]].reset_index(drop=True), summary, audit)
    jobs = _with_card_share(with_models(jobs, gpus, dataset.gpu_model, audit), audit)
    jobs = _believable(_with_memory_share(_with_hours(jobs, audit)), audit)
    metric = dataset.waste.metric if dataset.waste.metric in metrics_of(jobs) else "gpu_util"
    jobs = with_waste(with_recoverable(_with_shares(jobs, metric)), dataset.waste)

    unmeasured = jobs.reindex(columns=[f"{dataset.waste.metric}_mean"]).iloc[:, 0].isna()
    slices = jobs["location"][jobs["is_mig"] & unmeasured & (jobs["elapsed_s"] != 0)]
    audit.mark("read", Reason.MIG_UNMEASURED.format(metric=dataset.waste.metric), slices, "jobs")
    return jobs


def _averaged_metrics(jobs: pd.DataFrame) -> list[str]:
    """The metrics whose mean says something, which that of a running total does not."""
    return [metric for metric in metrics_of(jobs) if metric != "energy_j"]


def final_columns(jobs: pd.DataFrame) -> pd.DataFrame:
    """The columns of tables/jobs.csv."""
    metrics = dict.fromkeys([*ALWAYS, *_averaged_metrics(jobs)])
    figures = [f"{m}_{what}" for m in metrics for what in ("mean", "max")]
    peaks = [f"{m}_max" for m in metrics_of(jobs, "max") if m not in (*metrics, "energy_j")]
    added = [column.name for column in JOBS.columns if column.new]
    return jobs[[*(name for name in JOBS.names if name not in added), *figures, *peaks, *added]]


def final_imbalance(imbalance: pd.DataFrame, jobs: pd.DataFrame) -> pd.DataFrame:
    """The rows and columns of tables/imbalance.csv."""
    sampled = sampled_jobs(jobs)
    job = job_positions(imbalance["attempt"], sampled)
    own = imbalance.reindex(columns=IMBALANCE.names)[job >= 0]
    return own.assign(cluster=sampled["cluster"].array.take(job[job >= 0]))


def examples(jobs: pd.DataFrame) -> pd.DataFrame:
    """The table that tasks learn from."""
    measured = [f"{m}_{what}" for m in _averaged_metrics(jobs) for what in ("mean", "max", "std")]
    labels = ["application", "family", "qos", "partition", "state", *AXES]
    table = jobs[[*labels, "cpu_efficiency", "memory_efficiency", "energy_kwh", *measured]]
    return table.assign(machine=jobs["cluster"].fillna("default"), row=job_names(jobs))
