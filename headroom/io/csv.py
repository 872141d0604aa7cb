"""CSV that is safe in a spreadsheet."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pandas as pd

from headroom.io.files import PathLike, write_pieces, write_text

# The rows that are turned into text at a time.
CSV_ROWS = 50_000
# A spreadsheet runs a cell that starts like this, and may trim spaces or fold full-width signs
# first. Where it splits at semicolons or tabs, a cell can also start inside our text. Leading
# apostrophes count too, so that `read_csv` can undo the escape without doubt.
SIGN = r"[=+\-@\t\r\n\uff1d\uff0b\uff0d\uff20]"
FORMULA = re.compile(rf"^(?='* *{SIGN})|(?<=[;\t\r\n])(?='*\"*{SIGN})")
ESCAPED = re.compile(rf"^'(?='* *{SIGN})|(?<=[;\t\r\n])'(?='*\"*{SIGN})")


def _substitute(frame: pd.DataFrame, pattern: re.Pattern[str], new: str) -> pd.DataFrame:
    def edit(cell: Any) -> Any:
        return pattern.sub(new, cell) if isinstance(cell, str) else cell

    text = frame.select_dtypes(["object", "str", "category"])
    changing = [name for name in text if any(map(pattern.search, _distinct_text(text[name])))]
    edited = {name: text[name].map(edit).astype(text[name].dtype) for name in changing}
    return frame.assign(**edited).rename(columns=edit)


def _distinct_text(column: pd.Series) -> list[str]:
    cells = column if column.dtype == object else column.unique()
    return [cell for cell in cells.tolist() if isinstance(cell, str)]


def _iso(times: pd.Series) -> pd.Series:
    utc = times.dt.tz_convert(None).to_numpy("datetime64[ms]")
    text = pd.Series(np.datetime_as_string(utc), times.index, "str").mask(times.isna())
    return text.str.removesuffix(".000") + "Z"


def _lines(table: pd.DataFrame) -> Iterator[str]:
    for first in range(0, max(1, len(table)), CSV_ROWS):
        rows = table.iloc[first : first + CSV_ROWS]
        # Before Python 3.13, a cell with a carriage return is quoted only if rows end in one too.
        text = rows.to_csv(
            index=False, header=not first, float_format="%.15g", lineterminator="\r\n"
        )
        pieces = text.split('"')
        pieces[::2] = [unquoted.replace("\r\n", "\n") for unquoted in pieces[::2]]
        yield '"'.join(pieces)


def write_csv(frame: pd.DataFrame, path: PathLike, synthetic: bool = False) -> None:
    """A final table: times in UTC, unknown as empty, and text that cannot become a formula."""
    plain = frame.astype(dict.fromkeys(frame.select_dtypes("category"), "str"))
    times = {name: _iso(plain[name]) for name in plain.select_dtypes("datetimetz")}
    table = _substitute(plain, FORMULA, "'").assign(**times)
    write_pieces(_lines(table.assign(synthetic=True) if synthetic else table), path)


def join_csv(files: Sequence[PathLike], columns: Sequence[str], path: PathLike) -> None:
    """Tables with one header as one, cell for cell. `columns` is the header if there are none."""
    texts = [Path(file).read_bytes().decode().partition("\n") for file in files]
    header = texts[0][0] if texts else ",".join(columns)
    if any(text[0] != header for text in texts):
        raise ValueError(f"{files} differ in their columns")
    write_text(header + "\n" + "".join(text[2] for text in texts), path)


def read_csv(path: PathLike | BinaryIO, text: Iterable[str] = ()) -> pd.DataFrame:
    """A table that `write_csv` wrote. The columns in `text` stay text, even if they are digits."""
    frame = pd.read_csv(
        path, dtype=dict.fromkeys(text, "str"), keep_default_na=False, na_values=[""]
    )
    return _substitute(frame, ESCAPED, "")
