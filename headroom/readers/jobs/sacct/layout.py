"""Which columns a sacct export has, and how to cut one record into them.

sacct quotes nothing, so free text may hold the delimiter or a line break. Such a record is cut by
what each of the other columns can look like.
"""

import csv
import re
from collections.abc import Container, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

from headroom.readers.jobs.sacct.fields import (
    FIELDS,
    FREE_TEXT,
    LISTS,
    NOT_THE_USERS,
    SHAPES,
    TRES,
    XDMOD,
    field_name,
    fits,
)

# Free text with more delimiters than this is not worth telling from damage.
MAX_EXTRA_CELLS = 2000
_MAX_READINGS = 5000  # of single columns, in one record
_MAX_DELIMITER_LENGTH = 12
_MAX_HEADER_LENGTH = 1 << 14


@dataclass(frozen=True)
class Cut:
    """A record's cells. They are `doubtful` if free text could also be shared out otherwise."""

    cells: list[str]
    doubtful: bool = False


@dataclass(frozen=True)
class Layout:
    names: tuple[str, ...]
    delimiter: str
    has_header: bool = True

    @property
    def is_xdmod(self) -> bool:
        return not self.has_header and self.names[: len(XDMOD)] == XDMOD

    @cached_property
    def id_at(self) -> int:
        return self.names.index("jobid" if "jobid" in self.names else "jobidraw")

    @cached_property
    def positions(self) -> dict[str, int]:
        """Of the columns that are read: those with a name, and the first of those with the same."""
        return {name: self.names.index(name) for name in self.names if name}

    def _quoted(self, record: str) -> list[str] | None:
        """A spreadsheet quotes cells; sacct does not, and its names may start with a quote."""
        mark = self.delimiter.strip() or self.delimiter
        if len(mark) > 1 or (mark == "|" and not re.search(r'^"|\|"[^"]*[|\n]', record)):
            return None
        try:
            return next(csv.reader([record], delimiter=mark, strict=True, skipinitialspace=True))
        except (csv.Error, ValueError):
            return None

    def plain(self, record: str) -> list[str] | None:
        """The cells, if there are just as many as columns."""
        if '"' in record and len(quoted := self._quoted(record) or []) == len(self.names):
            return quoted
        cells = record.split(self.delimiter)
        return cells if len(cells) == len(self.names) else None

    def _spans(self, name: str, cells: list[str], end: int) -> Iterator[int]:
        """Where a column that is not free text may start, if it stops before the cell `end`."""
        longest = MAX_EXTRA_CELLS if name in LISTS and self.delimiter == "," else 1
        for start in range(end - 1, max(end - longest, 0) - 1, -1):
            if fits(name, ",".join(cells[start:end])):
                yield start
            elif name in TRES or not re.fullmatch(r"[\w.%:\[\]-]+", cells[start]):
                return

    def _by_shape(self, cells: list[str]) -> Cut | None:
        # For each column, from the last: the cells at which it can start, and then end.
        choices: list[dict[int, list[int]]] = []
        ends, tried = [len(cells)], 0
        for position, name in reversed(list(enumerate(self.names))):
            starts: dict[int, list[int]] = {}
            if name in FREE_TEXT:
                starts = dict.fromkeys(range(position, max(ends)), ends)
            else:
                for end in ends:
                    for start in self._spans(name, cells, end):
                        starts.setdefault(start, []).append(end)
                        if (tried := tried + 1) > _MAX_READINGS:
                            return None
            if not (ends := [start for start in starts if start >= position]):
                return None
            choices.append(starts)
        if 0 not in ends:
            return None

        def walk(sparing: Container[str]) -> list[str]:
            found, start = [], 0
            for name, starts in zip(self.names, reversed(choices), strict=True):
                end = (min if name in sparing else max)(end for end in starts[start] if end > start)
                found.append(self.delimiter.join(cells[start:end]))
                start = end
            return found

        greedy, lazy = walk(()), walk(self.names)
        differing = {name for name, a, b in zip(self.names, greedy, lazy, strict=True) if a != b}
        if differing & {*XDMOD, *SHAPES} - {*FREE_TEXT, "reqtres"}:
            return None
        return Cut(walk(NOT_THE_USERS), "jobname" in differing)

    def cut(self, record: str) -> Cut | None:
        """The record's cells, or None if they cannot be told."""
        if (cells := self.plain(record)) is not None:
            # The piece before or after a line break can have the right number by chance.
            checked = range(len(cells)) if "\n" in record else (self.id_at, -1)
            if all(fits(self.names[at], cells[at]) for at in checked):
                return Cut(cells)
            return None
        cells = record.split(self.delimiter)
        return self._by_shape(cells) if 0 < len(cells) - len(self.names) < MAX_EXTRA_CELLS else None

    def starts_record(self, line: str) -> bool:
        cells = line.split(self.delimiter, self.id_at + 1)
        enough = len(cells) > self.id_at and (len(cells) > 1 or len(self.names) == 1)
        return enough and fits("jobid", cells[self.id_at].strip('" '))


@lru_cache(maxsize=64)  # Daily files share their header.
def header_layout(line: str) -> Layout | None:
    """The layout that a line is the header of. The delimiter is whatever stands beside JobID."""
    text = line.replace('"', "").strip("\ufeff")
    found = len(text) < _MAX_HEADER_LENGTH and re.search(r"(?i)job[ _]?id(?:[ _]?raw)?", text)
    if not found:
        return None
    sizes = range(1, _MAX_DELIMITER_LENGTH + 1)
    marks = {text[found.end() :][:size] for size in sizes}
    marks |= {text[: found.start()][-size:] for size in sizes}
    # Spaces around a delimiter are padding, but for a comma, which also occurs inside cells.
    marks = {mark if mark in (", ", " ") else mark.strip(" \u00a0") for mark in marks}
    ranked = {}
    for mark in (marks - {""}) | {"|"}:
        names = tuple(map(field_name, text.split(mark)))
        known = sum(name in FIELDS for name in names)
        is_prose = mark == " " and 2 * known <= len(names)
        is_record = any(name[:1].isdigit() for name in names)
        if {"jobid", "jobidraw"} & set(names) and not is_prose and not is_record:
            rank = (-known, bool(re.search(r"\w", mark)), len(names), -len(mark), mark)
            ranked[rank] = Layout(names, mark)
    return ranked[min(ranked)] if ranked else None


def xdmod_layout(line: str) -> Layout | None:
    """The layout, if the line is a record of XDMoD's headerless form."""
    for mark in "|\t;,":
        closed = line.endswith(mark) and line.count(mark) == len(XDMOD)
        layout = Layout((*XDMOD, "") if closed else XDMOD, mark, has_header=False)
        cut = layout.cut(line) if line.count(mark) >= len(XDMOD) - 1 else None
        if cut and all(fits(name, cut.cells[XDMOD.index(name)]) for name in ("jobidraw", "state")):
            return layout
    return None
