"""Stores samples by day, in files named after their content, with a manifest of what each holds."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import Any, TypedDict

import pandas as pd

from headroom.ingest.intervals import Steps
from headroom.ingest.manifest import Stored, described, manifest_entries, unlisted
from headroom.ingest.parts import day_parts
from headroom.ingest.series import sampled_together
from headroom.ingest.small_logs import Found
from headroom.ingest.sources import Reading
from headroom.ingest.stretches import Stretches, job_spans, stretches
from headroom.io.collector import without_collection
from headroom.io.files import read_json, write_compact_json
from headroom.io.part_file import write_part
from headroom.io.samples import Samples
from headroom.readers.telemetry import FORMATS
from headroom.readers.telemetry.clustercockpit import ClusterCockpit
from headroom.settings.source import Source


class _File(TypedDict):
    """Without `stretches`, jobs that the file implies are found by reading it again."""

    parts: list[Stored]
    stretches: list[Stretches]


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
                parts.append(stored := described(frame, entry))
                stored["gpus"] = unlisted(stored["gpus"], listed[day])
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

    def stored() -> Iterator[Stored]:
        for file in reading.by_file(FORMATS, source, files, work, reading.cache):
            found.extend(file["stretches"])
            yield from file["parts"]

    parts = manifest_entries(stored())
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
