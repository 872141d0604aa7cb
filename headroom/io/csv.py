"""CSV that is safe in a spreadsheet."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from headroom.io.digits import float_text
from headroom.io.files import PathLike, write_pieces, write_text

# The rows that are turned into text at a time.
CSV_ROWS = 20_000
# A spreadsheet runs a cell that starts like this, and may trim spaces or fold full-width signs
# first. Where it splits at semicolons or tabs, a cell can also start inside our text. Leading
# apostrophes count too, so that `read_csv` can undo the escape without doubt.
SIGN = r"[=+\-@\t\r\n\uff1d\uff0b\uff0d\uff20]"
FORMULA = re.compile(rf"^(?='* *{SIGN})|(?<=[;\t\r\n])(?='*\"*{SIGN})")
ESCAPED = re.compile(rf"^'(?='* *{SIGN})|(?<=[;\t\r\n])'(?='*\"*{SIGN})")
# FORMULA is slow to try at every position, and most text has no sign.
_HAS_SIGN = re.compile(SIGN)
_NEEDS_QUOTES = re.compile(r'[,"\r\n]')


def _cell(value: Any) -> str:
    if not isinstance(value, str):
        value = str(value)
    elif _HAS_SIGN.search(value):
        value = FORMULA.sub("'", value)
    return '"' + value.replace('"', '""') + '"' if _NEEDS_QUOTES.search(value) else value


def _iso(times: pd.DatetimeIndex) -> list[str]:
    utc = np.datetime_as_string(times.tz_convert(None).to_numpy("datetime64[ms]"))
    return [time.removesuffix(".000") + "Z" for time in utc.tolist()]


def _cells(column: pd.Series) -> pa.Array:
    """Each value as it stands in the file, and null for unknown."""
    if column.dtype.kind == "f":
        return float_text(column.to_numpy(float))
    if column.dtype == object:  # Here equal values may differ in their text, as 1 and True do.
        return pa.array(list(map(_cell, column.tolist())), pa.string(), column.isna().to_numpy())
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.astype("str")
    codes, distinct = column.factorize()
    if isinstance(column.dtype, pd.DatetimeTZDtype):
        text = _iso(distinct)
    else:
        values = distinct.astype("str") if column.dtype.kind in "mM" else distinct
        text = list(map(_cell, values.tolist()))
    return pa.array(text, pa.string()).take(pa.array(codes, mask=codes < 0))


def _lines(table: pd.DataFrame) -> Iterator[str]:
    # A row of one empty cell would pass for a blank line, which readers skip.
    alone = table.shape[1] == 1
    yield (",".join(map(_cell, table.columns)) or '""' * alone) + "\n"
    columns = [column for _, column in table.items()]
    for first in range(0, len(table) if columns else 0, CSV_ROWS):
        cells = (_cells(column.iloc[first : first + CSV_ROWS]) for column in columns)
        rows = pc.binary_join_element_wise(*cells, ",", null_handling="replace").to_pylist()
        yield "\n".join([row or '""' for row in rows] if alone else rows) + "\n"


def write_csv(frame: pd.DataFrame, path: PathLike, synthetic: bool = False) -> None:
    """A final table: times in UTC, unknown as empty, and text that cannot become a formula."""
    write_pieces(_lines(frame.assign(synthetic=True) if synthetic else frame), path)


def join_csv(files: Sequence[PathLike], columns: Sequence[str], path: PathLike) -> None:
    """Tables with one header as one, cell for cell. `columns` is the header if there are none."""
    texts = [Path(file).read_bytes().decode().partition("\n") for file in files]
    header = texts[0][0] if texts else ",".join(columns)
    if any(text[0] != header for text in texts):
        raise ValueError(f"{files} differ in their columns")
    write_text(header + "\n" + "".join(text[2] for text in texts), path)


def _unescaped(cell: Any) -> Any:
    return ESCAPED.sub("", cell) if isinstance(cell, str) and "'" in cell else cell


def _has_escapes(column: pd.Series) -> bool:
    if column.dtype != object:
        column = column[column.str.contains("'", regex=False)].drop_duplicates()
    return any(isinstance(cell, str) and _unescaped(cell) != cell for cell in column.tolist())


def read_csv(path: PathLike | BinaryIO, text: Iterable[str] = ()) -> pd.DataFrame:
    """A table that `write_csv` wrote. The columns in `text` stay text, even if they are digits."""
    frame = pd.read_csv(
        path, dtype=dict.fromkeys(text, "str"), keep_default_na=False, na_values=[""]
    )
    edited = {
        name: column.map(_unescaped).astype(column.dtype)
        for name, column in frame.select_dtypes(["object", "str"]).items()
        if _has_escapes(column)
    }
    return frame.assign(**edited).rename(columns=_unescaped)
