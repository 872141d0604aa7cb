"""The two kinds of data set: a fleet and a campaign."""

import re
from functools import cache
from typing import ClassVar, Literal, Self

import yaml
from pydantic import model_validator

from headroom.io.paths import HARDWARE
from headroom.settings.base import (
    AtLeastOne,
    Choice,
    Many,
    Name,
    Settings,
    mistake,
    refuse_repeats,
)
from headroom.settings.diagnosis import Diagnosis
from headroom.settings.estimators import own_code
from headroom.settings.fetch import Fetch
from headroom.settings.fleet import Dashboard, Features, Gpu, Notices, Waste
from headroom.settings.machine import Machine
from headroom.settings.origin import Origin
from headroom.settings.source import (
    DeviceSource,
    JobSource,
    Pattern,
    RunSource,
    Source,
    TelemetrySource,
    TheirColumn,
    Zone,
)
from headroom.settings.task import Rung, Task
from headroom.settings.usage import Capacity, Energy, Monthly

GPU_LOAD = Task(
    name="gpu-load",
    target=["sm_occupancy_mean", "power_w_mean"],
    optional=True,
    seeds=3,
    max_training_rows=5000,
    ladder=[
        Rung(name="utilisation", features=["gpu_util_*"]),
        Rung(name="power_memory", features=["power_w_*", "gpu_mem_util_*", "mem_copy_util_*"]),
        Rung(
            name="full",
            features=["gr_engine_active_*", "tensor_active_*", "dram_active_*", "pcie_*"],
        ),
    ],
)


@cache
def listed_machines() -> dict[str, dict[str, float]]:
    texts = [(HARDWARE / name).read_bytes() for name in ("cpus.yaml", "gpu-clocks.yaml")]
    return {name: facts for text in texts for name, facts in yaml.safe_load(text).items()}


class Dataset(Settings):
    """What both kinds have. `ROLES` are the keys that list sources."""

    ROLES: ClassVar[tuple[str, ...]]

    name: Name
    """Letters, digits, `-`, `_` and `.`; it becomes a folder's name."""
    kind: str
    description: str | None = None
    """What the data is, and whom to credit."""
    synthetic: bool = False
    """Marks every table, figure and caption as synthetic."""
    origin: Origin | None = None
    """Where to fetch a public data set."""
    diagnosis: Diagnosis = Diagnosis()
    """Rooflines, the classifier and advice."""
    tasks: Many[Task] = []
    """What to predict."""

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        if self.name == "published":
            raise mistake("results/published is the committed snapshot", "Use another name")
        refuse_repeats((task.name for task in self.tasks), "tasks")
        return self

    def sources(self, *roles: str) -> list[Source]:
        """The sources under these keys, or all."""
        return [source for role in roles or self.ROLES for source in getattr(self, role)]

    @property
    def hardware(self) -> dict[str, Machine]:
        """The machines of config/hardware/, with the data set's own laid over them by field."""
        listed = listed_machines()
        own = {name: one.model_dump() for name, one in getattr(self, "machines", {}).items()}
        return {name: Machine(**listed.get(name, {}) | own.get(name, {})) for name in listed | own}

    @property
    def task_names(self) -> list[str]:
        return [task.name for task in self.tasks]

    def task(self, name: str) -> Task:
        """The task, told of the machines, and of edits to the user's own models."""
        task = next(t for t in self.tasks if t.name == name)
        return task.replace(machines=self.hardware, own_code=own_code(task.models))


class Fleet(Dataset, title="A fleet"):
    """Jobs of a cluster, with or without GPU telemetry."""

    ROLES = ("jobs", "telemetry", "devices")

    kind: Choice[Literal["fleet"]]
    """The kind of data set."""
    timezone: Zone | None = None
    """For times written without a zone; it also sets the borders of days and weeks. Without it UTC
    is used, and the audit counts the times that this affected."""
    jobs: Many[JobSource] = []
    """Job records. Without any, the jobs are those that the telemetry names."""
    telemetry: Many[TelemetrySource] = []
    """GPU samples."""
    devices: Many[DeviceSource] = []
    """Device maps, which say who held which GPU of a shared node, and inventories of the GPUs."""
    fetch: Many[Fetch] = []
    """Where `headroom fetch` gets new days: an entry for each folder."""
    qos: Many[str] | None = None
    """Keep only the jobs of these QOS."""
    applications: dict[str, Pattern] = {}
    """Each application's name, with a regular expression to search job names for; the first match
    wins. An `application` column comes before it, and other jobs are grouped by user."""
    gpu_model: str | None = None
    """The model of GPUs that neither the job record nor the telemetry names."""
    gpus: dict[str, Gpu] = {}
    """Additions to `config/hardware/gpus.yaml`, or overrides, by your site's name for the model or
    the table's. Each has `rgu`; or `fp32_tflops`, `fp16_tflops` and `memory_gb`; or `same_as`."""
    features: Features = Features()
    """How each series becomes features."""
    keep_samples: bool = True
    """Whether the samples stay in `results/` once their days are computed. Without them every table
    and page is the same, but a day that is computed again has its exports read again."""
    waste: Waste = Waste()
    """How allocation is split into used and wasted."""
    notices: Notices = Notices()
    """Drafts for users with recoverable hours, or two weeks running under the threshold."""
    pseudonymise: bool = False
    """Replaces users, accounts and job names with keyed pseudonyms in every output."""
    pseudonym_key: str = "pseudonyms.key"
    """The file with the secret. The default one is made on first use; keep it to keep the
    pseudonyms, and never share it with the results."""
    dashboard: Dashboard = Dashboard()
    """What the dashboard holds."""
    capacity: Capacity = Capacity()
    """What the site has, for the shares of capacity in `usage` and on the monthly page."""
    energy: Energy = Energy()
    """What turns the GPUs' energy into cost and carbon there."""
    monthly: Monthly = Monthly()
    """What the monthly page shows."""
    tasks: Many[Task] = [GPU_LOAD]
    """What to predict. The default, `gpu-load`, predicts SM occupancy, or power where there is
    none, from job metadata, then utilisation, then power and memory, then DCGM's default profiling
    fields."""

    @model_validator(mode="after")
    def _no_real_name_in_a_filter(self) -> Self:
        """It could match no job, and the task's title and note would repeat it."""
        for task in self.tasks if self.pseudonymise else ():
            for conditions in (task.where, task.train, task.test):
                for column in conditions.keys() & {"user", "account", "name"}:
                    given = conditions[column]
                    names = given if isinstance(given, list) else [given]
                    if not all(re.fullmatch(r"[a-z]+-[0-9a-f]{12}", str(name)) for name in names):
                        problem = f"the task {task.name} filters on a real {column}"
                        raise mistake(
                            problem, "With `pseudonymise`, give its pseudonym in jobs.csv"
                        )
        return self

    @model_validator(mode="after")
    def _one_currency(self) -> Self:
        if self.dashboard.currency and self.waste.has_own_price and not self.waste.currency:
            vars(self)["waste"] = self.waste.replace(currency=self.dashboard.currency)
        return self

    @property
    def zone(self) -> str:
        return self.timezone or "UTC"

    def with_zone(self, timezone: str | None) -> Self:
        """The fleet in this time zone, which its sources inherit."""
        sources = {
            role: [source.replace(site_timezone=timezone) for source in self.sources(role)]
            for role in self.ROLES
        }
        return self.replace(timezone=timezone, **sources)


class Campaign(Dataset, title="A campaign"):
    """Timed runs of applications, with or without hardware counters."""

    ROLES = ("runs",)

    kind: Choice[Literal["campaign"]]
    """The kind of data set."""
    runs: AtLeastOne[RunSource]
    """Counter logs, or tables of executions."""
    axes: Many[str] | None = None
    """The columns that tell an application's configurations apart. By default, those present of
    `size`, `cores` and `threads`, any others that collected logs name, and `ranks`, `nodes` or
    `gpus` if they tell runs apart that the rest do not."""
    runtime_sets: Many[str] | None = None
    """The counter sets whose runs give the runtimes. By default, all."""
    machines: dict[str, Machine] = {}
    """Machines by name: additions to `config/hardware/cpus.yaml` and `gpu-clocks.yaml`, or changes
    to single fields."""

    @property
    def column_maps(self) -> list[dict[str, str | TheirColumn]]:
        """The `columns` of those sources that have any."""
        return [source.columns for source in self.runs if source.columns]
