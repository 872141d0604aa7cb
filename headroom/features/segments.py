"""Reductions over segments: neighbours with the same keys, such as the GPUs of each job."""

import numpy as np
import pandas as pd

from headroom.features.series import run_lengths, run_starts


class Segments:
    """A reduction gives a value for each segment along the last axis, and skips unknown ones.

    A segment's value never depends on others. That of a pandas group does in its last bit, since
    pandas adds in another way once any group has an unknown value.
    """

    def __init__(self, *keys: np.ndarray) -> None:
        self.starts = run_starts(*keys)
        self.lengths = run_lengths(self.starts, len(keys[0]))

    def _sum_and_count(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        sums = np.add.reduceat(values, self.starts, axis=-1)
        counts = np.broadcast_to(self.lengths, sums.shape).astype(float)
        for row in map(tuple, np.argwhere(np.isnan(sums).any(axis=-1))):
            counts[row] = count = self.count(values[row])
            known, firsts = values[row][~np.isnan(values[row])], count.cumsum() - count
            sums[row][count > 0] = np.add.reduceat(known, firsts[count > 0])
        return sums, counts

    def sum(self, values: np.ndarray) -> np.ndarray:
        """Unknown if all of the segment's values are."""
        return self._sum_and_count(values)[0]

    def mean(self, values: np.ndarray) -> np.ndarray:
        return np.divide(*self._sum_and_count(values))

    def variance(self, values: np.ndarray) -> np.ndarray:
        """By pandas, whose method gives exactly 0 for equal values."""
        table = pd.DataFrame(np.atleast_2d(values).T, copy=False)
        each = table.groupby(self.starts.repeat(self.lengths)).var(ddof=0)
        return each.to_numpy(float).T.reshape(*values.shape[:-1], len(self.starts))

    def count(self, values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(~np.isnan(values), self.starts, axis=-1, dtype=int)

    def max(self, values: np.ndarray) -> np.ndarray:
        return np.fmax.reduceat(values, self.starts, axis=-1)

    def min(self, values: np.ndarray) -> np.ndarray:
        return np.fmin.reduceat(values, self.starts, axis=-1)

    def any(self, flags: np.ndarray) -> np.ndarray:
        return np.logical_or.reduceat(flags, self.starts, axis=-1)
