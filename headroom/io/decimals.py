"""Short decimals as small integers, which are quicker to sort, store and read back than floats.

A share of 0.35 becomes the code 35 with two digits. That is done only where every code gives its
float back to the last bit.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from headroom.io.pool import joined, pooled

# Fewer rows than this are left as they are.
MIN_ROWS = 512
MAX_CODES = 1 << 16
SCALES = 10.0 ** np.arange(5)
# So many values, and their temporaries, fit the processor's cache.
CHUNK = 1 << 15


class Decimals(NamedTuple):
    """`codes` run from 0 to `largest`, with -1 for unknown."""

    codes: np.ndarray
    digits: int
    largest: int

    def table(self) -> np.ndarray:
        """The value of each code."""
        return np.arange(self.largest + 1) / SCALES[self.digits]


def floats(numbers: Decimals | np.ndarray) -> np.ndarray:
    if isinstance(numbers, Decimals):
        return np.append(numbers.table(), np.nan)[numbers.codes]
    return numbers


def is_known(numbers: Decimals | np.ndarray) -> np.ndarray:
    return numbers.codes >= 0 if isinstance(numbers, Decimals) else ~np.isnan(numbers)


def _digits(some: np.ndarray) -> int:
    """The fewest that these values need, or more than there are scales."""
    scales = SCALES[:, None]
    return int((np.rint(some * scales) / scales != some).any(axis=1).sum())


def _fill(codes: np.ndarray, values: np.ndarray, scale: float) -> np.ndarray:
    """Writes the codes, and stops to return some values if they do not come back from them."""
    work = pooled(min(CHUNK, len(values)))
    for start in range(0, len(values), CHUNK):
        some, own = values[start : start + CHUNK], codes[start : start + CHUNK]
        scaled = np.multiply(some, scale, out=work[: len(some)])
        own[:] = np.rint(scaled, out=scaled)
        if (lost := np.divide(scaled, scale, out=scaled) != some).any():
            return some[lost][:64]
    return values[:0]


def compact(values: np.ndarray) -> Decimals | np.ndarray:
    """The values with the fewest digits that hold them all, or as they are if none do."""
    if len(values) < MIN_ROWS:
        return values
    known, unknown, top = values, None, values.max()
    if np.isnan(top):
        known = np.where(unknown := np.isnan(values), 0.0, values)
        top = known.max()
    limit = min(MAX_CODES - 1, len(values) // 4)
    if top >= limit or known.view(np.int64).min() < 0:  # The sign bit, so as to keep -0.0 too.
        return values
    digits = _digits(known[:: len(known) // 64])
    while digits < len(SCALES) and (largest := round(top * SCALES[digits])) < limit:
        codes = pooled(len(values), dtype=np.min_scalar_type(-largest - 3))
        if not len(lost := _fill(codes, known, SCALES[digits])):
            if unknown is not None:
                codes[unknown] = -1
            return Decimals(codes, digits, largest)
        digits = max(digits + 1, _digits(lost))
    return values


def combined(pieces: Sequence[Decimals | np.ndarray]) -> Decimals | np.ndarray:
    """What `compact` would give for all the pieces' values, however they were cut."""
    if len(pieces) == 1:
        return pieces[0]
    coded = [piece for piece in pieces if isinstance(piece, Decimals)]
    if len(coded) == len(pieces) and len({piece.digits for piece in coded}) == 1:
        codes = joined([piece.codes for piece in coded])
        return Decimals(codes, coded[0].digits, max(piece.largest for piece in coded))
    return compact(joined([floats(piece) for piece in pieces]))
