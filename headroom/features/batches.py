"""Reads the whole series of a range of nodes from all parts, and only the rows of those."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from headroom.features.index import Runs, SampleIndex, open_part, rows_of
from headroom.features.ownership import TIME_BITS
from headroom.features.records import Part
from headroom.features.series import run_starts
from headroom.io.part_file import Rows
from headroom.io.pool import pooled, taken

BATCH_BYTES = 800_000_000
# What a row takes beside its values: its time, device and part, and the sorting of those.
LABEL_BYTES = 90
MAX_DEVICES = 1 << (62 - TIME_BITS)
PIECE_ROWS = 1 << 16


class Batch(NamedTuple):
    """Rows by device and time, repeats included.

    `device` counts within `devices`, and `values` has a row for each of `metrics`. `mark` ranks
    the rows as in copies.py, if any has a rank.
    """

    devices: pd.DataFrame
    device: np.ndarray
    time_ms: np.ndarray
    part: np.ndarray
    metrics: list[str]
    values: np.ndarray
    mark: np.ndarray | None


def divide(devices: pd.DataFrame, metrics: int) -> Iterator[pd.DataFrame]:
    """Batches of devices on neighbouring nodes, since those adjoin in the parts and jobs do not."""
    ordered = devices.sort_values(["node", "gpu"], kind="stable")
    cost = (ordered["samples"] * (8 * metrics + LABEL_BYTES)).clip(BATCH_BYTES // MAX_DEVICES)
    starts = run_starts(((cost.cumsum() - cost) // BATCH_BYTES).to_numpy())
    for rows in np.split(ordered.index.to_numpy(), starts)[1:]:
        yield devices.loc[np.sort(rows)].reset_index(drop=True)


def _own_runs(index: SampleIndex, devices: pd.DataFrame) -> dict[int, Runs]:
    """For each part with rows of these devices, their runs, with the devices' numbers here."""
    position = np.full(len(index.devices) + 1, -1)
    position[devices["row"]] = devices.index
    position, found = position[index.row_of], {}
    for number, runs in enumerate(index.runs):
        if runs is not None and (own := (device := position[runs.device]) >= 0).any():
            mark = None if runs.mark is None else runs.mark[own]
            found[number] = Runs(runs.start[own], runs.length[own], device[own], mark)
    return found


def _pieces(runs: Runs) -> Iterator[tuple[Rows, int]]:
    """The runs' rows in their part, as many at a time as suit the cache, and how many they are."""
    rows = rows_of(runs.start, runs.length)
    for start in range(0, len(rows), PIECE_ROWS):
        some = rows[start : start + PIECE_ROWS]
        yield slice(some[0], some[-1] + 1) if some[-1] - some[0] < len(some) else some, len(some)


def _order(device: np.ndarray, lengths: np.ndarray, time: np.ndarray) -> np.ndarray:
    """Orders rows by device and time. Unless runs overlap, it is enough to order those."""
    starts = lengths.cumsum() - lengths
    runs = np.lexsort([time[starts], device])
    order = rows_of(starts[runs], lengths[runs])
    keys = np.repeat(device << TIME_BITS, lengths)
    keys += time
    ordered = taken(keys, order)
    return order if (ordered[1:] > ordered[:-1]).all() else np.argsort(keys, kind="stable")


def read_batch(
    parts: Sequence[Part], index: SampleIndex, devices: pd.DataFrame, metrics: list[str]
) -> Batch:
    """Each value goes straight from its part to its sorted position."""
    runs, counts = _own_runs(index, devices), devices["samples"].to_numpy()
    pieces = {number: list(_pieces(own)) for number, own in runs.items()}
    time, end = pooled(counts.sum(), dtype=np.int64), 0
    for number, own in pieces.items():
        file = open_part(parts[number])
        for rows, size in own:
            time[end : (end := end + size)] = file.numbers("time", rows)
    lengths = np.concatenate([own.length for own in runs.values()])
    order = _order(np.concatenate([own.device for own in runs.values()]), lengths, time)
    time, target = taken(time, order), pooled(len(order), dtype=np.int64)
    target[order] = np.arange(len(order))
    mark = None
    if any(own.mark is not None for own in runs.values()):
        marks = [
            np.zeros_like(own.length) if own.mark is None else own.mark for own in runs.values()
        ]
        mark = np.repeat(np.concatenate(marks), lengths)[order]
    del order
    values, origin, end = pooled(len(metrics), len(time)), pooled(len(time), dtype=np.int32), 0
    for number, own in pieces.items():
        file, present = open_part(parts[number]), index.metrics[number]
        for rows, size in own:
            origin[targets := target[end : (end := end + size)]] = number
            for metric, row in zip(metrics, values, strict=True):
                row[targets] = file.numbers(metric, rows) if metric in present else np.nan
    device = np.repeat(np.arange(len(devices)), counts)
    return Batch(devices, device, time, origin, metrics, values, mark)
