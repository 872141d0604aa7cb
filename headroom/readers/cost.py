"""The memory and time that reading exports takes, judged from the first bytes of its files.

docs/methods/performance.md has the measurements behind the numbers.
"""

import bz2
import gzip
import io
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import IO, Any, NamedTuple

from headroom.readers.magic import (
    Compression,
    Content,
    compression_of,
    content_of,
    is_tar,
    is_zip,
    open_zstd,
)

STREAMED_MB, START_MINUTES = 2000, 15
# Of a compressed file we know only the packed size.
USUAL_RATIO = 8
# A compressed tarball's members show only as it is unpacked, so just the first are seen.
LOOK_BYTES, LOOK_MEMBERS = 1 << 26, 100
# Unlike the readers' own, all but zstd's can seek, and so skip a tarball's members.
OPENERS: dict[Compression, Callable[..., Any]] = {
    Compression.GZIP: gzip.open,
    Compression.BZIP2: bz2.open,
    Compression.XZ: lzma.open,
    Compression.ZSTD: open_zstd,
}


class Cost(NamedTuple):
    """For each unpacked MB of a file: the MB in memory at once, and the seconds on a slow node."""

    memory: float
    seconds: float


COSTS = {
    Content.PICKLE: Cost(2, 0.02),
    Content.PARQUET: Cost(0, 0.1),
    Content.JSON: Cost(20, 0.5),
    Content.TEXT: Cost(0, 0.15),
}
WORKBOOK = Cost(4, 1)  # An estimate.
# Of a reply only the series' labels stay in memory. Other JSON is parsed whole.
PROMETHEUS = Cost(0.2, 0.15)
SACCT = Cost(3, 0.6)
_REPLY = re.compile(rb'"resultType"|"metric"\s*:\s*\{')


class Needs(NamedTuple):
    megabytes: float
    minutes: int


def _cost(head: bytes) -> Cost:
    content = content_of(head)
    return PROMETHEUS if content is Content.JSON and _REPLY.search(head) else COSTS[content]


def _opened(stream: IO[bytes]) -> tuple[IO[bytes], int]:
    """The stream without its compression, and how many times larger it may be so."""
    compression = compression_of(stream.peek(8))  # type: ignore[attr-defined]
    return (OPENERS[compression](stream), USUAL_RATIO) if compression else (stream, 1)


def _zipped(stream: IO[bytes], include: str | None) -> Iterator[tuple[Cost, float, float]]:
    with zipfile.ZipFile(stream) as archive:
        entries = sorted(archive.infolist(), key=lambda entry: -entry.file_size)
        whole = sum(entry.file_size for entry in entries)
        if "xl/workbook.xml" in archive.namelist():
            yield WORKBOOK, whole, whole
            return
        wanted = [e for e in entries if fnmatchcase(f"/{e.filename}", f"*/{include or '*'}")]
        for entry in wanted[:LOOK_MEMBERS]:
            if entry.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                member, ratio = _opened(archive.open(entry))
                yield _cost(member.read(512)), ratio * entry.file_size, ratio * whole


def _contents(
    stream: IO[bytes], size: float, include: str | None
) -> Iterator[tuple[Cost, float, float]]:
    """The cost and unpacked bytes of a file or its first members, and those of the whole."""
    stream, whole_ratio = _opened(stream)
    head, size = stream.read(512), size * whole_ratio
    if is_zip(head) and whole_ratio == 1:
        yield from _zipped(stream, include)
        return
    if not is_tar(head):
        yield _cost(head), size, size
        return
    if not stream.seekable():
        stream = io.BytesIO(head + stream.read(LOOK_BYTES))
    stream.seek(0)
    with tarfile.open(fileobj=stream, mode="r:") as archive:
        for _, entry in zip(range(LOOK_MEMBERS), archive, strict=False):
            wanted = entry.isfile() and fnmatchcase(f"/{entry.name}", f"*/{include or '*'}")
            if wanted and (member := archive.extractfile(entry)):
                member, ratio = _opened(member)
                yield _cost(member.read(512)), ratio * entry.size, ratio * size
            if whole_ratio > 1 and entry.offset_data + entry.size > LOOK_BYTES:
                return


def _of_file(path: Path, include: str | None) -> tuple[float, float]:
    """The peak MB, and the seconds. What is wrong with a file is for its reader to say."""
    found, size = list[tuple[Cost, float, float]](), 0
    unpacking = (zlib.error, lzma.LZMAError, tarfile.TarError, zipfile.BadZipFile, RuntimeError)
    with suppress(OSError, EOFError, *unpacking):
        size = path.stat().st_size
        with path.open("rb") as file:
            found.extend(_contents(file, size, include))
    if not found:
        return 0, COSTS[Content.TEXT].seconds * size / 1e6
    largest, _, whole = max(found, key=lambda content: content[1])
    return max(cost.memory * own for cost, own, _ in found) / 1e6, largest.seconds * whole / 1e6


def telemetry_needs(files: Iterable[str], include: str | None = None) -> Needs:
    """What one job needs that reads the files one after another."""
    each = [_of_file(Path(file), include) for file in files]
    memory = max((megabytes for megabytes, _ in each), default=0)
    minutes = START_MINUTES + round(sum(seconds for _, seconds in each) / 60)
    return Needs(max(STREAMED_MB, 1000 + memory), minutes)


def sacct_needs(files: Iterable[str]) -> Needs:
    """Of sacct's text, which is read in blocks. The jobs of all files stay in memory."""
    unpacked_mb = 0.0
    for path in map(Path, files):
        with suppress(OSError), path.open("rb") as file:
            is_packed = compression_of(head := file.read(8)) or is_zip(head)
            unpacked_mb += path.stat().st_size * (USUAL_RATIO if is_packed else 1) / 1e6
    minutes = START_MINUTES + round(SACCT.seconds * unpacked_mb / 60)
    return Needs(1000 + SACCT.memory * unpacked_mb, minutes)
