"""What follows from a sent notice: the cool-off, and the user's use before and after.

`sent` has a `user` and an ISO date, `sent`, for each notice. Nothing here reads the clock.
"""

from datetime import date, timedelta
from typing import NamedTuple

import numpy as np
import pandas as pd

from headroom.fleet.coverage import Coverage, cluster_names
from headroom.fleet.ledger import add_up, allocation_mean, mean_terms
from headroom.fleet.periods import bookings
from headroom.fleet.recoverable import recoverable_terms
from headroom.fleet.weights import gpu_jobs, ratio
from headroom.schema.metrics import FULL_COVERAGE
from headroom.schema.reasons.notices import Outcome, WhyUnknown
from headroom.schema.reasons.periods import NoticeStatus
from headroom.schema.tables.waste import NOTICE_FOLLOW_UP
from headroom.settings.fleet import Notices, Waste

# A smaller change, as a share of the GPU time, is none, however little waste there was.
LEAST_CHANGE = 0.01
BY_RECOVERABLE = "recoverable_share"


def days_after(day: str, days: int) -> str:
    return (date.fromisoformat(day) + timedelta(days)).isoformat()


def last_sent(users: pd.Series, sent: pd.DataFrame) -> pd.Series:
    return users.map(dict(sent.sort_values("sent")[["user", "sent"]].to_numpy())).astype("str")


def cool_off_ends(days: pd.Series, notices: Notices) -> pd.Series:
    """The first day that the records must reach for another draft."""
    return days.map(lambda d: days_after(d, notices.cool_off_days), na_action="ignore").astype(
        "str"
    )


def without_repeats(
    table: pd.DataFrame, sent: pd.DataFrame, today: str | None, notices: Notices
) -> pd.DataFrame:
    """The table `notices`, with none due in a cool-off, or for weeks that began before a notice."""
    told, due = last_sent(table["user"], sent), table["status"] == NoticeStatus.DUE
    monday = pd.to_datetime(table["week"] + "-1", format="%G-W%V-%u").dt.strftime("%F")
    status = table["status"].mask(due & (monday <= told), NoticeStatus.TOLD)
    cooling = cool_off_ends(told, notices) > (today or "")
    return table.assign(status=status.mask(due & cooling, NoticeStatus.COOLING_OFF))


class Use(NamedTuple):
    """One user's in some days. A share is unknown unless nearly all the time was measured."""

    gpu_hours: float = np.nan
    recoverable_gpu_hours: float = np.nan
    recoverable_share: float = np.nan
    mean: float = np.nan

    def waste(self, rule: Waste) -> pd.Series:
        """Two shares of the GPU time: the recoverable one, and the mean's shortfall."""
        shortfall = np.maximum(rule.threshold - self.mean, 0)
        return pd.Series({BY_RECOVERABLE: self.recoverable_share, rule.metric: shortfall})


def _use(days: pd.DataFrame, metric: str) -> Use:
    if days.empty:
        return Use(gpu_hours=0)
    total = days.sum(min_count=1, numeric_only=True)
    held, hours = total["gpu_hours"], total["recoverable_gpu_hours"]
    examined, measured = (
        round(ratio(total[name], held), 9) >= FULL_COVERAGE
        for name in ("examined_gpu_hours", f"{metric}:gpu")
    )
    mean = allocation_mean(total.to_frame().T, metric).iloc[0] if measured else np.nan
    return Use(held, hours, hours / held, mean) if examined else Use(held, mean=mean)


def _judged(uses: dict[str, Use], waste: Waste, notices: Notices) -> dict[str, str]:
    """By the larger waste before, so that chance in the smaller one decides nothing."""
    for when, use in uses.items():
        if use.gpu_hours == 0 or use.gpu_hours < notices.min_gpu_hours:
            return {"reason": WhyUnknown.TOO_FEW_HOURS.format(when=when)}
    before, after = (use.waste(waste) for use in uses.values())
    if before.isna().all():
        return {"reason": WhyUnknown.NOT_MEASURED.format(when="before")}
    measure = str(before.idxmax())
    if pd.isna(change := after[measure] - before[measure]):
        return {"reason": WhyUnknown.NOT_MEASURED.format(when="after")}
    outcome = Outcome.IMPROVED if change < 0 else Outcome.WORSE
    if round(abs(change) - max(notices.min_change * before[measure], LEAST_CHANGE), 9) < 0:
        outcome = Outcome.UNCHANGED
    return {"outcome": outcome, "judged_by": measure}


def _followed(
    day: str, own: pd.DataFrame, coverage: Coverage, waste: Waste, notices: Notices
) -> dict[str, object]:
    """`own` has the user's sums for each `period` (a day) and `cluster`."""
    steps = range(1, notices.follow_up_days + 1)
    sides = {
        when: [days_after(day, sign * n) for n in steps]
        for when, sign in (("before", -1), ("after", 1))
    }
    first, last = sides["before"][-1], sides["after"][-1]
    near = own[own["period"].between(first, last)]
    clusters = coverage.main_clusters(near.groupby("cluster")["gpu_hours"].sum())
    covered = coverage.of_days(clusters or None).round(9) >= 1
    uses = {
        when: _use(near[near["period"].isin(days)], waste.metric)
        for when, days in sides.items()
        if covered.reindex(days, fill_value=False).all()
    }
    row: dict[str, object] = {"first_day": first, "last_day": last}
    for when, use in uses.items():
        row |= {f"{name}_{when}": value for name, value in use._asdict().items()}
    whole_somewhere = coverage.days.index[(coverage.days.round(9) >= 1).any(axis=1)]
    if last > max(whole_somewhere, default=last):
        return row | {"outcome": Outcome.TOO_EARLY}
    if missing := [when for when in sides if when not in uses]:
        return row | {"reason": WhyUnknown.NOT_COVERED.format(when=" and ".join(missing))}
    return row | _judged(uses, waste, notices)


def follow_up(
    jobs: pd.DataFrame,
    sent: pd.DataFrame,
    coverage: Coverage,
    waste: Waste,
    notices: Notices,
    zone: str,
) -> pd.DataFrame:
    """A row for each sent notice, the latest first. Excluded jobs count on neither side."""
    known = set(jobs["user"].dropna())
    jobs = gpu_jobs(jobs[jobs["user"].isin(sent["user"]) & ~jobs["exempt"]])
    amounts = recoverable_terms(jobs).join([mean_terms(jobs, waste.metric), jobs["gpu_hours"]])
    owners = jobs[["user"]].assign(cluster=cluster_names(jobs))
    days = add_up(amounts, bookings(jobs, "execution", "day", zone), owners).reset_index()
    days = days.astype({"period": "str"})
    by_user, rows = days.groupby("user").indices, []
    notes = sent[["sent", "user"]].drop_duplicates()
    for day, user in notes.sort_values(["sent", "user"], ascending=[False, True]).to_numpy():
        row = {"user": user, "sent": day, "outcome": Outcome.UNKNOWN, "waste_metric": waste.metric}
        if user in known:
            row |= _followed(day, days.iloc[by_user.get(user, [])], coverage, waste, notices)
        else:
            row |= {"reason": WhyUnknown.NO_SUCH_USER}
        rows.append(row)
    return pd.DataFrame(rows, columns=NOTICE_FOLLOW_UP.names)
