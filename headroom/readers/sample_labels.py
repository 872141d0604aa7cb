"""The labels in a table of samples: their other names, `select`, and MIG slices."""

import re
from collections.abc import Callable

import pandas as pd

from headroom.io.errors import InputError
from headroom.readers import ids
from headroom.readers.columns import Columns
from headroom.readers.hosts import short_name
from headroom.readers.tabular import plain_name
from headroom.schema.metrics import OF_THE_BOARD
from headroom.schema.reasons.telemetry import TelemetryReason

SPELLING: dict[str, Callable[[str], str]] = {"node": short_name, "uuid": str.lower}
_SLICE = re.compile(r"[0-9]+/[0-9]+")
_ALIASES = {"cluster_name": "cluster", "gpu_uuid": "uuid", "pod_name": "pod"}
# dcgm-exporter's labels of a MIG slice: the label that each is added to, and what comes between.
_QUALIFIERS = {"gpu_i_id": ("gpu", "/"), "gpu_i_profile": ("gpu_model", " ")}


def _select(columns: Columns) -> None:
    """Leaves out the rows that the source's `select` does not want."""
    ours = _ALIASES | {plain_name(v): k for k, v in columns.source.their_names.items()}
    for key, values in columns.source.selection.items():
        name = plain_name(key)
        if name not in columns.cells and (name := ours.get(name, name)) not in columns.cells:
            fix = f"Use one of {', '.join(list(columns.cells)[:20])}"
            raise InputError(columns.block.file, f"has no column {key}, which `select` names", fix)
        spelling = SPELLING.get(name, str.lower)
        unwanted = ~ids.labels(columns, name, spelling).isin(list(map(spelling, values)))
        reason = TelemetryReason.NOT_SELECTED.format(name=key)
        columns.block.count(columns.audit, "dropped", reason, unwanted & ~columns.rejected)
        columns.rejected |= unwanted


def gather(columns: Columns) -> None:
    """Puts the labels under our names, and applies `select`."""
    for theirs, ours in _ALIASES.items():
        if theirs in columns.cells and ours not in columns.cells:
            columns.cells[ours] = columns.cells.pop(theirs)
    _select(columns)
    for theirs, (ours, mark) in _QUALIFIERS.items():
        if theirs in columns.cells and ours in columns.cells:
            whole, part = (ids.labels(columns, name).astype("str") for name in (ours, theirs))
            columns.cells[ours] = (whole + mark + part).fillna(whole)
            del columns.cells[theirs]


def with_slices(frame: pd.DataFrame, columns: Columns) -> pd.DataFrame:
    """A slice such as `0/1` has no utilisation, and an equal part of its card's energy."""
    names = [gpu for gpu in frame["gpu"].array.categories.tolist() if _SLICE.fullmatch(gpu)]
    if not names:
        return frame
    if "gpu_util" in frame:
        lost = frame["gpu"].isin(names) & frame["gpu_util"].notna()
        where = lost.reindex(columns.rejected.index, fill_value=False)
        reason = TelemetryReason.MIG_UTILISATION
        columns.block.count(columns.audit, "dropped", reason, where, "values")
        frame = frame.assign(gpu_util=frame["gpu_util"].mask(lost))
    measured = frame[frame.columns.intersection(OF_THE_BOARD)].notna().any(axis=1)
    if "board_share" in frame or not measured.any():
        return frame
    card = [frame[name] for name in ("cluster", "node", "time") if name in frame]
    card.append(frame["gpu"].map(lambda gpu: gpu.partition("/")[0]))
    copies = measured.groupby(card, dropna=False).transform("sum")
    return frame.assign(board_share=(1 / copies).where(measured))
