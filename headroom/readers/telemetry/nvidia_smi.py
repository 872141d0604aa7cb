"""The CSV of `nvidia-smi --query-gpu`, with or without units, and with any header or none."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from headroom.io.audit import Audit
from headroom.io.errors import InputError
from headroom.readers.archive import Member
from headroom.readers.columns import Columns
from headroom.readers.formats import register
from headroom.readers.numbers import is_missing, is_text
from headroom.readers.samples import METRICS
from headroom.readers.tabular import HEADER_WITHIN_LINES, Block, blocks, delimited, plain_name
from headroom.readers.telemetry import FORMATS
from headroom.readers.telemetry._alike_logs import GpuLogFormat, JoinedLogs, PlainLog
from headroom.readers.telemetry._gpu_logs import UNIT, GpuLog, has_only_errors
from headroom.schema.metrics import SHARES
from headroom.schema.reasons.files import FileReason
from headroom.schema.reasons.telemetry import TelemetryReason
from headroom.settings.source import Source, TheirColumn

# Our name, the unit that nvidia-smi prints, and its names in order of preference.
FIELDS: dict[str, tuple[str | None, str]] = {
    "time": (None, "timestamp"),
    "node": (None, "hostname host"),
    "gpu": (None, "index gpu_index gpu_id uuid gpu_uuid pci.bus_id gpu_bus_id"),
    "job_id": (None, "jobid job slurm_job_id"),
    "gpu_model": (None, "name gpu_name"),
    "gpu_util": ("%", "utilization.gpu"),
    "mem_copy_util": ("%", "utilization.memory"),  # time busy, not capacity
    **{f"gpu_mem_{k}_mib": ("MiB", f"memory.{k}") for k in ("used", "free", "reserved", "total")},
    "power_w": ("W", "power.draw power.draw.average power.draw.instant"),
    "gpu_temp_c": (None, "temperature.gpu"),
    "memory_temp_c": (None, "temperature.memory"),
    "sm_clock_mhz": ("MHz", "clocks.current.sm clocks.sm"),
    "memory_clock_mhz": ("MHz", "clocks.current.memory clocks.mem"),
}
# Of the other fields only readings are kept: most are settings, versions and serial numbers.
_READING = r"(utilization|temperature|fan|clocks\.current)\..*|clocks\.gr|power\.limit|[a-z\d_]+"
_NO_READING = r".*(serial|version|count|compute_cap|mode|uuid|bus_id).*"
_MEASURED = [name for ours, (_, names) in list(FIELDS.items())[5:] for name in names.split()]
_NAMED = re.compile("(?i)" + "|".join(rf"\b{n.replace('.', '[._]')}\b" for n in _MEASURED))
_ANY_NAME = re.compile("(?i)" + "|".join(map(re.escape, _MEASURED)))
_TIMED = re.compile(r"\d{4}/\d\d/\d\d \d\d:\d\d:\d\d\.\d{3}, ")
_PLAIN_TEXT = re.compile(rb'[^\0-\t\v-\x1f\x7f-\xff";|]*')
_END_LENGTH = len("1 MiB")
_SPELLINGS = {unit.lower(): unit for unit in ("W", "kW", "MiB", "GiB", "MB", "GB", "MHz", "GHz")}


def _name_and_unit(spelt: object) -> tuple[str, str | None]:
    match = re.fullmatch(r"(.*?)\s*\[(.*)\]\s*", str(spelt))
    name = plain_name(match[1] if match else spelt)
    # People who write the header themselves often put `_` for `.`.
    return (name.replace("_", ".") if _NAMED.fullmatch(name) else name), match and match[2]


def _blocks(member: Member, source: Source, audit: Audit) -> Iterator[Block]:
    if source.header:
        return delimited(member, audit, [], [name.strip() for name in source.header.split(",")])
    lines = member.text.splitlines()[:HEADER_WITHIN_LINES]
    known = {*_MEASURED, *METRICS, *(_name_and_unit(e)[0] for e in source.their_names.values())}
    cells = (cell.strip(' "') for line in lines for cell in re.split(r"[,;\t|]", line))
    names = [plain_name(cell) for cell in cells if _name_and_unit(cell)[0] in known]
    if not names:
        raise InputError(
            member.name,
            "has no header with nvidia-smi's names for its fields",
            "Set `header` on the source to the list that followed `--query-gpu=`",
        )
    return blocks(member, audit, [names])


def _columns(block: Block, log: GpuLog, source: Source, audit: Audit) -> Columns:
    """The block under our names, each with the unit of its cells, its header or its field."""
    cells, units = dict[str, pd.Series](), dict[str, str | None]()
    for spelt, column in block.cells.items():
        name, units[name] = _name_and_unit(spelt)
        if is_text(column) and name not in ("name", "gpu_name"):
            column = column.astype("str").str.strip()
            ends = column.str[-_END_LENGTH:]  # Far fewer of these differ.
            with_unit = {end: m[1] for end in ends.dropna().unique() if (m := re.search(UNIT, end))}
            if len(found := set(with_unit.values())) == 1:
                # A log that is killed may end inside a number, and then the unit is not there.
                cut = np.zeros(len(column), bool)
                cut[-1] = column.iloc[-1:].str.fullmatch(r"[\d.]+").any()
                block.count(
                    audit,
                    "dropped",
                    TelemetryReason.LAST_VALUE_CUT.format(name=name),
                    cut,
                    "values",
                )
                units[name] = suffix = found.pop()
                number = column.str.removesuffix(suffix).str.removesuffix(" ")
                column = column.mask(ends.isin(list(with_unit)), number).mask(cut)
        cells.setdefault(name, column)
    chosen = {ours: _name_and_unit(theirs)[0] for ours, theirs in source.their_names.items()}
    given = source.labels(block.file)
    for ours in (*FIELDS, *METRICS):
        names = [ours, *FIELDS.get(ours, (None, ""))[1].split()]
        present = [name for name in names if name in cells and name not in chosen.values()]
        filled = [name for name in present if not is_missing(cells[name]).all()]
        if ours not in chosen and (usable := filled or (present if ours in METRICS else [])):
            chosen[ours] = usable[0]
    if uuids := [name for name in ("uuid", "gpu_uuid") if name in cells]:
        chosen.setdefault("uuid", uuids[0])  # Without an index, it is `gpu` too.
    kept, entries = {}, {}
    for ours, name in chosen.items():
        if name not in cells:
            fix = f"Use one of {', '.join(list(cells)[:20])}"
            raise InputError(block.file, f"has no column {name}, which `columns` names", fix)
        kept[ours], entry = cells[name], source.columns.get(ours)
        unit = entry.unit if isinstance(entry, TheirColumn) else None
        if unit is None and ours in SHARES:
            log.refuse_fractions(cells[name], name, ours)
            unit = "%"
        elif unit is None and FIELDS.get(ours, (None,))[0] and (written := units[name]):
            unit = _SPELLINGS.get(written.lower().replace(" ", ""), written)
        if unit and ours not in given:
            entries[ours] = TheirColumn(name=ours, unit=unit)
    for name, column in cells.items():
        if name not in (*chosen.values(), *kept):
            is_reading = re.fullmatch(_READING, name) and not re.fullmatch(_NO_READING, name)
            if is_reading and not is_missing(column).all():
                kept[name] = column
            else:
                audit.add("dropped", TelemetryReason.NOT_A_READING, 1, block.file, "columns")
    block.cells = pd.DataFrame(kept)
    return log.columns(block, source.replace(columns=entries), audit)


def _is_even(steps: np.ndarray) -> bool:
    if not len(known := steps[~np.isnan(steps)]):
        return not len(steps)
    low, high = np.quantile(known, [0.25, 0.9])
    return bool(low >= max(0.09, high / 2))


def _is_one_gpu(columns: Columns, log: GpuLog) -> bool:
    """The rows of several GPUs come in bursts, and those of one at even steps."""
    if "time" not in columns.cells:
        return False
    cells = columns.cells["time"].astype("str")
    times = pd.to_datetime(cells, errors="coerce", format="mixed", utc=True)
    borders = np.flatnonzero(np.diff(log.file_numbers(cells.index))) + 1
    by_file = np.split(times.diff().dt.total_seconds().to_numpy(), borders)
    return all(_is_even(steps[1:]) for steps in by_file)


def _samples(member: Member, log: GpuLog, source: Source, audit: Audit) -> Iterator[pd.DataFrame]:
    for block in _blocks(member, source, audit):
        columns = _columns(block, log, source, audit)
        if "gpu" not in columns.cells and not _is_one_gpu(columns, log):
            raise InputError(
                member.name,
                "does not say which GPU each row is of",
                "Add `index` to the query; or, if it is a log of one GPU, `set: {gpu: 0}`",
            )
        columns.cells.setdefault("gpu", pd.Series("0", block.cells.index))
        yield log.samples(columns)


@register(FORMATS, "nvidia-smi")
class NvidiaSmi(GpuLogFormat):
    @classmethod
    def recognise(cls, member: Member, source: Source) -> int:
        """By its fields' names, or under another header by its way of writing rows."""
        head = "" if member.is_structured else member.text
        is_named = source.header or _ANY_NAME.search(head) or _TIMED.search(head)
        return 50 if is_named or has_only_errors(member) else 0

    def read(self, member: Member, source: Source, audit: Audit) -> Iterator[pd.DataFrame]:
        if has_only_errors(member, _ANY_NAME.search):
            audit.add("dropped", TelemetryReason.ONLY_ERRORS, 1, member.name, "files")
            return
        yield from _samples(member, GpuLog(member.name, source), source, audit)

    def plain(self, file: str, content: bytes, audit: Audit) -> PlainLog | None:
        """As the tool writes it, though it may have been killed before a row's last cell."""
        if not _PLAIN_TEXT.fullmatch(content := content.replace(b"\r\n", b"\n")):
            return None
        *lines, rest = content.decode().split("\n")
        if len(lines) < 2 or len({line.count(",") for line in lines}) > 1:
            return None
        if rest.count(",") >= lines[0].count(","):
            return None
        if rest.strip(" ,"):
            audit.add("rejected", FileReason.RAGGED, 1, f"{file} line {len(lines) + 1}")
        first = 0 if re.search(r"(^|,) *\d", lines[0]) else 1
        return PlainLog(lines[0] if first else "", lines[first:], range(first + 1, len(lines) + 1))

    def read_joined(self, logs: JoinedLogs, source: Source, audit: Audit) -> Iterator[pd.DataFrame]:
        text = "\n".join([logs.header, *logs.rows, ""]).lstrip("\n")
        return _samples(Member.in_memory(logs.files[0], text.encode()), logs, source, audit)
