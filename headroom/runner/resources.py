"""The memory and time that jobs ask Slurm for. Each retry asks for more."""

import json
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from headroom.readers.cost import Needs, sacct_needs
from headroom.runner.lookups import Lookups
from headroom.settings.fleet import Features

# The interpreter with its libraries, and the most that a batch of samples takes with its labels.
BASE_MB, BATCH_MB = 600, 1200
FEATURES = {"default": 17, "efficient": 800, "comprehensive": 800}
# Several times what one core of a workstation takes, as nodes and file systems may be slower.
SECONDS_A_VALUE, SECONDS_A_PART, TSFRESH_SECONDS_A_SERIES = 2e-7, 0.1, 0.005
# The time of tsfresh's larger sets grows faster than their series, so this is only a first try.
LARGER_SET_MINUTES = 240


class Size(NamedTuple):
    """Of all the days that the day's jobs span. `series` counts each GPU once for each column."""

    parts: int = 0
    values: int = 0
    series: float = 0


def size(plan: Path) -> Size:
    if not plan.exists():
        return Size()
    spec = json.loads(plan.read_text(encoding="utf-8"))
    parts, gpus = spec["parts"], sum(attempt["gpus"] or 1 for attempt in spec["attempts"])
    columns = {
        part["source"]: part["columns"] for part in sorted(parts, key=lambda p: p["columns"])
    }
    values = sum(part["rows"] * part["columns"] for part in parts)
    return Size(len(parts), values, gpus * sum(columns.values()))


def megabytes(day: Size, feature_set: str = "default") -> float:
    """A batch, and the results twice over, for writing them."""
    results = 2 * 8 * FEATURES[feature_set] * day.series
    return BASE_MB + min(BATCH_MB, 24 * day.values / 1e6) + results / 1e6


def minutes(day: Size, features: Features) -> int:
    if features.set != "default":
        return LARGER_SET_MINUTES
    seconds = SECONDS_A_VALUE * day.values + SECONDS_A_PART * day.parts
    if features.engine == "tsfresh":
        seconds += TSFRESH_SECONDS_A_SERIES * day.series
    return 10 + math.floor(seconds / 60)


class JobNeeds:
    """Values for a rule's `mem_mb` and `runtime`. Snakemake passes their arguments by name."""

    def __init__(self, lookups: Lookups) -> None:
        self._find, self._study = lookups, lookups.study

    def scaled(self, megabytes: float, attempt: int) -> int:
        return round(megabytes * self._study.config.memory_scale * 2 ** (attempt - 1))

    def memory(self, base_mb: float, per_input_mb: float = 0) -> Callable[..., int]:
        return lambda wildcards, input, attempt: self.scaled(
            base_mb + (per_input_mb and per_input_mb * input.size_mb), attempt
        )

    def minutes(self, base: float, per_input_mb: float) -> Callable[..., int]:
        return lambda wildcards, input, attempt: round(
            (base + per_input_mb * input.size_mb) * 2 ** (attempt - 1)
        )

    def _jobs(self, wildcards: Any, input: Any) -> Needs:
        """Job records other than sacct's text are held whole."""
        sources = self._study.fleet(wildcards.dataset).jobs
        if not sources:  # Telemetry that stands in for them may be read again, a file at a time.
            each = [batch.needs for batch in self._find.batches(wildcards.dataset).values()]
            return Needs(max(n.megabytes for n in each), sum(n.minutes for n in each))
        if all(source.format == "sacct" for source in sources):
            return sacct_needs(self._find.job_sources(wildcards))
        return Needs(1000 + 30 * input.size_mb, 30)

    def jobs_memory(self, wildcards: Any, input: Any, attempt: int) -> int:
        return self.scaled(self._jobs(wildcards, input).megabytes, attempt)

    def jobs_minutes(self, wildcards: Any, input: Any, attempt: int) -> int:
        return attempt * self._jobs(wildcards, input).minutes

    def batch_memory(self, wildcards: Any, attempt: int) -> int:
        return self.scaled(self._find.batch(wildcards).needs.megabytes, attempt)

    def batch_minutes(self, wildcards: Any, attempt: int) -> int:
        return attempt * self._find.batch(wildcards).needs.minutes

    def _day(self, wildcards: Any) -> tuple[Size, Features]:
        plan = Path(f"results/{wildcards.dataset}/work/plan/{wildcards.day}.json")
        return size(plan), self._study.fleet(wildcards.dataset).features

    def day_memory(self, wildcards: Any, attempt: int) -> int:
        day, features = self._day(wildcards)
        return self.scaled(megabytes(day, features.set), attempt)

    def day_minutes(self, wildcards: Any, attempt: int) -> int:
        return minutes(*self._day(wildcards)) * 2 ** (attempt - 1)
