"""Joins series whose times differ: a reply's points lie at its own start plus whole steps."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import pandas as pd

from headroom.io.audit import Audit
from headroom.readers.numbers import parse_numbers
from headroom.readers.telemetry.prometheus.table import Table
from headroom.schema.reasons.telemetry import TelemetryReason

# Jobstats' exporter may give the job as the value of a series, not as a label.
JOB_SERIES = "nvidia_gpu_jobid"
# For series of one point.
USUAL_STEP_MS = 30_000


def _step_ms(table: Table) -> float:
    """The median step of its devices."""
    found = []
    for cells in map(table.times, table.batches):
        steps = cells["at"].groupby(cells["unit"]).diff()
        found.append(steps[steps > 0].value_counts())
    up_to = pd.concat(found).groupby(level=0).sum().cumsum()
    if up_to.empty:
        return USUAL_STEP_MS
    middle = up_to.searchsorted([(up_to.iloc[-1] - 1) // 2, up_to.iloc[-1] // 2], side="right")
    return float(np.mean(up_to.index[middle]))


def _moments(table: Table) -> Iterator[np.ndarray]:
    return (table.times(batch)["at"].unique() for batch in table.batches)


def _nearest(cells: pd.DataFrame, others: pd.DataFrame, column: str, step_ms: float) -> pd.Series:
    """For each point, `column` of its device's nearest in `others`, up to half a step away."""
    left = cells[["unit", "at"]].sort_values("at")
    right = others[["unit", "at", column]].sort_values("at")
    found = pd.merge_asof(
        left, right, on="at", by="unit", direction="nearest", tolerance=int(step_ms / 2)
    )
    return found[column].set_axis(left.index).reindex(cells.index)


class Clock:
    """Moves a table's points to the times of the nearest of `others`, so that they make one row."""

    def __init__(self, table: Table, others: Table) -> None:
        self._table, self._others, self._agree = table, others, True
        theirs = np.empty(0, "int64")
        for moments in _moments(others):
            theirs = np.union1d(theirs, moments)
        self._are_times = True
        for moments in _moments(table):
            places = theirs.searchsorted(moments).clip(max=len(theirs) - 1)
            self._agree &= bool((theirs[places] == moments).all())
            self._are_times &= bool(moments.all())

    @cached_property
    def _step_ms(self) -> float:
        return min(_step_ms(self._table), _step_ms(self._others)) - 1

    def moved(self, cells: pd.DataFrame, batch: int) -> pd.DataFrame:
        if self._agree or batch not in self._others.batches:
            return cells
        others = self._others.times(batch)
        at = _nearest(cells, others.assign(theirs=others["at"]), "theirs", self._step_ms)
        moved = at.notna() & (at != cells["at"]) & (at > 0) & (cells["at"] > 0)
        at = at.where(moved, cells["at"]).astype("int64")
        return cells.assign(at=at, time=at / 1000 if self._are_times else cells["time"])


class JobSeries:
    """Labels points with the job that a series of job ids gives their device at the time."""

    def __init__(self, table: Table) -> None:
        self._table, self._step_ms = table, _step_ms(table)
        self._last: dict[int, pd.DataFrame] = {}

    def _jobs(self, batch: int) -> pd.DataFrame:
        if batch not in self._last:
            jobs = self._table.cells(batch)
            ids = parse_numbers(jobs["value"])
            ids = ids.where(ids.between(1, 2**53) & (ids % 1 == 0))
            at_once = ids.groupby([jobs["unit"], jobs["at"]])
            ids = at_once.transform("min").where(at_once.transform("nunique") == 1)
            self._last = {batch: jobs[["unit", "at"]].assign(id=ids.astype("Int64").astype("str"))}
        return self._last[batch]

    def labelled(self, cells: pd.DataFrame, batch: int) -> pd.DataFrame:
        if batch not in self._table.batches:
            return cells
        ids = _nearest(cells, self._jobs(batch), "id", self._step_ms)
        return cells.assign(job_id=cells["job_id"].astype("str").fillna(ids))


def take_job_series(tables: dict[str, Table], file: str, audit: Audit) -> Iterator[JobSeries]:
    """Takes the series of job ids out of `tables`."""
    for name in [name for name in tables if name.lower() == JOB_SERIES]:
        jobs = tables.pop(name)
        if tables:
            audit.add("read", TelemetryReason.JOB_SERIES.format(name=name), jobs.selected, file)
            yield JobSeries(jobs)
        else:
            reason = TelemetryReason.JOB_SERIES_ALONE.format(name=name)
            audit.add("dropped", reason, jobs.selected, file)
