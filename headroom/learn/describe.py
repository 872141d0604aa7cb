"""A task's row of tasks.csv."""

from collections.abc import Iterator

import pandas as pd

from headroom.learn.models import MODELS
from headroom.learn.problem import OpenTask
from headroom.learn.reference import measurement
from headroom.learn.task import Problem
from headroom.schema.reasons.tasks import TaskNote
from headroom.schema.tables.tasks import TASKS
from headroom.settings.task import LAST_RUNG
from headroom.stats.folds import MAX_FOLDS, SHARED_FOLDS


def _notes(problem: Problem) -> Iterator[str]:
    """Where a model, or the way that rows are held out, is not what its name promises."""
    task = problem.task
    if not problem.setup(task.seed).projects_runtime(problem.rows):
        names = sorted({name for name in task.models if MODELS[name].uses_physics}, reverse=True)
        if names:
            yield TaskNote.NO_PHYSICS.format(models=", ".join(names))
    if problem.groups[problem.test].nunique() > MAX_FOLDS:
        yield TaskNote.SHARED_FOLDS.format(folds=SHARED_FOLDS)
    if any(len(train) == task.max_training_rows for train, _ in problem.folds()):
        yield TaskNote.SAMPLED.format(rows=task.max_training_rows)


def _counters(problem: Problem) -> int:
    """The measurements among the features, but for the reference's value of the target."""
    axes = next(iter(problem.rungs.values()))
    features = set(problem.rungs[LAST_RUNG]) - set(axes)
    return len({measurement(feature) for feature in features} - {problem.target})


def describe(opened: OpenTask) -> pd.DataFrame:
    task = opened.task
    row: dict[str, object] = {"task": task.name, "status": "skipped", "note": opened.note}
    row |= {"title": task.title_for(), "role": task.role, "margin": task.margin}
    if problem := opened.problem:
        row |= {
            "status": "done",
            "title": task.title_for(problem.target),
            "target": problem.target,
            "model": problem.task.ladder_model,
            "is_share": problem.is_share,
            "circular": problem.circular,
            "rows": problem.test.sum(),
            "applications": problem.groups[problem.test].nunique(),
            "features": len(problem.rungs[LAST_RUNG]),
            "counters": _counters(problem),
            "note": "; ".join(_notes(problem)),
            "simulated": opened.simulated,
        }
    return pd.DataFrame([row], columns=TASKS.names)
