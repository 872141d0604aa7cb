import shutil
from collections.abc import Iterable
from pathlib import Path

from headroom.features.plan import plan_days, stored_parts
from headroom.features.plan_files import method_digest, write_plans
from headroom.io.days import remove_others
from headroom.io.files import read_parquet
from headroom.runner.step import Step, running
from headroom.settings.dataset import Fleet


def write_plan(step: Step, dataset: Fleet, day_code: Iterable[str] = ()) -> None:
    jobs, devices = read_parquet(step.input.jobs), read_parquet(step.input.devices)
    plan, samples = Path(step.output.plan), [str(Path(file).parent) for file in step.input.samples]
    method = method_digest(dataset, day_code)
    days = plan_days(jobs, devices, stored_parts(samples), dataset.zone, method)
    remove_others(plan.with_name("samples"), samples)
    shutil.rmtree(plan.with_name("restored"), ignore_errors=True)
    write_plans(days, plan, dataset.features)


if __name__ == "__main__":
    with running(globals()) as step:
        write_plan(step, **step.settings, day_code=step.input.day_code)
