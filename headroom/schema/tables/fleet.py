"""A fleet's jobs, and their summaries.

To add a summary, declare it here and write a function of the same name in fleet/summaries.py.
"""

from headroom.schema.bounds.jobs import HOST_SLACK, IDLE_SLACK
from headroom.schema.table import FLEET, Table, amount, count, new, share, text, time
from headroom.schema.tables.waste import (
    ALLOCATION_SHARE,
    COST,
    RECOVERABLE,
    RECOVERABLE_COVERAGE,
    WASTE_METRIC,
    part_columns,
)


def job_summaries() -> list[Table]:
    """Every table here but `jobs`."""
    return [value for value in globals().values() if isinstance(value, Table) and value is not JOBS]


JOB_ID = text("job_id", "The scheduler's id, which the attempts of a requeued job share")
CLUSTER = text("cluster", "The cluster that it ran on")
START = time("start", "When the attempt started")
_MEASURED = count("jobs_measured", "GPU jobs for which this is known")
_JOBS = count("jobs", "How many of the measured GPU jobs the row applies to")
_SHARES = [
    share("share_of_jobs", "The share of the measured GPU jobs that the row applies to"),
    share("share_of_node_hours", "The same, weighted by node hours"),
]
DISTRIBUTION = [
    text("weighting", "`jobs` counts each job once, and `node_hours` by its node hours"),
    count("jobs", "Jobs with a value and a weight"),
    amount("mean", "The weighted mean"),
    amount("median", "The weighted median"),
    amount("p90", "The weighted 90th percentile"),
]

JOBS = Table(
    "jobs",
    FLEET,
    "An attempt of a job.",
    [
        JOB_ID,
        CLUSTER,
        text("user", "Who submitted it, or a pseudonym"),
        text("account", "The account that it is charged to, or a pseudonym"),
        text("partition", "The scheduler's partition"),
        text("qos", "Its quality of service"),
        text("name", "The job's name, or a pseudonym"),
        text("application", "From the record or `applications`, or else the user"),
        text("state", "The scheduler's state, such as `COMPLETED`"),
        time("submit", "When it was submitted"),
        START,
        time("end", "When it ended; empty if it had not"),
        amount("elapsed_s", "How long it ran", "s"),
        amount("timelimit_s", "The time that it asked for", "s"),
        amount("nodes", "Nodes held"),
        amount("cpus", "CPUs held"),
        amount("gpus", "GPUs or MIG slices held, wholly or in part, on all its nodes"),
        text("gpu_model", "The hardware table's name for the model, or else the name given"),
        amount("node_hours", "Its share of its nodes, times elapsed time", "node-hours"),
        amount("core_hours", "CPUs times elapsed time", "core-hours"),
        amount("gpu_hours", "Its share of its GPUs, times elapsed time", "GPU-hours"),
        amount("rgu_hours", "GPU-hours times the model's reference GPU units", "RGU-hours"),
        amount("cpu_efficiency", "CPU time over CPUs times elapsed time", high=1 + HOST_SLACK),
        amount("memory_efficiency", "Peak over allocated host memory", high=1 + HOST_SLACK),
        share("coverage", "Its GPU time with samples of the waste metric, or else of `gpu_util`"),
        count("gpus_measured", "GPUs whose utilisation was measured"),
        count("idle_gpus", "GPUs with a mean utilisation under 0.01"),
        amount("idle_gpu_hours", "The time of those GPUs", "GPU-hours"),
        amount("longest_idle_s", "The longest stretch with every GPU under 0.01", "s"),
        amount("longest_idle_gpu_hours", "That stretch times its GPUs", "GPU-hours"),
        amount("idle_tail_s", "The stretch with every GPU under 0.01 up to the job's end", "s"),
        amount("idle_tail_gpu_hours", "That stretch times its GPUs", "GPU-hours"),
        amount("energy_kwh", "The GPUs' energy over the measured time", "kWh"),
        share("energy_coverage", "The share of its GPU time that `energy_kwh` is of"),
        text("occupancy_band", "The band of its mean SM occupancy, as in occupancy_bands.csv"),
        WASTE_METRIC,
        *part_columns("RGU"),
        COST,
        count("array_tasks", "The tasks that the row stands for, if it is a range of an array"),
        new(text("doubtful", "Its quantities that had impossible values, with spaces between")),
        *RECOVERABLE,
        RECOVERABLE_COVERAGE,
    ],
    further="`<metric>_mean`, the mean of its GPUs' means, and `<metric>_max`, the largest sample, "
    "for `gpu_util`, `gpu_mem_util`, `sm_active`, `sm_occupancy`, `power_w` and each other metric "
    "that was measured, except `energy_j`.",
)

GAPS = Table(
    "gaps",
    FLEET,
    "An analysis, the share of the fleet that allows it, and the field that it needs.",
    [
        text("analysis", "What could be computed"),
        text("status", "`available` if both shares reach 0.99, else `partial` or `missing`"),
        share("share_of_jobs", "The share of the jobs that it can use"),
        share("allocation_share", "The same of GPU-hours; of core-hours for the two efficiencies"),
        text("needs", "What to export or set, unless it is available"),
    ],
    published=True,
)

UTILISATION = Table(
    "utilisation",
    FLEET,
    "Two headline shares, with Perlmutter's published values as a citation.",
    [
        text("finding", "What is counted"),
        _MEASURED,
        *_SHARES,
        ALLOCATION_SHARE,
        share("cited_share_of_jobs", "The published share of jobs, on another machine"),
        share("cited_share_of_node_hours", "The published share of node hours, if there is one"),
        text("citation", "Where those two are from"),
    ],
    published=True,
    typeset=True,
)

UTILISATION_DISTRIBUTION = Table(
    "utilisation_distribution",
    FLEET,
    "A bin of peak or mean utilisation or memory use.",
    [
        text("metric", "`gpu_util` or `gpu_mem_util`"),
        text("statistic", "A job's `peak` or its `mean`"),
        share("low", "The bin's lower border, which it includes"),
        share("high", "Its upper border, which only the last bin includes"),
        _JOBS,
        *_SHARES,
        ALLOCATION_SHARE,
    ],
    published=True,
)

IDLE = Table(
    "idle",
    FLEET,
    "The GPU-hours lost in each way. The kinds overlap, so do not add them.",
    [
        text("kind", "`idle GPUs`, `longest idle stretch` or `idle tail`"),
        _MEASURED,
        *_SHARES,
        amount("gpu_hours_lost", "The time that was idle in this way", "GPU-hours"),
        amount(
            "share_of_gpu_hours",
            "That time over the measured GPU-hours of the measured jobs",
            high=1 + IDLE_SLACK,
        ),
        ALLOCATION_SHARE,
    ],
    published=True,
)

EFFICIENCY = Table(
    "efficiency",
    FLEET,
    "Each quantity over the jobs, counted by jobs and by node hours.",
    [
        text("quantity", "A column of jobs.csv"),
        *DISTRIBUTION,
        share(
            "allocation_share", "The share of all GPU-hours behind it, or core-hours for sacct's"
        ),
    ],
    published=True,
)

OCCUPANCY_BANDS = Table(
    "occupancy_bands",
    FLEET,
    "The jobs in each band of mean SM occupancy.",
    [
        text("band", "From `critical` to `excellent`"),
        share("from_occupancy", "The band's lower border, which it includes"),
        _JOBS,
        *_SHARES,
        share("share_of_rgu_hours", "The same, weighted by measured RGU-hours"),
        ALLOCATION_SHARE,
    ],
    published=True,
)
