"""Who is under the threshold two whole weeks running, and which of their jobs are the cause."""

from collections import defaultdict
from functools import cache

import numpy as np
import pandas as pd

from headroom.fleet.coverage import Coverage, cluster_names
from headroom.fleet.ledger import add_up, allocation_mean, mean_terms
from headroom.fleet.periods import bookings, week_before
from headroom.fleet.waste import cost, is_under, measured_share, split
from headroom.fleet.weights import gpu_jobs
from headroom.schema.metrics import IDLE
from headroom.schema.reasons.periods import NoticeStatus
from headroom.schema.tables.waste import NOTICES
from headroom.settings.fleet import Notices, Waste


def user_means(jobs: pd.DataFrame, metric: str, resolution: str, zone: str) -> pd.DataFrame:
    """Each user's allocation-weighted `mean` for each period, by execution time."""
    jobs = gpu_jobs(jobs).dropna(subset="user")
    amounts = mean_terms(jobs, metric).assign(allocated=jobs["gpu_hours"])
    totals = add_up(amounts, bookings(jobs, "execution", resolution, zone), jobs[["user"]])
    columns = {"mean": allocation_mean(totals, metric), "hours": totals[f"{metric}:gpu"]}
    means = pd.DataFrame(columns | {"allocated": totals["allocated"]}).reset_index()
    means = means.dropna(subset=["period", "mean"]).astype({"period": "str", "user": "str"})
    return means.rename(columns={"period": "week"})


def whole_weeks(jobs: pd.DataFrame, zone: str) -> pd.DataFrame:
    """Each `user` and `week` that the records cover whole, on the clusters that the user needs."""
    coverage = Coverage(jobs, zone)

    @cache
    def whole_on(clusters: tuple[str, ...]) -> list[str]:
        weeks = coverage.of_periods("week", clusters)
        return list(weeks.index[~weeks["partial"]])

    hours = jobs["gpu_hours"].groupby([jobs["user"], cluster_names(jobs)]).sum()
    by_user = defaultdict[str, dict[str, float]](dict)
    for (user, cluster), held in hours.items():
        by_user[user][cluster] = held
    rows = [
        (user, week)
        for user, own in by_user.items()
        for week in whole_on(coverage.main_clusters(own))
    ]
    return pd.DataFrame(rows, columns=["user", "week"], dtype="str")


def two_weeks_under(weeks: pd.DataFrame, threshold: float) -> pd.DataFrame:
    """Each pair of a user's weeks in a row that are both under; the first has `previous_`.

    A pair has `lapsed` if a later week is not under. `weeks` are in the order of time.
    """
    is_low = is_under(weeks["mean"], threshold)
    lapsed = (~is_low)[::-1].groupby(weeks["user"]).cummax()
    under = weeks[is_low]
    later = under.assign(
        previous_week=under["week"].map(week_before).astype("str"), lapsed=lapsed[under.index]
    )
    return later.merge(
        under.add_prefix("previous_").assign(user=under["user"]), on=["user", "previous_week"]
    )


def eligible_jobs(jobs: pd.DataFrame, notices: Notices) -> pd.DataFrame:
    """The jobs that can lead to a notice.

    A job that fills the GPU's memory has no smaller one to go to, unless it does nothing.
    """
    jobs = jobs[~jobs["exempt"]]
    if notices.memory_allowance is None:
        return jobs
    peak = jobs["gpu_mem_util_max"].fillna(jobs["gpu_mem_util_mean"])
    busy = jobs["gpu_util_mean"].fillna(jobs["sm_active_mean"]).fillna(jobs["sm_occupancy_mean"])
    return jobs[~(peak >= notices.memory_allowance) | (busy < IDLE)]


def notice_table(jobs: pd.DataFrame, waste: Waste, notices: Notices, zone: str) -> pd.DataFrame:
    """Every two whole weeks under the threshold, with `due` or the reason why no notice is."""
    whole = whole_weeks(jobs, zone)

    def pairs(some: pd.DataFrame) -> pd.DataFrame:
        weeks = user_means(some, waste.metric, "week", zone).merge(whole)
        return two_weeks_under(weeks, waste.threshold).set_index(["user", "week"])

    everyone = pairs(jobs)
    # Leaving jobs out can excuse a user, and never accuses one who is over the threshold with them.
    eligible, not_exempt = (
        found[found.index.isin(everyone.index)]
        for found in (pairs(eligible_jobs(jobs, notices)), pairs(jobs[~jobs["exempt"]]))
    )
    too_few = eligible[["hours", "previous_hours"]].min(axis=1) < notices.min_gpu_hours
    table = pd.concat(
        [
            eligible.assign(status=np.where(too_few, NoticeStatus.TOO_FEW_HOURS, NoticeStatus.DUE)),
            not_exempt.assign(status=NoticeStatus.NEEDS_MEMORY),
            everyone.assign(status=NoticeStatus.EXCLUDED),
        ]
    )
    lapsed = table["lapsed"].groupby(["user", "week"]).any()
    table = table[~table.index.duplicated()].sort_index()
    status = table["status"].mask(lapsed, NoticeStatus.LAPSED)
    due = status == NoticeStatus.DUE
    due_from_here = due[::-1].groupby("user").cumsum()
    held, in_all = (some["allocated"] + some["previous_allocated"] for some in (table, everyone))
    hours = table["hours"] + table["previous_hours"]
    return table.assign(
        status=status.mask(due & (due_from_here[::-1] > 1), NoticeStatus.SUPERSEDED),
        waste_metric=waste.metric,
        threshold=waste.threshold,
        measured_gpu_hours=hours,
        allocation_share=hours / held,
        gpu_hours_left_out=(in_all - held).round(9),
    ).reset_index()[NOTICES.names]


def worst_jobs(
    jobs: pd.DataFrame, due: pd.DataFrame, waste: Waste, zone: str
) -> dict[str, pd.DataFrame]:
    """What each user's jobs wasted in their notice's two weeks, worst first. An array is one row.

    `due` has rows of notices.csv, at most one for a user.
    """
    if due.empty:
        return {}
    booked = bookings(jobs, "execution", "week", zone)
    weeks = due.set_index("user")[["previous_week", "week"]].reindex(jobs["user"].loc[booked.index])
    inside = weeks.set_axis(booked.index).eq(booked["period"], axis=0).any(axis=1)
    share = booked["share"][inside].groupby(level=0).sum()
    jobs, metric = jobs.loc[share.index], waste.metric
    critical = split(jobs, metric, waste.threshold)["critical_waste"] * share
    hours = jobs["gpu_hours"] * share * measured_share(jobs, metric)
    pieces = pd.DataFrame(
        {
            "gpu_hours": hours,
            "used": hours * jobs[f"{metric}_mean"],
            "critical_gpu_hours": critical * jobs["gpu_hours"],
            "critical_rgu_hours": critical * jobs["rgu_hours"],
        }
    )[hours > 0]
    array = jobs["job_id"].str.replace(r"^(\d+)_\d+$", r"\1", regex=True).rename("job")
    keys = [jobs["user"], jobs["cluster"].fillna(""), array]
    table = pieces.groupby(keys).sum(skipna=False)
    table = table.join(jobs.groupby(keys).agg(name=("name", "first"), tasks=("job_id", "nunique")))
    table = table.assign(
        mean=table["used"] / table["gpu_hours"], cost=cost(table["critical_rgu_hours"], waste)
    )
    some_unpriced = table["critical_rgu_hours"].isna().groupby("user").transform("any")
    wasted = table["critical_rgu_hours"].mask(some_unpriced, table["critical_gpu_hours"])
    table = table[wasted > 0].iloc[np.argsort(-wasted[wasted > 0].to_numpy(), kind="stable")]
    table = table.reset_index()
    rows = table.groupby("user").indices
    return {user: table.iloc[rows.get(user, [])] for user in due["user"]}
