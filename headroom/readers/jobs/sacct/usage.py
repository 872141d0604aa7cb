"""What a job used, from its steps. Each step has its job's row as its `parent`."""

import numpy as np
import pandas as pd

from headroom.readers.job_records import PARTIAL_PEAK, STEP_OUT_OF_MEMORY
from headroom.readers.jobs.sacct.blocks import file_numbers
from headroom.schema.reasons.jobs import JobReason

# Slurm's times are whole seconds, and a step may outlast its job while it is being killed.
SLACK_S, SLACK_S_PER_STEP = 60, 1
# For the audit: the rows with each outcome, reason and unit.
Remarks = dict[tuple[str, str, str], pd.Series]


def _largest_total(steps: pd.DataFrame, amount: pd.Series) -> pd.Series:
    """For each job, the largest total of the steps that ran at one time."""
    start = steps["start"]
    end = steps["end"].fillna(start + pd.to_timedelta(steps["elapsed_s"], unit="s"))
    # In one second steps first end, then those without length come and go, and then others start.
    brief = (end == start).to_numpy()
    turn = np.arange(len(steps)) * 2
    last = 2 * len(steps)
    starts = {"time": start, "turn": np.where(brief, turn, last), "change": amount}
    ends = {"time": end, "turn": np.where(brief, turn + 1, -1), "change": -amount}
    events = pd.concat(pd.DataFrame(x).assign(parent=steps["parent"]) for x in (starts, ends))
    events = events.sort_values(["time", "turn"], ignore_index=True)
    return events.groupby("parent")["change"].cumsum().groupby(events["parent"]).max()


def _untimed(steps: pd.DataFrame, jobs: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
    """The jobs with several steps that lack times, and those too short to run them in turn."""
    launched = steps[~steps["lasts"]].groupby("parent")
    count = launched.size().reindex(jobs.index)
    untimed = (count > 1) & (launched["start"].count().reindex(jobs.index) < count)
    in_turn = launched["elapsed_s"].sum().reindex(jobs.index)
    return untimed, untimed & (in_turn > jobs["elapsed_s"] + SLACK_S + SLACK_S_PER_STEP * count)


def peak_of_steps(steps: pd.DataFrame, jobs: pd.DataFrame, amount: pd.Series) -> pd.Series:
    """Each job's largest total at one time. Steps without times are taken to run in turn."""
    steps = steps[amount.reindex(steps.index) > 0]
    amount, lasts = amount[steps.index], steps["lasts"]
    launched = steps[~lasts]
    timed = launched[launched["start"].notna() & launched["parent"].duplicated(keep=False)]
    throughout, alone, together = (
        figures.reindex(jobs.index)
        for figures in (
            amount[lasts].groupby(steps["parent"]).sum(),
            amount[~lasts].groupby(steps["parent"]).max(),
            _largest_total(timed, amount[timed.index]),
        )
    )
    return throughout.add(np.fmax(alone, together), fill_value=0).mask(_untimed(steps, jobs)[1])


def cpu_time(steps: pd.DataFrame, jobs: pd.DataFrame) -> pd.Series:
    """A job's own figure, or its steps' where that is larger. `steps` are of whole files.

    It adds up one file at a time, as the way pandas rounds a sum depends on the other groups' rows.
    """
    files = steps[["parent", "total_cpu_s"]].groupby(file_numbers(steps.index))
    sums = [rows["total_cpu_s"].groupby(rows["parent"]).sum(min_count=1) for _, rows in files]
    total = pd.concat(sums) if sums else pd.Series(dtype=float)
    return np.fmax(jobs["total_cpu_s"], total.reindex(jobs.index))


def peak_memory(steps: pd.DataFrame, jobs: pd.DataFrame) -> tuple[pd.Series, Remarks]:
    """A job's own figure, or its steps' where that is larger."""
    untimed, overlapping = _untimed(steps[steps["memory_peak_bytes"] > 0], jobs)
    remarks: Remarks = {
        ("read", JobReason.STEPS_IN_TURN, "jobs"): untimed & ~overlapping,
        ("dropped", JobReason.STEPS_OVERLAP, "values"): overlapping,
    }
    of_steps = peak_of_steps(steps, jobs, steps["memory_peak_bytes"])
    return np.fmax(jobs["memory_peak_bytes"], of_steps), remarks


def memory_flags(steps: pd.DataFrame, jobs: pd.DataFrame, peak: pd.Series) -> dict[str, pd.Series]:
    """Whether each job's `peak` may be only a part of its memory, and whether a step ran out.

    A flag is unknown where another record of the attempt may settle it.
    """

    def in_a_step(where: pd.Series) -> pd.Series:
        return pd.Series(jobs.index.isin(steps["parent"][where]), jobs.index)

    one_task = in_a_step(steps.get("one_task_only", False) & ~steps["lasts"])
    one_task |= jobs.get("one_task_only", False)
    untimed = _untimed(steps[steps["memory_peak_bytes"] > 0], jobs)[0]
    lasted = (steps["step"] != "extern") & ~(steps["elapsed_s"] < SLACK_S)
    unmeasured = in_a_step(lasted & steps["memory_peak_bytes"].isna())
    partial = (one_task | untimed) & (jobs["cpus"] != 1)
    partial |= unmeasured & ~(jobs["memory_peak_bytes"] > 0)
    killed = in_a_step(steps["state"].isin(("OUT_OF_MEMORY", "OOM")))
    return {
        PARTIAL_PEAK: partial.astype(float).where(peak.notna()),
        STEP_OUT_OF_MEMORY: killed.astype(float).where(killed),
    }


def began_earlier(steps: pd.DataFrame, jobs: pd.DataFrame) -> pd.Series:
    """Whether a step began before its job's record, as after a resize."""
    first = steps.groupby("parent")["start"].min().reindex(jobs.index)
    return (jobs["start"] - first).dt.total_seconds() > SLACK_S
