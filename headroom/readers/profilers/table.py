"""A plain table of runs, under our column names or a `columns` map."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from headroom.io.audit import Audit
from headroom.readers.archive import Member
from headroom.readers.columns import Columns, table_columns
from headroom.readers.formats import Format, register
from headroom.readers.magic import Content
from headroom.readers.profilers import FORMATS, RUNTIME_HEADER
from headroom.schema.metrics import DEFAULT_AXES, RUN_LABELS
from headroom.schema.parallelism import PARALLEL_AXES
from headroom.schema.reasons.profilers import RunReason
from headroom.settings.source import Source


def run_frame(columns: Columns) -> pd.DataFrame:
    """The usable executions of a block: labels as text, and every numeric column."""
    columns.require("application", "runtime_s")
    others = [name for name in columns.cells if name not in RUN_LABELS]
    numeric = [name for name in others if name == "runtime_s" or columns.looks_numeric(name)]
    columns.settle_decimal_mark(numeric)
    runs = pd.DataFrame({name: columns.text(name) for name in RUN_LABELS})
    for name in others:
        ours = name in ("runtime_s", *DEFAULT_AXES, *PARALLEL_AXES)
        values = columns.number(name) if name in numeric else columns.text(name)
        if name in numeric:
            columns.reject(np.isinf(values), RunReason.INFINITE.format(name=name))
        runs[name if ours else columns.spelling.get(name, name)] = values
    runs["source"] = columns.block.row_locations()
    columns.reject(runs["application"].isna(), RunReason.NO_APPLICATION)
    columns.reject(~(runs["runtime_s"] > 0), RunReason.BAD_RUNTIME)
    return runs[~columns.rejected]


@register(FORMATS, "table")
class RunTable(Format):
    @classmethod
    def recognise(cls, member: Member, source: Source) -> int:
        if source.columns or member.content is Content.PARQUET:
            return 90
        has_ending = re.search(r"(?i)\.[ct]sv(\.\w+)?$", member.name)
        return 10 if has_ending or member.is_structured or RUNTIME_HEADER.search(member.text) else 0

    def read(self, member: Member, source: Source, audit: Audit) -> Iterator[pd.DataFrame]:
        for columns in table_columns(member, source, audit, "application", "runtime_s"):
            yield run_frame(columns)
