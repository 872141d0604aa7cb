"""From the cells of sacct's jobs and steps to typed rows."""

from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from headroom.io.audit import Audit
from headroom.readers.columns import Columns
from headroom.readers.hosts import count_hosts
from headroom.readers.job_records import carried_figures, carried_names, job_frame
from headroom.readers.jobs.sacct.fields import JOB_ID, RENAMED
from headroom.readers.jobs.sacct.gpu_peaks import TRES
from headroom.readers.jobs.sacct.values import (
    count_gpus,
    count_shares,
    gpu_model,
    gpu_sharing,
    parse_megabytes,
    parse_size,
)
from headroom.readers.tabular import Block
from headroom.readers.times import parse_duration
from headroom.schema.reasons.files import FileReason
from headroom.schema.reasons.jobs import JobReason
from headroom.settings.source import Source

NO_VALUE = r"unlimited|infinite|partition_limit|invalid|unknown|none|#?n/?a|nan|null|-|\d+\?"
STEP = r"\.[\w+-]+$"


class Cells(Columns):
    """Makes text of each column only once, as some are asked for many times."""

    def __init__(self, block: Block, source: Source, audit: Audit) -> None:
        cells = block.cells
        if "jobidraw" in cells:
            ids = cells.get("jobid", cells["jobidraw"]).fillna(cells["jobidraw"])
            cells = cells.assign(jobid=ids)
        block.cells = cells.rename(columns=RENAMED)
        super().__init__(block, source, audit)
        self.unknown = pd.Series(np.nan, cells.index)
        self._texts: dict[str, pd.Series] = {}

    def text(self, name: str) -> pd.Series:
        if name not in self._texts:
            self._texts[name] = super().text(name)
        return self._texts[name]

    def replace(self, name: str, cells: pd.Series) -> None:
        self.cells[name] = cells
        self._texts.pop(name, None)


def _each(cells: pd.Series, parse: Callable[[str], object], dtype: Any = float) -> pd.Series:
    codes, distinct = pd.factorize(cells)
    values = pd.array([*map(parse, distinct.tolist()), None], dtype)
    return pd.Series(values.take(codes), cells.index, dtype)


def _parsed(columns: Cells, name: str, parse: Callable[[str], float]) -> pd.Series:
    if name not in columns.cells:
        return columns.unknown
    cells = columns.text(name)
    values = _each(cells, parse)
    unread = cells[cells.notna() & values.isna()]
    if len(unread := unread[~unread.str.fullmatch(NO_VALUE, case=False)]):
        mask = pd.Series(cells.index.isin(unread.index), cells.index)
        columns.reject(mask, JobReason.UNREADABLE.format(name=name), cells)
    return values


def _from_tres(
    columns: Cells, name: str, key: str, parse: Callable[[str], float], wanted: Any = slice(None)
) -> pd.Series:
    """One resource's amount in a column of lists, for the `wanted` rows."""
    if name not in columns.cells:
        return columns.unknown
    lists = columns.text(name)[wanted]
    encoded = pa.chunked_array(pa.array(lists)).combine_chunks().dictionary_encode()
    amounts = pc.extract_regex(encoded.dictionary, rf"(?i)(?:^|,)\s*{key}=(?P<n>[^,]*)")
    cells = pc.struct_field(amounts, "n").take(encoded.indices).to_pandas().set_axis(lists.index)
    return _each(cells, lambda text: parse(text.strip())).reindex(columns.unknown.index)


def _first(*choices: pd.Series) -> pd.Series:
    return reduce(pd.Series.fillna, choices)


def _gpu_usage(columns: Cells, tasks: pd.Series) -> dict[str, pd.Series]:
    """The sum and the largest of the peaks of each step's tasks."""
    figures = {"tasks": tasks}
    for name, (key, unit) in TRES.items():
        total, largest, mean = (
            _from_tres(columns, f"tresusagein{what}", key, parse_size) / unit
            for what in ("tot", "max", "ave")
        )
        figures |= {f"{name}_total": total.fillna(mean * tasks), f"{name}_largest": largest}
    return figures


def _numbers(columns: Cells) -> dict[str, pd.Series]:
    def size(name: str) -> pd.Series:
        return _parsed(columns, name, parse_size)

    def duration(name: str) -> pd.Series:
        return _parsed(columns, name, parse_duration)

    def allocated(key: str, parse: Callable[[str], float] = parse_size) -> pd.Series:
        return _from_tres(columns, "alloctres", key, parse)

    elapsed = _first(size("elapsedraw"), duration("elapsed"))
    core_seconds = _first(size("cputimeraw"), duration("cputime"))
    nodes = _first(allocated("node"), size("nnodes"), size("allocnodes"))
    cpus = _first(allocated("cpu"), size("alloccpus"), size("ncpus"))
    cpus = cpus.fillna(core_seconds / elapsed.where(elapsed > 0))
    # Before Slurm 21.08 the request ended in c (for each CPU) or n (for each node).
    request = _parsed(columns, "reqmem", lambda text: parse_megabytes(text.rstrip("cnCN")))
    each = columns.text("reqmem").str[-1:].str.lower()
    listed = columns.text("node_list") if (each == "n").any() else each.iloc[:0]
    nodes = nodes.fillna(_each(listed, count_hosts))
    times = np.select([each == "c", each == "n"], [cpus, nodes], 1.0)
    memory = allocated("mem", parse_megabytes)
    # An allocation that only repeats such a request is no total either.
    memory = memory.where((memory > 0) & ~((memory == request) & (times > 1)))
    request = request * times

    # MaxRSS is one task's peak, so the total of several is at most that many times as much.
    tasks = _first(size("ntasks"), cpus.where(cpus == 1))
    largest = size("maxrss")
    largest = _first(
        largest, _from_tres(columns, "tresusageinmax", "mem", parse_size, largest.isna())
    )
    total = _from_tres(columns, "tresusageintot", "mem", parse_size)
    total = _first(total, size("averss") * tasks, largest * tasks)

    cpu_time = _first(duration("totalcpu"), duration("usercpu") + duration("systemcpu"))
    gathered = _from_tres(columns, "tresusageintot", "cpu", parse_duration, ~(cpu_time > 0))
    return _gpu_usage(columns, tasks) | {
        "elapsed_s": elapsed.fillna(core_seconds / cpus.where(cpus > 0)),
        "timelimit_s": _first(size("timelimitraw") * 60, duration("timelimit")),
        "nodes": nodes,
        "cpus": cpus,
        "gpus": _parsed(columns, "alloctres", count_gpus),
        "gpu_shares": _each(columns.text("alloctres"), count_shares),
        "total_cpu_s": _first(cpu_time.where(cpu_time > 0), gathered, cpu_time),
        "memory_requested_bytes": _first(memory, request.where(request > 0)),
        "memory_allocated_bytes": memory,
        "memory_peak_bytes": total.fillna(largest),
        "one_task_only": total.isna() & (largest > 0),
        "suspended_s": duration("suspended"),
    }


def _count_empty_above(columns: Cells) -> None:
    """A mean or peak that only a later header names is empty in the rows of earlier blocks.

    Only a file's last block can have such a column: see `in_blocks`.
    """
    block, so_far = columns.block, columns.block.so_far
    first = f"{block.locations} {so_far['kept', 'first row']}"
    for name, metric in carried_names(columns).items():
        if name in block.cells:
            reason = FileReason.EMPTY_VALUE.format(metric=metric)
            columns.audit.add("dropped", reason, so_far["kept", "rows"], first, "values")
    if len(kept := block.cells.index[~columns.rejected]):
        so_far.setdefault(("kept", "first row"), kept[0])
        so_far["kept", "rows"] += len(kept)


def typed_rows(columns: Cells) -> pd.DataFrame:
    """The jobs and steps that are not rejected."""
    ids = columns.text("job_id")
    columns.reject(~ids.str.fullmatch(JOB_ID), JobReason.BAD_ID, ids)
    typed = _each(columns.text("alloctres"), gpu_model, "str")
    columns.replace("gpu_model", typed.fillna(columns.text("gpu_model")))
    columns.replace("gpu_sharing", _each(columns.text("alloctres"), gpu_sharing, "str"))
    columns.replace("node_list", columns.text("node_list").mask(ids.str.contains(STEP)))
    numbers = _numbers(columns)
    _count_empty_above(columns)
    return job_frame(columns, numbers | carried_figures(columns))
