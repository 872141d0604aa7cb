from pathlib import Path

from headroom.features.plan import is_large, plan_days, stored_parts
from headroom.io.days import remove_others
from headroom.io.files import read_parquet, write_json, write_text
from headroom.runner.step import Step, running
from headroom.settings.dataset import Fleet


def write_plan(step: Step, dataset: Fleet) -> None:
    jobs, devices = read_parquet(step.input.jobs), read_parquet(step.input.devices)
    plan = Path(step.output.plan)
    samples = [str(Path(manifest).parent) for manifest in step.input.samples]
    plan.mkdir(parents=True, exist_ok=True)
    days = plan_days(jobs, devices, stored_parts(samples), dataset.zone)
    for name, day in days.items():
        write_json(dict(day), plan / f"{name}.json")
    large = [name for name, day in days.items() if is_large(day, dataset.features)]
    write_text("\n".join(large), plan / "large.txt")
    remove_others(plan.with_name("samples"), samples)


if __name__ == "__main__":
    with running(globals()) as step:
        write_plan(step, **step.settings)
