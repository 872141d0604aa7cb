import pandas as pd

from headroom.fleet import imbalance
from headroom.io.files import parquet_columns, read_parquet
from headroom.runner.step import Step, running
from headroom.schema.metrics import SHARES
from headroom.schema.tables.comparisons import COMPARISONS
from headroom.schema.tables.imbalance import (
    IMBALANCE_CORRELATION,
    IMBALANCE_SUMMARY,
    IMBALANCE_TESTS,
)


def _describe(step: Step, jobs: pd.DataFrame) -> None:
    table = imbalance.by_job(read_parquet(step.input.imbalance), jobs)
    step.store(table, step.output.by_job)
    step.write(IMBALANCE_SUMMARY, imbalance.summary(table))
    step.write(IMBALANCE_CORRELATION, imbalance.correlations(table))


def imbalance_study(step: Step) -> None:
    jobs = read_parquet(step.input.jobs)
    _describe(step, jobs)
    stored = parquet_columns(step.input.features)
    means = [name for metric in SHARES if (name := f"{metric}__mean") in stored]
    gpus = read_parquet(step.input.features, ["attempt", "node", "gpu", *means])
    tests = imbalance.shuffle_tests(gpus, jobs)
    step.write(IMBALANCE_TESTS, tests)
    step.write(COMPARISONS, tests[COMPARISONS.names])


if __name__ == "__main__":
    with running(globals()) as step:
        imbalance_study(step)
