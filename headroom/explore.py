"""For notebooks: results as data frames, and a fleet's figures drawn afresh."""

from functools import cached_property, partial
from pathlib import Path
from typing import Any

import pandas as pd

from headroom.io.csv import read_csv
from headroom.io.errors import InputError
from headroom.io.files import PathLike, read_parquet
from headroom.io.results import read_result
from headroom.present.figures import imbalance
from headroom.present.figures.figure import Draw, Drawing, finished
from headroom.present.figures.utilisation import utilisation
from headroom.present.report.results import Results
from headroom.schema.tables import all_tables, tables_of
from headroom.settings.base import nearest

__all__ = ["fleet_figures", "load"]

KINDS = ("fleet", "campaign")
PAPER = "paper"


def _files(folder: Path) -> dict[str, list[Path]]:
    """Each table that the folder has: its file, or until that is built, those of single tasks."""
    found = {
        name: [*folder.glob(f"tables/{name}.csv")] or sorted(folder.glob(f"tasks/*/{name}.csv"))
        for name in all_tables()
    }
    return {name: files for name, files in found.items() if files}


class DataSet(Results):
    """What there is of one data set's results: all, the published ones, or those built so far."""

    def __init__(self, folder: Path) -> None:
        self._files = _files(folder)
        if (folder / "provenance.json").exists():
            super().__init__(folder)
        else:
            self.folder, self.name = folder, folder.resolve().name
            heads = (pd.read_csv(files[0], nrows=1) for files in self._files.values())
            self.synthetic = any("synthetic" in head for head in heads)
            fitting = [k for k in KINDS if set(self._files) <= {t.name for t in tables_of(k)}]
            self.kind = fitting[0] if len(fitting) == 1 else "data set"
        self.tables = list(self._files)

    @cached_property
    def settings(self) -> dict[str, Any]:  # type: ignore[override]
        """Only reached without provenance.json, which otherwise sets it."""
        fix = "The settings are in that file, which a whole run writes and `publish` leaves out"
        raise InputError(str(self.folder), "has no provenance.json", fix)

    def __getitem__(self, table: str) -> pd.DataFrame:
        if table in self._files:
            return pd.concat(map(read_result, self._files[table]), ignore_index=True)
        fix = nearest(table, self.tables)
        if table in {
            one.name for kind in KINDS if self.kind in (kind, "data set") for one in tables_of(kind)
        }:
            fix = f"Build it with the target results/{self.name}/tables/{table}.csv"
        raise InputError(str(self.folder), f"has no table `{table}`", fix)


class Paper:
    """The tables over all data sets, in `results/paper`."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.tables = folder, sorted(file.stem for file in folder.glob("*.csv"))

    def __getitem__(self, table: str) -> pd.DataFrame:
        if table not in self.tables:
            fix = nearest(table, self.tables)
            raise InputError(str(self.folder), f"has no table `{table}`", fix)
        return read_csv(self.folder / f"{table}.csv", ["dataset", "task"])

    def __repr__(self) -> str:
        return f"<paper: {', '.join(self.tables)}>"


def _opened(folder: Path) -> DataSet | Paper | None:
    if _files(folder) or (folder / "provenance.json").exists():
        return DataSet(folder)
    return Paper(folder) if folder.resolve().name == PAPER and any(folder.glob("*.csv")) else None


def load(folder: PathLike) -> Any:
    """The results in `results/<dataset>` or `results/paper`, to index with a table's name.

    The folder may be a published one, or partly built. For `results` or `results/published` it
    gives a dict of those by name: `load("results/published")["spechpc"]["accuracy"]`.
    """
    folder = Path(folder)
    below = {one.name: _opened(one) for one in sorted(folder.glob("*/"))}
    if found := _opened(folder) or {name: one for name, one in below.items() if one}:
        return found
    problem = "holds no table of results" if folder.is_dir() else "is no folder"
    fix = "Give a folder such as results/sample-fleet or results/published"
    raise InputError(str(folder), problem, fix)


def fleet_figures(results: Results) -> dict[str, Drawing]:
    """The figures of utilisation and imbalance by name, each with a `figure` and a `caption`."""
    if results.kind == "campaign":
        raise InputError(str(results.folder), "holds a campaign", "Load the results of a fleet")
    jobs = read_parquet(results.path("work/imbalance_by_job.parquet"))
    summary, tests = results["imbalance_summary"], results["imbalance_tests"]

    def drawn(draw: Draw, *tables: pd.DataFrame) -> Drawing:
        return finished(partial(draw, results.name, *tables), results.synthetic)

    return {
        "utilisation": drawn(
            utilisation, results["utilisation_distribution"], results["utilisation"]
        ),
        "imbalance-temporal": drawn(imbalance.temporal, jobs, summary),
        "imbalance-spatial": drawn(imbalance.spatial, jobs, summary, tests),
        "imbalance-correlation": drawn(imbalance.correlation, results["imbalance_correlation"]),
    }
