"""Runs a synthetic month through Snakemake, and reports each rule's time and peak memory.

    .venv/bin/python -m benchmarks.month FOLDER [--scale 0.1] [--interval 1800] [TARGET ...]

A second call with the same FOLDER keeps the exports and runs only what is missing or outdated.
"""

import argparse
import json
import sys
from pathlib import Path

from benchmarks import invented_month as month
from benchmarks import meter

DATASET = {
    "name": "month",
    "kind": "fleet",
    "description": "A month of an invented machine, to measure time and memory.",
    "synthetic": True,
    "timezone": "UTC",
    "jobs": [{"path": "sacct.txt", "format": "sacct"}],
    "telemetry": [{"path": "ldms/*.parquet", "format": "ldms"}],
}


def configure(folder: Path) -> None:
    (folder / "config.yaml").write_text(json.dumps({"datasets": [DATASET]}), encoding="utf-8")


def prepare(folder: Path, scale: float, interval_s: int) -> dict[str, float]:
    """Writes the exports and their config unless they are there, and returns their size."""
    record, asked = folder / "size.json", {"scale": scale, "interval_s": interval_s}
    if not record.exists():
        counts = (round(scale * count) for count in (month.JOBS, month.NODES, month.USERS))
        job_count, nodes, users = counts
        jobs = month.schedule(job_count, nodes, users, month.DAYS, interval_s)
        size = {
            "jobs": len(jobs),
            "users": jobs["user"].nunique(),
            "gpus": nodes * month.GPUS_PER_NODE,
            "gpu_series": int(jobs["nodes"].sum()) * month.GPUS_PER_NODE,
            "rows": month.write(folder, jobs, month.DAYS, interval_s),
        }
        configure(folder)
        record.write_text(json.dumps(asked | size), encoding="utf-8")
    size = json.loads(record.read_text(encoding="utf-8"))
    if not asked.items() <= size.items():
        sys.exit(f"{folder} holds a month of another scale or interval. Name another folder.")
    return size


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="for the exports and results")
    parser.add_argument(
        "targets", nargs="*", default=["dashboard.html"], help="files of results/month/, or `all`"
    )
    parser.add_argument("--scale", type=float, default=1, help="of the jobs, nodes and users")
    parser.add_argument("--interval", type=int, default=1800, help="seconds between samples")
    parser.add_argument("--cores", type=int, default=1)
    given = parser.parse_intermixed_args()
    folder = given.folder.resolve()
    size = prepare(folder, given.scale, given.interval)
    print("Synthetic:", ", ".join(f"{name} {value:,}" for name, value in size.items()), flush=True)
    files = [f"results/month/{target}" for target in given.targets]
    meter.snakemake(folder, [] if "all" in given.targets else files, given.cores)
    print(meter.usage(folder))


if __name__ == "__main__":
    main()
