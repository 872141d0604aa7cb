from pathlib import Path
from typing import Any

from headroom.core.files import read_json, read_parquet, write_parquet
from headroom.core.script import running
from headroom.dashboard.choice import with_timelines
from headroom.dashboard.content import gpu_metrics, read_gpus, with_shares
from headroom.dashboard.timelines import timelines
from headroom.features.gather import DaySamples


def write_timelines(inputs: Any, settings: dict[str, Any], output: str) -> None:
    jobs = with_shares(read_parquet(inputs.jobs), settings["waste"])
    metrics = gpu_metrics(jobs, settings["waste"])
    gpus = read_gpus(inputs.features, metrics)
    gpus = gpus[gpus["attempt"].isin(with_timelines(jobs, settings["dashboard"]))]
    plans = map(read_json, sorted(Path(inputs.plan).glob("*.json")))
    table = timelines(plans, gpus, metrics, lambda day: DaySamples(day, metrics).traces())
    write_parquet(table, output)


if __name__ == "__main__":
    with running(globals()) as job:
        write_timelines(job.input, job.params.settings, job.output.table)
