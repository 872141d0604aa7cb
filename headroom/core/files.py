"""The stored formats: versioned Parquet and JSON, and CSV that is safe in a spreadsheet."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import yaml

from headroom.core.errors import InputError

FORMAT_VERSION = 1
VERSION_KEY = "headroom_format"
# A file that is being written is called `.<process>.partial.<name>`.
PARTIAL = ".partial."

# The rows that are turned into text at a time.
CSV_ROWS = 50_000

PathLike = str | os.PathLike[str]

# A spreadsheet runs a cell that starts like this, and may trim spaces or fold full-width signs
# first. Where it splits at semicolons or tabs, a cell can also start inside our text. Leading
# apostrophes count too, so that `read_csv` can undo the escape without doubt.
SIGN = r"[=+\-@\t\r\n\uff1d\uff0b\uff0d\uff20]"
FORMULA = re.compile(rf"^(?='* *{SIGN})|(?<=[;\t\r\n])(?='*\"*{SIGN})")
ESCAPED = re.compile(rf"^'(?='* *{SIGN})|(?<=[;\t\r\n])'(?='*\"*{SIGN})")

# Names that stay text even when they look like numbers.
TEXT_COLUMNS = (
    *("job_id", "user", "account", "cluster", "partition", "qos", "name", "node", "gpu"),
    *("application", "family", "group", "machine", "counter_set", "task", "rung"),
    *("baseline_rung", "period", "source", "example", "gpu_model"),
    *("train_machine", "test_machine", "feature", "row"),
)


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """A temporary path that becomes `path` only if the block succeeds."""
    final = Path(path)
    final.parent.mkdir(parents=True, exist_ok=True)
    partial = final.with_name(f".{os.getpid()}{PARTIAL}{final.name}")
    try:
        yield partial
        partial.replace(final)
    finally:
        partial.unlink(missing_ok=True)


def _check_version(version: int, path: PathLike) -> None:
    if version > FORMAT_VERSION:
        raise InputError(
            str(path),
            f"has format version {version}, and this Headroom reads up to {FORMAT_VERSION}",
            "Upgrade Headroom",
        )


def stamped(schema: pa.Schema, synthetic: bool = False) -> pa.Schema:
    """The schema with the format's version, and the mark of synthetic data."""
    marks = {VERSION_KEY: str(FORMAT_VERSION), "synthetic": json.dumps(synthetic)}
    return schema.with_metadata(marks)


def write_parquet(frame: pd.DataFrame, path: PathLike, synthetic: bool = False) -> None:
    table = pa.Table.from_pandas(frame, preserve_index=False)
    with replacing(path) as partial:
        pq.write_table(table.cast(stamped(table.schema, synthetic)), partial)


@contextmanager
def open_parquet(path: PathLike, **options: Any) -> Iterator[pq.ParquetFile]:
    """Refuses a damaged file, or one of a later version."""
    try:
        opened = pq.ParquetFile(path, **options)
    except pa.ArrowInvalid as error:
        cure = "Delete the data set's folder in results/, and run the same command again"
        raise InputError(str(path), "is cut short or damaged", cure) from error
    with opened as file:
        _check_version(int((file.schema_arrow.metadata or {}).get(VERSION_KEY.encode(), 1)), path)
        yield file


def read_parquet(path: PathLike, columns: Sequence[str] | None = None) -> pd.DataFrame:
    """The stored table; of `columns`, those that it has."""
    with open_parquet(path) as file:
        names = file.schema_arrow.names
        wanted = None if columns is None else [name for name in columns if name in names]
        return file.read(wanted).to_pandas()


def _write_pieces(pieces: Iterable[str], path: PathLike) -> None:
    with replacing(path) as partial, partial.open("w", encoding="utf-8") as file:
        file.writelines(pieces)
        # Unlike Parquet, text that a power cut has shortened would still open.
        file.flush()
        os.fsync(file.fileno())


def write_text(text: str, path: PathLike) -> None:
    _write_pieces([text], path)


def write_json(content: dict[str, Any], path: PathLike) -> None:
    versioned = {VERSION_KEY: FORMAT_VERSION, **content}
    write_text(json.dumps(versioned, indent=1, allow_nan=False) + "\n", path)


def read_json(path: PathLike) -> dict[str, Any]:
    content = json.loads(Path(path).read_text(encoding="utf-8"))
    _check_version(content.pop(VERSION_KEY, 1), path)
    return content


def read_yaml(path: PathLike) -> Any:
    return yaml.safe_load(Path(path).read_text(encoding="utf-8"))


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
    _write_pieces(_lines(table.assign(synthetic=True) if synthetic else table), path)


def join_csv(files: Sequence[PathLike], columns: Sequence[str], path: PathLike) -> None:
    """Tables with one header as one, cell for cell. `columns` is the header if there are none."""
    texts = [Path(file).read_bytes().decode().partition("\n") for file in files]
    header = texts[0][0] if texts else ",".join(columns)
    if any(text[0] != header for text in texts):
        raise ValueError(f"{files} differ in their columns")
    write_text(header + "\n" + "".join(text[2] for text in texts), path)


def stacked(tables: Iterable[pd.DataFrame], columns: Sequence[str]) -> pd.DataFrame:
    """Tables with `columns` as one, which has them even with no row."""
    filled = [table[list(columns)] for table in tables if len(table)]
    return pd.concat(filled, ignore_index=True) if filled else pd.DataFrame(columns=columns)


def read_csv(path: PathLike) -> pd.DataFrame:
    """A table that `write_csv` wrote, with its text as it was."""
    frame = pd.read_csv(
        path, dtype=dict.fromkeys(TEXT_COLUMNS, "str"), keep_default_na=False, na_values=[""]
    )
    return _substitute(frame, ESCAPED, "")
