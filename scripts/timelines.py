from pathlib import Path

from headroom.features.timelines import pick
from headroom.io.files import read_parquet
from headroom.present.dashboard.choice import with_timelines
from headroom.present.dashboard.content import gpu_metrics, with_shares
from headroom.runner.step import Step, running
from headroom.settings.dataset import Fleet


def pick_timelines(step: Step, dataset: Fleet) -> None:
    jobs = with_shares(read_parquet(step.input.jobs), dataset.waste)
    chosen, metrics = with_timelines(jobs, dataset.dashboard), gpu_metrics(jobs, dataset.waste)
    days = sorted(Path(step.input.jobs).parent.glob("days/[0-9]*"))
    step.store(pick(days, chosen, metrics), step.output.table)


if __name__ == "__main__":
    with running(globals()) as step:
        pick_timelines(step, **step.settings)
