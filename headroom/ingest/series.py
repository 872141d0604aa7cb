"""Puts samples in the order of their series, and sets apart those of different samplers."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import compress
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from headroom.ingest.decimals import Decimals, combined, compact
from headroom.io.pool import joined, taken
from headroom.schema.metrics import DEVICE, SAMPLE_LABELS, TEXT_LABELS, UNDATED_BEFORE_MS


class Piece(NamedTuple):
    """Some rows that wait for the rest of their part, in little memory."""

    time: np.ndarray
    labels: dict[str, pd.Categorical]
    numbers: dict[str, Decimals | np.ndarray]

    @classmethod
    def of(cls, frame: pd.DataFrame) -> Self:
        columns = {str(name): column.array for name, column in frame.items()}
        time = np.asarray(columns.pop("time"))
        labels = {
            name: pd.Categorical(columns.pop(name)) for name in TEXT_LABELS if name in columns
        }
        numbers = {name: compact(np.asarray(values, float)) for name, values in columns.items()}
        return cls(time, labels, numbers)


def _labels(pieces: Sequence[pd.Categorical]) -> pd.Categorical:
    """The pieces as one, with just the names that occur as its sorted categories."""
    own, used = [[str(name) for name in piece.categories.tolist()] for piece in pieces], set[str]()
    for names, piece in zip(own, pieces, strict=True):
        occurs = np.zeros(len(names) + 1, bool)
        occurs[piece.codes] = True
        used.update(compress(names, occurs.tolist()))
    numbers = {name: number for number, name in enumerate(sorted(used))}
    kind = np.min_scalar_type(-len(numbers) - 2)
    codes = [
        np.array([*(numbers.get(name, -1) for name in names), -1], kind).take(piece.codes)
        for names, piece in zip(own, pieces, strict=True)
    ]
    categories = pd.Index(list(numbers), dtype=object)
    return pd.Categorical.from_codes(joined(codes), categories, validate=False)


def _device_codes(labels: Mapping[str, pd.Categorical]) -> np.ndarray:
    node, gpu, *others = (labels[name] for name in DEVICE if name in labels)
    kind = np.min_scalar_type(len(node.categories) * len(gpu.categories))
    codes = node.codes.astype(kind) * len(gpu.categories) + gpu.codes.astype(kind)
    for other in others:
        both = codes.astype("int64") * (len(other.categories) + 1) + other.codes
        codes, distinct = pd.factorize(both, sort=True)
        codes = codes.astype(np.min_scalar_type(len(distinct)))
    return codes


def _order(device: np.ndarray, time: np.ndarray) -> np.ndarray:
    """Exports have each device's rows in time order, and then one radix sort is enough."""
    order = np.argsort(device, kind="stable")
    if (time[1:] >= time[:-1]).all():
        return order
    devices, times = taken(device, order), taken(time, order)
    is_late = (times[1:] < times[:-1]) & (devices[1:] == devices[:-1])
    return np.lexsort([time, device]) if is_late.any() else order


def in_order(pieces: Sequence[Piece]) -> pd.DataFrame:
    """Pieces with the same columns as one frame, in an order that does not depend on the file's.

    A metric with short decimals is categorical.
    """
    labels = {name: _labels([piece.labels[name] for piece in pieces]) for name in pieces[0].labels}
    time = joined([piece.time for piece in pieces])
    order = _order(_device_codes(labels), time)
    columns: dict[str, object] = {"time": taken(time, order)}
    for name, label in labels.items():
        codes = taken(label.codes, order)
        columns[name] = pd.Categorical.from_codes(codes, dtype=label.dtype, validate=False)
    for name in pieces[0].numbers:
        numbers = combined([piece.numbers[name] for piece in pieces])
        if isinstance(numbers, Decimals):
            codes = taken(numbers.codes, order)
            columns[name] = pd.Categorical.from_codes(codes, numbers.table(), validate=False)
        else:
            columns[name] = taken(numbers, order)
    return pd.DataFrame(dict(sorted(columns.items())), copy=False)


def series_starts(frame: pd.DataFrame) -> np.ndarray:
    """The first row of each device, in a frame that is in order."""
    device = _device_codes({name: frame[name].array for name in DEVICE if name in frame})
    return np.flatnonzero(np.append(True, device[1:] != device[:-1]))


def is_dated(frame: pd.DataFrame) -> bool:
    return bool(frame["time"].iloc[0] >= UNDATED_BEFORE_MS)


def metrics_of(frame: pd.DataFrame) -> list[str]:
    return [name for name in frame if name not in SAMPLE_LABELS]


def sampled_together(frame: pd.DataFrame) -> Iterator[tuple[pd.DataFrame, frozenset[str]]]:
    """The rows of each sampler, and its metrics with a value: each sampler has its own steps."""
    masks = ((name, ~frame[name].array.isna()) for name in metrics_of(frame))
    known = {name: mask for name, mask in masks if mask.any()}
    if len(known) < 2 or any(mask.all() for mask in known.values()):
        yield frame, frozenset(known)
        return
    from scipy.sparse.csgraph import connected_components

    bits = np.array([np.packbits(mask) for mask in known.values()])
    count, sets = connected_components(np.array([(bits & own).any(axis=1) for own in bits]))
    if count == 1:
        yield frame, frozenset(known)
        return
    sampler = np.zeros(len(frame), sets.dtype)  # A row without a value goes with the first.
    for mask, number in zip(known.values(), sets, strict=True):
        sampler[mask] = number
    for number in range(count):
        others = [name for name, own in zip(known, sets, strict=True) if own != number]
        rows = frame.drop(columns=others)[sampler == number]
        yield in_order([Piece.of(rows)]), frozenset(known).difference(others)
