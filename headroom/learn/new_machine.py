"""How well a few applications on a new machine predict all the others there."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from headroom.learn.choice import choose
from headroom.learn.counter_sets import profiled
from headroom.learn.loao import projected
from headroom.learn.models.cross_machine import suits
from headroom.learn.task import Problem
from headroom.schema.tables.new_machine import NEW_MACHINE
from headroom.settings.task import BASELINE, LAST_RUNG

LEVELS = (5, 10, 30, 100)
DRAWS = 20


def _model(problem: Problem) -> str:
    """The one that is made for such a task. Five applications are too few to select by."""
    if not problem.is_share and suits(problem.rows):
        return "cross_machine"
    has_physics = problem.setup(0).projects_runtime(problem.rows)
    return "hybrid" if has_physics else problem.task.ladder_model


def _scores(problem: Problem, model: str, run: Iterable[str]) -> dict[str, float]:
    """Trained on the applications that were `run`, and scored on all others."""
    is_run = problem.groups.isin(run).to_numpy()
    rest = replace(problem, test=problem.test & ~is_run)
    train, test = np.flatnonzero(problem.train & is_run), np.flatnonzero(rest.test)
    errors, constant = (
        rest.errors(projected(problem, name, LAST_RUNG, [problem.task.seed], train, test)[0])
        for name in (model, BASELINE)
    )
    return {
        "training_rows": len(train),
        "n": len(test),
        "median": np.median(errors),
        "p90": np.quantile(errors, 0.9),
        "constant": np.median(constant),
    }


def new_machine(problem: Problem, axes: Sequence[str], examples: pd.DataFrame) -> pd.DataFrame:
    """A row for each way to choose and each level that leaves an application to score."""
    problem, task = problem.in_value_order(), problem.task
    pool, scored = (problem.groups[part].unique() for part in (problem.train, problem.test))
    most = min(len(pool), len(set(pool) | set(scored)) - 1)
    levels = [level for level in LEVELS if level <= most] if "machine" in task.reference else []
    if not levels:
        return pd.DataFrame(columns=NEW_MACHINE.names)

    old = examples.merge(profiled(problem, axes)[problem.train].drop_duplicates())
    rng = np.random.default_rng(task.seed)
    orders = {
        "random": [rng.permutation(list(pool)) for _ in range(DRAWS)],
        "chosen": [choose(old, axes, levels[-1])["benchmark"].to_numpy()],
    }
    model, error = _model(problem), "abs_error" if problem.is_share else "error_factor"
    rows = []
    for choice, draws in orders.items():
        for level in levels:
            runs = [order[:level] for order in draws if set(scored) - set(order[:level])]
            if not runs:
                continue
            table = pd.DataFrame([_scores(problem, model, run) for run in runs])
            usual = table.median().rename({name: f"{name}_{error}" for name in ("median", "p90")})
            rows.append(
                {"task": task.name, "choice": choice, "benchmarks": level, "model": model}
                | {"draws": len(runs), "low": table["median"].min(), "high": table["median"].max()}
                | usual.to_dict()
            )
    return pd.DataFrame(rows, columns=NEW_MACHINE.names)
