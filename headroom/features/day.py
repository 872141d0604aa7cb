"""Everything that one day's job computes."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from headroom.features.engines import FeatureTable
from headroom.features.gather import DaySamples
from headroom.features.idle import IdleTime
from headroom.features.imbalance import Imbalance
from headroom.features.records import Plan
from headroom.features.recoverable import RecoverableTime
from headroom.features.summary import Summary
from headroom.features.timelines import Timelines
from headroom.features.traces import Traces
from headroom.features.working import WorkingTime
from headroom.io.days import write_day
from headroom.settings.fleet import Waste

_DEFAULT = Waste()


class Day(NamedTuple):
    """For each job, `features` has a row for each GPU, `imbalance` one for each metric,
    `summary` a single one, and `timelines` one for each step that its metrics need.
    """

    features: pd.DataFrame
    imbalance: pd.DataFrame
    summary: pd.DataFrame
    timelines: pd.DataFrame
    audit: pd.DataFrame


def _beside(*tables: pd.DataFrame) -> pd.DataFrame:
    return pd.concat([table.reset_index(drop=True) for table in tables], axis=1)


def _results(
    plan: Plan,
    engine: str = "numpy",
    feature_set: str = "default",
    min_stretch_s: float = _DEFAULT.min_idle_stretch_s,
) -> tuple[Iterator[pd.DataFrame], dict[str, pd.DataFrame]]:
    """The features in pieces, and the other tables. It holds one batch of samples at a time."""
    day = DaySamples(plan)
    attempts, devices = day.attempts, day.devices
    features = FeatureTable(day.metrics, len(devices), engine, feature_set)
    summary, recoverable = Summary(day), RecoverableTime(day, min_stretch_s)
    idle, imbalance, working = IdleTime(day), Imbalance(day), WorkingTime(day)
    timelines = Timelines(day)

    def add(traces: Traces) -> None:
        summary.add_memory(traces)
        timelines.add(traces)
        for jobs, groups in traces.in_blocks():
            for group in groups:
                features.add(group.metrics, group.series, group.rows, group.statistics)
                summary.add(group)
                idle.add(group)
                timelines.rank(group)
            imbalance.add(jobs, groups)
            working.add(groups)
            recoverable.add(groups)

    for traces in day.traces():
        add(traces)
        del traces  # With the views of it that `add` had, or two batches would be held.
    start = pd.to_datetime(attempts["start"], unit="ms", utc=True).dt.as_unit("ms")
    labels = attempts[["job_id", "start", "attempt", "cluster"]].assign(start=start)
    uneven, by_job = imbalance.table(), {"attempt": attempts["attempt"].array[day.sampled]}
    for part in (summary, idle, working, recoverable):
        by_job |= part.table()
    gpus = _beside(labels.take(devices["owner"]), devices[["node", "gpu"]])
    return (_beside(gpus.take(piece.index), piece) for piece in features.pieces()), {
        "imbalance": _beside(labels.take(uneven.index), uneven),
        "summary": pd.DataFrame(by_job),
        "timelines": timelines.table(),
        "audit": day.audit.table(summary.audit()),
    }


def compute_day(plan: Plan, **options: Any) -> Day:
    """`options` are `engine`, `feature_set` and `min_stretch_s`."""
    features, others = _results(plan, **options)
    return Day(pd.concat(features, ignore_index=True), **others)


def store_day(plan: Plan, folder: Path, **options: Any) -> None:
    """Writes the tables of `compute_day`, without ever holding all of the features."""
    features, others = _results(plan, **options)
    write_day({"features": features, **others}, folder)
