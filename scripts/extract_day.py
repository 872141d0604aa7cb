from pathlib import Path

from headroom.features.days import extract
from headroom.runner.step import Step, running
from headroom.settings.dataset import Fleet


def extract_day(step: Step, dataset: Fleet) -> None:
    folder = Path(step.output.day)
    extract(Path(step.input.plan, f"{folder.name}.json"), folder, dataset)


if __name__ == "__main__":
    with running(globals()) as step:
        extract_day(step, **step.settings)
