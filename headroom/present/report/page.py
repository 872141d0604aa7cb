"""The report of one data set, and the index of a run's reports."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from itertools import chain, groupby
from pathlib import Path
from typing import Any

import yaml

from headroom.io.files import PathLike, read_json, write_json, write_text
from headroom.present.pages.links import INDEX, Navigation
from headroom.present.pages.render import render
from headroom.present.report import charts, comparisons, exhibits, findings, tasks
from headroom.present.report.command import command, without_names
from headroom.present.report.finding import Source
from headroom.present.report.periods import partial_weeks
from headroom.present.report.results import Results
from headroom.present.report.summary import main_answers, summary
from headroom.present.wording import marked
from headroom.settings.outputs import OWN_PAGES

HERE = Path(__file__).parent
# Inputs that the page lists. A month of exports can have thousands.
MAX_INPUTS = 20


def _cited(sources: Iterable[Source]) -> dict[str, set[int]]:
    rows: dict[str, set[int]] = defaultdict(set)
    for source in sources:
        rows[source.table].update(source.rows)
    return dict(rows)


def _charts(results: Results, answers: Sequence[comparisons.Answer]) -> dict[str, Any]:
    """The key figure is a fleet's GPU time, or the tests of a campaign's summary."""
    is_fleet = results.kind == "fleet"
    main = [] if is_fleet else list(chain(*main_answers(answers)))
    return {
        "gpu_time": charts.gpu_time(results) if is_fleet else {},
        "key_effects": charts.effects(results, main),
        "effects": charts.effects(results, answers),
        "outcomes": charts.OUTCOMES,
    }


def write_report(
    results: Results, invocation: Sequence[str], page: PathLike, card: PathLike, notes: PathLike
) -> None:
    """The page; its `card` in the index; and in `notes`, captions for `snakemake --report`."""
    words = without_names(invocation) if results.settings.get("pseudonymise") else invocation
    found, answers = findings.findings(results), comparisons.answers(results)
    lines = summary(results, answers, found)
    sources = [each.source for each in lines if each.source] + [each.source for each in found]
    cited = _cited(sources)
    tables = exhibits.tables(results, cited)
    figures = [exhibits.figure(results, name) for name in results.figures]
    drawn = {figure.name: figure for figure in figures if not figure.instead}
    own, key = _charts(results, answers), None
    if not (own["gpu_time"] or own["key_effects"]):
        names = (*(source.figure for source in sources), *drawn)
        key = next((drawn[name] for name in names if name in drawn), None)
    about = {
        "name": results.name,
        "kind": results.kind,
        "description": results.settings.get("description", ""),
        "doubts": findings.doubts(results),
        "summary": [asdict(line) for line in lines],
    }

    def rebuild(file: str) -> str:
        return command(words, f"results/{results.name}/{file}")

    text = render(
        HERE / "report.html",
        f"Report on {results.name}",
        results.synthetic,
        **about,
        navigation=Navigation(f"{results.name}/report.html", results.kind),
        partial=partial_weeks(results) if results.kind == "fleet" else "",
        groups=[(key, list(some)) for key, some in groupby(found, lambda each: each.strength)],
        cited=cited,
        tasks=tasks.described(results),
        **own,
        key=key,
        figures=drawn,
        tables={table.name: table for table in tables if not table.instead},
        absent=exhibits.by_reason(figures, tables),
        input_rows=findings.input_rows(results),
        limits=findings.limits(results),
        provenance=results.provenance,
        inputs_shown=MAX_INPUTS,
        config=yaml.safe_dump(results.settings, sort_keys=False, allow_unicode=True),
        path=results.path,
        rebuild=rebuild,
        in_checkout=words[0] == "./run",
        withheld=list(words) != list(invocation),
    )
    write_text(text, page)
    write_json(about | {"synthetic": results.synthetic}, card)
    captions = {each.file: each.instead or each.caption for each in (*figures, *tables)}
    images = {figure.file for figure in drawn.values()}  # These are marked already.
    for file, caption in (captions | {"report.html": findings.scope(results)}).items():
        caption = marked(caption, results.synthetic and file not in images)
        write_text(_restructured(caption, rebuild(file)), Path(notes, f"{file}.rst"))


def _restructured(caption: str, rebuild: str) -> str:
    """Snakemake reads a caption as a template, then as reStructuredText. Neither may act on it."""
    one, other = (
        re.sub(r"[^\w ,.:/-]", lambda found: f"&#{ord(found[0])};", text)
        for text in (caption, rebuild)
    )
    return f".. raw:: html\n\n   <p>{one}</p><p>Rebuild it with <code>{other}</code></p>\n"


def index(cards: Sequence[PathLike]) -> str:
    """Real data sets come first, and of each sort the fleets."""
    ordered = sorted(map(read_json, cards), key=lambda c: (c["synthetic"], c["kind"] != "fleet"))
    values = {"datasets": ordered, "navigation": Navigation(INDEX), "own_pages": OWN_PAGES}
    return render(HERE / INDEX, "Reports", ordered[0]["synthetic"], **values)
