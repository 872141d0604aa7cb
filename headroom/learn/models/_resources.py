"""Runtime on another machine, from how busy the reference run kept each resource.

A resource's load is its rate over its peak. The loads split the reference's runtime into parts,
each part changes by the ratio of the two machines' peaks, and the parts are joined again.
docs/methods/new-machine.md has the equations.
"""

from collections.abc import Mapping
from typing import Self

import numpy as np
from scipy.optimize import least_squares

from headroom.learn.models._moves import column, first_known, positive
from headroom.learn.parallelism import parallel_axes
from headroom.learn.task import Rows
from headroom.settings.machine import Machine

# Each resource with the counts that measure it. The first that the rows have is used.
COUNTS = {
    "memory": ("bytes",),
    "fp64": ("flop_count_dp",),
    "flops": ("flop_count_sp", "flops"),
    "instructions": ("instructions", "integer_ops"),
}
START_UP = "start_up"  # what any run takes, however short: its count is 1
NOISE = 0.1  # log errors above this count linearly
# How firmly the constants are held at 0, against one row's error of NOISE.
PULL, FIRM_PULL, WEAK_PULL = 2.0, 4.0, 1.0
SHARED = 3  # constants before the resources' own: the overlap, and the rest's ratio and its slope


def peaks(machine: Machine, whole: bool) -> dict[str, float]:
    """The listed peaks, per second. A node's hold only for runs on the `whole` of it."""
    if machine.cores and not whole:
        return {}
    hz = (machine.clock_mhz or 0) * 1e6
    per_clock = machine.fp32_per_clock or (machine.cores or 0) * (machine.flops_per_cycle or 0)
    found = {
        "memory": (machine.bandwidth_gb_per_s or 0) * 1e9,
        "fp64": (machine.fp64_per_clock or 0) * hz or (machine.fp64_gflop_per_s or 0) * 1e9,
        "flops": per_clock * hz or (machine.peak_gflop_per_s or 0) * 1e9,
    }
    return {name: peak for name, peak in found.items() if peak}


def rates(rows: Rows) -> dict[str, np.ndarray]:
    """The reference's use of each resource that was measured, per second."""
    seconds = positive(column(rows.features, "ref_runtime_s"))
    found = {START_UP: 1 / seconds}
    for resource, counts in COUNTS.items():
        for name in (f"ref_{count}" for count in reversed(counts)):
            if name in rows.features or f"{name}_per_s" in rows.features:
                own = column(rows.features, f"{name}_per_s")
                found[resource] = first_known(own, column(rows.features, name) / seconds)
    return {resource: np.maximum(rate, 0) for resource, rate in found.items()}


class Resources:
    """The law for the move from one machine to one other."""

    def __init__(self, machines: Mapping[str, Machine], source: str, target: str) -> None:
        self.machines = [machines.get(name, Machine()) for name in (source, target)]

    def _measure(self, rows: Rows) -> None:
        """Sets each resource's scale: the old machine's peak, or else the highest rate seen."""
        old, new = (peaks(one, not parallel_axes(rows.context)) for one in self.machines)
        seen = {name: rate for name, rate in rates(rows).items() if (rate > 0).any()}
        self.names, self.usual = list(seen), [np.nanmedian(rate) for rate in seen.values()]
        self.scales = np.array([old.get(name, np.nanmax(rate)) for name, rate in seen.items()])
        self.ratios = np.log([old.get(name, np.nan) / new.get(name, np.nan) for name in self.names])
        self.constants = np.zeros(SHARED + 2 * len(self.names))

    def fit(self, rows: Rows, size: np.ndarray, y: np.ndarray) -> Self:
        """`size` ranks each row by how much work it does at once, from -0.5 to 0.5."""
        self._measure(rows)
        loads = self.loads(rows)
        # A peak that could be listed and is not may differ a lot, as double precision does.
        free = np.isnan(self.ratios) & np.isin(self.names, ["memory", "fp64", "flops"])
        pulls = np.r_[
            PULL, WEAK_PULL, PULL, [PULL] * len(free), np.where(free, WEAK_PULL, FIRM_PULL)
        ]
        self.constants[1] = np.median(y)
        start = self.constants.copy()

        def residuals(constants: np.ndarray) -> np.ndarray:
            error = (self._law(constants, loads, size)[0] - y) / NOISE
            return np.r_[error * np.sqrt(2 / (1 + np.hypot(1, error))), pulls * (constants - start)]

        # Rounded, so that the last bits of the input do not reach the trees that follow.
        self.constants = least_squares(residuals, start, method="lm", ftol=1e-6).x.round(3)
        return self

    def loads(self, rows: Rows) -> np.ndarray:
        """A row for each resource, with a column for each of `rows`."""
        own = rates(rows)
        known = [
            first_known(own[n], usual) for n, usual in zip(self.names, self.usual, strict=True)
        ]
        return np.reshape(known, (-1, len(rows))) / self.scales[:, None]

    def predict(self, rows: Rows, size: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Log of the new runtime over the old, and each part's share of it, the rest's last."""
        change, parts = self._law(self.constants, self.loads(rows), size)
        return change, parts / parts.sum(axis=0)

    def _law(
        self, constants: np.ndarray, loads: np.ndarray, size: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        overlap, rest_ratio, slope = constants[:SHARED]
        reach, corrections = constants[SHARED:].reshape(2, len(loads), 1)
        p = 1 + np.exp(min(overlap, 2.0))
        busy = (loads * np.exp(reach)) ** p
        total = busy.sum(axis=0)
        busy = busy / np.sqrt(np.hypot(1, total * total))  # smoothly keeps their sum under 1
        ratios = first_known(self.ratios, rest_ratio)[:, None] + corrections
        rest = np.maximum(1 - busy.sum(axis=0), 1e-12) * np.exp(p * (rest_ratio + slope * size))
        parts = np.vstack([busy * np.exp(p * ratios), rest])
        return np.log(parts.sum(axis=0)) / p, parts
