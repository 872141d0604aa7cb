"""What the rules ask of the config: each data set's settings, files and needs."""

import hashlib
import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from headroom.core.errors import InputError
from headroom.core.locate import expand
from headroom.settings.compared import compared
from headroom.settings.load import ROLES, dataset_settings, listed_machines, load, presets
from headroom.settings.needs import Needs, telemetry_needs

# Smaller telemetry files of a source share one job, since a job costs more than they do.
OWN_JOB_BYTES = 1 << 23
BUNDLED = (
    *("results/sample-fleet/raw/sacct.txt", "results/sample-fleet/raw/ldms.tar.gz"),
    *("results/sample-campaign/raw/logs.tar.gz", "results/measured/raw/collected.tar.gz"),
)
COLLECTED = re.compile(r"results/[\w.-]+/raw/collected\.tar\.gz")


@dataclass(frozen=True)
class Batch:
    """Telemetry files that one job reads."""

    source: dict[str, Any]
    files: list[str]

    @cached_property
    def needs(self) -> Needs:
        return telemetry_needs(self.files, self.source.get("include"))


class Study:
    """The checked config. Presets that it does not list can still be asked for as targets."""

    def __init__(self, config: Mapping[str, Any], file: str) -> None:
        self.settings = load(config, file)
        self.listed = [dataset["name"] for dataset in self.settings["datasets"]]
        for dataset in self.settings["datasets"]:
            if dataset["kind"] == "fleet" and not (dataset["jobs"] or dataset["telemetry"]):
                place = f"{file}, data set {dataset['name']}"
                raise InputError(place, "has no files", "Add `jobs`, `telemetry` or both")
        self.datasets = {
            name: dataset_settings(entry, f"config/datasets/{name}.yaml")
            for name, entry in presets().items()
            if name not in self.listed
        } | {dataset["name"]: dataset for dataset in self.settings["datasets"]}
        self._downloads = {
            f"downloads/{name}.tar.gz" for name, d in self.datasets.items() if "origin" in d
        }
        self._files: dict[str, list[str]] = {}
        self._batches: dict[str, dict[str, Batch]] = {}
        self.compared = {name: compared(name, self.datasets) for name in self.datasets}

    def __getitem__(self, name: str) -> dict[str, Any]:
        return self.datasets[name]

    def pattern(self, kind: str | None = None) -> str:
        """A regular expression for the names of the data sets, or of those of one kind."""
        names = [name for name, d in self.datasets.items() if kind in (None, d["kind"])]
        return "|".join(map(re.escape, names))

    def pick(self, name: str, *keys: str) -> dict[str, Any]:
        """Just those settings, so that a change to another reruns nothing."""
        return {key: self[name].get(key) for key in keys}

    def job_settings(self, name: str) -> dict[str, Any]:
        """What reading the job records needs."""
        keys = ("jobs", "devices", "qos", "applications", "pseudonymise", "pseudonym_key")
        settings = self.pick(name, *keys, self._jobs_role(name))
        return settings | {"exclude": self[name]["notices"]["exclude"]}

    def job_files(self, name: str) -> list[str]:
        return self.files(name, self._jobs_role(name), "devices")

    def _jobs_role(self, name: str) -> str:
        """Without job records, the jobs come from the telemetry."""
        return "jobs" if self[name]["jobs"] else "telemetry"

    def tasks(self, name: str) -> list[str]:
        return [task["name"] for task in self[name]["tasks"]]

    def task(self, name: str, task: str, without: Iterable[str] = ()) -> dict[str, Any]:
        settings = self[name]["tasks"][self.tasks(name).index(task)]
        settings = settings | {"machines": self.machines(name)}
        return {key: value for key, value in settings.items() if key not in without}

    def machines(self, name: str) -> dict[str, dict[str, float]]:
        """The hardware tables, with the data set's own entries laid over them field by field."""
        listed, own = listed_machines(), self[name].get("machines", {})
        return {key: listed.get(key, {}) | own.get(key, {}) for key in listed | own}

    def _is_made(self, path: str) -> bool:
        """Whether a rule makes the file: it need not exist yet, and its time says nothing."""
        is_collected = bool(self.settings["collect"] and COLLECTED.fullmatch(path))
        return path in BUNDLED or path in self._downloads or is_collected

    def is_awaited(self, name: str) -> bool:
        """Whether a run has yet to make or fetch some of the data set's files."""
        paths = (source["path"] for role in ROLES for source in self[name].get(role, []))
        return any(self._is_made(path) and not Path(path).exists() for path in paths)

    def _expand(self, path: str) -> list[str]:
        if path not in self._files:
            self._files[path] = [path] if self._is_made(path) else expand(path)
        return self._files[path]

    def files(self, name: str, *roles: str) -> list[str]:
        sources = (source for role in roles for source in self[name][role])
        return sorted({file for source in sources for file in self._expand(source["path"])})

    def check_paths(self) -> None:
        """Refuse a `path` that matches nothing now, before any job starts."""
        for name in self.listed:
            self.files(name, *(role for role in ROLES if role in self[name]))

    def stamp(self, files: Iterable[str]) -> str:
        """Changes with any file's size or time, even to an older one, which Snakemake misses."""
        found = ((file, Path(file).stat()) for file in files if not self._is_made(file))
        stamps = [(file, status.st_size, status.st_mtime_ns) for file, status in found]
        return hashlib.sha256(json.dumps(stamps).encode()).hexdigest()

    def batches(self, name: str) -> dict[str, Batch]:
        """The telemetry files by job, under names that stay when files are added."""
        if name in self._batches:  # Each job asks, and a year has hundreds of files.
            return self._batches[name]
        batches: dict[str, Batch] = {}
        for number, source in enumerate(self[name]["telemetry"], 1):
            for file in self._expand(source["path"]):
                alone = self._is_made(file) or Path(file).stat().st_size >= OWN_JOB_BYTES
                label = hashlib.sha256(file.encode()).hexdigest()[:10] if alone else "small"
                batches.setdefault(f"{number}-{label}", Batch(source, [])).files.append(file)
        return self._batches.setdefault(name, batches)

    def survey_needs(self, name: str) -> Needs:
        """What finding the jobs in all the telemetry needs, where there are no job records."""
        each = [batch.needs for batch in self.batches(name).values()]
        return Needs(max(n.megabytes for n in each), sum(n.minutes for n in each))

    def memory_mb(self, needed: float, attempt: int) -> int:
        """What to ask Slurm for: twice as much on each retry."""
        return round(needed * self.settings["memory_scale"] * 2 ** (attempt - 1))
