from pathlib import Path

from headroom.io.files import write_text
from headroom.runner.step import Step, running
from headroom.snapshot.publish import verify_file


def verify_one(step: Step, published: Path) -> None:
    folder, *rest = Path(step.wildcards.file).parts
    task = rest[0] if folder == "tasks" else None
    finding = verify_file(Path(step.input.rebuilt), published, task)
    write_text(f"{finding}\n", step.output.report)


if __name__ == "__main__":
    with running(globals()) as step:
        verify_one(step, **step.settings)
