"""The workflow's own scripts from a tarball to features.parquet, in one process."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

from headroom.runner.step import Step
from headroom.settings.config import dataset_settings
from scripts.extract_day import extract_day
from scripts.ingest_jobs import ingest_jobs
from scripts.ingest_telemetry import ingest_telemetry
from scripts.merge_days import merge
from scripts.plan_days import write_plan


@contextmanager
def timed(seconds: dict[str, float], name: str) -> Iterator[None]:
    """Notes the block's CPU time: the user's and the system's, of all threads."""
    started = time.process_time()
    yield
    seconds[name] = time.process_time() - started


def run_stages(export: Path, work: Path) -> dict[str, float]:
    """Writes `work`/features.parquet, and returns each stage's CPU seconds."""
    archive = str(export / "dcgm.tar.gz")
    sources = {"jobs": [{"path": str(export / "jobs.csv")}], "telemetry": [{"path": archive}]}
    settings = dataset_settings({"name": "b", "kind": "fleet", "timezone": "UTC"} | sources, "")
    names = ("jobs", "devices", "audit", "digests", "features", "imbalance", "summary")
    files = {name: str(work / f"{name}.parquet") for name in names}
    samples, plan = str(work / "samples/0/manifest.json"), work / "plan"
    seconds = dict[str, float]()

    def step(inputs: dict[str, object], **outputs: object) -> Step:
        return Step(SimpleNamespace(**files, **inputs), SimpleNamespace(**files, **outputs))

    with timed(seconds, "ingest"):
        ingest_jobs(step({"samples": []}), settings)
        storing = step({"code": []}, manifest=samples)
        ingest_telemetry(storing, settings.telemetry[0], [archive], "UTC")
    with timed(seconds, "plan_days"):
        write_plan(step({"samples": [samples]}, plan=plan), settings)
    days = [str(work / "days" / spec.stem) for spec in sorted(plan.glob("*.json"))]
    with timed(seconds, "extract_day"):
        for day in days:
            extract_day(step({"plan": plan}, day=day), settings)
    with timed(seconds, "merge_days"):
        merge(step({"days": days, "plan": plan, "code": []}), settings)
    return seconds
