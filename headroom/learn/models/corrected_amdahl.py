"""An application's own Amdahl fit, corrected by what others did beyond their reference runs.

The correction is linear in a few terms, and each coefficient is pulled towards 0. So the fit has
one minimum, and with little evidence the model is Amdahl's law. docs/methods/scaling.md has more.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from headroom.learn.models._base import Model
from headroom.learn.models._series import Series, endings, labels, varied
from headroom.learn.models.amdahl import Amdahl
from headroom.learn.parallelism import parallel_axes
from headroom.learn.reference import PREFIX, measurement
from headroom.learn.task import Rows, Setup

PRIOR = 0.5  # the deviation expected of a coefficient, which is an exponent or a share
NO_PRIOR = 100.0  # for a change of machine or of another axis, of which Amdahl's law says nothing
ROUNDING = 0.1  # of the absolute error near 0, in deviations, so that its minimum is unique
MIN_DEVIATION = 1e-3  # no timing is more exact
SLACK = 2.0  # a correction may be this many times the largest that a training row needed
STEPS = 100


@dataclass(frozen=True)
class _Own:
    """What a row's own reference runs say. All but `slope` and `serial` are logarithms."""

    series: Series
    start: np.ndarray  # the prediction before any correction
    distance: np.ndarray  # beyond the largest run; 0 for a row that is not
    serial: np.ndarray  # the serial share of the nearest run
    slope: np.ndarray  # the growth of size times time between the last two runs, as an exponent
    misfit: np.ndarray  # of Amdahl's law at the largest run; 0 for a row that is not beyond it

    @classmethod
    def of(cls, context: pd.DataFrame) -> Self:
        series = Series.of(context)
        a, b = series.amdahl()
        steps, step = np.log(series.sizes), np.log(series.wanted)
        beyond = step > np.nanmax(steps, axis=1) + 1e-9
        # Up to the largest run, the curve is bent to pass through every run.
        misses = np.log(series.times / (a[:, None] + b[:, None] / series.sizes))
        bend = np.zeros(len(context))
        for row in np.flatnonzero(~beyond):
            runs = np.argsort(steps[row])[: np.isfinite(steps[row]).sum()]
            bend[row] = np.interp(step[row], steps[row, runs], misses[row, runs])
        start = np.log((a + b / series.wanted) * series.speed_up) + bend
        for axis in varied(context, [n for n in _numeric_labels(context) if n not in series.axes]):
            other = Series.of(context, axis)
            start += np.nan_to_num(other.exponent() * np.log(other.wanted))
        slope = np.nan_to_num(series.exponent() + 1)
        return cls(series, start, step * beyond, a / (a + b), slope, np.log(a + b) * beyond)


def _numeric_labels(context: pd.DataFrame) -> list[str]:
    """Those that have a logarithm."""
    numeric = [name for name in labels(context) if pd.api.types.is_numeric_dtype(context[name])]
    return [name for name in numeric if min(context[name].min(), context[PREFIX + name].min()) > 0]


def _other_moves(context: pd.DataFrame, axes: list[str]) -> pd.DataFrame:
    """How each row differs from its reference in anything but these axes."""
    moves, numeric = {}, _numeric_labels(context)
    for name in labels(context):
        new, old = context[name], context[PREFIX + name]
        if name in axes or (new == old).all():
            continue
        if name in numeric:
            moves[name] = np.log(new / old)
        else:
            moves |= {f"{name}={to}": (new == to) & (new != old) for to in sorted(set(new))}
    return pd.DataFrame(moves, context.index, dtype=float)


def _counters(rows: Rows) -> dict[str, np.ndarray]:
    """The nearest run's measurements, and each over the same in the other reference runs.

    They have seven digits, so that values which differ only by rounding are one.
    """
    columns, counters = dict(zip(rows.features, rows.matrix.T, strict=False)), {}
    known = {*rows.context, PREFIX + "runtime_s"}
    with np.errstate(all="ignore"):
        for name, values in columns.items():
            nearest = PREFIX + measurement(name)
            if name.startswith(PREFIX) and nearest in columns and nearest not in known:
                counter = (values if name == nearest else columns[nearest] / values).astype("f4")
                counters[name] = np.where(np.isfinite(counter), counter, np.nan).astype(float)
    return counters


def _solve(x: np.ndarray, y: np.ndarray, weights: np.ndarray, priors: np.ndarray) -> np.ndarray:
    """The least weighted absolute error under normal priors, by reweighted least squares."""
    coefficients = np.zeros(x.shape[1])
    for _ in range(STEPS):
        weighted = x.T * (weights / np.hypot(ROUNDING, y - x @ coefficients))
        coefficients = np.linalg.solve(weighted @ x + np.diag(priors**-2), weighted @ y)
    return coefficients


class CorrectedAmdahl(Amdahl, name="corrected_amdahl"):
    """With `counters`, the exponent of the correction also depends on the reference's counters."""

    def __init__(self, setup: Setup, counters: bool = True) -> None:
        self.setup, self.counters = setup, counters

    @classmethod
    def as_candidates(cls, setup: Setup, rows: Rows) -> dict[str, Model]:
        context = rows.context
        if not (setup.projects_runtime(rows) and endings(context)):
            return {}
        if not varied(context, _numeric_labels(context)):
            return {}
        first = cls(setup)
        # Without memory traffic, the roofline gives every application the same curve.
        blind = () if "ref_bytes" in rows.features else ("roofline", "hybrid")
        first.replaces = (*blind, "gradient_boosting", "ridge")
        models: dict[str, Model] = {"corrected_amdahl": first}
        if _counters(rows):
            models["corrected_amdahl (runtimes only)"] = cls(setup, counters=False)
        if varied(context, parallel_axes(context)):
            models["amdahl"] = Amdahl(setup)
        return models

    def fit(self, rows: Rows, y: np.ndarray) -> Self:
        if not self.setup.projects_runtime(rows):
            return super().fit(rows, y)
        own = _Own.of(rows.context)
        self.reach = own.distance.max()
        counters = _counters(rows) if self.counters else {}
        seen = {name: np.unique(values[~np.isnan(values)]) for name, values in counters.items()}
        self.known = {name: values for name, values in seen.items() if len(values) > 1}
        moves = _other_moves(rows.context, own.series.axes)
        self.moves, residual = list(moves), y - own.start
        # However many rows an application has, it is one piece of evidence.
        weights = 1 / rows.context.groupby("group")["group"].transform("size").to_numpy()

        x, free = moves.to_numpy(), np.full(len(self.moves), NO_PRIOR)
        needed = residual - x @ _solve(x / MIN_DEVIATION, residual / MIN_DEVIATION, weights, free)
        typical = np.median(abs(needed[own.distance > 0])) if self.reach else 0
        deviation = max(1.4826 * typical, MIN_DEVIATION)
        self.limits = SLACK * min(needed.min(), 0), SLACK * max(needed.max(), 0)

        terms = self._terms(own, rows)
        priors = np.full(terms.shape[1], PRIOR)
        # Together, the counters are expected to explain as much as Amdahl's law leaves unexplained.
        of_counters = slice(terms.shape[1] - len(self.known), None)
        size = np.linalg.norm(terms[:, of_counters]) / np.sqrt(len(y))
        priors[of_counters] = deviation / (size or 1)
        x = np.column_stack([terms, x]) / deviation
        fitted = _solve(x, residual / deviation, weights, np.r_[priors, free])
        self.coefficients, self.move_effects = np.split(fitted, [len(priors)])
        return self

    def predict(self, rows: Rows) -> np.ndarray:
        if not self.setup.projects_runtime(rows):
            return super().predict(rows)
        own = _Own.of(rows.context)
        moves = _other_moves(rows.context, own.series.axes)
        moves = moves.reindex(columns=self.moves, fill_value=0.0).to_numpy(float)
        correction = np.clip(self._terms(own, rows) @ self.coefficients, *self.limits)
        return own.start + correction + moves @ self.move_effects

    def _ranks(self, rows: Rows) -> np.ndarray:
        """Each counter's place among the training rows', from -1 to 1; 0 if it is unknown."""
        counters, ranks = _counters(rows), np.zeros((len(rows), len(self.known)))
        for i, (name, values) in enumerate(self.known.items()):
            place = np.interp(counters.get(name, np.nan), values, np.linspace(-1, 1, len(values)))
            ranks[:, i] = np.where(np.isnan(place), 0, place)
        return ranks

    def _terms(self, own: _Own, rows: Rows) -> np.ndarray:
        """Farther out than any training row, they stay as they were there."""
        distance = np.minimum(own.distance, self.reach)
        square = distance**2 / (self.reach or 1)
        loss = np.log1p(own.serial * np.expm1(distance))
        slope, misfit = own.slope, own.misfit
        terms = [loss, misfit, distance, slope * distance, square, slope * square]
        return np.column_stack([*terms, self._ranks(rows) * distance[:, None]])

    def formula(self, rows: Rows) -> str | None:
        """It holds beyond the largest reference run, so one of the rows must lie there."""
        if not self.setup.projects_runtime(rows):
            return None
        own = _Own.of(rows.context)
        if not (own.distance.any() and own.series.is_whole_move(rows.context)):
            return None
        corrections = self._terms(own, rows) @ self.coefficients
        rows = rows.take(np.array([own.distance.argmax()]))
        own, (loss, misfit, *shape) = _Own.of(rows.context), self.coefficients
        name, largest, serial = own.series.name, own.series.nearest[0], own.serial[0]
        linear = shape[0] + shape[1] * own.slope[0] + self._ranks(rows)[0] @ shape[4:]
        square = (shape[2] + shape[3] * own.slope[0]) / (self.reach or 1)
        if serial < 1e-9:
            loss = 0
        factors = []
        if abs(scale := misfit * own.misfit[0]) > 5e-5:
            factors.append(f"{np.exp(scale):.4f}")
        if abs(loss) > 5e-5:
            factors.append(f"({1 - serial:.4g} + {serial:.4g} * x)^{loss:.4f}")
        if max(abs(linear), abs(square)) > 5e-5:
            factors.append(
                f"x^({linear:.4f} {'-' if square < 0 else '+'} {abs(square):.4f} * ln(x))"
            )
        if not factors:
            return f"runtime_s = {own.series.formula()}, above {name} = {largest:g}"
        text = f"runtime_s = ({own.series.formula()}) * {' * '.join(factors)}"
        text += f", where x = {name} / {largest:g} is above 1"
        if own.distance[0] > self.reach + 1e-9:
            text += f" and counts as at most {np.exp(self.reach):.4g}"
        if (abs(np.clip(corrections, *self.limits) - corrections) > 5e-5).any():
            low, high = np.exp(self.limits)
            text += f"; the factors after the first are kept within {low:.4g} to {high:.4g} in all"
        return text
