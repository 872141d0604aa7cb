"""A fleet's job records as one table, with one row for each attempt."""

import re
from collections.abc import Mapping

import pandas as pd

from headroom.ingest.attempts import after_resizes, held_for, one_for_each_attempt
from headroom.ingest.implied import implied_jobs
from headroom.ingest.inventories import by_index
from headroom.ingest.pseudonyms import pseudonymise, read_key
from headroom.ingest.sources import Reading
from headroom.ingest.usage import with_best_usage
from headroom.io.errors import InputError
from headroom.readers.devices import FORMATS as DEVICE_FORMATS
from headroom.readers.jobs import FORMATS as JOB_FORMATS
from headroom.schema.reasons.jobs import JobReason
from headroom.schema.states import UNFINISHED
from headroom.settings.dataset import Fleet

RUNAWAY_LIMITS = 2
# Some sources cut times down to the minute, so a smaller gap is no suspension.
MIN_SUSPENSION_S = 120
UNKNOWN_APPLICATION = "unknown"


def _applications(jobs: pd.DataFrame, patterns: Mapping[str, str]) -> pd.Series:
    """The first pattern that a job's name matches, unless a column says."""
    compiled = {application: re.compile(pattern) for application, pattern in patterns.items()}
    named = {
        name: next((app for app, pattern in compiled.items() if pattern.search(name)), None)
        for name in jobs["name"].dropna().unique()
    }
    return jobs["application"].fillna(jobs["name"].map(named).astype("str"))


def _settle_gpus(jobs: pd.DataFrame, reading: Reading) -> pd.DataFrame:
    """Jobs that never ran hold nothing; a cluster with no GPU in any job does not track them."""
    never_ran = (jobs["elapsed_s"] == 0) & ~(jobs["gpus"] > 0)
    tracked = (jobs["gpus"] > 0).groupby(jobs["cluster"].fillna(jobs["path"])).transform("any")
    shares = jobs["gpu_sharing"].notna() & ~(jobs["gpus"] > 0) & ~never_ran
    gpus = jobs["gpus"].where(tracked).mask(never_ran, 0).mask(shares & (jobs["gpus"] == 0))
    reading.count("read", JobReason.SHARDS, jobs[shares], "jobs")
    reading.count("read", JobReason.GPUS_UNKNOWN, jobs[gpus.isna() & ~shares], "jobs")
    return jobs.assign(gpus=gpus)


def _settle_suspensions(jobs: pd.DataFrame, reading: Reading) -> pd.DataFrame:
    """Elapsed time leaves a suspension out, so that shows even where no column states it."""
    elapsed = jobs["elapsed_s"].where(jobs["elapsed_s"] > 0)
    gap = (jobs["end"] - jobs["start"]).dt.total_seconds() - elapsed
    inferred = gap.mask(gap <= MIN_SUSPENSION_S, 0).where(jobs["suspended_s"].isna())
    reading.count("read", JobReason.SUSPENDED, jobs[jobs["suspended_s"] > 0], "jobs")
    reading.count("read", JobReason.SUSPENSION_INFERRED, jobs[inferred > 0], "jobs")
    return jobs.assign(suspended_s=jobs["suspended_s"].fillna(inferred))


def _settle_times(jobs: pd.DataFrame) -> pd.DataFrame:
    held = held_for(jobs)
    start = jobs["start"].fillna(jobs["end"] - held.where(jobs["elapsed_s"] > 0))
    until = jobs["end"].fillna(start + held)
    return jobs.assign(start=start, until=until, end=until.mask(jobs["state"].isin(UNFINISHED)))


def _qos_filter(jobs: pd.DataFrame, wanted: list[str] | None) -> pd.Series:
    if not wanted or jobs.empty:
        return pd.Series(True, jobs.index)
    chosen = jobs["qos"].str.lower().isin([name.lower() for name in wanted])
    if not chosen.any():
        present = ", ".join(sorted(jobs["qos"].dropna().unique())) or "none (export QOS)"
        raise InputError(
            jobs["path"].iloc[0],
            f"has no job of the `qos` {', '.join(wanted)}",
            f"It has {present}",
        )
    return chosen


def _exempt(jobs: pd.DataFrame, exclude: Mapping[str, list[str]], reading: Reading) -> pd.Series:
    """The jobs that never lead to a notice. It is settled here, while names are still real."""
    exempt = pd.Series(False, jobs.index)
    for column, names in exclude.items():
        exempt |= jobs[column].isin(names)
        unmatched = len(set(names) - set(jobs[column].dropna()))
        reason = JobReason.UNMATCHED_EXCLUSION.format(column=column)
        reading.audit("config").add("read", reason, unmatched, "notices.exclude", "names")
    return exempt


def read_jobs(fleet: Fleet, reading: Reading) -> pd.DataFrame:
    """Every attempt. Those that `qos` leaves out stay, unselected, as they still hold nodes.

    `attempt` identifies a row, and `until` is its end, or how far a running job has come.
    """
    if fleet.jobs:
        jobs = reading.table(JOB_FORMATS, fleet.jobs, "jobs")
    else:
        jobs = implied_jobs(fleet.telemetry, reading)
    unit = "rows" if fleet.jobs else "jobs"  # The rows of telemetry are its samples.
    jobs, overlapping = after_resizes(jobs)
    reading.count("read", JobReason.AFTER_RESIZE, jobs[overlapping], "records")
    jobs, superseded = one_for_each_attempt(jobs)
    reading.count("dropped", JobReason.SUPERSEDED, superseded, unit)
    runaway = (jobs["state"] == "RUNNING") & (
        jobs["elapsed_s"] > RUNAWAY_LIMITS * jobs["timelimit_s"].where(jobs["timelimit_s"] > 0)
    )
    reading.count("dropped", JobReason.RUNAWAY, jobs[runaway], unit)
    jobs = _settle_gpus(jobs[~runaway], reading) if fleet.jobs else jobs[~runaway]
    jobs = with_best_usage(_settle_times(_settle_suspensions(jobs, reading)), reading)

    jobs["selected"] = _qos_filter(jobs, fleet.qos)
    reading.count("dropped", JobReason.EXCLUDED_QOS, jobs[~jobs["selected"]], unit)
    reading.count("read", JobReason.JOBS, jobs[jobs["selected"]], unit)
    jobs["application"] = _applications(jobs, fleet.applications)
    jobs["application"] = jobs["application"].fillna(jobs["user"]).fillna(UNKNOWN_APPLICATION)
    jobs["family"] = jobs["family"].fillna(jobs["application"])
    jobs["exempt"] = _exempt(jobs, fleet.notices.exclude.model_dump(), reading)
    if fleet.pseudonymise:
        jobs = pseudonymise(jobs, read_key(fleet.pseudonym_key), fleet.applications)
    return jobs.sort_values(["start", "attempt"], ignore_index=True)


def read_devices(fleet: Fleet, reading: Reading) -> pd.DataFrame:
    """Which job held which GPU, where the site records it."""
    if not fleet.devices:
        return pd.DataFrame(columns=["job_id", "node", "gpu"], dtype="str")
    devices = reading.table(DEVICE_FORMATS, fleet.devices, "devices")
    by_job, unlisted = by_index(devices)
    reading.count("dropped", JobReason.NOT_IN_INVENTORY, devices[unlisted])
    reading.count("read", JobReason.DEVICES, devices[~unlisted])
    return by_job
