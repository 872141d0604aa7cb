"""One entry of a data set's `jobs`, `telemetry`, `devices` or `runs`."""

import re
from dataclasses import dataclass, field
from typing import Any

from headroom.core.errors import InputError


@dataclass(frozen=True)
class Source:
    """How to read some files; config/schema/ describes each setting."""

    path: str
    format: str | None = None
    include: str | None = None
    pattern: str | None = None
    set: dict[str, Any] = field(default_factory=dict)
    columns: dict[str, Any] = field(default_factory=dict)
    timezone: str | None = None
    site_timezone: str | None = None  # the data set's
    decimal: str | None = None
    date_order: str | None = None
    interval_s: float | None = None
    start: str | float | None = None
    header: str | None = None
    max_rejected_share: float = 0.1
    # In a tarball, what a reader keeps of a file until the one that belongs with it comes.
    waiting: dict[str, Any] = field(default_factory=dict, init=False, compare=False, repr=False)

    @property
    def zone(self) -> str | None:
        return self.timezone or self.site_timezone

    @property
    def their_names(self) -> dict[str, str]:
        """For each of our columns under `columns`, its name in the files."""
        return {o: e if isinstance(e, str) else e.get("name", o) for o, e in self.columns.items()}

    def labels(self, file_name: str) -> dict[str, Any]:
        """The columns that `set` and the groups of `pattern` give to every row of a file."""
        if self.pattern is None:
            return dict(self.set)
        match = re.search(self.pattern, file_name)
        if match is None:
            raise InputError(
                file_name,
                f"does not match the source's `pattern` {self.pattern}",
                "Correct the pattern, or leave the file out with `include`",
            )
        return self.set | {k: v for k, v in match.groupdict().items() if v is not None}
