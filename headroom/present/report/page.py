"""The report of one data set, and the index of a run's reports."""

import re
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

import yaml

from headroom.io.files import PathLike, read_json, write_json, write_text
from headroom.present.pages.links import INDEX, Navigation
from headroom.present.pages.render import render
from headroom.present.report import exhibits, findings
from headroom.present.report.command import command, without_names
from headroom.present.report.finding import Strength
from headroom.present.report.periods import partial_weeks
from headroom.present.report.results import Results
from headroom.present.wording import marked

HERE = Path(__file__).parent
# Findings that the index shows of each data set.
LEADING = 3
# Inputs that the page lists. A month of exports can have thousands.
MAX_INPUTS = 20


def write_report(
    results: Results, invocation: Sequence[str], page: PathLike, summary: PathLike, notes: PathLike
) -> None:
    """The page; its `summary` for the index; and in `notes`, captions for `snakemake --report`."""
    words = without_names(invocation) if results.settings.get("pseudonymise") else invocation
    found, tables = findings.findings(results), exhibits.tables(results)
    figures = [exhibits.figure(results, name) for name in results.figures]
    about = {
        "name": results.name,
        "kind": results.kind,
        "description": results.settings.get("description", ""),
        "scope": findings.scope(results),
        "doubts": findings.doubts(results),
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
        cited={each.table for each in found} | {"waste", "accuracy", "claims"},
        tasks=findings.tasks(results),
        figures=figures,
        tables=[table for table in tables if table.name != "audit"],
        audit=next(table for table in tables if table.name == "audit"),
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
    leading = [
        {"sentence": each.sentence, "marks": [each.strength.heading.lower(), *each.marks]}
        for each in found[:LEADING]
    ]
    nulls = sum(each.strength is Strength.NOT_SHOWN for each in found)
    counts = {"findings": len(found), "null_results": nulls}
    write_json(about | counts | {"synthetic": results.synthetic, "leading": leading}, summary)
    captions = {each.file: each.instead or each.caption for each in (*figures, *tables)}
    charts = {figure.file for figure in figures if not figure.instead}  # These are marked already.
    for file, caption in (captions | {"report.html": about["scope"]}).items():
        caption = marked(caption, results.synthetic and file not in charts)
        write_text(_restructured(caption, rebuild(file)), Path(notes, f"{file}.rst"))


def _restructured(caption: str, rebuild: str) -> str:
    """Snakemake reads a caption as a template, then as reStructuredText. Neither may act on it."""
    one, other = (
        re.sub(r"[^\w ,.:/-]", lambda found: f"&#{ord(found[0])};", text)
        for text in (caption, rebuild)
    )
    return f".. raw:: html\n\n   <p>{one}</p><p>Rebuild it with <code>{other}</code></p>\n"


def index(summaries: Sequence[PathLike]) -> str:
    """Real data sets come first."""
    ordered = sorted(map(read_json, summaries), key=lambda summary: summary["synthetic"])
    synthetic, navigation = ordered[0]["synthetic"], Navigation(INDEX)
    return render(HERE / INDEX, "Reports", synthetic, datasets=ordered, navigation=navigation)
