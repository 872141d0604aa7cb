"""The folders of the days' results: a large day's from a step of its own, small ones' together."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import cast

from headroom.features.day import compute_day
from headroom.features.records import Plan
from headroom.io.files import read_json
from headroom.settings.dataset import Fleet


def extract(plan: Path, folder: Path, dataset: Fleet) -> None:
    features = dataset.features
    engine = features.engine if features.set == "default" else "tsfresh"
    day = cast(Plan, read_json(plan))
    compute_day(day, engine, features.set, dataset.waste.min_idle_stretch_s).write(folder)


def with_small_days(
    plans: Path, large: Iterable[str], dataset: Fleet, code: Iterable[str]
) -> list[Path]:
    """Every day's folder, in order. Computes the days that are not `large`, unless it has them.

    Snakemake does not know these folders, so their names hold a digest of the code and settings.
    """
    digest = hashlib.sha256(repr(dataset).encode())
    for file in code:
        digest.update(Path(file).read_bytes())
    folders = {Path(folder).name: Path(folder) for folder in large}
    days = []
    for plan in sorted(plans.glob("*.json")):
        small = plans.with_name("days") / f"{plan.stem}-{digest.hexdigest()[:8]}"
        days.append(folders.get(plan.stem, small))
        if plan.stem not in folders and not small.exists():
            extract(plan, small, dataset)
    return days
