"""Stores the samples of synthetic Prometheus replies, and prints the time and the peak memory.

    python -m benchmarks.prometheus --megabytes 2000    one reply, ordered by metric
    python -m benchmarks.prometheus --days 30           the invented site's daily replies

With `--beside PYTHON`, the Headroom of that interpreter reads the same files too. Linux only.
"""

import json
import subprocess
import sys
import tempfile
from argparse import ArgumentParser
from pathlib import Path

import numpy as np

from benchmarks.invented_site import DAY_S, START_S, write_day

INTERVAL_S, JOBS_A_DAY, GPUS_PER_NODE, BYTES_A_POINT = 30, 12, 4, 23.4
# Each metric's largest value, and its decimals.
METRICS = {
    **{"DEV_FB_FREE": (40_960, 0), "DEV_FB_USED": (40_960, 0), "DEV_GPU_UTIL": (100, 0)},
    **{"DEV_POWER_USAGE": (400, 3), "PROF_DRAM_ACTIVE": (1, 6), "PROF_SM_OCCUPANCY": (1, 6)},
    **{f"PROF_PIPE_{pipe}_ACTIVE": (1, 6) for pipe in ("FP32", "FP64", "TENSOR")},
}
# The work of the rule `ingest_telemetry`, in a process of its own.
INGEST = """
import resource, sys, tempfile
from pathlib import Path
from headroom.ingest.sources import Reading
from headroom.ingest.telemetry import store_samples
from headroom.settings.source import Source

source = Source(path=sys.argv[1], format="prometheus")
with tempfile.TemporaryDirectory() as folder:
    store_samples(source, None, "UTC", Path(folder), Reading())
used = resource.getrusage(resource.RUSAGE_SELF)
peak = next(line for line in open("/proc/self/status") if line.startswith("VmHWM"))
print(used.ru_utime + used.ru_stime, int(peak.split()[1]) * 1024 / 1e6)
"""


def write_reply(path: Path, megabytes: float) -> None:
    """A day of as many GPUs as fill the size, with dcgm-exporter's labels."""
    times = np.arange(START_S, START_S + DAY_S, INTERVAL_S).reshape(JOBS_A_DAY, -1)
    gpus = max(1, round(megabytes * 1e6 / (times.size * len(METRICS) * BYTES_A_POINT)))
    forms = [",".join(f'[{time},"%s"]' for time in own) for own in times]
    rng, comma = np.random.default_rng(0), ""
    with path.open("w", encoding="utf-8") as file:
        file.write('{"status":"success","data":{"resultType":"matrix","result":[')
        for name, (largest, decimals) in METRICS.items():
            usual = np.array(
                [f"{v:.{decimals}f}" for v in rng.uniform(0, largest, 1 << 16)], object
            )
            for gpu, job in np.ndindex(gpus, JOBS_A_DAY):
                node, index = divmod(gpu, GPUS_PER_NODE)
                labels = {
                    **{"__name__": f"DCGM_FI_{name}", "DCGM_FI_DRIVER_VERSION": "550.54.15"},
                    **{"Hostname": f"gpu{node:04}", "UUID": f"GPU-{gpu:036}"},
                    **{"device": f"nvidia{index}", "gpu": str(index)},
                    **{"hpc_job": str(1000 + node * JOBS_A_DAY + job)},
                    **{"instance": f"gpu{node:04}:9400", "job": "dcgm"},
                    **{"modelName": "NVIDIA A100-SXM4-40GB"},
                }
                values = forms[job] % tuple(usual[rng.integers(len(usual), size=times.shape[1])])
                file.write(f'{comma}{{"metric":{json.dumps(labels)},"values":[{values}]}}')
                comma = ","
        file.write("]}}")


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=float, default=200, help="of the one reply")
    parser.add_argument("--days", type=int, help="read this many daily replies in its place")
    parser.add_argument("--beside", metavar="PYTHON", help="an interpreter with another Headroom")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        exports = Path(name, "exports")
        exports.mkdir()
        for day in range(arguments.days or 0):
            write_day(Path(name), day)
        if not arguments.days:
            write_reply(exports / "reply.json", arguments.megabytes)
        size = sum(path.stat().st_size for path in exports.glob("*.json")) / 1e6
        print(f"{'Synthetic input':16}{'MB':>8}{'CPU s':>8}{'Peak MB':>9}")
        for label, python in (("This code", sys.executable), ("Beside it", arguments.beside)):
            if python:
                command = [str(Path(python).absolute()), "-c", INGEST, f"{exports}/*.json"]
                said = subprocess.run(command, cwd=name, check=True, stdout=subprocess.PIPE).stdout
                seconds, peak = map(float, said.split())
                print(f"{label:16}{size:8,.0f}{seconds:8.1f}{peak:9,.0f}", flush=True)


if __name__ == "__main__":
    main()
