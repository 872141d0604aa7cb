"""The jobs of a fleet that has no accounting file, from what its telemetry says."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from operator import itemgetter

import numpy as np
import pandas as pd

from headroom.ingest.intervals import Steps
from headroom.ingest.parts import day_parts
from headroom.ingest.series import sampled_together
from headroom.ingest.small_logs import Found
from headroom.ingest.sources import Reading
from headroom.ingest.stretches import DEVICE, JOB, SILENCE_MS, job_spans, stretches
from headroom.io.errors import InputError
from headroom.io.locate import expand
from headroom.readers.formats import Row
from headroom.readers.job_records import derived_jobs
from headroom.readers.samples import OF_THE_JOB
from headroom.readers.telemetry import FORMATS
from headroom.readers.telemetry.clustercockpit import ClusterCockpit
from headroom.readers.telemetry.clustercockpit.jobs import ArchivedJobs
from headroom.schema.metrics import UNDATED_BEFORE_MS
from headroom.schema.reasons.jobs import JobReason
from headroom.schema.reasons.telemetry import TelemetryReason
from headroom.settings.source import Source

# A label that comes back after SILENCE_MS, and after this many intervals, is another attempt's.
SILENT_INTERVALS = 10


def _joined(spans: pd.DataFrame, by: list[str], reach: pd.Series) -> pd.Series:
    """Numbers the runs of spans, in order, that each begin before an earlier one's reach ends."""
    keys = [spans[name] for name in by]
    before = reach.groupby(keys).cummax().groupby(keys).shift()
    return (~(spans["first"] < before)).cumsum()


def _completed(spans: pd.DataFrame, name: str, by: list[str]) -> pd.DataFrame:
    """A source that lacks a label takes another's, so that nothing counts twice."""
    known = spans[name].mask(spans[name] == "")
    first = known.groupby([spans[key] for key in by]).transform("first")
    return spans.assign(**{name: known.fillna(first).fillna("")})


def _identified(spans: pd.DataFrame) -> pd.DataFrame:
    """The spans with one name for each device, as features/identity.py gives it.

    A card that two sources number differently has the first number. `uuid` stays only where it
    tells apart cards that have one number at the same time.
    """
    spans = _completed(_completed(spans, "cluster", ["job_id", "node"]), "cluster", ["job_id"])
    if (spans["uuid"] == "").all():
        return spans
    instance = spans["gpu"].str.partition("/")[2].rename("instance")
    first = spans.groupby([*JOB, "node", "uuid", instance])[["gpu", "path"]].transform("first")
    renamed = (spans["uuid"] != "") & (spans["path"] != first["path"])
    location = [*JOB, "node", "gpu"]
    spans = spans.assign(gpu=spans["gpu"].mask(renamed, first["gpu"]))
    spans = _completed(spans, "uuid", location).sort_values([*location, "first"], ignore_index=True)
    at_once = (
        spans["uuid"].groupby(_joined(spans, location, spans["last"] + 1)).transform("nunique")
    )
    several = (at_once > 1).groupby([spans[name] for name in location]).transform("any")
    return spans.assign(uuid=spans["uuid"].where(several, ""))


def _stretches(frames: Iterable[pd.DataFrame], source: Source) -> list[Row]:
    pieces = []
    labelled = (frame for frame in frames if "job_id" in frame)
    with Steps(source.interval_s) as steps:
        for _, part in day_parts(labelled, "UTC"):
            for series, measured in sampled_together(part):
                steps.add(series, measured)
                pieces.append(job_spans(series))
            del part, series  # Else it stays in memory while the next is made.
        return stretches(pieces, steps.intervals(), source)


def _attempts(spans: pd.DataFrame) -> list[Row]:
    """An attempt is a label's devices that were sampled at the same time."""
    dated = spans["first"] >= UNDATED_BEFORE_MS
    usual = spans["step"].where(dated).groupby(spans["path"]).transform("median")
    spans = spans.assign(step=spans["step"].fillna(usual.where(dated)))
    spans = _identified(spans).sort_values([*DEVICE, "first"], ignore_index=True)
    silence = np.fmax(SILENCE_MS, SILENT_INTERVALS * spans["step"])
    runs = spans.groupby(_joined(spans, DEVICE, spans["last"] + silence + 1))
    spans = runs.first().assign(last=runs["last"].max(), step=runs["step"].min())
    spans = spans.sort_values([*JOB, "first"], ignore_index=True)
    spans["end"] = spans["last"] + spans["step"]
    groups = spans.groupby(_joined(spans, JOB, spans["end"].fillna(spans["last"] + 1000)))
    jobs = groups.first().assign(
        gpus=groups.size(),
        node_list=groups["node"].unique().map(lambda nodes: ",".join(sorted(nodes))),
        elapsed_s=(groups["end"].max() - groups["first"].min()) / 1000,
    )
    jobs["start"] = jobs["first"].where(jobs["first"] >= UNDATED_BEFORE_MS) / 1000
    jobs["cluster"] = jobs["cluster"].mask(jobs["cluster"] == "")
    kept = ["job_id", "start", "elapsed_s", "gpus", "node_list", "path", "location", *OF_THE_JOB]
    return jobs[jobs.columns.intersection(kept)].to_dict("records")


def _scan(source: Source, reading: Reading) -> tuple[list[Row], list[Row]]:
    """A source's stretches, and the job records that it has. Reads only files not yet stored."""
    archive, spans = ArchivedJobs(), list[Row]()

    def scan_file(found: Iterable[Found]) -> Iterator[tuple[str, str, list[Row]]]:
        for member, reader, rows, files in found:
            if isinstance(reader, ClusterCockpit):
                archive.add(member)
            elif reader.requires_jobs:
                problem = f"the format {reader.name} needs `jobs`"
                raise InputError(source.path, problem, "Add it there too")
            else:
                source.labels(member.name)  # A name that does not fit is the first thing to say.
                yield files[0], member.name, _stretches(map(pd.DataFrame, rows), source)

    # The samples' faults are counted where they are stored, so this audit is not kept.
    own, found, rest = Reading(reading.limits, reading.parts), [], None
    stored = reading.stretches.get(repr(source), [])
    if any(some for _, _, some in stored):
        found, known = list(stored), {file for file, _, _ in stored}
        rest = [file for file in expand(source.path) if file not in known]
    if rest != []:
        found += own.by_file(FORMATS, source, rest, scan_file)
    for _, member, some in sorted(found, key=itemgetter(0)):
        given = source.labels(member).items()
        labels = {k: v for k, v in given if k in OF_THE_JOB and k not in DEVICE}
        spans += [span | labels | {"path": source.path, "location": member} for span in some]
    if not spans:
        own.audit(source.path).stop_if_unsound(0, source.max_rejected_share)
    return spans, [record | {"path": source.path} for record in archive.records()]


def _selected(records: list[Row], source: Source, reading: Reading) -> list[Row]:
    """An archive's records of the clusters under `select`."""
    clusters, kept = source.selection.get("cluster"), []
    for record in records:
        if not clusters or record["cluster"].lower() in clusters:
            kept.append(record)
        else:
            reason = TelemetryReason.NOT_SELECTED.format(name="cluster")
            reading.audit(source.path).add("dropped", reason, 1, record["location"], "jobs")
    return kept


def _is_recorded(span: Row, clusters: Mapping[str, set[str]]) -> bool:
    """`clusters` has those of the records with each id. An unnamed one may be any."""
    job, cluster = span["job_id"], span["cluster"].lower()
    return job in clusters and (not cluster or not clusters[job].isdisjoint([cluster, ""]))


def implied_jobs(sources: Sequence[Source], reading: Reading) -> pd.DataFrame:
    """Job records: those that the telemetry has, and one for each attempt of any other label."""
    scans = [_scan(source, reading) for source in sources]
    records = [
        record
        for source, (_, found) in zip(sources, scans, strict=True)
        for record in _selected(found, source, reading)
    ]
    clusters = defaultdict(set)
    for record in records:
        clusters[record["job_id"]].add(record["cluster"].lower())
    spans = [span for found, _ in scans for span in found if not _is_recorded(span, clusters)]
    if spans:
        implied = _attempts(pd.DataFrame(spans).astype({"step": float}))
        reading.count("read", JobReason.FROM_SAMPLES, pd.DataFrame(implied), "jobs")
        records += implied
    if not records:
        raise InputError(
            ", ".join(source.path for source in sources) or "the data set",
            "has no sample with a job label, and there are no `jobs`",
            "Add an accounting file under `jobs`; or name the job's label, as with "
            "`columns: {job_id: pod}`; or take each file's job from its name, as with "
            r"`pattern: '(?P<job_id>\d+)\.csv'`",
        )
    frames, tolerated = [], {source.path: source.max_rejected_share for source in sources}
    for path, some in pd.DataFrame(records).groupby("path"):
        audit = reading.audit(str(path))
        jobs = derived_jobs(some.drop(columns=["path", "location"]), str(path), audit)
        audit.stop_if_unsound(len(jobs), tolerated[str(path)])
        frames.append(jobs.assign(path=path, location=some["location"].to_numpy()[jobs.index - 1]))
    return pd.concat(frames, ignore_index=True)
