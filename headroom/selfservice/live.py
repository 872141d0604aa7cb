"""A job as sacct and Prometheus have it now, through the same stages as a run's jobs."""

import math
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from itertools import chain
from pathlib import Path

import pandas as pd

from headroom.diagnose.advice.job_findings import advise_jobs
from headroom.diagnose.roofline.peaks import gpu_peaks
from headroom.fetch import sacct
from headroom.fetch.prometheus import Samples, matcher, selector, write_samples
from headroom.fetch.server import Series, Server
from headroom.fleet.jobs import final_columns
from headroom.fleet.rgu import GpuTable
from headroom.ingest.sources import Reading
from headroom.io.errors import InputError
from headroom.io.files import read_yaml
from headroom.io.paths import HARDWARE
from headroom.io.zone import local_zone
from headroom.preview.fleet import nodes_of, preview_fleet, records_of
from headroom.readers.telemetry.prometheus.labels import LABELS
from headroom.selfservice.job_text import MAX_JOBS, Answer
from headroom.settings.dataset import Fleet
from headroom.settings.fetch import Fetch
from headroom.settings.source import JobSource, Source, TelemetrySource

# Someone is waiting.
TIMEOUT_S, RETRIES, SPAN_S = 30, 1, 6 * 3600
# What may follow a node's name in a label: a domain or a port.
AFTER_A_NODE = "([.:].*)?"
WITHHELD = "withheld"
UNLABELLED = "Prometheus has samples of its nodes, but no job label says which GPUs it held."


def _spans(jobs: pd.DataFrame) -> list[tuple[int, int]]:
    """When any of the jobs ran, in epoch seconds and without overlaps."""
    spans: list[tuple[int, int]] = []
    for start, until in jobs.sort_values("start")[["start", "until"]].itertuples(index=False):
        first, last = math.floor(start.timestamp()), math.ceil(until.timestamp())
        if spans and first <= spans[-1][1]:
            first, before = spans.pop()
            last = max(last, before)
        spans.append((first, last))
    return spans


def _matchers(jobs: pd.DataFrame, source: Source) -> Iterator[str]:
    """Each way in which a site's series may name the jobs' nodes, or failing that the jobs."""
    ids = {*jobs["job_id"], *jobs["raw_id"].dropna()}
    for ours, values, ending in (("node", nodes_of(jobs), AFTER_A_NODE), ("job_id", ids, "")):
        labels = [source.their_names[ours]] if ours in source.their_names else LABELS[ours]
        yield from (matcher(label, sorted(values), ending) for label in labels if values)


def _steps(jobs: pd.DataFrame, entry: Fetch, source: Source) -> Iterator[list[Series]]:
    server = Server(entry.replace(timeout_s=min(entry.timeout_s, TIMEOUT_S)), RETRIES)
    for way in _matchers(jobs, source):
        samples = Samples(server, selector(entry, way), SPAN_S)
        steps = filter(None, chain.from_iterable(samples.between(*span) for span in _spans(jobs)))
        if first := next(steps, None):
            yield from chain([first], steps)
            return


def _is_in(source: Source, folder: str) -> bool:
    """Whether the source's path is in the folder or above it, as a name or a glob."""
    ours, theirs = (Path(path).expanduser().resolve().parts for path in (folder, source.path))
    return all(a == b or fnmatchcase(a, b) for a, b in zip(ours, theirs, strict=False))


def _telemetry(fleet: Fleet, jobs: pd.DataFrame, entry: Fetch, file: Path) -> list[Source]:
    """The jobs' samples, to be read with the settings of the source that has the fetched days."""
    own = (s for s in fleet.telemetry if _is_in(s, entry.into))
    source = next((s for s in own if s.format in (None, "prometheus")), TelemetrySource(path="."))
    if not write_samples(_steps(jobs, entry, source), file):
        raise InputError(str(entry.prometheus), "has no samples of it", "They may have expired")
    return [source.replace(path=str(file), format="prometheus", include=None, pattern=None)]


def _answer(fleet: Fleet, notes: Sequence[str]) -> Answer:
    found = preview_fleet(fleet, everything=True)
    jobs, gpus = found.jobs, GpuTable(read_yaml(HARDWARE / "gpus.yaml"), fleet.gpus)
    peaks = gpu_peaks(read_yaml(HARDWARE / "gpu-peaks.yaml"), fleet.diagnosis.peaks)
    advice = advise_jobs(jobs, peaks, lambda name: gpus.worth(name).rgu, fleet.diagnosis)
    tables = {"advice": advice} | ({"gpus": pd.concat(found.features)} if found.features else {})
    cpu_only = ~(jobs["gpus"] > 0) & jobs["gpu_sharing"].isna() & jobs["gpu_util_max"].isna()
    table = final_columns(jobs).assign(cpu_only=cpu_only)
    if fleet.pseudonymise:  # Few may read the key.
        table = table.assign(user=WITHHELD, account=WITHHELD, name=WITHHELD)
    return Answer(
        "as sacct has it now", fleet.timezone or local_zone(), table, tables, tuple(notes)
    )


def ask(job_id: str, fleet: Fleet, entry: Fetch, cluster: str | None) -> Answer | None:
    """None if sacct has no such job. Without Prometheus, the answer says what is missing."""
    records = sacct.ask(["-j", job_id], [cluster] if cluster else entry.clusters, TIMEOUT_S)
    if not sacct.attempts(records):
        return None
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "sacct.txt")).write_bytes(records)
        bare = fleet.replace(jobs=[JobSource(path=str(file), format="sacct")], qos=None)
        bare = bare.replace(telemetry=[], devices=[])
        jobs = records_of(bare, Reading()).head(MAX_JOBS)
        held = (jobs["gpus"] > 0) | jobs["gpu_sharing"].notna()
        jobs = jobs[held & (jobs["until"] > jobs["start"])]
        if jobs.empty:
            return _answer(bare, [])
        if not entry.prometheus:
            return _answer(
                bare, ["There are no GPU samples: the config's `fetch` has no Prometheus."]
            )
        try:
            telemetry = _telemetry(fleet, jobs, entry, Path(folder, "prometheus.tar.gz"))
            answer = _answer(bare.replace(telemetry=telemetry, devices=fleet.devices), [])
        except InputError as error:
            return _answer(bare, [f"There are no GPU samples. {error}"])
    return answer if len(answer.tables.get("gpus", ())) else replace(answer, notes=(UNLABELLED,))
