"""Which files a source's `path` stands for."""

import glob
import os
from collections.abc import Callable, Iterator
from pathlib import Path

from headroom.core.errors import InputError


def files_below(root: Path, is_skipped: Callable[[Path], bool] = lambda _: False) -> Iterator[Path]:
    """`root` if it is a file, else the files of its folders, linked ones included, in order."""
    if root.is_file():
        yield root
    seen = set()
    for folder, below, names in os.walk(root, followlinks=True):
        if (real := Path(folder).resolve()) in seen:  # A second link to it, or a loop.
            below.clear()
            continue
        seen.add(real)
        below[:] = sorted(name for name in below if not is_skipped(Path(folder, name)))
        yield from filter(Path.is_file, (Path(folder, name) for name in sorted(names)))


def expand(path: str) -> list[str]:
    """The files that a file name, glob or folder names, in sorted order."""
    full = Path(path).expanduser()
    matches = [full] if full.exists() else map(Path, glob.glob(str(full), recursive=True))  # noqa: PTH207
    found = {str(file) for match in matches for file in files_below(match)}
    if not found:
        raise InputError(
            path, "matches no file", f"Correct the `path`; relative ones start at {Path.cwd()}"
        )
    # A file that two paths lead to, as through a link `latest`, counts once.
    return sorted({Path(file).resolve(): file for file in sorted(found, reverse=True)}.values())
