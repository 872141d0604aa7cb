from headroom.campaign.configurations import (
    executions_of,
    runs_and_configurations,
    with_efficiency_factor,
)
from headroom.campaign.coverage import coverage
from headroom.io.audit import Audit
from headroom.io.files import read_json, read_parquet, read_yaml
from headroom.runner.step import Step, running
from headroom.schema.tables.runs import CONFIGURATIONS, COUNTERS, RUNS
from headroom.settings.dataset import Campaign


def configurations(step: Step, dataset: Campaign) -> None:
    audit, events, sets = Audit("runs"), read_yaml(step.input.events), dataset.runtime_sets
    runs, axes = read_parquet(step.input.runs), read_json(step.input.axes)["axes"]
    runs, merged = runs_and_configurations(runs, axes, events, dataset.machines, sets, audit)
    step.write(RUNS, runs)
    step.write(CONFIGURATIONS, with_efficiency_factor(merged))
    step.write(COUNTERS, coverage(runs, merged, events))
    step.store(executions_of(runs, sets), step.output.executions)
    step.store(merged, step.output.examples)
    step.store(audit.table(), step.output.audit)


if __name__ == "__main__":
    with running(globals()) as step:
        configurations(step, **step.settings)
