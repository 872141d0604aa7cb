"""Marks notices as sent, takes marks back, and lists them."""

from collections.abc import Sequence
from datetime import date
from functools import cached_property

import pandas as pd

from headroom.ingest.pseudonyms import read_key
from headroom.ingest.sent_notices import PSEUDONYM, as_in_jobs, editing, read_record
from headroom.io.errors import InputError
from headroom.io.paths import sent_notices
from headroom.selfservice.results import Results, Site
from headroom.settings.base import did_you_mean


def _only_fleet(site: Site) -> Results:
    """The config is enough, so that the record can be kept while there are no results."""
    names = [fleet.name for fleet in site.fleets] or [results.name for results in site.results]
    if not names:
        fix = "Name the run's folder with --directory, or its config with --configfile"
        called = f" called {site.dataset}" if site.dataset else ""
        raise InputError(str(site.directory), f"has no fleet{called}", fix)
    if len(names) > 1:
        fix = f"Choose one with --dataset: {', '.join(names)}"
        raise InputError(str(site.directory), "has several fleets", fix)
    return Results(site, site.directory / "results" / names[0])


class SentNotices:
    """One fleet's. Each method returns the lines to print."""

    def __init__(self, site: Site) -> None:
        self.results = _only_fleet(site)
        self.path = site.directory / sent_notices(self.results.name)
        fleet = self.results.fleet
        self.settings = fleet.model_dump() if fleet else self.results.settings
        self.zone = self.settings.get("timezone") or "UTC"

    @cached_property
    def _users(self) -> list[str] | None:
        if not self.results.file("jobs").exists():
            return None
        return [user for user in self.results.column("user")["user"].unique() if user]

    def _as_in_jobs(self, names: Sequence[str] | pd.Series) -> pd.Series:
        """The results may be from before a change to `pseudonymise`, so they say what they have."""
        file = self.results.site.directory / self.settings.get("pseudonym_key", "pseudonyms.key")
        users = self._users or []
        hidden = all(map(PSEUDONYM.fullmatch, users))
        names = pd.Series(names, dtype="str")
        needs_key = (names.str.fullmatch(PSEUDONYM.pattern) != hidden).any() and file.exists()
        return as_in_jobs(names, users, read_key(str(file)) if needs_key else None, hidden)

    def _next_step(self) -> str:
        return f"The record is {self.path}. The next run brings the drafts and tables up to date."

    def mark(self, names: Sequence[str], day: date | None) -> list[str]:
        today = pd.Timestamp.now(self.zone).date()
        if (day := day or today) > today:
            raise InputError("--date", f"{day} is in the future", "Mark a notice once it is sent")
        users, sent, lines = self._as_in_jobs(names), day.isoformat(), []
        for name, user in zip(names, users, strict=True):
            if self._users is not None and user not in self._users:
                fix = f"{did_you_mean(name, self._users)}Nothing was marked"
                raise self.results.site.lacks(f"job of the user {name}", fix)
        with editing(self.path, self.zone) as record:
            for name, user in zip(names, users, strict=True):
                earlier = record.rows["sent"][self._as_in_jobs(record.rows["user"]) == user]
                if sent in set(earlier):
                    lines.append(f"{name} was already marked for {sent}.")
                    continue
                row = pd.DataFrame({"sent": [sent], "user": [name]})
                record.rows = pd.concat([record.rows, row], ignore_index=True)
                other = f" The record has another from {earlier.max()}." if len(earlier) else ""
                lines.append(f"Marked the notice to {name} as sent on {sent}.{other}")
        unchecked = ["There are no results to check the names against."] * (self._users is None)
        return [*lines, *unchecked, self._next_step()]

    def unmark(self, names: Sequence[str], day: date | None) -> list[str]:
        """Each user's notice of that day, or else the latest."""
        lines = []
        with editing(self.path, self.zone) as record:
            for user, name in dict(zip(self._as_in_jobs(names), names, strict=True)).items():
                own = record.rows["sent"][self._as_in_jobs(record.rows["user"]) == user]
                sent = day.isoformat() if day else max(own, default=None)
                if sent not in set(own):
                    problem = f"has no notice to {name}" + (f" on {day}" if day else "")
                    fix = "Nothing was changed: `headroom notices list` shows what it has"
                    raise InputError(str(self.path), problem, fix)
                record.rows = record.rows.drop(own.index[own == sent])
                lines.append(f"Removed the notice to {name} of {sent}.")
        return [*lines, self._next_step()]

    def listed(self) -> list[str]:
        rows = read_record(self.path, self.zone).rows.sort_values(["sent", "user"])
        lines = [f"{row.sent}  {row.user}" for row in rows.itertuples()]
        return lines or [f"No notice is marked as sent in {self.path}."]
