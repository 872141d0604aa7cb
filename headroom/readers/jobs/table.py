"""A plain table of jobs, under our column names or a `columns` map."""

import re
from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from headroom.io.audit import Audit
from headroom.readers import job_records
from headroom.readers.archive import Member
from headroom.readers.columns import Columns, header_names
from headroom.readers.formats import LAST_RESORT, ColumnMap, Format, register
from headroom.readers.job_records import JOB_COLUMNS
from headroom.readers.jobs import FORMATS
from headroom.readers.jobs.sacct.blocks import Records
from headroom.readers.jobs.sacct.fields import field_name, has_sacct_names
from headroom.readers.jobs.sacct.jobs import job_rows
from headroom.readers.jobs.sacct.steps import in_clusters, parents, steps_of
from headroom.readers.jobs.sacct.usage import cpu_time, memory_flags, peak_memory
from headroom.readers.tabular import Block, blocks, plain_name
from headroom.schema.reasons.jobs import JobReason
from headroom.settings.source import Source, TheirColumn

ID_COLUMNS = ["job_id", "jobid", "job", "slurm_job_id", "slurm_jobid", "job_number"]
_SECONDS = r"(_?(s|secs?|seconds))"
_TIME = r"_?(time|epoch|timestamp|date)"
# Only names that leave no doubt: `walltime` may be the limit or the use, in any unit.
NAMES = {
    "job_id": r"job|jobid|slurm_job_?id|job_number",
    "user": r"user_?name|owner",
    "account": r"project|project_name",
    "name": r"job_?name",
    "partition": r"queue",
    "state": r"job_?state|status",
    "submit": rf"submit{_TIME}",
    "start": rf"start{_TIME}",
    "end": rf"end{_TIME}",
    "elapsed_s": rf"(elapsed|duration|run_?time){_SECONDS}",
    "timelimit_s": rf"time_?limit{_SECONDS}",
    "nodes": r"(n|num)_?nodes|node_count|no\._of_nodes(_allocated)?",
    "node_list": r"nodelist|host_?list",
    "cpus": r"(n|num|alloc)_?cpus|cpu_count",
    "gpus": r"(n|num|alloc)_?gpus|gpu_count",
    "gpu_model": r"gpu_type",
}
_MEAN, _PERCENT = r"(mean|avg|average)", r"_?(percent|pct|\(?%\)?)"
SHARES = {"gpu_util_mean": r"gpu_util(i[sz]ation)?", "sm_occupancy_mean": r"(sm_)?occupancy"}


def _proposed_columns(header: Iterable[object]) -> ColumnMap:
    """`columns` for a table whose names are not ours, from those names alone."""
    spelt = {plain_name(name): str(name) for name in header}

    def only(ours: str, pattern: str) -> str | None:
        found = [name for plain, name in spelt.items() if re.fullmatch(pattern, plain)]
        return found[0] if len(found) == 1 and ours not in spelt else None

    columns: ColumnMap = {
        ours: name for ours, pattern in NAMES.items() if (name := only(ours, pattern))
    }
    for ours, metric in SHARES.items():
        if name := only(ours, f"({_MEAN}_{metric}|{metric}_{_MEAN}){_PERCENT}"):
            columns[ours] = TheirColumn(name=name, unit="percent")
    return columns


def _job_rows(block: Block, source: Source, audit: Audit) -> pd.DataFrame:
    columns = Columns(block, source, audit)
    for ours in JOB_COLUMNS - columns.cells.keys():
        if ours.replace("_", "") in columns.cells:
            columns.cells[ours] = columns.cells.pop(ours.replace("_", ""))
    for name in columns.cells.keys() & {"nodes", "node_list"}:
        if columns.cells[name].dtype == object:  # As text, Parquet's long lists would be abridged.
            columns.cells[name] = columns.cells[name].map(
                lambda cell: cell.tolist() if isinstance(cell, np.ndarray) else cell
            )
    bracketed = columns.text("nodes").str.match(r"""\[["']""").any()
    if "nodes" in columns.cells and (bracketed or not columns.looks_numeric("nodes")):
        columns.cells.setdefault("node_list", columns.cells.pop("nodes"))
    if "node_list" in columns.cells:  # Also `a b`, `a;b` and a list as Python or JSON writes it.
        listed = columns.text("node_list").str.replace(
            r"""^\[(?:\s*["'](.*)["']\s*)?\]$""", r"\1", regex=True
        )
        listed = listed.mask(listed.str.lower() == "none assigned")
        columns.cells["node_list"] = listed.str.replace(r"""["',;\s]+""", ",", regex=True)
    carried = job_records.carried_names(columns)
    columns.settle_decimal_mark([*job_records.NUMBERS, *carried, *job_records.TIMES])
    numbers = {name: columns.number(name) for name in job_records.NUMBERS}
    for name in sorted(columns.cells.keys() - JOB_COLUMNS - carried.keys()):
        audit.add("dropped", JobReason.UNUSED_COLUMN.format(name=name), 1, block.file, "columns")
    return job_records.job_frame(columns, numbers | job_records.carried_figures(columns))


def _without_steps(jobs: pd.DataFrame, audit: Audit) -> pd.DataFrame:
    """A table that was made from sacct's output may still have its steps."""
    parts = jobs["job_id"].str.extract(r"^(\d[\d_+]*)\.(?:(batch|extern|interactive)|\d+)$")
    is_step = parts[1].notna() | parts[0].isin(jobs["job_id"].unique())
    audit.mark("dropped", JobReason.STEP_IN_TABLE, jobs["location"][is_step])
    if not is_step.any():
        return jobs
    job_ids = parts[0].where(is_step, jobs["job_id"])
    if jobs["cluster"].nunique() > 1:
        job_ids = in_clusters(job_ids, jobs["cluster"])
    parent = parents(jobs, job_ids, is_step)
    steps = steps_of(jobs[is_step & parent.notna()], jobs["job_id"], parent)
    jobs = jobs[~is_step]
    peak, remarks = peak_memory(steps, jobs)
    for (outcome, reason, unit), where in remarks.items():
        audit.mark(outcome, reason, jobs["location"][where], unit)
    flags = memory_flags(steps, jobs, peak)
    return jobs.assign(memory_peak_bytes=peak, total_cpu_s=cpu_time(steps, jobs), **flags)


@register(FORMATS, "table")
class JobTable(Format):
    @classmethod
    def recognise(cls, member: Member, source: Source) -> int:
        return LAST_RESORT

    @classmethod
    def is_plausible(cls, rows: pd.DataFrame) -> bool:
        """Any list of ids reads as a table of jobs, so that takes a time too."""
        times = rows.filter(regex=r"^(start|end|elapsed_s)$|_mean$")
        return bool(times.notna().any(axis=None))

    @classmethod
    def propose_columns(cls, member: Member) -> ColumnMap:
        first = next(blocks(member, Audit(member.name), [ID_COLUMNS]), None)
        return _proposed_columns(first.cells.columns) if first else {}

    def read(self, member: Member, source: Source, audit: Audit) -> Iterator[pd.DataFrame]:
        required = header_names(source, ["job_id"], member.name)
        required = [[*names, "jobid"] if names == ["job_id"] else names for names in required]
        exported, jobs = [], []
        for block in blocks(member, audit, required):
            if has_sacct_names(block.cells.columns, source):  # An export kept as Parquet or JSON.
                exported.append(block)
            else:
                jobs.append(_job_rows(block, source, audit))
        # A job's steps may go on in the next block.
        if exported:
            cells = pd.concat(block.cells for block in exported).rename(columns=field_name)
            yield job_rows([Records(cells, member.name, exported[0].counts)], source, audit)
        if jobs:
            yield _without_steps(pd.concat(jobs), audit)
