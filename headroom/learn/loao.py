"""Leave one application out, on every rung of the ladder."""

from collections.abc import Callable, Sequence
from typing import Protocol, runtime_checkable

import numpy as np
import pandas as pd

from headroom.learn.limits import within_limits
from headroom.learn.models import MODELS
from headroom.learn.models._base import Model
from headroom.learn.task import Problem
from headroom.settings.task import BASELINE, LAST_RUNG

# Chooses which of a fold's training positions to keep.
Subsample = Callable[[np.ndarray], np.ndarray]


@runtime_checkable
class Reseedable(Protocol):
    """A fitted model that can redo just the random part of its fit."""

    def reseeded(self, seed: int) -> Model: ...


def projected(
    problem: Problem,
    model: str,
    rung: str,
    seeds: Sequence[int],
    train: np.ndarray,
    test: np.ndarray,
) -> np.ndarray:
    """For each seed, the predictions at the positions `test` of a model fitted at `train`."""
    rows = problem.on_rung(rung)
    known, y, wanted = rows.take(train), problem.y[train], rows.take(test)
    # With no feature at all, the training median is all that any model can know.
    make = MODELS[model if len(rows.features.columns) else BASELINE]
    fitted, predicted = None, []
    for seed in seeds:
        if isinstance(fitted, Reseedable):
            fitted = fitted.reseeded(seed)
        else:
            fitted = make(problem.setup(seed)).fit(known, y)
        predicted.append(problem.restore(within_limits(fitted, known, y, wanted), test))
    return np.array(predicted)


def held_out_by_seed(
    problem: Problem,
    model: str,
    rung: str,
    seeds: Sequence[int],
    subsample: Subsample | None = None,
) -> np.ndarray:
    """For each seed, each test row's prediction by a model that never saw its application."""
    predicted = np.full((len(seeds), len(problem.rows)), np.nan)
    for train, test in problem.folds():
        kept = train if subsample is None else subsample(train)
        predicted[:, test] = projected(problem, model, rung, seeds, kept, test)
    return predicted[:, problem.test]


def held_out(
    problem: Problem, model: str, rung: str, seed: int, subsample: Subsample | None = None
) -> np.ndarray:
    return held_out_by_seed(problem, model, rung, [seed], subsample)[0]


def ladder_model_errors(
    problem: Problem, seed: int, subsample: Subsample | None = None
) -> np.ndarray:
    """The held-out errors of the task's first model on the last rung."""
    return problem.errors(held_out(problem, problem.task.ladder_model, LAST_RUNG, seed, subsample))


def methods(problem: Problem) -> list[tuple[str, str]]:
    """The constant, the first model on every rung, and the others on the last."""
    task = problem.task
    ladder = [(task.ladder_model, rung) for rung in problem.rungs if task.ladder_model != BASELINE]
    others = [(model, LAST_RUNG) for model in task.models]
    return list(dict.fromkeys([(BASELINE, LAST_RUNG), *ladder, *others]))


def predictions(problem: Problem) -> pd.DataFrame:
    """A row for each method and test row."""
    test = np.flatnonzero(problem.test)
    labels = problem.rows.context.iloc[test][["application", "group", "row"]]
    tables = []
    for model, rung in methods(problem):
        predicted = held_out(problem, model, rung, problem.task.seed)
        method = pd.DataFrame({"task": problem.task.name, "model": model, "rung": rung}, test)
        values = {"actual": problem.actual[test], "predicted": predicted}
        tables.append(method.join(labels).assign(**values, error=problem.errors(predicted)))
    return pd.concat(tables, ignore_index=True)
