"""A projection as a move: from the reference run's configuration to the row's own."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from headroom.learn.parallelism import amounts, parallel_axes
from headroom.learn.task import Rows
from headroom.settings.machine import Machine

CLOCKS = ("core_mhz", "memory_mhz")


def column(frame: pd.DataFrame, name: str) -> np.ndarray:
    """A column's values; all unknown if the frame lacks it or it is text."""
    if name not in frame or not pd.api.types.is_numeric_dtype(frame[name]):
        return np.full(len(frame), np.nan)
    return frame[name].to_numpy(dtype=float, na_value=np.nan)


def first_known(*choices: np.ndarray | float) -> np.ndarray:
    """For each row, the first of the choices that is finite."""
    known = np.asarray(choices[0], dtype=float)
    for choice in choices[1:]:
        known = np.where(np.isfinite(known), known, choice)
    return known


def positive(values: np.ndarray) -> np.ndarray:
    return np.where(values > 0, values, np.nan)


@dataclass(frozen=True)
class Side:
    """One end of the move, with an entry for each row. Unknown clocks are NaN."""

    machine: np.ndarray
    cores: np.ndarray  # the amount of parallelism, whatever its axis is called
    core_mhz: np.ndarray
    memory_mhz: np.ndarray

    @classmethod
    def of(
        cls, context: pd.DataFrame, prefix: str, cores: np.ndarray, machines: Mapping[str, Machine]
    ) -> "Side":
        names = context[f"{prefix}machine"].to_numpy(dtype=str)
        listed = [machines[name].clock_mhz if name in machines else None for name in names]
        return cls(
            machine=names,
            cores=cores,
            core_mhz=first_known(
                positive(column(context, f"{prefix}core_mhz")), np.array(listed, dtype=float)
            ),
            memory_mhz=positive(column(context, f"{prefix}memory_mhz")),
        )


@dataclass(frozen=True)
class Moves:
    """What changes between each row's reference and the row. Changes are logarithms of ratios."""

    source: Side
    target: Side
    cores: np.ndarray  # the anchor has already made this change
    core_clock: np.ndarray
    memory_clock: np.ndarray
    other_axes: dict[str, np.ndarray]

    @classmethod
    def of(cls, rows: Rows, machines: Mapping[str, Machine]) -> "Moves":
        context = rows.context
        old, new = amounts(context)
        source, target = (
            Side.of(context, "ref_", old, machines),
            Side.of(context, "", new, machines),
        )
        counted = set(parallel_axes(context))
        if "cores" in map(str.lower, counted):  # These then only say how the cores are used.
            counted = {name for name in counted if name.lower() not in ("ranks", "threads")}
        modelled = ("machine", *counted, *CLOCKS)
        return cls(
            source=source,
            target=target,
            cores=np.log(new / old),
            core_clock=_log_ratio(target.core_mhz, source.core_mhz),
            memory_clock=_log_ratio(target.memory_mhz, source.memory_mhz),
            other_axes={
                axis: _log_ratio(column(context, axis), column(context, f"ref_{axis}"))
                for axis in context
                if f"ref_{axis}" in context
                and axis not in modelled
                and pd.api.types.is_numeric_dtype(context[axis])
            },
        )


def _log_ratio(new: np.ndarray, old: np.ndarray) -> np.ndarray:
    """The change, taken as none where either end is unknown."""
    return first_known(np.log(positive(new) / positive(old)), 0.0)
