"""Books each job to days, ISO weeks or months: by its submission, or over the time that it ran."""

from functools import cache

import numpy as np
import pandas as pd

from headroom.schema.calendar import day_borders, epoch_ms

BASES = ("submit", "execution")
FORMATS = {"day": "%Y-%m-%d", "week": "%G-W%V", "month": "%Y-%m"}


def _periods(
    first_ms: float, last_ms: float, resolution: str, zone: str
) -> tuple[np.ndarray, np.ndarray]:
    """The periods' names, and their starts followed by the last one's end."""
    days, borders = day_borders(first_ms, last_ms, zone)
    names = pd.DatetimeIndex(days).strftime(FORMATS[resolution]).to_numpy()
    is_first = np.append(True, names[1:] != names[:-1])
    return names[is_first], borders[np.append(is_first, True)]


def bookings(jobs: pd.DataFrame, basis: str, resolution: str, zone: str) -> pd.DataFrame:
    """A row for each job and period, under the job's index: the `period`, and the job's `share`.

    Shares follow real time, so a day with a clock change has 23 or 25 hours. A job without the
    time that the basis needs is booked whole to an unknown period, so that no total loses it.
    """
    if resolution == "all":
        return pd.DataFrame({"period": "all", "share": 1.0}, jobs.index)
    first = epoch_ms(jobs["submit" if basis == "submit" else "start"])
    last = first if basis == "submit" else epoch_ms(jobs["until"]).fillna(first)
    undated = pd.DataFrame({"period": None, "share": 1.0}, jobs.index[first.isna()])
    undated, known = undated.astype({"period": "str"}), first.notna().to_numpy()
    if not known.any():
        return undated
    dated, first, last = jobs.index[known], first.to_numpy()[known], last.to_numpy()[known]
    names, borders = _periods(first.min(), last.max(), resolution, zone)
    start = np.searchsorted(borders, first, side="right") - 1
    counts = np.maximum(np.searchsorted(borders, last, side="left") - start, 1)
    job = np.repeat(np.arange(len(dated)), counts)
    period = start[job] + np.arange(len(job)) - np.repeat(counts.cumsum() - counts, counts)
    inside = np.minimum(last[job], borders[period + 1]) - np.maximum(first[job], borders[period])
    share = np.divide(inside, (last - first)[job], out=np.ones(len(job)), where=counts[job] > 1)
    booked = pd.DataFrame({"period": pd.array(names, "str")[period], "share": share}, dated[job])
    return pd.concat([booked, undated])


@cache
def week_before(week: str) -> str:
    monday = pd.Timestamp.fromisocalendar(int(week[:4]), int(week[6:]), 1)
    return (monday - pd.Timedelta(days=7)).strftime(FORMATS["week"])
