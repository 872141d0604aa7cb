"""What each owner held and used in each month."""

from headroom.schema.table import FLEET, Column, Table, amount, count, share, text
from headroom.schema.tables.waste import COVERED, RECOVERABLE, RECOVERABLE_COVERAGE, WASTE_METRIC

# Beside `all`, these are columns of the jobs.
BY = ("all", "cluster", "partition", "account", "user", "gpu_model")
FAILED = ("FAILED", "OUT_OF_MEMORY", "NODE_FAIL", "BOOT_FAIL")
# Counted apart from those, since many jobs run to their limit on purpose.
TIMED_OUT = ("TIMEOUT", "DEADLINE")


def _ended(kind: str, unit: str) -> list[Column]:
    return [
        amount(f"{name}_{kind}_hours", f"Of jobs that ended as {', '.join(states)}", unit)
        for name, states in {"failed": FAILED, "timed_out": TIMED_OUT}.items()
    ]


USAGE = Table(
    "usage",
    FLEET,
    "An owner's month, by execution time. The rows of each `by` add up to all jobs.",
    [
        text("period", "The month in the site's time zone; empty for jobs without a start"),
        text("by", f"What `name` is: {', '.join(f'`{by}`' for by in BY)}"),
        text("name", "The owner, or a pseudonym; empty for jobs without one"),
        *COVERED,
        count("jobs", "Jobs that started in the month, or were submitted in it and never ran"),
        amount("core_hours", "What all jobs held, with or without GPUs", "core-hours"),
        amount("measured_core_hours", "Those of jobs whose CPU time is known", "core-hours"),
        amount("used_core_hours", "That CPU time", "core-hours"),
        *_ended("core", "core-hours"),
        amount("memory_gb_hours", "Allocated host memory times elapsed time", "GB-hours"),
        amount("measured_memory_gb_hours", "Those of jobs whose peak is known", "GB-hours"),
        amount("used_memory_gb_hours", "That peak times elapsed time", "GB-hours"),
        amount("gpu_hours", "What the jobs held", "GPU-hours"),
        amount("measured_gpu_hours", "Those with readings of the waste metric", "GPU-hours"),
        amount("used_gpu_hours", "Those times the mean of the waste metric", "GPU-hours"),
        WASTE_METRIC,
        amount("util_measured_gpu_hours", "Those with readings of utilisation", "GPU-hours"),
        amount("busy_gpu_hours", "Those times the mean utilisation", "GPU-hours"),
        *RECOVERABLE,
        RECOVERABLE_COVERAGE,
        amount("recoverable_cost", "Recoverable time at `price_per_rgu_year`, if it has an RGU"),
        text("currency", "The currency of that price"),
        amount("recoverable_gpu_hours_without_rgu", "What that cost leaves out", "GPU-hours"),
        *_ended("gpu", "GPU-hours"),
        count("jobs_without_gpu_hours", "Jobs in `jobs` that ran, and whose GPU-hours are unknown"),
        amount("median_wait_s", "From submission to start, of jobs that started in the month", "s"),
        amount("p90_wait_s", "The 90th percentile of those waits", "s"),
        amount("gpu_capacity_share", "GPU-hours over `capacity`, on the wholly covered days"),
        amount("core_capacity_share", "The same for core-hours"),
        amount("energy_kwh", "The GPUs' energy over the measured time", "kWh"),
        share("energy_coverage", "The share of the GPU-hours that `energy_kwh` is of"),
        amount("facility_energy_kwh", "That energy times `energy.pue`", "kWh"),
        amount("energy_cost", "That times `energy.price_per_kwh`"),
        text("energy_currency", "The currency of that price"),
        amount("carbon_kg", "Facility energy times `energy.carbon_g_per_kwh`", "kg CO2e"),
    ],
)
