"""Records in blocks of a size that is cheap to convert: a part of a large file, or many small ones.

A row's index is its line, plus `FILE_STEP` for each file before its own.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from headroom.io.audit import Audit
from headroom.readers.hosts import count_hosts
from headroom.readers.job_records import LISTED_NODES_PER_ROW, TIMES
from headroom.readers.jobs.sacct.fields import RENAMED
from headroom.readers.jobs.sacct.lines import LINE, joined
from headroom.readers.tabular import Block, plain_name
from headroom.settings.source import Source

BLOCK_ROWS = 60_000
FILE_STEP = 1 << 32


def file_numbers(index: pd.Index) -> np.ndarray:
    return index.to_numpy() // FILE_STEP


@dataclass
class Records(Block):
    """Jobs and steps, with sacct's column names in lower case."""

    def locate(self, index: pd.Index) -> pd.Series:
        """The locations of these rows, which may be of an earlier block."""
        return f"{self.locations} " + index.to_series().astype("str")

    def row_locations(self) -> pd.Series:
        return self.locate(self.cells.index)

    def mark(self, audit: Audit, outcome: str, reason: str, rows: pd.Index, unit: str) -> None:
        if len(rows):
            audit.add(outcome, reason, len(rows), self.locate(pd.Index([rows.min()])).item(), unit)

    def count(self, audit: Audit, outcome: str, reason: str, mask: Any, unit: str = "rows") -> None:
        self.mark(audit, outcome, reason, self.cells.index[np.asarray(mask)], unit)


@dataclass
class Lines(Records):
    files: Sequence[str] = ()

    def locate(self, index: pd.Index) -> pd.Series:
        files, lines = np.divmod(index.to_numpy(), FILE_STEP)
        parts = pa.array(self.files).take(files), pc.cast(lines, pa.string())
        return pd.Series(pc.binary_join_element_wise(*parts, " line "), index, dtype="str")


def as_block(files: Sequence[tuple[str, pa.Table]]) -> Lines:
    """The records of these files, which have the same columns."""
    names, tables = zip(*files, strict=True)
    table = pa.concat_tables(tables).combine_chunks()
    numbers = np.repeat(np.arange(len(tables)), list(map(len, tables)))
    index = pd.Index(numbers * FILE_STEP + table[LINE].to_numpy())
    return Lines(
        table.drop_columns(LINE).to_pandas().set_axis(index), names[0], "line", files=names
    )


def _has(table: pa.Table, name: str, pattern: str) -> bool:
    return bool(pc.any(pc.match_substring_regex(table[name], pattern)).as_py())


def _stands_alone(table: pa.Table, source: Source) -> bool:
    """Whether each cell can be read without the rest of its file.

    A whole file decides whether ids such as 12.0 are steps, whether a date has the day first,
    whether shares are in percent, and whether a column that the source names is missing.
    """
    names = set(table.column_names)
    named = set(map(plain_name, source.their_names.values()))
    return (
        source.columns.keys() <= {"application", "family"}
        and named <= {RENAMED.get(name, name) for name in names}
        and not any(name.endswith(("_mean", "_max")) for name in names)
        and all(_has(table, name, r"^[\d_+]+$") for name in names & {"jobid", "jobidraw"})
        and not any(_has(table, name, r"^\D*\d\d?[./-]\d") for name in names & {*TIMES})
    )


def can_share_block(table: pa.Table, source: Source) -> bool:
    """For a whole file. The limit on listed nodes is for each file too."""
    lists = table["nodelist"].to_pylist() if "nodelist" in table.column_names else []
    listed = sum(count_hosts(text.strip()) or 0 for text in filter(None, lists))
    return listed <= LISTED_NODES_PER_ROW * len(table) and _stands_alone(table, source)


def _gathered(tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
    some: list[pa.Table] = []
    for table in tables:
        if sum(map(len, some)) >= BLOCK_ROWS:
            yield joined(some)
            some = []
        some.append(table)
    if some:
        yield joined(some)


def in_blocks(tables: Iterable[pa.Table], source: Source) -> Iterator[pa.Table]:
    """A file's records, each block with the columns of the earlier ones as well.

    A block that cannot be read alone is joined with the one before it and with all that follow.
    """
    blocks = _gathered(tables)
    if (held := next(blocks, None)) is None:
        return
    for block in blocks:
        block = joined([held.slice(0, 0), block])
        if not (_stands_alone(held, source) and _stands_alone(block, source)):
            held = joined([held, block, *blocks])
            break
        yield held
        held = block
    yield held
