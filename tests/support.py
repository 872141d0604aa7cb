"""Small inputs, and the stages run on them in one process or through Snakemake."""

import io
import json
import os
import re
import subprocess
import tarfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import yaml

from headroom.features.day import store_day
from headroom.features.merge import LABELS, merge_audits, merge_days
from headroom.features.plan import plan_days, stored_parts
from headroom.fleet.jobs import job_table
from headroom.fleet.rgu import GpuTable
from headroom.ingest.jobs import read_devices, read_jobs
from headroom.ingest.sources import Reading
from headroom.ingest.telemetry import store_samples
from headroom.io import csv
from headroom.io.audit import Audit, combine
from headroom.io.files import read_parquet, read_yaml
from headroom.io.locate import expand
from headroom.io.paths import HARDWARE, ROOT
from headroom.io.results import read_result
from headroom.preview.roles import FORMATS
from headroom.schema.tables import all_tables
from headroom.settings.config import dataset_settings
from headroom.settings.source import Source

SHARED = Path(os.environ.get("HEADROOM_SHARED", ROOT.parent / "shared")).resolve()
QUICK_POLLS = ["--slurm-init-seconds-before-status-checks=1", "--seconds-between-status-checks=1"]
STEADY_POLLS = ROOT / "tests" / "steady_polls"
CASES = ROOT / "tests" / "cases"
MIDNIGHT = 1772409600  # Monday 2 March 2026, UTC


def case(name):
    return json.loads((CASES / name / "expected.json").read_text())


def tarball(path, members, mode="w:gz"):
    with tarfile.open(path, mode, **({"compresslevel": 1} if "gz" in mode else {})) as archive:
        for name, content in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return path


def read(role, path, **settings):
    """The rows of one source, and its audit."""
    reading = Reading()
    sources = [Source(path=str(path), **settings)]
    return reading.table(FORMATS[role], sources, role), reading.audit_table()


def read_csv(path):
    """A table of results by its declaration, or any other CSV file that Headroom wrote."""
    declared = Path(path).stem in all_tables()
    return read_result(path) if declared else csv.read_csv(path, ["job_id", "name", "user"])


def counted(audit, words, outcome=None):
    rows = audit[audit["reason"].str.contains(words, regex=False)]
    return (rows if outcome is None else rows[rows["outcome"] == outcome])["count"].sum()


def job(job_id, start=0, end=600, node_list="n1", gpus=1, **more):
    """A row of a jobs table, with times in seconds from MIDNIGHT."""
    times = {"start": MIDNIGHT + start, "end": MIDNIGHT + end}
    return {"job_id": job_id, **times, "node_list": node_list, "gpus": gpus, **more}


def series(node="n1", gpu=0, start=0, step=10, **columns):
    table = pd.DataFrame(columns)
    return table.assign(time=MIDNIGHT + start + step * np.arange(len(table)), node=node, gpu=gpu)


def _sources(folder, name, content):
    if isinstance(content, Path):
        return [{"path": str(content)}]
    if not content or (isinstance(content[0], dict) and "path" in content[0]):
        return list(content)
    table = pd.DataFrame(content) if isinstance(content[0], dict) else pd.concat(content)
    table.to_csv(folder / f"{name}.csv", index=False)
    return [{"path": str(folder / f"{name}.csv")}]


def fleet(folder, jobs, telemetry=(), devices=(), **more):
    """A fleet through every stage up to its jobs. Inputs are rows, frames, paths or sources."""
    inputs = {"jobs": jobs, "telemetry": telemetry, "devices": devices}
    entry = {role: _sources(folder, role, content) for role, content in inputs.items()}
    settings = dataset_settings(
        {"name": "t", "kind": "fleet", "timezone": "UTC"} | entry | more, ""
    )
    reading, stores = Reading(), []
    records, device_map = read_jobs(settings, reading), read_devices(settings, reading)
    for number, source in enumerate(settings.telemetry):
        stores.append(folder / f"samples-{number}")
        store_samples(source, expand(source.path), settings.timezone, stores[-1], reading)
    plans = plan_days(records, device_map, stored_parts(stores), settings.timezone)
    for name, spec in plans.items():
        store_day(spec, folder / name, min_stretch_s=settings.waste.min_idle_stretch_s)
    tables = {}
    for kind in LABELS:
        merge_days(kind, [folder / name for name in plans], folder / f"{kind}.parquet", False)
        tables[kind] = read_parquet(folder / f"{kind}.parquet")
    audit, gpus = Audit("jobs"), GpuTable(read_yaml(HARDWARE / "gpus.yaml"), settings.gpus)
    table = job_table(records, tables["summary"], gpus, settings, audit)
    days = merge_audits([folder / name for name in plans])
    return SimpleNamespace(
        **tables,
        jobs=table,
        by_id=table.set_index("job_id"),
        audit=combine([reading.audit_table(), audit.table(), days]),
        plans=plans,
        settings=settings,
    )


def snakemake(folder, *arguments, config=None, root=ROOT, check=True):
    """Runs `./run` in `folder`, and returns what it printed with the rules that it ran.

    It has one core unless `arguments` say otherwise, as each further one imports every library.
    """
    command = [root / "run", "--cores=1", *arguments, "--directory", folder]
    if config is not None:
        (folder / "config.yaml").write_text(yaml.safe_dump(config))
        command += ["--configfile", folder / "config.yaml"]
    if root != ROOT:  # A copy of the checkout, which borrows this environment.
        command[0:1] = ["snakemake", f"--snakefile={root / 'Snakefile'}"]
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if check:
        assert done.returncode == 0, done.stdout[-6000:]
    rules = re.findall(r"(?m)^(?:local)?(?:rule|checkpoint) (\w+):", done.stdout)
    return SimpleNamespace(code=done.returncode, output=done.stdout, rules=rules)
