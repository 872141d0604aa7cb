"""Raw samples from Prometheus, as an archive of replies that are each small enough to read."""

import gzip
import io
import json
import re
import tarfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from headroom.fetch.server import Series, Server, TooLargeError
from headroom.settings.fetch import Fetch

FIRST_SPAN_S, MIN_SPAN_S = 3600, 60
# A reply is held in memory whole until it is written, and each sample takes Python objects.
MAX_SAMPLES = 1_000_000


def matcher(label: str, values: Iterable[object], ending: str = "") -> str:
    """The label is one of these texts. `ending` is a pattern for what may follow."""
    texts = [str(value) for value in values]
    if len(texts) == 1 and not ending:
        return f"{label}={json.dumps(texts[0], ensure_ascii=False)}"
    pattern = f"({'|'.join(map(re.escape, texts))}){ending}"
    return f"{label}=~{json.dumps(pattern, ensure_ascii=False)}"


def selector(settings: Fetch, *more: str) -> str:
    names = f"__name__=~{json.dumps(settings.metrics, ensure_ascii=False)}"
    labels = (matcher(label, values) for label, values in settings.labels.items())
    return f"{{{','.join([names, *labels, *more])}}}"


def _count(found: Iterable[Series]) -> int:
    return sum(len(series["values"]) for series in found)


class Samples:
    """Asks for a span of time in steps, which halve whenever one is too much for the server."""

    def __init__(self, server: Server, selector: str, span_s: int = FIRST_SPAN_S) -> None:
        self._server, self._selector, self._span_s = server, selector, span_s

    def _step(self, start: int, end: int) -> list[Series]:
        # A range includes its left end before Prometheus 3, and not from then on. So this asks
        # for a second more, and draws both borders itself.
        found = self._server.query(f"{self._selector}[{end - start + 1}s]", end)
        for series in found:
            series["values"] = [pair for pair in series["values"] if start <= pair[0] < end]
        return [series for series in found if series["values"]]

    def between(
        self, start: int, end: int, advance: Callable[[int, bool], object] | None = None
    ) -> Iterator[list[Series]]:
        """Each step's series, with `start <= time < end`.

        `advance` is told each step's seconds, and whether it had samples.
        """
        usual_s = self._span_s
        while start < end:
            span = min(self._span_s, end - start)
            try:
                found = self._step(start, start + span)
            except TooLargeError:
                if span <= MIN_SPAN_S:
                    self._span_s = usual_s  # The length was not the trouble.
                    raise
                self._span_s = span // 2
                continue
            if _count(found) > MAX_SAMPLES:
                self._span_s = max(span // 2, MIN_SPAN_S)
            start += span
            if advance:
                advance(span, bool(found))
            yield found


def _joined(steps: Iterable[list[Series]]) -> Iterator[list[Series]]:
    """Neighbouring steps as one, up to MAX_SAMPLES."""
    joined: dict[str, Series] = {}
    for found in steps:
        if joined and _count(joined.values()) + _count(found) > MAX_SAMPLES:
            yield list(joined.values())
            joined = {}
        for series in found:
            key = json.dumps(series["metric"], sort_keys=True)
            joined.setdefault(key, series | {"values": []})["values"] += series["values"]
    if joined:
        yield list(joined.values())


def write_samples(steps: Iterable[list[Series]], path: Path) -> int:
    """Returns the number of samples."""
    total = 0
    with (
        path.open("wb") as file,
        gzip.GzipFile("", "wb", 3, file, mtime=0) as packed,
        tarfile.open(fileobj=packed, mode="w") as archive,
    ):
        for number, found in enumerate(_joined(steps), 1):
            reply = {"status": "success", "data": {"resultType": "matrix", "result": found}}
            content = json.dumps(reply, separators=(",", ":")).encode()
            member = tarfile.TarInfo(f"reply-{number:04}.json")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
            total += _count(found)
    return total
