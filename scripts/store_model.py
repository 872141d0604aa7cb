from collections.abc import Sequence

from headroom.io.files import read_json, read_yaml
from headroom.learn.problem import open_task
from headroom.learn.stored import store
from headroom.readers.formats import ColumnMap
from headroom.runner.step import Step, running
from headroom.schema.tables.tasks import PREDICTIONS
from headroom.settings.task import Task


def store_model(
    step: Step, task: Task, runtime_sets: list[str] | None, column_maps: Sequence[ColumnMap] = ()
) -> None:
    axes, events = read_json(step.input.axes)["axes"], read_yaml(step.input.events)
    opened = open_task(step.input.examples, step.input.axes, task)
    predictions = step.read(PREDICTIONS)
    reading = axes, events, runtime_sets, step.synthetic, column_maps
    store(opened, predictions, step.output.model, *reading)


if __name__ == "__main__":
    with running(globals()) as step:
        store_model(step, **step.settings)
