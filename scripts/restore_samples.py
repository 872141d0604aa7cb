from pathlib import Path

from headroom.features.plan_files import read_lacking
from headroom.ingest.restore import restore_parts
from headroom.runner.step import Step, running
from headroom.settings.source import Source


def restore_samples(step: Step, source: Source, zone: str) -> None:
    restore_parts(read_lacking(Path(step.input.plan), step.wildcards.batch), source, zone)


if __name__ == "__main__":
    with running(globals()) as step:
        restore_samples(step, step.settings["source"], step.settings["zone"])
