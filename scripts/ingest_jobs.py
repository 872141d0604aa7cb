from headroom.ingest.jobs import read_devices, read_jobs
from headroom.ingest.sources import Reading
from headroom.ingest.telemetry import stored_stretches
from headroom.runner.step import Step, running
from headroom.settings.dataset import Fleet


def ingest_jobs(step: Step, dataset: Fleet) -> None:
    reading = Reading(stretches=stored_stretches(step.input.samples))
    step.store(read_jobs(dataset, reading), step.output.jobs)
    step.store(read_devices(dataset, reading), step.output.devices)
    reading.write(step.output.audit, step.output.digests)


if __name__ == "__main__":
    with running(globals()) as step:
        ingest_jobs(step, **step.settings)
