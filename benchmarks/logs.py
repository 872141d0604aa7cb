"""Many small GPU logs, one for each job, from their folder to features.parquet.

    python -m benchmarks.logs [--logs 10000] [--format dmon] [--old CHECKOUT]

The logs are invented. The jobs come from an export, or are implied by the logs. Times include
Snakemake and the start of each process.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from itertools import product
from pathlib import Path

import numpy as np

from headroom.io.paths import ROOT

HEADER = (
    "timestamp, index, uuid, name, utilization.gpu [%], utilization.memory [%], "
    "memory.used [MiB], memory.total [MiB], power.draw [W], temperature.gpu, fan.speed [%]"
)
DMON_HEADER = "#Entity   GPUTL  MCUTL  FBUSD  POWER    TMPTR  SMACT  SMOCC\nID"
FIRST = np.datetime64("2026-03-02T00:00:00")
NODES, ROWS, STEP_S = 64, 60, 10
# From one job's start to the next: 10,000 take a month.
APART_S = 260
READ = ("results/site/work/records.parquet", "results/site/work/audit/telemetry-1-small.parquet")
FEATURES = "results/site/features.parquet"
JOBS = ["export", "implied"]


def _log(format: str, start: np.datetime64, node: int, gpus: int, rng: np.random.Generator) -> str:
    lines = [HEADER if format == "nvidia-smi" else DMON_HEADER]
    for row, (busy, copying, used, watts) in enumerate(rng.random((ROWS, 4)).tolist()):
        gpu, moment = row % gpus, str(start + STEP_S * (row // gpus))
        util, copy, mib, power = int(busy * 101), int(copying * 60), int(used * 4e4), watts * 400
        if format == "dmon":
            cells = f"{util:<7}{copy:<7}{mib:<7}{power:<9.3f}{30 + copy:<7}{busy:<7.3f}{used:.3f}"
            lines.append(f"{moment} GPU {gpu}     {cells}")
        else:
            card = np.random.default_rng([node, gpu]).bytes(16).hex() if row < gpus else ""
            uuid = f"GPU-{card}" if card else lines[1 + gpu].split(", ")[2]
            lines.append(
                f"{moment.replace('-', '/').replace('T', ' ')}.{gpu:03}, {gpu}, {uuid}, "
                f"NVIDIA A100-SXM4-40GB, {util} %, {copy} %, {mib} MiB, 40960 MiB, "
                f"{power:.2f} W, {30 + copy}, [N/A]"
            )
    return "\n".join([*lines, ""])


def write_logs(folder: Path, count: int, format: str) -> None:
    """Writes logs/<job>-<node>.log, and the same jobs as jobs.csv."""
    rng, jobs = np.random.default_rng(0), ["job_id,user,start,end,node_list,gpus"]
    (folder / "logs").mkdir(parents=True)
    for number in range(count):
        start = FIRST + number * APART_S
        job, node, gpus = 100_000 + number, number % NODES, int(rng.choice([1, 2, 4]))
        text = _log(format, start, node, gpus, rng)
        (folder / f"logs/{job}-n{node:02}.log").write_text(text, encoding="utf-8")
        end = start + STEP_S * ROWS // gpus
        jobs.append(f"{job},u{number % 50},{start},{end},n{node:02},{gpus}")
    (folder / "jobs.csv").write_text("\n".join([*jobs, ""]), encoding="utf-8")


def _cpu_seconds(root: Path, folder: Path, *targets: str) -> float:
    """Of one run of the workflow in the checkout `root`, with all its processes."""
    programs = root / ".venv/bin"
    command = [f"{programs}/python", "-m", "snakemake", *targets]
    command += [f"--snakefile={root}/Snakefile", "--configfile=config.json", "--cores=1"]
    environment = os.environ | {"PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"}
    before = os.times()
    run = subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, text=True, check=False
    )
    if run.returncode:
        sys.exit(run.stderr[-4000:])
    after = os.times()
    return sum(after[2:4]) - sum(before[2:4])


def measure(root: Path, folder: Path, with_jobs: bool) -> list[float]:
    """The seconds to read all logs but one, to read that too, and from there to the features."""
    source = {"path": "logs", "pattern": r"(?P<job_id>\d+)-(?P<node>\w+)\.log"}
    site = {"name": "site", "kind": "fleet", "timezone": "UTC", "telemetry": [source], "tasks": []}
    site["jobs"] = [{"path": "jobs.csv"}] if with_jobs else []
    (folder / "config.json").write_text(json.dumps({"datasets": [site]}), encoding="utf-8")
    last = max(folder.glob("logs/*"))
    aside = last.rename(folder / "last.log")
    first = _cpu_seconds(root, folder, *READ)
    aside.rename(last)
    seconds = [first, _cpu_seconds(root, folder, *READ), _cpu_seconds(root, folder, FEATURES)]
    for made in ("results", ".snakemake"):
        shutil.rmtree(folder / made)
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--logs", type=int, default=10_000)
    parser.add_argument("--format", choices=["nvidia-smi", "dmon"], default="nvidia-smi")
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=JOBS)
    parser.add_argument("--old", type=Path, help="another checkout with a .venv, to compare with")
    options = parser.parse_args()
    roots = {"now": ROOT} | ({"old": options.old.resolve()} if options.old else {})
    print(f"{options.logs:,} synthetic {options.format} logs of {ROWS} rows, in CPU seconds")
    print(f"{'jobs':10}{'code':6}{'reading':>10}{'one more':>10}{'features':>10}")
    with tempfile.TemporaryDirectory() as folder:
        write_logs(Path(folder), options.logs, options.format)
        for jobs, (name, root) in product(options.jobs, roots.items()):
            seconds = measure(root, Path(folder), jobs == "export")
            print(f"{jobs:10}{name:6}" + "".join(f"{s:10.1f}" for s in seconds), flush=True)


if __name__ == "__main__":
    main()
