"""A day's results on disk: a folder that is there whole or not at all, with a file for each table.

The files are Arrow's own, since opening a year of small Parquet files takes seconds.
"""

import shutil
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path

import pandas as pd
import pyarrow as pa

from headroom.io.errors import InputError
from headroom.io.files import MAKE_AGAIN, PARTIAL, PathLike, open_arrow, partial_path, stamped


def _table(frame: pd.DataFrame) -> pa.Table:
    """With hundreds of columns, this is quicker than pandas' own conversion."""
    labels, numbers = frame.select_dtypes(exclude="float"), frame.select_dtypes("float")
    columns = {name: pa.array(column) for name, column in labels.items()}
    for name, values in zip(numbers.columns.tolist(), numbers.to_numpy().T, strict=True):
        columns[name] = pa.array(values, pa.float64(), from_pandas=True)
    return pa.table(columns).select(frame.columns.tolist())


def _write(pieces: Iterable[pd.DataFrame], path: Path) -> None:
    with ExitStack() as stack:
        file = None
        for table in map(_table, pieces):
            file = file or stack.enter_context(pa.ipc.new_file(str(path), stamped(table.schema)))
            file.write_table(table)
            del table  # or two pieces would be held


def write_day(tables: Mapping[str, pd.DataFrame | Iterable[pd.DataFrame]], folder: Path) -> None:
    """A large table may come in pieces with the same columns."""
    partial = partial_path(folder)
    partial.mkdir(parents=True, exist_ok=True)
    for name, given in tables.items():
        _write([given] if isinstance(given, pd.DataFrame) else given, partial / f"{name}.arrow")
    shutil.rmtree(folder, ignore_errors=True)
    partial.rename(folder)


def read_day(folder: PathLike, name: str) -> pa.Table:
    """One of the day's tables."""
    if not (path := Path(folder, f"{name}.arrow")).exists():
        raise InputError(str(path), "is missing", MAKE_AGAIN)
    with open_arrow(path) as file:
        return file.read_all()


def remove_others(folder: Path, current: Iterable[PathLike]) -> None:
    """Frees what earlier inputs left in one of the workflow's own folders."""
    keep = {Path(path).name for path in current}
    for path in list(folder.glob("*")):
        if path.is_dir() and path.name not in keep:
            # Half a folder must not keep its name, in case those inputs come back.
            shutil.rmtree(path if PARTIAL in path.name else path.rename(partial_path(path)))
