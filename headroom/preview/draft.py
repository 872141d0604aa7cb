"""The commented config that `headroom init` writes."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from headroom.fetch.folder import FILES
from headroom.preview.inventory import Found
from headroom.preview.name_patterns import for_run_logs
from headroom.preview.run_tables import UNKNOWN, varied_axes
from headroom.readers.columns import SECONDS
from headroom.schema.parallelism import PARALLEL_AXES
from headroom.schema.words import plural, printable
from headroom.settings.fetch import Fetch


def _flow(value: Any) -> str:
    """A value on one line, quoted wherever YAML needs it."""
    style = '"' if isinstance(value, str) and not value.isprintable() else None
    text = yaml.safe_dump(
        [value],
        default_flow_style=True,
        default_style=style,
        sort_keys=False,
        allow_unicode=True,
        width=math.inf,
    )
    return text.strip()[1:-1]


def _comment(text: str) -> str:
    return f"# {printable(text)}"


@dataclass
class Draft:
    """What is known so far. `patterns` has those that were found for GPU logs, by path."""

    name: str
    sources: list[Found]
    timezone: str | None = None
    waste_metric: str | None = None
    gpu_model: str | None = None
    patterns: dict[str, str] = field(default_factory=dict)
    lacks_occupancy: bool = False
    left_out: list[str] = field(default_factory=list)
    fetch: list[Fetch] = field(default_factory=list)

    def of(self, *roles: str) -> list[Found]:
        return [found for found in self.sources if found.kind.role in roles]

    def _source(self, found: Found) -> Iterator[str]:
        kind = found.kind
        what = "profilers' logs" if kind.is_log else kind.format.name
        yield f"- path: {_flow(found.path)}  # {what}, {plural(len(found.files), 'file')} so far"
        if not kind.is_log:
            yield f"  format: {kind.format.name}"
        if kind.include:
            yield f"  include: {_flow(kind.include)}"
        if kind.doubt:
            yield "  " + _comment(f"CHECK: its start was refused. {kind.doubt}")
        if kind.columns:
            yield "  columns:  # CHECK: proposed from the columns' names; ours come first"
            for ours, theirs in kind.columns.items():
                yield f"    {ours}: {_flow(theirs if isinstance(theirs, str) else dict(theirs))}"
        if kind.header:
            yield "  " + _comment(f"The table has: {', '.join(kind.header)}")
            yield f"  # The runtime's unit is one of {', '.join(SECONDS)}."
        if UNKNOWN in kind.columns.values():
            yield f"  # CHECK: replace {UNKNOWN}. If all runs are of one application, remove its"
            yield "  # line and add  set: {application: NAME}"
        if kind.unnamed:
            yield "  # CHECK: the logs name no application, so it is taken from their paths."
            names = [name for other in self.sources if other.kind.unnamed for name in other.names]
            yield f"  pattern: {_flow(for_run_logs(names))}"
        elif found.path in self.patterns:
            yield "  # The files' names hold ids or nodes of the job records."
            yield f"  pattern: {_flow(self.patterns[found.path])}"
        elif kind.format.is_gpu_log:
            yield "  # CHECK: a file's name is taken as its job's id, unless a pattern says more:"
            yield r"  # pattern: '(?P<job_id>\d+)-(?P<node>\w+)\.\w+$'"
        yield from (f"  # {hint}" for hint in kind.format.hints)

    def _roles(self, *roles: str) -> Iterator[str]:
        for role in roles:
            if self.of(role):
                yield f"{role}:"
                yield from (f"  {line}" for found in self.of(role) for line in self._source(found))

    def _fetch(self) -> Iterator[str]:
        yield from ("# What `headroom fetch` keeps up to date.", "fetch:")
        for entry in self.fetch:
            yield f"  - into: {_flow(entry.into)}"
            for key, value in entry.model_dump(exclude_defaults=True, exclude={"into"}).items():
                yield f"    {key}: {_flow(value)}"
            for name, files in FILES.items():
                if getattr(entry, name) and not any(Path(entry.into).glob(files)):
                    yield f"    # CHECK: no day came from {name} yet. Once one has, run init again."

    def _fleet(self) -> Iterator[str]:
        yield "kind: fleet"
        yield "# For times written without a zone. It also sets the borders of days and weeks."
        yield f"timezone: {_flow(self.timezone or 'UTC')}"
        yield from self._roles("jobs", "telemetry", "devices")
        if self.fetch:
            yield from self._fetch()
        if self.waste_metric not in (None, "sm_occupancy"):
            yield f"# {self.waste_metric} stands in for SM occupancy. Every output names it, and it"
            yield "# gives no occupancy bands. A GPU can be fully utilised and still do little."
            yield f"waste: {{metric: {self.waste_metric}}}"
        elif self.lacks_occupancy:
            yield "# CHECK: no SM occupancy was seen, so waste is unknown. Utilisation can stand"
            yield "# in, named as such and without the occupancy bands:"
            yield "# waste: {metric: gpu_util}"
        yield "# The model of GPUs that neither the job records nor the telemetry name, for costs."
        yield f"gpu_model: {_flow(self.gpu_model)}" if self.gpu_model else "# gpu_model: a100-80gb"
        yield "# Keyed pseudonyms in place of users, accounts and job names, for sharing the pages."
        yield "pseudonymise: false"
        yield "# Without this line, a task predicts each job's GPU load. It is the slowest step,"
        yield "# and the dashboard does not need it."
        yield "tasks: []"
        yield "# Without this line, classifiers learn to tell efficient jobs from inefficient ones."
        yield "# That takes minutes, and neither the dashboard nor the advice needs it."
        yield "diagnosis: {classify: false}"

    def _campaign(self) -> Iterator[str]:
        yield "kind: campaign"
        yield from self._roles("runs")
        if axes := varied_axes(self.of("runs")):
            yield "# CHECK: what tells an application's runs apart. Runs that agree in all of these"
            yield "# are repeats, and count as their median."
            yield f"axes: {_flow(axes)}"
        else:
            yield "# What tells an application's runs apart. By default: size, cores and threads."
            yield "# axes: [size, cores, threads]"
        yield "# What to predict, such as an unseen application's scaling from its smallest run:"
        if smallest := {axis: "min" for axis in axes if axis in PARALLEL_AXES}:
            task = {"name": "scaling", "target": "runtime_s", "reference": smallest}
            yield from ("tasks:", f"  - {_flow(task | {'optional': True})}")
        else:
            yield "# tasks:"
            yield "#   - {name: scaling, target: runtime_s, reference: {cores: min}}"

    def text(self) -> str:
        lines = [
            "# Written by `headroom init`. Relative paths start where `headroom run` is started.",
            "# docs/config.md, in Headroom's repository, describes every setting.",
            "version: 1",
            "datasets:",
        ]
        if is_fleet := bool(self.of("jobs", "telemetry")):
            lines += [f"  - name: {_flow(self.name)}", *(f"    {line}" for line in self._fleet())]
        if self.of("runs"):
            name = _flow(f"{self.name}-runs" if is_fleet else self.name)
            lines += [f"  - name: {name}", *(f"    {line}" for line in self._campaign())]
        return "\n".join([*lines, *map(_comment, self.left_out), ""])
