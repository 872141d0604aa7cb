"""Turns a table of configurations or jobs into a task's learning problem."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from fnmatch import fnmatchcase
from functools import partial

import pandas as pd

from headroom.io.audit import Audit
from headroom.io.errors import InputError
from headroom.io.files import PathLike, read_json, read_parquet
from headroom.learn import leakage, reference
from headroom.learn.rows import RELATIVE, as_rows, lacking_run, with_ratios
from headroom.learn.task import NothingToLearnError, Problem
from headroom.schema.derived import CYCLE_TIME
from headroom.schema.metrics import is_share
from headroom.schema.reasons.tasks import RowReason, Skip
from headroom.schema.rows import row_names
from headroom.schema.run_notes import SIMULATED
from headroom.settings.base import Filter
from headroom.settings.task import FIRST_RUNG, LAST_RUNG, Task


def _nearest(name: str, names: Sequence[str]) -> str:
    return ", ".join(get_close_matches(name, names, 3) or names[:12]) or "none"


def _passing(table: pd.DataFrame, conditions: Filter) -> pd.Series:
    chosen = pd.Series(True, table.index)
    for name, wanted in conditions.items():
        chosen &= reference.matches(table[name], wanted)
    return chosen


def _selected(table: pd.DataFrame, conditions: Filter, task: Task) -> pd.Series:
    for name in conditions:
        if name not in table:
            fix = f"Use a column such as {_nearest(name, list(table))}"
            raise InputError(task.location, f"filters on {name}, which is no column", fix)
    if not (chosen := _passing(table, conditions)).any():
        raise NothingToLearnError.of(task, Skip.EMPTY_FILTER, conditions=conditions)
    return chosen


def _target(table: pd.DataFrame, task: Task) -> str:
    measured = [name for name in table.select_dtypes("number") if table[name].notna().any()]
    target = next((name for name in task.target if name in measured), None)
    if target is None:
        targets, nearest = " or ".join(task.target), _nearest(task.target[0], measured)
        raise NothingToLearnError.of(task, Skip.NO_TARGET, targets=targets, measured=nearest)
    return target


def _expand(patterns: Sequence[str], names: Sequence[str], task: Task) -> list[str]:
    found: list[str] = []
    for pattern in patterns:
        hits = [name for name in names if name == pattern or fnmatchcase(name, pattern)]
        if not hits and not task.optional:
            fix = f"Use a measurement such as {_nearest(pattern, names)}"
            raise InputError(task.location, f"no measurement is called {pattern}", fix)
        found += hits
    return list(dict.fromkeys(found))


def _additions(table: pd.DataFrame, axes: Sequence[str], task: Task) -> dict[str, list[str]]:
    """The measurements that each rung after the first adds."""
    names = [name for name in table.select_dtypes("number") if name not in (*axes, CYCLE_TIME)]
    if not (task.reference or task.features or task.ladder):
        raise InputError(
            task.location,
            "has no `reference`, so its features are the row's own and must be listed",
            "Add `features` or a `ladder`",
        )
    additions = {rung.name: _expand(rung.features, names, task) for rung in task.ladder}
    everything = task.features or (["*"] if task.reference and LAST_RUNG not in additions else [])
    additions[LAST_RUNG] = additions.get(LAST_RUNG, []) + _expand(everything, names, task)
    return additions


def _rungs(first: list[str], additions: Mapping[str, list[str]]) -> dict[str, list[str]]:
    """Each rung's features. One that adds nothing is left out, and the last is always `full`."""
    rungs, so_far = {FIRST_RUNG: first}, first
    for name, added in additions.items():
        if new := [column for column in dict.fromkeys(added) if column not in so_far]:
            rungs[name] = so_far = so_far + new
    rungs[LAST_RUNG] = rungs.pop(next(reversed(rungs)))
    return rungs


def _axis_features(rows: pd.DataFrame, axes: Sequence[str], task: Task) -> list[str]:
    """What is known without measuring: the axes, and the machine if there are several."""
    named = [*axes, *(["machine"] if rows["machine"].nunique() > 1 else [])]
    columns = rows[[name for name in named if rows[name].notna().any()]]
    for name in task.reference:  # `min` and `max` may differ between applications.
        if name in axes and rows[reference.PREFIX + name].nunique() > 1:
            columns = columns.join(rows[reference.PREFIX + name])
    numeric = list(columns.select_dtypes("number"))
    # A text that no two families share, such as a kernel's name, says nothing of an unseen one.
    texts = [name for name in columns if name not in numeric]
    texts = [name for name in texts if rows.groupby(name)["family"].nunique().max() > 1]
    return numeric + [f"{n}={value}" for n in texts for value in sorted(rows[n].dropna().unique())]


def _of_references(rows: pd.DataFrame, name: str, task: Task) -> list[str]:
    """A measurement's features: the nearest reference run's, and those of any other."""
    nearest = reference.PREFIX + name
    others = [nearest + end for end in reference.suffixes(task)]
    others = [column for column in others if not rows[column].equals(rows[nearest])]
    return [nearest, *others, *(c + RELATIVE for c in others if c + RELATIVE in rows)]


def _anchor(rows: pd.DataFrame, target: str, axes: Sequence[str], task: Task) -> pd.Series:
    if is_share(target) or not (task.anchor or task.reference):
        return pd.Series(1.0, rows.index)
    if task.anchor is None:
        return reference.anchor(rows, target, axes)
    numeric = list(rows.select_dtypes("number"))
    if task.anchor == CYCLE_TIME and (CYCLE_TIME not in rows or rows[CYCLE_TIME].isna().all()):
        raise NothingToLearnError.of(task, Skip.NO_CYCLE_TIME)
    if task.anchor not in numeric:
        fix = f"Use a column such as {_nearest(task.anchor, numeric)}"
        raise InputError(task.location, f"its `anchor` {task.anchor} is no numeric column", fix)
    return rows[task.anchor]


def _scorable(rows: pd.DataFrame, target: str, task: Task, audit: Audit) -> pd.DataFrame:
    faults = {RowReason.UNKNOWN_TARGET.format(target=target): rows[target].isna()}
    if task.reference:
        lacks = lacking_run(rows, task, target)
        why = RowReason.LACKS_RUN if reference.suffixes(task) else RowReason.NO_REFERENCE
        faults |= {why.format(run=run): lacks == run for run in reference.runs_of(task)}
    if not is_share(target):
        faults[RowReason.TARGET_NOT_POSITIVE.format(target=target)] = ~(rows[target] > 0)
        faults[RowReason.BAD_ANCHOR] = ~rows["anchor"].between(1e-300, 1e300)
    keep = pd.Series(True, rows.index)
    for reason, faulty in faults.items():
        audit.mark("dropped", reason, rows["row"][keep & faulty])
        keep &= ~faulty
    audit.mark("read", RowReason.USED, rows["row"][keep])
    return rows[keep].reset_index(drop=True)


def _require_rows_to_predict(table: pd.DataFrame, paired: pd.DataFrame, task: Task) -> None:
    """`paired` lacks the reference runs, so a filter that only they pass would seem wrong."""
    for conditions in ({}, task.where, task.train, task.test):
        if set(conditions) <= set(table):
            before, after = (_passing(rows, conditions).any() for rows in (table, paired))
            if before and not after:
                that = f" with {conditions}" if conditions else ""
                raise NothingToLearnError.of(task, Skip.ONLY_REFERENCES, that=that)


def _can_hold_out(rows: pd.DataFrame) -> bool:
    trained, scored = (set(rows["family"][rows[part]]) for part in ("_train", "_test"))
    return bool(scored) and not (len(trained) < 2 and trained <= scored)


def prepare(table: pd.DataFrame, axes: Sequence[str], task: Task, audit: Audit) -> Problem:
    """`table` has `application`, `family`, `machine`, the axes and the measurements."""
    target = _target(table, task)
    axes = [axis for axis in axes if axis != target]
    table = table if "row" in table else table.assign(row=row_names(table, axes))
    additions = _additions(table, axes, task)
    own = [task.anchor] if task.anchor and not task.anchor.startswith(reference.PREFIX) else []

    rows = table
    if task.reference:
        rows = with_ratios(reference.attach(table, task, axes), task, target)
        _require_rows_to_predict(table, rows, task)
    rows = rows[_selected(rows, task.where, task)]
    train, test = _selected(rows, task.train, task), _selected(rows, task.test, task)
    rows = rows.assign(anchor=_anchor(rows, target, axes, task), _train=train, _test=test)
    if not _can_hold_out(rows):
        several = rows["application"][train].nunique() > 1
        raise NothingToLearnError.of(task, Skip.ONE_FAMILY if several else Skip.ONE_APPLICATION)
    rows = _scorable(rows[train | test], target, task, audit)
    if not _can_hold_out(rows):
        dropped = audit.table().query("outcome == 'dropped'")
        reasons = ", ".join(dropped["reason"] + " (" + dropped["count"].astype(str) + ")")
        raise NothingToLearnError.of(task, Skip.UNUSABLE_ROWS, reasons=reasons)

    # The cycle time may well equal the runtime. That makes a task circular, and it is marked so.
    checked = rows.drop(columns=[CYCLE_TIME, "anchor"], errors="ignore")
    usable = partial(leakage.usable, checked, target, location=task.location)
    usable([name for name in own if name in checked], strict=True)
    for name, columns in additions.items():
        if task.reference:
            columns = [feature for one in columns for feature in _of_references(rows, one, task)]
        else:
            columns = usable(columns, strict=not task.optional)
            own += columns
        additions[name] = [column for column in columns if rows[column].notna().any()]
    rungs = _rungs(_axis_features(rows, axes, task), additions)
    return Problem(
        task=task,
        target=target,
        is_share=is_share(target),
        circular=leakage.is_circular(target, own),
        rows=as_rows(rows, task, target, axes, rungs[LAST_RUNG]),
        actual=rows[target].to_numpy(float),
        train=rows["_train"].to_numpy(),
        test=rows["_test"].to_numpy(),
        rungs=rungs,
    )


@dataclass(frozen=True)
class OpenTask:
    """A task with its problem, or, if it is optional and cannot run, the reason."""

    task: Task
    problem: Problem | None
    audit: Audit
    note: str = ""
    simulated: bool = False


def open_task(examples: PathLike, axes: PathLike, task: Task) -> OpenTask:
    audit = Audit(task.location)
    table = read_parquet(examples)
    try:
        problem = prepare(table, read_json(axes)["axes"], task, audit)
        return OpenTask(task, problem, audit, simulated=SIMULATED in table)
    except NothingToLearnError as error:
        if not task.optional:
            raise
        return OpenTask(task, None, Audit(task.location), error.note)


def open_problems(examples: PathLike, axes: PathLike, tasks: list[Task]) -> list[Problem]:
    """The problems of those tasks that the data can answer."""
    opened = (open_task(examples, axes, task) for task in tasks)
    return [task.problem for task in opened if task.problem]
