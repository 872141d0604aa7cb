"""The table of advice, from the findings on jobs or on runs."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import pandas as pd

from headroom.io.audit import Audit
from headroom.io.tables import stacked
from headroom.schema.reasons.diagnosis import Withheld
from headroom.schema.tables.roofline import ADVICE
from headroom.schema.words import SAVED_UNITS
from headroom.settings.advice import Advice, FindingOnLongerJobs

# Hours of different units cannot be compared, so allocation comes before what was only asked for.
UNIT_ORDER = {unit: place for place, unit in enumerate(SAVED_UNITS)}


class Row:
    """A job or configuration, with its columns as attributes and its label as `Index`."""

    def __init__(self, column: Callable[[str], list[Any]], position: int) -> None:
        self._column, self._position = column, position

    def __getattr__(self, name: str) -> Any:
        return self._column(name)[self._position]


def _each(rows: pd.DataFrame, chosen: pd.Series) -> Iterator[Row]:
    """Like `itertuples`, but only the few columns that are used become Python objects."""

    @cache
    def column(name: str) -> list[Any]:
        return (rows.index if name == "Index" else rows[name])[chosen].tolist()

    return (Row(column, position) for position in range(chosen.sum()))


@dataclass(frozen=True)
class Finding:
    """The rows that show something, the hours at stake in each, and each one's evidence.

    withheld   Each reason not to say so, and the rows that it holds for
    of         The hours that `hours` are a part of, where other findings save on the same ones
    may_share  The rows whose GPU has room for another run
    """

    found: pd.Series
    hours: pd.Series
    unit: str
    evidence: Callable[[Row], str]
    withheld: Mapping[Withheld, pd.Series] = field(default_factory=dict)
    of: pd.Series | None = None
    may_share: pd.Series | None = None


# Takes the rows, and its own part of the settings `Advice`.
Rule = Callable[[pd.DataFrame, Any], Finding]


def _by_hours(table: pd.DataFrame, *ties: str) -> pd.DataFrame:
    keys = table.assign(unit=table["unit"].map(UNIT_ORDER), saveable_hours=-table["saveable_hours"])
    order = keys.sort_values(["unit", "saveable_hours", *ties]).index
    return table.loc[order].reset_index(drop=True)


def _given(rows: pd.DataFrame, name: str, finding: Finding, own: Any, audit: Audit) -> pd.Series:
    """The rows that get the advice. Each one that is withheld counts under its first reason."""
    given = finding.found.fillna(False).astype(bool)
    if isinstance(own, FindingOnLongerJobs):
        given &= rows["elapsed_s"] >= own.min_elapsed_s
    for reason, where in finding.withheld.items():
        audit.mark("dropped", reason.format(finding=name), rows["row"][given & where], "findings")
        given &= ~where
    return given


def advise(
    rows: pd.DataFrame, rules: Mapping[str, Rule], settings: Advice, audit: Audit | None = None
) -> pd.DataFrame:
    """A row for each finding, most hours first. A rule's name is its key in `settings`.

    Of findings on the same hours, each saves on what those before it leave.
    """
    tables, left = [], pd.Series(1.0, rows.index)
    for name, rule in rules.items():
        own = getattr(settings, name)
        if own.enabled and len(rows):
            finding = rule(rows, own)
            given, hours = _given(rows, name, finding, own, audit or Audit("")), finding.hours
            if finding.of is not None:
                hours = hours * left
                left -= (hours / finding.of).where(given).fillna(0)
            action = own.action
            if finding.may_share is not None:
                actions = {True: own.action_with_sharing(), False: own.action}
                action = finding.may_share[given].map(actions)
            table = rows.reindex(columns=ADVICE.names)[given].assign(
                finding=name,
                title=own.title,
                evidence=[finding.evidence(row) for row in _each(rows, given)],
                action=action,
                saveable_hours=hours[given],
                unit=finding.unit,
            )
            tables.append(table)
    table = _by_hours(stacked(tables, ADVICE.names), "row", "finding")
    return table.assign(rank=range(1, len(table) + 1))


def summary(advice: pd.DataFrame) -> pd.DataFrame:
    """A row for each finding, in the order of its hours."""
    groups = advice.groupby(["finding", "title", "unit"], as_index=False)
    table = groups.agg(
        n=("row", "size"),
        applications=("application", "nunique"),
        saveable_hours=("saveable_hours", lambda hours: hours.sum(min_count=1)),
    )
    return _by_hours(table)
