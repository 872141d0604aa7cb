"""What a dashboard holds: each job with its shares of the ledger, its advice and its GPUs.

The page adds these up under its filters, as `fleet.ledger` does for the whole fleet.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from headroom.fleet.coverage import Coverage, cluster_names
from headroom.fleet.notices import eligible_jobs
from headroom.fleet.periods import FORMATS
from headroom.fleet.usage import GB
from headroom.fleet.waste import measured_share, split
from headroom.fleet.weights import job_positions, sampled_jobs
from headroom.io.files import PathLike, parquet_columns, read_parquet
from headroom.present.dashboard.choice import by_cost
from headroom.present.dashboard.columns import Column, numbers, rounded, rows_of, text
from headroom.schema.bounds import DOUBTFUL
from headroom.schema.calendar import day_borders, epoch_ms, midnights
from headroom.schema.tables.waste import BANDS
from headroom.settings.dataset import Fleet
from headroom.settings.fleet import Notices, Waste

LABELS = ("job_id", "name", "cluster", "partition", "user", "account", "state", "gpu_model")
AMOUNTS = ("elapsed_s", "timelimit_s", "gpus", "nodes", "cpus", "gpu_hours")
MEANS = ("sm_occupancy", "gpu_util")
RECOVERABLE = ("never_used", "idle_stretch")


def gpu_metrics(jobs: pd.DataFrame, waste: Waste) -> list[str]:
    """What a job's GPUs are compared on: two measures of activity that have samples, and memory."""
    order = ("gpu_util", waste.metric, "sm_occupancy", "gr_engine_active", "sm_active")
    sampled = [
        metric
        for metric in dict.fromkeys([*order, "dram_active"])
        if f"{metric}_gpus" in jobs and (jobs[f"{metric}_gpus"] > 0).any()
    ]
    return [*sampled[:2], "gpu_mem_util"]


def read_gpus(features: PathLike, metrics: list[str]) -> pd.DataFrame:
    """Each GPU of each attempt, with a column for each metric: the mean, or the peak of memory."""
    columns = {f"{m}__{'maximum' if m == 'gpu_mem_util' else 'mean'}": m for m in metrics}
    stored = [name for name in columns if name in parquet_columns(features)]
    return read_parquet(features, ["attempt", "node", "gpu", *stored]).rename(columns=columns)


def with_shares(jobs: pd.DataFrame, waste: Waste) -> pd.DataFrame:
    parts = split(jobs, waste.metric, waste.threshold)
    shares = {
        "measured": 1 - parts["no_data"],
        "used": parts["used"],
        "critical": parts["critical_waste"],
        **{f"{metric}_measured": measured_share(jobs, metric) for metric in MEANS},
    }
    return pd.concat([jobs, pd.DataFrame(shares)], axis=1)


@dataclass(frozen=True)
class Content:
    """`jobs` is from `with_shares`. The other tables name a job by its `attempt`.

    `doubts` are the sentences on the whole fleet's samples.
    """

    jobs: pd.DataFrame
    advice: pd.DataFrame
    gpus: pd.DataFrame
    timelines: pd.DataFrame
    doubts: list[str] = field(default_factory=list)

    def of_users(self, users: Iterable[str]) -> Iterator["Content"]:
        """Each user's part. The tables are searched once, however many users there are."""
        owners = self.jobs.set_index("attempt")["user"]
        whole = (self.jobs, self.advice, self.gpus, self.timelines)
        parts = [dict(list(t.groupby(owners.reindex(t["attempt"]).to_numpy()))) for t in whole]
        for user in users:
            jobs, advice, gpus, timelines = (
                own.get(user, table.iloc[:0]) for table, own in zip(whole, parts, strict=True)
            )
            yield Content(jobs, advice, gpus, timelines, self.doubts)


def _in_order(table: pd.DataFrame, jobs: pd.DataFrame) -> pd.DataFrame:
    """The table with each row's job as `owner`, and sorted by it."""
    owner = job_positions(table["attempt"], jobs)
    return table.assign(owner=owner)[owner >= 0].sort_values("owner", kind="stable")


def _spared(jobs: pd.DataFrame, notices: Notices) -> pd.Series:
    """Why a job under the threshold leads to no notice, as a key of SPARED in web/job.js."""
    reasons = pd.Series("memory", jobs.index).mask(jobs["exempt"], "excluded")
    counted = jobs.index.isin(eligible_jobs(jobs, notices).index)
    return reasons.where((jobs["critical"] > 0) & ~counted)


def _jobs(jobs: pd.DataFrame, notices: Notices) -> dict[str, Column]:
    shares = ["measured", "used", "critical", *(f"{metric}_measured" for metric in MEANS)]
    shares += ["recoverable_coverage", "cpu_efficiency", "memory_efficiency"]
    return {
        **{name: text(jobs[name]) for name in LABELS},
        "band": text(jobs["occupancy_band"], list(BANDS)),
        **{name: numbers(epoch_ms(jobs[name]) / 1000) for name in ("submit", "start", "until")},
        "ended": numbers(jobs["end"].notna(), 4),
        **{name: numbers(jobs[name]) for name in AMOUNTS},
        # A fleet has few such values, so they take a tenth of the room of RGU-hours.
        "rgu_per_gpu": numbers((jobs["rgu_hours"] / jobs["gpu_hours"]).round(12)),
        **{name: numbers(jobs[name], 4) for name in shares},
        **{metric: numbers(jobs[f"{metric}_mean"], 4) for metric in MEANS},
        # As shares, since most are 0, 1 or a simple fraction.
        **{name: numbers(jobs[f"{name}_gpu_hours"] / jobs["gpu_hours"], 4) for name in RECOVERABLE},
        "memory_gb": numbers(jobs["memory_requested_bytes"] / GB, 4),
        "spared": text(_spared(jobs, notices)),
        **{name: numbers(jobs[name], 4) for name in ("card_shared", "is_mig")},
        "doubtful": text(jobs[DOUBTFUL]),
        "sampled": numbers(jobs["gpus_seen"].fillna(0), 4),
    }


def _advice(content: Content) -> dict[str, Column]:
    advice = _in_order(content.advice.sort_values("rank"), content.jobs)
    return {
        "rows": rows_of(advice["owner"], len(content.jobs)),
        **{name: text(advice[name]) for name in ("title", "evidence", "action", "unit")},
        "saveable_hours": numbers(advice["saveable_hours"], 4),
    }


def _gpus(content: Content, limit: int) -> dict[str, Column]:
    ranked = by_cost(sampled_jobs(content.jobs))
    kept = ranked[["attempt"]][ranked["gpus_seen"].cumsum() <= limit]
    gpus = _in_order(content.gpus[job_positions(content.gpus["attempt"], kept) >= 0], content.jobs)
    metrics = gpus.columns.drop(["attempt", "owner", "node", "gpu"])
    return {
        "rows": rows_of(gpus["owner"], len(content.jobs)),
        **{name: text(gpus[name]) for name in ("node", "gpu")},
        **{name: rounded(gpus[name], 100) for name in metrics if gpus[name].notna().any()},
    }


def _timelines(content: Content, limit: int) -> dict[str, Column]:
    jobs, lines = content.jobs, content.timelines
    ranked = by_cost(sampled_jobs(jobs))["attempt"]
    kept = ranked[ranked.isin(lines["attempt"])].head(limit)
    lines = _in_order(lines[lines["attempt"].isin(kept)], jobs)
    return {
        "rows": rows_of(lines["owner"], len(jobs)),
        **{name: text(lines[name]) for name in ("metric", "node", "gpu")},
        **{name: numbers(lines[name]) for name in ("first_s", "step_s")},
        "points": numbers([len(values) for values in lines["values"]], 4),
        "values": rounded(np.concatenate([[], *lines["values"]]), 100),
    }


def calendar(jobs: pd.DataFrame, coverage: Coverage, zone: str) -> dict[str, list[Any]]:
    """Each day's name at each resolution and covered share, and the borders in epoch seconds.

    It takes in all covered days, so that a week does not look partial for a user's late start.
    """
    times = pd.concat([epoch_ms(jobs[name]) for name in ("submit", "start", "until")]).dropna()
    if times.empty:
        return {name: [] for name in (*FORMATS, "borders", "covered", "clusters")}
    hours = jobs["gpu_hours"].groupby(cluster_names(jobs)).sum()
    covered = coverage.of_days(coverage.main_clusters(hours))
    span = np.append(
        [times.min(), times.max()], midnights(pd.DatetimeIndex(covered.index[covered > 0]), zone)
    )
    days, borders = day_borders(span.min(), span.max(), zone)

    def shares(of_days: pd.Series) -> list[float]:
        return of_days.reindex(days, fill_value=0).tolist()

    names = {key: pd.DatetimeIndex(days).strftime(form).tolist() for key, form in FORMATS.items()}
    return names | {
        "borders": (borders // 1000).tolist(),
        "covered": shares(covered),
        "clusters": [[name, shares(coverage.of_days([name]))] for name in hours.index],
    }


def tables(content: Content, fleet: Fleet) -> dict[str, dict[str, Column]]:
    return {
        "jobs": _jobs(content.jobs, fleet.notices),
        "advice": _advice(content),
        "gpus": _gpus(content, fleet.dashboard.max_gpus),
        "timelines": _timelines(content, fleet.dashboard.timelines),
    }
