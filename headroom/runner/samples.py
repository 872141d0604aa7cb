"""Deletes a fleet's stored samples, for `keep_samples: false`.

It is no step, so that the setting reruns none. It runs when all steps are over, and so takes no
file from under one. Deleting too much costs only time, as each plan lists the parts that it lacks.
"""

import json
import shutil
from pathlib import Path

DAY = "????-??-??"


def _spent(work: Path) -> list[Path]:
    """The folders of parts that the plan knows of, and that no day still to be computed reads."""
    try:
        planned = (work / "plan" / "large.txt").stat().st_mtime_ns  # It is written last.
    except FileNotFoundError:
        return []
    needed = set()
    for plan in work.glob("plan/*.json"):
        if not (work / "days" / plan.stem).exists():
            parts = json.loads(plan.read_bytes())["parts"]
            needed |= {(Path(part["folder"]).name, part["day"]) for part in parts}
    return [
        day
        for manifest in work.glob("samples/*/manifest.json")
        if manifest.stat().st_mtime_ns <= planned
        for day in manifest.parent.glob(DAY)
        if (manifest.parent.name, day.name) not in needed
    ]


def delete_spent_samples(work: Path) -> None:
    for folder in _spent(work):
        shutil.rmtree(folder)
