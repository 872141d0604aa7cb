"""Files, compressed files, tarballs, zip archives and workbooks as one stream of members.

Nothing is ever extracted: a member's name is only a label, so it cannot point anywhere.
"""

import bz2
import hashlib
import io
import lzma
import re
import shutil
import stat
import tarfile
import tempfile
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property, partial
from pathlib import Path, PurePosixPath
from typing import IO, Any, Self

from isal import igzip, isal_zlib

from headroom.io.audit import Audit
from headroom.io.encoding import decode
from headroom.io.errors import InputError
from headroom.readers import workbook
from headroom.readers.magic import (
    Compression,
    Content,
    compression_of,
    content_of,
    is_tar,
    is_zip,
    open_zstd,
)
from headroom.schema.reasons.files import FileReason

HEAD_BYTES = 1 << 16
# What passes through the layers at a time: little enough to stay in the processor's cache.
PIECE_BYTES = 1 << 18
MAX_NESTING = 4
# A file may unpack to this many times its size, and always to 256 MiB. Real ones reach about 30.
MAX_UNPACKED_RATIO = 500
UNPACKED_FLOOR_BYTES = 1 << 28
# Once one packed piece gives this much, the whole file is measured before a reader gets more.
SUSPECT_BYTES = 128 * PIECE_BYTES

OLD_WORKBOOK = b"\xd0\xcf\x11\xe0"
DAMAGE: tuple[Any, ...] = (
    *(EOFError, OSError, isal_zlib.error, zlib.error, lzma.LZMAError),
    *(tarfile.TarError, zipfile.BadZipFile),
)
NOT_DATA = (".*", "~$*", "README*", "LICEN[CS]E*", "*.md", "*.pdf", "*.png", "*SUMS", "*.sha256")


@dataclass(frozen=True)
class Member:
    """One file's content. The stream can be read once, and only until the next member.

    `path` is given where the content lies on the disk as it is.
    """

    name: str
    head: bytes
    stream: IO[bytes]
    path: str | None = None

    @classmethod
    def in_memory(cls, name: str, data: bytes) -> Self:
        return cls(name, data[:HEAD_BYTES], io.BytesIO(data))

    @cached_property
    def text(self) -> str:
        """The head as text, for telling the format."""
        return decode(self.head)

    @cached_property
    def content(self) -> Content:
        return content_of(self.head)

    @property
    def is_structured(self) -> bool:
        return self.content in (Content.PARQUET, Content.JSON)

    @property
    def is_pickle(self) -> bool:
        """Pickles of the oldest protocols have no mark, so the name counts too."""
        return self.content is Content.PICKLE or self.name.endswith((".pkl", ".pickle"))

    @property
    def is_lines(self) -> bool:
        return not (self.is_structured or self.is_pickle)


class DamagedError(InputError):
    """Unpacking failed. Each layer narrows the location, so that it ends as the member's name."""

    def __init__(self, location: str, cause: object) -> None:
        super().__init__(location, f"is damaged or cut short ({cause})", "Copy or export it again")
        self.cause = cause


class _Streams:
    """Every stream of a file, as pbzip2 or `cat` make several.

    `bz2.open` and `lzma.open` take a later stream that starts damaged for the file's end.
    """

    def __init__(self, make: Callable[[], Any], packed: IO[bytes]) -> None:
        self._make, self._packed, self._stream = make, packed, make()

    def read(self, size: int) -> bytes:
        data = b""
        while size and not data:
            if self._stream.eof:
                piece = self._stream.unused_data.lstrip(b"\0")
                while not piece and (more := self._packed.read(size)):
                    piece = more.lstrip(b"\0")
                if not piece:
                    break
                self._stream = self._make()
            elif not self._stream.needs_input:
                piece = b""
            elif not (piece := self._packed.read(size)):
                raise EOFError("it ends inside a compressed stream")
            data = self._stream.decompress(piece, size)
        return data


DECOMPRESSORS: dict[Compression, Callable[[IO[bytes]], Any]] = {
    Compression.GZIP: igzip.open,  # Over twice as fast as zlib.
    Compression.BZIP2: partial(_Streams, bz2.BZ2Decompressor),
    Compression.XZ: partial(_Streams, lzma.LZMADecompressor),
    Compression.ZSTD: open_zstd,
}


class _SizeLimit:
    """How much one file may unpack to. Each depth is counted apart, as each holds the next."""

    def __init__(self, path: str, is_measured: bool = False) -> None:
        self._limit = max(UNPACKED_FLOOR_BYTES, MAX_UNPACKED_RATIO * Path(path).stat().st_size)
        self._path, self._is_measured = path, is_measured
        self._used: Counter[int] = Counter()

    def take(self, depth: int, size: int) -> None:
        self._used[depth] += size
        if self._used[depth] > self._limit:
            raise InputError(
                self._path,
                f"unpacks to over {self._limit >> 20:,} MiB, {MAX_UNPACKED_RATIO} times its size "
                "or more",
                "If it really is an export, unpack it yourself",
            )

    def measure(self) -> None:
        """Unpacks the file and keeps nothing: some readers hold all that they get until the end."""
        if not self._is_measured:
            self._is_measured, fresh = True, _SizeLimit(self._path, is_measured=True)
            with Path(self._path).open("rb") as file:
                for _ in _open(_Guarded(file, self._path), Audit(""), fresh, 0):
                    pass


class _Guarded(io.RawIOBase):
    """A stream that reports damage under the name of what is being read."""

    def __init__(
        self, stream: IO[bytes], name: str, on_read: Callable[[bytes], object] | None = None
    ) -> None:
        self._stream, self._on_read, self._pending = stream, on_read, b""
        self.label = name

    def readable(self) -> bool:
        return True

    def _fetch(self, size: int) -> bytes:
        try:
            data = self._stream.read(size)
        except DamagedError as error:
            raise DamagedError(max(self.label, error.location, key=len), error.cause) from error
        except DAMAGE as error:
            raise DamagedError(self.label, error) from error
        if self._on_read is not None:
            self._on_read(data)
        return data

    def look_ahead(self) -> bytes:
        while len(self._pending) < HEAD_BYTES and (more := self._fetch(HEAD_BYTES)):
            self._pending += more
        return self._pending

    def read(self, size: int = -1) -> bytes:
        """Hands the bytes on as they are: the inherited method would copy them twice a layer."""
        if size < 0:
            return self.readall()
        data, self._pending = self._pending[:size], self._pending[size:]
        return data or self._fetch(min(size, PIECE_BYTES))

    def readinto(self, buffer: Any) -> int:
        data = self.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def drain(self) -> None:
        """Read to the end, where a compressed stream has its checksum."""
        while self._fetch(PIECE_BYTES):
            pass


class _StrictHeader(tarfile.TarInfo):
    """tarfile takes a bad or missing header for the archive's end, and would lose the rest."""

    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> Self:
        try:
            return super().fromtarfile(archive)
        except tarfile.HeaderError as error:
            if type(error).__name__ == "EOFHeaderError":
                raise
            raise tarfile.ReadError(str(error)) from error


def _unpack(raw: _Guarded, audit: Audit, size_limit: _SizeLimit, depth: int) -> Iterator[Member]:
    name = location = raw.label
    try:
        with tarfile.open(
            fileobj=raw,
            mode="r|",
            tarinfo=_StrictHeader,
            bufsize=PIECE_BYTES,
        ) as archive:
            for entry in archive:
                location = f"{name}/{entry.name.removeprefix('./')}"
                if entry.isfile() and (stream := archive.extractfile(entry)):
                    size_limit.take(depth, entry.size)
                    yield from _open(_Guarded(stream, location), audit, size_limit, depth + 1)
                elif not entry.isdir():
                    audit.add("dropped", FileReason.LINK, 1, location, "files")
            while rest := archive.fileobj.read(PIECE_BYTES):
                if rest.strip(b"\0"):
                    raise InputError(
                        name,
                        f"goes on after its end mark, which follows {location}",
                        "If it is several archives joined, keep them apart; else copy it again",
                    )
    except tarfile.TarError as error:
        raise DamagedError(f"{location} or the member after it", error) from error
    except DamagedError as error:
        if error.location != name:
            raise
        raise DamagedError(f"{location} or the member after it", error.cause) from error


@contextmanager
def seekable(stream: IO[bytes], path: str | None) -> Iterator[IO[bytes]]:
    """For formats that start at their end: the file at `path`, or else a copy of the stream."""
    with Path(path).open("rb") if path else tempfile.TemporaryFile() as file:
        if not path:
            shutil.copyfileobj(stream, file, PIECE_BYTES)
        yield file


def _check_zip(archive: zipfile.ZipFile, name: str) -> None:
    entries, names = archive.infolist(), set(archive.namelist())
    if min((entry.header_offset for entry in entries), default=0) != 0:
        raise InputError(name, "is several zip archives joined, or damaged", "Keep them apart")
    if "xl/workbook.xml" not in names and names & {"[Content_Types].xml", "META-INF/manifest.xml"}:
        raise InputError(name, "is an office file other than .xlsx", "Save it as .xlsx or CSV")
    for entry in entries:
        if entry.flag_bits & 1:
            raise InputError(name, "has a password", "Unpack it yourself")
        # zipfile unpacks the others without a bound, whatever size they state.
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError(name, "is zipped by a method other than deflate", "Unpack it yourself")


def _unzip(
    raw: _Guarded, path: str | None, audit: Audit, size_limit: _SizeLimit, depth: int
) -> Iterator[Member]:
    name = location = raw.label
    try:
        with seekable(raw, path) as file, zipfile.ZipFile(file) as archive:  # type: ignore[arg-type]
            _check_zip(archive, name)
            size_limit.take(depth, sum(entry.file_size for entry in archive.infolist()))
            if "xl/workbook.xml" in archive.namelist():
                for sheet, text in workbook.sheets(file, archive, name, audit).items():
                    yield Member.in_memory(sheet, text)
                return
            for entry in archive.infolist():
                location = f"{name}/" + entry.filename.replace("\\", "/").removeprefix("./")
                if stat.S_ISLNK(entry.external_attr >> 16):
                    audit.add("dropped", FileReason.LINK, 1, location, "files")
                elif not location.endswith("/"):
                    with archive.open(entry) as stream:
                        yield from _open(_Guarded(stream, location), audit, size_limit, depth + 1)
                for _ in range(entry.compress_size // PIECE_BYTES):  # Keeps the progress in step.
                    raw.read(PIECE_BYTES)
    except (*DAMAGE, NotImplementedError, ValueError) as error:
        raise DamagedError(location, error) from error


def _decompressed(
    raw: _Guarded, compression: Compression, size_limit: _SizeLimit, depth: int
) -> _Guarded:
    from_piece = 0

    def on_packed(_: bytes) -> None:
        nonlocal from_piece
        from_piece = 0

    def on_unpacked(data: bytes) -> None:
        nonlocal from_piece
        size_limit.take(depth, len(data))
        if (from_piece := from_piece + len(data)) > SUSPECT_BYTES:
            size_limit.measure()

    # The decompressors ask for far less than a piece.
    packed = io.BufferedReader(_Guarded(raw, raw.label, on_packed), PIECE_BYTES)  # type: ignore[arg-type]
    return _Guarded(DECOMPRESSORS[compression](packed), raw.label, on_unpacked)


def _open(raw: _Guarded, audit: Audit, size_limit: _SizeLimit, depth: int) -> Iterator[Member]:
    name, head = raw.label, raw.look_ahead()
    if depth > MAX_NESTING:
        raise InputError(name, f"is packed more than {MAX_NESTING} layers deep", "Unpack it")
    if head.startswith(OLD_WORKBOOK):
        problem = "is an .xls workbook, or one with a password"
        raise InputError(name, problem, "Save it as .xlsx without a password, or as CSV")
    path = name if depth == 0 and Path(name).is_file() else None
    if compression := compression_of(head):
        unpacked = _decompressed(raw, compression, size_limit, depth)
        yield from _open(unpacked, audit, size_limit, depth + 1)
    elif is_zip(head):
        yield from _unzip(raw, path, audit, size_limit, depth)
    elif is_tar(head):
        yield from _unpack(raw, audit, size_limit, depth)
    else:
        stream = io.BufferedReader(_Guarded(raw, name), HEAD_BYTES)  # type: ignore[arg-type]
        yield Member(name, head, stream, path)
    raw.drain()


def is_included(name: str, include: str | None) -> bool:
    """A workbook's name stands for all its sheets."""
    if include is not None and include.lower().endswith(".xlsx"):
        name = re.sub(r"(?i)(?<=\.xlsx)/[^/]*$", "", name)
    return include is None or fnmatchcase(f"/{name}", f"*/{include}")


def is_not_data(name: str) -> bool:
    base = PurePosixPath(name).name
    return any(fnmatchcase(base, pattern) for pattern in NOT_DATA)


def members(
    path: str,
    audit: Audit,
    include: str | None = None,
    digests: dict[str, str] | None = None,
    progress: Callable[[int], None] | None = None,
) -> Iterator[Member]:
    """Every data file in `path`, in one pass. Adds the SHA-256 of `path` to `digests`.

    `progress` is told the size of each piece that is read from the disk.
    """
    digest = hashlib.sha256()

    def on_read(data: bytes) -> None:
        if digests is not None:
            digest.update(data)
        if progress is not None:
            progress(len(data))

    try:
        file = Path(path).open("rb")  # noqa: SIM115
    except OSError as error:
        raise InputError(
            path, f"cannot be opened ({error.strerror})", "Check its permissions"
        ) from None
    with file:
        for member in _open(_Guarded(file, path, on_read), audit, _SizeLimit(path), 0):
            if not is_included(member.name, include):
                audit.add("dropped", FileReason.NOT_INCLUDED, 1, member.name, "files")
            elif member.name != audit.source and is_not_data(member.name):
                audit.add("dropped", FileReason.NOT_DATA, 1, member.name, "files")
            else:
                yield member
    if digests is not None:
        digests[path] = digest.hexdigest()
