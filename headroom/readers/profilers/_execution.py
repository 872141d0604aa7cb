"""What a profiler's log says of one run."""

import hashlib
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from headroom.io.audit import Audit
from headroom.readers.formats import Row


@dataclass(frozen=True)
class Log:
    name: str
    lines: Sequence[str]
    audit: Audit
    is_collected: bool = False  # Then the run ended well, and has a wall time to fall back on.

    def location(self, line: int) -> str:
        return f"{self.name} line {line}"


@dataclass
class Execution:
    """Events are spelt as the tool prints them, and whatever is unknown is NaN."""

    location: str
    counter_set: str
    events: dict[str, float]
    runtime_s: float = math.nan
    shortest_s: float = math.nan  # of its ranks' times
    axes: Mapping[str, float] = field(default_factory=dict)
    notes: dict[str, float] = field(default_factory=dict)  # see schema/run_notes.py
    command: str | None = None
    region: str | None = None
    functions: list[Row] = field(default_factory=list)
    fault: str | None = None  # why it cannot be used


def faulty(location: str, fault: str) -> Execution:
    return Execution(location, "", {}, fault=fault)


def usable(runs: Sequence[Execution], audit: Audit) -> list[Execution]:
    """The runs without a fault. The others go to the audit."""
    for run in runs:
        if run.fault:
            audit.add("rejected", run.fault, 1, run.location)
    return [run for run in runs if not run.fault]


def set_name(events: Iterable[str]) -> str:
    """A short name for a counter set that has none, the same for the same events."""
    names = sorted(name.replace(" ", "_") for name in events)
    if len(joined := "+".join(names)) <= 48:
        return joined or "time"
    return f"{len(names)}-events-{hashlib.sha256(joined.encode()).hexdigest()[:6]}"
