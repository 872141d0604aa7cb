"""Runs the workflow in a folder, and keeps each job's time and peak memory. Linux only."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd

from headroom.io.paths import ROOT

# Snakemake's benchmarks poll, so they miss peaks, and small rules have none. This has the kernel's
# own account of every script. Python imports it on start, as `sitecustomize`.
METER = """
import atexit, json, os, resource, sys, time

def record(started=time.monotonic(), run=os.environ.pop("METER_RUN", None), folder=os.getcwd()):
    used = resource.getrusage(resource.RUSAGE_SELF)
    peak = next(line for line in open("/proc/self/status") if line.startswith("VmHWM"))
    row = {
        "cpu_s": used.ru_utime + used.ru_stime,
        "wall_s": time.monotonic() - started,
        "peak_mb": int(peak.split()[1]) * 1024 / 1e6,
    }
    if run == "counted":
        row |= {"rule": "Snakemake itself", "job": "snakemake"}
    elif run:
        row |= {"left_out": "starting Snakemake for each day"}
    elif job := getattr(sys.modules["__main__"], "snakemake", None):
        row |= {"rule": job.rule, "job": job.log[0]}
        row |= {"asked_mb": job.resources.get("mem_mb"), "asked_min": job.resources.get("runtime")}
    else:
        return
    with open(os.path.join(folder, "usage.jsonl"), "a") as file:
        print(json.dumps(row), file=file)

atexit.register(record)
"""


def note(folder: Path, **row: object) -> None:
    with (folder / "usage.jsonl").open("a", encoding="utf-8") as file:
        print(json.dumps(row), file=file)


def notes(folder: Path) -> pd.DataFrame:
    """What the meter and `note` wrote, with an empty cell where a row has no such key."""
    rows = pd.read_json(folder / "usage.jsonl", lines=True, convert_dates=False)
    return rows.reindex(columns=rows.columns.union(["job", "left_out"]))


def snakemake(folder: Path, arguments: list[str], cores: int = 1, left_out: bool = False) -> None:
    """Runs the folder's config.yaml, each step as a process, with the output in snakemake.log.

    With `left_out`, Snakemake's own time is no part of the total.
    """
    meter = folder / "meter"
    meter.mkdir(exist_ok=True)
    (meter / "sitecustomize.py").write_text(METER, encoding="utf-8")
    command = [sys.executable, "-m", "snakemake", *arguments, f"--snakefile={ROOT}/Snakefile"]
    command += ["--configfile", "config.yaml", "--cores", str(cores), "--keep-going"]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PYTHONPATH": str(meter), "PATH": path, "HEADROOM_WORKERS": "0"}
    environment["METER_RUN"] = "left out" if left_out else "counted"
    with (folder / "snakemake.log").open("w") as log:
        failed = subprocess.call(command, cwd=folder, env=environment, stdout=log, stderr=log)
    if failed:
        sys.exit((folder / "snakemake.log").read_text(encoding="utf-8")[-4000:])


def usage(folder: Path) -> str:
    """For each rule: the time of all its jobs, and the memory of the largest.

    A job that ran several times counts with its last. Snakemake counts with its longest run.
    """
    rows = notes(folder)
    is_run = rows["job"] == "snakemake"
    rows = pd.concat([rows[~is_run], rows[is_run].sort_values("cpu_s")])
    is_repeated = rows["job"].notna() & rows.duplicated("job", keep="last")
    left_out = rows["left_out"].mask(is_repeated, "earlier runs of " + rows["rule"])
    jobs = rows[rows["job"].notna() & ~is_repeated]
    totals = dict.fromkeys(("cpu_s", "wall_s"), "sum")
    largest = dict.fromkeys(("peak_mb", "asked_mb", "asked_min"), "max")
    table = jobs.groupby("rule", sort=False).agg({"job": "size"} | totals | largest)
    text = table.rename(columns={"job": "jobs"}).to_string(float_format="{:,.0f}".format, na_rep="")
    total, others = table["cpu_s"].sum(), rows["cpu_s"].groupby(left_out.to_numpy()).sum()
    lines = [text, f"In all: {total:,.0f} s of CPU, or {total / 60:.1f} minutes"]
    return "\n".join([*lines, *(f"Left out: {s:,.0f} s for {what}" for what, s in others.items())])
