"""CSV, TSV, JSON and Parquet as frames of raw cells that remember where they came from."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice, product
from typing import IO, Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from headroom.io.audit import Audit
from headroom.io.errors import InputError
from headroom.readers import parquet
from headroom.readers.archive import Member
from headroom.readers.json_text import load_json
from headroom.readers.magic import Content
from headroom.readers.open_end import without_cut_value
from headroom.readers.text import MAX_LINE_BYTES, open_text
from headroom.schema.reasons.files import FileReason

SEPARATORS = ",\t;|"
HEADER_WITHIN_LINES = 30
BLOCK_CHARACTERS = 1 << 25
BLOCK_CELLS = 1 << 23
TOTALS = r"(?i)\s*(?:grand )?totals?:?\s*"

# For each column that a header must have, the names that it may have.
Required = Sequence[Sequence[str]]

csv.field_size_limit(MAX_LINE_BYTES)


class _Header(NamedTuple):
    names: list[str]
    separator: str
    line: int  # 0 if the file has none


@dataclass
class Block:
    """Some rows of a file. The index counts its lines, or its rows, from 1."""

    cells: pd.DataFrame
    file: str
    counts: str = "row"
    separator: str = ""
    # What has been seen of each column, which all the blocks of a file share.
    so_far: Counter[tuple[str, str]] = field(default_factory=Counter)
    # For blocks that are not in the file's order: errors that later ones may overturn, by row.
    postponed: dict[int, InputError] | None = None

    @property
    def locations(self) -> str:
        return f"{self.file} {self.counts}"

    def row_locations(self) -> pd.Series:
        return f"{self.locations} " + self.cells.index.to_series().astype("str")

    def count(self, audit: Audit, outcome: str, reason: str, mask: Any, unit: str = "rows") -> None:
        """Enter the rows under `mask` in the audit."""
        rows = self.cells.index[np.asarray(mask)]
        if len(rows):
            audit.add_rows(outcome, reason, rows, self.locations, unit)


def plain_name(name: object) -> str:
    """A column's name without regard to letter case, spaces or hyphens."""
    return re.sub(r"[\s-]+", "_", str(name).strip().lower())


def numbered(frame: pd.DataFrame, file: str) -> Block:
    return Block(frame.set_axis(pd.RangeIndex(1, len(frame) + 1)), file)


def block_rows(columns: int) -> int:
    return max(1, BLOCK_CELLS // max(1, columns))


def in_sequence(frames: Iterable[pd.DataFrame], file: str) -> Iterator[Block]:
    """The frames as the blocks of one file."""
    row, so_far = 1, Counter[tuple[str, str]]()
    for cells in frames:
        if len(cells):
            yield Block(cells.set_axis(pd.RangeIndex(row, row + len(cells))), file, so_far=so_far)
        row += len(cells)


def _cells(line: str, separator: str) -> list[str]:
    row = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in row]


def _has(names: Iterable[str], required: Required) -> bool:
    plain = set(map(plain_name, names))
    return all(plain.intersection(choices) for choices in required)


def _find_header(lines: list[str], required: Required, file: str) -> _Header:
    for number, line in enumerate(lines, 1):
        for separator in sorted(SEPARATORS, key=line.count, reverse=True):
            if _has(names := _cells(line, separator), required):
                return _Header(names, separator, number)
    raise InputError(
        file,
        f"has no header with the columns {', '.join(choices[0] for choices in required)} "
        f"in its first {HEADER_WITHIN_LINES} lines",
        "Name your own columns under `columns`, set `format`, or leave the file or sheet out "
        "with `include`",
    )


def _own_header(lines: list[str], names: list[str]) -> _Header:
    """For a file whose columns are stated: its first line of that width, unless it has a number."""
    for (number, line), separator in product(enumerate(lines, 1), SEPARATORS):
        if len(own := _cells(line, separator)) == len(names):
            if any(cell[:1].isdigit() for cell in own):
                return _Header(names, separator, 0)
            if all(own):
                return _Header(own, separator, number)
    return _Header(names, ",", 0)


def _text_blocks(first: str, text: IO[str]) -> Iterator[str]:
    """Pieces that end between rows, not inside a quoted cell."""
    while block := first + text.read(BLOCK_CHARACTERS):
        block += text.readline()
        quotes = block.count('"')
        rest, size = [], 0
        while quotes % 2 and size < MAX_LINE_BYTES and (line := text.readline()):
            rest.append(line)
            size, quotes = size + len(line), quotes + line.count('"')
        first = ""
        yield block + "".join(rest)


def _split(text: str, separator: str, width: int) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    """The cells, the line (from 0) on which each row starts, and the lines of ragged rows."""
    names = [str(position) for position in range(width)]
    if '"' not in text:
        try:
            table = pyarrow.csv.read_csv(
                io.BytesIO(text.encode()),
                pyarrow.csv.ReadOptions(column_names=names, use_threads=False),
                pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
                pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
            )
            return table.to_pandas(), np.arange(len(table)), np.array([], int)
        except pa.ArrowInvalid:
            pass  # The slower reader below finds the ragged rows.
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    rows, lines, ragged, line = [], [], [], 0
    try:
        for row in reader:
            if len(row) >= width and not any(row[width:]):
                rows.append(row[:width])
                lines.append(line)
            elif any(cell.strip() for cell in row):
                ragged.append(line)
            line = reader.line_num
    except csv.Error as error:
        raise ValueError(line, error) from error
    return pd.DataFrame(rows, columns=names, dtype="str"), np.array(lines, int), np.array(ragged)


def _repeated_headers(
    block: Block, rows: pd.DataFrame, names: list[str], required: Required
) -> pd.Index:
    """The lines of those `rows` that repeat the header. Stops at a header that differs."""
    rows, names = rows.map(plain_name), [plain_name(name) for name in names]
    words = set(names) - {""}
    named = rows.isin(words).sum(axis=1)
    repeated = (rows == names).all(axis=1)
    for line, *row in rows[~repeated & (named >= max(2, len(words) / 2))].itertuples():
        if _has(row, required):
            raise InputError(
                f"{block.locations} {line}",
                "is a second header, with other columns or in another order",
                "Split the file there",
            )
    return rows.index[repeated]


def _rows_of_data(block: Block, names: list[str], required: Required, audit: Audit) -> pd.DataFrame:
    """The cells without empty rows, repeated headers and totals."""
    cells = block.cells
    first = cells["0"].str.strip()
    empty = (first == "").to_numpy(copy=True)
    for position in cells:
        if empty.any():
            empty &= (cells[position].str.strip() == "").to_numpy()
    # Another header has one of this one's names in its first column, or in one that is required.
    words, repeated = {name.lower() for name in names} - {""}, np.zeros(len(cells), bool)
    for position, name in zip(cells, names, strict=False):
        if position == "0" or any(_has([name], [choices]) for choices in required):
            repeated |= cells[position].str.strip().str.lower().isin(words).to_numpy()
    if repeated.any():
        repeated = cells.index.isin(_repeated_headers(block, cells[repeated], names, required))
    block.count(audit, "dropped", FileReason.REPEATED_HEADER, repeated, "lines")
    total = first.str.fullmatch(TOTALS).to_numpy()
    block.count(audit, "dropped", FileReason.TOTALS, total)
    return cells[~(empty | repeated | total)]


def delimited(
    member: Member, audit: Audit, required: Required, names: list[str] | None = None
) -> Iterator[Block]:
    """The rows of CSV and the like. `names` stand in for the header, if the file has one."""
    text, file = open_text(member), member.name
    lines = list(islice(text, HEADER_WITHIN_LINES))
    own, separator, number = (
        _own_header(lines, names) if names else _find_header(lines, required, file)
    )
    above = sum(bool(line.strip(SEPARATORS + " \n")) for line in lines[:number][:-1])
    audit.add("dropped", FileReason.ABOVE_HEADER, above, f"{file} line 1", "lines")
    line, so_far = number + 1, Counter[tuple[str, str]]()
    for piece in _text_blocks("".join(lines[number:]), text):
        first, line = line, line + piece.count("\n")
        if piece.isspace():
            continue
        try:
            cells, starts, ragged = _split(piece, separator, len(own))
        except ValueError as error:
            raise InputError(
                f"{file} line {first + error.args[0]}",
                f"has broken quoting ({error.args[1]})",
                "Close the quotation mark, and double those inside a cell",
            ) from error
        if len(ragged):
            reason = FileReason.RAGGED
            audit.add("rejected", reason, len(ragged), f"{file} line {first + ragged[0]}")
        block = Block(cells.set_axis(first + starts), file, "line", separator, so_far)
        block.cells = _rows_of_data(block, own, required, audit).set_axis(names or own, axis=1)
        if piece[-1] not in '\n"' and line in block.cells.index:
            name = block.cells.columns[-1]
            block.cells = without_cut_value(block.cells, name, f"{file} line {line}", audit)
        if len(block.cells):
            yield block


def _json(member: Member) -> pd.DataFrame:
    content, shared = load_json(member), {}
    if isinstance(content, dict) and isinstance(content.get("data"), list):
        shared = {name: value for name, value in content.items() if name == "job_id"}
        content = content["data"]
    elif isinstance(content, dict) and [type(value) for value in content.values()] == [list]:
        content = next(iter(content.values()))  # Such as {"jobs": [...]}
    records = [content] if isinstance(content, dict) else content
    if not isinstance(records, list) or not all(
        isinstance(record, dict) and not any(isinstance(v, dict) for v in record.values())
        for record in records
    ):
        raise InputError(
            member.name, "is not a list of flat records", 'Export it with orient="records"'
        )
    return pd.DataFrame([shared | record for record in records])


def blocks(member: Member, audit: Audit, required: Required) -> Iterator[Block]:
    """The file's rows, in blocks that each have some.

    In text, the header is the first line with one of each of `required`.
    """
    if member.content is Content.PARQUET:
        return in_sequence(parquet.frames(member, block_rows), member.name)
    if member.is_structured:
        return in_sequence([_json(member)], member.name)
    return delimited(member, audit, required)
