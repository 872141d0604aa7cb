from pathlib import Path

from headroom.features.days import all_days
from headroom.features.merge import LABELS, merge_audits, merge_days
from headroom.features.plan_files import read_members
from headroom.io.days import remove_others
from headroom.runner.step import Step, running
from headroom.settings.dataset import Fleet


def merge(step: Step, dataset: Fleet) -> None:
    plan = Path(step.input.plan)
    days = all_days(plan, dataset)
    for name in LABELS:
        merge_days(name, days, getattr(step.output, name), step.synthetic)
    members = read_members(plan)
    step.store(merge_audits(days, [members[day.name] for day in days]), step.output.audit)
    remove_others(plan.with_name("days"), days)


if __name__ == "__main__":
    with running(globals()) as step:
        merge(step, **step.settings)
