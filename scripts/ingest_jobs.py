from pathlib import Path

from headroom.ingest.cache import FileCache
from headroom.ingest.jobs import read_devices, read_jobs
from headroom.ingest.sources import Reading
from headroom.runner.step import Step, running
from headroom.settings.dataset import Fleet


def ingest_jobs(step: Step, dataset: Fleet) -> None:
    # For jobs that are implied by the telemetry.
    cache = FileCache(Path(step.output.jobs).with_name("spans.json"), step.input.code)
    reading = Reading(cache=cache)
    step.store(read_jobs(dataset, reading), step.output.jobs)
    step.store(read_devices(dataset, reading), step.output.devices)
    cache.save()
    reading.write(step.output.audit, step.output.digests)


if __name__ == "__main__":
    with running(globals()) as step:
        ingest_jobs(step, **step.settings)
