"""Which days the job records cover. No export states its window, so it is inferred.

An export holds every job that waited or ran in its window, with its real times. So time outside
all windows is a *silence*: no job is both submitted and ended in it, though long jobs reach into
it. docs/methods/waste.md has the rules and their limits.
"""

from collections.abc import Iterable, Iterator, Mapping

import numpy as np
import pandas as pd

from headroom.fleet.periods import FORMATS
from headroom.schema.calendar import day_borders, epoch_ms

HOUR = 3_600_000
DAY = 24 * HOUR
# A silence is a gap from this many usual ones, within limits: the shortest day, a long weekend.
GAP_SILENCES, GAP_LIMITS = 8, (23 * HOUR, 4 * DAY)
# Nor is it a gap unless it has room for this many median jobs.
GAP_JOBS = 3
# Jobs that follow one another last half a silence, or a little more across a clock change.
ORDINARY_RUN = 0.55
# Such a job at a window's edge takes in another day only with more of its time than this.
OVERHANG = 6 * HOUR
# A cluster with less of the GPU-hours than this does not make the others' periods partial.
MAIN_CLUSTER = 0.1


def _times(jobs: pd.DataFrame) -> pd.DataFrame:
    """Each dated job's `arrival`, `start` and `until` in epoch milliseconds, in that order."""
    submit, start, until = (epoch_ms(jobs[name]) for name in ("submit", "start", "until"))
    until = until.fillna(start.fillna(submit) + 1000 * jobs["elapsed_s"].replace(0, np.nan))
    start = np.fmin(start.fillna(submit), until)
    times = pd.DataFrame({"arrival": np.fmin(submit, start), "start": start, "until": until})
    return times.dropna()


def _usual_silence(arrival: np.ndarray, next_end: np.ndarray, borders: np.ndarray) -> float:
    """The longest silence of the median day, if possible without those at the window's edges."""
    since, to = arrival[:-1], next_end[1:]
    if (inner := (since >= next_end[0]) & (to <= arrival[-1])).any():
        since, to = since[inner], to[inner]
    by_day = pd.Series(to - since).groupby(np.searchsorted(borders, to)).max()
    return by_day.quantile(0.5, "lower") if len(by_day) else 0


def _windows(times: pd.DataFrame, borders: np.ndarray) -> Iterator[tuple[float, float]]:
    """Where each stretch without a gap begins and ends, in order."""
    if times["arrival"].max() < times["until"].min():  # One batch: its submission tells nothing.
        times = times.assign(arrival=times["start"])
    # Of jobs that arrive together, the one that ends first says all.
    times = times.sort_values(["arrival", "until"]).drop_duplicates("arrival")
    arrival, start, until = times.to_numpy().T
    next_end = np.minimum.accumulate(until[::-1])[::-1]
    silences = next_end[1:] - arrival[:-1]
    usual = _usual_silence(arrival, next_end, borders)
    gap = max(np.clip(GAP_SILENCES * usual, *GAP_LIMITS), GAP_JOBS * np.median(until - arrival))
    reach, quiet = ORDINARY_RUN * min(usual, gap), max(2 * usual, HOUR)

    for stretch in np.split(np.arange(len(times)), np.flatnonzero(silences >= gap) + 1):
        first, last = stretch[until[stretch].argmin()], stretch[-1]
        begin, end = until[first], arrival[last] + 1
        if begin > next_end[first] or begin - end > gap:
            continue  # Long jobs that reach into a window, or out of one.
        if begin > end:  # All of its jobs ran at one time.
            begin, end = arrival[last], begin
        if until[first] - start[first] <= reach:
            begin = min(begin, start[first] + OVERHANG)
        if until[last] - arrival[last] <= reach:
            end = max(end, until[last] - OVERHANG)
        before = borders[np.searchsorted(borders, begin, "right") - 1]
        after = borders[np.searchsorted(borders, end, "left")]
        yield before if begin - before <= quiet else begin, after if after - end <= quiet else end


def _share_of_days(windows: Iterable[tuple[float, float]], borders: np.ndarray) -> np.ndarray:
    covered, reached = np.zeros(len(borders) - 1), -np.inf
    for begin, end in windows:
        reached, begin = max(reached, end), max(reached, begin)
        covered += np.diff(borders.clip(begin, reached))
    return covered / np.diff(borders)


def cluster_names(jobs: pd.DataFrame) -> pd.Series:
    """An unknown cluster has the empty name."""
    return jobs["cluster"].astype("str").fillna("")


class Coverage:
    """`days` has a row for each date and a column for each cluster: the share that is covered.

    Give it all of a fleet's jobs, with or without GPUs, since each is evidence.
    """

    def __init__(self, jobs: pd.DataFrame, zone: str) -> None:
        times, clusters = _times(jobs), cluster_names(jobs)
        self.days = pd.DataFrame(index=pd.Index([], dtype="str"))
        if len(times):
            dates, borders = day_borders(times["arrival"].min(), times["until"].max(), zone)
            shares = {
                cluster: _share_of_days(_windows(own, borders), borders)
                for cluster, own in times.groupby(clusters)
            }
            self.days = pd.DataFrame(shares, dates)
        self.main = self.main_clusters(jobs["gpu_hours"].groupby(clusters).sum())

    def main_clusters(self, gpu_hours: Mapping[str, float] | pd.Series) -> tuple[str, ...]:
        """The clusters that must be covered, for jobs with these hours on each."""
        hours = {name: held for name, held in gpu_hours.items() if name in self.days}
        amounts = np.array(list(hours.values()), float)
        least = min(MAIN_CLUSTER * amounts.sum(), amounts.max(initial=0))
        return tuple(name for name, held in hours.items() if held >= least)

    def of_days(self, clusters: Iterable[str] | None = None) -> pd.Series:
        """The share of each date that all these clusters cover; by default, the main ones."""
        chosen = list(self.main if clusters is None else clusters)
        return self.days.reindex(columns=chosen).min(axis=1).fillna(0)

    def of_periods(self, resolution: str, clusters: Iterable[str] | None = None) -> pd.DataFrame:
        """`days_covered` and `partial` of each period. A day is 1 however many hours it has."""
        days = self.of_days(clusters)
        if resolution == "all":
            total = days.sum() if len(days) else np.nan
            return pd.DataFrame({"days_covered": total, "partial": None}, ["all"])
        dates = pd.DatetimeIndex(days.index)
        length = dates.days_in_month if resolution == "month" else {"day": 1, "week": 7}[resolution]
        table = pd.DataFrame({"covered": days, "length": length})
        periods = table.groupby(dates.strftime(FORMATS[resolution]))
        covered = periods["covered"].sum()
        return pd.DataFrame({"days_covered": covered, "partial": covered < periods["length"].max()})
