"""Copies results to results/published/, and compares them with it. Placeholders stay out."""

import shutil
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import pandas as pd

from headroom.io.csv import read_csv
from headroom.io.errors import InputError
from headroom.io.files import PathLike, read_json
from headroom.settings.paper import PAPER_TABLES, PLOTS, WHOLE_STUDY, table_files, whole_study
from headroom.snapshot.verify import agreement, table_differences, verify

PAPER = "paper"
PUBLISH = "If that is on purpose, run the target `publish`"


def is_placeholder(file: Path) -> bool:
    """Whether it is a data set's figure that has only a reason, and no chart."""
    status = file.parents[1] / "work" / "figures" / f"{file.stem}.json"
    return file.suffix == ".png" and bool(read_json(status)["why_empty"])


def _copy(files: Iterable[Path], source: Path, target: Path) -> None:
    for file in files:
        copy = target / file.relative_to(source)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)


def publish_dataset(files: Iterable[PathLike], folder: Path, published: Path) -> None:
    """Replaces the data set's own folders. One that is named `paper` shares the paper's."""
    for part in ("tables", "figures"):
        shutil.rmtree(published / part, ignore_errors=True)
    _copy((file for file in map(Path, files) if not is_placeholder(file)), folder, published)


def _against(rebuilt: Path, published: Path, task: str | None = None) -> str:
    if not published.exists():
        raise InputError(str(rebuilt), f"has no published version, {published}", PUBLISH)
    return verify(rebuilt, published, task)


def verify_file(rebuilt: Path, published: Path, task: str | None = None) -> str:
    """A data set's table or figure."""
    if not published.exists() and is_placeholder(rebuilt):
        return f"{rebuilt} has no chart, and none is published"
    return _against(rebuilt, published, task)


def _is_whole(datasets: Sequence[str]) -> bool:
    return list(datasets) == [dataset.name for dataset in whole_study()]


def publish_paper(datasets: Sequence[str], folder: Path, published: Path) -> str:
    """Only the whole study's replaces the published one. Its page stays out, as it holds paths."""
    if not _is_whole(datasets):
        return f"The published paper is that of {WHOLE_STUDY}, so this config leaves it as it is."
    shutil.rmtree(published / PLOTS, ignore_errors=True)
    plots = [folder / PLOTS / "captions.md", *(folder / PLOTS).glob("*.png")]
    _copy([*(folder / name for name in table_files()), *plots], folder, published)
    return "The paper is published."


def read_paper_table(file: PathLike) -> pd.DataFrame:
    return read_csv(file, ["dataset", "task", "rung", "baseline_rung", "title"])


def verify_paper(datasets: Sequence[str], folder: Path, published: Path) -> Iterator[str]:
    """The rows of the published paper's data sets; if the config is just those, the figures."""
    shared = [dataset.name for dataset in whole_study() if dataset.name in datasets]
    if others := [name for name in datasets if name not in shared]:
        yield f"The published paper is that of {WHOLE_STUDY}, which lacks {', '.join(others)}"
    for name in PAPER_TABLES if shared else ():
        files = folder / f"{name}.csv", published / f"{name}.csv"
        if not files[1].exists():
            raise InputError(str(files[0]), f"has no published version, {files[1]}", PUBLISH)
        new, old = (
            table[table["dataset"].isin(shared)].sort_values("dataset", kind="stable")
            for table in map(read_paper_table, files)
        )
        yield agreement(str(files[0]), files[1], table_differences(new, old))
    if _is_whole(datasets):
        drawn, kept = (
            {file.name for file in (f / PLOTS).glob("*.png")} for f in (folder, published)
        )
        gone = [f"{name} is no longer drawn" for name in sorted(kept - drawn)]
        yield from (_against(folder / PLOTS / n, published / PLOTS / n) for n in sorted(drawn))
        yield agreement(str(folder / PLOTS), published / PLOTS, gone)
