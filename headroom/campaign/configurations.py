"""Merges repeats and rotating counter sets into one row for each configuration."""

from collections.abc import Mapping, Sequence

import pandas as pd

from headroom.campaign.events import Events, with_cycle_time, with_joined_sets, with_ratios
from headroom.campaign.limits import believable_counts
from headroom.campaign.remarks import remark_on_counts
from headroom.io.audit import Audit
from headroom.io.errors import InputError
from headroom.schema.bounds import DOUBTFUL
from headroom.schema.derived import CYCLE_TIME
from headroom.schema.metrics import RUN_LABELS
from headroom.schema.reasons.campaign import ConfigurationReason
from headroom.schema.run_notes import NOTES, SIMULATED
from headroom.settings.machine import Machine


def is_timed(runs: pd.DataFrame, runtime_sets: Sequence[str] | None) -> pd.Series:
    """The runs whose runtime counts."""
    chosen = runs["counter_set"].isin(runtime_sets or runs["counter_set"].unique())
    return chosen & runs["runtime_s"].notna()


def executions_of(runs: pd.DataFrame, runtime_sets: Sequence[str] | None) -> pd.DataFrame:
    """The single runs, with `timed` for those whose runtime counts."""
    return runs.drop(columns=DOUBTFUL).assign(timed=is_timed(runs, runtime_sets))


def _measured_first(
    runs: pd.DataFrame, keys: list[str], measurements: list[str], merged: pd.DataFrame
) -> pd.DataFrame:
    """A simulated count stands in only where none was measured, and marks its configuration."""
    counts = [name for name in measurements if name != "runtime_s"]
    measured = runs[~runs[SIMULATED]].groupby(keys)[counts].median().reindex(merged.index)
    stands_in = (measured.isna() & merged[counts].notna()).any(axis=1)
    merged[counts] = measured.fillna(merged[counts])
    return pd.concat([stands_in.rename(SIMULATED), merged], axis=1)


def merge_runs(
    runs: pd.DataFrame, axes: Sequence[str], runtime_sets: Sequence[str] | None, audit: Audit
) -> pd.DataFrame:
    """The median of every measurement, over the runs of a configuration that have it."""
    keys = ["application", "machine", *axes]
    present = sorted(runs["counter_set"].unique())
    if unknown := sorted(set(runtime_sets or ()) - set(present)):
        raise InputError(
            audit.source,
            f"`runtime_sets` names {', '.join(unknown)}, which no run has",
            f"Choose from {', '.join(present)}",
        )
    families = runs.groupby("application")["family"].nunique()
    if (families > 1).any():
        raise InputError(
            audit.source,
            f"{families.idxmax()} is in more than one family",
            "Give all runs of an application the same `family`",
        )
    timed = is_timed(runs, runtime_sets)
    groups = runs.assign(runtime_s=runs["runtime_s"].where(timed)).groupby(keys)
    measurements = [name for name in runs if name not in (*RUN_LABELS, *NOTES, *axes)]
    merged = groups[measurements].median()
    if SIMULATED in runs:
        merged = _measured_first(runs, keys, measurements, merged)
    if CYCLE_TIME in runs:  # From the runs that give the runtime, where they counted cycles.
        own = runs[timed].groupby(keys)[CYCLE_TIME].median()
        merged[CYCLE_TIME] = own.reindex(merged.index).fillna(merged[CYCLE_TIME])
    untimed = merged["runtime_s"].isna()
    reason = ConfigurationReason.NO_RUNTIME
    audit.mark("dropped", reason, groups["source"].first()[untimed], "configurations")
    merged.insert(0, "family", groups["family"].first())
    return merged[~untimed].reset_index()


def runs_and_configurations(
    runs: pd.DataFrame,
    axes: Sequence[str],
    events: Events,
    machines: Mapping[str, Machine],
    runtime_sets: Sequence[str] | None,
    audit: Audit,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Both with their derived columns. A study and a new profile take this same path."""
    clocks_mhz = {name: machine.clock_mhz for name, machine in machines.items()}
    runs = with_cycle_time(believable_counts(runs, axes, events, machines, audit), clocks_mhz)
    merged = with_joined_sets(merge_runs(runs, axes, runtime_sets, audit), events, runs, axes)
    keys = ["application", "machine", *axes]
    sources = merged[keys].merge(runs.drop_duplicates(keys), "left", keys)["source"]
    remark_on_counts(merged, sources, events, audit)
    return runs, with_ratios(merged, events)


def with_efficiency_factor(configurations: pd.DataFrame) -> pd.DataFrame:
    if CYCLE_TIME not in configurations:
        return configurations
    factor = configurations[CYCLE_TIME] / configurations["runtime_s"]
    return configurations.assign(efficiency_factor=factor)
