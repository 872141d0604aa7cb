"""How much parallelism a row and its reference have, whatever the axis is called."""

import numpy as np
import pandas as pd

from headroom.schema.parallelism import PARALLEL_AXES


def parallel_axes(context: pd.DataFrame) -> list[str]:
    """The numeric axes of parallelism in a `Rows.context`, as it spells them."""
    spelt = {name.lower(): name for name in context}
    present = (spelt[name] for name in PARALLEL_AXES if name in spelt)
    return [name for name in present if pd.api.types.is_numeric_dtype(context[name])]


def _measures(axes: list[str]) -> list[list[str]]:
    """The ways to count a run's parallelism, best first. Each is a product of axes.

    `threads` is per rank, or per node without `ranks`. The other axes are totals over the run.
    """
    spelt = {name.lower(): name for name in axes}
    processes = "ranks" if "ranks" in spelt else "nodes"
    processors = ["cores"] if "cores" in spelt else [processes, "threads"]
    ways = ([spelt[n] for n in way if n in spelt] for way in (["gpus"], processors, ["nodes"]))
    return [way for way in ways if way]


def amounts(
    context: pd.DataFrame, axes: list[str] | None = None, run: str = ""
) -> tuple[np.ndarray, np.ndarray]:
    """The parallelism of each row's reference, and of the row. Their ratio is the ideal speed-up.

    Of several ways to count, a row takes the first in which it differs from its reference. Without
    an axis of parallelism both are 1. A count that is unknown or not positive is skipped.
    `axes` limits what is counted, and `run`, such as `@nodes=2`, picks one of several references.
    """
    source, target = np.ones((2, len(context)))
    settled = np.zeros(len(context), bool)
    for way in reversed(_measures(axes or parallel_axes(context))):
        old, new = (
            np.prod([context[name].to_numpy(float, na_value=np.nan) for name in names], axis=0)
            for names in ([f"ref_{name}{run}" for name in way], way)
        )
        usable = (old > 0) & (new > 0)
        better = usable & ((old != new) | ~settled)
        source, target = np.where(better, old, source), np.where(better, new, target)
        settled |= usable & (old != new)
    return source, target
