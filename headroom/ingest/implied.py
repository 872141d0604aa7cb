"""The jobs of a fleet that has no accounting file, from what its telemetry says."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from operator import itemgetter

import numpy as np
import pandas as pd

from headroom.ingest.intervals import Steps
from headroom.ingest.parts import day_parts
from headroom.ingest.series import sampled_together
from headroom.ingest.small_logs import Found
from headroom.ingest.sources import Reading
from headroom.ingest.spans import label_spans
from headroom.io.errors import InputError
from headroom.io.samples import Samples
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

# A label that comes back after this long, and after this many intervals, is another attempt's.
SILENCE_MS, SILENT_INTERVALS = 3_600_000, 10
# In spans, a label that the samples lack is empty text.
JOB = ["job_id", "cluster"]
DEVICE = [*JOB, "node", "gpu", "uuid"]


def _joined(spans: pd.DataFrame, by: list[str], reach: pd.Series) -> pd.Series:
    """Numbers the runs of spans, in order, that each begin before an earlier one's reach ends."""
    keys = [spans[name] for name in by]
    before = reach.groupby(keys).cummax().groupby(keys).shift()
    return (~(spans["first"] < before)).cumsum()


def _merged(spans: Iterable[Row]) -> list[Row]:
    """One span for those of a label on a device that no long silence parts."""
    merged, device = list[Row](), itemgetter(*DEVICE)
    for span in sorted(spans, key=itemgetter(*DEVICE, "first")):
        is_same = merged and device(merged[-1]) == device(span)
        if is_same and span["first"] <= merged[-1]["last"] + SILENCE_MS:
            merged[-1]["last"] = max(merged[-1]["last"], span["last"])
        else:
            merged.append(span)
    return merged


def _spans(series: Samples) -> list[Row]:
    """The first and last time of each label on each device, split where it falls silent."""
    names = [name for name in DEVICE if name in series.labels]
    labels, time = [series.labels[name] for name in names], series.time
    return [
        dict.fromkeys(DEVICE, "")
        | {name: label or "" for name, label in zip(names, span.labels, strict=True)}
        | {"first": span.first, "last": span.last}
        for span in label_spans(labels, time, SILENCE_MS)
        if span.labels[0] is not None
    ]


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


def _stretches(frames: Iterable[pd.DataFrame], source: Source) -> Iterator[Row]:
    """The spans of one file, each with its sampler's step."""
    pieces, by_step = [], defaultdict(list)
    labelled = (frame for frame in frames if "job_id" in frame)
    with Steps(source.interval_s) as steps:
        for _, part in day_parts(labelled, "UTC"):
            for series, measured in sampled_together(part):
                steps.add(series, measured)
                pieces.append(_spans(series))
            del part, series  # Else it stays in memory while the next is made.
        for spans, (interval_s, is_reliable) in zip(pieces, steps.intervals(), strict=True):
            is_known = is_reliable or source.interval_s or (interval_s or 0) < 3600
            by_step[interval_s if is_known else None].append(spans)
    for step_s, some in by_step.items():
        spans = some[0] if len(some) == 1 else _merged(chain.from_iterable(some))
        yield from (span | {"step": 1000 * step_s if step_s else None} for span in spans)


def _attempts(spans: pd.DataFrame) -> list[Row]:
    """An attempt is a label's devices that were sampled at the same time."""
    dated = spans["first"] >= UNDATED_BEFORE_MS
    usual = spans["step"].where(dated).groupby(spans["path"]).transform("median")
    spans = spans.assign(step=spans["step"].fillna(usual.where(dated)))
    spans = _identified(spans).sort_values([*DEVICE, "first"], ignore_index=True)
    silence = np.fmax(SILENCE_MS, SILENT_INTERVALS * spans["step"])
    stretches = spans.groupby(_joined(spans, DEVICE, spans["last"] + silence + 1))
    spans = stretches.first().assign(last=stretches["last"].max(), step=stretches["step"].min())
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
    """A source's stretches, and the job records that it has."""
    archive, spans = ArchivedJobs(), list[Row]()

    def scan_file(found: Iterable[Found]) -> Iterator[tuple[str, list[Row]] | None]:
        for member, reader, rows, _ in found:
            if isinstance(reader, ClusterCockpit):
                archive.add(member)
                yield None
            elif reader.requires_jobs:
                problem = f"the format {reader.name} needs `jobs`"
                raise InputError(source.path, problem, "Add it there too")
            else:
                source.labels(member.name)  # A name that does not fit is the first thing to say.
                yield member.name, list(_stretches(map(pd.DataFrame, rows), source))

    # The samples' faults are counted where they are stored, so this audit is not kept.
    own = Reading(reading.limits, reading.parts)
    for file, some in filter(None, own.by_file(FORMATS, source, None, scan_file, reading.cache)):
        given = source.labels(file).items()
        labels = {k: v for k, v in given if k in OF_THE_JOB and k not in DEVICE}
        spans += [span | labels | {"path": source.path, "location": file} for span in some]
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
