"""How much of an error is due to the random seed, and so how many digits to quote."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from headroom.learn.loao import held_out_by_seed
from headroom.learn.task import Problem
from headroom.settings.task import LAST_RUNG
from headroom.stats.digits import digits

QUANTILES = {"median": 0.5, "p90": 0.9}


def seed_spread(problem: Problem, own_errors: Sequence[float]) -> pd.DataFrame:
    """The range of the first model's scores. `own_errors` are those of the task's own seed."""
    task, rows = problem.task, []
    seeds = range(task.seed + 1, task.seed + task.seeds)
    predicted = held_out_by_seed(problem, task.ladder_model, LAST_RUNG, seeds)
    errors = np.array([own_errors, *map(problem.errors, predicted)])
    for statistic, quantile in QUANTILES.items():
        scores = np.quantile(errors, quantile, axis=1)
        rows.append(
            {"task": task.name, "model": task.ladder_model, "rung": LAST_RUNG}
            | {"statistic": statistic, "seeds": len(scores), "value": scores[0]}
            | {"low": scores.min(), "high": scores.max(), "digits": digits(np.ptp(scores))}
        )
    return pd.DataFrame(rows)
