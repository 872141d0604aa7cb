"""The series in a saved reply, and what the server said about it.

The text is cut where a series starts, and `json` parses one series at a time into a `Spool`. What
lies around them is kept as an outline, with a stand-in for each run of series, and parsed last.
"""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from typing import Any

from headroom.io.audit import Audit
from headroom.io.errors import InputError
from headroom.readers.archive import Member
from headroom.readers.json_text import json_documents, whole_characters
from headroom.readers.series_excerpt import series_texts
from headroom.readers.telemetry.prometheus.spool import Spool
from headroom.readers.text import PIECE_BYTES, open_text
from headroom.schema.reasons.telemetry import TelemetryReason

FIX = "Save the reply of /api/v1/query_range for plain metric names, without functions"
# The fix for an error is that of the first pattern in its `errorType` and `error`.
_ERRORS = {
    "maximum resolution": "Split the time range into several queries, of at most 11,000 steps each",
    "too many samples|time(d )?out|deadline": "Query half the time range, or one metric, at a time",
    "end timestamp|parameter .(start|end|step)": "Correct the query's `start`, `end` or `step`",
    "bad_data|execution": "Correct the query, and save its reply again",
}
# No string can hold this, since its quotes would be escaped there. A series that starts with
# another key stays in the outline.
_START = re.compile(r'\{\s*"(?:metric"\s*:\s*(?=\{)|values?"\s*:\s*(?=\[))')
# The key of a stand-in. It is half a character, so no file has it.
_SPOOLED = "\ud800"
_DECODER = json.JSONDecoder()


@dataclass
class _Run:
    """Series in a row: how the first starts, their numbers in the spool, and the lines left out."""

    start: str
    first: int
    last: int
    lines: int

    def __str__(self) -> str:
        return f'{self.start}null,"{_SPOOLED}":[{self.first},{self.last}]}}'


def _spooled(text: str, spool: Spool) -> tuple[int, int] | None:
    """The number of the series that the text starts with, and where it ends."""
    try:
        found, end = _DECODER.raw_decode(whole_characters(text))
    except (ValueError, RecursionError):
        return None  # Parsing the outline words the fault.
    is_series = isinstance(found.get("metric"), dict) and found.get("status") != "error"
    return (spool.add(found), end) if is_series else None


def _outline(member: Member, spool: Spool) -> list[str | _Run]:
    """A series joins a run only from the third on, so that the outline shows what is between."""
    outline: list[str | _Run] = []
    between = before = None
    pieces = iter(partial(open_text(member, any_length=True).read, PIECE_BYTES), "")
    for text in series_texts(pieces, starts=_START):
        if not ((start := _START.match(text)) and (found := _spooled(text, spool))):
            outline.append(text)
            between = before = None
            continue
        number, end = found
        lines = text.count("\n", 0, end) if "\n" in text else 0
        if between == before and between in (",", "") and isinstance(run := outline[-2], _Run):
            run.last, run.lines = number, run.lines + str(outline.pop()).count("\n") + lines
        else:
            outline.append(_Run(start[0], number, number, lines - start[0].count("\n")))
        outline.append(text[end:])
        before, between = between, text[end:].strip(" \t\n")
    return outline


def _refusal(reply: Mapping[str, Any], file: str) -> InputError:
    said = f"{reply.get('errorType')} {reply.get('error')}"
    fixes = (fix for pattern, fix in _ERRORS.items() if re.search(pattern, said, re.IGNORECASE))
    fix = next(fixes, "Run the query again when the server can answer it")
    return InputError(file, f"is Prometheus' error reply: {reply.get('error')}", fix)


def _numbers(content: Any, spool: Spool, file: str, audit: Audit) -> Iterator[int]:
    if isinstance(content, list):
        for item in content:
            yield from _numbers(item, spool, file, audit)
    elif isinstance(content, dict) and content.get("status") == "error":
        raise _refusal(content, file)
    elif isinstance(content, dict) and _SPOOLED in content:
        yield from range(content[_SPOOLED][0], content[_SPOOLED][1] + 1)
    elif isinstance(content, dict) and isinstance(content.get("metric"), dict):
        yield spool.add(content)
    elif isinstance(content, dict) and content.keys() & {"data", "result"}:
        if (said := content.get("warnings")) or content.get("isPartial"):
            example = f"{file}: {said[0]!s:.200}" if said and isinstance(said, list) else file
            audit.add("read", TelemetryReason.PARTIAL_REPLY, 1, example, "files")
        yield from _numbers(content.get("data", content.get("result")), spool, file, audit)
    else:
        raise InputError(file, "is not a Prometheus export", FIX)


def all_series(member: Member, spool: Spool, audit: Audit) -> Iterator[int]:
    """The series of a reply, of its `data` or `result`, or of a list of those, as spooled."""
    outline = _outline(member, spool)
    texts = list(map(str, outline))

    def lines_before(position: int) -> int:
        ends = zip(outline, accumulate(map(len, texts)), strict=True)
        return sum(run.lines for run, end in ends if isinstance(run, _Run) and end <= position)

    documents = list(json_documents("".join(texts), member.name, lines_left_out=lines_before))
    return _numbers(documents, spool, member.name, audit)
