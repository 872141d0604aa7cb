"""A campaign's configurations on the one machine that benchmarks are chosen from."""

import pandas as pd

from headroom.campaign.configurations import runs_and_configurations
from headroom.ingest.runs import read_runs
from headroom.ingest.sources import Reading
from headroom.io.audit import losses
from headroom.io.errors import InputError
from headroom.io.files import read_yaml
from headroom.io.paths import HARDWARE
from headroom.settings.dataset import Campaign


def _machine(campaign: Campaign, present: list[str], asked: str | None) -> str:
    """The one asked for, or the only one with runs, or the only one that tasks refer to."""
    location, fix = campaign.runs[0].path, f"Give --machine one of {', '.join(present)}"
    if asked is not None:
        found = [name for name in present if name.lower() == asked.lower()]
        if not found:
            raise InputError(location, f"has no run on {asked}", fix)
        return found[0]
    referred = {str(task.reference.get("machine")) for task in campaign.tasks} & set(present)
    if len(referred or present) > 1:
        raise InputError(
            location, "has runs of several machines, and none is named as the old one", fix
        )
    return min(referred or present)


def read_old_machine(
    campaign: Campaign, machine: str | None
) -> tuple[pd.DataFrame, list[str], list[str]]:
    """Its configurations, the axes, and a warning for all that was left out of the input."""
    reading = Reading()
    runs, axes = read_runs(campaign.runs, campaign.axes, reading)
    runs = runs[runs["machine"] == _machine(campaign, sorted(set(runs["machine"])), machine)]
    events, audit = read_yaml(HARDWARE / "events.yaml"), reading.audit(campaign.runs[0].path)
    _, configurations = runs_and_configurations(
        runs, axes, events, campaign.hardware, campaign.runtime_sets, audit
    )
    if configurations.empty:
        raise InputError(audit.source, "has no run with a runtime", "Time the applications too")
    return configurations, axes, losses(reading.audit_table())
