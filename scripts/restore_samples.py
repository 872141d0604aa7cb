from pathlib import Path

from headroom.ingest.restore import restore_parts
from headroom.io.files import read_json
from headroom.runner.step import Step, running
from headroom.settings.source import Source


def restore_samples(step: Step, source: Source, zone: str) -> None:
    lacking = Path(step.input.plan, "lacking", f"{step.wildcards.batch}.json")
    restore_parts(read_json(lacking)["parts"], source, zone)


if __name__ == "__main__":
    with running(globals()) as step:
        restore_samples(step, step.settings["source"], step.settings["zone"])
