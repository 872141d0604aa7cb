import pandas as pd

from headroom.learn.intervals import interval_tables
from headroom.learn.problem import open_task
from headroom.runner.step import Step, running
from headroom.schema.tables.intervals import PREDICTION_INTERVALS
from headroom.schema.tables.tasks import INTERVALS, PREDICTIONS
from headroom.settings.task import Task


def write_intervals(step: Step, task: Task) -> None:
    summary = rows = pd.DataFrame()
    if problem := open_task(step.input.examples, step.input.axes, task).problem:
        summary, rows = interval_tables(problem, step.read(PREDICTIONS))
    step.write(INTERVALS, summary)
    step.write(PREDICTION_INTERVALS, rows.reindex(columns=PREDICTION_INTERVALS.names))


if __name__ == "__main__":
    with running(globals()) as step:
        write_intervals(step, **step.settings)
