"""Stores samples by day, in files named after their content, with a manifest of what each holds."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from statistics import median_low
from typing import Any, TypedDict

import numpy as np
import pandas as pd

from headroom.ingest.cache import write_compact_json
from headroom.ingest.intervals import Steps
from headroom.ingest.parts import day_parts
from headroom.ingest.series import sampled_together
from headroom.ingest.small_logs import Found
from headroom.ingest.sources import Reading
from headroom.ingest.spans import Span, label_spans, labels_at
from headroom.ingest.stretches import Stretches, job_spans, stretches
from headroom.io.collector import without_collection
from headroom.io.errors import InputError
from headroom.io.files import read_json
from headroom.io.part_file import write_part
from headroom.io.samples import Label, Samples
from headroom.readers.telemetry import FORMATS
from headroom.readers.telemetry.clustercockpit import ClusterCockpit
from headroom.schema.metrics import UNNAMED_NODE
from headroom.settings.source import Source

_LABELS = ["job_id", "node", "gpu", "cluster"]


class _Stored(TypedDict):
    """A part's entry in the manifest as far as its own file tells, and what the rest takes.

    `devices` has the spans of a log that does not say on which node or when it was written.
    """

    entry: dict[str, Any]
    gpus: list[tuple[str | None, ...]]
    names: list[str]
    metrics: list[str]
    devices: list[Span]
    is_dated: bool
    is_reliable: bool


class _File(TypedDict):
    """Without `stretches`, jobs that the file implies are found by reading it again."""

    parts: list[_Stored]
    stretches: list[Stretches]


class _Logs:
    """Refuses two logs of a job that nothing tells apart, as their GPUs would be taken for one."""

    def __init__(self) -> None:
        self._seen: dict[tuple, list[tuple[int, int, set[str], str]]] = defaultdict(list)

    def add(self, part: _Stored) -> None:
        file, metrics = part["entry"]["member"], set(part["metrics"])
        for device, first, last in part["devices"]:
            for since, until, others, other in (seen := self._seen[tuple(device)]):
                if other != file and metrics & others and since <= last and first <= until:
                    raise InputError(
                        file,
                        f"cannot be told from {other}, which has the same GPU of job {device[0]}",
                        "Give each file its node with `(?P<node>...)` in the source's `pattern`"
                        + ("" if part["is_dated"] else ", or its start with `(?P<start>...)`"),
                    )
            seen.append((first, last, metrics, file))


def _by_cluster(labels: Mapping[str, Label], time: np.ndarray) -> dict[str, Any]:
    """Each cluster's GPUs and job labels, under its name in lower case, or "" without one."""
    clusters: dict[str, Any] = defaultdict(lambda: {"gpus": defaultdict(list), "labels": {}})
    columns = [labels[name] for name in ("cluster", "node", "gpu", "job_id") if name in labels]
    for (cluster, node, gpu, *jobs), first, last in label_spans(columns, time):
        own = clusters[(cluster or "").lower()]
        if gpu not in own["gpus"][node]:
            own["gpus"][node].append(gpu)
        for job in filter(None, jobs):
            since, until = own["labels"].get(job, (first, last))
            own["labels"][job] = [min(first, since), max(last, until)]
    return dict(sorted(clusters.items()))


def _described(part: Samples, entry: dict[str, Any]) -> _Stored:
    """Adds what planning needs to know without opening the samples."""
    names, dated, jobs, devices = part.names, part.is_dated, {}, []
    labels = {name: part.labels[name] for name in _LABELS if name in names}
    time = part.time
    if "cluster" in labels:
        entry = entry | {"clusters": _by_cluster(labels, time)}
    if "job_id" in labels:
        spans = label_spans([labels["job_id"]], time)
        jobs = {job: [first, last] for (job,), first, last in spans if job is not None}
        if not dated or UNNAMED_NODE in labels["node"].names:
            devices = [s for s in label_spans(list(labels.values()), time) if None not in s.labels]
    return _Stored(
        entry=entry | {"rows": len(part), "columns": len(names), "gpus": {}, "labels": jobs},
        gpus=labels_at([labels["node"], labels["gpu"]], part.starts),
        names=names,
        metrics=part.metrics,
        devices=devices,
        is_dated=dated,
        is_reliable=False,
    )


def _parts(found: Iterable[Found], zone: str) -> Iterator[tuple[str, Samples, frozenset[str]]]:
    """Of one member: each part with its day, and the metrics that it has values of."""
    blocks = (rows for each in found for rows in each.rows)
    frames = (pd.DataFrame(rows) if isinstance(rows, list) else rows for rows in blocks)
    for day, part in day_parts(frames, zone):
        for frame, measured in sampled_together(part):
            yield day, frame, measured
        del part, frame  # Else it stays in memory while the next is made.


def read_parts(
    source: Source, files: Sequence[str], zone: str
) -> Iterator[tuple[str, str, Samples]]:
    """The parts that `store_samples` would write for these files, each after its member and day."""

    def work(found: Iterable[Found]) -> Iterator[tuple[str, str, Samples]]:
        for member, own in groupby(found, attrgetter("member.name")):
            for day, frame, _ in _parts(own, zone):
                yield member, day, frame
                del frame

    return Reading().by_file(FORMATS, source, files, work)


def _store_file(
    source: Source, zone: str, folder: Path, implies_jobs: bool, found: Iterable[Found]
) -> Iterator[_File]:
    file, listed = _File(parts=[], stretches=[]), defaultdict[str, set[tuple]](set)
    by_member = groupby(found, attrgetter("member.name", "reader", "files"))
    for (member, reader, files), own in by_member:
        implies_jobs &= not (reader.requires_jobs or isinstance(reader, ClusterCockpit))
        parts, spans, origin = [], [], {"source": source.path, "member": member, "files": files}
        with Steps(source.interval_s) as steps:
            for day, frame, measured in _parts(own, zone):
                steps.add(frame, measured)
                entry = {"day": day, "digest": write_part(frame, folder / day)} | origin
                parts.append(stored := _described(frame, entry))
                stored["gpus"] = _unlisted(stored["gpus"], listed[day])
                if implies_jobs and "job_id" in stored["names"]:
                    spans.append(job_spans(frame))
                del frame
            intervals = steps.intervals()
        for stored, interval in zip(parts, intervals, strict=True):
            stored["entry"]["interval_s"], stored["is_reliable"] = interval
        file["parts"] += parts
        # The steps of jobs are those of the samples with a label, if only some have one.
        if implies_jobs := implies_jobs and len(spans) in (0, len(parts)):
            some = stretches(spans, intervals, source) if spans else []
            file["stretches"].append((files[0], member, some))
    yield file if implies_jobs else _File(parts=file["parts"], stretches=[])


def _unlisted(gpus: Iterable[Sequence], listed: set[tuple]) -> list[tuple]:
    """A day's parts mostly have the same GPUs, so each names only those not `listed` already."""
    new = [gpu for gpu in dict.fromkeys(map(tuple, gpus)) if gpu not in listed]
    listed.update(new)
    return new


def _manifest(found: Iterable[_Stored]) -> list[dict[str, Any]]:
    """The parts' entries, with all that depends on the other files."""
    logs, parts, too_short = _Logs(), [], []
    reliable = {}  # Each sampler of each file counts once a day, however many parts it has.
    listed: dict[str, set[tuple]] = defaultdict(set)
    for stored in found:
        logs.add(stored)
        entry, gpus = stored["entry"], defaultdict(list)
        for node, gpu in _unlisted(stored["gpus"], listed[entry["day"]]):
            gpus[node].append(gpu)
        parts.append(entry | {"gpus": gpus})
        if stored["is_dated"] and stored["is_reliable"]:
            reliable[entry["member"], entry["day"], *stored["names"]] = entry["interval_s"]
        elif stored["is_dated"]:
            too_short.append(parts[-1])
    usual_s = median_low(filter(None, reliable.values())) if reliable else None
    for entry in too_short if reliable else ():
        entry["interval_s"] = usual_s
    return parts


def _remove_other_parts(folder: Path, parts: Iterable[dict[str, Any]]) -> None:
    current = {(part["day"], part["digest"]) for part in parts}
    for day in list(folder.glob("????-??-??")):
        for file in list(day.iterdir()):
            if (day.name, file.stem) not in current:
                file.unlink()
        if not any(day.iterdir()):
            day.rmdir()


def store_samples(
    source: Source,
    files: Sequence[str] | None,
    zone: str,
    folder: Path,
    reading: Reading,
    implies_jobs: bool = False,
) -> None:
    """Writes the parts and manifest.json into `folder`, and removes any other parts.

    The parts of a file in the reading's cache are left as they are, even if some were deleted.
    With `implies_jobs` the manifest also says when each job has samples on each device.
    """
    work, found = partial(_store_file, source, zone, folder, implies_jobs), list[Stretches]()

    def stored() -> Iterator[_Stored]:
        for file in reading.by_file(FORMATS, source, files, work, reading.cache):
            found.extend(file["stretches"])
            yield from file["parts"]

    parts = _manifest(stored())
    accepted = sum(part["rows"] for part in parts)
    reading.audit(source.path).stop_if_unsound(accepted, source.max_rejected_share)
    if reading.cache:  # First, so that after a kill it names no part that was removed.
        reading.cache.save()
    _remove_other_parts(folder, parts)
    content = {"parts": parts, "stretches": {repr(source): found} if found else {}}
    write_compact_json(content, folder / "manifest.json")


@without_collection()
def stored_stretches(manifests: Iterable[str]) -> dict[str, list[Stretches]]:
    """For `Reading.stretches`."""
    found: dict[str, list[Stretches]] = defaultdict(list)
    for manifest in manifests:
        for source, some in read_json(manifest)["stretches"].items():
            found[source] += some
    return found
