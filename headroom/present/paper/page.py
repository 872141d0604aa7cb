"""results/paper/index.html."""

from collections.abc import Sequence
from pathlib import Path

from headroom.io.files import write_text
from headroom.present.pages.links import PAPER, Navigation
from headroom.present.pages.render import render
from headroom.present.paper import findings
from headroom.present.paper.figures import KINDS, absent, write_figures
from headroom.present.paper.layout import sheets
from headroom.present.paper.sources import real_first
from headroom.present.paper.tables import Tables, paper_tables
from headroom.present.report.command import command, without_names
from headroom.present.report.results import Results
from headroom.present.rows import where
from headroom.schema.words import plural
from headroom.settings.outputs import OWN_PAGES
from headroom.settings.paper import PLOTS


def _scope(tables: Tables) -> str:
    def count(synthetic: bool, adjective: str) -> str:
        datasets = where(tables["datasets"], synthetic=synthetic)
        tasks = plural(datasets["tasks"].sum(), "prediction task")
        return (
            f"{plural(len(datasets), f'{adjective} data set')} with {tasks}"
            if len(datasets)
            else ""
        )

    real, synthetic = count(False, "real"), count(True, "synthetic")
    if real and synthetic:
        return f"{real}. Also {synthetic}: these test the workflow, and enter no finding."
    return f"{real or synthetic}."


def write_page(given: Sequence[Results], invocation: Sequence[str], folder: Path) -> None:
    """The page, and the figures that it shows."""
    sources = real_first(given)
    hides_names = any(source.settings.get("pseudonymise") for source in sources)
    words = without_names(invocation) if hides_names else invocation
    tables = paper_tables(sources)
    plates = write_figures(sources, tables, folder / PLOTS)
    text = render(
        Path(__file__).with_name("paper.html"),
        "Findings over all data sets",
        all(source.synthetic for source in sources),
        navigation=Navigation(PAPER),
        scope=_scope(tables),
        findings=findings.findings(tables),
        rule=findings.RULE,
        sheets=sheets(tables),
        plates=plates,
        kinds=KINDS,
        absent=absent(plates),
        sources=sources,
        pages=OWN_PAGES,
        folder=folder,
        rebuild=lambda target: command(words, target),
        withheld=list(words) != list(invocation),
    )
    write_text(text, folder / "index.html")
