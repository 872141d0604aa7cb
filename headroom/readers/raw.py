"""A job's rows as its files have them, before any reader has renamed or converted a thing."""

import csv
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from typing import Any

import pandas as pd

from headroom.io.audit import Audit
from headroom.readers import pickles
from headroom.readers.archive import Member
from headroom.readers.json_text import json_documents, load_json, whole_characters
from headroom.readers.magic import Content
from headroom.readers.series_excerpt import SERIES_START, series_texts
from headroom.readers.tabular import HEADER_WITHIN_LINES, SEPARATORS, blocks, numbered
from headroom.readers.text import open_text

CHUNK_CHARACTERS = 1 << 22
MAX_LINES = 10_000
_JSON_START = re.compile(r'(?m)^[^\S\n]*(?:\{\s*"|\[\s*\{)')
_JOB_ID = re.compile(r"(?i)(slurm_)?job[ _]?(id|number)?_?(raw)?|id")


def has_json(member: Member) -> bool:
    """Also below other lines, as sacct's may be below its warnings."""
    return member.content is Content.JSON or bool(
        member.is_lines and _JSON_START.search(member.text)
    )


def lines_with(member: Member, word: str) -> tuple[dict[int, str], dict[int, str]]:
    """A text file's first lines, and those with the word, each under its number."""
    text = open_text(member)
    first = dict(enumerate(islice(text, HEADER_WITHIN_LINES), 1))
    # The word comes first, since a search for plain text is the fast one.
    pattern = re.compile(rf"{re.escape(word)}(?<![^\W_]{re.escape(word)})(?![^\W_])")
    found, number = {n: line for n, line in first.items() if pattern.search(line)}, len(first) + 1
    while len(found) < MAX_LINES and (chunk := text.read(CHUNK_CHARACTERS) + text.readline()):
        position = 0
        for match in pattern.finditer(chunk):
            number, position = number + chunk.count("\n", position, match.start()), match.start()
            start, end = chunk.rfind("\n", 0, position) + 1, chunk.find("\n", position)
            found[number] = chunk[start : end if end >= 0 else None] + "\n"
        number += chunk.count("\n", position)
    return first, found


def as_columns(first: Sequence[str], line: str) -> list[tuple[str, str]]:
    """A line's cells under the header's names, or the whole line where they cannot be matched."""
    mark = max(SEPARATORS, key=line.count)
    line = line.rstrip("\n")
    cells = line.split(mark) if mark == "|" else next(csv.reader([line], delimiter=mark))
    for header in first:
        names = [name.strip('" \n') for name in header.split(mark)]
        if len(names) == len(cells) > 1 and not any(name[:1].isdigit() for name in names):
            return list(zip(names, cells, strict=True))
    return [("line", line)]


def _objects(content: Any) -> Iterator[dict[str, Any]]:
    if isinstance(content, dict):
        yield content
    for item in content.values() if isinstance(content, dict) else content:
        if isinstance(item, dict | list):
            yield from _objects(item)


def _is_tres(item: Any) -> bool:
    return isinstance(item, dict) and item.keys() >= {"type", "name", "count"}


def _flat(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for name, value in record.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{name}.")
        elif isinstance(value, list) and value and all(map(_is_tres, value)):
            counts = (
                f"{'/'.join(filter(None, (v['type'], v['name'])))}={v['count']}" for v in value
            )
            yield prefix + name, ",".join(counts)
        else:
            yield prefix + name, str(value)


def _outermost(content: Any) -> Iterator[dict[str, Any]]:
    """The records, without the objects inside them, which have ids of their own."""
    if isinstance(content, dict) and not content.keys() & {"jobs", "data"} and len(content) > 1:
        yield content
    elif isinstance(content, dict | list):
        for item in content.values() if isinstance(content, dict) else content:
            yield from _outermost(item)


def records(member: Member, ids: set[str]) -> Iterator[list[tuple[str, str]]]:
    """The columns of the records in JSON or Parquet that have one of the ids."""
    if has_json(member):
        text = open_text(member, any_length=True).read()
        start = match.start() if (match := _JSON_START.search(text)) else 0
        found = _outermost(list(json_documents(text, member.name, start)))
    else:
        tables = (block.cells for block in blocks(member, Audit(""), []))
        matching = (t[t.astype("str").isin(ids).any(axis=1)] for t in tables)
        found = (row for table in matching for row in table.to_dict("records"))
    for record in found:
        own = {name: value for name, value in record.items() if _JOB_ID.fullmatch(name)}
        named = own or {name: v for name, v in record.items() if "job" in name.lower()}
        if any(str(value) in ids for value in named.values()):
            yield list(_flat(record))


def _tables(member: Member) -> Iterator[pd.DataFrame]:
    if not member.is_pickle:
        yield from (block.cells for block in blocks(member, Audit(""), []))
        return
    content = pickles.load(member)
    frame = pd.concat(content.values()) if isinstance(content, dict) else content
    yield numbered(pickles.flat(frame), member.name).cells


def _documents(member: Member) -> Iterator[Any]:
    """A Prometheus reply comes one series at a time, as it may not fit in memory."""
    if not SERIES_START.search(member.text):
        yield load_json(member)
        return
    pieces = iter(partial(open_text(member, any_length=True).read, CHUNK_CHARACTERS), "")
    for text in filter(SERIES_START.match, series_texts(pieces)):
        with suppress(ValueError):  # Only an object inside a series can have cut it short.
            yield json.JSONDecoder().raw_decode(whole_characters(text))[0]


def _series(member: Member, nodes: set[str]) -> Iterator[str]:
    """The starts of the series from these nodes, in JSON that is no table."""
    for found in chain.from_iterable(map(_objects, _documents(member))):
        labels = str(found.get("metric", found.get("hostname")))
        if found.keys() & {"values", "value", "data"} and any(node in labels for node in nodes):
            yield json.dumps({k: v[:3] if isinstance(v, list) else v for k, v in found.items()})


def sample_rows(member: Member, samples: pd.DataFrame) -> list[str]:
    """Where the samples came from: readers index them by their line, or by their row."""
    numbers = list(samples.index)
    if member.is_lines:
        lines = enumerate(islice(open_text(member), max(numbers)), 1)
        return [f"{n:>8}  {line.rstrip()}" for n, line in lines if n == 1 or n in numbers]
    if member.content is Content.JSON and re.search(
        r'"(metric|timestep)"\s*:\s*[{\d]', member.text
    ):
        return list(islice(_series(member, set(samples["node"])), len(numbers)))
    found = []
    for table in _tables(member):
        found.append(table[table.index.isin(numbers)])
        if max(numbers) in table.index:
            break
    return pd.concat(found).T.to_string().splitlines()
