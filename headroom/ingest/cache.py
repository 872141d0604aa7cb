"""What a step made of each of its files, kept so that its next run reads only the others."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypedDict

import numpy as np
import pandas as pd
import pyarrow as pa

from headroom.io.audit import Counts
from headroom.io.collector import without_collection
from headroom.io.files import read_json, write_compact_json
from headroom.settings.source import Source

# The cache's name, in the folder of the parts that it describes.
CACHE_FILE = "files.json"
Stamp = list[int] | None


class Entry(TypedDict):
    """A file as it was before it was read, the other files that its reader opened, and results."""

    stamp: Stamp
    sha256: str
    others: dict[str, Stamp]
    audit: Counts
    results: list[Any]


def stamp(file: str) -> Stamp:
    """The size and times. Any write changes the last, which `touch` and `rsync -a` cannot set."""
    with suppress(OSError):
        status = Path(file).stat()
        return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]
    return None


def _has_digest(file: str, sha256: str) -> bool:
    with suppress(OSError), Path(file).open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest() == sha256
    return False


class FileCache:
    """One JSON file, which holds only for the same `code`, libraries and `settings`."""

    def __init__(self, path: Path, code: Iterable[str], settings: object = None) -> None:
        versions = [library.__version__ for library in (np, pd, pa)]
        digest = hashlib.sha256(repr((settings, versions)).encode())
        for file in code:
            digest.update(Path(file).read_bytes())
        self._path, self._key = path, digest.hexdigest()
        self._earlier: dict[str, dict[str, Entry]] = {}
        self._current: dict[str, dict[str, Entry]] = defaultdict(dict)
        with suppress(FileNotFoundError, ValueError), without_collection():
            if (stored := read_json(path))["key"] == self._key:
                self._earlier = stored["sources"]

    def entries(self, source: Source, files: Iterable[str]) -> dict[str, Entry]:
        """Those of the files that have not changed. What the caller adds to them is saved too."""
        earlier, current = self._earlier.get(repr(source), {}), self._current[repr(source)]
        for file in files:
            if not (entry := earlier.get(file)):
                continue
            now, then = stamp(file), entry["stamp"]
            may_be_copy = now and then and now[0] == then[0]
            is_same = now == then or (may_be_copy and _has_digest(file, entry["sha256"]))
            if is_same and all(stamp(other) == was for other, was in entry["others"].items()):
                current[file] = entry | {"stamp": now}
        return current

    def save(self) -> None:
        """Keeps only the files of this run."""
        if any(self._current.values()):
            write_compact_json({"key": self._key, "sources": self._current}, self._path)
        else:
            self._path.unlink(missing_ok=True)
