"""One month of the table `usage`, and the month before it."""

import calendar
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from headroom.io.errors import InputError
from headroom.present.rows import where


def month_name(period: str) -> str:
    return f"{calendar.month_name[int(period[5:])]} {period[:4]}"


def choose_month(usage: pd.DataFrame, wanted: str | None, dataset: str) -> str | None:
    """The one that is wanted; else the latest whole one, covered one, or any. None has no dates."""
    months = where(usage, by="all").dropna(subset="period").sort_values("period")
    if wanted is not None:
        if wanted not in set(months["period"]):
            listed = ", ".join(months["period"])
            fix = f"Remove it, or choose one of {listed}" if listed else "Remove it"
            raise InputError(
                f"data set {dataset}, at monthly.month", f"no job ran in {wanted}", fix
            )
        return wanted
    choices = months[months["partial"].eq(False)], months[months["days_covered"] > 0], months
    return next((some["period"].iloc[-1] for some in choices if len(some)), None)


@dataclass(frozen=True)
class Month:
    """A `period` of None stands for the jobs without dates."""

    usage: pd.DataFrame
    period: str | None

    @cached_property
    def _all_rows(self) -> pd.DataFrame:
        return self.usage[self.usage["period"].fillna("") == (self.period or "")]

    def rows(self, by: str) -> pd.DataFrame:
        return where(self._all_rows, by=by)

    @cached_property
    def total(self) -> pd.Series:
        """All is unknown if no job ran."""
        return self.rows("all").reset_index(drop=True).reindex([0]).iloc[0]

    @cached_property
    def is_whole(self) -> bool:
        return bool(self.rows("all")["partial"].eq(False).any())

    @property
    def days(self) -> int:
        return pd.Period(self.period).days_in_month

    @cached_property
    def before(self) -> "Month | None":
        """The month before, if both are whole."""
        if not self.is_whole:
            return None
        before = Month(self.usage, str(pd.Period(self.period) - 1))
        return before if before.is_whole else None

    def earlier(self, by: str, column: str) -> pd.Series:
        """For each of `rows(by)`, its value in the month before: unknown unless both are whole."""
        rows = self.rows(by)
        if self.before is None:
            return pd.Series(np.nan, rows.index)
        old = self.before.rows(by)
        values = old[column].where(old["partial"].eq(False)).set_axis(old["name"].fillna(""))
        found = values.reindex(rows["name"].fillna(""), fill_value=0).set_axis(rows.index)
        return found.where(rows["partial"].eq(False))
