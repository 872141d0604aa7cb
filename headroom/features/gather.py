"""Collects the samples of one day's jobs from all the days that they span, a batch at a time."""

from collections.abc import Collection, Iterator
from functools import partial

import numpy as np
import pandas as pd

from headroom.features import memory
from headroom.features.batches import Batch, divide, read_batch
from headroom.features.copies import left_out
from headroom.features.index import SampleIndex
from headroom.features.intervals import job_intervals
from headroom.features.memory import FREE, MEMORY, MEMORY_SHARE, TOTAL, USED
from headroom.features.records import Attempt, Plan
from headroom.features.sample_audit import SampleAudit
from headroom.features.segments import Segments
from headroom.features.series import blocks, run_lengths, run_starts
from headroom.features.traces import Traces
from headroom.schema.metrics import UNDATED_BEFORE_MS
from headroom.schema.reasons.samples import SampleReason

ATTEMPTS = dict.fromkeys(Attempt.__annotations__, "float64") | dict.fromkeys(
    ("attempt", "job_id", "cluster"), "str"
)


def _count(
    audit: SampleAudit,
    batch: Batch,
    reason: str,
    rows: np.ndarray,
    unit: str,
    outcome: str = "read",
) -> None:
    parts = batch.part[rows]
    counts = np.bincount(parts)
    for number in np.flatnonzero(counts).tolist():
        first = rows[np.argmax(parts == number)]
        node, gpu = (batch.devices[name].iat[batch.device[first]] for name in ("node", "gpu"))
        audit.add(outcome, reason, unit, number, counts[number], (node, gpu, batch.time_ms[first]))


def _drop_copies(batch: Batch, interval_s: pd.DataFrame, audit: SampleAudit) -> None:
    if batch.mark is None:
        return
    intervals = 1000 * interval_s.loc[batch.devices["owner"], batch.metrics].to_numpy(float).T
    for block in blocks(batch.device, 1):
        labels = batch.device[block], batch.time_ms[block], batch.mark[block]
        if not labels[2].any():
            continue
        for metric, values, interval in zip(batch.metrics, batch.values, intervals, strict=True):
            for reason, rows in list(left_out(*labels, values[block], interval)):
                values[block][rows] = np.nan
                worded = reason.format(metric=metric)
                _count(audit, batch, worded, block.start + rows, "values", "dropped")


def _merge_repeats(batch: Batch, starts: np.ndarray, audit: SampleAudit) -> np.ndarray:
    """One value for each device and time, written over the old: the mean where rows conflict."""
    merged = np.arange(len(starts)).repeat(run_lengths(starts, len(batch.device)))
    for metric, values in zip(batch.metrics, batch.values, strict=True):
        rows = np.flatnonzero(~np.isnan(values))
        if np.diff(targets := merged[rows]).all():  # As when each row brings other metrics.
            valid = values[rows]
            values[: len(starts)] = np.nan
            values[targets] = valid
            continue
        low, high = np.fmin.reduceat(values, starts), np.fmax.reduceat(values, starts)
        if (conflict := low < high).any():
            reason = SampleReason.AVERAGED.format(metric=metric)
            _count(audit, batch, reason, starts[conflict], "values")
            known = np.add.reduceat(~np.isnan(values), starts, dtype=int)[conflict]
            low[conflict] = np.add.reduceat(np.nan_to_num(values), starts)[conflict] / known
        values[: len(starts)] = low
    return batch.values[:, : len(starts)]


class DaySamples:
    """The samples of a planned day's jobs.

    `jobs` groups `devices` by job, and `sampled` is each of those jobs' row in `attempts`.
    """

    def __init__(self, plan: Plan) -> None:
        self.attempts = pd.DataFrame(plan["attempts"], columns=list(ATTEMPTS)).astype(ATTEMPTS)
        self.audit, self._parts = SampleAudit(plan["parts"]), plan["parts"]
        self._index = index = SampleIndex(plan, self.audit)
        self.devices, self.sharing = index.devices, index.sharing
        owners = self.devices["owner"].to_numpy()
        self.jobs = Segments(owners)
        self.sampled = owners[self.jobs.starts]
        stored = set().union(*index.metrics)
        self._stored = memory.in_reading_order(stored)
        self._with_share = partial(memory.with_share, keep=USED not in stored)
        self.metrics = sorted(self._with_share(self._stored))
        self.interval_s = self._intervals()

    def _columns(self, metrics: Collection[str]) -> list[str]:
        """The stored columns that these metrics come from."""
        wanted = {*metrics, *(MEMORY if {MEMORY_SHARE, USED} & {*metrics} else ())}
        return [name for name in self._stored if name in wanted]

    def _batches(self, devices: pd.DataFrame, columns: list[str]) -> Iterator[Batch]:
        read = partial(read_batch, self._parts, self._index, metrics=columns)
        return map(read, divide(devices, len(columns)))

    def _intervals(self) -> pd.DataFrame:
        stated = np.array([part["interval_s"] for part in self._parts], float)
        used = np.array([runs is not None for runs in self._index.runs])
        read = partial(self._batches, self.devices, self._stored)
        table = job_intervals(stated, used, self.attempts.index, self._stored, read)
        if USED in table:
            table[USED] = table[USED].fillna(table.get(FREE, np.nan))
            table[MEMORY_SHARE] = table.get(MEMORY_SHARE, table[USED]).fillna(table[USED])
        return table

    def _traces(self, batch: Batch, audit: SampleAudit) -> Traces:
        device, time, owner = batch.device, batch.time_ms, batch.devices["owner"].to_numpy()
        start, until = (self.attempts[name].to_numpy()[owner] for name in ("start", "until"))
        counts = batch.devices["samples"].to_numpy()
        ends = counts.cumsum()
        if ((time[ends - counts] < start) | (time[ends - 1] > until)).any():
            outside = (time < start[device]) | (time > until[device])
            rows = np.flatnonzero(outside & (time >= UNDATED_BEFORE_MS))
            _count(audit, batch, SampleReason.OUTSIDE_JOB, rows, "samples")
        _drop_copies(batch, self.interval_s, audit)
        starts, values = run_starts(device, time), batch.values
        if len(starts) < len(time):
            repeats = np.delete(np.arange(len(time)), starts)
            _count(audit, batch, SampleReason.MERGED, repeats, "samples")
            values = _merge_repeats(batch, starts, audit)
            device, time = device[starts], time[starts]
        derived = starts[memory.add_used(batch.metrics, values)]
        _count(audit, batch, SampleReason.USED_FROM_FREE, derived, "values")
        metrics = self._with_share(batch.metrics)
        total = memory.add_share(batch.metrics, metrics, values)
        largest = np.nan if total is None else np.fmax.reduceat(total, run_starts(device))
        devices = batch.devices.assign(**{TOTAL: largest})
        values = values[: len(metrics)]
        return Traces(self.attempts, devices, device, time, metrics, values, self.interval_s)

    def traces(self) -> Iterator[Traces]:
        """Every device once, with its whole series. Release each batch before taking the next."""
        batches = self._batches(self.devices, self._stored)
        return map(partial(self._traces, audit=self.audit), batches)

    def reread(self, jobs: np.ndarray, metrics: Collection[str]) -> Iterator[Traces]:
        """Some jobs and metrics a second time, which the audit does not count."""
        devices = self.devices[self.devices["owner"].isin(jobs)]
        batches = self._batches(devices, self._columns(metrics))
        return map(partial(self._traces, audit=SampleAudit(self._parts)), batches)
