"""What the reports read, marked and captioned for `snakemake --report`."""

from pathlib import Path
from typing import Any

from snakemake.io import report
from snakemake.sourcecache import LocalSourceFile

from headroom.io.paths import INSTALLED, ROOT
from headroom.present.report.command import invocation
from headroom.schema.tables import tables_of
from headroom.settings import outputs
from headroom.settings.dataset import Dataset
from headroom.settings.study import Study


def _captioned(dataset: Dataset, file: str, subcategory: str) -> str:
    """The rule `report_page` writes the caption."""
    folder = Path("results", dataset.name)
    return report(
        str(folder / file),
        caption=LocalSourceFile(str(folder.absolute() / f"work/captions/{file}.rst")),
        category=f"{dataset.name} (synthetic)" if dataset.synthetic else dataset.name,
        subcategory=subcategory,
        labels={"name": Path(file).stem},
    )


def report_inputs(dataset: Dataset) -> list[str]:
    """Snakemake's report embeds whole files, so it gets only those that may be published."""
    figures = outputs.figures(dataset.kind, dataset.task_names)
    unmarked = [f"figures/{figure}.txt" for figure in figures]
    unmarked += [f"tables/{t.name}.csv" for t in tables_of(dataset.kind) if not t.published]
    marked = (
        _captioned(dataset, f, f.partition("/")[0].title()) for f in outputs.published(dataset)
    )
    return [*marked, *(f"results/{dataset.name}/{file}" for file in unmarked)]


def linked_pages(study: Study) -> list[str]:
    """Every page that the index links."""
    listed = study.config.datasets
    others = (
        f"results/{dataset.name}/{page}"
        for dataset in listed
        for page in outputs.OWN_PAGES[dataset.kind]
        if page != "report.html"
    )
    return [*(_captioned(dataset, "report.html", "Report") for dataset in listed), *others]


def this_invocation(workflow: Any) -> list[str]:
    given, checkout = workflow.config_settings, None if INSTALLED else ROOT
    return invocation(checkout, Path.cwd(), given.configfiles, given.config_args)
