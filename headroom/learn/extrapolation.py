"""How far a row is from its reference and the training data, and whether a number is supported."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from headroom.learn.parallelism import parallel_axes
from headroom.learn.task import Rows, Setup
from headroom.settings.machine import Machine

MAX_BEYOND = 4.0  # two doublings past the trained range


def numeric_axes(context: pd.DataFrame) -> list[str]:
    """The axes that are numbers, in the `Rows.context` of a task with a reference."""
    numeric = context.select_dtypes("number")
    return [name for name in numeric if f"ref_{name}" in numeric]


def ends(context: pd.DataFrame, axis: str) -> np.ndarray:
    """An axis's values in the reference runs, and in the rows. Unknown is NaN."""
    return context[[f"ref_{axis}", axis]].to_numpy(float, na_value=np.nan).T


def distance(context: pd.DataFrame) -> np.ndarray:
    """How far each row is from its reference: the sum over the axes of the log of their ratio."""
    total = np.zeros(len(context))
    for axis in numeric_axes(context):
        values = ends(context, axis)
        old, new = np.log(np.where(values > 0, values, np.nan))
        total += np.nan_to_num(np.abs(new - old))
    return total


def _moved(context: pd.DataFrame, axis: str) -> np.ndarray:
    old, new = ends(context, axis)
    return np.abs(new - old) > 0


def _seen(known: pd.DataFrame, axis: str) -> np.ndarray:
    """An axis's known values in the training rows and in all their reference runs."""
    names = [name for name in known if name.partition("@")[0] in (axis, f"ref_{axis}")]
    values = known[names].to_numpy(float, na_value=np.nan)
    return values[np.isfinite(values)]


def _past_range(known: pd.DataFrame, wanted: pd.DataFrame, axis: str) -> np.ndarray:
    seen, asked = _seen(known, axis), ends(wanted, axis)
    if not len(seen):
        return np.ones(len(wanted))
    low, high = seen.min(), seen.max()
    if low > 0:
        factors = np.fmax(asked / high, low / np.where(asked > 0, asked, np.nan))
    else:  # Ratios mean nothing here, so this is how much the range would have to grow.
        factors = 1 + np.fmax(asked - high, low - asked) / (high - low or 1.0)
    return np.where(_moved(wanted, axis), np.fmax.reduce(factors, initial=1.0), 1.0)


def beyond(known: pd.DataFrame, wanted: pd.DataFrame) -> np.ndarray:
    """The factor by which each row, or its reference, passes the trained range; 1 within it.

    Both are `Rows.context`. Only axes on which a row differs from its reference count. After
    training on 1 to 64 cores, it is 2 for 128 cores.
    """
    factors = [_past_range(known, wanted, axis) for axis in numeric_axes(wanted)]
    return np.max([np.ones(len(wanted)), *factors], axis=0)


def support(known: Rows, wanted: Rows, setup: Setup) -> pd.DataFrame:
    """For each wanted row, `beyond`, and a `refusal` that is empty if a number is supported."""
    refusal = np.full(len(wanted), "", dtype=object)
    for refused, reason in _refusals(known.context, wanted.context, setup.machines):
        refusal[refused & (refusal == "")] = reason
    table = {"beyond": beyond(known.context, wanted.context), "refusal": refusal}
    return pd.DataFrame(table, wanted.context.index)


def _refusals(
    known: pd.DataFrame, wanted: pd.DataFrame, listed: Mapping[str, Machine]
) -> Iterator[tuple[np.ndarray, str]]:
    if "ref_machine" not in wanted:
        return
    for axis in numeric_axes(wanted):
        if not _moved(known, axis).any():
            yield _moved(wanted, axis), f"no training row differs from its reference in {axis}"
            continue
        seen = _seen(known, axis)
        yield (
            _past_range(known, wanted, axis) > MAX_BEYOND,
            f"{axis} is over {MAX_BEYOND:g} times beyond the training data, which has "
            f"{seen.min():g} to {seen.max():g}",
        )

    machines = wanted[["ref_machine", "machine"]].to_numpy(str)
    changed, axes = machines[:, 0] != machines[:, 1], parallel_axes(wanted)
    for name in np.unique(machines).tolist():
        if name not in {*known["machine"], *known["ref_machine"], *listed}:
            reason = f"the machine {name} is neither in the training data nor under `machines`"
            yield changed & (machines == name).any(axis=1), reason
        cores = listed.get(name, Machine()).cores
        # Threads cannot spread over nodes, as the other kinds of parallelism can.
        if cores and [axis.lower() for axis in axes] == ["threads"]:
            most = np.nanmax([cores, *ends(known[known["machine"] == name], axes[0]).flat])
            over = (machines[:, 1] == name) & (ends(wanted, axes[0])[1] > most)
            yield over, f"{name} has {cores} cores, and training never had over {most:g} threads"
