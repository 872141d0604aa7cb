from pathlib import Path

from headroom.io.paths import PUBLISHED
from headroom.runner.step import Step, running
from headroom.snapshot.publish import PAPER, publish_paper


def publish(step: Step, datasets: list[str]) -> None:
    print(publish_paper(datasets, Path("results", PAPER), PUBLISHED / PAPER))
    Path(step.output.done).touch()


if __name__ == "__main__":
    with running(globals()) as step:
        publish(step, **step.settings)
