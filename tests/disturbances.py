"""A tiny study in a folder, and ways to disturb a run of it."""

import hashlib
import os
import pickle
import signal
import subprocess
import tarfile
import time
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import pandas as pd
import yaml
from support import MIDNIGHT, ROOT, STEADY_POLLS, tarball

from headroom.datasets.synthetic import campaign
from headroom.io.audit import combine
from headroom.io.files import read_parquet

DAY = 86400
FLEET = [f"results/site/tables/{name}.csv" for name in ("jobs", "waste")]
FIGURE = "results/lab/figures/roofline.png"
TARGETS = [*FLEET, FIGURE, "results/lab/tasks/scaling/accuracy.csv"]
SITE = {
    "name": "site",
    "kind": "fleet",
    "timezone": "UTC",
    "gpu_model": "a100",
    "jobs": [{"path": "inputs/sacct.txt"}],
    "telemetry": [{"path": "inputs/ldms/*"}],
}
LAB = {
    "name": "lab",
    "kind": "campaign",
    "synthetic": True,
    "runs": [
        {
            "path": "inputs/logs.tar.gz",
            "format": "likwid",
            "pattern": r"(?P<machine>[^/]+)/(?P<application>[^/]+)/size(?P<size>\d+)-",
        }
    ],
    "tasks": [
        {
            "name": "scaling",
            "target": "runtime_s",
            "reference": {"cores": 1},
            "models": ["random_forest"],
            "ladder": [{"name": "instructions", "features": ["runtime_s", "instructions"]}],
        }
    ],
}


def day(number, node, seed=0):
    """A pickled day of one node's four GPUs."""
    rng, times = np.random.default_rng([number, node, seed]), np.arange(0, DAY, 30)
    frame = pd.DataFrame({"timestamp": 1000 * np.repeat(MIDNIGHT + number * DAY + times, 4)})
    frame = frame.assign(hostname=f"n{node}", gpu_id=np.tile(range(4), len(times)))
    for name in ("sm_active", "sm_occupancy", "dram_active", "power_usage"):
        frame[f"nersc_ldms_dcgm_{name}"] = rng.random(len(frame))
    return pickle.dumps(frame)


@cache
def counter_logs():
    few = {"APPLICATIONS": campaign.APPLICATIONS[:3], "MACHINES": campaign.MACHINES[:1]}
    few |= {"SIZES": [1], "LAYOUTS": [(cores, 1) for cores in (1, 2, 4, 8, 16)]}
    with TemporaryDirectory() as folder, patch.multiple(campaign, **few):
        campaign.write(f"{folder}/logs.tar.gz", f"{folder}/truth.csv")
        with tarfile.open(f"{folder}/logs.tar.gz") as archive:
            return {member.name: archive.extractfile(member).read() for member in archive}


def lay_out(folder, backwards=False):
    """Two days of two nodes, and three applications. Files, members and jobs can come backwards."""
    order = -1 if backwards else 1
    (folder / "inputs/ldms").mkdir(parents=True)
    spans = [(1, 0.1, 0.5), (2, 0.2, 0.9), (1, 0.8, 1.3), (2, 1.1, 1.6), (1, 1.5, 1.9)]
    jobs = [
        f"{i}|u{i % 2}|{MIDNIGHT + int(a * DAY)}|{MIDNIGHT + int(b * DAY)}|n{node}|gres/gpu=4\n"
        for i, (node, a, b) in enumerate(spans, 1)
    ]
    header = "JobID|User|Start|End|NodeList|AllocTRES\n"
    (folder / "inputs/sacct.txt").write_text(header + "".join(jobs[::order]))
    for name, number in zip("ab"[::order], (0, 1), strict=True):
        write_day(folder / f"inputs/ldms/{name}.tar", {n: day(number, n) for n in (1, 2)[::order]})
    tarball(folder / "inputs/logs.tar.gz", dict(list(counter_logs().items())[::order]))
    (folder / "headroom.yaml").write_text(yaml.safe_dump({"datasets": [SITE, LAB]}))
    return folder


def write_day(path, nodes):
    tarball(path, {f"n{node}.pkl": content for node, content in nodes.items()}, "w")


def inputs(folder):
    return {
        file: (file.stat().st_mtime_ns, hashlib.sha256(file.read_bytes()).digest())
        for file in [folder / "headroom.yaml", *(folder / "inputs").rglob("*.*")]
    }


def tables(folder, dataset="*"):
    """Every table and figure that has its name, and the audit's counts."""
    found = {}
    for file in folder.glob(f"results/{dataset}/**/[!.]*"):
        name = str(file.relative_to(folder))
        if file.suffix in (".csv", ".png") or file.match("results/*/features.parquet"):
            found[name] = file.read_bytes()
        elif file.match("work/audit/*.parquet"):
            found[name] = combine([read_parquet(file)]).drop(columns="example").to_csv()
    return found


def strays(folder):
    return [*folder.rglob("*.partial*"), *folder.glob(".snakemake/scripts/*")]


def command(folder, *arguments):
    return [str(ROOT / ".venv/bin/headroom"), "run", *arguments, f"--directory={folder}"]


def run(folder, *arguments, prefix=(), succeeds=True):
    """On one core, unless `arguments` say otherwise."""
    done = subprocess.run(
        [*prefix, *command(folder, "--cores=1", *arguments)],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=900,
    )
    assert (done.returncode == 0) == succeeds, done.stdout[-6000:]
    return done.stdout


def wait_until(condition, gave_up=lambda: False):
    deadline = time.monotonic() + 600
    while not (met := condition()):
        assert time.monotonic() < deadline, "timed out"
        assert not gave_up(), gave_up()
        time.sleep(0.05)
    return met


# Python imports this into every process of a run. It halts the step that is about to complete a
# file or folder that matches $HALT_AT, with half of it written, so that no test depends on luck.
TRAP = """
import fnmatch, glob, os, sys, time

def halt(event, arguments):
    if event == "os.rename" and fnmatch.fnmatch(str(arguments[1]), os.environ["HALT_AT"]):
        try:
            with open(os.environ["HALTED"], "x") as file:
                print(os.environ.get("SLURM_JOB_ID", os.getpid()), file=file)
                for path in [arguments[0], *glob.glob(f"{arguments[0]}/*")]:
                    if os.path.isfile(path):
                        os.truncate(path, os.path.getsize(path) // 2)
        except FileExistsError:
            return
        time.sleep(900)

sys.addaudithook(halt)
"""


# This one makes the disk full for the files that match $FULL_AT: for $STEPS steps, which wait for
# each other there, or with none for Snakemake itself.
FULL_DISK = """
import errno, fnmatch, os, sys, time

def refuse(event, arguments):
    writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
    if writes and fnmatch.fnmatch(str(arguments[0]), os.environ["FULL_AT"]):
        steps = int(os.environ["STEPS"])
        if (".snakemake/scripts" in sys.argv[0]) != (steps > 0):
            return
        os.makedirs(f"{os.environ['REFUSED']}/{os.getpid()}", exist_ok=True)
        while len(os.listdir(os.environ["REFUSED"])) < steps:
            time.sleep(0.05)
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

sys.addaudithook(refuse)
"""


def customise(folder, code):
    """Python imports only one sitecustomize.py, so this one has the cluster's too."""
    (folder / "sitecustomize.py").write_text((STEADY_POLLS / "sitecustomize.py").read_text() + code)


def full_disk(folder, pattern, steps):
    """A command's prefix. `folder`/refused gets an entry for each process that was refused."""
    folder.mkdir()
    customise(folder, FULL_DISK)
    settings = {"PYTHONPATH": folder, "REFUSED": folder / "refused"}
    settings |= {"FULL_AT": pattern, "STEPS": steps}
    return ["env", *(f"{name}={value}" for name, value in settings.items())]


class Trap:
    """Halts one step, once. `prefix` goes before the command."""

    def __init__(self, folder, pattern):
        customise(folder, TRAP)
        self._halted = Path(folder, "halted")
        settings = {"PYTHONPATH": folder, "HALT_AT": pattern, "HALTED": self._halted}
        self.prefix = ["env", *(f"{name}={value}" for name, value in settings.items())]

    def caught(self):
        """The step's Slurm job or process, once it has halted."""
        return self._halted.read_text().strip() if self._halted.exists() else ""


@contextmanager
def halted(folder, pattern, *arguments):
    """A live run with a step halted at `pattern`. Its process group is killed afterwards."""
    with TemporaryDirectory() as name, Path(name, "output").open("w") as output:
        trap = Trap(Path(name), pattern)
        process = subprocess.Popen(
            [*trap.prefix, *command(folder, *arguments)],
            stdout=output,
            stderr=output,
            start_new_session=True,
        )

        def ended():
            return process.poll() is not None and f"It ended: {Path(output.name).read_text()}"

        try:
            wait_until(trap.caught, ended)
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
