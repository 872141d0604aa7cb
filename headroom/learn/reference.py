"""Pairs each row with its reference: the same application with some axes or the machine fixed."""

from collections.abc import Sequence

import pandas as pd

from headroom.io.errors import InputError
from headroom.learn.parallelism import amounts
from headroom.learn.task import NothingToLearnError
from headroom.schema.reasons.tasks import Skip
from headroom.settings.task import Task

PREFIX = "ref_"


def matches(column: pd.Series, wanted: object) -> pd.Series:
    """Where the column has the value, or one of the values, that the config gives."""
    values = wanted if isinstance(wanted, list) else [wanted]
    if pd.api.types.is_numeric_dtype(column):
        return column.isin(pd.to_numeric(pd.Series(values), errors="coerce").dropna())
    return column.isin([str(value) for value in values])


def is_reference(table: pd.DataFrame, task: Task, keys: Sequence[str]) -> pd.Series:
    chosen = pd.Series(True, table.index)
    for name, value in task.reference.items():
        if name not in keys:
            raise InputError(
                task.location,
                f"its `reference` fixes {name}, which is not an axis",
                f"Use {', '.join(keys[1:])}, or add it to `axes`",
            )
        if value in ("min", "max"):
            extreme = table.groupby(["application", "machine"])[name].transform(value)
            chosen &= table[name] == extreme
        else:
            chosen &= matches(table[name], value)
    if not chosen.any():
        values = "; ".join(
            f"{name} is one of {', '.join(map(str, sorted(table[name].unique())[:8]))}"
            for name in task.reference
        )
        raise NothingToLearnError.of(task, Skip.NO_REFERENCE, values=values)
    return chosen


def attach(table: pd.DataFrame, task: Task, axes: Sequence[str]) -> pd.DataFrame:
    """The rows that are no reference, each with its reference's columns as `ref_<name>`."""
    keys = ["application", "machine", *axes]
    chosen = is_reference(table, task, keys)
    shared = [key for key in keys if key not in task.reference]
    references = table[chosen].drop(columns=["family", "row"], errors="ignore")
    if references.duplicated(shared).any():
        raise InputError(
            task.location,
            "several rows of one application are its `reference`",
            "Leave `reference` out, as on a fleet, or add the axis that tells them apart",
        )
    renamed = references.add_prefix(PREFIX).assign(**{key: references[key] for key in shared})
    return table[~chosen].merge(renamed, on=shared, how="left")


def anchor(rows: pd.DataFrame, target: str, axes: Sequence[str]) -> pd.Series:
    """The reference's target, divided by the ideal speed-up.

    Cores that are no axis are a measurement of the row, which no model or forecast is told.
    """
    source, wanted = amounts(rows[[*axes, *(PREFIX + name for name in axes)]])
    return rows[PREFIX + target] / (wanted / source)
