from headroom.fleet.usage import Usage
from headroom.io.files import read_parquet
from headroom.runner.step import Step, running
from headroom.schema.tables.usage import USAGE
from headroom.settings.dataset import Fleet


def usage(step: Step, dataset: Fleet) -> None:
    step.write(USAGE, Usage(read_parquet(step.input.jobs), dataset).table())


if __name__ == "__main__":
    with running(globals()) as step:
        usage(step, **step.settings)
