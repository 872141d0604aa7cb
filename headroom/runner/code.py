"""The library files that a rule's script runs, so that an edit reruns that rule and no other."""

import hashlib
import os
import re
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

from headroom.io.files import replacing
from headroom.io.paths import PACKAGE, ROOT

STAND_INS = Path(".snakemake", "headroom", "code")
# A test holds the library to this one form of import. Parsing would slow the start of every job.
_IMPORT = re.compile(r"(?m)^ *from (headroom[\w.]*) import (\([^)]*\)|.*)")


def _file(module: str) -> Path | None:
    path = PACKAGE.parent.joinpath(*module.split("."))
    return next((f for f in (path / "__init__.py", path.with_suffix(".py")) if f.is_file()), None)


def _files_beside(module: Path) -> Iterator[Path]:
    files = module.parent.rglob("*")
    return (f for f in files if f.is_file() and f.suffix != ".pyc" and not f.name.startswith("."))


@cache
def _used_by(file: Path) -> frozenset[Path]:
    """What a file imports, and the templates and styles beside it if it looks for any.

    To import a name from a package that finds its own modules is to use them all.
    """
    text, used = file.read_text(encoding="utf-8"), set()
    for module, names in _IMPORT.findall(text):
        for name in re.findall(r"\w+", re.sub(r" as \w+|#.*", "", names)):
            found = _file(f"{module}.{name}") or _file(module)
            assert found, f"{file} imports {module}"
            used |= {
                found,
                *(f / "__init__.py" for f in found.parents if f.is_relative_to(PACKAGE)),
            }
            if found.name == "__init__.py" and re.search(r"Registry\b|__path__", found.read_text()):
                used |= {f for f in _files_beside(found) if f.suffix == ".py"}
    if "__file__" in text:
        used |= {f for f in _files_beside(file) if f.suffix != ".py"}
    return frozenset(used)


@cache
def library_files(script: str) -> list[str]:
    """Those of `scripts/<script>.py`, at any depth."""
    found, pending = set[Path](), [ROOT / "scripts" / f"{script}.py"]
    while pending:
        new = _used_by(pending.pop()) - found
        found |= new
        pending += [file for file in new if file.suffix == ".py"]
    return sorted(map(str, found))


@cache
def _digest(file: str) -> bytes:
    return hashlib.sha256(Path(file).read_bytes()).digest()


@cache
def _stand_in(script: str) -> str:
    """One file for them all, named after their content and as old as the newest.

    Snakemake would look up, checksum, record and print each of a hundred inputs for every step.
    """
    files = [str(ROOT / "scripts" / f"{script}.py"), *library_files(script)]
    digest = hashlib.sha256(b"".join(map(_digest, files))).hexdigest()[:16]
    path = STAND_INS / f"{script}-{digest}"
    if not path.exists():
        newest = max(Path(file).stat().st_mtime for file in files)
        with replacing(path) as partial:
            partial.write_text(digest, encoding="utf-8")
            os.utime(partial, (newest, newest))
    return str(path)


def code_of(script: str) -> Callable[[object], list[str]]:
    """For a rule's `input`."""
    return lambda wildcards: [_stand_in(script)]
