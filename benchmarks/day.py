"""Generates one day of telemetry, runs the workflow on it, and reports each rule's time and memory.

    .venv/bin/python -m benchmarks.day [--gpus 7168] [--format csv] [--tarball]

The data is synthetic.
"""

import argparse
import shutil
import tarfile
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import yaml

from benchmarks import large_day, meter

FEATURES = "results/day/features.parquet"
SUFFIXES = {"parquet": ".parquet", "csv": ".csv", "pickle": ".pkl"}


def generate(folder: Path, gpus: int, hours: float, kind: str, packed: bool) -> None:
    """Writes the day and its config, and last a line about it."""
    folder.mkdir(parents=True, exist_ok=True)
    rng, file = np.random.default_rng(0), folder / f"day{SUFFIXES[kind]}"
    steps = round(3600 * hours / large_day.STEP_S)
    jobs, load = large_day.schedule(gpus // large_day.GPUS_PER_NODE, steps, rng)
    jobs.to_csv(folder / "jobs.csv", index=False)
    large_day.write(large_day.chunks(load, rng), file)
    size_mb = file.stat().st_size / 1e6
    if packed:
        with tarfile.open(folder / "day.tar.gz", "w:gz", compresslevel=1) as archive:
            archive.add(file, file.name)
        file.unlink()
        file = folder / "day.tar.gz"
    sources = {"jobs": [{"path": "jobs.csv"}], "telemetry": [{"path": file.name}]}
    dataset = {"name": "day", "kind": "fleet", "synthetic": True, "timezone": "UTC"} | sources
    (folder / "config.yaml").write_text(yaml.safe_dump({"datasets": [dataset]}))
    (folder / "about.txt").write_text(
        f"Synthetic day: {large_day.GPUS_PER_NODE * load.size:,} rows of 24 metrics, "
        f"{size_mb:,.0f} MB as {kind}; {len(jobs):,} jobs of up to {jobs['gpus'].max():,} GPUs"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gpus", type=int, default=256, help="sampled every 10 s (default: 256)")
    parser.add_argument("--hours", type=float, default=24.0)
    parser.add_argument("--format", choices=SUFFIXES, default="parquet")
    parser.add_argument("--tarball", action="store_true", help="pack the day as .tar.gz")
    parser.add_argument("--until", default="merge_days", metavar="RULE", help="the last rule")
    parser.add_argument("--keep", type=Path, help="keep the day here, and use it again")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        day = options.gpus, options.hours, options.format, options.tarball
        folder = (options.keep or Path(name)).resolve() / "-".join(map(str, day))
        if not (folder / "about.txt").exists():
            with ProcessPoolExecutor(1) as apart:  # Its memory is free before the rules run.
                apart.submit(generate, folder, *day).result()
        print((folder / "about.txt").read_text(), flush=True)
        shutil.rmtree(folder / "results", ignore_errors=True)
        (folder / "usage.jsonl").unlink(missing_ok=True)
        meter.snakemake(folder, [FEATURES, "--until", options.until])
        print(meter.usage(folder))
        parts = list(folder.glob("results/day/work/samples/*/*/*.arrow"))
        manifest = next(folder.glob("results/day/work/samples/*/manifest.json"))
        print(
            f"Stored: {sum(part.stat().st_size for part in parts) / 1e6:,.0f} MB in "
            f"{len(parts)} parts, with a manifest of {manifest.stat().st_size / 1e3:,.0f} kB"
        )
        if (folder / FEATURES).exists():
            features = pq.read_metadata(folder / FEATURES)
            print(f"Features: {features.num_rows:,} series, {features.num_columns} columns")


if __name__ == "__main__":
    main()
