from pathlib import Path

from headroom.features.days import with_small_days
from headroom.features.merge import LABELS, merge_days, remove_others
from headroom.io.audit import combine
from headroom.io.files import read_parquet
from headroom.runner.step import Step, running
from headroom.settings.dataset import Fleet


def merge(step: Step, dataset: Fleet) -> None:
    plan = Path(step.input.plan)
    days = with_small_days(plan, step.input.days, dataset, step.input.code)
    for name in LABELS:
        merge_days(name, days, getattr(step.output, name), step.synthetic)
    step.store(combine(read_parquet(day / "audit.parquet") for day in days), step.output.audit)
    remove_others(plan.with_name("days"), days)


if __name__ == "__main__":
    with running(globals()) as step:
        merge(step, **step.settings)
