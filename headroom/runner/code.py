"""The code that a rule's script runs, so that an edit or an upgrade reruns only its own rules."""

import hashlib
import os
import re
from collections.abc import Iterator
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from headroom.io.files import replacing
from headroom.io.paths import PACKAGE, ROOT

STAND_INS = Path(".snakemake", "headroom", "code")
# A test holds the library to this one form of import. Parsing would slow the start of every job.
_IMPORT = re.compile(r"(?m)^ *from (headroom[\w.]*) import (\([^)]*\)|.*)")
# A new version of one of these can change a number, if only in its last bit.
_NUMERICAL = re.compile(
    rb"(?:from|import) (numpy|pandas|pyarrow|scipy|sklearn|tsfresh|shap|lime)\b"
)


@cache
def _modules() -> dict[str, Path]:
    files = {file.relative_to(PACKAGE.parent).as_posix(): file for file in PACKAGE.rglob("*.py")}
    return {
        re.sub(r"(/__init__)?\.py$", "", name).replace("/", "."): f for name, f in files.items()
    }


def _files_beside(module: Path) -> Iterator[Path]:
    files = module.parent.rglob("*")
    return (f for f in files if f.suffix != ".pyc" and not f.name.startswith(".") and f.is_file())


@cache
def _imported(module: str) -> frozenset[str]:
    """A module and its packages. To import a package that finds its own modules is to use them."""
    file, names = _modules()[module], module.split(".")
    used = {_modules().get(".".join(names[:end]), file) for end in range(1, len(names) + 1)}
    if file.name == "__init__.py" and re.search(rb"Registry\b|__path__", file.read_bytes()):
        used |= {f for f in _files_beside(file) if f.suffix == ".py"}
    return frozenset(map(str, used))


@cache
def _used_by(file: str) -> frozenset[str]:
    """What a file imports, and the templates and styles beside it if it looks for any."""
    text, used = Path(file).read_text(encoding="utf-8"), set[str]()
    for module, names in _IMPORT.findall(text):
        for name in re.findall(r"\w+", re.sub(r" as \w+|#.*", "", names)):
            used |= _imported(f"{module}.{name}" if f"{module}.{name}" in _modules() else module)
    if "__file__" in text:
        used |= {str(f) for f in _files_beside(Path(file)) if f.suffix != ".py"}
    return frozenset(used)


@cache
def library_files(script: str) -> list[str]:
    """Those of `scripts/<script>.py`, at any depth."""
    found, pending = set[str](), [str(ROOT / "scripts" / f"{script}.py")]
    while pending:
        new = _used_by(pending.pop()) - found
        found |= new
        pending += [file for file in new if file.endswith(".py")]
    return sorted(found)


@cache
def _version(library: str) -> str:
    try:
        return version("scikit-learn" if library == "sklearn" else library)
    except PackageNotFoundError:  # Under conda, only the steps need have it.
        return ""


@cache
def _digest(file: str) -> bytes:
    """Of a file, and the versions of the numerical libraries that it imports."""
    text = Path(file).read_bytes()
    libraries = _NUMERICAL.findall(text) if file.endswith(".py") else []
    return hashlib.sha256(text + repr([_version(n.decode()) for n in libraries]).encode()).digest()


@cache
def code_of(script: str) -> list[str]:
    """For a rule's `input`: one file, named after the code's content and as old as its newest file.

    Snakemake would look up, checksum, record and print each of a hundred modules for every step.
    """
    files = [str(ROOT / "scripts" / f"{script}.py"), *library_files(script)]
    digest = hashlib.sha256(b"".join(map(_digest, files))).hexdigest()[:16]
    path = STAND_INS / f"{script}-{digest}"
    if not path.exists():
        newest = max(Path(file).stat().st_mtime for file in files)
        with replacing(path) as partial:
            partial.write_text(digest, encoding="utf-8")
            os.utime(partial, (newest, newest))
    return [str(path)]
