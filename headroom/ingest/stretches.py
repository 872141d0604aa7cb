"""The stretches of time in which a file has samples of each job on each device."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import chain
from operator import itemgetter

from headroom.ingest.intervals import Interval
from headroom.ingest.spans import label_spans
from headroom.io.samples import Samples
from headroom.readers.formats import Row
from headroom.settings.source import Source

# A job's label that comes back after this long may be another attempt's.
SILENCE_MS = 3_600_000
# In a job's spans, a label that the samples lack is empty text.
JOB = ["job_id", "cluster"]
DEVICE = [*JOB, "node", "gpu", "uuid"]
# A file, one of its members, and what `stretches` gives for that.
Stretches = tuple[str, str, list[Row]]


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


def job_spans(series: Samples) -> list[Row]:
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


def stretches(
    pieces: Iterable[list[Row]], intervals: Iterable[Interval], source: Source
) -> list[Row]:
    """From the `job_spans` of each part of a file to the file's, each with its sampler's step."""
    by_step = defaultdict(list)
    for spans, (interval_s, is_reliable) in zip(pieces, intervals, strict=True):
        is_known = is_reliable or source.interval_s or (interval_s or 0) < 3600
        by_step[interval_s if is_known else None].append(spans)
    return [
        span | {"step": 1000 * step_s if step_s else None}
        for step_s, some in by_step.items()
        for span in (some[0] if len(some) == 1 else _merged(chain.from_iterable(some)))
    ]
