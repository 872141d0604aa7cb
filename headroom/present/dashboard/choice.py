"""Which users get a page, and which jobs are shown in detail."""

import numpy as np
import pandas as pd

from headroom.fleet.weights import sampled_jobs
from headroom.io.errors import InputError
from headroom.settings.fleet import Dashboard

TIMELINES_OF_A_USER = 5


def by_cost(jobs: pd.DataFrame) -> pd.DataFrame:
    """The jobs, taken in turns from three rankings: recoverable hours, critical waste, allocation.

    A GPU model with no RGU value counts as the fleet's mean model.
    """
    priced = jobs[jobs["rgu_hours"] > 0]
    rate = priced["rgu_hours"].sum() / priced["gpu_hours"].sum() if len(priced) else 1.0
    allocated = jobs["rgu_hours"].fillna(rate * jobs["gpu_hours"]).fillna(0)
    wastes = (jobs["recoverable_gpu_hours"], allocated * jobs["critical"])
    turns = [
        amounts.rank(ascending=False, method="first") + n / 3
        for n, amounts in enumerate([*(hours.where(hours > 0) for hours in wastes), allocated])
    ]
    return jobs.iloc[np.argsort(np.fmin.reduce(turns), kind="stable")]


def users_with_pages(jobs: pd.DataFrame, wanted: bool | list[str]) -> list[str]:
    """Those listed, or else everyone."""
    users = set(jobs["user"].dropna())
    if isinstance(wanted, bool):
        return sorted(users)
    if absent := sorted(set(wanted) - users):
        raise InputError(
            "`dashboard.user_pages`",
            f"names users who have no job: {', '.join(absent)}",
            "Use the names in tables/jobs.csv, which are pseudonyms under `pseudonymise`",
        )
    return sorted(set(wanted))


def with_timelines(jobs: pd.DataFrame, settings: Dashboard) -> set[str]:
    """The costliest attempts with samples: of the fleet, and of each user who gets a page."""
    sampled = by_cost(sampled_jobs(jobs))
    chosen = set(sampled["attempt"].head(settings.timelines))
    if settings.user_pages:
        own = sampled[sampled["user"].isin(users_with_pages(jobs, settings.user_pages))]
        each = min(TIMELINES_OF_A_USER, settings.timelines)
        chosen |= set(own.groupby("user")["attempt"].head(each))
    return chosen
