"""The files of results/paper/, and the study whose paper is published."""

from functools import cache

from headroom.io.files import read_yaml
from headroom.io.paths import CONFIG
from headroom.schema.tables import all_tables
from headroom.settings.config import load
from headroom.settings.dataset import Dataset

WHOLE_STUDY = "config/full.yaml"
# Each table of the paper, with the data sets' table that it gathers unchanged, if there is one.
PAPER_TABLES = {
    "datasets": "",
    "tasks": "tasks",
    "accuracy": "accuracy",
    "ladder": "",
    "learning_curves": "learning_curve",
    "tests": "comparisons",
    "claims": "claims",
    "intervals": "intervals",
    "new_machine": "new_machine",
    "fleet": "",
}
# Not `figures`, which a data set that is named `paper` has in the same folder.
PLOTS = "plots"
# What the paper reads besides.
_FURTHER = ("precision", "runs", "configurations", "jobs", "waste", "efficiency")
DRAWN = ("predictions", "prediction_intervals")


def table_files() -> list[str]:
    """The tables in every form, and their numbers."""
    return [*(f"{t}.{form}" for t in PAPER_TABLES for form in ("csv", "md", "tex")), "numbers.tex"]


def tables_read(dataset: Dataset, *more: str) -> list[str]:
    """The data set's files that the paper is made from."""
    names = (*filter(None, PAPER_TABLES.values()), *_FURTHER, *more)
    own = [name for name in names if dataset.kind in all_tables()[name].kinds]
    return [f"results/{dataset.name}/tables/{name}.csv" for name in own]


@cache
def whole_study() -> list[Dataset]:
    """The data sets of the published paper."""
    return list(load(read_yaml(CONFIG.parent / WHOLE_STUDY), WHOLE_STUDY).datasets)
