"""The names of telemetry metrics and of a campaign's columns."""

from collections.abc import Iterable

SHARES = (
    *("gpu_util", "gpu_mem_util", "mem_copy_util", "gr_engine_active", "sm_active"),
    *("sm_occupancy", "dram_active", "tensor_active", "tensor_hmma_active", "tensor_imma_active"),
    *("tensor_dfma_active", "fp16_active", "fp32_active", "fp64_active"),
)

IMBALANCE = (
    *("cv", "trend", "mac", "temporal"),
    *("intra_range", "intra_variance", "intra", "inter_range", "inter_variance", "inter"),
    *("temporal_peak", "spatial_window"),
)

# These depend on the sampling interval, so jobs at different intervals are never pooled.
OVER_TIME = ("cv", "trend", "mac", "temporal", "temporal_peak", "spatial_window")

# Under this utilisation a GPU is idle.
IDLE = 0.01
# From this coverage up, the samples stand for the whole allocation.
FULL_COVERAGE = 0.9
# From this coverage up, a total is given without "at least".
COMPLETE = 0.99

# The text that identifies a sample. All but the first two are stored only where a source has them.
# `gpu` is `<card>/<instance>` for a slice of a card, and `uuid` is in lower case.
TEXT_LABELS = ("node", "gpu", "job_id", "gpu_model", "cluster", "uuid", "pod")
# What tells devices apart.
DEVICE = ("node", "gpu", "cluster", "uuid")
# `board_share` is the part of its board's energy that a device is charged: 1, or less for a slice
# and for each of the jobs or pods that share a card.
SAMPLE_LABELS = ("time", *TEXT_LABELS, "board_share")
# These are the whole card's, whichever slice or job a series is of.
OF_THE_BOARD = ("power_w", "energy_j")
# The node of a log that names none.
UNNAMED_NODE = "unnamed"
# No clock gives a time before 1980, so an earlier one counts from the start of a log without one.
UNDATED_BEFORE_MS = 315_532_800_000

# What identifies an execution, beside the axes.
RUN_LABELS = ("application", "family", "machine", "counter_set", "source")
DEFAULT_AXES = ("size", "cores", "threads")


def main_activity(metrics: Iterable[str | None]) -> str | None:
    """Utilisation, or else the nearest of `metrics` to it."""
    present = set(metrics)
    nearest = ("gpu_util", "gr_engine_active", "sm_active", "sm_occupancy", "dram_active")
    return next((metric for metric in nearest if metric in present), None)


def is_share(column: str) -> bool:
    """Whether a column of a jobs table runs from 0 to 1."""
    metric = column.removesuffix("_mean").removesuffix("_max")
    return metric in SHARES or column in ("cpu_efficiency", "memory_efficiency")
