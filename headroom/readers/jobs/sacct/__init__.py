"""Slurm's accounting, as `sacct --parsable2` prints it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, islice

import pandas as pd
import pyarrow as pa

from headroom.io.audit import Audit
from headroom.readers.archive import Member
from headroom.readers.formats import Format, register
from headroom.readers.jobs import FORMATS
from headroom.readers.jobs.sacct import blocks
from headroom.readers.jobs.sacct.cells import Cells
from headroom.readers.jobs.sacct.fields import has_sacct_names
from headroom.readers.jobs.sacct.jobs import job_rows
from headroom.readers.jobs.sacct.lines import find_layout, is_fixed_width, split
from headroom.settings.source import Source


@dataclass
class _SmallFiles:
    """Files that are converted together, since a block costs as much as thousands of rows do."""

    source: Source
    # All else that decides how a file's cells are read.
    kind: object
    audit: Audit
    files: list[tuple[str, pa.Table]] = field(default_factory=list)
    rows: int = 0

    def add(self, file: str, records: pa.Table, audit: Audit) -> None:
        if not self.files:  # Columns that cannot be read are refused before any later file is.
            Cells(blocks.as_block([(file, records.slice(0, 0))]), self.source, audit)
        self.files.append((file, records))
        self.rows += len(records)
        self.audit.extend(audit.counts())

    def jobs(self, audit: Audit) -> pd.DataFrame:
        jobs = job_rows([blocks.as_block(self.files)], self.source, self.audit)
        # Of equally common reasons for rejecting rows, an error names the first file's.
        numbers = {name: number for number, (name, _) in enumerate(self.files)}
        counts = self.audit.counts()
        counts["entries"].sort(key=lambda entry: numbers.get(entry[3].rpartition(" line ")[0], 0))
        audit.extend(counts)
        return jobs


@register(FORMATS, "sacct")
class Sacct(Format):
    def __init__(self) -> None:
        self._held: _SmallFiles | None = None

    @classmethod
    def recognise(cls, member: Member, source: Source) -> int:
        if member.is_structured:
            return 0
        lines = member.text.splitlines()
        if source.header or is_fixed_width(lines):
            return 50
        if (found := find_layout(lines)) is None:
            # Records without a header get sacct's advice.
            return 50 if not source.columns and "|" in "".join(lines[:1]) else 0
        layout, number = found
        names = lines[number].split(layout.delimiter) if layout.has_header else layout.names
        return 50 if has_sacct_names(names, source) else 0

    @classmethod
    def is_certain(cls, member: Member) -> bool:
        """`recognise` takes almost any file with a pipe."""
        return bool(re.search(r"(?im)\A\d[\w+.]*\||^\W*JobID\b|\|JobID\b|\bJS1:", member.text))

    def read(self, member: Member, source: Source, audit: Audit) -> Iterator[pd.DataFrame]:
        own, file = Audit(audit.source), member.name
        layout, records = split(member, own, source.header)
        if layout.is_xdmod and not source.header:  # XDMoD exports in UTC, wherever the site is.
            source = source.replace(timezone=source.timezone or "UTC")
        tables = blocks.in_blocks(records, source)
        first = list(islice(tables, 2))
        is_small = len(first) == 1 and blocks.can_share_block(first[0], source)
        kind = (source.zone, source.labels(file), first[0].column_names) if is_small else None
        if self._held and (self._held.kind != kind or self._held.rows >= blocks.BLOCK_ROWS):
            yield from (jobs for _, jobs in self.flush(audit))
        if is_small:
            self._held = self._held or _SmallFiles(source, kind, Audit(audit.source))
            self._held.add(file, first[0], own)
            return
        ahead = (first.pop(0) for _ in range(len(first)))  # The list would keep them in memory.
        each = (blocks.as_block([(file, table)]) for table in chain(ahead, tables))
        found = [job_rows(each, source, own)] if first else []
        audit.extend(own.counts())
        yield from found

    def flush(self, audit: Audit) -> Iterator[tuple[str, pd.DataFrame]]:
        if held := self._held:
            self._held = None
            yield held.files[0][0], held.jobs(audit)
