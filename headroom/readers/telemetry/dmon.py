"""The output of `dcgmi dmon`, as it is or with a time before each line."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

import pandas as pd

from headroom.io.audit import Audit
from headroom.io.errors import InputError
from headroom.readers.archive import Member
from headroom.readers.fields import PERCENT, TAGS
from headroom.readers.formats import register
from headroom.readers.parquet import names_or_text
from headroom.readers.samples import identify
from headroom.readers.tabular import Block
from headroom.readers.telemetry import FORMATS
from headroom.readers.telemetry._alike_logs import GpuLogFormat, JoinedLogs, PlainLog
from headroom.readers.telemetry._gpu_logs import GpuLog, has_only_errors
from headroom.readers.text import open_text
from headroom.schema.reasons.telemetry import TelemetryReason
from headroom.settings.source import Source

_TAGS = {
    **{"gputl": "gpu_utilization", "mcutl": "mem_copy_utilization", "gract": "gr_engine_active"},
    **{"smact": "sm_active", "smocc": "sm_occupancy", "drama": "dram_active"},
    **{"tenso": "tensor_active", "fp16a": "fp16_active", "fp32a": "fp32_active"},
    **{"fp64a": "fp64_active", "power": "power_usage", "totec": "total_energy_consumption"},
    **{f"t{kind}": f"tensor_{kind}_active" for kind in ("imma", "hmma", "dfma")},
    **{"fbttl": "fb_total", "fbfre": "fb_free", "fbusd": "fb_used", "fbrsv": "fb_reserved"},
    **{"tmptr": "gpu_temp", "mmtmp": "memory_temp", "smclk": "sm_clock", "mmclk": "memory_clock"},
    **{"pcitx": "pcie_tx_bytes", "pcirx": "pcie_rx_bytes"},
    **{"nvltx": "nvlink_tx_bytes", "nvlrx": "nvlink_rx_bytes"},
}
FIELDS = {short: TAGS[tag] for short, tag in _TAGS.items()}
HEADER = re.compile(r"(?im)^([^#\n]{0,40})#\s?Entity[^\S\n]+(?=\w)")
_ROW = re.compile(r"(?i)(.{0,60}?)\b(GPU-I|GPU-CI|vGPU|GPU|Switch|Link|CPU|Core) +(\d+)(?=\s|$)")
_UNITS = re.compile(r"(?i)[^#]{0,60}?\bId(\s|$)")
_BLANK = r"N/[AW]|<<<\w+>>>"
_TEXT = re.compile(r"[A-Za-z]{2}|\b[A-Za-z]\d")
BLOCK_LINES = 1 << 18


@dataclass
class _Header:
    """The columns' names, and where each starts and ends, counted from the `#`."""

    names: list[str]
    spans: list[tuple[int, int]]
    is_left_aligned: bool

    @classmethod
    def of(cls, line: str, match: re.Match[str]) -> "_Header":
        words = list(re.compile(r"\S+").finditer(line, match.end()))
        spans = [(word.start() - match.end(1), word.end() - match.end(1)) for word in words]
        return cls([word[0].lower() for word in words], spans, line[match.end(1) + 1] != " ")

    def cells(self, line: str, row: re.Match[str]) -> list[str] | None:
        """By position where a cell is blank or has spaces. None if the line does not fit."""
        words = line[row.end() :].split()
        by_words = words if len(words) == len(self.names) else None
        if by_words and not _TEXT.search(line, row.end()):
            return by_words
        if self.is_left_aligned:
            borders = [start + row.start(2) for start, _ in self.spans]
            fits = len(line) > borders[-1] and all(line[at - 1] == " " for at in borders)
            borders.append(len(line))
        else:
            borders = [row.end(), *(end for _, end in self.spans)]
            fits = len(line) == borders[-1] and all(line[at : at + 1] in " " for at in borders)
        return [line[a:b].strip() for a, b in pairwise(borders)] if fits else by_words


@dataclass
class _Rows:
    """Rows under one header, by line: the time, the kind and number of the entity, the cells."""

    header: _Header
    lines: dict[int, list[str]] = field(default_factory=dict)

    def ends_before(self, kind: str) -> bool:
        """A full block ends where the next can start with the same kind of entity."""
        return len(self.lines) >= BLOCK_LINES and kind == next(iter(self.lines.values()))[1]


def _is_cut(line: str, previous: str) -> bool:
    """Whether a last line with no line end stops inside its last cell."""
    is_whole = re.search(rf"(\.\d{{3}}|{_BLANK}|\s)$", line)
    return not is_whole and len(line) < len(previous.rstrip("\n"))


def _parse(member: Member, audit: Audit) -> Iterator[_Rows]:
    rows, previous = None, ""
    for number, text in enumerate(open_text(member), 1):
        line, location = text.replace("\xa0", " "), f"{member.name} line {number}"
        if row := _ROW.match(line):
            cells = rows.header.cells(line.rstrip("\n"), row) if rows else None
            if rows is None or cells is None or (line[-1] != "\n" and _is_cut(line, previous)):
                audit.add("rejected", TelemetryReason.FITS_NO_HEADER, 1, location)
            else:
                if rows.ends_before(kind := row[2].upper()):
                    yield rows
                    rows = _Rows(rows.header)
                rows.lines[number] = [row[1].strip(" \t[]:,|"), kind, row[3], *cells]
            previous = line
        elif found := HEADER.match(line):
            header = _Header.of(line, found)
            if rows and rows.header.names == header.names:
                continue
            if rows:
                yield rows
            rows = _Rows(header)
        elif line.strip() and not _UNITS.match(line):
            audit.add("dropped", TelemetryReason.OTHER_TEXT, 1, location, "lines")
    if rows is None:
        raise InputError(
            member.name,
            "has no header that starts with #Entity",
            "Save the output of `dcgmi dmon` whole, or correct `format`",
        )
    yield rows


def _devices(block: Block, audit: Audit) -> pd.DataFrame:
    """The rows of GPUs, or of MIG instances in a log that has nothing else."""
    cells = block.cells
    whole, instance = cells["entity"] == "GPU", cells["entity"] == "GPU-I"
    block.count(audit, "dropped", TelemetryReason.OTHER_ENTITY, ~whole & ~instance)
    if whole.any():
        block.count(audit, "dropped", TelemetryReason.MIG_INSTANCE, instance)
        return cells[whole].drop(columns="entity")
    # Those fields are the whole board's, and the log does not say how many instances share it.
    cells = cells[instance].drop(columns=["entity", "gputl", "power", "totec"], errors="ignore")
    return cells.assign(gpu="mig/" + cells["gpu"])


def _samples(
    fields: list[str], lines: dict[int, list[str]], log: GpuLog, source: Source, audit: Audit
) -> Iterator[pd.DataFrame]:
    names = ["time", "entity", "gpu", *fields]
    cells = pd.DataFrame(list(lines.values()), list(lines), names, dtype="str")
    block = Block(cells.loc[:, ~cells.columns.duplicated()], log.files[0], "line")
    block.cells = cells = _devices(block, audit)
    if (cells["time"] == "").all():
        del cells["time"]
    for name in cells.columns.intersection(fields):
        shortened = cells[name].str.endswith("...")
        block.count(
            audit, "dropped", TelemetryReason.SHORTENED.format(name=name), shortened, "values"
        )
        cells[name] = cells[name].mask(shortened | cells[name].str.fullmatch(_BLANK))
    columns = log.columns(block, source, audit)
    identify(columns, FIELDS)
    if "gpu_util" not in source.columns and columns.factors.get("gpu_util") == PERCENT:
        log.refuse_fractions(columns.cells["gpu_util"], "GPUTL", "gpu_util")
    if len(cells):
        yield log.samples(columns)


@register(FORMATS, "dmon")
class Dmon(GpuLogFormat):
    hints = (
        "CHECK: without a time on each line, energy and idle time need these two.",
        "interval_s: 1",
        "start: '2026-03-02T09:00:00Z'",
    )

    @classmethod
    def recognise(cls, member: Member, source: Source) -> int:
        return 70 if HEADER.search(names_or_text(member)) else 0

    def read(self, member: Member, source: Source, audit: Audit) -> Iterator[pd.DataFrame]:
        if has_only_errors(member):
            audit.add("dropped", TelemetryReason.ONLY_ERRORS, 1, member.name, "files")
            return
        log = GpuLog(member.name, source)
        for rows in _parse(member, audit):
            if rows.lines:
                yield from _samples(rows.header.names, rows.lines, log, source, audit)

    def plain(self, file: str, content: bytes, audit: Audit) -> PlainLog | None:
        """One with the same fields throughout."""
        rows, *others = _parse(Member.in_memory(file, content), audit)
        lines = list(map(",".join, rows.lines.values()))
        if others or any(line.count(",") != len(rows.header.names) + 2 for line in lines):
            return None
        return PlainLog(" ".join(rows.header.names), lines, list(rows.lines))

    def read_joined(self, logs: JoinedLogs, source: Source, audit: Audit) -> Iterator[pd.DataFrame]:
        lines = {number: row.split(",") for number, row in enumerate(logs.rows, 2)}
        return _samples(logs.header.split(), lines, logs, source, audit)
