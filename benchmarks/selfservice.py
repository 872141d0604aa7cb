"""Times `headroom job` and `headroom user` on a fleet's results, repeated to 100,000 jobs.

python -m benchmarks.selfservice results/sample-fleet
"""

import argparse
import csv
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from headroom.selfservice.results import OF_A_GPU

TABLES = ("jobs", "advice", "roofline", "run_explanations", "waste", "waste_by_cluster")
# Copies share their users in this many groups.
USER_GROUPS = 10


def repeat_table(source: Path, target: Path, copies: int) -> None:
    """Each copy's job ids start with its number."""
    with source.open(newline="", encoding="utf-8") as file:
        header, *rows = csv.reader(file)
    ids = [n for n, name in enumerate(header) if name in ("job_id", "row")]
    users = [n for n, name in enumerate(header) if name == "user"]
    with target.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(header)
        # `run_explanations` has a limited number of jobs, and the ledgers none.
        for copy in range(copies if "job_id" in header else 1):
            for row in map(list, rows):
                for n in ids:
                    row[n] = f"{100 + copy}{row[n]}"
                for n in users:
                    row[n] += f"-{copy % USER_GROUPS}"
                writer.writerow(row)


def repeat_features(source: Path, target: Path, copies: int) -> None:
    """A row group for each copy. Columns that neither command reads are there, but empty."""
    table = pq.read_table(source)
    for number, field in enumerate(table.schema):
        if "__" in field.name and field.name not in OF_A_GPU:
            table = table.set_column(number, field, pa.nulls(len(table), field.type))
    with pq.ParquetWriter(target, table.schema) as writer:
        for copy in range(copies):
            ids = pc.utf8_replace_slice(table["job_id"], 0, 0, str(100 + copy))
            writer.write_table(table.set_column(0, table.schema[0], ids))


def cpu_s(*command: str) -> float:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("--jobs", type=int, default=100_000)
    parser.add_argument("--repeats", type=int, default=3)
    given = parser.parse_args()
    with (given.results / "tables/jobs.csv").open(newline="", encoding="utf-8") as file:
        jobs = list(csv.DictReader(file))
    copies = -(-given.jobs // len(jobs))
    job = next(job["job_id"] for job in reversed(jobs) if job["gpu_util_mean"])
    ((user, count),) = Counter(job["user"] for job in jobs).most_common(1)
    with tempfile.TemporaryDirectory() as folder:
        (tables := Path(folder, "results/site/tables")).mkdir(parents=True)
        for source in filter(Path.exists, (given.results / f"tables/{n}.csv" for n in TABLES)):
            repeat_table(source, tables / source.name, copies)
        features = "features.parquet"
        repeat_features(given.results / features, tables.parent / features, copies)
        shutil.copy(given.results / "provenance.json", tables.parent)
        megabytes = (tables / "jobs.csv").stat().st_size / 1e6
        print(f"{copies * len(jobs):,} jobs in {megabytes:.0f} MB; the median of CPU seconds")
        headroom = str(Path(sys.executable).with_name("headroom"))
        own = count * len(range(0, copies, USER_GROUPS))
        for name, command in {
            "import pandas": (sys.executable, "-c", "import pandas"),
            "headroom job": (headroom, "job", f"{99 + copies}{job}", "-d", folder),
            f"headroom user, of {own:,} jobs": (headroom, "user", f"{user}-0", "-d", folder),
        }.items():
            print(f"{statistics.median(cpu_s(*command) for _ in range(given.repeats)):.2f}  {name}")


if __name__ == "__main__":
    main()
