"""Some series of every metric in a Prometheus reply, which has one metric after another."""

import json
import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator

SERIES_START = re.compile(r'\{\s*"metric"\s*:\s*(?=\{)')
# More than a series' start takes, even indented.
_START_CHARACTERS = 256
MAX_KINDS = 256
_DECODER = json.JSONDecoder()


def series_texts(
    pieces: Iterable[str], limit: int = sys.maxsize, starts: re.Pattern[str] = SERIES_START
) -> Iterator[str]:
    """The text from each series' start to the next, up to `limit` characters of it."""
    current, size, rest = list[str](), 0, ""
    for piece in pieces:
        text, position, searched = rest + piece, 0, 0
        for start in starts.finditer(text):
            yield "".join([*current, text[position : start.start()]])[:limit]
            current, size, (position, searched) = [], 0, start.span()
        end = max(searched, len(text) - _START_CHARACTERS)
        if size < limit:
            current.append(text[position:end])
            size += end - position
        rest = text[end:]
    yield "".join([*current, rest])[:limit]


def _kind(series: str) -> str | None:
    if not (start := SERIES_START.match(series)):
        return None
    try:
        labels = _DECODER.raw_decode(series, start.end())[0]
    except (ValueError, RecursionError):
        return None
    return f"{labels.get('__name__')} {labels.get('cluster')}"


def first_of_each_metric(series: Iterable[str], limit: int) -> list[str]:
    """The metrics share `limit` characters evenly, and each keeps at least one series."""
    kept: dict[str, list[str]] = {}
    sizes, full = Counter[str](), set[str]()
    for text in series:
        kind = _kind(text)
        if kind is None or kind in full or (kind not in kept and len(kept) == MAX_KINDS):
            continue
        kept.setdefault(kind, []).append(text)
        sizes[kind] += len(text)
        while sizes.total() > limit and (several := [k for k in kept if len(kept[k]) > 1]):
            largest = max(several, key=sizes.__getitem__)
            sizes[largest] -= len(kept[largest].pop())
            full.add(largest)
    return [text for texts in kept.values() for text in texts]
