from pathlib import Path
from typing import cast

from headroom.features.day import compute_day
from headroom.features.records import Plan
from headroom.io.files import read_json
from headroom.runner.step import Step, running
from headroom.settings.dataset import Fleet


def extract_day(step: Step, dataset: Fleet) -> None:
    features, folder = dataset.features, Path(step.output.day)
    engine = features.engine if features.set == "default" else "tsfresh"
    plan = cast(Plan, read_json(Path(step.input.plan, f"{folder.name}.json")))
    compute_day(plan, engine, features.set, dataset.waste.min_idle_stretch_s).write(folder)


if __name__ == "__main__":
    with running(globals()) as step:
        extract_day(step, **step.settings)
