"""A synthetic mid-sized site, a day at a time: a sacct export and a Prometheus reply.

It has 32 GPUs and 96 jobs a day, and says nothing about any real machine.
"""

import json
from pathlib import Path
from typing import NamedTuple

import numpy as np

NODES, GPUS_PER_NODE, USERS = 8, 4, 40
# Each node runs this many jobs a day, one after another, each on some or all of its GPUs.
JOBS_PER_NODE = 12
DAY_S, INTERVAL_S, MEMORY_MIB = 86_400, 60, 40_960
START_S = int(np.datetime64("2025-01-01", "s").astype(int))
# Without every pipe no job is known to be far from its roof, and the classifier has nothing to fit.
FP16 = "PROF_PIPE_FP16_ACTIVE"
HEADER = (
    "JobID|Cluster|User|Account|Partition|QOS|State|Submit|Start|End|Elapsed|Timelimit|NTasks|"
    "NodeList|AllocTRES|TotalCPU|MaxRSS|JobName"
)
CONFIG = {
    "name": "site",
    "kind": "fleet",
    "description": "An invented site, to measure the nightly run.",
    "synthetic": True,
    "timezone": "UTC",
    "jobs": [{"path": "exports/sacct-*.txt", "format": "sacct"}],
    "telemetry": [{"path": "exports/prometheus-*.json", "format": "prometheus"}],
    "tasks": [],
}


class Job(NamedTuple):
    number: int
    user: int
    node: int
    gpus: int
    start: int
    end: int


def _handover(day: int) -> np.ndarray:
    """When each node's last job of the day before ends. So jobs cross every midnight."""
    return START_S + day * DAY_S + np.random.default_rng([0, day]).integers(0, 3600, NODES)


def _jobs(day: int) -> list[Job]:
    """Those that start on a day."""
    rng, jobs = np.random.default_rng([1, day]), list[Job]()
    for node, (first, last) in enumerate(zip(_handover(day), _handover(day + 1), strict=True)):
        lengths = rng.lognormal(0, 0.8, JOBS_PER_NODE)
        lengths[-1] += lengths.sum() / 10
        ends = (first + (last - first) * lengths.cumsum() / lengths.sum()).round().astype(int)
        for start, end in zip([first, *ends[:-1]], ends, strict=True):
            number = 1000 + day * NODES * JOBS_PER_NODE + len(jobs)
            user, gpus = int(rng.integers(USERS)), int(rng.choice([1, 2, 4, 4, 4]))
            jobs.append(Job(number, user, node, gpus, int(start), int(end)))
    return jobs


def _habits(user: int) -> tuple[float, float, float]:
    """A user's usual load, occupancy and share of GPU memory."""
    rng = np.random.default_rng([2, user])
    return rng.beta(2, 1), rng.beta(2, 2), rng.beta(1, 1)


def _clock(seconds: int) -> str:
    return f"{seconds // DAY_S}-{seconds // 3600 % 24:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"


def _records(job: Job) -> str:
    elapsed, cpus = job.end - job.start, 8 * job.gpus
    times = "|".join(str(np.datetime64(t, "s")) for t in (job.start - 600, job.start, job.end))
    ran, account = f"COMPLETED|{times}|{_clock(elapsed)}", f"project{job.user // 5}"
    held = f"gpu{job.node:02}|cpu={cpus},gres/gpu:a100={job.gpus},gres/gpu={job.gpus},mem=64G"
    held += f",node=1|{_clock(int(cpus * elapsed * _habits(job.user)[0]))}"
    return (
        f"{job.number}|synthetic|user{job.user}|{account}|gpu|normal|{ran}|1-00:00:00||{held}||job\n"
        f"{job.number}.batch|synthetic||{account}|||{ran}||1|{held}|30G|batch\n"
    )


def _fields(job: Job, gpu: int, day: int, count: int) -> dict[str, np.ndarray]:
    usual_load, occupancy, memory = _habits(job.user)
    own = np.random.default_rng([3, job.number, gpu]).uniform(0.6, 1, 3)
    rng = np.random.default_rng([4, job.number, gpu, day])
    load = usual_load * own[0] * rng.uniform(0.7, 1, count)

    def part(share: float) -> np.ndarray:
        return (load * share * rng.uniform(0.9, 1, count)).round(6)

    used = np.full(count, int(MEMORY_MIB * memory * own[1]))
    return {
        "DEV_GPU_UTIL": (100 * load).round().astype(int),
        "DEV_FB_USED": used,
        "DEV_FB_FREE": MEMORY_MIB - used,
        "DEV_POWER_USAGE": (55 + 330 * part(1)).round(3),
        "PROF_SM_OCCUPANCY": part(occupancy),
        "PROF_DRAM_ACTIVE": part(own[2]),
        "PROF_PIPE_TENSOR_ACTIVE": part(memory),
        FP16: part(0.1 * memory),
        "PROF_PIPE_FP32_ACTIVE": part(occupancy * own[1]),
        "PROF_PIPE_FP64_ACTIVE": part(0.2 * own[2]),
    }


def _series(job: Job, day: int, interval_s: int, all_pipes: bool) -> list[dict[str, object]]:
    """What dcgm-exporter reported of a job's GPUs on a day."""
    times = np.arange(START_S + day * DAY_S, START_S + (day + 1) * DAY_S, interval_s)
    times = times[(job.start <= times) & (times < job.end)]
    node, series = f"gpu{job.node:02}", list[dict[str, object]]()
    for gpu in range(job.gpus if len(times) else 0):
        labels = {"Hostname": node, "gpu": str(gpu), "UUID": f"GPU-{node}-{gpu}"}
        labels |= {"modelName": "NVIDIA A100-SXM4-40GB", "hpc_job": str(job.number)}
        for field, values in _fields(job, gpu, day, len(times)).items():
            if field == FP16 and not all_pipes:
                continue
            pairs = list(zip(times.tolist(), map(str, values.tolist()), strict=True))
            series.append({"metric": {"__name__": f"DCGM_FI_{field}"} | labels, "values": pairs})
    return series


def write_day(
    folder: Path, day: int, interval_s: int = INTERVAL_S, all_pipes: bool = False
) -> None:
    """The records of the jobs that ended on a day, and that day's samples."""
    midnight = START_S + day * DAY_S
    jobs = [*(_jobs(day - 1) if day else ()), *_jobs(day)]
    exports, date = folder / "exports", np.datetime64(midnight, "s").astype("M8[D]")
    exports.mkdir(parents=True, exist_ok=True)
    ended = "".join(_records(job) for job in jobs if midnight <= job.end < midnight + DAY_S)
    (exports / f"sacct-{date}.txt").write_text(f"{HEADER}\n{ended}", encoding="utf-8")
    result = [series for job in jobs for series in _series(job, day, interval_s, all_pipes)]
    reply = {"status": "success", "data": {"resultType": "matrix", "result": result}}
    text = json.dumps(reply, separators=(",", ":"))
    (exports / f"prometheus-{date}.json").write_text(text, encoding="utf-8")


def write_site(
    folder: Path, days: int, interval_s: int = INTERVAL_S, all_pipes: bool = False
) -> None:
    for day in range(days):
        write_day(folder, day, interval_s, all_pipes)
    (folder / "headroom.yaml").write_text(json.dumps({"datasets": [CONFIG]}), encoding="utf-8")
