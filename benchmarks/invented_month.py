"""A synthetic month of a large machine: a sacct export, and LDMS samples in a Parquet file a day.

It has the size of the design load and says nothing about any real machine.
"""

from collections.abc import Iterator, Mapping
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

JOBS, NODES, GPUS_PER_NODE, USERS, DAYS = 118_276, 1792, 4, 3000, 31
DAY_S = 86_400
START_S = int(pd.Timestamp("2024-07-01", tz="UTC").timestamp())
# The share of jobs with each node count. They average 12.7 GPUs.
SIZES = {64: 0.006, 32: 0.01, 16: 0.035, 8: 0.055, 4: 0.15, 2: 0.14, 1: 0.604}
MEMORY_MIB = 40_960
HABITS = ("load", "occupancy", "memory", "tensor")
# A row group has pandas' size. It is filled in blocks that fit the processor's cache.
GROUP_ROWS, BLOCK_ROWS = 1 << 20, 1 << 14


def schedule(jobs: int, nodes: int, users: int, days: int, shortest_s: int) -> pd.DataFrame:
    """Jobs back to back, with log-normal lengths, in lanes of nodes that each serve one size."""
    rng, lanes, node, left = np.random.default_rng(0), [], 0, jobs
    mean_size = sum(size * share for size, share in SIZES.items())
    for size, share in SIZES.items():
        count = round(share * jobs) if size > 1 else left
        wanted = int(share * nodes / mean_size) if size > 1 else nodes - node
        if not (count and wanted):
            continue
        left -= count
        for lane in np.array_split(np.arange(count), min(count, wanted)):
            spare_s = days * DAY_S - shortest_s * len(lane)
            if spare_s < 0:
                raise ValueError("The jobs do not fit with a sample each: shorten the interval")
            lengths = rng.lognormal(0, 1.2, len(lane))
            elapsed = shortest_s + (spare_s * lengths / lengths.sum()).astype(int)
            end = START_S + elapsed.cumsum()
            lanes.append(
                pd.DataFrame({"node": node, "nodes": size, "start": end - elapsed, "end": end})
            )
            node += size
    table = pd.concat(lanes, ignore_index=True)
    activity = rng.lognormal(0, 1.2, users)
    user = rng.choice(users, jobs, p=activity / activity.sum())

    def habit(a: float, b: float) -> np.ndarray:
        return (rng.beta(a, b, users)[user] * rng.lognormal(0, 0.2, jobs)).clip(0, 1)

    load = habit(2, 1) * (rng.random(jobs) > 0.03)
    return table.assign(
        user=user, load=load, occupancy=habit(2, 3), memory=habit(1, 1), tensor=habit(1, 4)
    )


def sacct(jobs: pd.DataFrame) -> str:
    """What `sacct -P` would print, with one step for each job."""

    def clock(seconds: int) -> str:
        hours = seconds // 3600
        return f"{hours // 24}-{hours % 24:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"

    lines = [
        "JobID|Cluster|User|Account|QOS|State|Submit|Start|End|Elapsed|Timelimit|NTasks|NodeList|"
        "AllocTRES|TotalCPU|MaxRSS|JobName"
    ]
    for number, job in enumerate(jobs.itertuples(), 1000):
        elapsed, cpus, gpus = job.end - job.start, 64 * job.nodes, GPUS_PER_NODE * job.nodes
        times = "|".join(str(np.datetime64(t, "s")) for t in (job.start - 600, job.start, job.end))
        last = job.node + job.nodes - 1
        hosts = f"sim[{job.node:04}-{last:04}]" if job.nodes > 1 else f"sim{last:04}"
        ran = f"COMPLETED|{times}|{clock(elapsed)}"
        held = f"{hosts}|cpu={cpus},gres/gpu:a100={gpus},gres/gpu={gpus},mem={200 * job.nodes}G"
        held += f"|{clock(int(cpus * elapsed * job.load))}"
        account, limit = f"project{job.user // 5}", clock(3600 * (elapsed // 3000 + 1))
        lines += [
            f"{number}|synthetic|user{job.user}|{account}|regular|{ran}|{limit}||{held}||job",
            f"{number}.0|synthetic||{account}||{ran}||{gpus}|{held}|30G|step",
        ]
    return "\n".join(lines) + "\n"


def _fields(
    job: Mapping[str, np.ndarray], time: np.ndarray, rng: np.random.Generator
) -> dict[str, np.ndarray]:
    """The 24 fields in LDMS's names and units, for samples with their jobs' `HABITS`."""

    def noise(low: float) -> np.ndarray:
        return low + (1 - low) * rng.random(len(time), "float32")

    def thousandths(share: float | np.ndarray) -> np.ndarray:
        return np.rint(1000 * load * share * noise(0.9))

    def part(share: float | np.ndarray) -> np.ndarray:
        return thousandths(share).astype(float) / 1000

    percent = np.rint(100 * job["load"] * noise(0.7))
    load = percent / 100
    dram, tensor = part(job["occupancy"]), part(job["tensor"])
    power = (55 + 130 * load + 160 * dram + 90 * tensor).round(1)
    used = (MEMORY_MIB * job["memory"] * noise(0.9)).astype(int)
    return {
        f"{link}_{way}_bytes": thousandths(0.5).astype(int) * rate
        for link, rate in (("pcie", 6_000_000), ("nvlink", 40_000_000))
        for way in ("tx", "rx")
    } | {
        "gpu_utilization": percent.astype(int),
        "mem_copy_utilization": (100 * dram).round().astype(int),
        "gr_engine_active": part(0.97),
        "sm_active": part(0.2 + 0.8 * job["occupancy"]),
        "sm_occupancy": part(job["occupancy"]),
        "dram_active": dram,
        "tensor_active": tensor,
        "tensor_hmma_active": part(0.8 * job["tensor"]),
        "tensor_imma_active": part(0.1 * job["tensor"]),
        "fp16_active": part(0.1 * job["tensor"]),
        "fp32_active": part(0.5 * job["occupancy"]),
        "fp64_active": part(0.4 * job["memory"]),
        "fb_used": used,
        "fb_free": MEMORY_MIB - used,
        "power_usage": power,
        "total_energy_consumption": (time - START_S) * 200_000 + (1000 * power).astype(int),
        "gpu_temp": (28 + power / 9).astype(int),
        "memory_temp": (30 + 40 * dram).astype(int),
        "sm_clock": np.where(load > 0, 1410, 210),
        "memory_clock": np.full(len(time), 1215),
    }


def _blocks(
    jobs: pd.DataFrame, nodes: int, day: int, interval_s: int
) -> Iterator[dict[str, np.ndarray]]:
    """A day's samples by time, node and GPU, without job labels. `hostname` is a node's number."""
    rng, midnight = np.random.default_rng(day), START_S + day * DAY_S
    times = np.arange(midnight, midnight + DAY_S, interval_s)
    owners = np.full((len(times), nodes), -1, "int32")
    today = jobs.reset_index(drop=True).loc[lambda j: (j.start <= times[-1]) & (midnight < j.end)]
    for row, node, size, *span in today[["node", "nodes", "start", "end"]].itertuples():
        owners[slice(*times.searchsorted(span)), node : node + size] = row
    habits = {name: jobs[name].to_numpy("float32") for name in HABITS}
    held, step = np.flatnonzero(owners >= 0), BLOCK_ROWS // GPUS_PER_NODE
    for cells in np.split(held, range(step, len(held), step)):
        moment, node = np.divmod(cells, nodes)
        time, owner = times[moment].repeat(GPUS_PER_NODE), owners.take(cells)
        job = {name: values[owner].repeat(GPUS_PER_NODE) for name, values in habits.items()}
        yield {
            "timestamp": time * 1000,
            "hostname": node.astype("int16").repeat(GPUS_PER_NODE),
            "gpu_id": np.arange(len(time)) % GPUS_PER_NODE,
        } | {f"nersc_ldms_dcgm_{k}": v for k, v in _fields(job, time, rng).items()}


def _groups(blocks: Iterator[dict[str, np.ndarray]]) -> Iterator[dict[str, np.ndarray]]:
    """Each is written over the one before, since fresh memory would cost more than the values."""
    group, filled = dict[str, np.ndarray](), 0
    for block in blocks:
        if filled == GROUP_ROWS:
            yield group
            filled = 0
        group = group or {name: np.empty(GROUP_ROWS, v.dtype) for name, v in block.items()}
        rows = slice(filled, filled := filled + len(block["timestamp"]))
        for name, values in block.items():
            group[name][rows] = values
    yield {name: values[:filled] for name, values in group.items()}


def export(day: int) -> Path:
    return Path("ldms", f"{day:03}.parquet")


def write_day(path: Path, jobs: pd.DataFrame, day: int, interval_s: int) -> int:
    """Writes a day's samples as pandas would, and returns their number."""
    nodes = (jobs["node"] + jobs["nodes"]).max()
    names = pa.array([f"sim{node:04}" for node in range(nodes)])
    tables = (
        pa.table(group | {"hostname": pa.DictionaryArray.from_arrays(group["hostname"], names)})
        for group in _groups(_blocks(jobs, nodes, day, interval_s))
    )
    first = next(tables)
    with pq.ParquetWriter(path, first.schema, write_batch_size=BLOCK_ROWS) as writer:
        for table in chain([first], tables):
            writer.write_table(table)
    return pq.read_metadata(path).num_rows


def write(folder: Path, jobs: pd.DataFrame, days: int, interval_s: int) -> int:
    """Writes sacct.txt and ldms/<day>.parquet, and returns the number of samples."""
    (folder / "ldms").mkdir(parents=True, exist_ok=True)
    (folder / "sacct.txt").write_text(sacct(jobs), encoding="utf-8")
    return sum(write_day(folder / export(day), jobs, day, interval_s) for day in range(days))
