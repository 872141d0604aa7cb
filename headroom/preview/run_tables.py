"""What `init` proposes for a table of runs: its `columns`, its axes and a first task."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import pandas as pd

from headroom.io.audit import Audit
from headroom.io.errors import InputError
from headroom.preview.inventory import Found, Inventory
from headroom.preview.recognise import TRIAL_BYTES, Kind
from headroom.preview.roles import FORMATS
from headroom.readers.archive import Member, members
from headroom.readers.columns import SECONDS, Columns
from headroom.readers.excerpt import excerpt
from headroom.readers.formats import ColumnMap
from headroom.readers.tabular import blocks
from headroom.schema.metrics import DEFAULT_AXES
from headroom.schema.parallelism import PARALLEL_AXES
from headroom.settings.source import Source, TheirColumn

TABLE = FORMATS["runs"]["table"]
AXES = tuple(dict.fromkeys([*DEFAULT_AXES, *PARALLEL_AXES]))
# Stands for a column that only the user can name. No table has it, so `check` and `run` stop.
UNKNOWN = "YOUR_COLUMN"
MAX_TABLES = 50
_COUNT = r"(?:n|num|number_of|total)?_?(?:{})(?:_count)?"
_UNITS = {unit: unit for unit in SECONDS} | {"msec": "ms", "millis": "ms", "usec": "us"}
_UNITS |= dict.fromkeys(("sec", "secs", "seconds"), "s") | {"milliseconds": "ms"}
_UNITS |= {"mins": "min", "minutes": "min", "hr": "h", "hrs": "h", "hours": "h"}
_TIME = r"(?:(?:run|wall|wall_?clock|elapsed|exec|execution)_?)?time|wall|elapsed|duration"
# What people call each of our columns.
NAMES = {
    "application": r"(?:app|application|code|benchmark|kernel|program|workload)(?:_?name)?|name",
    "runtime_s": rf"(?:total_|mean_)?(?:{_TIME})(?:_(?:in_)?({'|'.join(_UNITS)}))?|seconds|secs",
    "machine": r"machine|system|cluster|platform",
    "size": r"(?:problem_|input_)?size",
    "cores": _COUNT.format("cores?|cpus?"),
    "threads": _COUNT.format("(?:omp_)?(?:num_)?threads?"),
    "ranks": _COUNT.format("(?:mpi_)?(?:ranks|procs|processes|tasks)") + "|np",
    "nodes": _COUNT.format("nodes"),
    "gpus": _COUNT.format("gpus"),
}


def _first_rows(file: str, columns: ColumnMap, header: Sequence[str] = ()) -> Columns | None:
    """The start of a file's first table, whose header has one of these names, if any are given."""
    with suppress(InputError, OSError):
        for member in members(file, Audit(file)):
            if member.is_lines and "\0" in member.text:
                break
            start = Member.in_memory(member.name, excerpt(member, TRIAL_BYTES)[0])
            for block in blocks(start, Audit(file), [header] if header else []):
                return Columns(block, Source(path=file, columns=columns), Audit(file))
            break
    return None


def _proposed(table: Columns) -> ColumnMap:
    """Our columns that the table has under another name, or must have."""
    found: ColumnMap = {}
    words = {name: re.sub(r"[\W_]+", "_", name).strip("_") for name in table.cells}
    for ours, pattern in NAMES.items():
        if ours in table.cells:
            continue
        matches = {name: re.fullmatch(pattern, word) for name, word in words.items()}
        hits = [(name, match) for name, match in matches.items() if match]
        if ours in PARALLEL_AXES:
            hits = [hit for hit in hits if table.looks_numeric(hit[0])]
        if len(hits) != 1:
            found |= {ours: UNKNOWN} if ours in ("application", "runtime_s") else {}
        elif ours == "runtime_s":
            name, match = hits[0]
            found[ours] = TheirColumn(name=table.spelling[name], unit=_UNITS.get(match[1], "s"))
        else:
            found[ours] = table.spelling[hits[0][0]]
    return found


def _skeleton(file: str) -> Kind | None:
    table = _first_rows(file, {})
    if table is None or len(table.cells) < 2:
        return None
    columns = _proposed(table)
    if columns.get("runtime_s") == UNKNOWN and not any(map(table.looks_numeric, table.cells)):
        return None
    return Kind("runs", TABLE, columns, header=tuple(table.spelling.values()))


def add_unknown_tables(found: Inventory) -> None:
    """Takes tables that no reader knew for runs, unless they lie among a fleet's exports.

    One whose application or runtime cannot be told is taken only if there is nothing else.
    """
    if any(source.kind.role != "runs" for source in found.sources):
        return
    files = [file for file, reason in found.left_out.items() if not reason and Path(file).is_file()]
    kinds = {file: kind for file in files[:MAX_TABLES] if (kind := _skeleton(file))}
    clear = {file: kind for file, kind in kinds.items() if UNKNOWN not in kind.columns.values()}
    for file, kind in (clear if clear or found.sources else kinds).items():
        found.sources.append(Found(file, kind, [file], [file]))
        del found.left_out[file]


def _axis_values(source: Found) -> Iterator[pd.DataFrame]:
    columns = {ours: one for ours, one in source.kind.columns.items() if one != UNKNOWN}
    header = [] if source.kind.header else ["runtime_s"]
    for file in source.files[:MAX_TABLES]:
        if table := _first_rows(file, columns, header):
            yield pd.DataFrame({axis: table.text(axis) for axis in AXES if axis in table.cells})


def varied_axes(sources: Sequence[Found]) -> list[str]:
    """The usual axes that all these sources have and that vary; none unless all are tables."""
    if not sources or any(source.kind.format is not TABLE for source in sources):
        return []
    tables = [table for source in sources for table in _axis_values(source)]
    values = pd.concat(tables, join="inner") if tables else pd.DataFrame()
    return [axis for axis in values if values[axis].nunique() > 1]
