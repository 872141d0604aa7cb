"""Removes the results that the present config no longer makes. Users' own files stay."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from headroom.schema.tables import all_tables
from headroom.settings import outputs
from headroom.settings.dataset import Dataset, Fleet
from headroom.settings.paper import PLOTS, table_files

# It is there while everything in its data set's folder was made with pseudonyms.
PSEUDONYMISED = "work/pseudonymised"
# Snakemake leaves this in a folder that is a rule's output.
TIMESTAMP = ".snakemake_timestamp"
# Only Headroom writes into these.
INTERNAL = ("work", "logs")
TASK_RULES = (
    *("fit_task", "learning_curves", "seed_spread", "describe_task"),
    *("intervals", "store_model", "task_captions"),
)


def _in_output_folder(folder: Path, pattern: str) -> list[Path]:
    """Snakemake empties such a folder whenever its rule runs, so users keep nothing there."""
    return [*folder.glob(pattern), folder / TIMESTAMP] if (folder / TIMESTAMP).exists() else []


def _of_figure(folder: Path, name: str) -> Iterator[Path]:
    yield from (
        folder / "figures" / f"{name}.{end}" for end in ("png", "pdf", "txt", "png.verified")
    )
    yield folder / f"work/figures/{name}.json"


def _of_task(folder: Path, task: str) -> Iterator[Path]:
    tables = [f"{table.name}.csv" for table in all_tables().values() if table.per_task]
    for name in (*tables, *(f"{table}.verified" for table in tables), "model.json"):
        yield folder / "tasks" / task / name
    for figure in outputs.TASK_FIGURES:
        yield from _of_figure(folder, f"{figure}-{task}")
        yield folder / f"logs/figures/{figure}-{task}.log"
    yield folder / f"work/audit/task-{task}.parquet"
    yield from (
        folder / f"logs/{rule}/{task}.{end}" for rule in TASK_RULES for end in ("log", "tsv")
    )


def _of_kind(folder: Path, kind: str) -> set[Path]:
    """All that a data set of this kind has, but for its tasks."""
    names = [table.name for table in all_tables().values() if kind in table.kinds]
    files = {
        folder / f"tables/{n}.{end}" for n in names for end in ("csv", "md", "tex", "csv.verified")
    }
    files |= {file for name in outputs.figures(kind, ()) for file in _of_figure(folder, name)}
    files |= {folder / n for n in ("figures/captions.md", "provenance.json", "verified")}
    files |= {folder / page for page in outputs.OWN_PAGES[kind]}
    if kind == "fleet":
        files |= {folder / "features.parquet"}
        files |= {*_in_output_folder(folder / "notices", "*.txt"), *_user_pages(folder)}
    return files


def _user_pages(folder: Path) -> list[Path]:
    patterns = ("*.html", "dashboard-*.js", "dashboard-*.css")
    return [file for each in patterns for file in _in_output_folder(folder / "dashboards", each)]


def _earlier_manifests(folder: Path) -> Iterator[Path]:
    """Those of releases in which the folder of samples was the rule's output.

    Snakemake has no record of such a file, so it would not see that the code has changed.
    """
    for mark in folder.glob(f"work/samples/*/{TIMESTAMP}"):
        yield from (mark, mark.with_name("manifest.json"))


def _wants_pseudonyms(dataset: Dataset) -> bool:
    return isinstance(dataset, Fleet) and dataset.pseudonymise


def stale_files(dataset: Dataset) -> list[Path]:
    """Once pseudonyms are turned on, that is all results: a run for one table replaces no other."""
    folder = Path("results", dataset.name)
    tasks = {path.name for path in folder.glob("tasks/*")}
    stale = _of_kind(folder, "campaign" if dataset.kind == "fleet" else "fleet")
    if _wants_pseudonyms(dataset) and not (folder / PSEUDONYMISED).exists():
        stale |= _of_kind(folder, dataset.kind)
        stale |= {folder / name for name in INTERNAL}
        shared = ("index.html", *(f"paper/{f}" for f in (*table_files(), PLOTS, "index.html")))
        stale |= {Path("results", file) for file in shared if folder.exists()}
    else:
        stale -= _of_kind(folder, dataset.kind)
        tasks -= set(dataset.task_names)
    if isinstance(dataset, Fleet) and not dataset.dashboard.user_pages:
        stale |= set(_user_pages(folder))
    stale |= {folder / f"tasks/{t.name}/model.json" for t in dataset.tasks if not t.reference}
    stale |= {file for task in tasks for file in _of_task(folder, task)}
    stale |= set(_earlier_manifests(folder))
    return sorted(path for path in stale if path.exists())


def remove(files: Sequence[Path]) -> None:
    """Also removes the folders that this empties, inside their data set's."""
    for path in files:
        if path.is_dir():
            shutil.rmtree(path, ignore_errors=True)
        else:
            path.unlink(missing_ok=True)
    for parent in sorted({parent for path in files for parent in path.parents[:-3]}, reverse=True):
        with suppress(OSError):
            parent.rmdir()


def note_pseudonyms(dataset: Dataset) -> None:
    """Records, before the first job of a run, whether the data set's results get pseudonyms."""
    mark = Path("results", dataset.name, PSEUDONYMISED)
    if _wants_pseudonyms(dataset):
        mark.parent.mkdir(parents=True, exist_ok=True)
        mark.touch()
    else:
        mark.unlink(missing_ok=True)
