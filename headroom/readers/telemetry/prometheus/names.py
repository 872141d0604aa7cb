"""Which metric each name of a series is, where that depends on the node's other series."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

import pandas as pd

from headroom.io.audit import Audit
from headroom.readers.fields import (
    AMD,
    FIELDS,
    IN_BASE_UNITS,
    JOB_EXPORTER_DCGM,
    JOB_EXPORTER_EITHER,
    UTIL_RATIO,
    Field,
)
from headroom.readers.numbers import parse_numbers
from headroom.readers.samples import BLANK_INT32, metric_name, refuse_fractions
from headroom.readers.telemetry.prometheus.table import Table
from headroom.readers.telemetry.prometheus.tables import AMD_PREFIX
from headroom.schema.metrics import SHARES
from headroom.schema.reasons.telemetry import TelemetryReason
from headroom.settings.source import Source, TheirColumn

Tables = dict[str, Table]


class Named(NamedTuple):
    name: str
    field: Field
    table: Table
    is_amd: bool = False


def stated_unit(name: str, metric: str, source: Source) -> TheirColumn | None:
    """The entry of `columns` that gives this series' unit."""
    entry = source.columns.get(metric)
    if isinstance(entry, TheirColumn) and (entry.name or name).lower() in (name.lower(), metric):
        return entry.replace(name=metric) if entry.unit else None
    return None


def _field(name: str, source: Source) -> Field:
    short = re.sub(r"(?i)^(DCGM_FI_(DEV_|PROF_)?|dcgm_|nvidia_gpu_)", "", name)
    field = FIELDS.get(name.lower()) or Field(metric_name(short))
    for ours, theirs in source.their_names.items():
        if theirs.lower() == name.lower() and ours != field.metric:
            both_shares = ours in SHARES and field.metric in SHARES
            return Field(ours, field.factor if both_shares else 1)
    return field


def _nodes_with(tables: Tables, has: Callable[[str], bool]) -> set[str]:
    return set().union(*(table.nodes() for name, table in tables.items() if has(name.lower())))


def _of_amd(tables: Tables, file: str, audit: Audit) -> Iterator[Named]:
    """A node takes each metric from the first name that has it. A sensor that it lacks gives 0."""
    settled: dict[str, set[str]] = {}
    for name, field in AMD.items():
        if (table := tables.get(AMD_PREFIX + name)) is None:
            continue
        if field.metric in SHARES or field.metric.endswith("_mib"):
            nodes = table.nodes()
        else:
            positive = (cells["node"][parse_numbers(cells["value"]) > 0] for cells in table)
            nodes = {node for some in positive for node in some.unique()}
        earlier = settled.setdefault(field.metric, set())
        used, spare = table.split(nodes - earlier)
        audit.add("dropped", TelemetryReason.SPARE_SENSOR.format(name=name), spare.selected, file)
        earlier.update(nodes)
        yield Named(name, field, used, is_amd=True)


def _refuse_fractions(table: Table, file: str, name: str, metric: str) -> None:
    """The largest whole value and the largest fraction of each batch stand for the rest."""
    largest = []
    for cells in table:
        values = parse_numbers(cells["value"])
        values = values[values < BLANK_INT32]
        largest += values.groupby(values % 1 > 0).max().tolist()
    refuse_fractions(pd.Series(largest, dtype=float), file, name, metric)


def named_tables(tables: Tables, file: str, source: Source, audit: Audit) -> Iterator[Named]:
    in_base_units = _nodes_with(tables, IN_BASE_UNITS.__contains__)
    with_dcgm = _nodes_with(tables, JOB_EXPORTER_DCGM.__contains__)
    stated = {name.lower() for name in source.their_names.values()}
    yield from _of_amd(tables, file, audit)
    for name, table in tables.items():
        if name.startswith(AMD_PREFIX):
            continue
        field, remark = _field(name, source), None
        if name.lower() == UTIL_RATIO:
            newer, table = table.split(in_base_units)
            yield Named(name, Field(field.metric), newer)
            if not stated_unit(name, field.metric, source):
                remark = TelemetryReason.TAKEN_AS_PERCENT
                _refuse_fractions(table, file, name, field.metric)
        elif name.lower() in JOB_EXPORTER_EITHER.keys() - stated:
            (from_dcgm, table), remark = table.split(with_dcgm), TelemetryReason.TAKEN_AS_NVML
            yield Named(name, JOB_EXPORTER_EITHER[name.lower()], from_dcgm)
        if remark and table.batches:
            audit.add("read", remark.format(name=name, metric=field.metric), 1, file, "files")
        yield Named(name, field, table)
