"""What to fetch: the flags, laid over the config's settings or else those of the last fetch."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from headroom.fetch.folder import FILES, Record
from headroom.io.errors import InputError
from headroom.settings.dataset import Fleet
from headroom.settings.fetch import PASSWORD, Fetch

FLAGS = "the flags"
LOGIN = ("token_file", "user", "password_file")


@dataclass(frozen=True)
class Request:
    """`timezone` is a flag's, and `fleet` the config's data set that the folder belongs to."""

    settings: Fetch
    sources: list[str]
    fleet: Fleet | None = None
    timezone: str | None = None
    first: date | None = None
    last: date | None = None

    @property
    def folder(self) -> Path:
        return Path(self.settings.into).expanduser()


@dataclass(frozen=True)
class Flags:
    """`settings` has those that were given, under the config's keys."""

    settings: Mapping[str, Any] = field(default_factory=dict)
    timezone: str | None = None
    first: date | None = None
    last: date | None = None


def _without_password(given: Mapping[str, Any]) -> dict[str, Any]:
    """Moves a login from the address to where no message or record looks."""
    scheme, _, rest = given.get("prometheus", "").partition("://")
    login, _, address = rest.rpartition("@")
    user, _, password = login.partition(":")
    # A user without a password may be a token, and these signs end a host. `Fetch` refuses both.
    if not password or any(sign in login for sign in "/?#"):
        return dict(given)
    os.environ[PASSWORD] = unquote(password)
    return {**given, "prometheus": f"{scheme}://{address}", "user": unquote(user)}


def _laid_over(base: Fetch, given: dict[str, Any]) -> Fetch:
    kept = base.model_dump()
    address = (
        Fetch.parse({"prometheus": given["prometheus"]}, FLAGS) if "prometheus" in given else base
    )
    # One server's login never goes to another.
    if address.prometheus != base.prometheus or given.keys() & {"token_file", "user"}:
        kept = {key: value for key, value in kept.items() if key not in LOGIN}
    return Fetch.parse(kept | given, FLAGS)


def _bases(fleets: Sequence[Fleet], into: str | None) -> list[tuple[Fetch, Fleet | None]]:
    """The config's entries for that folder, or for any; else the folder's own record."""
    folder = Path(into or Fetch().into).expanduser()
    entries: list[tuple[Fetch, Fleet | None]] = [
        (entry, fleet)
        for fleet in fleets
        for entry in fleet.fetch
        if into is None or Path(entry.into).expanduser().resolve() == folder.resolve()
    ]
    return entries or [(Record.of(folder).fetch(folder), fleets[0] if len(fleets) == 1 else None)]


def requests(flags: Flags, fleets: Sequence[Fleet]) -> Iterator[Request]:
    """One for each folder. Flags that name a source get only that one."""
    given = _without_password(flags.settings)
    bases = _bases(fleets, given.get("into"))
    if len(bases) > 1 and given.keys() - {"into"}:
        folders = ", ".join(base.into for base, _ in bases)
        raise InputError(FLAGS, "do not say which folder they are for", f"Add --into: {folders}")
    for base, fleet in bases:
        settings = _laid_over(base, given)
        sources = [name for name in FILES if name in given]
        if not (sources := sources or [name for name in FILES if getattr(settings, name)]):
            fix = "Add --sacct, --prometheus URL or both, or give the data set a `fetch`"
            raise InputError(settings.into, "has no source to fetch from", fix)
        yield Request(settings, sources, fleet, flags.timezone, flags.first, flags.last)
