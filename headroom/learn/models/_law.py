"""Runtime as a soft maximum of time in the cores and time in memory.

The reference run's share of its memory bandwidth splits its runtime into those two parts. Each part
is moved to the new configuration by its own law, and they are joined again. docs/methods/models.md
has the equations. The hardware table and the values below are only a fit's starting point,
and fill in what the training rows cannot determine.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.special import expit

from headroom.learn.models._moves import Moves, Side, column, first_known, positive
from headroom.learn.parallelism import parallel_axes
from headroom.learn.task import Rows
from headroom.settings.machine import Machine

# The constants that all machines share, at their starting values.
SHARED = {
    "overlap": 0.0,  # gives the p of the p-norm that joins the two times; 0 gives 2
    "overhead": -3.0,  # log of the share of core time that the most cores in training add
    "core_exponent": 1.0,
    "memory_exponent": 1.0,
    "hidden_issue": -0.7,  # log of the core time that the busiest instruction stream hides
}
_AT = {name: position for position, name in enumerate(SHARED)}
# Each machine's own constants. All are logarithms of corrections, and start at 0.
PER_MACHINE = ("bandwidth", "domain_cores", "slowness", "slowness_by_issue")
MAX_NORM = 21.0  # A p-norm of this order is a plain maximum, within 4%.
# The law's two corners, a full memory domain and a saturated bandwidth, are rounded over this
# share of their position. A fit comes to rest at a sharp corner wherever rounding errors leave it.
ROUNDING = 0.02
TINY = 1e-9


@dataclass(frozen=True)
class Parts:
    """A prediction and the quantities behind it, with an entry for each row."""

    log_ratio: np.ndarray
    reference_load: np.ndarray  # the reference's traffic over its bandwidth
    memory_share: np.ndarray  # of the predicted time
    memory_lag: np.ndarray  # log of how much more the move slows memory than cores
    slopes: Callable[[], np.ndarray]  # of `log_ratio`, with a column for each constant


@dataclass(frozen=True)
class _Linear:
    """A quantity of each row that is linear in the constants."""

    start: np.ndarray
    slopes: np.ndarray  # a column for each constant

    def at(self, constants: np.ndarray) -> np.ndarray:
        return self.start + self.slopes @ constants


@dataclass(frozen=True)
class _Hardware:
    """One side of the moves, with its machines looked up. All but `fill` are logarithms."""

    fill: np.ndarray  # cores over the most in training; at most 1, so overhead stops growing
    domain_bandwidth: _Linear
    domains: _Linear  # cores over those of one memory domain
    slowness: _Linear

    def bandwidth(self, constants: np.ndarray) -> np.ndarray:
        return self.domain_bandwidth.at(constants) + _ramp(self.domains.at(constants))

    def bandwidth_slopes(self, constants: np.ndarray) -> np.ndarray:
        several = expit(self.domains.at(constants) / ROUNDING)
        return self.domain_bandwidth.slopes + several[:, None] * self.domains.slopes


def _norm(constants: np.ndarray) -> float:
    return float(1 + (MAX_NORM - 1) * expit(constants[_AT["overlap"]] - np.log(MAX_NORM - 2)))


def _ramp(values: np.ndarray) -> np.ndarray:
    """max(values, 0), with its corner rounded."""
    return np.maximum(values, 0) + ROUNDING * np.log1p(np.exp(-np.abs(values) / ROUNDING))


class Law:
    """The law in the scales of some training rows, which make its constants unitless."""

    def __init__(self, rows: Rows, listed: Mapping[str, Machine]) -> None:
        self.listed = listed
        moves = Moves.of(rows, self.listed)
        source, target = moves.source, moves.target
        self.machines = sorted({*source.machine, *target.machine})
        self.axes = sorted(moves.other_axes)
        self.max_cores = max(source.cores.max(), target.cores.max())
        self.max_memory_mhz = _known(np.max, np.r_[source.memory_mhz, target.memory_mhz])
        traffic, issue = _rate(rows, "ref_bytes"), _issue(rows, source)
        self.max_traffic = _known(np.max, positive(traffic), otherwise=1.0)
        self.median_traffic = _known(np.median, traffic / source.cores)
        self.max_issue = _known(np.max, positive(issue))
        self.median_issue = _known(np.median, issue / self.max_issue, otherwise=0.5)

    def initial(self) -> np.ndarray:
        """The starting constants: the shared ones, the machines' own, and other axes' exponents."""
        own = len(PER_MACHINE) * len(self.machines) + len(self.axes)
        return np.r_[list(SHARED.values()), np.zeros(own)]

    def roof_of(self, machine: int) -> np.ndarray:
        """Where that machine's bandwidth and domain size are among the constants."""
        return len(SHARED) + machine + len(self.machines) * np.arange(2)

    def _fact(
        self, side: Side, own: str, fact: Callable[[Machine], float | None], guess: float
    ) -> _Linear:
        """The log of a property of each row's machine. An unseen one borrows from the seen."""
        names, index = np.unique(side.machine, return_inverse=True)

        def listed(name: str) -> float | None:
            return fact(self.listed.get(name, Machine()))

        seen = np.log([listed(name) or guess for name in self.machines])
        values, weights = [], []
        for name in names:
            value = listed(name)
            if name in self.machines:
                like = np.array([other == name for other in self.machines])
            else:  # A listed one takes only the corrections that other listings needed.
                like = np.array([not value or bool(listed(other)) for other in self.machines])
            weights.append(like / max(like.sum(), 1))
            values.append(np.log(value) if value else weights[-1] @ seen)
        slopes = np.zeros((len(index), len(self.initial())))
        first = len(SHARED) + PER_MACHINE.index(own) * len(self.machines)
        slopes[:, first : first + len(self.machines)] = np.array(weights)[index]
        return _Linear(np.array(values)[index], slopes)

    def _hardware(self, side: Side, issue: np.ndarray) -> _Hardware:
        mhz = self.max_memory_mhz if np.isfinite(self.max_memory_mhz) else None
        peak = self._fact(
            side, "bandwidth", lambda one: one.domain_bytes_per_s(mhz), self.max_traffic
        )
        clock = first_known(np.log(side.memory_mhz / self.max_memory_mhz), 0.0)
        peak.slopes[:, _AT["memory_exponent"]] = clock
        size = self._fact(side, "domain_cores", lambda one: one.cores_per_domain, self.max_cores)
        level, tilt = (self._fact(side, own, lambda one: None, 1.0) for own in PER_MACHINE[2:])
        return _Hardware(
            fill=np.minimum(side.cores / self.max_cores, 1),
            domain_bandwidth=peak,
            domains=_Linear(np.log(side.cores) - size.start, -size.slopes),
            slowness=_Linear(level.start, level.slopes + tilt.slopes * (issue[:, None] - 0.5)),
        )

    def on(self, rows: Rows) -> Callable[[np.ndarray], Parts]:
        """The prediction for these rows, as a function of the constants."""
        moves = Moves.of(rows, self.listed)
        issue = first_known(_issue(rows, moves.source) / self.max_issue, self.median_issue)
        issue = np.clip(issue, TINY, 2)
        source, target = self._hardware(moves.source, issue), self._hardware(moves.target, issue)
        traffic = first_known(
            _rate(rows, "ref_bytes"),
            self.median_traffic * moves.source.cores,
            0.5 * np.exp(source.domain_bandwidth.start + source.domains.start),
        )
        log_traffic = np.log(np.maximum(traffic, TINY))
        log_issue = np.log(issue)

        in_cores = _Linear(-moves.cores, target.slowness.slopes - source.slowness.slopes)
        in_cores.slopes[:, _AT["core_exponent"]] = -moves.core_clock
        in_both = _Linear(moves.cores, np.zeros_like(in_cores.slopes))
        for at, axis in enumerate(self.axes, -len(self.axes)):
            in_both.slopes[:, at] = moves.other_axes[axis]

        def law(constants: np.ndarray) -> Parts:
            overhead = np.exp(constants[_AT["overhead"]])
            new_overhead, old_overhead = overhead * target.fill, overhead * source.fill
            core_change = in_cores.at(constants) + np.log((1 + new_overhead) / (1 + old_overhead))
            bandwidth = source.bandwidth(constants)
            memory_change = bandwidth - target.bandwidth(constants)
            load = log_traffic - bandwidth
            capped = -_ramp(-load)
            hiding = constants[_AT["hidden_issue"]] + log_issue

            # Both times are to the power p from here on, as shares of the reference's runtime.
            p = _norm(constants)
            memory, hidden = np.exp(p * capped), np.exp(p * (capped + hiding))
            core = 1 - memory + hidden + TINY
            new_memory = p * (capped + memory_change)
            new_total = np.logaddexp(np.log(core) + p * core_change, new_memory)
            change = (new_total - np.log(core + memory)) / p
            share = np.exp(new_memory - new_total)

            def slopes() -> np.ndarray:
                # First those of `change` by each quantity above, and then the chain rule.
                by_core = (1 - share) / core
                by_hiding = hidden * (by_core - 1 / (core + memory))
                by_capped = by_hiding + share - memory * by_core
                by_p = by_capped * capped + by_hiding * hiding - change
                by_p += (1 - share) * core_change + share * memory_change
                by_bandwidth = share - by_capped * expit(-load / ROUNDING)
                found = (
                    in_both.slopes
                    + (1 - share)[:, None] * in_cores.slopes
                    + by_bandwidth[:, None] * source.bandwidth_slopes(constants)
                    - share[:, None] * target.bandwidth_slopes(constants)
                )
                found[:, _AT["overlap"]] = by_p / p * (p - 1) * (MAX_NORM - p) / (MAX_NORM - 1)
                added = 1 / (1 + old_overhead) - 1 / (1 + new_overhead)
                found[:, _AT["overhead"]] = (1 - share) * added
                found[:, _AT["hidden_issue"]] = by_hiding
                return found

            return Parts(
                log_ratio=change + in_both.at(constants),
                reference_load=np.exp(load),
                memory_share=share,
                memory_lag=memory_change - core_change,
                slopes=slopes,
            )

        return law

    def formula(self, row: Rows, constants: np.ndarray, axes: Sequence[str]) -> str:
        """The runtime from this row's reference and on its machine, as a function of `axes`."""
        moves, parts, p = Moves.of(row, self.listed), self.on(row)(constants), _norm(constants)
        runtime = row.context["anchor"].iloc[0] * np.exp(parts.log_ratio[0])
        core, memory = runtime * np.array([1 - parts.memory_share[0], parts.memory_share[0]]) ** (
            1 / p
        )

        def power(axis: str, exponent: float) -> str:
            if axis not in axes:
                return ""
            return f" * ({axis} / {row.context[axis].iloc[0]:g})^{exponent:.3g}"

        in_cores, in_memory = f"{core:.4g}", f"{memory:.4g}"
        if cores := _name_of_amount(row, moves.target.cores[0], axes):
            count = moves.target.cores[0]
            serial = np.exp(constants[_AT["overhead"]]) / self.max_cores
            work = core * count / (1 + serial * min(count, self.max_cores))
            overhead = f"(1 + {serial:.3g} * min({cores}, {self.max_cores:g}))"
            in_cores = f"{work:.4g} / {cores} * {overhead}"
            domains = self._hardware(moves.target, np.zeros(1)).domains.at(constants)[0]
            alone, size = memory * np.exp(_ramp(domains)), count / np.exp(domains)
            in_memory = f"{alone:.4g} / max(1, {cores} / {size:.3g})"
        in_cores += power("core_mhz", -constants[_AT["core_exponent"]])
        in_memory += power("memory_mhz", -constants[_AT["memory_exponent"]])
        others = "".join(map(power, self.axes, constants[len(constants) - len(self.axes) :]))
        return (
            f"runtime_s = (core^{p:.3g} + memory^{p:.3g})^(1 / {p:.3g}){others}, "
            f"where core = {in_cores} and memory = {in_memory}"
        )


def _name_of_amount(row: Rows, amount: float, varied: Sequence[str]) -> str:
    """The axis, or the product of two, that counts the row's parallelism; empty if none varies."""
    axes = parallel_axes(row.context)
    for names in (*combinations(axes, 1), *combinations(axes, 2)):
        if set(names) & set(varied) and row.context[list(names)].iloc[0].prod() == amount:
            return names[0] if len(names) == 1 else f"({' * '.join(names)})"
    return ""


def _issue(rows: Rows, source: Side) -> np.ndarray:
    """The reference's instructions per second on each core."""
    return _rate(rows, "ref_instructions") / source.cores


def _rate(rows: Rows, count: str) -> np.ndarray:
    """A count of the reference run, per second."""
    seconds = positive(column(rows.features, "ref_runtime_s"))
    return first_known(
        column(rows.features, f"{count}_per_s"), column(rows.features, count) / seconds
    )


def _known(
    summary: Callable[[np.ndarray], float], values: np.ndarray, otherwise: float = np.nan
) -> float:
    values = values[np.isfinite(values)]
    return float(summary(values)) if len(values) else otherwise
