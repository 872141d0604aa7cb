"""Everything that one day's job computes."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from headroom.features.engines import FeatureTable
from headroom.features.gather import DaySamples
from headroom.features.idle import IdleTime
from headroom.features.imbalance import Imbalance
from headroom.features.records import Plan
from headroom.features.recoverable import MIN_STRETCH_S, RecoverableTime
from headroom.features.summary import Summary
from headroom.features.timelines import Timelines
from headroom.features.traces import Traces
from headroom.features.working import WorkingTime
from headroom.io.audit import combine
from headroom.io.days import write_day


class Day(NamedTuple):
    """`features` has a row for each GPU of a job, `imbalance` for each metric, the next two one."""

    features: pd.DataFrame
    imbalance: pd.DataFrame
    summary: pd.DataFrame
    timelines: pd.DataFrame
    audit: pd.DataFrame

    def write(self, folder: Path) -> None:
        write_day(self._asdict(), folder)


def _labelled(table: pd.DataFrame, owners: np.ndarray, labels: pd.DataFrame) -> pd.DataFrame:
    parts = labels.take(owners), table
    return pd.concat([part.reset_index(drop=True) for part in parts], axis=1)


def compute_day(
    plan: Plan,
    engine: str = "numpy",
    feature_set: str = "default",
    min_stretch_s: float = MIN_STRETCH_S,
) -> Day:
    """Holds one batch of samples at a time, and works on it in blocks that fit the cache."""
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
            imbalance.add(jobs, groups)
            working.add(groups)
            recoverable.add(groups)

    for traces in day.traces():
        add(traces)
        del traces  # With the views of it that `add` had, or two batches would be held.
    gpus = pd.concat([devices[["node", "gpu"]], features.frame()], axis=1)
    start = pd.to_datetime(attempts["start"], unit="ms", utc=True).dt.as_unit("ms")
    labels = attempts[["job_id", "start", "attempt", "cluster"]].assign(start=start)
    uneven, by_job = imbalance.table(), {"attempt": attempts["attempt"].array[day.sampled]}
    for part in (summary, idle, working, recoverable):
        by_job |= part.table()
    return Day(
        _labelled(gpus, devices["owner"].to_numpy(), labels),
        _labelled(uneven, uneven.index.to_numpy(), labels),
        pd.DataFrame(by_job),
        timelines.table(gpus),
        combine([*day.audit.tables(), summary.audit()]),
    )
