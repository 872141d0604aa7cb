"""Puts the monthly page together."""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

import pandas as pd

from headroom.fleet.periods import bookings
from headroom.present.doubts import of_jobs
from headroom.present.monthly import summary, tables
from headroom.present.monthly.month import Month, choose_month, month_name
from headroom.present.pages.links import Navigation
from headroom.present.pages.render import render
from headroom.present.wording import listed
from headroom.settings.dataset import Fleet

TEMPLATE = Path(__file__).parent / "monthly.html"


def _scope(month: Month, fleet: Fleet) -> str:
    text = f"Only jobs of the QOS {listed(fleet.qos)}. " if fleet.qos else ""
    if month.period is None:
        return text
    text += f"Hours count in the month in which they ran, in the time zone {fleet.zone}."
    if before := month.before:
        text += f" This month has {month.days} days, and the one before had {before.days}."
    elif month.is_whole:
        text += " No change is shown, since the records do not cover the whole month before."
    return text


def monthly_page(
    usage: pd.DataFrame,
    jobs: pd.DataFrame,
    advice: pd.DataFrame,
    fleet: Fleet,
    doubts: Sequence[str] = (),
) -> str:
    """It names accounts, but no user and no job. `doubts` are those about the samples."""
    month = Month(usage, choose_month(usage, fleet.monthly.month, fleet.name))
    title = f"Use of {fleet.name}"
    if month.period:
        title += f" in {month_name(month.period)}" + ("" if month.is_whole else " (partial)")
    booked = bookings(jobs, "execution", "month", fleet.zone)
    booked = booked[booked["period"].fillna("") == (month.period or "")]
    own, shown = jobs.loc[booked.index], tables.columns(month)
    return render(
        TEMPLATE,
        title,
        fleet.synthetic,
        navigation=Navigation(f"{fleet.name}/monthly.html", "fleet"),
        doubts=[*of_jobs(own), *doubts],
        name=fleet.name,
        description=fleet.description or "",
        scope=_scope(month, fleet),
        notes=list(summary.notes(month, fleet)),
        opening=summary.opening(month.total, fleet),
        tiles=list(summary.tiles(month)),
        has_gpus=summary.has_gpus(month.total),
        groups=[(group, list(some)) for group, some in groupby(shown, lambda each: each.group)],
        owners=list(tables.owners(month, shown)),
        savings=tables.savings(advice, jobs.assign(part=booked["share"])),
        energy=summary.energy_basis(month.total, fleet),
    )
