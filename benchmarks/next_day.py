"""What one more day of the synthetic site costs in planning and merging, after a month and a year.

    .venv/bin/python -m benchmarks.next_day FOLDER [--days 365]

The steps run in one process. A second call with the same FOLDER keeps the exports and their days.
"""

import argparse
import shutil
from contextlib import chdir
from pathlib import Path
from types import SimpleNamespace

import pandas as pd

from benchmarks.invented_site import CONFIG, write_day
from benchmarks.pipeline import timed
from headroom.io.locate import expand
from headroom.runner.step import Step
from headroom.settings.config import dataset_settings
from scripts.ingest_jobs import ingest_jobs
from scripts.ingest_telemetry import ingest_telemetry
from scripts.merge_days import merge
from scripts.plan_days import write_plan

INTERVAL_S, MANIFEST = 1800, "samples/1/manifest.json"


def _run() -> dict[str, float]:
    """The CPU seconds of the two steps, and how many days the second had to compute."""
    names = ("jobs", "devices", "audit", "digests", "plan", "features", "imbalance", "summary")
    files = SimpleNamespace(**{name: name for name in names}, manifest=MANIFEST, code=[])
    fleet, step, found = dataset_settings(CONFIG, ""), Step(files, files), dict[str, float]()
    files.samples = []
    ingest_jobs(step, fleet)
    ingest_telemetry(step, fleet.telemetry[0], expand(fleet.telemetry[0].path), fleet.zone)
    files.samples, before = [MANIFEST], set(Path().glob("days/*"))
    shutil.rmtree("plan", ignore_errors=True)
    with timed(found, "plan_days"):
        write_plan(step, fleet)
    with timed(found, "merge_days"):
        merge(step, fleet)
    return found | {"days computed": len(set(Path().glob("days/*")) - before)}


def measure(folder: Path, days: int) -> dict[str, float]:
    for day in range(len(list(folder.glob("exports/*.json"))), days):
        write_day(folder, day, INTERVAL_S)
    with chdir(folder):
        for later in (sorted(Path().glob(f"exports/*.{end}"))[days:] for end in ("json", "txt")):
            for file in later:
                file.unlink()
        _run()
        write_day(Path(), days, INTERVAL_S)
        return _run()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="for the exports and results")
    parser.add_argument("--days", type=int, default=365, help="of the longer history")
    given = parser.parse_args()
    found = {f"after {n} days": measure(given.folder / str(n), n) for n in (30, given.days)}
    print(pd.DataFrame(found).T.round(2))


if __name__ == "__main__":
    main()
