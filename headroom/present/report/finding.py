"""A finding, and the rule that puts the strongest evidence first."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Any

import pandas as pd

from headroom.present.wording import percent, sentence_case
from headroom.schema.metrics import FULL_COVERAGE

# Of the rows behind a count, a finding links this many. Those of tests are all linked.
MAX_CITED = 8


class Strength(Enum):
    """From the strongest down: a heading, and the rule as the report states it."""

    COUNTED = (
        "Counted",
        f"Totals and shares that rest on at least {FULL_COVERAGE:.0%} of the allocation. "
        "They describe these jobs, and need no test.",
    )
    SHOWN = (
        "Shown by a test",
        "Comparisons that were fixed beforehand and have a Holm-corrected p under 0.05 over "
        "applications, smallest p first.",
    )
    SUGGESTED = (
        "Weaker evidence",
        "Significant tests that are exploratory, use part of what they predict, or only check a "
        "method, smallest p first; then estimates with no test, and counts of part of the data.",
    )
    EQUIVALENT = (
        "Null results: no practical difference",
        "The whole interval lies inside the task's margin.",
    )
    NOT_SHOWN = (
        "Null results: inconclusive",
        "The test is not significant, which is no verdict. The interval says how large a "
        "difference there may still be.",
    )
    UNKNOWN = ("Not known", "These data cannot tell. Each entry says what would.")

    def __init__(self, heading: str, rule: str) -> None:
        self.heading, self.rule = heading, rule


@dataclass(frozen=True)
class Source:
    """A table, the positions in it of the rows that a sentence rests on, and their figure."""

    table: str
    rows: tuple[int, ...] = ()
    figure: str = ""


@dataclass(frozen=True)
class Finding:
    """One sentence, the numbers behind it, and where they come from.

    In a finding that `is_test`, each row of the source has the line of evidence in its place.
    """

    strength: Strength
    sentence: str
    evidence: Sequence[str]
    source: Source
    marks: tuple[str, ...] = ()
    p: float = 1.0
    rests_on: str = ""
    is_test: bool = False


def cite(table: str, rows: pd.DataFrame | Iterable[Any], figure: str = "") -> Source:
    """`rows` are a part of the table, or its named tuples, with the index that it was read with."""
    positions = rows.index if isinstance(rows, pd.DataFrame) else [row.Index for row in rows]
    return Source(table, tuple(map(int, positions[:MAX_CITED])), figure)


def counted(
    sentence: str, source: Source, share: float, *evidence: str, of: str = "GPU-hours"
) -> Finding:
    """A total or share, with no test. It is as strong as the share of the data behind it."""
    strength = Strength.COUNTED if round(share, 12) >= FULL_COVERAGE else Strength.SUGGESTED
    rests_on = f"Rests on {percent(share)} of {of}"
    return Finding(strength, sentence_case(sentence), evidence, source, rests_on=rests_on)


def unknown(sentence: str, source: Source, *fixes: str) -> Finding:
    return Finding(Strength.UNKNOWN, sentence, fixes, source)


def ranked(findings: Iterable[Finding]) -> list[Finding]:
    """By strength, then by p where a test was significant, then in the order given."""
    return sorted(findings, key=lambda each: (list(Strength).index(each.strength), each.p))
