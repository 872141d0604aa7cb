"""A task's table of predictions, for the workflow and `headroom.api` alike."""

import pandas as pd

from headroom.learn import loao
from headroom.learn.noise import noise_of
from headroom.learn.task import Problem


def held_out_predictions(problem: Problem, executions: pd.DataFrame | None) -> pd.DataFrame:
    """`executions` has a campaign's single runs, whose repeats give each row's noise."""
    predictions = loao.predictions(problem)
    return predictions.assign(noise_floor=predictions["row"].map(noise_of(problem, executions)))
