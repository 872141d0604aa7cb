"""The dashboard's script and style, which are the same for every fleet and hold no data."""

import hashlib
from functools import cache
from pathlib import Path
from typing import NamedTuple

from plotly.offline import get_plotlyjs

from headroom.present.pages.render import SHARED

WEB = Path(__file__).parent / "web"
SCRIPTS = (
    *("unpack", "format", "view", "ledger", "summary", "rankings"),
    *("chart", "table", "export", "job", "main"),
)


class Code(NamedTuple):
    """A file's name changes with its text, so that no page runs with another version's."""

    name: str
    text: str


def _named(text: str, suffix: str) -> Code:
    return Code(f"dashboard-{hashlib.sha256(text.encode()).hexdigest()[:8]}.{suffix}", text)


def _joined(*files: Path) -> str:
    return "\n".join(file.read_text(encoding="utf-8") for file in files)


@cache
def script() -> Code:
    """Plotly, then our files in one scope, apart from the window's names."""
    own = _joined(*(WEB / f"{name}.js" for name in SCRIPTS))
    return _named(f'{get_plotlyjs()}\n;(async () => {{\n"use strict";\n{own}}})();\n', "js")


@cache
def style() -> Code:
    return _named(_joined(SHARED / "page.css", WEB / "dashboard.css"), "css")
