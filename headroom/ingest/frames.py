"""A data frame as a source, so that it meets the very readers and checks that a file does."""

import pandas as pd

from headroom.ingest.sources import Reading
from headroom.io.errors import InputError
from headroom.readers.formats import Formats
from headroom.settings.source import Source


def _plain(column: pd.Series) -> pd.Series:
    """In a type that Parquet holds. Mixed cells become text, which the readers parse."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.astype(object)
    column = column.infer_objects()
    return column.astype("str") if column.dtype == object else column


def use_frame(reading: Reading, formats: Formats, source: Source, frame: pd.DataFrame) -> None:
    """Makes `reading` take the frame for the source's files. A named index counts as columns."""
    if not isinstance(frame, pd.DataFrame):
        problem = f"is a {type(frame).__name__}, not a data frame"
        raise InputError(source.path, problem, "Give a data frame, as from pandas.read_csv")
    named = [name for name in frame.index.names if name is not None and name not in frame]
    table = frame.reset_index(named or None, drop=not named).reset_index(drop=True)
    table = table.set_axis([str(name) for name in table.columns], axis=1)
    for name in table.columns[table.columns.duplicated()]:
        raise InputError(source.path, f"has two columns {name}", "Rename one of them")
    plain = pd.DataFrame({name: _plain(column) for name, column in table.items()})
    reading.use(formats, source, {source.path: plain.to_parquet(index=False, compression=None)})
