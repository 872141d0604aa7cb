"""A few rows of a fleet's results. Parsing the whole tables of a large site would take seconds."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from headroom.io.errors import InputError
from headroom.io.files import open_parquet, read_json
from headroom.io.tables import read_table
from headroom.io.zone import local_zone
from headroom.schema.tables import all_tables
from headroom.schema.words import printable

if TYPE_CHECKING:
    from headroom.settings.dataset import Fleet

# What is shown of each GPU.
OF_A_GPU = {
    "gpu_util__mean": "utilisation {:.0%}",
    "gr_engine_active__mean": "engine activity {:.0%}",
    "sm_occupancy__mean": "SM occupancy {:.0%}",
    "gpu_mem_util__maximum": "peak memory {:.0%}",
    "power_w__mean": "{:,.0f} W",
}
TASK = r"[_+].*"


def records_with(content: bytes, pattern: bytes) -> bytes:
    """The header of a CSV file, and the records in which the pattern's matches end."""
    done = content.find(b"\n") + 1
    kept, search = [content[:done]], re.compile(pattern).search
    while found := search(content, done - 1):
        start = max(content.rfind(b"\n", 0, found.end() - 1) + 1, done)
        # A line break after an odd number of quotes is inside a cell.
        inside = content.count(b'"', done, start) % 2
        while inside:
            before = content.rfind(b"\n", 0, start - 1) + 1
            inside, start = (inside + content.count(b'"', before, start)) % 2, before
        done = start
        while done < len(content) and (done == start or content.count(b'"', start, done) % 2):
            done = content.find(b"\n", done) + 1 or len(content)
        kept.append(content[start:done])
    return b"".join(kept)


def as_times(cells: pd.Series) -> pd.Series:
    return pd.to_datetime(cells, utc=True, format="ISO8601").dt.as_unit("ms")


@dataclass(frozen=True)
class Site:
    """The folder of a run, and what the user narrows it to."""

    directory: Path
    config: Path
    dataset: str | None = None
    cluster: str | None = None

    @cached_property
    def fleets(self) -> list["Fleet"]:
        """Those of the config, if there is one. Checking it takes a third of a second."""
        if not self.config.exists():
            return []
        from headroom.settings.config import load
        from headroom.settings.dataset import Fleet
        from headroom.settings.file import read_config

        datasets = load(read_config(self.config), str(self.config)).datasets
        return [d for d in datasets if isinstance(d, Fleet) and self.dataset in (None, d.name)]

    @cached_property
    def results(self) -> list["Results"]:
        files = sorted((self.directory / "results").glob("*/tables/jobs.csv"))
        return [Results(self, f.parents[1]) for f in files if self.dataset in (None, f.parts[-3])]

    def refuse_unknown_cluster(self) -> None:
        if self.cluster is None or not self.results:
            return
        clusters = {name for own in self.results for name in own.clusters.index} - {""}
        if self.cluster not in clusters:
            named = printable(", ".join(sorted(clusters)))
            fix = f"Use one of {named}" if clusters else "No job names one, so leave out --cluster"
            raise self.lacks(f"cluster {self.cluster}", fix)

    def lacks(self, what: str, fix: str) -> InputError:
        if not self.results:
            location = str(self.directory / "results" / (self.dataset or ""))
            fix = "Run the workflow first, or name its folder with --directory"
            return InputError(location, "holds no fleet's tables/jobs.csv", fix)
        files = ", ".join(str(own.file("jobs")) for own in self.results)
        return InputError(files, f"has no {printable(what)}", fix)


@dataclass(frozen=True)
class Results:
    """One fleet's."""

    site: Site
    folder: Path

    @property
    def name(self) -> str:
        return self.folder.name

    def file(self, table: str) -> Path:
        return self.folder / "tables" / f"{table}.csv"

    @property
    def fleet(self) -> "Fleet | None":
        return next((fleet for fleet in self.site.fleets if fleet.name == self.name), None)

    @cached_property
    def settings(self) -> dict[str, Any]:
        """Those that made the results, or the config's where only some tables were built."""
        if (file := self.folder / "provenance.json").exists():
            return read_json(file)["config"]
        return self.fleet.model_dump() if self.fleet else {}

    @property
    def zone(self) -> str:
        """For showing times."""
        return self.settings.get("timezone") or local_zone()

    @property
    def zone_of_periods(self) -> str:
        """Where the tables' days and weeks begin."""
        return self.settings.get("timezone") or "UTC"

    def rows(self, table: str, column: str, value: str, tasks: bool = False) -> pd.DataFrame | None:
        """Those with this value, and if asked those of its `tasks`. None without the table."""
        if not (file := self.file(table)).exists():
            return None
        content = file.read_bytes()
        if re.fullmatch(r"\w[\w.@+-]*", value):  # Any other may be quoted or escaped.
            before = "\n" if content.startswith(f"{column},".encode()) else ","
            content = records_with(content, f"{before}{re.escape(value)}(?=[,_+\r\n])".encode())
        rows = read_table(all_tables()[table], file, content)
        chosen = rows[column] == value
        if tasks:
            chosen |= rows[column].str.replace(TASK, "", regex=True) == value
        if self.site.cluster is not None and "cluster" in rows:
            chosen &= rows["cluster"] == self.site.cluster
        rows = rows[chosen]
        return rows.assign(
            **{n: as_times(rows[n]) for n in ("submit", "start", "end") if n in rows}
        )

    def column(self, *names: str) -> pd.DataFrame:
        """These columns of all the jobs, as text."""
        from pyarrow import csv

        kinds = csv.ConvertOptions(
            include_columns=names, column_types=dict.fromkeys(names, "string"), null_values=[]
        )
        lines = csv.ParseOptions(newlines_in_values=True)
        return csv.read_csv(self.file("jobs"), None, lines, kinds).to_pandas()

    @cached_property
    def clusters(self) -> pd.Series:
        """For each, whether any of its jobs has a sign of a GPU."""
        jobs = self.column("cluster", "gpus", "gpu_util_max")
        signs = ~jobs["gpus"].isin(["", "0"]) | (jobs["gpu_util_max"] != "")
        return signs.groupby(jobs["cluster"]).any()

    def jobs(self, column: str, value: str, tasks: bool = False) -> pd.DataFrame:
        """With `cpu_only`, which also holds on a cluster whose records name no GPU at all."""
        jobs = self.rows("jobs", column, value, tasks)
        assert jobs is not None
        cpu_only = jobs["gpus"] == 0
        if jobs["gpus"].isna().any():
            cpu_only |= jobs["cluster"].fillna("").isin(self.clusters.index[~self.clusters])
        return jobs.assign(cpu_only=cpu_only)

    def gpus(self, job_ids: Collection[str]) -> pd.DataFrame | None:
        """A row for each measured GPU of these jobs."""
        if not (path := self.folder / "features.parquet").exists():
            return None
        with open_parquet(path) as file:
            wanted = ("job_id", "start", "cluster", "node", "gpu", *OF_A_GPU)
            names = [name for name in wanted if name in file.schema_arrow.names]
            chosen = file.read(["job_id"]).to_pandas()["job_id"].isin(job_ids).to_numpy()
            groups, first = [], 0
            for number in range(file.num_row_groups):
                count = file.metadata.row_group(number).num_rows
                groups += [number] if chosen[first : first + count].any() else []
                first += count
            rows = file.read_row_groups(groups, names).to_pandas()
        return rows[rows["job_id"].isin(job_ids)]
