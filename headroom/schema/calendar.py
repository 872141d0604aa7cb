"""Days in a time zone, as epoch milliseconds."""

from datetime import date, timedelta
from functools import lru_cache

import numpy as np
import pandas as pd


def epoch_ms(times: pd.Series) -> pd.Series:
    """Zoned times as floats, with NaN for unknown."""
    whole = times.dt.tz_convert(None).dt.as_unit("ms").to_numpy().view("int64")
    return pd.Series(whole, times.index, float).where(times.notna())


def midnights(dates: pd.DatetimeIndex, zone: str) -> np.ndarray:
    """When each date starts, even where a clock change repeats or skips midnight."""
    earlier = np.ones(len(dates), bool)
    zoned = dates.tz_localize(zone, ambiguous=earlier, nonexistent="shift_forward")
    return zoned.as_unit("ms").asi8


@lru_cache  # Each small log of a day asks for the same.
def _borders(first: date, last: date, zone: str) -> tuple[list[str], np.ndarray]:
    dates = pd.date_range(first, last + timedelta(days=1))
    return list(dates[:-1].strftime("%Y-%m-%d")), midnights(dates, zone)


def day_borders(first_ms: float, last_ms: float, zone: str) -> tuple[list[str], np.ndarray]:
    """The dates from one moment's to another's, and their starts followed by the last one's end."""
    first, last = (pd.Timestamp(int(ms), unit="ms", tz=zone).date() for ms in (first_ms, last_ms))
    days, borders = _borders(first, last, zone)
    return days.copy(), borders.copy()
