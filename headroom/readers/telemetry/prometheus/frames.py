"""From a name's table to frames of samples, a batch at a time."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from operator import itemgetter

import numpy as np
import pandas as pd
import pyarrow as pa

from headroom.io.audit import Audit
from headroom.io.errors import InputError
from headroom.readers.columns import Columns
from headroom.readers.numbers import is_text
from headroom.readers.samples import is_mostly_percent, sample_frame
from headroom.readers.tabular import Block
from headroom.readers.telemetry.prometheus import sharing
from headroom.readers.telemetry.prometheus.clocks import Clock, JobSeries
from headroom.readers.telemetry.prometheus.names import Named, stated_unit
from headroom.readers.telemetry.prometheus.table import Table, epoch_ms
from headroom.schema.metrics import OF_THE_BOARD
from headroom.schema.reasons.telemetry import TelemetryReason
from headroom.settings.source import Source

USED, FREE = "gpu_mem_used_mib", "gpu_mem_free_mib"


class _InRowOrder(Audit):
    """Holds a table's counts back, so that each example is its first row in any batch."""

    def __init__(self, source: str) -> None:
        super().__init__(source)
        self._entries: dict[tuple[str, str, str], list[tuple[int, str, int]]] = {}
        self._cells: dict[str, list[tuple[int, object]]] = {}
        self._row = 0

    def add(self, outcome: str, reason: str, count: int, example: str, unit: str = "rows") -> None:
        self._row = int(last) if (last := example.rpartition(" ")[2]).isdecimal() else 0
        self._entries.setdefault((outcome, reason, unit), []).append((self._row, example, count))

    def quote(self, reason: str, cell: object) -> None:
        self._cells.setdefault(reason, []).append((self._row, cell))

    def enter_in(self, audit: Audit) -> None:
        for (outcome, reason, unit), entries in self._entries.items():
            for _, example, count in sorted(entries, key=itemgetter(0)):
                audit.add(outcome, reason, count, example, unit)
        for reason, cells in self._cells.items():
            audit.quote(reason, min(cells, key=itemgetter(0))[1])


@dataclass
class _File:
    """What a file's tables need of each other. `used` has its series of used memory."""

    name: str
    jobs: list[JobSeries]
    used: list[Table]
    may_clash: bool

    def _units_by_pod(self, batch: int) -> set[int]:
        tables = [table for table in self.used if batch in table.batches and table.has("pod")]
        return set().union(*(sharing.units_by_pod(table.cells(batch)) for table in tables))

    def _placed(self, named: Named, clock: Clock | None, audit: Audit) -> Iterator[Block]:
        """Each batch's points with their jobs, and at their final times."""
        so_far = Counter[tuple[str, str]]()
        for batch in named.table.batches:
            cells = named.table.cells(batch)
            for jobs in self.jobs:
                cells = jobs.labelled(cells, batch)
            cells = clock.moved(cells, batch) if clock else cells
            block = Block(cells, self.name, f"{named.name} sample", so_far=so_far)
            if named.field.metric == FREE and (units := self._units_by_pod(batch)):
                shared = cells["unit"].isin(units) & sharing.is_shared_by_jobs(cells)
                sharing.drop(block, shared, TelemetryReason.FREE_OF_THE_CARD, audit)
            yield block

    def blocks(self, named: Named, audit: Audit) -> Iterator[Block]:
        """For each batch, one row for each device, job and moment."""
        table, metric, clock, clash = named.table, named.field.metric, None, None
        if metric.startswith("gpu_mem_") and metric != USED and self.used:
            clock = Clock(table, Table.joined(self.used))
        if self.may_clash:
            batches = (block.cells for block in self._placed(named, clock, Audit(self.name)))
            clash = sharing.clash_reason(batches, named.name)
        for block in self._placed(named, clock, audit):
            if clash:
                sharing.drop_clashes(block, clash, audit)
            sharing.join_pods(block, metric, audit)
            sharing.settle_slices(block, metric, named.is_amd, audit)
            block.cells = _samples(block.cells, table, metric)
            if len(block.cells):
                yield block


def _samples(cells: pd.DataFrame, table: Table, metric: str) -> pd.DataFrame:
    """The rows that are selected, with the same columns in all of the table's batches."""
    kept = ["time", "value", "node", "gpu", "job_id", "gpu_model"]
    for name in filter(table.has, ("cluster", "uuid", "pod")):
        if len(table.batches) > 1 or cells[name].array.notna().any():
            kept.append(name)
    samples = cells[kept]
    samples.columns = pd.Index([metric if name == "value" else name for name in kept], object)
    if metric in OF_THE_BOARD:
        samples["board_share"] = sharing.board_shares(cells)
    selected = cells["selected"].to_numpy()
    return samples if selected.all() else samples[selected]


def _as_floats(cells: pd.Series) -> pd.Series:
    """Text that is all plain numbers is spared the search for every other spelling."""
    if cells.dtype == "str":
        with suppress(pa.ArrowInvalid):
            values = pa.array(cells.array).cast(pa.float64()).to_numpy(zero_copy_only=False)
            if not np.isnan(values).any():
                return pd.Series(values, cells.index, copy=False)
    return cells


def _frames(named: Named, file: _File, source: Source, audit: Audit) -> Iterator[pd.DataFrame]:
    (metric, factor), own = named.field, _InRowOrder(audit.source)
    entry = stated_unit(named.name, metric, source)
    plain = source.replace(
        columns={metric: entry} if entry else {}, set={}, pattern=None, select={}
    )
    postponed: dict[int, InputError] = {}
    for block in file.blocks(named, own):
        block.postponed = postponed if len(named.table.batches) > 1 else None
        columns = Columns(block, plain, own)
        columns.factors.setdefault(metric, factor)
        if source.decimal != "," and metric in columns.cells:
            columns.cells[metric] = _as_floats(columns.cells[metric])
        at = epoch_ms(columns.cells["time"])
        is_plain = at.all() and not is_text(columns.cells["time"])  # Else each needs a verdict.
        yield sample_frame(columns, "UTC", {metric: metric}, at if is_plain else None)
    if postponed and is_mostly_percent(block, metric):
        raise postponed[min(postponed)]
    own.enter_in(audit)


def sample_frames(
    found: list[Named], jobs: list[JobSeries], name: str, source: Source, audit: Audit
) -> Iterator[pd.DataFrame]:
    """Of all the tables that were `found` in the file of that name."""
    if not (found := [named for named in found if named.table.batches]):
        return
    used = [named.table for named in found if named.field.metric == USED]
    file = _File(name, jobs, used, sharing.may_clash(found[0].table.devices, not jobs))
    for named in found:
        yield from _frames(named, file, source, audit)
