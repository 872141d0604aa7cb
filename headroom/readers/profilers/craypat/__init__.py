"""The reports of CrayPat's pat_report and of perftools-lite.

Events keep their printed values: means over the ranks' main threads. Energy is a sum over nodes.
"""

import math
import re
from collections.abc import Mapping, Sequence

from headroom.io.audit import Audit
from headroom.readers.formats import Row, register
from headroom.readers.profilers import FORMATS
from headroom.readers.profilers._execution import Execution, Log, faulty, set_name
from headroom.readers.profilers.craypat import tables as craypat_tables
from headroom.readers.profilers.craypat.energy import energy
from headroom.readers.profilers.craypat.tables import NUMBER, Table, number
from headroom.readers.profilers.log import Profiler
from headroom.schema.reasons.profilers import RunReason
from headroom.schema.run_notes import COUNT_FACTOR

# Derived lines that stand for counts which no single event gives, under the names that we keep.
DERIVED = {"HW FP Ops / User time": "HW FP Ops", "Memory traffic GBytes": "Memory traffic GBytes"}
# The traffic has two decimals, so less than this is mostly rounding.
MIN_GIGABYTES = 0.1

_EVENT = re.compile(r"(?![MG](?:FLO|I)PS)[A-Z][A-Z0-9]+(?:[_:.][\w:.=-]+|[A-Z]{3})|\w+::[\w:.=-]+")
_WHOLE_PROGRAM = re.compile(r"Total|(?:Avg|Sum|Max) of .* values")
_FUNCTION_COLUMNS = {
    **{"Time": "time_s", "Samp": "samples", "Calls": "calls"},
    **{"Time%": "share", "Samp%": "share", "Imb. Time%": "imbalance", "Imb. Samp%": "imbalance"},
}


def _stated(text: str, label: str) -> str:
    """What follows a label in the report's head or details, on its line or the next."""
    found = re.search(rf"{re.escape(label)}:\s+(\S.*)", text)
    return found[1].strip() if found else ""


def _axes(text: str) -> dict[str, float]:
    ranks = re.match(NUMBER, _stated(text, "Number of PEs (MPI ranks)"))
    threads = _stated(text, "Numbers of Threads per PE")
    if ranks is None or not threads.isdecimal():  # The ranks differ in their numbers of threads.
        return {}
    return {"cores": number(ranks[0]) * int(threads), "threads": float(threads)}


def _is_one_node(text: str) -> bool:
    ranks = _stated(text, "Number of PEs (MPI ranks)")
    return ranks == _stated(text, "Numbers of PEs per Node")


def _events(amounts: Mapping[str, float]) -> dict[str, float]:
    events = {name: amount for name, amount in amounts.items() if _EVENT.fullmatch(name)}
    events |= {ours: amounts[theirs] for theirs, ours in DERIVED.items() if theirs in amounts}
    if events.get("Memory traffic GBytes", math.inf) < MIN_GIGABYTES:
        del events["Memory traffic GBytes"]
    return {name: count for name, count in events.items() if not name.startswith("PM_")}


def _requested(text: str) -> list[str]:
    listed = re.search(r"Hardware performance counter events:\s*\n((?: {3}.*\n)+)", text)
    names = [line.split()[0] for line in listed[1].splitlines() if line.strip()] if listed else []
    if asked := re.search(r"(?m)^\s*PAT_RT_PERFCTR=(\S+)", text):
        names += asked[1].split(",")
    return [n for n in dict.fromkeys(names) if _EVENT.fullmatch(n) and not n.startswith("PM_")]


def _total_row(tables: Sequence[Table], title: str) -> dict[str, float]:
    for table in tables:
        if re.search(title, table.title):
            for row in craypat_tables.rows(table)[1][:1]:
                if _WHOLE_PROGRAM.fullmatch(row.name):
                    return row.values
    return {}


def _profile(amounts: Mapping[str, float]) -> dict[str, float]:
    return {
        ours: amounts[theirs] / (100 if theirs.endswith("%") else 1)
        for theirs, ours in _FUNCTION_COLUMNS.items()
        if theirs in amounts
    } | _events(amounts)


def _functions(tables: Sequence[Table], blocks: Mapping[str, Mapping[str, float]]) -> list[Row]:
    """The functions of the first profile, with the counters of those that have a block."""
    found: dict[tuple[str, str], dict[str, float]] = {}
    for table in tables:
        levels, rows = craypat_tables.rows(table)
        by_function = [level.partition("=")[0] for level in levels[:2]] == ["Group", "Function"]
        if "Profile by" in table.title and by_function and not found:
            group = ""
            for row in rows:
                if row.depth == 1:
                    group = row.name
                elif row.depth == 2:
                    found[group, row.name] = _profile(row.values)
    for subject, amounts in blocks.items():
        if len(parts := subject.split(" / ")) == 2 and not re.match(r"(pe|thread)\.\d", parts[1]):
            key = (parts[0], parts[1])
            found[key] = found.get(key, {}) | _profile(amounts)
    return [{"group": group, "function": name} | more for (group, name), more in found.items()]


def _execution(lines: Sequence[str], location: str, audit: Audit) -> Execution | None:
    text, tables = "".join(lines), list(craypat_tables.tables(lines))
    if failure := re.search(r"Exit Status: +(?:0 for .*\n\s*)?([1-9]\d*) for", text):
        audit.add("dropped", RunReason.FAILED.format(code=failure[1]), 1, location)
        return None
    blocks: dict[str, dict[str, float]] = {}
    for table in tables:
        if re.search("Profile by|Counter Data", table.title):
            for subject, amounts in craypat_tables.blocks(table).items():
                blocks[subject] = amounts | blocks.get(subject, {})
    subject = next(filter(_WHOLE_PROGRAM.fullmatch, blocks), "")
    in_columns = _total_row(tables, "Profile by") | _total_row(tables, "Counter Data")
    total, axes = in_columns | blocks.get(subject, {}), _axes(text)
    lite = re.match(NUMBER, _stated(text, "Avg Process Time"))
    times = (
        total.get("Thread Time"),
        total.get("Time"),
        _total_row(tables, "Wall Clock Time").get("Process Time"),
        number(lite[0]) if lite else None,
    )
    runtime_s, events = next(filter(None, times), math.nan), _events(total)
    if not (events or runtime_s > 0):
        return faulty(location, RunReason.CRAYPAT_CUT)

    for event in _requested(text):
        if event not in events:
            events[event] = math.nan
            audit.add("dropped", RunReason.NOT_REPORTED.format(event=event), 1, location, "values")
    counter_set = set_name(events.keys() - DERIVED.values())
    factor = 1.0 if subject.startswith("Sum") else axes.get("cores", 0.0)
    remarks = {
        RunReason.CRAYPAT_MULTIPLEXED: ("requires multiplexing" in text),
        RunReason.MAIN_THREADS: (axes.get("threads", 1) > 1),
        RunReason.UNEVEN_THREADS: not factor,
    }
    for remark, applies in remarks.items():
        audit.add("read", remark, int(applies and bool(events)), location, "runs")
    events |= energy(tables, _is_one_node(text), location, audit)
    program = _stated(text, "Original program") or _stated(text, "Program invocation")
    arguments = _stated(text, "Program invocation").partition(" ")[2]
    command = f"{program.partition(' ')[0].partition('+')[0]} {arguments}".strip()
    notes = {COUNT_FACTOR: factor}
    functions = _functions(tables, blocks)
    return Execution(
        location,
        counter_set,
        events,
        runtime_s,
        axes=axes,
        notes=notes,
        command=command,
        functions=functions,
    )


@register(FORMATS, "craypat")
class CrayPat(Profiler):
    signature = re.compile(r"CrayPat/X: +Version|Number of PEs \(MPI ranks\):")
    priority = 60

    def parse(self, log: Log) -> list[Execution]:
        """A run for each report. The version line alone starts none: a program prints it too."""
        lines, audit = log.lines, log.audit
        starts = [i for i, line in enumerate(lines) if "Number of PEs (MPI ranks):" in line]
        if not starts:
            return [faulty(log.location(1), RunReason.NO_REPORT)]
        reports: dict[object, Execution] = {}
        for start, end in zip(starts, [*starts[1:], len(lines)], strict=False):
            report, location = lines[start:end], log.location(start + 1)
            if run := _execution(report, location, audit):
                # perftools-lite prints a short report, and pat_report then the same run's full one.
                head = [
                    _stated("".join(report), n) for n in ("start time", "System name and speed")
                ]
                key = (*head, *run.axes.values()) if all(head) and not run.fault else start
                earlier = reports.get(key)
                if earlier and earlier.events and earlier.counter_set != run.counter_set:
                    key = start
                elif earlier:
                    audit.add("dropped", RunReason.REPORTED_AGAIN, 1, earlier.location)
                reports[key] = run
        return list(reports.values())
