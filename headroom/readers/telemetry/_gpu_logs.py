"""What dmon's and nvidia-smi's logs share: they name no node or job, and may have no clock."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from headroom.io.audit import Audit
from headroom.io.errors import InputError
from headroom.readers.archive import HEAD_BYTES, Member
from headroom.readers.columns import Columns
from headroom.readers.samples import refuse_fractions, sample_frame
from headroom.readers.tabular import Block
from headroom.readers.times import parse_times
from headroom.schema.metrics import UNNAMED_NODE
from headroom.schema.reasons.telemetry import TelemetryReason
from headroom.settings.source import Source

UNIT = r"(?i)(?<=\d) ?(%|[mk]?W|[KMG]i?B|[MG]Hz|[um]s)$"
_ENDINGS = r"(?i)(\.(csv|tsv|txt|log|out|dmon|gz|bz2|xz))+$"
_IN_A_NAME = r"(\d{4})[-_.]?(\d\d)[-_.]?(\d\d)[-_T ]?(\d\d)[-_:.]?(\d\d)[-_:.]?(\d\d)(Z?)"
# What the tools print in place of samples, as on a node without GPUs or without a driver.
_FAILURE = re.compile(
    r"(?i)No devices were found|NVIDIA-SMI has failed|Failed to initialize NVML"
    r"|NVML library version|(nvidia-smi|dcgmi): (command )?not found"
    r"|unable to establish a connection|Unable to connect to host engine"
)


def has_only_errors(member: Member, is_header: Callable[[str], object] = lambda _: False) -> bool:
    """Whether a log says only that there is no GPU to sample."""
    if not member.is_lines or not _FAILURE.search(member.text):
        return False
    lines = member.text.splitlines()
    return len(member.head) < HEAD_BYTES and all(
        not line.strip() or _FAILURE.search(line) or is_header(line) for line in lines
    )


def file_label(file: str, source: Source) -> str:
    """A file's path below the source's, without its endings."""
    fixed = re.sub(r"[^/]*[*?\[].*", "", str(Path(source.path).expanduser())).rstrip("/")
    below = file.removeprefix(f"{fixed}/") if fixed != file else Path(file).name
    return re.sub(_ENDINGS, "", below)


def _starts_ms(files: Sequence[str], source: Source) -> list[int] | None:
    starts = [source.labels(file).get("start", source.start) for file in files]
    if starts[0] is None:
        return None
    texts = [re.sub(f"^{_IN_A_NAME}$", r"\1-\2-\3T\4:\5:\6\7", str(start)) for start in starts]
    times = parse_times(pd.Series(texts), source.zone or "UTC")
    for file, start, text, is_certain in zip(
        files, starts, texts, times["early"] == times["late"], strict=True
    ):
        if not is_certain or re.match(r"\d\d?[./-]", text):
            raise InputError(
                file,
                f"its `start`, {start}, is not one certain time",
                "Write it as 2026-03-02T09:00:00Z, or in epoch seconds",
            )
    if source.interval_s is None:
        raise InputError(
            files[0],
            "has a `start`, and no times of its own",
            "Set `interval_s` on the source too: the seconds between its samples",
        )
    return [round(early.timestamp() * 1000) for early in times["early"]]


class GpuLog:
    """Turns the blocks of one file into samples. `JoinedLogs` does it for several `files`."""

    def __init__(self, file: str, source: Source) -> None:
        self.files, self._source = [file], source
        self._number, self._round, self._seen, self._is_first = 0, 0, set[str](), True

    def file_numbers(self, rows: pd.Index) -> np.ndarray:
        """Which of `files` each row is from."""
        return np.zeros(len(rows), int)

    def for_rows(self, values: Sequence[Any], rows: pd.Index) -> pd.Series:
        """From a value for each file to one for each row."""
        return pd.Series(values).take(self.file_numbers(rows)).set_axis(rows)

    def columns(self, block: Block, source: Source, audit: Audit) -> Columns:
        return Columns(block, source, audit)

    def refuse_fractions(self, cells: pd.Series, name: str, metric: str) -> None:
        refuse_fractions(cells, self.files[0], name, metric)

    def _rounds(self, gpus: pd.Series) -> np.ndarray:
        """Which round of sampling each row is from: one ends when a GPU comes again."""
        rounds = []
        for number, gpu in zip(self.file_numbers(gpus.index).tolist(), gpus.tolist(), strict=True):
            if number != self._number:
                self._number, self._round, self._seen = number, 0, set()
            elif gpu in self._seen:
                self._round, self._seen = self._round + 1, set()
            self._seen.add(gpu)
            rounds.append(self._round)
        return np.array(rounds)

    def _remark(self, columns: Columns, reason: str) -> None:
        columns.audit.add("read", reason, self._is_first, self.files[0], "files")

    def samples(self, columns: Columns) -> pd.DataFrame:
        """`columns` has `gpu`, and whichever of `time`, `node` and `job_id` are known."""
        source, cells, time_ms, is_dated = self._source, columns.cells, None, True
        rows = columns.rejected.index
        cells.pop("start", None)
        if "time" not in cells:
            starts = _starts_ms(self.files, source)
            # With no interval the times only keep the order: see UNDATED_BEFORE_MS.
            since = self._rounds(columns.text("gpu")) * 1000 * (source.interval_s or 1)
            time_ms = pd.Series(since.round().astype("int64"), rows)
            if is_dated := starts is not None:
                time_ms += self.for_rows(starts, rows)
            else:
                missing = "`start`" if source.interval_s else "`start` and `interval_s`"
                self._remark(columns, TelemetryReason.NO_CLOCK.format(missing=missing))
        if "job_id" not in cells and not ("node" in cells and is_dated):
            cells["job_id"] = self.for_rows([file_label(file, source) for file in self.files], rows)
            self._remark(columns, TelemetryReason.NAMED_BY_FILE)
        cells.setdefault("node", pd.Series(UNNAMED_NODE, rows))
        self._is_first = False
        return sample_frame(columns, source.zone, time_ms=time_ms)
