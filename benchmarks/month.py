"""Runs a synthetic month through Snakemake, and reports each rule's time and peak memory.

    .venv/bin/python -m benchmarks.month FOLDER [--scale 0.1] [--interval 10] [TARGET ...]

The exports are made and used up a day at a time, with `keep_samples: false`, and each step does
what it would in one run on the whole month. A second call with the same FOLDER goes on where the
first stopped. Unless the month was run `--at-once`, the code must be the same.
"""

import argparse
import json
import os
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import invented_month as month
from benchmarks import meter
from headroom.features.ownership import node_of
from headroom.io.files import read_json, replacing
from headroom.io.part_file import PartFile, part_path, write_part
from headroom.runner.lookups import OWN_JOB_BYTES

DATASET = {
    "name": "month",
    "kind": "fleet",
    "description": "A month of an invented machine, to measure time and memory.",
    "synthetic": True,
    "timezone": "UTC",
    "jobs": [{"path": "sacct.txt", "format": "sacct"}],
    "telemetry": [{"path": "ldms/*.parquet", "format": "ldms"}],
}
RESULTS = Path("results/month")
PLAN, DAYS = RESULTS / "work/plan", RESULTS / "work/days"
# It is in the folder of a day's parts once they are cut down.
CUT = "cut"


def configure(folder: Path, **more: object) -> None:
    config = {"datasets": [DATASET | more]}
    (folder / "config.yaml").write_text(json.dumps(config), encoding="utf-8")


def gigabytes(folder: Path) -> float:
    return sum(path.lstat().st_blocks for path in folder.rglob("*")) * 512 / 1e9


@contextmanager
def _left_out(folder: Path, what: str) -> Iterator[None]:
    started = time.process_time()
    yield
    meter.note(folder, left_out=what, cpu_s=time.process_time() - started)


def _generate(folder: Path, jobs: pd.DataFrame, day: int, interval_s: int) -> Path:
    """The day's export, where the workflow does not see it yet."""
    path = folder / "next" / month.export(day).name
    if not path.exists():
        with _left_out(folder, "generating the exports"), replacing(path) as partial:
            rows = month.write_day(partial, jobs, day, interval_s)
            meter.note(folder, day=day, rows=rows)
    return path


def _hollow(export: Path) -> None:
    """Frees its blocks, and keeps the size and time that the workflow knows it by."""
    status = export.stat()
    if status.st_size >= OWN_JOB_BYTES:  # The step for small files looks closer.
        with replacing(export) as partial:
            partial.touch()
            os.truncate(partial, status.st_size)
            os.utime(partial, ns=(status.st_atime_ns, status.st_mtime_ns))


def cut_down(plan: dict, folder: Path, disk_gb: float) -> None:
    """While the folder is too large, keeps of its oldest day only what the plan's jobs will read.

    A job of two weeks needs samples of all its days at once, but reads only those of its nodes.
    """
    own = [(node_of(key), start, end) for key, start, end, job in plan["windows"] if job >= 0]
    windows, days = pd.DataFrame(own, columns=["node", "start", "end"]), defaultdict(list)
    for part in plan["parts"]:
        if part["day"] < plan["day"]:
            days[part["day"]].append(
                part_path(folder / part["folder"], part["day"], part["digest"])
            )
    for paths in days.values():
        if (mark := paths[0].with_name(CUT)).exists() or gigabytes(folder) <= disk_gb:
            continue
        for path in paths:
            file = PartFile(path)
            first, last = file.time_span()
            nodes = windows["node"][(windows["start"] <= last) & (first < windows["end"])]
            node = file.label("node")
            is_kept = pd.Index(node.names).isin(nodes)[node.codes]
            is_kept[0] = True  # No part is empty.
            digest = write_part(file.samples(rows=np.flatnonzero(is_kept)), path.parent)
            path.with_stem(digest).replace(path)
        mark.touch()


def _use_up(folder: Path, export: Path, disk_gb: float) -> None:
    """Reads the newest export, and computes the day before it.

    Jobs that go on are planned for the newest day, so all earlier days have their final plans.
    """
    meter.snakemake(folder, [str(PLAN)], left_out=True)
    meter.note(folder, disk_gb=gigabytes(folder))
    _hollow(export)
    *final, newest = sorted((folder / PLAN).glob("????-*.json"))
    if due := [str(DAYS / p.stem) for p in final if not (folder / DAYS / p.stem).exists()]:
        meter.snakemake(folder, due, left_out=True)
    with _left_out(folder, "cutting down the samples that long jobs wait for"):
        cut_down(read_json(newest), folder, disk_gb)


def feed(folder: Path, jobs: pd.DataFrame, given: argparse.Namespace) -> None:
    """Adds the exports that are missing."""
    (folder / "ldms").mkdir(exist_ok=True)
    done = len(list(folder.glob("ldms/[0-9]*")))
    if done and not (given.at_once or (folder / RESULTS / "features.parquet").exists()):
        _use_up(folder, folder / month.export(done - 1), given.disk)
    with ProcessPoolExecutor(1, get_context("spawn")) as generator:
        coming = None
        for day in range(done, given.days):
            coming = coming or generator.submit(_generate, folder, jobs, day, given.interval)
            export, coming = coming.result().replace(folder / month.export(day)), None
            if given.overlap and day + 1 < given.days:
                coming = generator.submit(_generate, folder, jobs, day + 1, given.interval)
            if not given.at_once:
                _use_up(folder, export, given.disk)
            print(f"Day {day + 1} of {given.days}: {gigabytes(folder):.1f} GB on disk", flush=True)


def prepare(folder: Path, given: argparse.Namespace) -> pd.DataFrame:
    """Writes the config and the job records unless they are there, and returns the jobs."""
    count = round(given.scale * month.JOBS * given.days / month.DAYS)
    nodes, users = round(given.scale * month.NODES), round(given.scale * month.USERS)
    jobs = month.schedule(count, nodes, users, given.days, given.interval)
    record = folder / "size.json"
    asked = {name: getattr(given, name) for name in ("scale", "interval", "days", "at_once")}
    if not record.exists():
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "sacct.txt").write_text(month.sacct(jobs), encoding="utf-8")
        configure(folder, keep_samples=False)
        record.write_text(json.dumps(asked), encoding="utf-8")
    if (there := json.loads(record.read_text(encoding="utf-8"))) != asked:
        sys.exit(f"{folder} holds a month with {there}. Name another folder.")
    return jobs


def report(folder: Path, jobs: pd.DataFrame) -> str:
    notes, gpus = meter.notes(folder), month.GPUS_PER_NODE
    size = {
        "jobs": len(jobs),
        "users": jobs["user"].nunique(),
        "GPUs": gpus * (jobs["node"] + jobs["nodes"]).max(),
        "GPUs of jobs": gpus * jobs["nodes"].sum(),
        "rows": int(notes.groupby("day")["rows"].last().sum()),
    }
    return (
        f"Synthetic: {', '.join(f'{value:,} {name}' for name, value in size.items())}\n"
        f"{meter.usage(folder)}\n"
        f"results/ holds {gigabytes(folder / 'results'):.2f} GB. "
        f"Between runs the whole folder held at most {notes['disk_gb'].max():.2f} GB."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add = parser.add_argument
    add("folder", type=Path, help="for the exports and results")
    add("targets", nargs="*", default=["dashboard.html"], help="files of results/month/, or `all`")
    add("--scale", type=float, default=1, help="of the jobs, nodes and users")
    add("--interval", type=int, default=1800, help="seconds between samples")
    add("--days", type=int, default=month.DAYS, help="with as many jobs a day")
    add("--cores", type=int, default=1, help="of the last run")
    add("--overlap", action="store_true", help="generate the next day beside the workflow")
    add("--at-once", action="store_true", help="generate all days, keep them, and run once")
    add("--disk", type=float, default=22, help="GB above which old samples are cut down each day")
    given = parser.parse_intermixed_args()
    folder = given.folder.resolve()
    jobs = prepare(folder, given)
    feed(folder, jobs, given)
    files = [str(RESULTS / target) for target in given.targets]
    meter.snakemake(folder, [] if "all" in given.targets else files, given.cores)
    meter.note(folder, disk_gb=gigabytes(folder))
    print(report(folder, jobs))


if __name__ == "__main__":
    main()
