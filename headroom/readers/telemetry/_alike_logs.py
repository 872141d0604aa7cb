"""Reads GPU logs that are alike as one table, since pandas takes as long for 60 rows as for 6,000.

A reader settles some things for a whole file, such as a column's unit or whether it is empty. Logs
are joined only if those must come out the same, and any log that is not plain is read alone.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

import numpy as np
import pandas as pd

from headroom.io.audit import Audit
from headroom.io.errors import InputError
from headroom.readers.columns import Columns
from headroom.readers.formats import Format
from headroom.readers.numbers import MISSING, parse_numbers
from headroom.readers.tabular import Block
from headroom.readers.telemetry._gpu_logs import UNIT, GpuLog
from headroom.schema.metrics import TEXT_LABELS
from headroom.schema.reasons.files import FileReason
from headroom.settings.source import Source

_NINES = str.maketrans("012345678", "9" * 9)
# Numbers with a sign, an exponent or groups, and dates that may have the day first.
_DOUBTFUL = re.compile(r"[+-]?[\d., ']+([eE][+-]?\d+)?$|\d\d?[./-]\d|.*,")


class PlainLog(NamedTuple):
    """A log's header, if it has one, its rows with commas between cells, and their line numbers."""

    header: str
    rows: Sequence[str]
    lines: Sequence[int]


class _Kind(NamedTuple):
    """Of a cell: a `number`, `version` or `text` with its unit, or `missing` with its mark."""

    name: str
    detail: str = ""


class _NotAlikeError(Exception):
    """The joined logs may not give what each would give alone."""


@lru_cache(1 << 12)
def _kind(cell: str) -> _Kind | None:
    if re.fullmatch(MISSING, cell := cell.strip()):
        return _Kind("missing", cell)
    unit = found[1] if (found := re.search(UNIT, cell)) else ""
    if re.fullmatch(r"\d+(\.\d+)?", cell := re.sub(UNIT, "", cell)):
        return _Kind("number", unit)
    if re.fullmatch(r"\d{3}\.\d+\.\d+", cell):
        return _Kind("version", unit)
    return None if _DOUBTFUL.match(cell) or not cell.isascii() else _Kind("text", unit)


def _is_uniform(kinds: frozenset[_Kind | None]) -> bool:
    """Whether a column has one kind of cell. Numbers may be missing in places."""
    filled = [kind for kind in kinds if kind is None or kind.name != "missing"]
    if len(filled) != 1 or filled[0] is None:
        return not filled
    return len(kinds) == 1 or filled[0].name == "number"


def _likeness(log: PlainLog, labels: Mapping[str, object]) -> tuple[object, ...] | None:
    """The same for logs that can be joined, and None for one that cannot be."""
    # With every digit a 9, few rows and fewer cells differ.
    rows = [row.split(",") for row in set("\n".join(log.rows).translate(_NINES).split("\n"))]
    if not log.rows or len(set(map(len, rows))) > 1:
        return None
    columns = [frozenset(map(_kind, set(cells))) for cells in zip(*rows, strict=True)]
    given = (str(value).translate(_NINES) for name, value in labels.items() if name != "start")
    columns += [frozenset([_kind(value)]) for value in given]
    named = tuple((name, type(value)) for name, value in labels.items())
    return (log.header, named, *columns) if all(map(_is_uniform, columns)) else None


class JoinedLogs(GpuLog):
    """The rows of several logs, numbered on as the lines of one file with their header."""

    def __init__(self, logs: Sequence[tuple[str, PlainLog]], source: Source) -> None:
        super().__init__(logs[0][0], source)
        self.files = [file for file, _ in logs]
        self.header = logs[0][1].header
        self.rows = list(chain.from_iterable(log.rows for _, log in logs))
        above = [0] * (1 + bool(self.header))
        # For each line of the joined file: which log it is from, and its line there.
        sizes = [len(log.rows) for _, log in logs]
        self._logs = np.array(above + np.repeat(np.arange(len(logs)), sizes).tolist())
        self.lines = np.array([*above, *chain.from_iterable(log.lines for _, log in logs)])

    def file_numbers(self, rows: pd.Index) -> np.ndarray:
        return self._logs[rows.to_numpy()]

    def columns(self, block: Block, source: Source, audit: Audit) -> Columns:
        columns, labels = Columns(block, source, audit), list(map(source.labels, self.files))
        for name in labels[0]:
            columns.cells[name] = self.for_rows([own[name] for own in labels], block.cells.index)
        return columns

    def refuse_fractions(self, cells: pd.Series, name: str, metric: str) -> None:
        """Any fraction under 1 may be in a log that has nothing larger."""
        super().refuse_fractions(cells[parse_numbers(cells) < 1], name, metric)

    def samples(self, columns: Columns) -> pd.DataFrame:
        """Slices share their card with those in their own log, and `.0` goes if all ids have it."""
        frame = super().samples(columns)
        labels = (columns.cells[name] for name in TEXT_LABELS if name in columns.cells)
        has_point = (cells.astype("str").str.fullmatch(r"[\d/]+\.0+").any() for cells in labels)
        if "board_share" in frame or any(has_point):
            raise _NotAlikeError
        return frame


class _Audits(Audit):
    """Passes each count on to the audit of the log that it is about."""

    def __init__(self, joined: JoinedLogs, audits: Sequence[Audit]) -> None:
        super().__init__("")
        self._joined, self._audits = joined, audits
        self.reasons: list[set[str]] = [set() for _ in audits]

    def add(self, outcome: str, reason: str, count: int, example: str, unit: str = "rows") -> None:
        if count and (unit not in ("files", "columns") or example != self._joined.files[0]):
            raise _NotAlikeError
        for file, audit in zip(self._joined.files, self._audits, strict=True):
            audit.add(outcome, reason, count, file, unit)

    def add_rows(
        self, outcome: str, reason: str, rows: pd.Index, locations: str, unit: str = "rows"
    ) -> None:
        numbers = self._joined.file_numbers(rows)
        for number, first, count in zip(
            *np.unique(numbers, return_index=True, return_counts=True), strict=True
        ):
            example = f"{self._joined.files[number]} line {self._joined.lines[rows[first]]}"
            self._audits[number].add(outcome, reason, count, example, unit)
            self.reasons[number].add(reason)


def _harmless(frame: pd.DataFrame) -> set[str]:
    """The remarks on a row that say nothing about the rest of its log."""
    of_values = (FileReason.EMPTY_VALUE, FileReason.BLANK_MARKER)
    return {FileReason.NO_TIMEZONE, *(r.format(metric=name) for r in of_values for name in frame)}


class GpuLogFormat(Format):
    """A format that is often written as one small log for each job."""

    is_gpu_log = True

    def plain(self, file: str, content: bytes, audit: Audit) -> PlainLog | None:
        """The log's rows, unless it must be read alone. Counts the lines that it leaves out."""
        raise NotImplementedError

    def read_joined(self, logs: JoinedLogs, source: Source, audit: Audit) -> Iterator[pd.DataFrame]:
        raise NotImplementedError

    def _read_alike(
        self, logs: Sequence[tuple[str, PlainLog]], audits: Sequence[Audit], source: Source
    ) -> Iterator[tuple[int, pd.DataFrame]]:
        joined = JoinedLogs(logs, source)
        audit = _Audits(joined, audits)
        frames = list(self.read_joined(joined, source, audit))
        if len(frames) != 1:
            return
        rows, harmless = frames[0].index, _harmless(frames[0])
        frame = frames[0].set_axis(joined.lines[rows.to_numpy()]).copy()  # One block slices faster.
        borders = np.searchsorted(joined.file_numbers(rows), np.arange(len(logs) + 1)).tolist()
        for number, reasons in enumerate(audit.reasons):
            if reasons <= harmless and borders[number] < borders[number + 1]:
                yield number, frame.iloc[borders[number] : borders[number + 1]]

    def read_together(
        self, logs: Sequence[tuple[str, bytes]], source: Source
    ) -> Mapping[int, tuple[pd.DataFrame, Audit]]:
        """After an error the logs are read alone, so that it names its file and comes in turn."""
        groups, results = defaultdict(list), {}
        for position, (file, content) in enumerate(logs if len(logs) > 1 else ()):
            with suppress(InputError):
                log = self.plain(file, content, audit := Audit(source.path))
                if log and (likeness := _likeness(log, source.labels(file))):
                    groups[likeness].append((position, (file, log), audit))
        for group in groups.values():
            positions, alike, audits = zip(*group, strict=True)
            with suppress(InputError, _NotAlikeError):
                for number, frame in self._read_alike(alike, audits, source):
                    results[positions[number]] = frame, audits[number]
        return results
