"""Joins the days' tables into one, holding one large day in memory at a time."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from headroom.features.sample_audit import STORED, example
from headroom.io.audit import combine
from headroom.io.days import read_day
from headroom.io.files import PathLike, replacing, stamped

# With 408 features, this many rows take 107 MB.
ROWS_AT_ONCE = 1 << 15
TEXT = pa.large_string()
_JOB = {"job_id": TEXT, "start": pa.timestamp("ms", "UTC"), "attempt": TEXT}
# The columns that each table has even when there is no telemetry.
LABELS: dict[str, Mapping[str, pa.DataType]] = {
    "features": _JOB | {"node": TEXT, "gpu": TEXT, "cluster": TEXT},
    "imbalance": _JOB | {"metric": TEXT, "cluster": TEXT},
    "summary": {"attempt": TEXT, "model_seen": TEXT, "doubtful": TEXT}
    | {"card_shared": pa.bool_(), "is_mig": pa.bool_()},
}


def _joined(tables: deque[pa.Table]) -> Iterator[pa.Table]:
    """Takes the tables, and gives small neighbours as one: each has a cost for each column."""
    while tables:
        some = [tables.popleft()]
        rows, schema = len(some[0]), some[0].schema
        while tables and (rows := rows + len(tables[0])) <= ROWS_AT_ONCE:
            if tables[0].schema != schema:
                break
            some.append(tables.popleft())
        yield pa.concat_tables(some).combine_chunks() if len(some) > 1 else some[0]


def _conformed(table: pa.Table, schema: pa.Schema) -> pa.Table:
    present = dict(zip(table.column_names, table.columns, strict=True))
    columns = [present.get(field.name, pa.nulls(len(table))) for field in schema]
    return pa.table(columns, schema=schema)  # This casts them.


def merge_days(name: str, days: Sequence[PathLike], output: PathLike, synthetic: bool) -> None:
    """A metric that some days lack is unknown on those."""
    tables = deque(read_day(day, name) for day in days)
    schemas = (schema for schema, _ in groupby(table.schema for table in tables))
    names = dict.fromkeys(column for schema in schemas for column in schema.names)
    numbers = [column for column in names if column not in LABELS[name]]
    if name == "features":
        numbers.sort(key=lambda column: column.partition("__")[0])
    kinds = {**LABELS[name], **dict.fromkeys(numbers, pa.float64())}
    if "cluster" in kinds:  # Last, so that the other columns keep their positions.
        kinds["cluster"] = kinds.pop("cluster")
    schema = stamped(pa.schema(kinds), synthetic)
    # Numbers seldom repeat, and looking for repeats or extremes would take most of the time.
    labels = list(LABELS[name])
    with (
        replacing(output) as partial,
        pq.ParquetWriter(partial, schema, use_dictionary=labels, write_statistics=labels) as writer,
    ):
        for table in filter(len, _joined(tables)):
            writer.write_table(_conformed(table, schema), ROWS_AT_ONCE)


def merge_audits(
    days: Sequence[PathLike], members: Sequence[Sequence[str]] | None = None
) -> pd.DataFrame:
    """`members` are the files of each day's parts, in case they were renamed since."""
    rows = []
    for number, day in enumerate(days):
        for row in read_day(day, "audit").to_pylist():
            if members and row["part"] >= 0:
                row["example"] = example(members[number][row["part"]], row["sample"])
            rows.append(row)
    return combine([pd.DataFrame(rows, columns=list(STORED)).astype(STORED)])
