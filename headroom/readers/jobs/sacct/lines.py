"""Splits sacct's parsable output into records, which may span lines."""

import re
from bisect import bisect_left
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby, pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from headroom.io.audit import Audit
from headroom.io.errors import InputError
from headroom.readers.archive import Member
from headroom.readers.jobs.sacct.fields import FREE_TEXT, JOB_ID, fits
from headroom.readers.jobs.sacct.layout import Cut, Layout, header_layout, xdmod_layout
from headroom.readers.open_end import COMPARED_ROWS, without_cut_value
from headroom.readers.tabular import HEADER_WITHIN_LINES, TOTALS
from headroom.readers.text import open_text
from headroom.schema.reasons.files import FileReason
from headroom.schema.reasons.jobs import JobReason

MAX_RECORD_LINES = 200
WINDOW_CHARACTERS = 1 << 21
# The column of line numbers. No column of sacct's has an underscore.
LINE = "_line"
# After this many lines in a row that join with nothing, the search rests until a good record.
_TRIES = 10
_MAY_BE_HEADER = re.compile(r"[Jj][Oo][Bb][ _]?[Ii][Dd]")
_RULER = re.compile(r"-{2,}(?: +-+)* *")
_SEPARATOR_LINE = re.compile(r"(?i)^\W*sep=.\W*$")  # Excel's hint
_FENCE = re.compile(r"\s*`{3,}\w*\s*")
_MESSAGE = re.compile(r"sacct: (error|fatal)?")


class _Record(NamedTuple):
    layout: Layout
    line: int
    cells: list[str]

    @property
    def last_line(self) -> int:
        return self.line + sum(cell.count("\n") for cell in self.cells)


def find_layout(lines: Sequence[str]) -> tuple[Layout, int] | None:
    """The layout, and the line (from 0) of its header or else of its first record."""
    for number, line in enumerate(lines[:HEADER_WITHIN_LINES]):
        layout = xdmod_layout(line) or header_layout(line)
        # The command that made the export may stand above it, and lists the columns too.
        if layout and not layout.has_header:  # Damaged records may come first.
            widths = (above.count(layout.delimiter) for above in lines[: number + 1])
            return layout, next(n for n, width in enumerate(widths) if width > 3)
        if layout and not re.search(r"\bsacct\s+-", line):
            return layout, number
    return None


def _stated_layout(header: str, lines: Sequence[str], file: str) -> Layout:
    """The layout of an export made with -n, whose columns a source's `header` lists."""
    if (layout := header_layout(header)) is None:
        raise InputError(file, "its `header` has no JobID", "List the columns as for `sacct -o`")
    first = next((line for line in lines if line.strip()), "")
    # As for -o, commas only separate the names.
    mark = "|" if layout.delimiter.strip() == "," and "|" in first else layout.delimiter
    return Layout(layout.names, mark, has_header=False)


def _joined(lines: list[str], first: int, layout: Layout) -> tuple[Cut | None, int]:
    """The record that starts on a line and goes on after it, and the line that follows it."""
    if not any(name in FREE_TEXT for name in layout.names):
        return None, first + 1
    for end in range(first + 1, min(len(lines), first + MAX_RECORD_LINES)):
        line = lines[end]
        is_record = layout.starts_record(line) and layout.cut(line) is not None
        if is_record and (layout.names[0] not in FREE_TEXT or layout.starts_record(lines[first])):
            break
        if cut := layout.cut("\n".join(lines[first : end + 1])):
            return cut, end + 1
        if is_record:
            break
    return None, first + 1


def _new_header(line: str, layout: Layout) -> Layout | None:
    """Exports may be joined into one file, each with its own columns."""
    found = header_layout(line) if _MAY_BE_HEADER.search(line) else None
    return found if found and found.delimiter == layout.delimiter and found.names[1:] else None


def _plain_rows(lines: list[str], layout: Layout) -> tuple[pa.ListArray, np.ndarray]:
    """Each line's cells, and whether they surely are what `Layout.cut` would give."""
    cells = pc.split_pattern(pa.array(lines, pa.large_string()), layout.delimiter)
    offsets = cells.offsets.to_numpy()
    plain = (np.diff(offsets) == len(layout.names)) & np.array(['"' not in x for x in lines])
    starts = offsets[:-1][plain]
    fit = pc.match_substring_regex(cells.values.take(starts + layout.id_at), f"^(?:{JOB_ID})$")
    if (name := layout.names[-1]) not in FREE_TEXT:
        last = cells.values.take(starts + len(layout.names) - 1)
        good = [cell for cell in last.unique().to_pylist() if fits(name, cell)]
        fit = pc.and_(fit, pc.is_in(last, pa.array(good, last.type)))
    plain[plain] = fit.to_numpy(zero_copy_only=False)
    return cells, plain


def _table(layout: Layout, lines: np.ndarray, cells: pa.Array, starts: np.ndarray) -> pa.Table:
    """The records whose cells follow each other from `starts` on."""
    columns = {name: cells.take(starts + at) for name, at in layout.positions.items()}
    return pa.table({LINE: lines} | columns)


def _packed(layout: Layout, records: list[_Record]) -> pa.Table:
    cells = pa.array([cell for record in records for cell in record.cells], pa.large_string())
    lines = np.array([record.line for record in records])
    return _table(layout, lines, cells, np.arange(0, len(cells), len(layout.names)))


def joined(tables: Iterable[pa.Table]) -> pa.Table:
    return pa.concat_tables(tables, promote_options="default")


class _Splitter:
    """Goes through a file's lines, of which it has a window at a time."""

    def __init__(self, layout: Layout, audit: Audit, file: str) -> None:
        self.layout, self.audit, self.file = layout, audit, file
        self.lines_before = self.failures = 0
        # The latest record is held back, as its last cell may go on in the next lines.
        self.last: _Record | None = None
        self.done: list[_Record] = []

    def _take(self, lines: list[str], first: int) -> int:
        """Takes whatever starts on a line, and returns the line after it."""
        line, position, number = lines[first], first + 1, self.lines_before + first + 1
        layout, last = self.layout, self.last

        def note(outcome: str, reason: str, unit: str = "rows") -> int:
            self.audit.add(outcome, reason, 1, f"{self.file} line {number}", unit)
            return position

        if not line or (cut := layout.cut(line)) is None:
            if not line.replace(layout.delimiter, "").strip('" \t'):
                return position
            if _FENCE.fullmatch(line):
                return note("dropped", JobReason.FENCE, "lines")
            if header := _new_header(line, layout):
                self.layout = layout if header == layout else header
                return position
            if message := _MESSAGE.match(line):
                return note("rejected" if message[1] else "dropped", JobReason.MESSAGE, "lines")
            if re.fullmatch(TOTALS, line.partition(layout.delimiter)[0].strip('"')):
                return note("dropped", FileReason.TOTALS)
            starts = layout.starts_record(line)
            goes_on = last is not None and layout.names[-1] in FREE_TEXT and not starts
            cut = None
            if self.failures < _TRIES and not (goes_on and layout.delimiter not in line):
                cut, position = _joined(lines, first, layout)
                self.failures = 0 if cut else self.failures + 1
            if cut is None and (cells := layout.plain(line)) and (starts or len(cells) > 3):
                cut = Cut(cells)  # Whatever is wrong with it is named when its cells are read.
            if cut is None:
                if last and goes_on and number - last.line <= MAX_RECORD_LINES:
                    last.cells[-1] += "\n" * (number - last.last_line) + line
                    return note("read", JobReason.CONTINUED_TEXT, "lines")
                return note("rejected", JobReason.CANNOT_SPLIT)
        else:
            self.failures = 0
        if cut.doubtful:
            note("read", JobReason.DELIMITER_IN_TEXT, "records")
        if last:
            self.done.append(last)
        self.last = _Record(layout, number, cut.cells)
        return position

    def window(self, lines: list[str], position: int, stop: int) -> list[pa.Table]:
        """The finished records, from `position` to `stop` or a little further.

        It leaves the lines that it has not come to in `lines`.
        """
        layout = self.layout
        cells, plain = _plain_rows(lines, layout)
        # A plain record before another needs no closer look.
        singly = [*np.flatnonzero(~(plain[: stop - 1] & plain[1:stop])).tolist(), stop - 1]
        skipped = np.zeros(len(lines), bool)
        while position < stop:
            if self.layout is layout:
                end = singly[bisect_left(singly, position)]
                skipped[position:end], position = True, end
            position = self._take(lines, position)
        rows, starts = np.flatnonzero(skipped), cells.offsets.to_numpy()
        tables = [_table(layout, self.lines_before + rows + 1, cells.values, starts[rows])]
        tables += [_packed(own, [*run]) for own, run in groupby(self.done, lambda x: x.layout)]
        self.lines_before, self.done = self.lines_before + position, []
        del lines[:position]
        return sorted(filter(len, tables), key=lambda table: table[LINE][0].as_py())


def _without_cut_value(last: _Record, before: list[pa.Table], file: str, audit: Audit) -> None:
    """For a text that stops in the last cell of its `last` record."""
    name = last.layout.names[-1]
    if last.layout.positions.get(name) == len(last.cells) - 1:
        cells = joined([*before, _packed(last.layout, [last])]).select([name]).to_pandas()
        kept = without_cut_value(cells, name, f"{file} line {last.last_line}", audit)
        last.cells[-1] = kept[name].iloc[-1]


def _tables(windows: Iterator[list[str]], start: int, splitter: _Splitter) -> Iterator[pa.Table]:
    lines: list[str] = []
    recent: list[pa.Table] = []
    for more, following in pairwise(chain(windows, [None])):
        lines += more or ()
        is_quoted = lines[-1].endswith('"')
        # A record that starts before `stop` ends among these lines.
        stop = len(lines) - (MAX_RECORD_LINES if following else 0)
        if start < stop:
            if tables := splitter.window(lines, start, stop):
                table = joined(tables).sort_by(LINE) if tables[1:] else tables[0]
                yield table
                recent.append(table)
                while sum(map(len, recent[1:])) >= COMPARED_ROWS:
                    del recent[0]
            start = 0
    if last := splitter.last:
        if last.last_line == splitter.lines_before and not is_quoted:
            _without_cut_value(last, recent, splitter.file, splitter.audit)
        yield _packed(last.layout, [last])


def _windows(member: Member) -> Iterator[list[str]]:
    """The lines, some at a time. The very last is what follows the last line end."""
    text, pieces, count = open_text(member), [], 0
    while piece := text.read(WINDOW_CHARACTERS):
        pieces.append(piece)
        if (count := count + piece.count("\n")) >= HEADER_WITHIN_LINES:
            if len(piece) < WINDOW_CHARACTERS:
                break
            *lines, rest = "".join(pieces).split("\n")
            pieces, count = [rest], 0
            yield lines
    yield "".join(pieces).split("\n")


def _first_layout(lines: list[str], header: str | None, file: str) -> tuple[Layout, int]:
    if is_fixed_width(lines):
        raise InputError(
            file, "is sacct's fixed-width output, which cuts values", "Export it with -P"
        )
    found = find_layout(lines)
    if header and not (found and found[0].has_header):
        return _stated_layout(header, lines, file), 0
    if found is None:
        raise InputError(
            file,
            "has no sacct header with JobID",
            "Export it with `sacct -P` and without -n, or list its columns under `header`",
        )
    return found


def split(member: Member, audit: Audit, header: str | None) -> tuple[Layout, Iterator[pa.Table]]:
    """The first layout, and the records, some at a time.

    They have their `LINE`, and their cells under sacct's column names in lower case.
    """
    windows = _windows(member)
    lines = next(windows)
    try:
        layout, number = _first_layout(lines, header, member.name)
    except InputError:
        deque(windows, maxlen=0)  # If the file is damaged or no text, that is the better message.
        raise
    above = sum(bool(re.search(r"\w", _SEPARATOR_LINE.sub("", x))) for x in lines[:number])
    audit.add("dropped", FileReason.ABOVE_HEADER, above, f"{member.name} line 1", "lines")
    splitter = _Splitter(layout, audit, member.name)
    return layout, _tables(chain([lines], windows), number + layout.has_header, splitter)


def is_fixed_width(lines: Sequence[str]) -> bool:
    """Whether a header has the dashes of sacct's default output under it."""
    return any(
        _MAY_BE_HEADER.search(header) and _RULER.fullmatch(ruler.strip())
        for header, ruler in pairwise(lines[:HEADER_WITHIN_LINES])
    )
