"""The files that a data set ends in, relative to results/<dataset>/."""

from collections.abc import Iterable

from headroom.schema.tables import tables_of
from headroom.settings.dataset import Dataset

FLEET_FIGURES = ("utilisation", "imbalance-temporal", "imbalance-spatial", "imbalance-correlation")
CAMPAIGN_FIGURES = ("price", "importance", "machines", "new-machine")
DIAGNOSIS_FIGURES = ("roofline", "classification", "explanations", "explainers")
TASK_FIGURES = ("ladder", "learning-curve")
FLEET_FILES = ("features.parquet", "notices")
OWN_PAGES = {
    "campaign": {"report.html": "Report"},
    "fleet": {"report.html": "Report", "dashboard.html": "Dashboard", "monthly.html": "Monthly"},
}


def figures(kind: str, tasks: Iterable[str]) -> list[str]:
    own = (*FLEET_FIGURES, "flagged-users") if kind == "fleet" else CAMPAIGN_FIGURES
    of_tasks = [f"{figure}-{task}" for task in tasks for figure in TASK_FIGURES]
    return [*own, *of_tasks, *DIAGNOSIS_FIGURES]


def deliverables(dataset: Dataset) -> list[str]:
    tables, drawn = tables_of(dataset.kind), figures(dataset.kind, dataset.task_names)
    return [
        *(f"tables/{table.name}.csv" for table in tables),
        *(f"tables/{t.name}.{ending}" for t in tables if t.typeset for ending in ("md", "tex")),
        *(f"figures/{name}.{ending}" for name in drawn for ending in ("png", "pdf")),
        *(FLEET_FILES if dataset.kind == "fleet" else ()),
        *(f"tasks/{task.name}/model.json" for task in dataset.tasks if task.reference),
        "figures/captions.md",
        "provenance.json",
        *OWN_PAGES[dataset.kind],
    ]


def published(dataset: Dataset) -> list[str]:
    """What `publish` copies and `verify` compares: the figures, and the tables that allow it."""
    return [
        *(f"tables/{table.name}.csv" for table in tables_of(dataset.kind) if table.published),
        *(f"figures/{name}.png" for name in figures(dataset.kind, dataset.task_names)),
    ]
