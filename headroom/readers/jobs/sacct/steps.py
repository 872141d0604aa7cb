"""Folds the steps of a sacct export into their jobs."""

import zlib
from collections import defaultdict

import numpy as np
import pandas as pd

from headroom.io.audit import Audit
from headroom.readers.jobs.sacct.blocks import Records, file_numbers
from headroom.readers.jobs.sacct.cells import STEP
from headroom.readers.jobs.sacct.gpu_peaks import STEP_COLUMNS, gpu_peaks
from headroom.readers.jobs.sacct.usage import (
    Remarks,
    began_earlier,
    cpu_time,
    memory_flags,
    peak_memory,
)
from headroom.schema.reasons.jobs import JobReason

# Large exports are folded in up to this many parts, each with all the rows of its jobs.
MAX_PARTS = 20
_OF_STEPS_ONLY = [*STEP_COLUMNS, "one_task_only"]
_FOR_FOLDING = [
    *("state", "start", "end", "elapsed_s", "cpus", "gpus", "memory_peak_bytes", "total_cpu_s"),
    *_OF_STEPS_ONLY,
]


def _numbered(values: pd.Series) -> pd.Series:
    return pd.Series(pd.factorize(values)[0], values.index)


def _pairs(numbers: pd.Series, others: np.ndarray) -> pd.Series:
    """A number for each pair of numbers, none of which is negative."""
    return numbers * (others.max(initial=0) + 1) + others


def in_clusters(jobs: pd.Series, clusters: pd.Series) -> pd.Series:
    """Numbers jobs anew, with their clusters. A row without one has that of its job above it."""
    known = _numbered(clusters.str.lower()).where(clusters.notna()) + 1
    return _pairs(_numbered(jobs), known.groupby(jobs).ffill().fillna(0).to_numpy(int))


def parents(rows: pd.DataFrame, job_ids: pd.Series, is_step: pd.Series) -> pd.Series:
    """The line of each row's job: the latest record of its id above it, as attempts repeat ids.

    `job_ids` has the rejected rows too, so that no step passes to another attempt.
    """
    own = job_ids.index.to_series().mask(is_step)
    parent = own.groupby(job_ids).ffill().fillna(own.groupby(job_ids).bfill())[rows.index]
    # In an export that has been sorted, a step's start says which attempt it belongs to.
    timed = rows[["start", "cluster"]].assign(is_step=is_step, own=own, job=job_ids)
    timed = timed.dropna(subset="start").sort_values(["start", "is_step"], kind="stable")
    by_time = timed.groupby(["cluster", "job"], dropna=False)["own"].ffill().reindex(rows.index)
    above, before = (rows["start"].reindex(p).set_axis(rows.index) for p in (parent, by_time))
    ended = rows["end"].reindex(parent).set_axis(rows.index)
    misplaced = (above > rows["start"]) | ((before > above) & (ended < rows["start"]))
    return parent.mask(misplaced & by_time.notna(), by_time)


def steps_of(rows: pd.DataFrame, ids: pd.Series, parent: pd.Series) -> pd.DataFrame:
    """The rows of steps, each once. A named one, such as `batch`, `lasts` as its job does."""
    step = ids[rows.index].str.replace(r"^[^.]*\.?", "", regex=True)
    steps = rows.assign(parent=parent[rows.index].astype(int), step=step, lasts=step.str.isalpha())
    return steps.drop_duplicates(["parent", "step", "start", "memory_peak_bytes", "total_cpu_s"])


def _has_ended(jobs: pd.DataFrame) -> pd.Series:
    """Of a job that is under way, sacct knows only the steps that have ended."""
    return ~jobs["state"].isin(("RUNNING", "SUSPENDED"))


def _known(used: pd.Series, jobs: pd.DataFrame) -> pd.Series:
    """With -X, or without JobAcctGatherType, sacct prints zero for usage that it does not know."""
    return used.where((used > 0) & _has_ended(jobs))


def _fold(records: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame, Remarks]:
    """Each job's peaks, and each step's CPU time. `records` has the rejected rows too."""
    ids, files = records["id"], file_numbers(records.index)
    job_ids = _job_ids(ids)
    numbers, owned = _pairs(_numbered(job_ids), files), records["owned"]
    is_step = job_ids != ids
    # A spreadsheet turns step 12.0 into 12, but only a job's own row has a user or a partition.
    is_step |= ~owned & numbers.isin(numbers[owned & ~is_step]) & ids.str.isdigit()
    if records["has_clusters"].any():
        numbers = in_clusters(numbers, records["cluster"].where(records["has_clusters"]))
    rows = records[records["accepted"]]
    parent = parents(rows, numbers, is_step)
    is_step = is_step[rows.index]
    orphan = is_step & ~parent.isin(rows.index)
    one_task = rows["id"][rows["one_task_only"]]
    launched = ~one_task.str.contains(r"\.[A-Za-z]+$")

    jobs, steps = rows[~is_step], steps_of(rows[is_step & ~orphan], ids, parent)
    peak, remarks = peak_memory(steps, jobs)
    remarks["dropped", JobReason.STEP_WITHOUT_JOB, "rows"] = orphan
    remarks["read", JobReason.STEP, "rows"] = is_step & ~orphan
    remarks["read", JobReason.LARGEST_TASK_ONLY, "steps"] = launched
    used = {"memory_peak_bytes": _known(peak, jobs)}
    used |= {name: x.where(_has_ended(jobs)) for name, x in gpu_peaks(steps, jobs).items()}
    used |= memory_flags(steps, jobs, used["memory_peak_bytes"])
    used["steps_began_earlier"] = began_earlier(steps, jobs).astype(float)
    return pd.DataFrame(used, jobs.index), steps[["parent", "total_cpu_s"]].copy(), remarks


def _job_ids(ids: pd.Series) -> pd.Series:
    return ids.str.replace(STEP, "", regex=True).mask(ids.str.endswith("..."), ids)


class Folding:
    """Takes an export's rows block by block. Of steps, it keeps only what folding them needs."""

    def __init__(self) -> None:
        self._jobs: list[pd.DataFrame] = []
        self._records: list[pd.DataFrame] = []
        self._clusters: list[pd.DataFrame] = []

    def add(self, rows: pd.DataFrame, ids: pd.Series, clusters: pd.Series) -> pd.Index:
        """Returns the rows that may be jobs. `ids` and `clusters` have the rejected rows too."""
        files = pd.DataFrame({"file": file_numbers(ids.index), "cluster": clusters})
        self._clusters.append(files.drop_duplicates())
        ids = ids.dropna()
        job_ids = _job_ids(ids)
        # A job and its steps get the same hash, which chooses their part.
        codes, endings = pd.factorize(job_ids.str[-3:])
        owned = rows["user"].notna() | rows["partition"].notna()
        records = rows[_FOR_FOLDING].reindex(ids.index)
        self._records.append(
            records.assign(
                id=ids,
                cluster=clusters.astype("category"),
                state=records["state"].astype("category"),
                accepted=ids.index.isin(rows.index),
                owned=owned.reindex(ids.index, fill_value=True),
                one_task_only=rows["one_task_only"].reindex(ids.index, fill_value=False),
                hash=np.array([zlib.crc32(x.encode()) for x in endings.tolist()], np.uint32)[codes],
            )
        )
        self._jobs.append(rows.drop(columns=_OF_STEPS_ONLY)[(job_ids == ids)[rows.index]])
        return self._jobs[-1].index

    def mark_running(self) -> None:
        """For an export without states."""
        for rows in (*self._jobs, *self._records):
            running = rows["start"].notna() & rows["end"].isna()
            rows["state"] = rows["state"].astype("str").mask(running, "RUNNING")

    def _usage(self, block: Records, audit: Audit) -> tuple[pd.DataFrame, pd.DataFrame]:
        blocks, self._records = self._records, []
        clusters = pd.concat(self._clusters).groupby("file")["cluster"].nunique()
        count, found, steps, remarked = min(len(blocks), MAX_PARTS), [], [], defaultdict(list)
        for part in range(count):
            records = pd.concat(rows[rows["hash"] % count == part] for rows in blocks)
            records = records.astype({"cluster": "str", "state": "str"})
            several = np.isin(file_numbers(records.index), clusters.index[clusters > 1])
            used, own_steps, remarks = _fold(records.assign(has_clusters=several))
            found.append(used)
            steps.append(own_steps)
            for remark, where in remarks.items():
                remarked[remark].append(where.index[where].to_numpy())
        for (outcome, reason, unit), rows in remarked.items():
            block.mark(audit, outcome, reason, pd.Index(np.concatenate(rows)), unit)
        del blocks, records
        return pd.concat(found).sort_index(), pd.concat(steps).sort_index()

    def jobs(self, block: Records, audit: Audit) -> pd.DataFrame:
        """The jobs, with what their steps used. `block` is any of those that were added."""
        used, steps = self._usage(block, audit)
        jobs, self._jobs = pd.concat(self._jobs), []
        jobs = jobs[jobs.index.isin(used.index)]
        return jobs.assign(**used, total_cpu_s=_known(cpu_time(steps, jobs), jobs))
