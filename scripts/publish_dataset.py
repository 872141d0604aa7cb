from pathlib import Path

from headroom.io.paths import PUBLISHED
from headroom.runner.step import Step, running
from headroom.snapshot.publish import publish_dataset


def publish(step: Step) -> None:
    name, files = step.wildcards.dataset, (*step.input.files, step.input.captions)
    publish_dataset(files, Path("results", name), PUBLISHED / name)
    Path(step.output.done).touch()


if __name__ == "__main__":
    with running(globals()) as step:
        publish(step)
