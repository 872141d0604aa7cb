from pathlib import Path

from headroom.io.files import write_text
from headroom.io.paths import PUBLISHED
from headroom.runner.step import Step, running
from headroom.snapshot.publish import verify_file


def verify_dataset(step: Step) -> None:
    files = map(Path, step.input.rebuilt)
    findings = (verify_file(file, PUBLISHED / file.relative_to("results")) for file in files)
    write_text("".join(f"{finding}\n" for finding in findings), step.output.report)


if __name__ == "__main__":
    with running(globals()) as step:
        verify_dataset(step)
