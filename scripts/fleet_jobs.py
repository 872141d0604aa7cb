from typing import Any

from headroom.core.audit import Audit
from headroom.core.files import read_parquet, read_yaml, write_csv, write_json, write_parquet
from headroom.core.script import running
from headroom.fleet.examples import AXES, examples
from headroom.fleet.jobs import final_columns, final_imbalance, job_table
from headroom.fleet.rgu import GpuTable


def fleet_jobs(inputs: Any, settings: dict[str, Any], output: Any) -> None:
    audit, gpus = Audit("jobs"), GpuTable(read_yaml(inputs.hardware), settings["gpus"])
    records, summary = read_parquet(inputs.records), read_parquet(inputs.summary)
    jobs = job_table(records, summary, gpus, settings, audit)
    write_parquet(jobs, output.jobs)
    write_csv(final_columns(jobs), output.table, settings["synthetic"])
    imbalance = final_imbalance(read_parquet(inputs.imbalance), jobs)
    write_csv(imbalance, output.imbalance, settings["synthetic"])
    write_parquet(examples(jobs), output.examples)
    write_json({"axes": AXES}, output.axes)
    write_parquet(audit.table(), output.audit)


if __name__ == "__main__":
    with running(globals()) as job:
        fleet_jobs(job.input, job.params.settings, job.output)
