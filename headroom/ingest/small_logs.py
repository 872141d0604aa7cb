"""Lets small GPU logs wait for one another, so that their reader can take many at once.

To everything after this, each log still comes in its turn, with its own rows, audit and errors.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from headroom.io.audit import Audit
from headroom.io.errors import InputError
from headroom.readers.archive import HEAD_BYTES, Member
from headroom.readers.formats import Format, Records
from headroom.settings.source import Source

SMALL_BYTES = 1 << 20
WAITING_BYTES = 1 << 23


class Opened(NamedTuple):
    member: Member
    reader: Format
    audit: Audit


class Found(NamedTuple):
    """`rows` reads the member, and must be used before the next one comes.

    `files` are those of the source that give these rows when they are read alone.
    """

    member: Member
    reader: Format
    rows: Iterable[Records]
    files: tuple[str, ...] = ()


_Log = tuple[Opened, bytes]


def _is_small_log(member: Member, reader: Format) -> bool:
    """The size of a packed member is known only if its head is all of it."""
    return reader.is_gpu_log and (
        len(member.head) < HEAD_BYTES
        or (member.path is not None and Path(member.path).stat().st_size <= SMALL_BYTES)
    )


def _alone(opened: Opened, source: Source) -> Found:
    member, reader, audit = opened

    def rows() -> Iterator[Records]:
        yield from reader.read(member, source, audit)

    return Found(member, reader, rows())


def _together(waiting: Sequence[_Log | None], source: Source) -> Iterator[Found | None]:
    logs = defaultdict(list)
    for (member, reader, _), content in filter(None, waiting):
        logs[reader].append((member.name, content))
    read = {reader: reader.read_together(some, source) for reader, some in logs.items()}
    positions = {reader: iter(range(len(some))) for reader, some in logs.items()}
    for log in waiting:
        if log is None:
            yield None
            continue
        (member, reader, audit), _ = log
        if result := read[reader].get(next(positions[reader])):
            audit.extend(result[1].counts())
            yield Found(member, reader, [result[0]])
        else:
            yield _alone(log[0], source)


def _runs(opened: Iterable[Opened | None]) -> Iterator[Opened | list[_Log | None]]:
    """Small logs in lists, with the ends of their files, and any other member by itself."""
    waiting, size = list[_Log | None](), 0
    try:
        for each in opened:
            if each is None:
                waiting.append(None)
            elif _is_small_log(each.member, each.reader):
                content = each.member.stream.read()
                member = Member.in_memory(each.member.name, content)
                waiting.append((each._replace(member=member), content))
                size += len(content)
            else:
                yield waiting
                yield each
                waiting, size = [], 0
            if not 0 < size < WAITING_BYTES:
                yield waiting
                waiting, size = [], 0
    except InputError:
        yield waiting  # One of these may have an error too, which comes first.
        raise
    yield waiting


def with_rows(opened: Iterable[Opened | None], source: Source) -> Iterator[Found | None]:
    """Each member with its rows. A None, which ends a file, stays where it is among them."""
    for run in _runs(opened):
        if isinstance(run, Opened):
            yield _alone(run, source)
        else:
            yield from _together(run, source)
