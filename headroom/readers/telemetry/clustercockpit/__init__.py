"""ClusterCockpit's job archive: a folder for each job, with meta.json and data.json."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

import pandas as pd

from headroom.io.audit import Audit
from headroom.io.errors import InputError
from headroom.readers.archive import Member, members
from headroom.readers.columns import Columns
from headroom.readers.fields import MIB, PERCENT, Field
from headroom.readers.formats import Format, register
from headroom.readers.json_text import load_json
from headroom.readers.samples import metric_name, sample_frame
from headroom.readers.tabular import Block
from headroom.readers.telemetry import FORMATS
from headroom.schema.reasons.telemetry import TelemetryReason
from headroom.settings.source import Source

# Each from the base of its unit, which is empty or `%` for the first two. The second of those is
# the time that memory is busy.
FIELDS = {
    "acc_utilization": Field("gpu_util", PERCENT),
    "acc_mem_util": Field("mem_copy_util", PERCENT),
    "acc_mem_used": Field("gpu_mem_used_mib", MIB),
    "acc_mem_total": Field("gpu_mem_total_mib", MIB),
    "acc_power": Field("power_w"),
    "acc_temp": Field("gpu_temp_c"),
    "acc_sm_clock": Field("sm_clock_mhz", 1e-6),
}
# The collector's own names, where a site has not renamed them.
_COLLECTED = {"nv_util": "acc_utilization", "nv_power_usage": "acc_power"} | {
    f"nv_{fb}{name}": f"acc_{name}"
    for fb, names in (("", ("mem_util", "temp", "sm_clock")), ("fb_", ("mem_used", "mem_total")))
    for name in names
}
PREFIXES = {"": 1.0, "m": 1e-3, "k": 1e3} | {
    letter + binary: (1024.0 if binary else 1e3) ** power
    for power, letter in enumerate("KMGTP", 1)
    for binary in ("", "i")
}


def kind(member: Member) -> str | None:
    """Which of an archive's files this is, if any."""
    head = member.text.lstrip()
    if re.fullmatch(r"\d\s*", head) and member.name.endswith("version.txt"):
        return "version"
    keys = set(re.findall(r'"(\w+)"\s*:', head)) if head.startswith("{") else set()
    if "jobId" in keys and keys & {"startTime", "jobState", "numNodes"}:
        return "meta"
    # A large job's `resources` may come first, and fill the head.
    if {"resources", "hostname"} <= keys and "meta.json" in PurePosixPath(member.name).name:
        return "meta"
    if keys & {"metricConfig", "subClusters"}:
        return "cluster"
    is_empty = re.fullmatch(r"\{\s*\}\s*", head) and "data.json" in PurePosixPath(member.name).name
    return "data" if is_empty or {"timestep", "series"} <= keys else None


@contextmanager
def expecting(file: str) -> Iterator[None]:
    try:
        yield
    except (KeyError, TypeError, ValueError, AttributeError, OverflowError) as error:
        problem = f"does not follow ClusterCockpit's schema ({type(error).__name__}: {error})"
        raise InputError(file, problem, "Copy it again, or leave it out with `include`") from error


def folder_of(file: str) -> str:
    return str(PurePosixPath(file).parent)


def to_base(unit: Any) -> float:
    """From a unit to its base. The oldest archives write it as text."""
    if isinstance(unit, dict):
        return PREFIXES[unit.get("prefix") or ""]
    match = re.match(r"([mkKMGTP]i?)(?=[BWFH])", unit or "")
    return PREFIXES[match[1] if match else ""]


def start_s(meta: dict[str, Any]) -> float:
    start = meta["startTime"]
    return pd.Timestamp(start).timestamp() if isinstance(start, str) else float(start)


def _samples(
    meta: Any, data: Any, file: str, source: Source, audit: Audit
) -> Iterator[pd.DataFrame]:
    """A frame for each step."""
    by_step: dict[float, dict[str, pd.Series]] = {}
    factors = {}
    for name, scopes in data.items():
        if "accelerator" not in scopes:
            reason = TelemetryReason.NOT_BY_GPU.format(name=name)
            audit.add(
                "dropped",
                reason if name in FIELDS else TelemetryReason.NODE_METRIC,
                1,
                file,
                "series",
            )
            continue
        content, field = scopes["accelerator"], FIELDS.get(_COLLECTED.get(name, name))
        metric = field.metric if field else metric_name(name)
        factors[metric] = field.factor * to_base(content.get("unit")) if field else 1
        if metric.endswith("_mib") and to_base(content.get("unit")) == PREFIXES["M"]:
            factors[metric] = 1  # The collector divides by 1024 twice, and calls that MByte.
        series = {
            (str(one["hostname"]), str(one["id"]).lower()): pd.Series(one["data"], dtype=float)
            for one in content["series"]
        }
        if series:
            by_step.setdefault(float(content["timestep"]), {})[metric] = pd.concat(series)
    for step, metrics in by_step.items():
        cells = pd.DataFrame(metrics).rename_axis(["node", "gpu", "time"]).reset_index()
        cells = cells.assign(time=start_s(meta) + step * cells["time"], job_id=str(meta["jobId"]))
        if meta.get("cluster"):
            cells["cluster"] = str(meta["cluster"])
        block = Block(cells.set_axis(pd.RangeIndex(1, len(cells) + 1)), file, "sample")
        columns = Columns(block, source.replace(columns={}), audit)
        columns.factors |= factors
        yield sample_frame(columns, "UTC")


def _meta_paths(file: str) -> list[Path]:
    return [Path(file).with_name(name) for name in ("meta.json", "meta.json.gz")]


def _meta_beside(file: str) -> Any:
    """In a folder the two files may be read by different jobs, so each data.json finds its own."""
    for path in _meta_paths(file):
        if path.is_file():
            return next(map(load_json, members(str(path), Audit(str(path)))))
    return None


@dataclass
class _Pair:
    """A job's two files, as far as they have come. `file` is the name of its data.json."""

    meta: Any = None
    data: Any = None
    file: str = ""


@register(FORMATS, "clustercockpit")
class ClusterCockpit(Format):
    is_folder = True

    def __init__(self) -> None:
        self._waiting: dict[str, _Pair] = {}  # by folder

    @classmethod
    def recognise(cls, member: Member, source: Source) -> int:
        return 90 if kind(member) else 0

    @classmethod
    def companion(cls, file: str) -> str | None:
        is_data = re.search(r"/\d+/data\.json(\.gz)?$", file)
        return str(Path(file).with_name("meta.json")) if is_data else None

    @classmethod
    def also_reads(cls, member: Member) -> list[str]:
        return list(map(str, _meta_paths(member.name))) if Path(member.name).is_file() else []

    def read(self, member: Member, source: Source, audit: Audit) -> Iterator[pd.DataFrame]:
        """The GPUs' series of a job, once both of its files have been seen."""
        which, file = kind(member), member.name
        if which not in ("meta", "data"):
            audit.add("dropped", TelemetryReason.ARCHIVE_DESCRIPTION, 1, file, "files")
            return
        on_disk = Path(file).is_file()
        if on_disk and which == "meta":
            return
        pair = _Pair(_meta_beside(file)) if on_disk else self._waiting.pop(folder_of(file), _Pair())
        if which == "meta":
            pair.meta = load_json(member)
        else:
            pair.data, pair.file = load_json(member), file
        if pair.meta is None or pair.data is None:
            self._waiting[folder_of(file)] = pair
            return
        with expecting(pair.file):
            frames = list(_samples(pair.meta, pair.data, pair.file, source, audit))
        yield from frames

    def finish(self, audit: Audit) -> Iterator[tuple[str, pd.DataFrame]]:
        for pair in self._waiting.values():
            if pair.meta is None:
                raise InputError(
                    pair.file,
                    "has no meta.json beside it, which gives its job and its start",
                    "Copy each job's folder whole, and let `include` match both files",
                )
        return iter(())
