"""How a task names a scikit-learn estimator: `sklearn.svm.SVR`, or `sklearn.svm.SVR(C=10)`.

Nothing is imported here, so to read a config, a provenance file or a stored model runs no code.
"""

import ast
import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field

from headroom.io.registry import module_names
from headroom.settings.base import OneOf, mistake

PATTERN = r"^([A-Za-z_]\w*(?:\.[A-Za-z_]\w*)*)\.([A-Za-z_]\w*)(\(.*\))?$"


def built_in_models() -> list[str]:
    return module_names("headroom.learn.models")


@dataclass(frozen=True)
class ImportPath:
    """`parameters` are plain values, never expressions."""

    module: str
    name: str
    parameters: dict[str, Any]

    @classmethod
    def parse(cls, text: str) -> Self | None:
        """None if the text is no import path."""
        if not (match := re.fullmatch(PATTERN, text)):
            return None
        try:
            match ast.parse(f"_{match[3] or '()'}", mode="eval").body:
                case ast.Call(ast.Name(), [], given) if all(one.arg for one in given):
                    values = {str(one.arg): ast.literal_eval(one.value) for one in given}
                    return cls(match[1], match[2], values)
        except (SyntaxError, ValueError, TypeError, RecursionError):
            pass
        return None


def own_code(models: Iterable[str]) -> dict[str, str]:
    """A digest of each of these models' modules that lies in the working directory."""
    stems = (Path(*path.module.split(".")) for path in map(ImportPath.parse, models) if path)
    files = (file for stem in stems for file in (stem.with_suffix(".py"), stem / "__init__.py"))
    return {str(f): hashlib.sha256(f.read_bytes()).hexdigest() for f in files if f.is_file()}


def _check_path(value: Any) -> Any:
    if isinstance(value, str) and re.search(r"[.(]", value) and not ImportPath.parse(value):
        raise mistake(
            f"`{value}` is no import path",
            'Write it like "sklearn.svm.SVR(C=10, gamma=0.1)": in quotes, with named, plain values',
        )
    return value


ModelName = Annotated[
    Annotated[str, OneOf(built_in_models)] | Annotated[str, Field(pattern=PATTERN)],
    BeforeValidator(_check_path),
]
