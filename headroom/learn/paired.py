"""A user's table of predictions, checked and put in the form that the comparisons take."""

from collections.abc import Collection, Iterator
from warnings import warn

import numpy as np
import pandas as pd

from headroom.io.errors import InputError
from headroom.learn import scores
from headroom.learn.task import error_of
from headroom.settings.base import nearest
from headroom.settings.task import BASELINE, FIRST_RUNG, LAST_RUNG

WHERE = "predictions"
METHOD, ROW, VALUES = ["model", "rung"], ["application", "row"], ["actual", "predicted"]
LABELS = ["task", *METHOD, *ROW]


def _refuse(faulty: pd.Series, problem: str, fix: str) -> None:
    if faulty.any():
        raise InputError(f"{WHERE} row {faulty.idxmax()}", problem, fix)


def _typed(predictions: pd.DataFrame) -> pd.DataFrame:
    """With labels as text and values as numbers, and the rows numbered from 1."""
    if not isinstance(predictions, pd.DataFrame):
        problem = f"is a {type(predictions).__name__}, not a data frame"
        raise InputError(WHERE, problem, "Give a data frame, as from pandas.read_csv")
    if absent := [name for name in (*LABELS, *VALUES) if name not in predictions]:
        fix = f"It needs {', '.join([*LABELS, *VALUES])}"
        raise InputError(WHERE, f"has no column {', '.join(absent)}", fix)
    for name in predictions.columns[predictions.columns.duplicated()]:
        raise InputError(WHERE, f"has two columns {name}", "Rename one of them")
    given = predictions.set_axis(pd.RangeIndex(1, len(predictions) + 1))
    table = given[LABELS].astype(object).astype("str")
    for name in LABELS:
        _refuse(table[name].isna(), f"{name} is empty", "Fill it in, or drop the row")
    for name in VALUES:
        table[name] = pd.to_numeric(given[name], errors="coerce").astype(float)
        fix = "Correct it, or drop that row for every model"
        _refuse(~np.isfinite(table[name]), f"{name} is not a number", fix)
    groups = given.get("group", table["application"]).astype(object).astype("str")
    groups = groups.groupby([table["task"], table["application"]]).transform("first")
    errors = pd.to_numeric(given["error"], errors="coerce") if "error" in given else np.nan
    return table.assign(group=groups.fillna(table["application"]), error=errors)


def _is_share(task: str, table: pd.DataFrame, shares: Collection[str] | None) -> bool:
    if shares is not None:
        return task in shares
    # The column tells only if it is Headroom's, and not a user's own relative or absolute error.
    told = table[table["model"] == BASELINE].dropna(subset="error")
    distance = (told["predicted"] - told["actual"]).abs()
    if len(told) and (told["error"] >= 1).all():
        return False
    if (
        len(told)
        and (told["predicted"] <= 1).all()
        and np.allclose(told["error"], distance, 0, 1e-4)
    ):
        return True
    if table[VALUES].stack().between(0, 1).all() and (table[VALUES] > 0).all(axis=None):
        warn(
            f"The values of task {task} lie between 0 and 1, and are scored by their error factor. "
            f"If they are shares, pass shares=[{task!r}]; if not, shares=[].",
            stacklevel=5,
        )
    return False


def _with_errors(task: str, table: pd.DataFrame, is_share: bool) -> pd.DataFrame:
    """Always computed afresh: rows that were copied to add a model carry the other's errors."""
    for name in () if is_share else VALUES:
        fix = f"An error factor needs that. If the target is a share, pass shares=[{task!r}]"
        _refuse(table[name] <= 0, f"{name} is not positive", fix)
    predicted, actual = table["predicted"].to_numpy(), table["actual"].to_numpy()
    return table.assign(error=error_of(predicted, actual, is_share))


def _aligned(task: str, table: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """Each method's rows, in the order of the baseline's."""
    problem = "repeats the task, model, rung, application and row of an earlier one"
    _refuse(table.duplicated([*METHOD, *ROW]), problem, "Give each model a name of its own")
    methods = {key: rows.set_index(ROW) for key, rows in table.groupby(METHOD, sort=False)}
    location = f"{WHERE}, task {task}"
    if (baseline := methods.get((BASELINE, LAST_RUNG))) is None:
        fix = f"Keep or add the rows with model `{BASELINE}` and rung `{LAST_RUNG}`"
        raise InputError(location, "has no baseline", fix)
    for (model, rung), rows in methods.items():
        for _, row in rows.index.symmetric_difference(baseline.index):
            problem = f"only one of {BASELINE} and {model} ({rung}) has the row {row}"
            raise InputError(location, problem, "Give every model the same rows")
        rows = rows.loc[baseline.index]
        for _, row in rows.index[~np.isclose(rows["actual"], baseline["actual"], 1e-6, 0)]:
            problem = f"{BASELINE} and {model} ({rung}) differ in `actual` of {row}"
            raise InputError(location, problem, "Give every model the same measured values")
        yield rows.reset_index()


def _ladder_model(task: str, table: pd.DataFrame) -> str:
    """The model that ran on several rungs, or else the first that is no baseline or selection."""
    lower = table["model"][table["rung"] != LAST_RUNG].unique()
    if len(lower) > 1:
        raise InputError(
            f"{WHERE}, task {task}",
            f"both {lower[0]} and {lower[1]} have a rung other than `{LAST_RUNG}`",
            "A task has one ladder: give each a `task` of its own",
        )
    others = (name for name in table["model"].unique() if name not in (BASELINE, "selected"))
    return next(iter([*lower, *others]), BASELINE)


def comparisons(
    predictions: pd.DataFrame, shares: Collection[str] | None, seed: int
) -> Iterator[pd.DataFrame]:
    """The tests of each task. `shares` are the tasks whose target is one, if the user says."""
    tasks = dict(list(_typed(predictions).groupby("task", sort=False)))
    for name in sorted(set(shares or ()) - set(tasks)):
        raise InputError("shares", f"`{name}` is no task", nearest(name, list(map(str, tasks))))
    for key, table in tasks.items():
        task = str(key)
        table = _with_errors(task, table, _is_share(task, table, shares))
        first = _ladder_model(task, table)
        table = pd.concat(_aligned(task, table))
        step = (table["rung"] != FIRST_RUNG).astype(int) + (table["rung"] == LAST_RUNG)
        yield scores.comparisons(table.iloc[np.argsort(step, kind="stable")], first, seed)
