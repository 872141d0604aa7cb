"""The synthetic fleet's applications and jobs, and their sacct export."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import count

import numpy as np
import pandas as pd

ZONE = "America/Los_Angeles"
# Ten ISO weeks, with the whole of February and March, and a clock change.
START_S, MENDED_S, END_S = (
    int(pd.Timestamp(day, tz=ZONE).timestamp())
    for day in ("2026-01-26", "2026-03-09", "2026-04-06")
)
GPUS_PER_NODE, CPUS_PER_NODE, INTERVAL_S = 4, 64, 300


@dataclass(frozen=True)
class Partition:
    """Its nodes are `<cluster><number>`."""

    cluster: str
    name: str
    numbers: range
    gpu_model: str = ""
    gpu_memory_mib: int = 0


PARTITIONS = (
    Partition("alder", "gpu", range(1, 5), "a100", 40960),
    Partition("birch", "gpu", range(1, 3), "h100_sxm5", 81920),
    Partition("alder", "cpu", range(101, 104)),
)


class Fault(StrEnum):
    NONE = "none"
    IDLE = "idle"
    LOPSIDED = "lopsided"
    IDLE_TAIL = "idle tail"
    GAP = "gap"
    BLANK_MARKERS = "blank markers"
    UNMONITORED = "unmonitored"


# By a job's place in each round of 29.
FAULTS = dict(zip((3, 7, 11, 14, 17, 22), list(Fault)[1:], strict=True))
STATES = {Fault.IDLE_TAIL: "TIMEOUT", Fault.IDLE: "FAILED"}


@dataclass(frozen=True)
class Application:
    """Shares of what a GPU can do; `occupancy` and `tensor` are those at full utilisation."""

    name: str
    utilisation: float
    occupancy: float
    burstiness: float
    memory: float
    memory_weight: float
    tensor: float
    double: float


APPLICATIONS = (
    Application("lattice", 0.95, 0.62, 0.05, 0.80, 1.2, 0.0, 1.0),
    Application("stencil", 0.92, 0.70, 0.10, 0.60, 1.3, 0.0, 1.0),
    Application("molecules", 0.85, 0.45, 0.10, 0.10, 0.8, 0.0, 0.0),
    Application("materials", 0.70, 0.40, 0.40, 0.55, 1.0, 0.1, 0.9),
    Application("climate", 0.60, 0.45, 0.30, 0.45, 1.1, 0.0, 1.0),
    Application("plasma", 0.80, 0.55, 0.20, 0.35, 1.0, 0.0, 0.8),
    Application("transformer", 0.97, 0.33, 0.05, 0.95, 1.1, 0.6, 0.0),
    Application("vision", 0.82, 0.38, 0.25, 0.70, 1.0, 0.35, 0.0),
    Application("cosmology", 0.75, 0.52, 0.15, 0.50, 0.9, 0.0, 0.5),
    Application("tinykernels", 0.90, 0.06, 0.05, 0.05, 0.9, 0.0, 0.0),
    Application("dataloader", 0.25, 0.30, 0.85, 0.12, 1.0, 0.2, 0.0),
    Application("inference", 0.30, 0.22, 0.50, 0.92, 1.2, 0.3, 0.0),
)


# From MENDED_S on, its owner keeps the GPUs fed.
MENDED = {"dataloader": Application("dataloader", 0.85, 0.42, 0.15, 0.45, 1.0, 0.2, 0.0)}
# On the CPU partition: each application's share of its cores and of its memory.
CPU_APPLICATIONS = {"assembler": (0.9, 0.8), "solver": (0.8, 0.6), "script": (0.05, 0.1)}
NAMES = [*(application.name for application in APPLICATIONS), *CPU_APPLICATIONS]


@dataclass(frozen=True)
class Job:
    job_id: str
    name: str
    partition: Partition
    numbers: list[int]
    submit_s: int
    start_s: int
    end_s: int
    fault: Fault

    @property
    def nodes(self) -> list[str]:
        return [f"{self.partition.cluster}{number:03}" for number in self.numbers]

    @property
    def on_gpus(self) -> bool:
        return bool(self.partition.gpu_model)

    @property
    def user(self) -> str:
        return f"user{NAMES.index(self.name) + 1:02}"

    @property
    def application(self) -> Application:
        """Of a job on GPUs."""
        usual = APPLICATIONS[NAMES.index(self.name)]
        return MENDED.get(self.name, usual) if self.start_s >= MENDED_S else usual


def _fill(
    partitions: Sequence[Partition], names: Sequence[str], first_id: int, rng: np.random.Generator
) -> Iterator[Job]:
    """Jobs on whole nodes, each application in turn. Many cross midnight."""
    free = {(partition, n): START_S for partition in partitions for n in partition.numbers}
    for position in count():
        partition, _ = min(free, key=lambda node: free[node])
        first_free = sorted(partition.numbers, key=lambda number: free[partition, number])
        numbers = sorted(first_free[: rng.choice([1, 1, 1, 2, 2, 4])])
        start = max(free[partition, n] for n in numbers) + INTERVAL_S * int(rng.integers(1, 60))
        end = start + INTERVAL_S * int(np.clip(rng.lognormal(5.2, 0.6), 30, 570))
        if end > END_S:
            return
        pause = INTERVAL_S * int(rng.integers(0, 300))
        free |= {(partition, number): end + pause for number in numbers}
        name, submit = names[position % len(names)], start - int(rng.integers(5, 6 * 3600))
        fault = FAULTS.get(position % 29, Fault.NONE) if partition.gpu_model else Fault.NONE
        yield Job(str(first_id + position), name, partition, numbers, submit, start, end, fault)


def schedule(rng: np.random.Generator) -> list[Job]:
    return [
        *_fill(PARTITIONS[:2], NAMES[: len(APPLICATIONS)], 1000, rng),
        *_fill(PARTITIONS[2:], list(CPU_APPLICATIONS), 5000, rng),
    ]


def _clock(seconds: float) -> str:
    hours, rest = divmod(round(seconds), 3600)
    days = f"{hours // 24}-" if hours >= 24 else ""
    return f"{days}{hours % 24:02}:{rest // 60:02}:{rest % 60:02}"


def _local(epoch_s: int) -> str:
    return pd.Timestamp(epoch_s, unit="s", tz=ZONE).strftime("%Y-%m-%dT%H:%M:%S")


def sacct_export(jobs: list[Job]) -> str:
    """What `sacct -P` would print, in local time, with one step for each job."""
    rows = []
    for job in jobs:
        nodes, elapsed, partition = len(job.nodes), job.end_s - job.start_s, job.partition
        cpus, tasks = nodes * CPUS_PER_NODE, nodes * GPUS_PER_NODE
        numbers = ",".join(f"{number:03}" for number in job.numbers)
        gres = f"gres/gpu:{partition.gpu_model}={tasks},gres/gpu={tasks}," if job.on_gpus else ""
        cpu_share, memory_share = CPU_APPLICATIONS.get(job.name, (0.75, 0.6))
        timed_out = job.fault is Fault.IDLE_TAIL
        row = {
            "JobID": job.job_id,
            "Cluster": partition.cluster,
            "Partition": partition.name,
            "User": job.user,
            "Account": f"project{NAMES.index(job.name) // 3 + 1}",
            "QOS": "short" if elapsed < 6 * 3600 else "regular",
            "State": STATES.get(job.fault, "COMPLETED"),
            "Submit": _local(job.submit_s),
            "Start": _local(job.start_s),
            "End": _local(job.end_s),
            "Elapsed": _clock(elapsed),
            "Timelimit": _clock(elapsed if timed_out else 3600 * (elapsed // 3000 + 1)),
            "NTasks": "",
            "NodeList": job.nodes[0] if nodes == 1 else f"{partition.cluster}[{numbers}]",
            "AllocTRES": f"cpu={cpus},{gres}mem={200 * nodes}G",
            "TotalCPU": _clock(cpu_share * cpus * elapsed),
            "MaxRSS": "",
            "JobName": f"{job.name}-{job.job_id}",
        }
        step = dict.fromkeys(("User", "Partition", "QOS", "Timelimit"), "") | {
            "JobID": f"{job.job_id}.0"
        }
        step |= {"NTasks": str(tasks), "MaxRSS": f"{50 * memory_share:.0f}G", "JobName": job.name}
        rows += [row, row | step]
    return "".join("|".join(cells) + "\n" for cells in [rows[0], *(row.values() for row in rows)])
