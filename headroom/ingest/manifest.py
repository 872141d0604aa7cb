"""What the manifest says of each stored part, so that planning need not open any."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from statistics import median_low
from typing import Any, TypedDict

import numpy as np

from headroom.ingest.spans import Span, label_spans, labels_at
from headroom.io.errors import InputError
from headroom.io.samples import Label, Samples
from headroom.schema.metrics import UNNAMED_NODE

_LABELS = ["job_id", "node", "gpu", "cluster"]


class Stored(TypedDict):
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


class _Logs:
    """Refuses two logs of a job that nothing tells apart, as their GPUs would be taken for one."""

    def __init__(self) -> None:
        self._seen: dict[tuple, list[tuple[int, int, set[str], str]]] = defaultdict(list)

    def add(self, part: Stored) -> None:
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


def described(part: Samples, entry: dict[str, Any]) -> Stored:
    """Adds the part's size, GPUs and job labels to its `entry`."""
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
    return Stored(
        entry=entry | {"rows": len(part), "columns": len(names), "gpus": {}, "labels": jobs},
        gpus=labels_at([labels["node"], labels["gpu"]], part.starts),
        names=names,
        metrics=part.metrics,
        devices=devices,
        is_dated=dated,
        is_reliable=False,
    )


def unlisted(gpus: Iterable[Sequence], listed: set[tuple]) -> list[tuple]:
    """A day's parts mostly have the same GPUs, so each names only those not `listed` already."""
    new = [gpu for gpu in dict.fromkeys(map(tuple, gpus)) if gpu not in listed]
    listed.update(new)
    return new


def manifest_entries(found: Iterable[Stored]) -> list[dict[str, Any]]:
    """The parts' entries, with all that depends on the other files."""
    logs, parts, too_short = _Logs(), [], []
    reliable = {}  # Each sampler of each file counts once a day, however many parts it has.
    listed: dict[str, set[tuple]] = defaultdict(set)
    for stored in found:
        logs.add(stored)
        entry, gpus = stored["entry"], defaultdict(list)
        for node, gpu in unlisted(stored["gpus"], listed[entry["day"]]):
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
