"""Prediction intervals from held-out errors, and how often they cover the true value.

A row's half-width is its expected error, from a ridge regression on what is known before the run,
times the multiple of their own expected error that `LEVEL` of the held-out rows stayed within.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd

from headroom.learn.extrapolation import beyond, distance
from headroom.learn.task import Problem, Rows
from headroom.schema.tables.tasks import INTERVALS
from headroom.settings.task import LAST_RUNG
from headroom.stats.folds import held_out_rows

LEVEL = 0.9
OFFSETS = np.array([0.1, 0.05])  # added to the distance and the output, which may be 0
INNER_FOLDS = STEPS = 10
MANY_APPLICATIONS = 20
FEATURE = "feature:"  # starts the names of a calibration's columns of features

HalfWidths = Callable[[np.ndarray], np.ndarray]


def _weights(groups: np.ndarray) -> np.ndarray:
    _, index, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    return 1 / sizes[index]


def error_bound(errors: np.ndarray, groups: np.ndarray) -> float:
    """The error that `LEVEL` of the rows stay within, each application weighing the same."""
    return float(np.quantile(errors, LEVEL, weights=_weights(groups), method="inverted_cdf"))


def _describe(rows: Rows, y: np.ndarray) -> pd.DataFrame:
    """What a row's error may depend on. `y` is the model's output."""
    own = pd.DataFrame({"distance": distance(rows.context), "output": y})
    return own.join(rows.features.add_prefix(FEATURE).reset_index(drop=True))


def calibration(problem: Problem, held_out: pd.DataFrame) -> pd.DataFrame:
    """Each held-out row's `group` and `error`, and what that error may depend on.

    `held_out` is one model's rows of the table `predictions`, and the index gives their positions.
    """
    rows = problem.on_rung(LAST_RUNG).take(np.flatnonzero(problem.test))
    if not np.allclose(held_out["actual"].to_numpy(float), problem.actual[problem.test]):
        raise ValueError("the predictions are not of this task's rows")
    y = held_out["predicted"].to_numpy(float)
    if not problem.is_share:
        y = np.log(y / rows.context["anchor"].to_numpy(float))
    table = held_out[["group", "error"]].reset_index(drop=True).join(_describe(rows, y))
    return table.iloc[rows.order()]  # So that names and the order of the input change no fold.


def _inputs(table: pd.DataFrame, calibrated: pd.DataFrame) -> np.ndarray:
    """Near logarithms, and unknown as NaN. The distance comes first, and then the output."""
    names = [name for name in calibrated if name.startswith(FEATURE)]
    typical = calibrated[names].astype(float).abs().replace(0, np.nan).median().fillna(1)
    features = np.arcsinh(table.reindex(columns=names).to_numpy(float) / typical.to_numpy())
    own = table.reindex(columns=["distance", "output"]).to_numpy(float)
    if "distance" not in calibrated:  # A model of an earlier release: one width for all rows.
        own = np.full_like(own, np.nan)
    return np.column_stack([np.log(np.abs(own) + OFFSETS), features])


def _expected_error(x: np.ndarray, errors: np.ndarray, weights: np.ndarray) -> HalfWidths:
    """Relative to the typical row's, and never outside the range that these rows have."""
    known = np.isfinite(x)
    present = np.maximum(weights @ known, 1e-12)
    mean = weights @ np.where(known, x, 0) / present
    spread = np.sqrt(weights @ np.where(known, x - mean, 0) ** 2 / present)
    spread[spread < 1e-6] = np.inf

    def standardised(values: np.ndarray) -> np.ndarray:
        return np.nan_to_num((values - mean) / spread)

    z = standardised(x)
    # A penalty of 1 weighs as much as one application. The features share one such.
    features = x.shape[1] - 2
    weighted = z.T * weights
    inverse = np.linalg.inv(weighted @ z + np.diag([1.0, 1.0, *[features] * features]))
    slopes = np.zeros(x.shape[1])
    for _ in range(STEPS):
        expected = np.exp(z @ slopes)
        expected *= np.average(errors / expected, weights=weights) + 1e-12
        # Without half the expected error, the many tiny errors would outweigh the large ones.
        target = np.log(errors + 0.5 * expected)
        slopes = inverse @ (weighted @ (target - np.average(target, weights=weights)))
    low, high = (z @ slopes).min(), (z @ slopes).max()
    return lambda new: np.exp(np.clip(standardised(new[:, : len(slopes)]) @ slopes, low, high))


def _half_widths(x: np.ndarray, errors: np.ndarray, groups: np.ndarray) -> HalfWidths:
    """Among few applications, features mostly tell those apart, so they are a last resort."""
    applications, weights = len(set(groups)), _weights(groups)
    with_features = applications >= MANY_APPLICATIONS or not np.ptp(x[:, 0]) > 1e-6
    x = x if with_features and applications > 1 else x[:, :2]
    fitted = _expected_error(x, errors, weights)
    expected = fitted(x)
    if x.shape[1] > 2:  # So many slopes would flatter the very rows that they were fitted to.
        for own in held_out_rows(groups, INNER_FOLDS):
            others = (np.delete(part, own, axis=0) for part in (x, errors, weights))
            expected[own] = _expected_error(*others)(x[own])
    multiple = error_bound(errors / expected, groups)
    return lambda new: multiple * fitted(new)


def _errors(calibrated: pd.DataFrame, is_share: bool) -> tuple[np.ndarray, np.ndarray]:
    """On the scale of the model's output, and each one's group as a number."""
    errors = calibrated["error"].to_numpy(float)
    return errors if is_share else np.log(errors), pd.factorize(calibrated["group"])[0]


def _ends(centre: np.ndarray, half: np.ndarray, is_share: bool) -> tuple[np.ndarray, np.ndarray]:
    if is_share:
        return np.clip(centre - half, 0, 1), np.clip(centre + half, 0, 1)
    return centre * np.exp(-half), centre * np.exp(half)


def interval(
    calibrated: pd.DataFrame, known: Rows, wanted: Rows, y: np.ndarray, is_share: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The low and high end for each wanted row, in the target's unit. `y` is the model's output."""
    y = np.clip(y, 0, 1) if is_share else y
    half_widths = _half_widths(_inputs(calibrated, calibrated), *_errors(calibrated, is_share))
    half = half_widths(_inputs(_describe(wanted, y), calibrated))
    # No error was ever seen past the trained range. Scaling may there be anything from ideal to
    # none, so the interval's whole width grows by the factor between those two.
    half += 0.5 * np.log(beyond(known.context, wanted.context))
    return _ends(y if is_share else np.exp(y) * wanted.context["anchor"].to_numpy(), half, is_share)


def _held_out(calibrated: pd.DataFrame, is_share: bool, folds: int | None) -> np.ndarray:
    """Each row's half-width, from the other folds' errors alone. Unknown if there are none."""
    x, (errors, groups) = _inputs(calibrated, calibrated), _errors(calibrated, is_share)
    half = np.full(len(x), np.nan)
    for own in held_out_rows(groups, folds) if groups.max() else ():
        others = (np.delete(part, own, axis=0) for part in (x, errors, groups))
        half[own] = _half_widths(*others)(x[own])
    return half


def _coverage(calibrated: pd.DataFrame, half: np.ndarray, is_share: bool) -> dict[str, float]:
    if np.isnan(half).all():
        return {}
    errors, groups = _errors(calibrated, is_share)
    inside = pd.Series(errors <= half + 1e-12)
    found = {"coverage": inside.mean(), "worst_coverage": inside.groupby(groups).mean().min()}
    distances = calibrated.reindex(columns=["distance"]).to_numpy(float)[:, 0].round(9)
    if (far := distances > np.median(distances)).any():
        found |= {"coverage_near": inside[~far].mean(), "coverage_far": inside[far].mean()}
    return {name: float(share) for name, share in found.items()}


def held_out_coverage(calibrated: pd.DataFrame, is_share: bool) -> dict[str, float]:
    """How often each application's rows lie in the intervals that the others' errors give."""
    return _coverage(calibrated, _held_out(calibrated, is_share, None), is_share)


def interval_tables(
    problem: Problem, predictions: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The table `intervals`, and the last rung's predictions with `low` and `high`."""
    summaries, tables, is_share = [], [], problem.is_share
    full = predictions[predictions["rung"] == LAST_RUNG]
    for (task, model), table in full.groupby(["task", "model"], sort=False):
        calibrated = calibration(problem, table)
        half = _held_out(calibrated, is_share, problem.task.folds)
        in_order = half[np.argsort(calibrated.index)]
        low, high = _ends(table["predicted"].to_numpy(float), in_order, is_share)
        tables.append(table.assign(low=low, high=high))
        errors, groups = _errors(calibrated, is_share)
        typical = error_bound(errors, groups) if np.isnan(half).all() else np.median(half)
        summaries.append(
            {"task": task, "model": model, "rung": LAST_RUNG}
            | {"level": LEVEL, "n": len(errors), "applications": len(set(groups))}
            | ({"abs_error": typical} if is_share else {"error_factor": np.exp(typical)})
            | _coverage(calibrated, half, is_share)
        )
    return pd.DataFrame(summaries, columns=INTERVALS.names), pd.concat(tables, ignore_index=True)
