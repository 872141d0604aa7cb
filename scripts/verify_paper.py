from pathlib import Path

from headroom.io.files import write_text
from headroom.io.paths import PUBLISHED
from headroom.runner.step import Step, running
from headroom.snapshot.publish import PAPER, verify_paper


def verify(step: Step, datasets: list[str]) -> None:
    findings = verify_paper(datasets, Path("results", PAPER), PUBLISHED / PAPER)
    write_text("".join(f"{finding}\n" for finding in findings), step.output.report)


if __name__ == "__main__":
    with running(globals()) as step:
        verify(step, **step.settings)
