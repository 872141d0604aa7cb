"""When each label of some samples first and last appears. In numpy, as a small log has few rows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from headroom.io.samples import Label


class Span(NamedTuple):
    """A missing label is None. Times are in epoch milliseconds."""

    labels: tuple[str | None, ...]
    first: int
    last: int


def labels_at(columns: Sequence[Label], rows: np.ndarray) -> list[tuple[str | None, ...]]:
    return list(zip(*(column.at(rows) for column in columns), strict=True))


def label_spans(
    columns: Sequence[Label], time: np.ndarray, silence_ms: int | None = None
) -> list[Span]:
    """One for each combination of the columns' labels, in their order with missing ones last.

    With `silence_ms`, a longer step from one of a combination's rows to the next starts another.
    """
    codes = [column.codes.view(f"u{column.codes.itemsize}") for column in columns]
    order = np.lexsort(codes[::-1])
    time, is_first = time[order], np.zeros(len(order), bool)
    is_first[0] = True
    for ordered in (some[order] for some in codes):
        is_first[1:] |= ordered[1:] != ordered[:-1]
    if silence_ms is not None:
        is_first[1:] |= time[1:] - time[:-1] > silence_ms
    starts = np.flatnonzero(is_first)
    firsts, lasts = (pick.reduceat(time, starts).tolist() for pick in (np.minimum, np.maximum))
    return list(map(Span, labels_at(columns, order[starts]), firsts, lasts))
