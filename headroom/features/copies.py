"""Which row to believe where a job has several series of one GPU.

Prometheus repeats the last value of a series that has ended, as when a GPU's job label changes.
And a time-sliced GPU has a series for the card and one for each pod.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from headroom.features.ownership import FOREVER, TIME_BITS, UNKNOWN_LABEL, Ownership
from headroom.features.series import group_by_key, run_lengths, run_starts
from headroom.io.samples import Samples
from headroom.schema.metrics import UNDATED_BEFORE_MS
from headroom.schema.reasons.samples import SampleReason

# For how long Prometheus repeats a value, unless its `lookback_delta` is changed.
LOOKBACK_MS = 300_000
# A row's rank, the lower the better. Its mark is its rank, and above that its pod's number.
NO_POD, NO_LABEL, ONE_OF_SEVERAL_PODS, STALE_LABEL = 1, 2, 4, 8
RANK_BITS = 4


def overtaken(time: np.ndarray, found: Ownership, implied: bool) -> np.ndarray:
    """A label's last rows beside a new label on its GPU, where no record ends its job."""
    unrecorded = (found.owner == UNKNOWN_LABEL) | implied
    if not unrecorded.any():
        return unrecorded
    first, last = np.full(len(found.series), FOREVER), np.zeros(len(found.series), np.int64)
    np.minimum.at(first, found.which, time)
    np.maximum.at(last, found.which, time)
    since = np.full(len(found.series), FOREVER)
    for same in group_by_key(labels._replace(job_id=None) for labels in found.series):
        own = [i for i in same if found.series[i].job_id and first[i] >= UNDATED_BEFORE_MS]
        firsts, lasts = first[own], last[own]
        for i in own if len(own) > 1 else ():
            newer = (firsts > first[i]) | ((firsts == first[i]) & (lasts > last[i]))
            since[i] = firsts[newer].min(initial=FOREVER)
    since[since < last - LOOKBACK_MS] = FOREVER
    return unrecorded & (time >= since[found.which])


def repeats(
    time: np.ndarray, found: Ownership, ended: np.ndarray, columns: Iterable[np.ndarray]
) -> np.ndarray:
    """Of the rows whose job has `ended`, those that soon end their series and never change."""
    rows = np.flatnonzero(ended)
    rows = rows[np.argsort(found.which[rows], kind="stable")]
    which, at = found.which[rows], time[rows]
    end = np.zeros(len(found.series), time.dtype)
    np.maximum.at(end, found.which, time)
    is_new = (np.diff(which, prepend=-1) != 0) | (np.diff(at, prepend=0) > LOOKBACK_MS)
    starts = np.flatnonzero(is_new)
    lengths = run_lengths(starts, len(rows))
    # One row alone shows no repetition. It is a stale label, and yields to the next job's series.
    same = (lengths > 1) & (end[which[starts]] - at[starts] <= LOOKBACK_MS)
    same &= end[which[starts]] == at[starts + lengths - 1]
    for values in columns if same.any() else ():
        low, high = (limit.reduceat(values[rows], starts) for limit in (np.fmin, np.fmax))
        same &= ~(low < high)
    return rows[np.repeat(same, lengths)]


def marks(samples: Samples, found: Ownership, pods: dict[str, int]) -> np.ndarray | None:
    """Each row's mark, or None if all are 0. `pods` numbers the pods of all parts."""
    job, pod = samples.labels.get("job_id"), samples.labels.get("pod")
    if pod is None and (job is None or not (job.codes.min() < 0 or found.stale.any())):
        return None
    mark = np.zeros(len(samples), np.int32)
    if job is not None:
        mark[job.codes < 0] = NO_LABEL
    if pod is not None:
        numbers = [pods.setdefault(name, len(pods) + 1) << RANK_BITS for name in pod.names]
        mark += np.array([*numbers, NO_POD], np.int32)[pod.codes]
    mark[found.stale] = STALE_LABEL
    mark[found.owner < 0] = 0
    return mark if mark.any() else None


def _differ(values: np.ndarray, among: np.ndarray, key: np.ndarray) -> np.ndarray:
    """The rows `among` that differ from another of them with the same key."""
    starts, known = run_starts(key), np.where(among, values, np.nan)
    differ = np.fmin.reduceat(known, starts) < np.fmax.reduceat(known, starts)
    return among & np.repeat(differ, run_lengths(starts, len(key)))


def left_out(
    device: np.ndarray,
    time_ms: np.ndarray,
    mark: np.ndarray,
    values: np.ndarray,
    interval_ms: np.ndarray,
) -> Iterator[tuple[str, np.ndarray]]:
    """The rows of one metric that are not believed, by reason. `interval_ms` is each device's."""
    rows = np.flatnonzero(~np.isnan(values))
    if not len(rows):
        return
    key, reach = (device[rows] << TIME_BITS) + time_ms[rows], np.fmax(interval_ms, 1)[device[rows]]
    pod, rank = np.divmod(mark[rows], 1 << RANK_BITS)
    several = _differ(pod, pod > 0, key)
    rank[several] = ONE_OF_SEVERAL_PODS
    beaten = np.zeros(len(rows), bool)
    for level in np.flatnonzero(np.bincount(rank))[1:]:
        better, own = key[rank < level], rank == level
        last = np.searchsorted(better, key[own], side="right") - 1
        beaten[own] = (last >= 0) & (key[own] - better[last] < reach[own])
    yield SampleReason.SECOND_SERIES, rows[beaten]
    yield SampleReason.SEVERAL_PODS, rows[_differ(values[rows], several & ~beaten, key)]
