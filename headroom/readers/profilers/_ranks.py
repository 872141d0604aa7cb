"""A run's time, from the times of ranks that a launcher started one after another."""

from collections.abc import Sequence

from headroom.io.audit import Audit
from headroom.readers.profilers._execution import Execution
from headroom.schema.reasons.profilers import RunReason
from headroom.schema.run_notes import RUNTIME_SPREAD

# Ranks whose times are within this share of each other started together.
TOGETHER = 0.01


def _spread(elapsed_s: Sequence[float]) -> float:
    """The share of the longest time by which the shortest is shorter."""
    return 1 - min(elapsed_s) / max(elapsed_s)


def without_launch(elapsed_s: Sequence[float], busy_s: Sequence[float]) -> float:
    """The shortest of the ranks' times that holds the busiest rank's work.

    Ranks end together, and one that starts early sleeps until the last has started. A rank that
    worked for its extra time was not waiting, and where no work is known the longest time stands.
    """
    if _spread(elapsed_s) <= TOGETHER or not busy_s:
        return max(elapsed_s)
    work_s = max(busy_s) * (1 - TOGETHER)
    return min((time for time in elapsed_s if time >= work_s), default=max(elapsed_s))


def time_by_ranks(
    run: Execution, elapsed_s: Sequence[float], busy_s: Sequence[float], audit: Audit
) -> None:
    """Gives the run its runtime, and reports a spread. A marked region starts after the launch."""
    run.runtime_s = max(elapsed_s) if run.region else without_launch(elapsed_s, busy_s)
    run.shortest_s = min(elapsed_s)
    if (spread := _spread(elapsed_s)) > TOGETHER:
        run.notes[RUNTIME_SPREAD] = spread
        is_longest = run.runtime_s == max(elapsed_s)
        reason = RunReason.UNEVEN_RANKS if is_longest else RunReason.STAGGERED_RANKS
        audit.add("read", reason.format(share=TOGETHER), 1, run.location, "runs")
