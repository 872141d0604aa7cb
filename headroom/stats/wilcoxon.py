"""Wilcoxon's signed-rank test: two-sided, zeros dropped, mid-ranks for ties."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from headroom.stats.ranks import mid_ranks

ALPHA = 0.05
EXACT_UP_TO = 50


@dataclass(frozen=True)
class SignedRank:
    n: int
    w_plus: float
    w_minus: float
    p: float

    @property
    def rank_biserial(self) -> float:
        return (self.w_plus - self.w_minus) / (self.w_plus + self.w_minus) if self.n else np.nan


@lru_cache(maxsize=256)
def _exact_tails(doubled_ranks: tuple[int, ...]) -> np.ndarray:
    """P(2 W <= i) over all sign patterns. scipy's exact method assumes that there are no ties."""
    patterns = np.zeros(sum(doubled_ranks) + 1)  # Counts stay under 2**53, so floats are exact.
    patterns[0] = 1
    for rank in doubled_ranks:
        patterns[rank:] = patterns[rank:] + patterns[:-rank]
    return patterns.cumsum() / 2.0 ** len(doubled_ranks)


def signed_rank(differences: np.ndarray) -> SignedRank:
    nonzero = differences[differences != 0]
    if not len(nonzero):
        return SignedRank(0, 0.0, 0.0, 1.0)
    ranks = mid_ranks(np.abs(nonzero))
    w_plus, w_minus = float(ranks[nonzero > 0].sum()), float(ranks[nonzero < 0].sum())
    if len(nonzero) <= EXACT_UP_TO:
        doubled = tuple(np.sort(2 * ranks).astype(int).tolist())
        tail = _exact_tails(doubled)[round(2 * min(w_plus, w_minus))]
    else:
        from scipy import special  # Slow to import, and pages need only ALPHA from here.

        # The variance of W+ - W- is the sum of squared ranks, which is the tie correction.
        tail = special.ndtr(-abs(w_plus - w_minus) / np.sqrt((ranks**2).sum()))
    return SignedRank(len(nonzero), w_plus, w_minus, min(1.0, 2 * float(tail)))


def smallest_p(pairs: int) -> float:
    """The p of `pairs` differences that all have one sign."""
    return min(1.0, 2.0 ** (1 - pairs))
