"""From reference runs and wanted configurations to `Rows`, for tasks and predictions alike."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from headroom.io.errors import InputError
from headroom.learn import reference
from headroom.learn.reference import LACKS, PREFIX
from headroom.learn.task import Rows
from headroom.schema.metrics import is_share
from headroom.settings.task import Task

# In a context, `ref_target@<run>` is what that reference run measured of the target.
TARGET = PREFIX + "target"
# The end of a feature that is one reference run's target over the nearest's.
RELATIVE = " / nearest"


def with_ratios(paired: pd.DataFrame, task: Task, target: str) -> pd.DataFrame:
    """Adds each reference run's target over the nearest's. A tree cannot divide."""
    name = PREFIX + target
    ends = reference.suffixes(task) if name in paired else []
    return paired.assign(
        **{name + end + RELATIVE: paired[name + end] / paired[name] for end in ends}
    )


def lacking_run(paired: pd.DataFrame, task: Task, target: str) -> pd.Series:
    """For each row, a reference run that it lacks. One of several must also have the target."""
    lacks = paired[LACKS]
    for end in reference.suffixes(task) if PREFIX + target in paired else []:
        value = paired[PREFIX + target + end]
        usable = value.notna() if is_share(target) else value.between(1e-300, 1e300)
        lacks = lacks.mask(lacks.isna() & ~usable, end.removeprefix(reference.OF_RUN))
    return lacks


def as_rows(
    paired: pd.DataFrame, task: Task, target: str, axes: Sequence[str], features: Sequence[str]
) -> Rows:
    """`paired` also has `family` and `anchor`. A feature that it lacks is unknown.

    A feature such as `machine=icelake` says whether that label has that value.
    """
    labels, ends = ["machine", *axes], reference.suffixes(task)
    labels += [PREFIX + name + end for end in ["", *ends] for name in labels if task.reference]
    context = paired[[n for n in ("application", "row", *labels, "anchor") if n in paired]]
    targets = {TARGET + end: paired.get(PREFIX + target + end, np.nan) for end in ends}
    context = context.assign(group=paired["family"], **targets)

    values = paired.select_dtypes("number").reindex(columns=features)
    for column in values.columns.difference(paired.columns):
        name, is_label, value = column.partition("=")
        if is_label and name in context:
            values[column] = paired[name].astype(str) == value
    return Rows(values.astype(float).replace([np.inf, -np.inf], np.nan), context)


def rows_to_predict(
    profile: pd.DataFrame,
    wanted: pd.DataFrame,
    task: Task,
    axes: Sequence[str],
    features: Sequence[str],
    location: str,
) -> Rows:
    """Each application of `profile`, the file at `location`, at each wanted configuration.

    `task` needs only its `name`, `target`, `reference` and `anchor`. `wanted` has columns that the
    reference fixes; one that it leaves out stays as in the last reference run.
    """
    target, runs = task.target[0], reference.runs_of(task)

    def missing(run: str, whose: str = "") -> InputError:
        problem = f"has no run {whose}with {run}, from which the task {task.name} predicts"
        return InputError(location, problem, "Profile the application there")

    found = {name: profile[reference.is_run(profile, run)] for name, run in runs.items()}
    for name in (name for name, rows in found.items() if rows.empty):
        raise missing(name)
    labels = ["application", "machine", *axes]
    shared = [name for name in labels if name not in task.reference]
    subjects = pd.concat(found.values())[labels].drop_duplicates(shared, keep="last")
    asked = subjects.sort_index().drop(columns=list(wanted)).merge(wanted, how="cross")
    paired = reference.pair(asked, profile, task, axes)
    for row, run in lacking_run(paired, task, target).dropna().items():
        others = [f"{name}={paired.at[row, name]}" for name in shared[1:]]
        raise missing(", ".join([run, *others]), f"of {paired.at[row, 'application']} ")

    anchor = pd.Series(1.0, paired.index)
    if not is_share(target):
        name = task.anchor or PREFIX + target
        if name not in paired or not (paired[name] > 0).all():
            problem = f"has no positive {name.removeprefix(PREFIX)}, from which predictions start"
            raise InputError(location, problem, "Measure it in every reference run")
        anchor = paired[name] if task.anchor else reference.anchor(paired, target, axes)
    paired = with_ratios(paired, task, target).assign(family=paired["application"], anchor=anchor)
    return as_rows(paired, task, target, axes, features)
