from pathlib import Path

from headroom.ingest.cache import CACHE_FILE, FileCache
from headroom.ingest.sources import Reading
from headroom.ingest.telemetry import store_samples
from headroom.runner.step import Step, running
from headroom.settings.source import Source


def ingest_telemetry(
    step: Step, source: Source, files: list[str], zone: str, implies_jobs: bool = False
) -> None:
    folder = Path(step.output.manifest).parent
    reading = Reading(cache=FileCache(folder / CACHE_FILE, step.input.code, (zone, implies_jobs)))
    store_samples(source, files, zone, folder, reading, implies_jobs)
    reading.write(step.output.audit, step.output.digests)


if __name__ == "__main__":
    with running(globals()) as step:
        ingest_telemetry(step, **step.settings)
