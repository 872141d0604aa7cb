"""The folders of the days' results: a large day's from a step of its own, small ones' together."""

from pathlib import Path
from typing import cast

from headroom.features.day import store_day
from headroom.features.plan_files import day_folder, lacking_parts
from headroom.features.records import Plan
from headroom.io.errors import InputError
from headroom.io.files import read_json
from headroom.settings.dataset import Fleet


def extract(plan: Path, folder: Path, dataset: Fleet) -> None:
    features = dataset.features
    engine = features.engine if features.set == "default" else "tsfresh"
    day = cast(Plan, read_json(plan))
    if lacking := lacking_parts([day]):
        raise InputError(
            str(Path(lacking[0]["folder"], lacking[0]["day"])),
            "these samples were deleted after the days were planned",
            "Run again with `--forcerun plan_days`, which has them read from the exports",
        )
    stretch_s = dataset.waste.min_idle_stretch_s
    store_day(day, folder, engine=engine, feature_set=features.set, min_stretch_s=stretch_s)


def all_days(plans: Path, dataset: Fleet) -> list[Path]:
    """Every day's folder, in order. Computes those that are not there."""
    days = [day_folder(plans, plan.stem) for plan in sorted(plans.glob("*.json"))]
    for day in days:
        if not day.exists():
            extract(plans / f"{day.name}.json", day, dataset)
    return days
