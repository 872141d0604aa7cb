"""A new application's runs, read and merged exactly as the study's were."""

from collections.abc import Iterator, Sequence

import pandas as pd

from headroom.campaign.configurations import runs_and_configurations
from headroom.ingest.runs import UNNAMED_MACHINE, read_runs
from headroom.ingest.sources import Reading
from headroom.io.audit import losses
from headroom.learn.stored import StoredModel
from headroom.schema.metrics import DEFAULT_AXES
from headroom.schema.parallelism import PARALLEL_AXES
from headroom.settings.source import RunSource


def _merged_axes(runs: pd.DataFrame, stored: StoredModel) -> Iterator[str]:
    """A warning for each usual axis that tells the runs apart, and that the study did not have."""
    for name in dict.fromkeys([*DEFAULT_AXES, *PARALLEL_AXES]):
        if name in runs and runs.groupby(stored.keys)[name].nunique().max() > 1:
            yield (
                f"runs that differ in {name} count as repeats, by their median, since it is no "
                f"axis of the study: give the runs of one value of {name} at a time"
            )


def read_profile(
    sources: Sequence[RunSource], stored: StoredModel, reading: Reading | None = None
) -> tuple[pd.DataFrame, list[str]]:
    """A row for each configuration, and warnings about what was assumed or left out."""
    reading = reading or Reading()
    runs, _ = read_runs(sources, stored.axes, reading)
    warnings = list(_merged_axes(runs, stored))

    profiled_on = stored.context["ref_machine"].unique()
    unnamed = runs["machine"] == UNNAMED_MACHINE
    if unnamed.any() and len(profiled_on) == 1 and profiled_on[0] != UNNAMED_MACHINE:
        runs.loc[unnamed, "machine"] = profiled_on[0]
        warnings.append(f"the profile names no machine, and is taken to be from {profiled_on[0]}")

    timed = sorted(set(stored.runtime_sets or ()) & set(runs["counter_set"])) or None
    if stored.runtime_sets and not timed:
        sets = ", ".join(stored.runtime_sets)
        warnings.append(f"the study's runtimes are from {sets}, and the profile's from other sets")
    audit = reading.audit(sources[0].path)
    _, profile = runs_and_configurations(
        runs, stored.axes, stored.events, stored.machines, timed, audit
    )
    return profile, warnings + losses(reading.audit_table())
