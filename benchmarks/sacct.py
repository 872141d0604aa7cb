"""Time and memory of `ingest_jobs` on synthetic sacct text, beside slurm2sql's. Linux only.

    python -m benchmarks.sacct --jobs 1000000    # 1.5 GB in $TMPDIR
    python -m benchmarks.sacct --jobs 35040 --files 365 --gzip

To compare, install slurm2sql apart and name that Python:

    python -m venv /tmp/slurm2sql && /tmp/slurm2sql/bin/pip install slurm2sql
    python -m benchmarks.sacct --jobs 100000 --slurm2sql /tmp/slurm2sql/bin/python

slurm2sql converts each row and stores it in SQLite. It leaves adding up a job's steps to a view,
which is not timed, and it skips the columns ElapsedRaw, TimelimitRaw and AdminComment.
"""

import argparse
import subprocess
import sys
import tempfile
from itertools import pairwise
from pathlib import Path

from benchmarks.invented_sacct import write_export
from headroom.io.paths import ROOT

# Each program runs in the folder of the exports, and says how many jobs it has stored.
METER = """
import glob, time
{imports}
started = time.process_time()
{work}
used = time.process_time() - started
peak = next(line for line in open("/proc/self/status") if line.startswith("VmHWM"))
print({count}, used, int(peak.split()[1]) * 1024 / 1e6)
"""
HEADROOM = METER.format(
    imports="""
from types import SimpleNamespace
import pyarrow.parquet as pq
from headroom.runner.step import Step
from headroom.settings.config import dataset_settings
from scripts.ingest_jobs import ingest_jobs
site = {"name": "site", "kind": "fleet", "timezone": "UTC", "jobs": [{"path": "sacct-*"}]}
site = dataset_settings(site, "")
output = SimpleNamespace(**{name: name for name in ("jobs", "devices", "audit", "digests")})
""",
    work="ingest_jobs(Step(SimpleNamespace(code=[], samples=[]), output, synthetic=True), site)",
    count="pq.read_metadata('jobs').num_rows",
)
# Its option --csv-input takes only commas, but its `main` takes any csv.DictReader.
# It needs sacct's other name for AllocCPUS.
SLURM2SQL = METER.format(
    imports="import csv, gzip, os, sqlite3, slurm2sql",
    work="""
for name in sorted(glob.glob("sacct-*")):
    with (gzip.open if name.endswith(".gz") else open)(name, "rt") as file:
        names = next(file).strip().replace("AllocCPUS", "NCPUS").split("|")
        rows = csv.DictReader(file, names, delimiter="|")
        slurm2sql.main(["jobs.db"] + ["--update"] * os.path.exists("jobs.db"), csv_input=rows)
""",
    count="sqlite3.connect('jobs.db').execute('select count(*) from allocations').fetchone()[0]",
)


def measure(name: str, python: Path, program: str, folder: Path, jobs: int) -> tuple[float, float]:
    done = subprocess.run(
        [python.absolute(), "-c", program], cwd=folder, stdout=subprocess.PIPE, check=True
    )
    stored, cpu_s, peak_mb = map(float, done.stdout.split()[-3:])
    if stored != jobs:
        sys.exit(f"{name} stored {stored:,.0f} of the {jobs:,} jobs")
    print(f"{name:<12}{cpu_s:>8.2f} CPU s{peak_mb:>8,.0f} MB", flush=True)
    return cpu_s, peak_mb


def in_checkout(root: Path) -> str:
    return f"import sys; sys.path.insert(0, {str(root.resolve())!r})\n{HEADROOM}"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--jobs", type=int, default=100_000, help="each has three steps")
    parser.add_argument("--files", type=int, default=1, help="among which the jobs are divided")
    parser.add_argument("--gzip", action="store_true")
    parser.add_argument("--slurm2sql", type=Path, metavar="PYTHON", help="one that has slurm2sql")
    parser.add_argument("--checkout", type=Path, help="another checkout of Headroom to compare")
    options, python = parser.parse_args(), Path(sys.executable)
    others = {}
    if options.slurm2sql:
        others["slurm2sql"] = options.slurm2sql, SLURM2SQL
    if options.checkout:
        others["checkout"] = python, in_checkout(options.checkout)
    with tempfile.TemporaryDirectory() as name:
        folder, ending = Path(name), ".txt.gz" if options.gzip else ".txt"
        bounds = (options.jobs * file // options.files for file in range(options.files + 1))
        for number, jobs in enumerate(pairwise(bounds)):
            write_export(folder / f"sacct-{number:05}{ending}", range(*jobs))
        size_mb = sum(file.stat().st_size for file in folder.iterdir()) / 1e6
        print(f"{options.jobs:,} synthetic jobs in {size_mb:,.0f} MB. Imports are not timed.")
        own_s, own_mb = measure("Headroom", python, in_checkout(ROOT), folder, options.jobs)
        for other, (its_python, program) in others.items():
            cpu_s, peak_mb = measure(other, its_python, program, folder, options.jobs)
            print(f"  {cpu_s / own_s:.2f} times Headroom's time, {peak_mb / own_mb:.2f} its memory")


if __name__ == "__main__":
    main()
