"""What all telemetry readers share: blank markers, impossible values and the frame of samples."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from headroom.io.errors import InputError
from headroom.io.pool import pooled
from headroom.readers import ids, repeated_hour, sample_labels
from headroom.readers.columns import Columns
from headroom.readers.fields import FIELDS, IN_BASE_UNITS, PERCENT, TAGS, UTIL_RATIO, Field
from headroom.readers.numbers import AmbiguousError, is_missing, parse_numbers
from headroom.readers.tabular import Block, plain_name
from headroom.readers.times import EARLIEST_S, LATEST_S
from headroom.schema.bounds.samples import possible_range
from headroom.schema.metrics import DEVICE, OF_THE_BOARD, SAMPLE_LABELS, SHARES, TEXT_LABELS
from headroom.schema.reasons.files import FileReason
from headroom.schema.reasons.telemetry import TelemetryReason

# DCGM's blank markers. Everything from the double's marker up is blank, but real energies and
# byte rates pass the 32-bit marker, so there only its four exact values are.
BLANK_FROM = 2.0**47
BLANK_INT32 = 0x7FFFFFF0
PERSONAL = ("user", "userid", "user_id", "uid", "username", "gid", "account")
NO_JOB = ("0", "-1", "none", "nan", "null", "n/a")
# Columns that describe a job. They are no metrics, even where they hold numbers.
OF_THE_JOB = ("user", "account", "partition", "qos", "name", "application", "family", "cluster")
METRICS = {name: name for name in (*SHARES, *(field.metric for field in TAGS.values()))}


def screen(columns: Columns, name: str, metric: str) -> pd.Series:
    """The column in our unit, with blank markers and impossible values missing and counted."""
    return screened(columns, name, metric)[0]


def _raw(columns: Columns, name: str) -> np.ndarray:
    """The column in the file's unit. Floats and integers are not copied."""
    cells = columns.cells.get(name)
    is_plain = cells is not None and cells.dtype in (np.float64, np.int64)
    return (columns.cells[name] if is_plain else columns.raw_number(name)).to_numpy()


def _in_our_unit(raw: np.ndarray, factor: float) -> np.ndarray:
    if factor == 1 and raw.dtype == float:
        return raw
    if factor == PERCENT:  # 35 * 0.01 is not 0.35
        return np.divide(raw, 100.0, out=pooled(len(raw)))
    return np.multiply(raw, float(factor), out=pooled(len(raw)))


def is_mostly_percent(block: Block, name: str) -> bool:
    """Whether most of a share's values above 0 are above 1 too, up to this block of its file."""
    return 2 * block.so_far["in percent", name] >= block.so_far["positive", name]


def screened(columns: Columns, name: str, metric: str) -> tuple[pd.Series, np.ndarray | None]:
    """The same, and which values were impossible, if any may have been."""
    raw, index = _raw(columns, name), columns.rejected.index
    factor = columns.factors.get(name, 1.0)
    values = _in_our_unit(raw, factor)
    low, high = possible_range(metric)
    blank = raw >= BLANK_INT32
    if blank.any():
        # AMD counts microjoules, which pass the marker within days.
        start = BLANK_FROM * (max(1, 1e-3 / factor) if metric == "energy_j" else 1)
        blank &= (raw >= start) | (raw <= BLANK_INT32 + 3)
    so_far = columns.block.so_far
    if metric in SHARES:
        so_far["positive", name] += int(np.count_nonzero(~blank & (values > 0)))
    if not len(raw) or (low <= values.min() > -np.inf and values.max() <= high and not blank.any()):
        return pd.Series(values, index, copy=False), None
    impossible = ~blank & ((values < low) | (values > high) | np.isinf(values))
    if metric in SHARES and (percent := impossible & (values >= 1.001) & (values <= 100)).any():
        so_far["in percent", name] += percent.sum()
        row = index[percent.argmax()]
        error = AmbiguousError(
            f"{columns.block.locations} {row}",
            f"{name} is {raw[percent][0]:g}, and mostly above the 1 that a share can be",
            f"If it is in percent, add `columns: {{{name}: {{unit: percent}}}}` to the source",
        )
        if columns.block.postponed is not None:
            columns.block.postponed[row] = error
        elif is_mostly_percent(columns.block, name):
            raise error
    kept = ~columns.rejected.to_numpy()
    for reason, mask in (
        (FileReason.EMPTY_VALUE, np.isnan(raw)),
        (FileReason.BLANK_MARKER, blank),
        (FileReason.IMPOSSIBLE_VALUE, impossible),
    ):
        worded = reason.format(metric=metric)
        columns.block.count(columns.audit, "dropped", worded, mask & kept, "values")
    return pd.Series(np.where(blank | impossible, np.nan, values), index, copy=False), impossible


def metric_name(name: str) -> str:
    """A field's name as a metric; `__` is kept for feature names."""
    return re.sub(r"[\W_]+", "_", name.lower()).strip("_")


def refuse_fractions(cells: pd.Series, location: str, name: str, metric: str) -> None:
    """Stops where a field that is a whole percentage has only fractions of 1."""
    values = parse_numbers(cells)
    values = values[values < BLANK_INT32]
    if values.le(1).all() and (values % 1 > 0).any():
        raise InputError(
            location,
            f"{name} should be a whole percentage, but runs from 0 to 1",
            f"Add `columns: {{{metric}: {{name: {name}, unit: share}}}}` to the source, or "
            "`unit: percent` if the values are right as percentages",
        )


def identify(columns: Columns, fields: Mapping[str, Field] = FIELDS) -> None:
    """Gives the columns that have a field's name our name and its unit, unless `columns` says."""
    if columns.cells.keys() & IN_BASE_UNITS.keys():
        fields = {**fields, UTIL_RATIO: Field("gpu_util")}
    mapped = {ours: plain_name(theirs) for ours, theirs in columns.source.their_names.items()}
    for name in list(columns.cells):
        theirs = mapped.get(name, name)
        field = fields.get(theirs)
        if field is None or name in columns.factors:
            continue
        if field.metric == name or (name not in mapped and field.metric not in columns.cells):
            columns.cells[field.metric] = cells = columns.cells.pop(name)
            columns.factors[field.metric] = field.factor
            if theirs == UTIL_RATIO and field.factor == PERCENT:
                refuse_fractions(cells, columns.block.file, theirs, field.metric)


def _times(columns: Columns, zone: str | None, labels: Mapping[str, pd.Series]) -> pd.Series:
    """Epoch milliseconds. Rows without a certain time are rejected."""
    cells = columns.cells["time"]
    if cells.dtype == "int64" and len(cells):  # The usual case, at a fraction of the cost.
        epoch_ms = cells.to_numpy() * (columns.factors.get("time", 1.0) * 1000)
        if epoch_ms.min() >= EARLIEST_S * 1000 and epoch_ms.max() <= LATEST_S * 1000:
            return pd.Series(epoch_ms.round().astype("int64"), columns.rejected.index, copy=False)
    times = columns.times(["time"], zone)["time"]
    columns.reject(times["early"].isna(), TelemetryReason.INCOMPLETE)
    early, late = (
        times[n].dt.tz_localize(None).to_numpy().view("int64") for n in ("early", "late")
    )
    if (repeated := (early != late) & ~columns.rejected).any():
        usable, early = ~columns.rejected.to_numpy(), early.copy()
        device = [name for name in DEVICE if name in labels]
        holder = [name for name in ("job_id", "pod") if name in labels]
        groupings = [device, [*device, *holder]] if holder else [device]
        early[usable] = repeated_hour.settle(
            early[usable],
            late[usable],
            pd.DataFrame(labels)[usable],
            groupings,
            columns.block.so_far,
        )
        columns.reject(repeated & (early == repeated_hour.UNSETTLED), TelemetryReason.REPEATED_HOUR)
        settled = repeated & ~columns.rejected
        columns.block.count(
            columns.audit, "read", TelemetryReason.SETTLED_BY_ORDER, settled, "values"
        )
    return pd.Series(early, times.index)


def _is_other_metric(columns: Columns, name: str) -> bool:
    """Whether a column that we do not know holds numbers. Text stays text where it is empty."""
    if name in (*SAMPLE_LABELS, *PERSONAL, *OF_THE_JOB) or not columns.looks_numeric(name):
        return False
    return not (columns.block.so_far["no metric", name] and is_missing(columns.cells[name]).all())


def sample_frame(
    columns: Columns,
    zone: str | None,
    metrics: Mapping[str, str] = METRICS,
    time_ms: pd.Series | None = None,
) -> pd.DataFrame:
    """The usable rows of a block: SAMPLE_LABELS, with `time` in epoch ms, and the metrics.

    `metrics` gives our name for the columns that we know; other numeric ones keep their own.
    `time_ms` stands in for a column of times.
    """
    columns.require(*(["time"] if time_ms is None else []), "node", "gpu")
    sample_labels.gather(columns)
    fields: dict[str, str] = {}
    for name in columns.cells:
        if name in metrics or _is_other_metric(columns, name):
            fields[name] = metrics.get(name) or metric_name(name)
        elif name not in SAMPLE_LABELS and not columns.block.so_far["no metric", name]:
            columns.block.so_far["no metric", name] = 1
            columns.audit.add(
                "dropped",
                TelemetryReason.NOT_A_METRIC.format(name=name),
                1,
                columns.block.file,
                "columns",
            )
    if len(set(fields.values())) < len(fields):
        twice = pd.Series(fields)[pd.Series(fields).duplicated(keep=False)]
        raise InputError(
            columns.block.file, f"{' and '.join(twice.index)} are one metric", "Remove one of them"
        )
    columns.settle_decimal_mark([*fields, "time"])

    labels: dict[str, pd.Series] = {
        name: ids.labels(columns, name, sample_labels.SPELLING.get(name))
        for name in TEXT_LABELS
        if name in columns.cells
    }
    jobs = labels["job_id"].array.categories.tolist() if "job_id" in labels else []
    if no_jobs := [job for job in jobs if job.lower() in NO_JOB]:
        labels["job_id"] = labels["job_id"].cat.remove_categories(no_jobs)
    time = _times(columns, zone, labels) if time_ms is None else time_ms
    columns.reject(labels["node"].isna() | labels["gpu"].isna(), TelemetryReason.INCOMPLETE)
    values = {metric: screen(columns, name, metric) for name, metric in fields.items()}
    if "board_share" in columns.cells:
        values["board_share"] = share = screen(columns, "board_share", "board_share")
        if (impossible := share.isna() & ~is_missing(columns.cells["board_share"])).any():
            values |= {n: values[n].mask(impossible) for n in OF_THE_BOARD if n in values}
    frame = pd.DataFrame({"time": time, **labels, **values}, index=time.index, copy=False)
    frame = frame[~columns.rejected] if columns.rejected.any() else frame
    return sample_labels.with_slices(frame, columns)
