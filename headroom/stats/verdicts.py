"""What a row of comparisons.csv settles, and what it would take to settle the others."""

from math import ceil, floor, inf, log10
from statistics import NormalDist
from typing import Any

from headroom.stats.wilcoxon import ALPHA

SIGNIFICANT = ("better", "worse")
POWER = 0.8
# No campaign has more, and it keeps the estimate finite where a test leans neither way.
MAX_APPLICATIONS = 100_000


def within_margin(test: Any, margin: float) -> bool:
    """Whether the whole interval is of no practical difference. An unknown one is not."""
    return bool(-margin < test.ci_low and test.ci_high < margin)


def applications_needed(test: Any, applications: int, family_size: int, margin: float) -> int:
    """About how many would settle an unclear test with a chance of POWER, to two digits.

    That is the fewer of those that make its effect significant (Noether's formula, 1987, at Holm's
    strictest level) and those that narrow its interval to within the margin.
    """
    z = NormalDist().inv_cdf
    usual, strict, power = z(1 - ALPHA / 2), z(1 - ALPHA / 2 / family_size), z(POWER)
    lean, room = test.rank_biserial, margin - abs(test.hodges_lehmann)
    pairs = 4 / 3 * ((strict + power) / lean) ** 2 if lean else inf
    error = (test.ci_high - test.ci_low) / 2 / usual
    if room > 0 and error >= 0:
        pairs = min(pairs, test.n * (error * (usual + power) / room) ** 2)
    needed = max(applications + 1, min(pairs * applications / test.n, MAX_APPLICATIONS))
    step = 10 ** max(0, floor(log10(needed)) - 1)
    return step * ceil(needed / step)
