"""Writes and reads a table of results, and holds it to its declaration."""

from collections.abc import Iterable
from io import BytesIO

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from headroom.io.csv import read_csv, write_csv
from headroom.io.files import PathLike, require_columns
from headroom.schema.table import Column, Table, Type

# Rounding can carry a sum of shares this far past its bound.
SLACK = 1e-9
_NUMBERS = ("integer", "floating", "mixed-integer-float")
_DTYPES = {
    Type.TEXT: ("string", "categorical"),
    Type.INTEGER: _NUMBERS,
    Type.NUMBER: _NUMBERS,
    Type.FLAG: ("boolean",),
    Type.TIME: ("datetime64",),
}
# Among a table's further columns, these name things, and so are text even if they are digits.
_IDENTIFIERS = ("job_id", "user", "account", "cluster", "partition", "qos", "name", "node", "gpu")


class SchemaError(Exception):
    """A step made a table that its declaration does not allow: a fault in Headroom."""


def _fault(values: pd.Series, column: Column) -> str | None:
    cells = values.to_numpy() if isinstance(values.dtype, np.dtype) else values.array
    known = cells[~pd.isna(cells)]
    if not len(known):
        return None
    if (found := infer_dtype(known)) not in _DTYPES[column.type]:
        return f"holds {found} values, not {column.type}"
    if column.type in (Type.INTEGER, Type.NUMBER):
        numbers = np.asarray(known, float)
        wrong = (numbers < column.low - SLACK) | (numbers > column.high + SLACK)
        if column.type is Type.INTEGER:
            wrong |= np.isinf(numbers) | (numbers != np.floor(numbers))
        if wrong.any():
            bounds = f"{column.type} from {column.low:g} to {column.high:g}"
            return f"has {numbers[wrong][0]}, which is no {bounds}"
    return None


def conformed(frame: pd.DataFrame, table: Table) -> pd.DataFrame:
    """The frame with its columns in the declared order, if it fits the declaration.

    A frame with no rows needs no columns. With further columns, the frame's own order stays.
    """
    if not len(frame) and not {*table.names} <= {*frame}:
        frame = pd.DataFrame(columns=table.names)
    declared = {column.name: column for column in table.columns}
    faults = {name: "is missing" for name in table.names if name not in frame}
    if not table.further:
        faults |= {name: "is not declared" for name in frame if name not in declared}
    present = [name for name in declared if name in frame]
    faults |= {name: fault for name in present if (fault := _fault(frame[name], declared[name]))}
    if faults:
        listed = "; ".join(f"`{name}` {fault}" for name, fault in faults.items())
        raise SchemaError(f"The table {table.name} breaks its declaration in schema/: {listed}")
    return frame if table.further else frame[present]


def write_table(frame: pd.DataFrame, table: Table, path: PathLike, synthetic: bool) -> None:
    write_csv(conformed(frame, table), path, synthetic)


def read_table(table: Table, path: PathLike, content: bytes | None = None) -> pd.DataFrame:
    """Refuses a file that lacks a column, unless an earlier release did not write that one.

    `content` is a part of the file, to read in place of the whole.
    """
    text = [column.name for column in table.columns if column.type is Type.TEXT]
    file = path if content is None else BytesIO(content)
    frame = read_csv(file, [*text, *(_IDENTIFIERS if table.further else ())])
    new = [column.name for column in table.columns if column.new]
    require_columns((name for name in table.names if name not in new), frame, path)
    return frame


def stacked(frames: Iterable[pd.DataFrame], columns: list[str]) -> pd.DataFrame:
    """Frames with `columns` as one, which has them even with no row."""
    filled = [frame[columns] for frame in frames if len(frame)]
    return pd.concat(filled, ignore_index=True) if filled else pd.DataFrame(columns=columns)
