from headroom.io.files import read_json, read_parquet
from headroom.io.tables import stacked
from headroom.learn.new_machine import new_machine
from headroom.learn.problem import open_problems
from headroom.runner.step import Step, running
from headroom.schema.tables.new_machine import NEW_MACHINE
from headroom.settings.task import Task


def write_new_machine(step: Step, tasks: list[Task]) -> None:
    axes, examples = read_json(step.input.axes)["axes"], read_parquet(step.input.examples)
    moves = [task for task in tasks if "machine" in task.reference]
    problems = open_problems(step.input.examples, step.input.axes, moves)
    tables = [new_machine(problem, axes, examples) for problem in problems]
    step.write(NEW_MACHINE, stacked(tables, NEW_MACHINE.names))


if __name__ == "__main__":
    with running(globals()) as step:
        write_new_machine(step, **step.settings)
