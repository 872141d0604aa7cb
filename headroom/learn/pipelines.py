"""The steps that models share. Every step is fitted on training rows only.

They are plain numpy. A study fits thousands of small tables, on which the checks of scikit-learn's
`Pipeline`, `SimpleImputer`, `StandardScaler` and `Ridge` take far longer than their sums.
"""

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np

from headroom.stats.trees import Forest


class Transform(ABC):
    @abstractmethod
    def fit(self, x: np.ndarray) -> Self: ...

    @abstractmethod
    def transform(self, x: np.ndarray) -> np.ndarray: ...

    def fit_transform(self, x: np.ndarray) -> np.ndarray:
        return self.fit(x).transform(x)


def _medians(x: np.ndarray) -> np.ndarray:
    """Of each column's known values, or 0 if it has none."""
    ordered, known = np.sort(x, axis=0), (~np.isnan(x)).sum(axis=0)
    lower, upper = (ordered[at, np.arange(x.shape[1])] for at in ((known - 1) // 2, known // 2))
    return np.where(known > 0, (lower + upper) / 2, 0)


def _filled(x: np.ndarray, medians: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(x), medians, x)


class MedianFill(Transform):
    """Fills gaps with the training median and flags them. Drops what training never varied."""

    def fit(self, x: np.ndarray) -> Self:
        lowest = np.where(np.isnan(x), np.inf, x).min(axis=0)
        self.kept_ = (x > lowest).any(axis=0)
        x = self._keep(x)
        self.medians_, self.flagged_ = _medians(x), np.isnan(x).any(axis=0)
        return self

    def transform(self, x: np.ndarray) -> np.ndarray:
        x = self._keep(x)
        return np.hstack([_filled(x, self.medians_), np.isnan(x[:, self.flagged_])])

    def _keep(self, x: np.ndarray) -> np.ndarray:
        return x[:, self.kept_] if self.kept_.any() else np.ones((len(x), 1))


class SoftLog(Transform):
    """A logarithm that admits zero and negative values. Shares stay as they are."""

    def fit(self, x: np.ndarray) -> Self:
        size = np.abs(x)
        self.wide_ = size.max(axis=0) > 1
        self.unit_ = np.where(size > 0, size, np.inf).min(axis=0)
        return self

    def transform(self, x: np.ndarray) -> np.ndarray:
        return _finite(np.where(self.wide_, np.arcsinh(x / self.unit_), x))


def _finite(x: np.ndarray) -> np.ndarray:
    if not np.isfinite(x).all():
        raise ValueError("A feature's values span more powers of ten than a float has")
    return x


class Standardise(Transform):
    """To a mean of 0 and a deviation of 1. A column that varies only by rounding is not scaled."""

    def fit(self, x: np.ndarray) -> Self:
        n, self.mean_ = len(x), x.mean(axis=0)
        centred, rounding = x - self.mean_, n * np.finfo(float).eps
        variance = ((centred**2).sum(axis=0) - centred.sum(axis=0) ** 2 / n) / n
        varies = variance > rounding * variance + (rounding * self.mean_) ** 2
        self.spread_ = np.sqrt(np.where(varies, variance, 1))
        return self

    def transform(self, x: np.ndarray) -> np.ndarray:
        return (x - self.mean_) / self.spread_


class RobustClip(Transform):
    """Robust scaling, then smooth clipping to (-3, 3), as in RealMLP (Holzmüller et al., 2024)."""

    def fit(self, x: np.ndarray) -> Self:
        low, lower, self.centre_, upper, high = np.quantile(x, [0, 0.25, 0.5, 0.75, 1], axis=0)
        spread = np.where(upper > lower, upper - lower, (high - low) / 2)
        self.spread_ = np.where(spread > 0, spread, np.inf)
        return self

    def transform(self, x: np.ndarray) -> np.ndarray:
        scaled = (x - self.centre_) / self.spread_
        return scaled / np.hypot(1, scaled / 3)


class Scaler(Transform):
    """Fills gaps, takes logarithms and brings the columns to one scale."""

    def __init__(self, robust: bool = False) -> None:
        self.steps = [MedianFill(), SoftLog(), RobustClip() if robust else Standardise()]

    def fit(self, x: np.ndarray) -> Self:
        for step in self.steps:
            x = step.fit_transform(x)
        return self

    def transform(self, x: np.ndarray) -> np.ndarray:
        for step in self.steps:
            x = step.transform(x)
        return x


class Pipeline:
    """An estimator that sees its input through a transform."""

    def __init__(self, first: Transform, estimator: Any) -> None:
        self.first, self.estimator = first, estimator

    def fit(self, x: np.ndarray, y: np.ndarray) -> Self:
        self.estimator.fit(self.first.fit_transform(x), y)
        return self

    def predict(self, x: np.ndarray) -> np.ndarray:
        return self.estimator.predict(self.first.transform(x))


class RidgeRegression:
    """Least squares with an intercept, and `penalty` times the squared slopes."""

    def __init__(self, penalty: float) -> None:
        self.penalty = penalty

    def fit(self, x: np.ndarray, y: np.ndarray) -> Self:
        centre, level = x.mean(axis=0), y.mean()
        x, y = x - centre, (y - level)[:, None]
        if x.shape[1] > len(x):  # The same slopes, from the smaller system.
            self.slopes = (x.T @ self._solve(x @ x.T, y)).ravel()
        else:
            self.slopes = self._solve(x.T @ x, x.T @ y).ravel()
        self.intercept = level - centre @ self.slopes
        return self

    def predict(self, x: np.ndarray) -> np.ndarray:
        return x @ self.slopes + self.intercept

    def _solve(self, products: np.ndarray, right: np.ndarray) -> np.ndarray:
        from scipy.linalg import solve

        return solve(products + self.penalty * np.eye(len(products)), right, assume_a="pos")


class FilledForest(Forest):
    """A forest that sees the training median in place of a gap, or 0 if training had no value."""

    def fit(self, x: np.ndarray, y: np.ndarray) -> Self:
        self.medians = _medians(x)
        return super().fit(_filled(x, self.medians), y)

    def predict(self, x: np.ndarray) -> np.ndarray:
        return super().predict(_filled(x, self.medians))
