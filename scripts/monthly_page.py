from headroom.io.audit import combine
from headroom.io.files import read_parquet, write_text
from headroom.present.doubts import of_samples
from headroom.present.monthly.page import monthly_page
from headroom.runner.step import Step, running
from headroom.schema.tables.roofline import ADVICE
from headroom.schema.tables.usage import USAGE
from headroom.settings.dataset import Fleet


def write_monthly_page(step: Step, dataset: Fleet) -> None:
    doubts = of_samples(combine(map(read_parquet, [*step.input.audits, step.input.matched])))
    tables = step.read(USAGE), read_parquet(step.input.jobs), step.read(ADVICE)
    write_text(monthly_page(*tables, dataset, doubts), step.output.page)


if __name__ == "__main__":
    with running(globals()) as step:
        write_monthly_page(step, **step.settings)
