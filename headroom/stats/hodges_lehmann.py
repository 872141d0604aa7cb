"""The Hodges-Lehmann estimate and its two intervals, without forming all Walsh averages."""

from math import isqrt, pi

import numpy as np
from scipy import sparse

from headroom.stats.wilcoxon import ALPHA, signed_rank, smallest_p

RESAMPLES = 2000
# Differences are rounded to this many decimals, so that noise makes no tie and no win.
DECIMALS = 12
_CELLS_AT_ONCE = 1 << 16
_BLOCKS_PER_ROOT = 8
_COARSER = 8


def _excess(weights: np.ndarray, partners: np.ndarray, own: int) -> np.ndarray:
    """For each row of `weights`: twice the Walsh averages up to some value, less all of them.

    A row says how often each sorted value is in one sample. Each value's averages with the first
    `partners` values count, and the `own` first values count by themselves.
    """
    running = np.zeros((len(weights), weights.shape[1] + 1), weights.dtype)
    weights.cumsum(axis=1, out=running[:, 1:])
    size = running[:, -1]
    pairs = np.einsum("ij,ij->i", weights, running.take(partners, axis=1))
    return pairs + running[:, own] - size * (size + 1) // 2


def _chunks(rows: np.ndarray, width: int) -> list[np.ndarray]:
    step = max(1, _CELLS_AT_ONCE // width)
    return [rows[i : i + step] for i in range(0, len(rows), step)]


class _Samples:
    """Samples of sorted `values`. A row of `draws` says how often each group is in one.

    Counting by blocks of neighbouring values bounds a sample's excess from both sides. That settles
    its sign for most samples. The others are counted by smaller blocks, and at last value by value.
    """

    def __init__(self, values: np.ndarray, groups: np.ndarray, draws: np.ndarray) -> None:
        self.values, self.groups, self.draws = values, groups, draws
        block = max(1, isqrt(len(values)) // _BLOCKS_PER_ROOT)
        cells = np.arange(len(values)) // block, groups
        members = sparse.csr_array((np.ones(len(values), int), cells))
        counts = np.vstack([(members @ some.T).T for some in _chunks(draws, draws.shape[1])])
        # For each size of block, the largest first: each sample's count in each block.
        self.counts = {block: counts}
        while block > 1 and counts.shape[1] >= 32 * _COARSER:
            starts = np.arange(0, counts.shape[1], _COARSER)
            block, counts = block * _COARSER, np.add.reduceat(counts, starts, axis=1)
            self.counts = {block: counts} | self.counts

    def _reach(self, which: np.ndarray, x: float, minimum: int) -> np.ndarray:
        """Whether each of those samples has an excess of at least `minimum` at `x`."""
        n = len(self.values)
        partners = np.searchsorted(self.values, 2 * x - self.values, side="right")
        own = int((partners > np.arange(n)).sum())
        reach, may = np.zeros(len(which), bool), np.ones(len(which), bool)
        for block, counts in self.counts.items():
            first = np.arange(0, n, block)
            last = np.minimum(first + block, n) - 1
            fewest, most = partners[last] // block, -(-partners[first] // block)
            for some in _chunks(np.flatnonzero(may & ~reach), len(first)):
                weights = counts[which[some]]
                reach[some] = _excess(weights, fewest, own // block) >= minimum
                may[some] = block > 1 and _excess(weights, most, -(-own // block)) >= minimum
        for some in _chunks(np.flatnonzero(may & ~reach), n):
            weights = self.draws[which[some]].take(self.groups, axis=1)
            reach[some] = _excess(weights, partners, own) >= minimum
        return reach

    def select(self, rank: int, upper: bool) -> float:
        """The `rank`-th smallest (from 0) of the samples' lower or upper median Walsh averages.

        Bisects on the value, and forgets each sample once its median is known to lie outside.
        """
        low, high = float(self.values[0]) - 1, float(self.values[-1])
        which = np.arange(len(self.draws))
        while high - low > 1e-15 * max(1.0, abs(high)):
            middle = (low + high) / 2
            below = self._reach(which, middle, int(upper))
            if below.sum() > rank:
                high, which = middle, which[below]
            else:
                low, which, rank = middle, which[~below], rank - int(below.sum())
        return round(high, 13) + 0.0


def estimate(differences: np.ndarray) -> float:
    """The median Walsh average of the non-zero differences."""
    values = np.sort(differences[differences != 0])
    if not len(values):
        return np.nan
    sample = _Samples(values, np.zeros(len(values), int), np.ones((1, 1), int))
    return (sample.select(0, False) + sample.select(0, True)) / 2


def _last_accepted(values: np.ndarray, inside: float, outside: float) -> float:
    """Where, between two shifts of `values`, the test starts to reject."""
    while abs(outside - inside) > 10.0 ** -(DECIMALS + 1) * max(1.0, abs(inside)):
        middle = (inside + outside) / 2
        if signed_rank(values - middle).p < ALPHA:
            outside = middle
        else:
            inside = middle
    return round(inside, DECIMALS) + 0.0


def inverted_interval(differences: np.ndarray) -> tuple[float, float]:
    """The shifts that the signed-rank test does not reject, of independent differences.

    It is unknown with under six non-zero differences, where the test rejects none.
    """
    values = differences[differences != 0]
    if smallest_p(len(values)) >= ALPHA:
        return np.nan, np.nan
    # An irrational start keeps the search off the values and their averages, where ranks tie.
    centre, reach = estimate(values), np.ptp(values) * pi
    low, high = (_last_accepted(values, centre, centre + side * reach) for side in (-1, 1))
    # Ranks may tie at 0 too, and then its test differs from that of the shifts beside it.
    test, step = signed_rank(values), 10.0**-DECIMALS
    if test.p >= ALPHA:
        return min(low, 0.0), max(high, 0.0)
    if test.rank_biserial > 0:
        return max(low, step), max(high, step)
    return min(low, -step), min(high, -step)


def interval(differences: np.ndarray, clusters: np.ndarray, seed: int) -> tuple[float, float]:
    """The percentile interval of `estimate`, resampling whole clusters."""
    nonzero = differences != 0
    order = np.argsort(differences[nonzero], kind="stable")
    values = differences[nonzero][order]
    names, groups = np.unique(clusters[nonzero][order], return_inverse=True)
    if len(names) < 2:
        return np.nan, np.nan
    chances = np.full(len(names), 1 / len(names))
    draws = np.random.default_rng(seed).multinomial(len(names), chances, RESAMPLES)
    outside = int(RESAMPLES * ALPHA / 2)
    samples = _Samples(values, groups, draws)
    return samples.select(outside, False), samples.select(RESAMPLES - 1 - outside, True)
