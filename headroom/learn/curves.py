"""Learning curves: the same test rows, with less to train on."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from headroom.learn.loao import Subsample, ladder_model_errors
from headroom.learn.task import Problem
from headroom.schema.tables.tasks import LEARNING_CURVE
from headroom.settings.task import LAST_RUNG
from headroom.stats.compare import Pairing, compare


def fewer_rows(applications: np.ndarray, share: float, rng: np.random.Generator) -> Subsample:
    """Keeps `share` of each application's rows, and at least one."""

    def subsample(train: np.ndarray) -> np.ndarray:
        shuffled = pd.Series(rng.permutation(train))
        groups = shuffled.groupby(applications[shuffled])
        wanted = np.maximum(1, np.round(share * groups.transform("size")))
        return np.sort(shuffled[groups.cumcount() < wanted])

    return subsample


def fewer_applications(groups: np.ndarray, count: int, rng: np.random.Generator) -> Subsample:
    """Keeps all rows of `count` applications."""

    def subsample(train: np.ndarray) -> np.ndarray:
        return train[np.isin(groups[train], rng.permutation(np.unique(groups[train]))[:count])]

    return subsample


def _points(problem: Problem) -> Iterator[tuple[str, float, list[Subsample | None]]]:
    """Each axis and level, from the smallest up, with its draws. None is the whole set."""
    applications = pd.factorize(problem.rows.context["application"])[0]
    groups, settings = pd.factorize(problem.groups)[0], problem.task.curves
    available = max(len(np.unique(groups[train])) for train, _ in problem.folds())
    shares = sorted({share for share in settings.levels if share < 1})

    def generators() -> list[np.random.Generator]:
        return np.random.default_rng(problem.task.seed).spawn(settings.draws)

    for share in shares:
        yield "density", share, [fewer_rows(applications, share, rng) for rng in generators()]
    yield "density", 1.0, [None]
    for count in sorted({max(1, round(share * available)) for share in shares} - {available}):
        yield "coverage", count, [fewer_applications(groups, count, rng) for rng in generators()]
    yield "coverage", available, [None]


def learning_curves(problem: Problem) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The curves, and for each axis the test of the whole training set against the smallest."""
    problem = problem.in_value_order()
    task, model = problem.task, problem.task.ladder_model
    errors = partial(ladder_model_errors, problem, task.seed)
    whole, groups = errors(), problem.groups.to_numpy()[problem.test]
    points, pairings = [], {}
    for axis, level, draws in _points(problem):
        by_draw = np.array([errors(subsample) if subsample else whole for subsample in draws])
        medians = np.median(by_draw, axis=1)
        score = "median_abs_error" if problem.is_share else "median_error_factor"
        points.append(
            {"task": task.name, "model": model, "axis": axis, "level": level, "draws": len(draws)}
            | {score: np.median(medians), "low": medians.min(), "high": medians.max()}
        )
        if axis not in pairings and draws != [None]:
            labels = (task.name, "curves", model, LAST_RUNG, model, f"{axis}={level:g}")
            pairings[axis] = Pairing(labels, whole, np.median(by_draw, axis=0), groups)
    tests = compare(list(pairings.values()), task.seed, tail=False)
    return pd.DataFrame(points, columns=LEARNING_CURVE.names), tests
