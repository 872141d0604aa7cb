"""Splits each job's allocation into used, acceptable idle, critical waste and no data."""

import numpy as np
import pandas as pd

from headroom.schema.metrics import FULL_COVERAGE
from headroom.schema.tables.waste import BANDS, PARTS
from headroom.settings.fleet import Waste

HOURS_PER_YEAR = 365 * 24
PRICE_IN_DOLLARS = 1100


def rounded_up(coverage: pd.Series) -> pd.Series:
    """Nearly full coverage counts as full."""
    return coverage.mask(coverage.round(12) >= FULL_COVERAGE, 1.0)


def measured_share(jobs: pd.DataFrame, metric: str) -> pd.Series:
    """The share of each job's allocation that its mean of the metric stands for."""
    if f"{metric}_coverage" not in jobs:
        return pd.Series(0.0, jobs.index)
    return rounded_up(jobs[f"{metric}_coverage"].where(jobs[f"{metric}_mean"].notna()).fillna(0))


def is_under(means: pd.Series, threshold: float) -> pd.Series:
    """A mean of exactly the threshold must not slip under it by its last bit."""
    return means.round(12) < threshold


def split(jobs: pd.DataFrame, metric: str, threshold: float) -> pd.DataFrame:
    """Each of PARTS as a share of the job's allocation. The first four add up to 1."""
    measured = measured_share(jobs, metric)
    mean = jobs.reindex(columns=[f"{metric}_mean"]).iloc[:, 0].fillna(0)
    under = is_under(mean, threshold)
    critical = (threshold - mean).where(under, 0)
    parts = (mean, 1 - mean - critical, critical, 0, (1 - mean).where(under, 0))
    table = pd.DataFrame({name: measured * part for name, part in zip(PARTS, parts, strict=True)})
    return table.assign(no_data=1 - measured)


def band(occupancy: pd.Series) -> pd.Series:
    borders = [*BANDS.values(), np.inf]
    return pd.cut(occupancy.round(12), borders, right=False, labels=list(BANDS)).astype("str")


def cost(critical_rgu_hours: pd.Series, waste: Waste) -> pd.Series:
    return critical_rgu_hours * waste.price_per_rgu_year / HOURS_PER_YEAR


def rgu_currency(waste: Waste) -> str:
    """The sign or code of `price_per_rgu_year`, or nothing if the site has not said."""
    return waste.currency or ("$" if waste.price_per_rgu_year == PRICE_IN_DOLLARS else "")


def with_waste(jobs: pd.DataFrame, waste: Waste) -> pd.DataFrame:
    """The jobs with each part in RGU-hours, the cost of the critical one, and their band."""
    parts = split(jobs, waste.metric, waste.threshold)
    hours = parts.mul(jobs["rgu_hours"], axis=0).add_suffix("_rgu_hours")
    measured = parts["no_data"] < 1
    hours.loc[~measured, "unused_below_threshold_rgu_hours"] = np.nan
    return pd.concat([jobs, hours], axis=1).assign(
        critical_waste_cost=cost(hours["critical_waste_rgu_hours"], waste).where(measured),
        waste_metric=waste.metric,
        occupancy_band=band(jobs["sm_occupancy_mean"]),
    )
