"""`sacct --json` from Slurm 21.08 on, turned into the cells that `sacct -P` would print."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from headroom.io.audit import Audit
from headroom.io.errors import InputError
from headroom.readers.archive import Member
from headroom.readers.formats import Format, register
from headroom.readers.jobs import FORMATS
from headroom.readers.jobs.sacct.blocks import Records
from headroom.readers.jobs.sacct.jobs import job_rows
from headroom.readers.jobs.sacct.values import tres
from headroom.readers.json_text import json_documents
from headroom.readers.text import open_text
from headroom.schema.reasons.jobs import JobReason
from headroom.settings.source import Source

# Slurm's 32-bit markers for "no value" and "infinite" start here.
NO_VALUE_FROM = 0xFFFFFFFE
NAMED_STEPS = ("batch", "extern", "interactive")
_START = re.compile(r'(?m)^[^\S\n]*(?:\{\s*"|\[\s*\{)')
_SIGNS = re.compile(r'"(?:derived_exit_code|allocation_nodes|association)"\s*:|"jobs"\s*:\s*\[')


def _at(value: Any, *keys: str) -> Any:
    """What is under the keys, or None. From 23.02 on, numbers come with `set` and `infinite`."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    if isinstance(value, dict) and "number" in value:
        value = value["number"] if value.get("set", True) and not value.get("infinite") else None
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _count(value: Any, *keys: str) -> Any:
    number = _at(value, *keys)
    return None if isinstance(number, int) and not 0 <= number < NO_VALUE_FROM else number


def _job_id(job: dict[str, Any]) -> Any:
    array, task = _count(job, "array", "job_id"), _count(job, "array", "task_id")
    if array and (tasks := _at(job, "array", "task")) and task is None:
        if str(tasks).startswith("0x"):  # The database keeps the tasks as a bit mask.
            bits = reversed(f"{int(tasks, 16):b}")
            tasks = ",".join(str(number) for number, bit in enumerate(bits) if bit == "1")
        return f"{array}_[{tasks}]"
    if array and task is not None:
        return f"{array}_{task}"
    if het := _count(job, "het", "job_id"):
        return f"{het}+{_count(job, 'het', 'job_offset') or 0}"
    return _at(job, "job_id")


def _tres(items: Any) -> str:
    """Memory is in MiB where it is allocated and in bytes where it is used, as in sacct's text."""
    named = {
        "/".join(filter(None, (item["type"], item.get("name")))): _at(item, "count")
        for item in items or ()
    }
    return ",".join(f"{k}={n}" for k, n in named.items() if n is not None and 0 <= n < 2**63)


def _duration(seconds: float | None) -> str | None:
    return None if seconds is None else f"0:{seconds:.6f}"


def _used(items: Any) -> str:
    """A step's usage, in which CPU time is in milliseconds."""
    used = tres(_tres(items))
    if "cpu" in used:
        used["cpu"] = f"0:{float(used['cpu']) / 1000:.3f}"
    return ",".join(f"{name}={amount}" for name, amount in used.items() if name)


def _times(record: dict[str, Any]) -> dict[str, Any]:
    """The cells that a job and a step have alike."""
    seconds, micro = (_at(record, "time", "total", x) or 0 for x in ("seconds", "microseconds"))
    return {
        "start": _count(record, "time", "start"),
        "end": _count(record, "time", "end"),
        "elapsedraw": _count(record, "time", "elapsed"),
        "totalcpu": _duration(seconds + micro / 1e6),
        "alloctres": _tres(_at(record, "tres", "allocated")),
    }


def _step_cells(job: dict[str, Any], number: int, step: dict[str, Any]) -> dict[str, Any]:
    """`requested` in a step is what it used."""
    own = _at(step, "step", "id", "step_id") or _at(step, "step", "id") or _at(step, "step", "name")
    name = str(own).rpartition(".")[2]
    return _times(step) | {
        "jobid": f"{job['jobid']}.{name if name in NAMED_STEPS else number}",
        "cluster": job["cluster"],
        "state": _state(_at(step, "state")),
        "ntasks": _count(step, "tasks", "count"),
        "tresusageintot": _used(_at(step, "tres", "requested", "total")),
        "tresusageinmax": _used(_at(step, "tres", "requested", "max")),
    }


def _state(state: Any) -> Any:
    """The database keeps only a flag for some attempts that ended, and no state is PENDING."""
    if not isinstance(state, list):
        return state
    ended = [flag for flag in state[1:] if flag in ("REQUEUED", "RESIZING", "REVOKED")]
    return ended[0] if ended and state[0] == "PENDING" else next(iter(state), None)


def _cells(job: dict[str, Any]) -> dict[str, Any]:
    # The list has the state first and its flags after it.
    state = _at(job, "state", "current")
    per_cpu, per_node = (_count(job, "required", f"memory_per_{x}") for x in ("cpu", "node"))
    request = f"{per_cpu}Mc" if per_cpu else f"{per_node}Mn" if per_node else None
    return _times(job) | {
        "jobid": _job_id(job),
        "jobidraw": _at(job, "job_id"),
        "jobname": _at(job, "name"),
        **{
            name: _at(job, name) or _at(job, "association", name)
            for name in ("cluster", "user", "account", "partition", "qos")
        },
        "state": _state(state),
        "submit": _count(job, "time", "submission"),
        "suspended": _duration(_count(job, "time", "suspended")),
        "timelimitraw": _count(job, "time", "limit") or None,
        "nodelist": _at(job, "nodes"),
        "nnodes": _count(job, "allocation_nodes"),
        # `required.memory` does not say whether it is for each CPU or each node, so it is not used.
        "reqmem": tres(_tres(_at(job, "tres", "requested"))).get("mem", request),
        "admincomment": _at(job, "comment", "administrator"),
    }


def _jobs(member: Member, audit: Audit) -> Iterator[Any]:
    """The jobs of each reply in the file. A bare list of jobs, or one job a line, will do too."""
    text = open_text(member, any_length=True).read()
    start = found.start() if (found := _START.search(text)) else 0
    above = sum(bool(line.strip()) for line in text[:start].splitlines())
    audit.add("dropped", JobReason.ABOVE_JSON, above, f"{member.name} line 1", "lines")
    for document in json_documents(text, member.name, start):
        for reply in document if isinstance(document, list) else [document]:
            if errors := _at(reply, "errors"):
                raise InputError(
                    member.name, f"reports an error of sacct's: {errors!s:.300}", "Export it again"
                )
            jobs = [reply] if _at(reply, "job_id") is not None else _at(reply, "jobs")
            if not isinstance(jobs, list):
                raise InputError(member.name, "has no list of jobs", "Export it with sacct --json")
            yield from jobs


@dataclass
class _JobsAndSteps(Records):
    """A step is a row of its own, but its location is its job's number in the file."""

    numbers: list[int] = field(default_factory=list)

    def locate(self, index: pd.Index) -> pd.Series:
        numbers = pd.Series(self.numbers, self.cells.index)[index]
        return f"{self.locations} " + numbers.astype("str")


@register(FORMATS, "sacct-json")
class SacctJson(Format):
    @classmethod
    def recognise(cls, member: Member, source: Source) -> int:
        head = member.text
        has_keys = any(key in head for key in ('"association"', '"meta"', '"tres"'))
        return 60 if has_keys and _START.search(head) and _SIGNS.search(head) else 0

    def read(self, member: Member, source: Source, audit: Audit) -> Iterator[pd.DataFrame]:
        rows, numbers = [], []
        for number, job in enumerate(_jobs(member, audit), 1):
            try:
                if not isinstance(job["time"], dict):
                    raise TypeError
                own = _cells(job)
                steps = [_step_cells(own, *step) for step in enumerate(job.get("steps") or ())]
            except (AttributeError, KeyError, TypeError, ValueError, OverflowError):
                audit.add("rejected", JobReason.NOT_A_JOB, 1, f"{member.name} job {number}")
                continue
            for row in (own, *steps):
                rows.append({name: None if x is None else str(x) for name, x in row.items()})
                numbers.append(number)
        if rows:
            cells = pd.DataFrame(rows, range(1, len(rows) + 1), dtype="str")
            block = _JobsAndSteps(cells, member.name, "job", numbers=numbers)
            yield job_rows([block], source, audit)
