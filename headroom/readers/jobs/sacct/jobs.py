"""From blocks of sacct's records to one row for each job."""

from collections import Counter
from collections.abc import Iterable

import numpy as np
import pandas as pd

from headroom.io.audit import Audit
from headroom.readers.jobs.sacct.blocks import Records, file_numbers
from headroom.readers.jobs.sacct.cells import Cells, typed_rows
from headroom.readers.jobs.sacct.jobstats import summaries, with_summaries
from headroom.readers.jobs.sacct.steps import Folding
from headroom.readers.jobs.sacct.values import array_tasks
from headroom.schema.reasons.jobs import JobReason
from headroom.settings.source import Source

MAX_ARRAY_TASKS = 100_000


def _with_tasks(jobs: pd.DataFrame, audit: Audit) -> pd.DataFrame:
    """A range of array tasks stays one record, unless it ran: then each task held as much."""
    ids = jobs["job_id"][jobs["job_id"].str.contains("_[", regex=False)]
    ranges = {row: array_tasks(job_id) for row, job_id in ids.items()}
    counts = {row: sum(map(len, tasks)) if tasks else np.nan for row, tasks in ranges.items()}
    jobs = jobs.assign(array_tasks=pd.Series(counts, dtype=float))
    ran = (jobs["elapsed_s"] > 0) & (jobs["node_list"] != "") & jobs.index.isin(ids.index)
    so_far = jobs["array_tasks"].where(ran, 0).groupby(file_numbers(jobs.index)).cumsum()
    listed = ran & (so_far <= MAX_ARRAY_TASKS)
    reason = JobReason.BAD_ARRAY_RANGE.format(limit=MAX_ARRAY_TASKS)
    audit.mark("rejected", reason, jobs["location"][ran & ~listed])
    audit.mark("read", JobReason.ARRAY_RANGE, jobs["location"][listed], "records")
    if not listed.any():
        return jobs[~ran]
    names = [
        [f"{ids[row].partition('_')[0]}_{task}" for part in ranges[row] or () for task in part]
        for row in jobs.index[listed]
    ]
    tasks = jobs[listed].assign(job_id=names, raw_id=np.nan, array_tasks=np.nan).explode("job_id")
    jobs = pd.concat([jobs[~ran], tasks.astype(jobs.dtypes)])
    return jobs.iloc[file_numbers(jobs.index).argsort(kind="stable")].reset_index(drop=True)


def job_rows(blocks: Iterable[Records], source: Source, audit: Audit) -> pd.DataFrame:
    """The jobs of one block, or of the blocks of one file."""
    folding, found, so_far = Folding(), [], Counter[tuple[str, str]]()
    for block in blocks:
        block.so_far = so_far
        columns = Cells(block, source, audit)
        rows = typed_rows(columns)
        may_be_jobs = folding.add(rows, columns.text("job_id"), columns.text("cluster"))
        found.append(summaries(columns.text("admincomment")[may_be_jobs]))
    if "end" in columns.cells and "state" not in columns.cells:
        folding.mark_running()
    jobs = with_summaries(folding.jobs(block, audit), pd.concat(found), audit)
    if unused := [name for name in columns.cells if name not in columns.used]:
        reason = JobReason.UNUSED_COLUMNS.format(names=", ".join(unused))
        files = len(np.unique(file_numbers(block.cells.index)))
        audit.add("dropped", reason, files * len(unused), block.file, "columns")
    return _with_tasks(jobs, audit)
