import pandas as pd

from headroom.io.files import read_parquet
from headroom.learn import scores
from headroom.learn.evaluation import held_out_predictions
from headroom.learn.problem import open_task
from headroom.runner.step import Step, running
from headroom.schema.tables.comparisons import COMPARISONS
from headroom.schema.tables.tasks import ACCURACY, ACCURACY_BY_APPLICATION, PREDICTIONS
from headroom.settings.task import Task


def fit_task(step: Step, task: Task) -> None:
    problem = open_task(step.input.examples, step.input.axes, task).problem
    if problem is None:
        for table in (PREDICTIONS, ACCURACY, ACCURACY_BY_APPLICATION, COMPARISONS):
            step.write(table, pd.DataFrame())
        return
    executions = read_parquet(step.input.executions[0]) if step.input.executions else None
    predictions, is_share = held_out_predictions(problem, executions), problem.is_share
    step.write(PREDICTIONS, predictions)
    step.write(ACCURACY, scores.accuracy(predictions, is_share))
    step.write(ACCURACY_BY_APPLICATION, scores.accuracy(predictions, is_share, by=["application"]))
    step.write(COMPARISONS, scores.comparisons(predictions, task.ladder_model, task.seed))


if __name__ == "__main__":
    with running(globals()) as step:
        fit_task(step, **step.settings)
