"""The inputs and params that rules look up in the config. Most take a job's `wildcards`."""

import hashlib
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from headroom.io.paths import PUBLISHED
from headroom.readers.cost import Needs, telemetry_needs
from headroom.schema.tables import all_tables
from headroom.settings import outputs
from headroom.settings.dataset import Campaign, Fleet
from headroom.settings.source import Source
from headroom.settings.study import Study

# Smaller telemetry files of a source share one job, since a job costs more than they do.
OWN_JOB_BYTES = 1 << 23
# The stages that leave a part of the audit.
AUDITS = {
    "fleet": ("jobs", "samples", "fleet", "roofline", "advice"),
    "campaign": ("runs", "configurations", "roofline"),
}
Files = Callable[[Any], list[str]]
# Snakemake reruns a job when the text of a param changes, but looks only at built-in types. So
# typed settings come inside a dict, which holds the arguments of the script's function.
Arguments = dict[str, object]


@dataclass(frozen=True)
class Batch:
    """Telemetry files that one job reads."""

    source: Source
    files: list[str]

    @cached_property
    def needs(self) -> Needs:
        return telemetry_needs(self.files, self.source.include)


def as_inputs(files: Iterable[str]) -> list[str]:
    """Snakemake takes braces in an input for a wildcard, and has no way to escape them.

    Such a file is left out. Its step still finds it in the config, and its stamp reruns that step.
    """
    return [file for file in files if "{" not in file]


def existing(files: Iterable[str | Path]) -> list[str]:
    """Of published files. A placeholder has none, and the step tells it from one that should."""
    return [str(file) for file in files if Path(file).exists()]


class Lookups:
    def __init__(self, study: Study, checkpoints: Any = None) -> None:
        self.study, self._checkpoints = study, checkpoints
        self._batches: dict[str, dict[str, Batch]] = {}

    def datasets(self, kind: str | None = None) -> str:
        """A regular expression for the names of the data sets, or of those of one kind."""
        names = [name for name, d in self.study.datasets.items() if kind in (None, d.kind)]
        return "|".join(map(re.escape, names))

    def settings(self, *keys: str) -> Callable[[Any], Arguments]:
        """The data set with only these keys. Its `machines` include the hardware tables'."""

        def arguments(wildcards: Any) -> Arguments:
            dataset = self.study[wildcards.dataset]
            if "machines" in keys:
                dataset = dataset.replace(machines=dataset.hardware)
            return {"dataset": dataset.with_only(*keys)}

        return arguments

    def job_sources(self, wildcards: Any) -> list[str]:
        """Without job records, the jobs come from the telemetry."""
        fleet = self.study.fleet(wildcards.dataset)
        return self.study.files([*(fleet.jobs or fleet.telemetry), *fleet.devices])

    def job_inputs(self, wildcards: Any) -> list[str]:
        files, has_records = self.job_sources(wildcards), self.study.fleet(wildcards.dataset).jobs
        return as_inputs(files) if has_records else self._newest(files)

    def batch_inputs(self, wildcards: Any) -> list[str]:
        return self._newest(self.batch(wildcards).files)

    def _newest(self, files: Iterable[str]) -> list[str]:
        """The files that rules make, and the newest of the others, which may be thousands.

        Snakemake spends a millisecond on each input, and the rule's stamp covers them all.
        """
        named = as_inputs(files)
        own = [file for file in named if not self.study.is_made(file)]
        newest = sorted(own, key=lambda file: Path(file).stat().st_mtime_ns)[-1:]
        return [*filter(self.study.is_made, named), *newest]

    def samples_with_jobs(self, wildcards: Any) -> list[str]:
        """Without job records, storing the samples also finds when each job ran."""
        manifests = self.for_batches("results/{dataset}/work/samples/{batch}/manifest.json")
        return [] if self.study.fleet(wildcards.dataset).jobs else manifests(wildcards)

    def job_settings(self, wildcards: Any) -> Arguments:
        keys = ["jobs", "devices", "qos", "applications", "notices.exclude"]
        keys += ["pseudonymise", "pseudonym_key", "synthetic"]
        keys += [] if self.study.fleet(wildcards.dataset).jobs else ["telemetry"]
        return self.settings(*keys)(wildcards)

    def run_sources(self, wildcards: Any) -> list[str]:
        return self.study.files(self.study[wildcards.dataset].sources())

    def pseudonym_key(self, wildcards: Any) -> list[str]:
        fleet = self.study.fleet(wildcards.dataset)
        return as_inputs([fleet.pseudonym_key]) if fleet.pseudonymise else []

    def pseudonym_inputs(self, wildcards: Any) -> list[str]:
        """What it takes to find real names in a text: the pseudonymised jobs, and the key."""
        dataset = self.study[wildcards.dataset]
        if not (isinstance(dataset, Fleet) and dataset.pseudonymise):
            return []
        return [f"results/{dataset.name}/work/records.parquet", *self.pseudonym_key(wildcards)]

    def pseudonym_settings(self, wildcards: Any) -> Arguments:
        on = self.pseudonym_inputs(wildcards)
        return {"key": self.study.fleet(wildcards.dataset).pseudonym_key if on else None}

    def batches(self, name: str) -> dict[str, Batch]:
        """The telemetry files by job, under names that stay when files are added."""
        if name not in self._batches:  # Each job asks, and a year has hundreds of files.
            batches = self._batches[name] = {}
            for number, source in enumerate(getattr(self.study[name], "telemetry", ()), 1):
                for file in self.study.files([source]):
                    alone = self.study.is_made(file) or Path(file).stat().st_size >= OWN_JOB_BYTES
                    label = hashlib.sha256(file.encode()).hexdigest()[:10] if alone else "small"
                    batches.setdefault(f"{number}-{label}", Batch(source, [])).files.append(file)
        return self._batches[name]

    def batch(self, wildcards: Any) -> Batch:
        return self.batches(wildcards.dataset)[wildcards.batch]

    def batch_settings(self, wildcards: Any) -> Arguments:
        batch, fleet = self.batch(wildcards), self.study.fleet(wildcards.dataset)
        settings = {"source": batch.source, "files": batch.files, "zone": fleet.zone}
        return settings | {"implies_jobs": not fleet.jobs}

    def for_batches(self, path: str) -> Files:
        return lambda w: [path.format(dataset=w.dataset, batch=b) for b in self.batches(w.dataset)]

    def for_tasks(self, path: str) -> Files:
        return lambda w: [path.format(**w, task=task) for task in self.study[w.dataset].task_names]

    def for_kind(self, kind: str, *paths: str) -> Files:
        """These files for a data set of that kind, and none for the other."""
        return lambda w: [path.format(**w) for path in paths if self.study[w.dataset].kind == kind]

    def _plan(self, wildcards: Any) -> Path:
        return Path(self._checkpoints.plan_days.get(dataset=wildcards.dataset).output.plan)

    def restored(self, wildcards: Any) -> list[str]:
        """A mark for each batch whose deleted samples the plan needs."""
        plan = self._plan(wildcards)
        lacking = sorted(plan.glob("lacking/*.json"))
        return [str(plan.with_name("restored") / batch.stem) for batch in lacking]

    def large_days(self, wildcards: Any) -> list[str]:
        """The folder of each that the plan found missing, once their samples are all there."""
        plan = self._plan(wildcards)
        if self.restored(wildcards):
            self._checkpoints.samples_restored.get(dataset=wildcards.dataset)
        listed = plan / "large.txt"  # A plan of an earlier release lacks it, and is made again.
        names = listed.read_text().split() if listed.exists() else []
        return [str(plan.with_name("days") / name) for name in names]

    def task(self, wildcards: Any) -> Arguments:
        return {"task": self.study[wildcards.dataset].task(wildcards.task).without_labels()}

    def labelled_task(self, wildcards: Any) -> Arguments:
        return {"task": self.study[wildcards.dataset].task(wildcards.task)}

    def fitted_task(self, wildcards: Any) -> Arguments:
        return {"task": self.study[wildcards.dataset].task(wildcards.task).for_fitting()}

    def fitted_tasks(self, wildcards: Any) -> Arguments:
        dataset = self.study[wildcards.dataset]
        return {"tasks": [dataset.task(name).for_fitting() for name in dataset.task_names]}

    def stored_task(self, wildcards: Any) -> Arguments:
        dataset = self.study[wildcards.dataset]
        sets = dataset.runtime_sets if isinstance(dataset, Campaign) else None
        maps = dataset.column_maps if isinstance(dataset, Campaign) else []
        return self.fitted_task(wildcards) | {"runtime_sets": sets, "column_maps": maps}

    def compared(self, path: str) -> Files:
        """A file of each task that has a `compare_with`, each followed by the other task's."""
        return lambda w: [
            path.format(dataset=dataset, task=task)
            for own, other in self.study.compared[w.dataset].items()
            for dataset, task in ((w.dataset, own), other)
        ]

    def compared_tasks(self, wildcards: Any) -> Arguments:
        dataset, pairs = self.study[wildcards.dataset], self.study.compared[wildcards.dataset]
        return {
            "others": [("/".join(other), dataset.task(own).seed) for own, other in pairs.items()]
        }

    def task_tables(self) -> str:
        """A regular expression for the names of the tables that each task has."""
        return "|".join(table.name for table in all_tables().values() if table.per_task)

    def later_tests(self, wildcards: Any) -> list[str]:
        """What comparisons.csv gathers beside each task's own. Holm never reaches across these."""
        if wildcards.table != "comparisons":
            return []
        work = "results/{dataset}/work"
        lookups = (
            self.for_kind("fleet", work + "/imbalance/comparisons.csv"),
            self.for_tasks("results/{dataset}/tasks/{task}/learning_curve_tests.csv"),
            self.for_kind("campaign", work + "/machines/comparisons.csv"),
            self.for_kind("campaign", work + "/campaigns/comparisons.csv"),
        )
        return [file for lookup in lookups for file in lookup(wildcards)]

    def audits(self, wildcards: Any) -> list[str]:
        stages = AUDITS[self.study[wildcards.dataset].kind]
        return [f"results/{wildcards.dataset}/work/audit/{stage}.parquet" for stage in stages]

    def figures(self, path: str) -> Files:
        def files(w: Any) -> list[str]:
            names = outputs.figures(self.study[w.dataset].kind, self.study[w.dataset].task_names)
            return [path.format(dataset=w.dataset, figure=name) for name in names]

        return files

    def user_pages(self, wildcards: Any) -> list[str]:
        asked = self.study.fleet(wildcards.dataset).dashboard.user_pages
        return [f"results/{wildcards.dataset}/dashboards"] if asked else []

    def deliverables(self) -> list[str]:
        listed = self.study.config.datasets
        return [f"results/{d.name}/{file}" for d in listed for file in outputs.deliverables(d)]

    def snapshot(self, folder: str | Path) -> Files:
        """The data set's files that may be published, under `results` or the snapshot's folder."""
        return lambda w: [
            f"{folder}/{w.dataset}/{f}" for f in outputs.published(self.study[w.dataset])
        ]

    def published_version(self, wildcards: Any) -> Path:
        """A task's own table is published as its rows in the table of all tasks."""
        file = Path(wildcards.file)
        file = Path("tables", file.name) if file.parts[0] == "tasks" else file
        return PUBLISHED / wildcards.dataset / file
