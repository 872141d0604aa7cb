"""Links between the pages of a run. Paths start at `results/`.

A link to another file is written by `link`, and is plain text whenever that file is not there:
`update_links` sees to that after each run, and `alone.js` in a page that left its folder.
"""

import html
import os
import posixpath
import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, unquote

from markupsafe import Markup

from headroom.io.files import PathLike, replacing
from headroom.settings.outputs import OWN_PAGES

INDEX, PAPER = "index.html", "paper/index.html"
_OPENING = re.compile(rb'<a data-file="([^"]*)"(?: href="[^"]*")?')


@dataclass(frozen=True)
class Navigation:
    """For `render(..., navigation=)`, as in `Navigation("mysite/report.html", "fleet")`.

    `kind` is that of the page's data set, if it has one. In a template,
    `navigation.link("mysite/tables/waste.csv", "CSV")` links any other file.
    """

    here: str
    kind: str = ""

    @property
    def pages(self) -> dict[str, str]:
        """The label of each page in the bar."""
        folder, own = posixpath.dirname(self.here), OWN_PAGES.get(self.kind, {})
        return {INDEX: "All data sets", PAPER: "Paper"} | {
            f"{folder}/{file}": label for file, label in own.items()
        }

    def link(self, file: str, text: str, anchor: str = "") -> Markup:
        path = quote(posixpath.relpath(f"/{file}", posixpath.dirname(f"/{self.here}")))
        address = f"{path}#{quote(anchor)}" if anchor else path
        return Markup('<a data-file="{0}" href="{0}">{1}</a>').format(address, text)


def _update(page: Path) -> None:
    def opening(found: re.Match[bytes]) -> bytes:
        file = unquote(html.unescape(found[1].decode()).partition("#")[0])
        target = b' href="%s"' % found[1] if (page.parent / file).exists() else b""
        return b'<a data-file="%s"%s' % (found[1], target)

    old = page.read_bytes()
    if (new := _OPENING.sub(opening, old)) != old:
        before = page.stat()
        with replacing(page) as partial:
            partial.write_bytes(new)
            partial.chmod(before.st_mode)
            # With a new time, a page that is out of date would pass for a current one.
            os.utime(partial, ns=(before.st_atime_ns, before.st_mtime_ns))


def update_links(results: PathLike) -> None:
    """Turns each link in the folder's pages on or off, by whether its file exists."""
    for pattern in ("*.html", "*/*.html"):
        for page in Path(results).glob(pattern):
            _update(page)
