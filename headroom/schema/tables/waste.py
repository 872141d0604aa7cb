"""The waste ledger, who is under the threshold, and who could give hours back."""

from headroom.schema.table import (
    FLEET,
    Column,
    Table,
    amount,
    count,
    flag,
    new,
    number,
    share,
    text,
)

# The first four add up to the allocation.
PARTS = {
    "used": "The measured allocation times the mean of the waste metric",
    "acceptable_idle": "The measured allocation that is neither used nor critical waste",
    "critical_waste": "The measured allocation times the mean's shortfall from the threshold",
    "no_data": "The allocation without samples of the waste metric",
    "unused_below_threshold": "All that jobs under the threshold left unused; not a fifth part",
}
# Each band of mean SM occupancy, and where it starts.
BANDS = {"critical": 0.0, "poor": 0.05, "good_with_room": 0.15, "good": 0.30, "excellent": 0.50}


def part_columns(unit: str) -> list[Column]:
    """In `RGU` or `GPU` hours."""
    return [
        amount(f"{part}_{unit.lower()}_hours", description, f"{unit}-hours")
        for part, description in PARTS.items()
    ]


ALLOCATION_SHARE = share("allocation_share", "The share of all GPU-hours that the row rests on")
COST = amount("critical_waste_cost", "Critical waste at `price_per_rgu_year`, in its currency")
WASTE_METRIC = text("waste_metric", "The metric that counts as use")
_THRESHOLD = share("threshold", "The mean under which a job or a user wastes")
_USER = text("user", "The user, or a pseudonym")
_METRIC = text("metric", "The metric that is compared with the threshold")
_PERIOD = [
    text("basis", "`submit` books a job to its submission, `execution` over the time that it ran"),
    text("period", "The day, ISO week or month; empty for jobs without the time for that basis"),
]
TOTALS = [
    amount("allocated_rgu_hours", "What the jobs held, on models with an RGU value", "RGU-hours"),
    *part_columns("RGU"),
    COST,
    share("allocation_share", "The share of the row's GPU-hours with samples of the waste metric"),
    amount("allocated_gpu_hours", "What the jobs held, on any model", "GPU-hours"),
    *part_columns("GPU"),
    amount("gpu_hours_without_rgu", "What they held on models with no RGU value", "GPU-hours"),
    count("jobs", "GPU jobs. By execution time, a job counts in each period in which it ran"),
    amount("node_hours", "What the GPU jobs held", "node-hours"),
    *(
        amount(f"{band}_band_rgu_hours", f"Of jobs in the occupancy band `{band}`", "RGU-hours")
        for band in BANDS
    ),
    share("sm_occupancy_mean", "By measured RGU-hours, or GPU-hours if a model has no RGU value"),
    share("gpu_util_mean", "Mean utilisation, weighted in the same way"),
    amount("cpu_efficiency", "CPU time over allocated core time, of jobs without GPUs too"),
    amount("memory_efficiency", "Peak over requested host memory, weighted by request and time"),
    number("energy_kwh", "The GPUs' energy over the measured time", "kWh"),
    share("energy_coverage", "The share of the row's GPU-hours that `energy_kwh` is of"),
    WASTE_METRIC,
    _THRESHOLD,
]
RECOVERABLE = [
    new(amount(f"{part}_gpu_hours", description, "GPU-hours"))
    for part, description in {
        "recoverable": "What could be given back with nothing made faster: the next two together",
        "never_used": "The time of GPUs that never reached 0.01 utilisation",
        "idle_stretch": "The other GPUs' idle stretches of `waste.min_idle_stretch_s` or more",
    }.items()
]
RECOVERABLE_COVERAGE = new(
    share("recoverable_coverage", "The share of the GPU-hours for which that is known")
)
RECOVERABLE_TOTALS = [
    *RECOVERABLE,
    RECOVERABLE_COVERAGE,
    new(amount("recoverable_rgu_hours", "The same time, on models with an RGU value", "RGU-hours")),
]
COVERED = [
    new(amount("days_covered", "How much of the period the job records cover", "days")),
    new(flag("partial", "Whether that is less than the period. If so, compare it with no other")),
]


def _by_period(period: str) -> Table:
    return Table(f"waste_by_{period}", FLEET, WASTE.description, WASTE.columns)


def _by_owner(owner: str) -> Table:
    """`owner` is a column of the jobs."""
    columns = [
        text("resolution", "`all`, `month`, `week` or `day`. Each adds up to the whole"),
        *_PERIOD,
        text(owner, f"The jobs' {owner}"),
        *TOTALS,
        *COVERED,
        *RECOVERABLE_TOTALS,
    ]
    description = "Each owner's allocation, and its four parts."
    return Table(f"waste_by_{owner}", FLEET, description, columns)


def ledgers() -> dict[str, Table]:
    """The ledger's tables, under the period or the owner that each is by."""
    tables = [value for value in globals().values() if isinstance(value, Table)]
    others = {t.name.removeprefix("waste_by_"): t for t in tables if t.name.startswith("waste_by_")}
    return {"week": WASTE, **others}


WASTE = Table(
    "waste",
    FLEET,
    "The allocation, and its four parts.",
    [*_PERIOD, *TOTALS, *COVERED, *RECOVERABLE_TOTALS],
    published=True,
    typeset=True,
)
WASTE_BY_DAY = _by_period("day")
WASTE_BY_MONTH = _by_period("month")
WASTE_BY_CLUSTER = _by_owner("cluster")
WASTE_BY_ACCOUNT = _by_owner("account")
WASTE_BY_USER = _by_owner("user")

NOTICES = Table(
    "notices",
    FLEET,
    "A user's two whole weeks running under the threshold.",
    [
        _USER,
        text("previous_week", "The first of the two ISO weeks"),
        text("week", "The second"),
        text(
            "status",
            "`due`, or why not: `lapsed`, `superseded`, `too few hours`, `needs the memory`, "
            "`excluded`, `cooling off` or `told already`",
        ),
        WASTE_METRIC,
        _THRESHOLD,
        share("previous_mean", "The user's allocation-weighted mean in the first week"),
        share("mean", "The same in the second week"),
        amount("measured_gpu_hours", "What the two means rest on", "GPU-hours"),
        share("allocation_share", "Those hours as a share of what the same jobs held"),
        number("gpu_hours_left_out", "Of jobs that are excluded or need the memory", "GPU-hours"),
    ],
)

USER_RANKING = Table(
    "user_ranking",
    FLEET,
    "A user who held GPUs in the last days of the job records, 28 by default.",
    [
        count("rank", "1 for the most recoverable GPU-hours; empty if they are unknown"),
        _USER,
        text("first_day", "The first of the `notices.ranking_days`; empty if no job has times"),
        text("last_day", "The last"),
        count("jobs", "The user's GPU jobs that ran in them"),
        amount("gpu_hours", "What those held in them", "GPU-hours"),
        *RECOVERABLE,
        share("recoverable_share", "The recoverable hours, over `gpu_hours`"),
        RECOVERABLE_COVERAGE,
        amount(
            "recoverable_cost", "Their worth at `price_per_rgu_year`, if every model has an RGU"
        ),
        text("currency", "The currency of that price"),
        text(
            "cause",
            "What is behind the most recoverable hours: `some GPUs never used`, `no GPU used`, "
            "`idle at the end` or `long idle stretches`",
        ),
        amount("cause_gpu_hours", "The hours of that cause", "GPU-hours"),
        count("cause_jobs", "The jobs that have it"),
        text("example_job", "The one of them with the most such hours"),
        text("example_cluster", "Its cluster"),
        text(
            "status",
            "`due` if these hours call for a draft, or why not: `unknown`, `too few hours`, "
            "`excluded`, `cooling off` or `told already`",
        ),
        text("draft", "The file with the user's draft, for these hours or for a row of `notices`"),
        text("last_sent", "The day of the last notice that is marked as sent"),
        text("cool_off_ends", "The day that the job records must reach for another draft"),
    ],
)

NOTICE_FOLLOW_UP = Table(
    "notice_follow_up",
    FLEET,
    "A notice that is marked as sent, and its user's use before and after.",
    [
        _USER,
        text("sent", "The day of the notice, which is in neither period"),
        text("outcome", "`improved`, `unchanged`, `worse`, `too early` or `unknown`"),
        text("reason", "Why it is unknown"),
        text("judged_by", "`recoverable_share` or the waste metric: the larger waste before"),
        text("first_day", "The first of the `notices.follow_up_days` before"),
        text("last_day", "The last of as many days after"),
        WASTE_METRIC,
        *(
            kind(f"{name}_{when}", f"{description} in the days {when}", unit)
            for kind, name, description, unit in (
                (amount, "gpu_hours", "What the user's jobs held", "GPU-hours"),
                (amount, "recoverable_gpu_hours", "What was recoverable", "GPU-hours"),
                (share, "recoverable_share", "The recoverable share of what they held", ""),
                (share, "mean", "The allocation-weighted mean of the waste metric", ""),
            )
            for when in ("before", "after")
        ),
    ],
)

FLAGGED_USERS = Table(
    "flagged_users",
    FLEET,
    "A user under one metric and threshold.",
    [
        _METRIC,
        _THRESHOLD,
        _USER,
        share("mean", "The user's allocation-weighted mean over all jobs"),
        amount("measured_gpu_hours", "What that mean rests on", "GPU-hours"),
        flag("overall", "Whether that mean is under the threshold"),
        flag("two_weeks", "Whether it was under in two whole weeks running, and ever since"),
    ],
)

SENSITIVITY = Table(
    "sensitivity",
    FLEET,
    "The users flagged under each metric and threshold.",
    [
        _METRIC,
        _THRESHOLD,
        text("rule", "`overall` or `two_weeks`, as in flagged_users.csv"),
        count("users_measured", "Users with a mean of the metric"),
        count("users_flagged", "Those of them whom the rule flags"),
        count("added", "Users flagged here, but not with the configured metric and threshold"),
        count("cleared", "Users flagged with the configured metric and threshold, but not here"),
        share("jaccard", "Users flagged in both ways, over those flagged in either"),
        share("share_of_jobs", "The flagged users' share of the measured jobs"),
        share("share_of_node_hours", "Their share of the measured jobs' node hours"),
        ALLOCATION_SHARE,
    ],
    published=True,
)
