"""Parallel efficiency, and the largest size that keeps it."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from headroom.learn import reference
from headroom.learn.parallelism import amounts, parallel_axes
from headroom.learn.reference import PREFIX
from headroom.learn.stored import StoredModel

EFFICIENCY = 0.7
# Every whole size is tried up to a few hundred, and beyond that sizes about 1% apart.
SIZES = 1000


def scaled_axes(stored: StoredModel) -> list[str]:
    """The axes of parallelism along which the task predicts a runtime on one machine."""
    if stored.target != "runtime_s" or "machine" in stored.reference:
        return []
    return [axis for axis in parallel_axes(stored.context) if axis in stored.reference]


def _smallest_runs(profile: pd.DataFrame, stored: StoredModel) -> pd.DataFrame:
    """Of each set of reference runs, that with the least parallelism."""
    runs = profile[reference.is_reference(profile, stored.settings, stored.keys)]
    return runs.sort_values(scaled_axes(stored), kind="stable").drop_duplicates(stored.fixed)


def efficiency_of(
    table: pd.DataFrame, runtime: str, profile: pd.DataFrame, stored: StoredModel
) -> np.ndarray:
    """The speed-up over the smallest reference run, as a share of the ideal one.

    It is unknown for a row that differs from that run in more than its parallelism.
    """
    alike = [key for key in stored.keys if key not in scaled_axes(stored)]
    smallest = _smallest_runs(profile, stored)[[*stored.keys, "runtime_s"]]
    both = table.merge(smallest[alike].join(smallest.add_prefix(PREFIX)), "left", alike)
    source, wanted = amounts(both[[side + a for a in stored.axes for side in ("", PREFIX)]])
    return (both[PREFIX + "runtime_s"] * source / (both[runtime] * wanted)).to_numpy(float)


def _verdict(curve: pd.DataFrame, axis: str, level: float) -> str:
    """`curve` has the supported sizes in order, from the smallest reference run's on."""
    first, last = curve[axis].iloc[[0, -1]]
    kept, surely = (curve[axis][curve[name] >= level - 1e-9].max() for name in ("typical", "slow"))
    words = f"Largest size with a parallel efficiency of {100 * level:g}% over {axis}={first:g}"
    words += f": {axis}={kept:g}"
    if kept == last:
        words += ", the largest that was tried"
    return words + (f" ({surely:g} at the slow end of the interval)." if surely < kept else ".")


def largest_sizes(
    table: pd.DataFrame,
    profile: pd.DataFrame,
    stored: StoredModel,
    level: float,
    forecast: Callable[[pd.DataFrame], pd.DataFrame],
) -> Iterator[str]:
    """A line for each axis, for the one application and set of reference runs in `profile`.

    It tries sizes up to the study's largest, or up to a larger one for which `table` has a number.
    """
    smallest = _smallest_runs(profile, stored).iloc[0]
    for axis in scaled_axes(stored):
        known = np.r_[stored.context[axis], table[axis][table["runtime_s"].notna()], smallest[axis]]
        if not 0 < smallest[axis] < known.max():
            continue
        whole = np.geomspace(smallest[axis], known.max(), SIZES).round()
        sizes = np.unique(np.r_[known, whole[whole <= known.max()]])
        others = {name: smallest[name] for name in stored.reference if name != axis}
        curve = forecast(pd.DataFrame({axis: sizes[sizes >= smallest[axis]], **others}))
        curve = curve.dropna(subset="runtime_s").assign(
            typical=lambda rows: efficiency_of(rows, "runtime_s", profile, stored),
            slow=lambda rows: efficiency_of(rows, "high", profile, stored),
        )
        if len(curve) > 1:
            yield _verdict(curve, axis, level)
