"""Each job's GPUs over time, as means over about `POINTS` equal steps, for the dashboard.

The jobs and metrics to show are chosen after all days, so a day keeps all that may be chosen.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from headroom.features.gather import DaySamples
from headroom.features.memory import MEMORY_SHARE
from headroom.features.segments import Segments
from headroom.features.series import Series, blocks
from headroom.features.traces import Group, Traces
from headroom.io.days import read_day
from headroom.io.errors import InputError

POINTS = 120
MAX_GPUS = 32
# A step of just one interval would be left empty by a clock's jitter, and look like a gap.
MIN_INTERVALS = 1.5
# A wide job's GPUs are ranked by the first of these that it has.
METRICS = ("gpu_util", "sm_occupancy", "gr_engine_active", "sm_active", "dram_active", MEMORY_SHARE)
# A point is a byte: the whole percent that the page shows, or this.
UNKNOWN = 255
# A day's table has these and `METRICS`. The job lasts from point `begin` to point `end`, if its
# start is known, and each metric has the points of one GPU after another.
LABELS = ["attempt", "step_s", "begin", "end", "nodes", "gpus"]
COLUMNS = ["attempt", "metric", "node", "gpu", "first_s", "step_s", "values"]


def _floor_divide(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """`a // b`, which is ten times slower, and differs only where the quotient rounds to whole."""
    quotient = a / b
    floor = np.floor(quotient)
    return np.floor_divide(a, b, out=floor, where=floor == quotient)


class _Grid:
    """The points of a day's devices, with a step for each job, or NaN to leave the job out.

    They cover the job's whole time, so that gaps show, and any samples labelled with it outside
    that. Where those lie far off, several steps are merged into a point.
    """

    def __init__(self, day: DaySamples, seen_ms: np.ndarray, step_s: np.ndarray, rows: int) -> None:
        start, elapsed = (day.attempts[name].to_numpy() for name in ("start", "elapsed_s"))
        self.step_s, self._start_ms = step_s, np.nan_to_num(start)
        first, last = (seen_ms - self._start_ms) / 1000 // step_s
        begin = np.where(np.isnan(start + first), np.nan, 0)
        end = begin + np.ceil(np.nan_to_num(elapsed) / step_s)
        self._first, last = np.fmin(first, begin), np.fmax(last, end - 1)
        self._merged = np.maximum(1, (last - self._first + 1) // POINTS)
        self.points = np.nan_to_num((last - self._first) // self._merged + 1).astype(int)
        self.scale = np.array([step_s * self._merged, begin, end]).T
        self.scale[:, 1:] = (self.scale[:, 1:] - self._first[:, None]) / self._merged[:, None]
        sizes = self.points[day.devices["owner"].to_numpy()]
        self.offsets = sizes.cumsum() - sizes
        # The last point takes the samples of jobs that are left out.
        self.percent = np.full((rows, sizes.sum() + 1), UNKNOWN, np.uint8)

    def add(self, series: Series, rows: np.ndarray, owners: np.ndarray) -> None:
        """`rows` and `owners` have a value for each of the series' devices."""
        since_s = (series.time_ms - series.repeat(self._start_ms[owners])) / 1000
        step = _floor_divide(since_s, series.repeat(self.step_s[owners]))
        step -= series.repeat(self._first[owners])
        point = np.floor(step / series.repeat(self._merged[owners]))
        point += series.repeat(self.offsets[rows])
        point = np.nan_to_num(point, copy=False, nan=-1).astype(int)
        steps = Segments(point)
        means, point = steps.mean(series.values), point[steps.starts]
        self.percent[:, point] = np.fmin(np.rint(100 * means), UNKNOWN)


def _shown(means: np.ndarray) -> np.ndarray:
    """At most `MAX_GPUS` of a job, taken evenly from the idlest to the busiest."""
    known = ~np.isnan(means)
    gpus = np.flatnonzero(known.any(axis=0))
    if len(gpus) <= MAX_GPUS:
        return gpus
    metric = known.any(axis=1).argmax()
    ranked = np.argsort(means[metric], kind="stable")[: known[metric].sum()]
    return np.unique(ranked[np.linspace(0, len(ranked) - 1, MAX_GPUS).round().astype(int)])


class Timelines:
    """Takes a day's devices batch by batch, and gives a row for each job.

    The metrics on a page share the step of the one that is sampled least often. So a job whose
    metrics need different steps has a row for each, from the finest on.
    """

    def __init__(self, day: DaySamples) -> None:
        self._day, self._metrics = day, [metric for metric in METRICS if metric in day.metrics]
        self._means = np.full((len(self._metrics), len(day.devices)), np.nan)
        seen_ms = np.full((2, len(day.attempts)), np.nan)
        seen_ms[0, day.sampled] = day.jobs.min(day.devices["first_ms"].to_numpy())
        seen_ms[1, day.sampled] = day.jobs.max(day.devices["last_ms"].to_numpy())
        span_s = np.fmax(day.attempts["elapsed_s"].to_numpy(), (seen_ms[1] - seen_ms[0]) / 1000)
        intervals = day.interval_s.reindex(columns=METRICS).to_numpy(float).T
        intervals = np.fmax(intervals, np.fmin.reduce(intervals))
        steps = np.fmax(np.fmax(span_s / POINTS, MIN_INTERVALS * intervals), 0.001)
        self._steps_s = steps[[METRICS.index(metric) for metric in self._metrics]]
        self._grids = []
        while not np.isnan(finest := np.fmin.reduce(steps)).all():
            self._grids.append(_Grid(day, seen_ms, finest, len(self._metrics)))
            steps = np.where(steps > finest, steps, np.nan)

    def add(self, traces: Traces) -> None:
        indices = [traces.metrics.index(metric) for metric in self._metrics]
        rows, owners = (traces.devices[name].to_numpy() for name in ("row", "owner"))
        for block in blocks(traces.device, len(indices)) if indices else ():
            values = traces.values[indices, block]
            series = Series(traces.device[block], traces.time_ms[block], values)
            for grid in self._grids:
                grid.add(series, rows[series.devices], owners[series.devices])

    def rank(self, group: Group) -> None:
        """Notes what a wide job's GPUs are ranked by. The page compares memory by its peak."""
        for row, metric in enumerate(group.metrics):
            if metric in self._metrics:
                each = group.statistics.maximum if metric == MEMORY_SHARE else group.statistics.mean
                self._means[self._metrics.index(metric), group.rows] = each[row]

    def table(self) -> pd.DataFrame:
        day, means = self._day, self._means
        attempts, sampled = day.attempts["attempt"].tolist(), day.jobs.count(means) > 0
        nodes, gpus = (day.devices[name].to_numpy() for name in ("node", "gpu"))
        rows = []
        for job, start, count, has in zip(
            day.sampled, day.jobs.starts, day.jobs.lengths, sampled.T, strict=True
        ):
            own = slice(start, start + count)
            shown = _shown(means[:, own])
            for grid in (grid for grid in self._grids if grid.points[job]):
                first, points = grid.offsets[start], grid.points[job]
                percent = grid.percent[:, first : first + count * points].reshape(-1, count, points)
                kept = has & (self._steps_s[:, job] <= grid.step_s[job])
                lines = {
                    m: each.tobytes()
                    for m, each, keep in zip(self._metrics, percent[:, shown], kept, strict=True)
                    if keep
                }
                labels = attempts[job], *grid.scale[job], nodes[own][shown], gpus[own][shown]
                rows.append((*labels, *map(lines.get, METRICS)))
        return pd.DataFrame(rows, columns=[*LABELS, *METRICS])


def _stored(day: Path, attempts: pa.Array) -> list[dict[str, Any]]:
    table = read_day(day, "timelines")
    rows = np.flatnonzero(pc.is_in(table["attempt"].cast(attempts.type), attempts))
    return table.take(rows).to_pylist()


def _lines(job: dict[str, Any], metrics: list[str]) -> Iterator[tuple[object, ...]]:
    """Outside the job's own time, the points go only as far as these metrics have samples."""
    percent = np.frombuffer(b"".join(job[metric] for metric in metrics), np.uint8)
    percent = percent.reshape(len(metrics), len(job["gpus"]), -1)
    known = percent != UNKNOWN
    if not len(seen := np.flatnonzero(known.any(axis=(0, 1)))):
        return  # Of a wide job, only GPUs that are not shown have these metrics.
    begin, end = np.array([job["begin"], job["end"]], float)
    first, end = int(np.fmin(seen[0], begin)), int(np.ceil(np.fmax(seen[-1] + 1, end)))
    first_s = 0.0 if np.isnan(begin) else (first - begin) * job["step_s"]
    values = np.where(known, percent / 100, np.nan)[..., first:end]
    for metric, gpu in zip(*np.nonzero(known.any(axis=2)), strict=True):
        labels = job["attempt"], metrics[metric], job["nodes"][gpu], job["gpus"][gpu]
        yield *labels, first_s, job["step_s"], values[metric, gpu]


def pick(days: Iterable[Path], attempts: Collection[str], metrics: Sequence[str]) -> pd.DataFrame:
    """A row for each of the attempts, metric and shown GPU. `first_s` counts from the job's start.

    `days` are the folders of the days' results, and each of `attempts` has samples.
    """
    wanted = pa.array(list(attempts), pa.large_string())
    best = dict[str, tuple[dict[str, Any], list[str]]]()
    for day in days:
        for job in _stored(day, wanted):
            present = sorted(metric for metric in metrics if job[metric])
            if job["attempt"] not in best or len(present) > len(best[job["attempt"]][1]):
                best[job["attempt"]] = job, present
    if lost := set(attempts) - best.keys():
        fix = "Run again with `--forcerun plan_days`, which has the missing days computed"
        raise InputError("work/days", f"has no results for the job {min(lost)}", fix)
    rows = [line for job, present in best.values() if present for line in _lines(job, present)]
    return pd.DataFrame(rows, columns=COLUMNS)
