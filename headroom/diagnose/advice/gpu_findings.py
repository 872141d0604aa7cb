"""What a job's GPUs show. settings/advice.py has each finding's thresholds and words."""

import pandas as pd

from headroom.diagnose.advice.doubts import doubts, doubts_on_less
from headroom.diagnose.advice.needs import largest
from headroom.diagnose.advice.table import Finding, Row
from headroom.diagnose.advice.working import LONG_STRETCH
from headroom.diagnose.roofline.readings import Topic
from headroom.schema.metrics import IDLE
from headroom.schema.reasons.diagnosis import Withheld
from headroom.schema.words import duration
from headroom.settings.advice import (
    FindingWithSharing,
    IdleGpus,
    IdleTail,
    LowOccupancy,
    OneGpuWorking,
    StarvedGpu,
)

MAYBE_IDLE = " Idle GPUs or an idle end would give that too, and the data cannot rule them out."
# A peak from this utilisation up is work, and no monitor's or driver's noise.
REAL_WORK = 0.1


def _one_each(jobs: pd.DataFrame) -> pd.Series:
    """One GPU works in the job, or as many as it has nodes."""
    few = (jobs["working_gpus"] == 1) | (jobs["working_gpus"] == jobs["nodes"])
    return few & (jobs["idle_gpus"] > 0) & (jobs["gpus_measured"] >= jobs["gpus"])


def _idle_evidence(job: Row) -> str:
    elapsed = duration(job.elapsed_s)
    if job.never_used:
        gpus = "GPU" if job.gpus == 1 else "GPUs"
        return f"It never used its {gpus}: the peak utilisation recorded over {elapsed} is 0%."
    if job.idle_by_mean:
        text = f"Its mean {job.measure} was under {IDLE:.0%} over {elapsed}."
    else:
        measured = " measured" if job.gpus_measured < job.gpus else ""
        text = (
            f"{job.idle_gpus:.0f} of {job.gpus_measured:.0f}{measured} GPUs averaged under "
            f"{IDLE:.0%} {job.measure} over {elapsed}."
        )
    if job.working_gpus == 0 and job.gpu_util_max >= REAL_WORK:
        text += f" It did reach {job.gpu_util_max:.0%} briefly, so keep a GPU for that part."
    if 0 < job.working_gpus < job.gpu_mem_util_mean * job.gpus_measured:
        text += (
            " More GPU memory was in use than the working GPUs have, so first check whether the "
            "idle ones hold data."
        )
    return text


def _fewer_gpus(jobs: pd.DataFrame) -> dict[Withheld, pd.Series]:
    more = jobs["needed_gpus"] > jobs["working_gpus"]
    return doubts_on_less(jobs, Topic.ACTIVITY) | {Withheld.NEEDED_MORE: more}


def idle_gpus(jobs: pd.DataFrame, limits: IdleGpus) -> Finding:
    found = (jobs["idle_gpus"] > 0) & ~_one_each(jobs)
    return Finding(found, jobs["idle_gpu_hours"], "gpu_hours", _idle_evidence, _fewer_gpus(jobs))


def one_gpu_working(jobs: pd.DataFrame, limits: OneGpuWorking) -> Finding:
    def evidence(job: Row) -> str:
        nodes = f" on {job.nodes:.0f} nodes" if job.nodes > 1 else ""
        return f"{_idle_evidence(job)} Only {job.working_gpus:.0f} worked{nodes}."

    hours = jobs["idle_gpu_hours"]
    return Finding(_one_each(jobs), hours, "gpu_hours", evidence, _fewer_gpus(jobs))


def idle_tail(jobs: pd.DataFrame, limits: IdleTail) -> Finding:
    def evidence(job: Row) -> str:
        state = f" Its state is {job.state}." if isinstance(job.state, str) else ""
        return (
            f"Every GPU was idle for the last {duration(job.idle_tail_s)} of "
            f"{duration(job.elapsed_s)} ({job.tail_share:.0%}).{state}"
        )

    long = (jobs["idle_tail_s"] >= limits.min_s) & (jobs["tail_share"] >= limits.min_share)
    # A resized job goes on in its next record.
    found = long & (jobs["working_gpus"] > 0) & ~jobs["state"].isin(["RUNNING", "RESIZING"])
    withheld = doubts(jobs, Topic.ACTIVITY)
    return Finding(found, jobs["tail_gpu_hours"], "gpu_hours", evidence, withheld)


def _mean(job: Row) -> str:
    """The mean utilisation, and what it leaves out."""
    parts = {"the idle GPUs": job.idle_gpus > 0, "the idle end": job.tail_share > 0}
    left_out = " and ".join(words for words, there in parts.items() if there)
    text = f"Its mean {job.measure} was {job.working_gpu_util:.0%}"
    return f"{text} without {left_out}" if left_out else text


def _may_share(jobs: pd.DataFrame, limits: FindingWithSharing) -> pd.Series:
    """The jobs that are known to leave most of their GPUs' memory free, from start to end."""
    unsure = pd.DataFrame(doubts_on_less(jobs, Topic.ACTIVITY, Topic.GPU_MEMORY)).any(axis=1)
    fullest = largest(jobs, jobs["gpu_mem_util_max"])
    return (fullest <= limits.max_memory_to_share) & jobs["ended"] & ~unsure


def _memory(job: Row) -> str:
    peak = job.gpu_mem_util_max
    return f" GPU memory peaked at {peak:.0%}." if pd.notna(peak) else ""


def low_occupancy(jobs: pd.DataFrame, limits: LowOccupancy) -> Finding:
    # Idle samples would lower the occupancy of kernels that fill the GPU well.
    sampled = jobs["busy_gpu_util"].notna()
    occupancy, fraction = (
        jobs[f"busy_{name}"].where(sampled, jobs[f"working_{name}"])
        for name in ("sm_occupancy", "fraction")
    )

    def evidence(job: Row) -> str:
        if sampled[job.Index]:
            text = f"While its GPUs worked, utilisation was {job.busy_gpu_util:.0%}"
        else:
            text = f"{_mean(job)},"
        text += f" and SM occupancy {occupancy[job.Index]:.0%}."
        if pd.notna(fraction[job.Index]):
            text += f" The busiest measured pipe, or memory, was at {fraction[job.Index]:.0%}."
        return text + _memory(job)

    # Tensor kernels fill their pipe at a low occupancy, and need no fix.
    near_roof = fraction >= limits.max_fraction_of_roof
    found = (jobs["working_gpu_util"] >= limits.min_utilisation) & ~near_roof
    found &= occupancy < limits.max_occupancy
    of = jobs["working_gpu_hours"]
    hours, withheld = of * (1 - occupancy / limits.max_occupancy), doubts(jobs, Topic.ACTIVITY)
    return Finding(found, hours, "gpu_hours", evidence, withheld, of, _may_share(jobs, limits))


def starved_gpu(jobs: pd.DataFrame, limits: StarvedGpu) -> Finding:
    def evidence(job: Row) -> str:
        peak = f", with a peak of {job.gpu_util_max:.0%}" if pd.notna(job.gpu_util_max) else ""
        text = f"{_mean(job)}{peak}."
        if job.busy_gpu_util >= job.working_gpu_util + IDLE:
            text += f" While its GPUs worked, utilisation was {job.busy_gpu_util:.0%}."
        long = job.longest_idle_s >= LONG_STRETCH * job.elapsed_s
        if long and job.longest_idle_s != job.idle_tail_s:
            text += f" Every GPU was idle for {duration(job.longest_idle_s)} at a stretch."
        if not job.idle_known:
            text += MAYBE_IDLE
        if pd.notna(job.cpu_efficiency):
            text += f" Its CPUs were busy {job.cpu_efficiency:.0%} of the time."
        return text + _memory(job)

    utilisation, of = jobs["working_gpu_util"], jobs["working_gpu_hours"]
    found = utilisation < limits.max_utilisation
    hours = (of * (1 - utilisation / limits.reachable_utilisation)).clip(lower=0)
    withheld = doubts(jobs, Topic.ACTIVITY)
    return Finding(found, hours, "gpu_hours", evidence, withheld, of, _may_share(jobs, limits))
