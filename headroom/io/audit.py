"""The count of what became of every row of input."""

from collections.abc import Iterable
from typing import TypedDict

import pandas as pd

from headroom.io.errors import InputError

KEYS = ["source", "outcome", "reason", "unit"]
COLUMNS = ["source", "outcome", "reason", "count", "unit", "example"]


class Counts(TypedDict):
    """An audit as JSON. Each of `entries` has the arguments of `Audit.add`."""

    entries: list[tuple[str, str, int, str, str]]
    quoted: dict[str, str]


class Audit:
    """Outcomes for one source.

    A row is `read`, `dropped` (understood, and left out for a reason) or `rejected` (not
    understood), so counts in the unit `rows` add up to the input. Other units are remarks.
    """

    def __init__(self, source: str) -> None:
        self.source = source
        self._counts: dict[tuple[str, str, str], int] = {}
        self._examples: dict[tuple[str, str, str], str] = {}
        self._quoted: dict[str, str] = {}

    def add(self, outcome: str, reason: str, count: int, example: str, unit: str = "rows") -> None:
        if count:
            key = (outcome, reason, unit)
            self._counts[key] = self._counts.get(key, 0) + int(count)
            self._examples.setdefault(key, example)

    def add_rows(
        self, outcome: str, reason: str, rows: pd.Index, locations: str, unit: str = "rows"
    ) -> None:
        """Count these rows of a file. `locations`, such as `a.csv line`, precedes their number."""
        self.add(outcome, reason, len(rows), f"{locations} {rows[0]}", unit)

    def mark(self, outcome: str, reason: str, locations: pd.Series, unit: str = "rows") -> None:
        """Count one for each of `locations`, and keep the first as the example."""
        if len(locations):
            self.add(outcome, reason, len(locations), str(locations.iloc[0]), unit)

    def quote(self, reason: str, cell: object) -> None:
        """Keep the first bad cell for the message. The table omits it, as it may be personal."""
        self._quoted.setdefault(reason, f", this one for {str(cell)[:60]!r}")

    def counts(self) -> Counts:
        entries = [
            (outcome, reason, count, self._examples[outcome, reason, unit], unit)
            for (outcome, reason, unit), count in self._counts.items()
        ]
        return Counts(entries=entries, quoted=self._quoted)

    def extend(self, later: Counts) -> None:
        """Adds another audit's counts, as if its rows had been read next."""
        for entry in later["entries"]:
            self.add(*entry)
        self._quoted = later["quoted"] | self._quoted

    def stop_if_unsound(self, accepted: int, max_share: float) -> None:
        """Refuse to report on the remainder of a source that was largely rejected."""
        rejected = {key: n for key, n in self._counts.items() if key[0] == "rejected"}
        total = sum(rejected.values())
        tolerated = max(1.0, max_share * (accepted + total)) if accepted and max_share else 0
        if total > tolerated:
            worst = max(rejected, key=lambda key: rejected[key])
            raise InputError(
                self._examples[worst],
                f"{worst[1]}; {total} of the {accepted + total} rows of {self.source} "
                f"were rejected{self._quoted.get(worst[1], '')}",
                "Correct the file or the source's settings, or raise `max_rejected_share` to go "
                "on without those rows",
            )

    def table(self) -> pd.DataFrame:
        rows = [
            (self.source, outcome, reason, count, unit, self._examples[outcome, reason, unit])
            for (outcome, reason, unit), count in self._counts.items()
        ]
        types = dict.fromkeys(COLUMNS, "str") | {"count": "int64"}
        return pd.DataFrame(rows, columns=COLUMNS).astype(types)


def combine(tables: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """One audit table from several, the same in whatever order they come."""
    rows = pd.concat([Audit("").table(), *tables]).fillna({"example": ""})
    merged = rows.groupby(KEYS, as_index=False).agg({"count": "sum", "example": "min"})
    return merged[COLUMNS]


def losses(table: pd.DataFrame) -> list[str]:
    """A line for each kind of thing that an audit table says was left out."""
    rows = table[table["outcome"] != "read"].to_dict("records")
    return ["{example}: {reason} ({unit} {outcome}: {count})".format(**row) for row in rows]
