"""The verdicts of claims.csv."""

from enum import StrEnum


class ClaimVerdict(StrEnum):
    HOLDS = "holds"
    FAILS = "does not hold"
    INCONCLUSIVE = "inconclusive"
    UNTESTED = "cannot be tested"
