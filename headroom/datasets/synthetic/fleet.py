"""A synthetic fleet: a sacct export and daily LDMS pickles, with the truth that was planted."""

import pickle

import numpy as np
import pandas as pd

from headroom.datasets.synthetic import schedule
from headroom.datasets.synthetic.schedule import GPUS_PER_NODE, INTERVAL_S, ZONE, Fault, Job
from headroom.io.csv import write_csv
from headroom.io.files import PathLike, write_text
from headroom.io.tarball import write_tarball

PREFIX = "nersc_ldms_dcgm_"
BLANK_DOUBLE, BLANK_INT32 = 2.0**47 + 2, 0x7FFFFFF0 + 2
TAIL_SHARE = 0.4


def _unevenness(job: Job, rng: np.random.Generator) -> np.ndarray:
    """Each GPU's share of its job's load. Bursty applications also spread their work worse."""
    gpus = len(job.nodes) * GPUS_PER_NODE
    return 1 - rng.uniform(0, 0.04 + job.application.burstiness * rng.random(), (gpus, 1))


def _load(job: Job, steps: int, rng: np.random.Generator) -> np.ndarray:
    """Utilisation for each GPU and step."""
    app, gpus = job.application, len(job.nodes) * GPUS_PER_NODE
    phases = 1 - app.burstiness * (np.sin(np.arange(steps) / 9 + rng.uniform(0, 6)) > 0.3)
    level = app.utilisation * rng.uniform(0.85, 1.05) * _unevenness(job, rng)
    load = np.clip(level * phases + rng.normal(0, 0.015, (gpus, steps)), 0.02, 1).round(2)
    if job.fault is Fault.IDLE:
        load[:] = 0
    elif job.fault is Fault.LOPSIDED:
        load[np.arange(gpus) % GPUS_PER_NODE > 0] = 0
    elif job.fault is Fault.IDLE_TAIL:
        load[:, steps - round(TAIL_SHARE * steps) :] = 0
    return load


def _fields(job: Job, load: np.ndarray, rng: np.random.Generator) -> dict[str, np.ndarray]:
    """The 24 fields, in LDMS's names and units."""
    app, memory_mib = job.application, job.partition.gpu_memory_mib

    def part(share: float) -> np.ndarray:
        return np.clip(load * share * rng.normal(1, 0.03, load.shape), 0, 1).round(3)

    occupancy = app.occupancy * rng.uniform(0.9, 1.1)
    dram, tensor = part(0.9 * occupancy * app.memory_weight), part(app.tensor)
    power = (55 + 130 * load + 160 * dram + 90 * tensor + rng.normal(0, 2, load.shape)).round(1)
    peak_mib = (
        0 if job.fault is Fault.IDLE else round(memory_mib * app.memory * rng.uniform(0.9, 1))
    )
    filling = np.minimum(1, np.arange(1, load.shape[1] + 1) / rng.integers(1, 12))
    used = (peak_mib * load.any(axis=1, keepdims=True) * _unevenness(job, rng) * filling).astype(
        int
    )
    energy = (power * INTERVAL_S * 1000).cumsum(axis=1) - power * INTERVAL_S * 1000
    links = {
        f"{link}_{way}_bytes": (part(0.5) * rate).astype(int)
        for link, rate in (("pcie", 6e9), ("nvlink", 4e10))
        for way in ("tx", "rx")
    }
    return links | {
        "gpu_utilization": (100 * load).round().astype(int),
        "mem_copy_utilization": (100 * dram).round().astype(int),
        "gr_engine_active": part(0.97),
        "sm_active": part(min(0.95, 0.2 + 1.3 * occupancy)),
        "sm_occupancy": part(occupancy),
        "dram_active": dram,
        "tensor_active": tensor,
        "tensor_hmma_active": (0.9 * tensor).round(3),
        "tensor_imma_active": np.zeros(load.shape),
        "fp16_active": part(0.1 * app.tensor),
        "fp32_active": part(0.5 * occupancy * (1 - app.double)),
        "fp64_active": part(0.9 * occupancy * app.double),
        "fb_used": used,
        "fb_free": memory_mib - used,
        "power_usage": power,
        "total_energy_consumption": (energy + rng.integers(10**11, 10**12)).astype(int),
        "gpu_temp": (28 + power / 9).astype(int),
        "memory_temp": (30 + 40 * dram).astype(int),
        "sm_clock": np.where(load > 0, 1410, 210),
        "memory_clock": np.full(load.shape, 1215),
    }


def trace(job: Job, rng: np.random.Generator) -> tuple[pd.DataFrame, dict[str, object]]:
    """One job's samples as exported, and the truth about them."""
    times = np.arange(job.start_s, job.end_s, INTERVAL_S)
    load = _load(job, len(times), rng)
    fields = _fields(job, load, rng)
    present = np.ones(load.shape, bool)
    if job.fault is Fault.GAP:
        present[:, len(times) // 4 : len(times) // 2] = False
    elif job.fault is Fault.UNMONITORED:
        present[:] = False
    blank = (rng.random(load.shape) < 0.02) & present & (job.fault is Fault.BLANK_MARKERS)
    valid = present & ~blank

    def mean(values: np.ndarray) -> float:
        return np.ma.array(values, mask=~valid).mean(axis=1).mean() if valid.any() else np.nan

    truth: dict[str, object] = {
        "job_id": job.job_id,
        "application": job.application.name,
        "cluster": job.partition.cluster,
        "user": job.user,
        "fault": job.fault,
        "gpus": len(load),
        "elapsed_s": job.end_s - job.start_s,
        "coverage": valid.mean(),
        "gpu_util_mean": mean(load),
        "sm_occupancy_mean": mean(fields["sm_occupancy"]),
        "idle_gpus": (~load.any(axis=1)).sum(),
        "idle_tail_s": INTERVAL_S * (~load.any(axis=0)).sum(),
        "blank_markers": blank.sum(),
    }
    fields["sm_occupancy"] = np.where(blank, BLANK_DOUBLE, fields["sm_occupancy"])
    fields["gpu_utilization"] = np.where(blank, BLANK_INT32, fields["gpu_utilization"])
    gpu = np.repeat(np.arange(len(load)), len(times))
    samples = pd.DataFrame(
        {
            "timestamp": np.tile(times * 1000, len(load)),
            "hostname": np.array(job.nodes, object)[gpu // GPUS_PER_NODE],
            "gpu_id": gpu % GPUS_PER_NODE,
        }
        | {PREFIX + name: values.ravel() for name, values in fields.items()}
    )
    return samples[present.ravel()], truth


def write(sacct: PathLike, ldms: PathLike, planted: PathLike, seed: int = 0) -> None:
    rng = np.random.default_rng(seed)
    jobs = schedule.schedule(rng)
    exports, truths = zip(*(trace(job, rng) for job in jobs if job.on_gpus), strict=True)
    samples = pd.concat(exports).astype({"hostname": object})
    samples = samples.sort_values(["timestamp", "hostname", "gpu_id"])
    days = pd.to_datetime(samples["timestamp"], unit="ms", utc=True).dt.tz_convert(ZONE).dt.date
    frames = ((day, frame.reset_index(drop=True)) for day, frame in samples.groupby(days))
    write_tarball(((f"ldms/{day}.pkl", pickle.dumps(frame, 5)) for day, frame in frames), ldms)
    write_text(schedule.sacct_export(jobs), sacct)
    write_csv(pd.DataFrame(list(truths)), planted, synthetic=True)
