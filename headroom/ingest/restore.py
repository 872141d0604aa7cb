"""Reads deleted parts again, from just the exports that they came from."""

import os
import shutil
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from headroom.ingest.cache import CACHE_FILE
from headroom.ingest.telemetry import read_parts
from headroom.io.errors import InputError
from headroom.io.files import PARTIAL
from headroom.io.part_file import part_path, write_part
from headroom.settings.source import Source

# A part's entry in a plan.
Entry = Mapping[str, Any]


def _restore(parts: Sequence[Entry], source: Source, zone: str) -> None:
    """They are of the same files, which are read only as far as the last of them."""
    folder, files = parts[0]["folder"], parts[0]["files"]
    days, left = {part["day"] for part in parts}, {(part["day"], part["digest"]) for part in parts}
    scratch = Path(folder, f".{os.getpid()}{PARTIAL}parts")
    try:
        for _, day, frame in read_parts(source, files, zone):
            if day in days:
                digest = write_part(frame, scratch / day)
                if (day, digest) in left:
                    Path(folder, day).mkdir(exist_ok=True)
                    part_path(scratch, day, digest).replace(part_path(folder, day, digest))
                    left.remove((day, digest))
            if not left:
                return
            del frame  # Else it stays in memory while the next is made.
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
    Path(folder, CACHE_FILE).unlink(missing_ok=True)  # Else a forced run would read nothing.
    raise InputError(
        files[0] if len(files) == 1 else source.path,
        f"no longer gives the samples of {min(left)[0]} that were read from it and not kept",
        "If it or a library has changed, run again with `--forcerun ingest_telemetry`",
    )


def restore_parts(parts: Iterable[Entry], source: Source, zone: str) -> None:
    """Reads each export once. A part is put back only if it has the digest that it had."""
    by_files = defaultdict(list)
    for part in parts:
        if not part_path(part["folder"], part["day"], part["digest"]).exists():
            by_files[tuple(part["files"])].append(part)
    for some in by_files.values():
        _restore(some, source, zone)
