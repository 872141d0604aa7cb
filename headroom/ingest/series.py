"""Puts samples in the order of their series, and sets apart those of different samplers."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from headroom.io.decimals import Decimals, combined, compact, floats, is_known
from headroom.io.pool import joined, taken
from headroom.io.samples import Label, Samples


def _label(pieces: Sequence[Label]) -> Label:
    """The pieces as one, with just the names that occur, sorted."""
    used = []
    for codes, names in pieces:
        occurs = np.zeros(len(names) + 1, bool)
        occurs[codes] = True
        used.append({code: str(names[code]) for code in np.flatnonzero(occurs[:-1]).tolist()})
    names = sorted({name for own in used for name in own.values()})
    numbers, renumbered = {name: number for number, name in enumerate(names)}, []
    for piece, own in zip(pieces, used, strict=True):
        new = np.full(len(piece.names) + 1, -1, np.min_scalar_type(-len(names) - 1))
        new[list(own)] = [numbers[name] for name in own.values()]
        renumbered.append(new.take(piece.codes))
    return Label(joined(renumbered), names)


def _device_codes(labels: Sequence[Label]) -> np.ndarray:
    node, gpu, *others = labels
    kind = np.min_scalar_type(len(node.names) * len(gpu.names))
    codes = node.codes.astype(kind) * len(gpu.names) + gpu.codes.astype(kind)
    for other in others:
        both = codes.astype("int64") * (len(other.names) + 1) + other.codes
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


def _rows(samples: Samples, rows: np.ndarray) -> Samples:
    """Of the times and labels."""
    labels = {n: Label(taken(codes, rows), names) for n, (codes, names) in samples.labels.items()}
    return Samples(taken(samples.time, rows), labels, {})


def in_order(pieces: Sequence[Samples]) -> Samples:
    """Pieces with the same columns as one, in an order that does not depend on the file's."""
    labels = {name: _label([piece.labels[name] for piece in pieces]) for name in pieces[0].labels}
    whole = Samples(joined([piece.time for piece in pieces]), labels, {})
    part = _rows(whole, order := _order(_device_codes(whole.device_labels), whole.time))
    for name in pieces[0].numbers:
        numbers = combined([piece.numbers[name] for piece in pieces])
        if isinstance(numbers, Decimals):
            part.numbers[name] = numbers._replace(codes=taken(numbers.codes, order))
        else:
            part.numbers[name] = taken(numbers, order)
    return part


def sampled_together(part: Samples) -> Iterator[tuple[Samples, frozenset[str]]]:
    """The rows of each sampler, and its metrics with a value: each sampler has its own steps."""
    masks = ((name, is_known(part.numbers[name])) for name in part.metrics)
    known = {name: mask for name, mask in masks if mask.any()}
    if len(known) < 2 or any(mask.all() for mask in known.values()):
        yield part, frozenset(known)
        return
    from scipy.sparse.csgraph import connected_components

    bits = np.array([np.packbits(mask) for mask in known.values()])
    count, sets = connected_components(np.array([(bits & own).any(axis=1) for own in bits]))
    if count == 1:
        yield part, frozenset(known)
        return
    sampler = np.zeros(len(part), sets.dtype)  # A row without a value goes with the first.
    for mask, number in zip(known.values(), sets, strict=True):
        sampler[mask] = number
    for number in range(count):
        others = [name for name, own in zip(known, sets, strict=True) if own != number]
        some = _rows(part, rows := np.flatnonzero(sampler == number))
        for name, numbers in part.numbers.items():
            if name not in others:
                some.numbers[name] = compact(floats(numbers)[rows])
        yield in_order([some]), frozenset(known).difference(others)
