"""Writes the generated files, and the results that the docs quote: `python -m headroom.reference`.

Tests keep both current.
"""

import json
import sys

from headroom.io.paths import CONFIG, ROOT
from headroom.present.published_values import Values, filled, missing
from headroom.schema.reference import tables_page
from headroom.settings.reference import config_page, json_schema

NOTE = "<!-- Written by `python -m headroom.reference` from headroom/{}. -->\n\n"


def generated() -> dict[str, str]:
    """The text of each file, by its path. results.md has an introduction above the note."""
    results, note = ROOT / "docs" / "results.md", NOTE.format("schema/tables/")
    return {
        str(CONFIG / "schema.json"): json.dumps(json_schema(), indent=1) + "\n",
        str(ROOT / "docs" / "config.md"): NOTE.format("settings/") + config_page(),
        str(results): results.read_text("utf-8").partition(note)[0] + note + tables_page(),
    }


def with_results() -> dict[str, str]:
    """The text of each page that quotes results/published/, by its path."""
    values, pages = Values(), (ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md")))
    texts = {str(page): page.read_text("utf-8") for page in pages}
    return {path: filled(text, path, values) for path, text in texts.items() if "<!--=" in text}


if __name__ == "__main__":
    for make in (generated, with_results):
        for path, text in make().items():
            (ROOT / path).write_text(text, encoding="utf-8")
            for call in missing(text):
                print(f"{path}: results/published/ has nothing for {call}", file=sys.stderr)
