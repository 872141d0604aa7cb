"""LDMS exports of DCGM fields, as on Perlmutter: pickles, Parquet, CSV or JSON."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from headroom.io.audit import Audit
from headroom.io.errors import InputError
from headroom.readers import pickles
from headroom.readers.archive import Member
from headroom.readers.columns import Columns, header_names
from headroom.readers.fields import FIELDS, LDMS_PREFIX, TAGS, Field
from headroom.readers.formats import Format, register
from headroom.readers.parquet import names_or_text
from headroom.readers.samples import identify, sample_frame
from headroom.readers.tabular import Block, block_rows, blocks, in_sequence, plain_name
from headroom.readers.telemetry import FORMATS
from headroom.settings.source import Source

LABELS = {
    "timestamp": Field("time", 1e-3),
    "hostname": Field("node"),
    "gpu_id": Field("gpu"),
    "jobid": Field("job_id"),
}


def _slices(frame: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """Of equal length, as a few rows alone would be a poor guide to their column's unit."""
    count = -(-len(frame) // block_rows(len(frame.columns)))
    for number in range(count):
        rows = frame.iloc[len(frame) * number // count : len(frame) * (number + 1) // count]
        yield pickles.flat(rows)


def _by_job(frames: Mapping[Any, pd.DataFrame]) -> Iterator[pd.DataFrame]:
    """The frames under their keys as `job_id`, joined into blocks that have every column."""
    filled = {key: frame for key, frame in frames.items() if len(frame)}
    names = {name: None for f in filled.values() for name in (*f.index.names, *f.columns) if name}
    kept = [name for name in names if name not in ("JobID", "jobid", "job_id")]
    pieces, jobs, rows = list[pd.DataFrame](), list[str](), 0

    def joined() -> pd.DataFrame:
        cells = pd.concat(pieces, ignore_index=True).reindex(columns=kept)
        return cells.assign(job_id=pd.Categorical(jobs).repeat(np.array(list(map(len, pieces)))))

    for key, frame in filled.items():
        for piece in _slices(frame):
            if rows >= block_rows(len(kept)):
                yield joined()
                pieces, jobs, rows = [], [], 0
            pieces.append(piece)
            jobs.append(str(key[0] if isinstance(key, tuple) else key))
            rows += len(piece)
    if pieces:
        yield joined()


def _unpickled(member: Member) -> Iterator[Block]:
    """A frame, or a dict of them by job, in blocks: converting it whole would copy it whole."""
    content = pickles.load(member)
    if isinstance(content, pd.DataFrame):
        frames = _slices(content)
    elif isinstance(content, dict) and all(isinstance(v, pd.DataFrame) for v in content.values()):
        frames = _by_job(content)
    else:
        raise InputError(
            member.name,
            f"holds a {type(content).__name__}",
            "Pickle a frame, or a dict from job id to frame",
        )
    return in_sequence(frames, member.name)


def _has_prefix(names: str) -> bool:
    return "nersc" in names.lower() and "nersc_ldms_" in plain_name(names)


def is_export(names: str) -> bool:
    """Whether a header, or the start of a file, has LDMS's names."""
    if not ("hostname" in names.lower() and re.search(r"gpu[\s_-]+id", names.lower())):
        return _has_prefix(names)  # Splitting the text takes longer than reading a small log.
    words = set(map(plain_name, re.findall(r"\w+(?:[ -]+\w+)*", names)))
    ours = {"time", "node", "gpu"} <= words
    return _has_prefix(names) or ({"hostname", "gpu_id"} <= words and not ours)


def convert(columns: Columns) -> pd.DataFrame:
    """Samples from columns that have LDMS's names."""
    identify(columns, LABELS | TAGS | FIELDS)
    for name in list(columns.cells):
        if (short := name.removeprefix(LDMS_PREFIX)) not in columns.cells:
            columns.cells[short] = columns.cells.pop(name)
    # LDMS writes UTC, whatever the zone of the job times.
    return sample_frame(columns, columns.source.timezone or "UTC")


@register(FORMATS, "ldms")
class Ldms(Format):
    @classmethod
    def recognise(cls, member: Member, source: Source) -> int:
        if member.is_pickle:
            return 100
        names = names_or_text(member)
        if _has_prefix(names):
            return 60
        return 40 if is_export(names) and not source.columns else 0

    def read(self, member: Member, source: Source, audit: Audit) -> Iterator[pd.DataFrame]:
        required = [
            [*names, *(theirs for theirs, (ours, _) in LABELS.items() if ours in names)][::-1]
            for names in header_names(source, ["time", "gpu"], member.name)
        ]
        found = _unpickled(member) if member.is_pickle else blocks(member, audit, required)
        for block in found:
            yield convert(Columns(block, source, audit))
