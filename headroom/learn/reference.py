"""Pairs each row with its reference: the same application with some axes or the machine fixed.

The reference's columns are `ref_<name>`. Where several runs are the reference, those are the
nearest run's, and each run's own are `ref_<name>@<run>`, as in `ref_runtime_s@nodes=2`.
"""

from collections.abc import Mapping, Sequence
from itertools import product

import numpy as np
import pandas as pd

from headroom.io.errors import InputError
from headroom.learn.parallelism import amounts
from headroom.learn.task import NothingToLearnError
from headroom.schema.reasons.tasks import Skip
from headroom.settings.base import Value
from headroom.settings.task import Task

PREFIX, OF_RUN = "ref_", "@"
LACKS = "_lacks"  # The column that names a reference run which the row's application lacks.


def matches(column: pd.Series, wanted: object) -> pd.Series:
    """Where the column has the value, or one of the values, that the config gives."""
    values = wanted if isinstance(wanted, list) else [wanted]
    if pd.api.types.is_numeric_dtype(column):
        return column.isin(pd.to_numeric(pd.Series(values), errors="coerce").dropna())
    return column.isin([str(value) for value in values])


def _name(run: Mapping[str, Value]) -> str:
    return ", ".join(f"{name}={value}" for name, value in run.items())


def runs_of(task: Task) -> dict[str, dict[str, Value]]:
    """Each reference run by its name, such as `nodes=2`. Lists give every combination."""
    choices = [
        sorted(values, key=lambda value: (isinstance(value, str), value))
        if isinstance(values, list)
        else [values]
        for values in task.reference.values()
    ]
    runs = (dict(zip(task.reference, values, strict=True)) for values in product(*choices))
    return {_name(run): run for run in runs}


def is_run(table: pd.DataFrame, run: Mapping[str, Value]) -> pd.Series:
    chosen = pd.Series(True, table.index)
    for name, value in run.items():
        if value in ("min", "max"):
            extreme = table.groupby(["application", "machine"])[name].transform(value)
            chosen &= table[name] == extreme
        else:
            chosen &= matches(table[name], value)
    return chosen


def is_reference(table: pd.DataFrame, task: Task, keys: Sequence[str]) -> pd.Series:
    """The rows that are a reference run. Each of the runs must occur."""
    for name in task.reference:
        if name not in keys:
            raise InputError(
                task.location,
                f"its `reference` fixes {name}, which is not an axis",
                f"Use {', '.join(keys[1:])}, or add it to `axes`",
            )
    found = pd.DataFrame({name: is_run(table, run) for name, run in runs_of(task).items()})
    for run in found.columns[~found.any()]:
        values = "; ".join(
            f"{name} is one of {', '.join(map(str, sorted(table[name].unique())[:8]))}"
            for name in task.reference
        )
        reason = Skip.NO_SUCH_RUN if len(found.columns) > 1 else Skip.NO_REFERENCE
        raise NothingToLearnError.of(task, reason, values=values, run=run)
    return found.any(axis=1)


def _nearest(wanted: pd.DataFrame, runs: Sequence[pd.DataFrame], task: Task) -> np.ndarray:
    """Each row's nearest run: first by equal text, then by ratio. The larger wins a tie."""
    unequal, distance, size = np.zeros((3, len(wanted), len(runs)))
    for name, (i, run) in product(task.reference, enumerate(runs)):
        if pd.api.types.is_numeric_dtype(wanted[name]):
            new, old = (side[name].to_numpy(float, na_value=np.nan) for side in (wanted, run))
            if (new > 0).all() and not (old <= 0).any():
                new, old = np.log(new), np.log(old)
            distance[:, i] += abs(new - old)
            size[:, i] += old
        else:
            unequal[:, i] += wanted[name] != run[name]
    return np.lexsort((-size, distance.round(9), unequal))[:, 0]


def pair(
    wanted: pd.DataFrame, table: pd.DataFrame, task: Task, axes: Sequence[str]
) -> pd.DataFrame:
    """The wanted rows, each with the columns of its reference runs in `table`, and `LACKS`."""
    shared = [key for key in ("application", "machine", *axes) if key not in task.reference]
    wanted, runs = wanted.reset_index(drop=True), {}
    table = table.drop(columns=["family", "row"], errors="ignore")
    lacks = pd.Series(None, wanted.index, object, name=LACKS)
    for name, run in runs_of(task).items():
        found = table[is_run(table, run)]
        if found.duplicated(shared).any():
            raise InputError(
                task.location,
                "several rows of one application are its `reference`",
                "Leave `reference` out, as on a fleet, or add the axis that tells them apart",
            )
        own = wanted[shared].merge(found, on=shared, how="left", indicator=LACKS)
        lacks = lacks.mask(lacks.isna() & (own.pop(LACKS) == "left_only"), name)
        runs[name] = own
    nearest, *others = frames = list(runs.values())
    each = []
    if others:
        chosen = _nearest(wanted, frames, task)
        nearest = pd.concat(run[chosen == i] for i, run in enumerate(frames)).sort_index()
        each = [run.add_prefix(PREFIX).add_suffix(OF_RUN + name) for name, run in runs.items()]
    return pd.concat([wanted, nearest.add_prefix(PREFIX), *each, lacks], axis=1).copy()


def attach(table: pd.DataFrame, task: Task, axes: Sequence[str]) -> pd.DataFrame:
    """The rows that are no reference, each paired with its own."""
    chosen = is_reference(table, task, ["application", "machine", *axes])
    for axis in (axis for axis in axes if axis not in task.reference and not chosen.all()):
        if not table[axis][~chosen].isin(table[axis][chosen]).any():  # As cores do with nodes.
            fixed = " and ".join(task.reference)
            raise NothingToLearnError.of(task, Skip.AXIS_FOLLOWS, axis=axis, fixed=fixed)
    return pair(table[~chosen], table, task, axes)


def suffixes(task: Task) -> list[str]:
    """How the columns of each reference run end; none unless there are several."""
    runs = runs_of(task)
    return [OF_RUN + name for name in runs] if len(runs) > 1 else []


def measurement(feature: str) -> str:
    """What a reference's feature measures: `runtime_s` for `ref_runtime_s@nodes=2`."""
    return feature.removeprefix(PREFIX).partition(OF_RUN)[0]


def anchor(rows: pd.DataFrame, target: str, axes: Sequence[str]) -> pd.Series:
    """The reference's target, divided by the ideal speed-up.

    Cores that are no axis are a measurement of the row, which no model or forecast is told.
    """
    source, wanted = amounts(rows[[*axes, *(PREFIX + name for name in axes)]])
    return rows[PREFIX + target] / (wanted / source)
