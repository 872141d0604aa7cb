"""A synthetic sacct export with the columns that `headroom fetch` asks for.

Each job has the steps batch, extern and 0. It says nothing about any real machine.
"""

import base64
import gzip
import json
import random
import time
from collections.abc import Iterator
from pathlib import Path

from headroom.fetch.sacct import COLUMNS

START_S, GAP_S = 1_735_689_600, 30
USERS, NODES = 3000, 2000
STATES = {"COMPLETED": 80, "FAILED": 9, "TIMEOUT": 5, "CANCELLED by 1234": 5, "OUT_OF_MEMORY": 1}
_NAMES = COLUMNS.split(",")


def _line(cells: dict[str, object]) -> str:
    return "|".join([str(cells.get(name, "")) for name in _NAMES]) + "\n"


def _date(seconds: int) -> str:
    """sacct's default form, since slurm2sql reads no other."""
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(seconds))


def _clock(seconds: float) -> str:
    days, clock = int(seconds // 86400), time.strftime("%H:%M:%S", time.gmtime(seconds))
    if seconds < 3600:
        return f"{clock[3:]}.{int(seconds % 1 * 1000):03}"
    return f"{days}-{clock}" if days else clock


def _usage(rng: random.Random, cpu_s: float, memory: int, gpus: int) -> str:
    used = f"cpu={_clock(cpu_s)},energy=0,fs/disk={rng.getrandbits(34)},"
    if gpus:
        used += f"gres/gpumem={rng.getrandbits(15) << 20},gres/gpuutil={rng.randrange(101)},"
    return f"{used}mem={memory},pages={rng.getrandbits(10)},vmem={memory + rng.getrandbits(30)}"


def _summary(rng: random.Random, node: str, cpus: int, gpus: int, elapsed: int) -> str:
    """What Jobstats leaves in AdminComment."""
    figures = {
        "cpus": cpus,
        "total_time": round(cpus * elapsed * rng.random(), 1),
        "used_memory": rng.getrandbits(31),
        "total_memory": cpus << 32,
        "gpu_utilization": {gpu: round(100 * rng.random(), 1) for gpu in range(gpus)},
        "gpu_used_memory": {gpu: rng.getrandbits(35) for gpu in range(gpus)},
        "gpu_total_memory": dict.fromkeys(range(gpus), 40 << 30),
    }
    text = json.dumps({"gpus": gpus, "nodes": {node: figures}, "total_time": elapsed})
    return "JS1:" + base64.b64encode(gzip.compress(text.encode(), 1, mtime=0)).decode()


def _job(number: int, rng: random.Random) -> Iterator[str]:
    raw_id, user = 5_000_000 + number, int(USERS * rng.random() ** 3)
    # Every fourth hundred jobs are an array.
    job_id = f"{raw_id - number % 100}_{number % 100}" if number // 100 % 4 == 3 else raw_id
    nodes, first = rng.choice([1] * 12 + [2, 2, 4, 16]), rng.randrange(NODES)
    each, cores = rng.choice([0, 0, 0, 0, 1, 4]), rng.choice([1, 4, 8, 16, 32, 64])
    submit, elapsed = START_S + GAP_S * number, min(int(rng.lognormvariate(7, 2)) + 1, 172_800)
    start = submit + int(rng.lognormvariate(4, 2))
    (state,) = rng.choices(list(STATES), list(STATES.values()))

    def held(count: int) -> dict[str, object]:
        gpus = f"gres/gpu:a100={each * count},gres/gpu={each * count}," if each else ""
        return {
            "NNodes": count,
            "AllocCPUS": cores * count,
            "NodeList": f"n[{first:04}-{first + count - 1:04}]" if count > 1 else f"n{first:04}",
            "AllocTRES": f"cpu={cores * count},{gpus}mem={4096 * cores * count}M,node={count}",
        }

    shared: dict[str, object] = {"Cluster": "synthetic", "Account": f"project{user // 8}"}
    shared |= {"State": state, "Submit": _date(start), "Start": _date(start)}
    shared |= {"End": _date(start + elapsed), "ElapsedRaw": elapsed, "Suspended": "00:00:00"}
    cpu_s = {"batch": 5 * rng.random(), "extern": rng.random() / 100}
    cpu_s["0"] = nodes * cores * elapsed * rng.random()
    own = held(nodes) | {"JobID": job_id, "JobIDRaw": raw_id, "User": f"user{user}"}
    own |= {"Partition": "gpu" if each else "cpu", "QOS": rng.choice(["normal", "normal", "long"])}
    own |= {"Submit": _date(submit), "TimelimitRaw": 60 * (elapsed // 3600 + rng.randint(1, 12))}
    own |= {"AllocTRES": f"billing={cores * nodes},{own['AllocTRES']}"}
    own |= {"ReqMem": f"{4096 * cores * nodes}M", "TotalCPU": _clock(sum(cpu_s.values()))}
    own |= {"JobName": f"run_{user}_{rng.randrange(200)}"}
    if each and nodes == 1:
        own["AdminComment"] = _summary(rng, f"n{first:04}", cores, each, elapsed)
    yield _line(shared | own)
    for step, used_s in cpu_s.items():
        count = 1 if step == "batch" else nodes
        memory, gpus = rng.getrandbits(22 if step == "0" else 14) << 10, each * (step == "0")
        cells = held(count) | {"JobID": f"{job_id}.{step}", "JobIDRaw": f"{raw_id}.{step}"}
        cells |= {"NTasks": count, "TotalCPU": _clock(used_s), "MaxRSS": memory}
        cells["TRESUsageInTot"] = _usage(rng, used_s, memory * count, gpus)
        cells["TRESUsageInMax"] = _usage(rng, used_s / count, memory, gpus)
        cells["JobName"] = "solver" if step == "0" else step
        yield _line(shared | cells)


def write_export(path: Path, jobs: range) -> None:
    rng = random.Random(jobs.start)
    with gzip.open(path, "wt", 1) if path.suffix == ".gz" else path.open("w") as file:
        file.write("|".join(_NAMES) + "\n")
        for number in jobs:
            file.writelines(_job(number, rng))
