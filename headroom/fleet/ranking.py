"""Users by their recent recoverable GPU-hours, each with the main cause and an example."""

import numpy as np
import pandas as pd

from headroom.fleet.coverage import Coverage
from headroom.fleet.periods import bookings
from headroom.fleet.recoverable import HOURS, recoverable_terms
from headroom.fleet.sent import cool_off_ends, days_after, last_sent
from headroom.fleet.waste import cost, rgu_currency
from headroom.fleet.weights import gpu_jobs
from headroom.schema.metrics import IDLE
from headroom.schema.reasons.notices import Cause
from headroom.schema.reasons.periods import NoticeStatus
from headroom.settings.fleet import Notices, Waste

RECOVERABLE = "recoverable_gpu_hours"


def last_day(jobs: pd.DataFrame, coverage: Coverage, zone: str) -> str | None:
    """The last day of the records, which stands in for today. Long jobs may reach past it."""
    days = coverage.days.index[(coverage.days > 0).any(axis=1)]
    if days.empty:
        days = pd.Index(bookings(jobs, "execution", "day", zone)["period"].dropna())
    return max(days, default=None)


def by_cause(jobs: pd.DataFrame, waste: Waste) -> pd.DataFrame:
    """Each job's recoverable hours in a column for each cause. No hour is in two."""
    held = jobs["gpu_hours"]
    never, stretches = (jobs[f"{p}_gpu_hours"].fillna(0) for p in ("never_used", "idle_stretch"))
    all_idle = (jobs["gpu_util_max"] < IDLE) & (jobs["gpus_seen"] >= jobs["cards"])
    no_gpu = all_idle | (jobs["cards"] <= 1) | ((never / held).round(9) >= 1)
    tail_s = jobs["idle_tail_s"].where(jobs["idle_tail_s"] >= waste.min_idle_stretch_s)
    tail = np.minimum(stretches, ((held - never) * tail_s / jobs["elapsed_s"]).fillna(0))
    hours = {
        Cause.SOME_GPUS: never.mask(no_gpu, 0),
        Cause.NO_GPU: never.where(no_gpu, 0),
        Cause.TAIL: tail,
        Cause.STRETCHES: stretches - tail,
    }
    return pd.DataFrame({cause.value: values for cause, values in hours.items()})


def recent_jobs(
    jobs: pd.DataFrame, span: tuple[str, str] | None, sent: pd.DataFrame, waste: Waste, zone: str
) -> pd.DataFrame:
    """The users' GPU jobs, with the part of their hours that lies in the span, if there is one.

    `untold` is the part of the recoverable hours that came after the user's last notice.
    """
    jobs = gpu_jobs(jobs).dropna(subset="user")
    booked = bookings(jobs, "execution", "day", zone)
    booked = booked[booked["period"].between(*span)] if span else booked
    told = last_sent(jobs["user"], sent).loc[booked.index].fillna("")
    is_new = ~(booked["period"] <= told)
    share, new = (s.groupby(level=0).sum() for s in (booked["share"], booked["share"] * is_new))
    jobs = jobs.loc[share.index]
    causes = by_cause(jobs, waste)
    hours = recoverable_terms(jobs).join(causes).assign(gpu_hours=jobs["gpu_hours"])
    labels = jobs[["user", "job_id", "cluster", "name", "gpus", "exempt"]]
    return labels.join(hours.mul(share, axis=0)).assign(
        cause=causes.idxmax(axis=1).astype("str"), untold=jobs[RECOVERABLE] * new
    )


def _main_causes(recent: pd.DataFrame) -> pd.DataFrame:
    """Excluded jobs explain only a user who has no others to show."""
    recent = recent[recent[RECOVERABLE] > 0]
    recent = recent[~recent["exempt"] | recent.groupby("user")["exempt"].transform("all")]
    causes = [cause.value for cause in Cause]
    totals = recent.groupby("user")[causes].sum()
    main = totals.idxmax(axis=1).astype("str")
    chosen = recent["user"].map(main).to_numpy(object)[:, None] == np.array(causes, object)
    recent = recent.assign(of_cause=(recent[causes] * chosen).sum(axis=1).round(9))
    by_user = recent.sort_values(["of_cause", "job_id"], ascending=[False, True]).query(
        "of_cause > 0"
    )
    example = by_user.drop_duplicates("user").set_index("user")
    return pd.DataFrame(
        {
            "cause": main,
            "cause_gpu_hours": totals.max(axis=1),
            "cause_jobs": by_user["user"].value_counts(),
            "example_job": example["job_id"],
            "example_cluster": example["cluster"],
        }
    )


def ranking_span(today: str | None, notices: Notices) -> tuple[str, str] | None:
    return (days_after(today, 1 - notices.ranking_days), today) if today else None


def ranking(
    recent: pd.DataFrame,
    span: tuple[str, str] | None,
    sent: pd.DataFrame,
    waste: Waste,
    notices: Notices,
) -> pd.DataFrame:
    """A row for each user of `recent`, with the most recoverable hours first."""
    sums = ["gpu_hours", *HOURS, "recoverable_rgu_hours", "examined_gpu_hours"]
    users = recent.groupby("user")
    table = users[sums].sum(min_count=1).join(_main_causes(recent))
    counted = recent[~recent["exempt"]].groupby("user")[[RECOVERABLE, "untold"]].sum()
    counted = counted.reindex(table.index, fill_value=0).round(9)
    hours, least = table[RECOVERABLE].round(9), notices.min_recoverable_gpu_hours
    told = last_sent(table.index.to_series(), sent)
    ends = cool_off_ends(told, notices)
    first, last = span or (None, None)
    reasons = {
        NoticeStatus.UNKNOWN: hours.isna(),
        NoticeStatus.TOO_FEW_HOURS: hours < least,
        NoticeStatus.EXCLUDED: counted[RECOVERABLE] < least,
        NoticeStatus.COOLING_OFF: ends > (last or ""),
        NoticeStatus.TOLD: counted["untold"] < least,
    }
    unpriced = (recent[RECOVERABLE] > 0) & recent["recoverable_rgu_hours"].isna()
    priced = table.pop("recoverable_rgu_hours").mask(unpriced.groupby(recent["user"]).any())
    table = table.assign(
        rank=hours.rank(method="min", ascending=False),
        first_day=first,
        last_day=last,
        jobs=users.size(),
        recoverable_share=table[RECOVERABLE] / table["gpu_hours"],
        recoverable_coverage=table.pop("examined_gpu_hours") / table["gpu_hours"],
        recoverable_cost=cost(priced, waste),
        currency=rgu_currency(waste) or None,
        status=np.select(list(reasons.values()), list(reasons), NoticeStatus.DUE),
        last_sent=told,
        cool_off_ends=ends,
    )
    return table.rename_axis("user").reset_index().sort_values(["rank", "user"], ignore_index=True)
