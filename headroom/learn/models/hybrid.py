"""The roofline model, and trees that learn what it gets wrong."""

from math import isqrt
from typing import Self

import numpy as np
import pandas as pd

from headroom.learn.models._base import Model
from headroom.learn.models._moves import column
from headroom.learn.models.roofline import Roofline
from headroom.learn.parallelism import amounts, parallel_axes
from headroom.learn.pipelines import MedianFill
from headroom.learn.task import Rows, Setup
from headroom.stats.trees import Forest

HUBER = 1.345  # robust deviations; Huber's constant for 95% efficiency under normal errors
# Splits often tie, and the last bits of the roofline's fit would then decide between them. So what
# the trees get of it is rounded to multiples of this, a power of two, whose sums are exact.
STEP = 2.0**-12


class Hybrid(Model, name="hybrid"):
    """The trees see the axes and the roofline's own quantities, and every counter if asked.

    Counters tell applications apart, so with few applications they mostly teach the trees one
    application's quirks. Where the roofline does not apply, the trees see every feature.
    """

    uses_physics = True

    def __init__(
        self, setup: Setup, counters: bool = False, roofline: Roofline | None = None
    ) -> None:
        """Models that are always fitted to the same rows may share one `roofline`."""
        self.setup, self.counters, self.roofline = setup, counters, roofline or Roofline(setup)

    def fit(self, rows: Rows, y: np.ndarray) -> Self:
        from scipy.stats import median_abs_deviation

        self.roofline.fit(rows, y)
        residual = y - self.roofline.predict(rows)
        if self.roofline.applies:
            # Unclipped, an application that the roofline cannot explain spoils its neighbours.
            limit = HUBER * median_abs_deviation(residual, scale="normal")
            if not self.counters:  # Nothing then says which applications share one's own offset.
                residual -= pd.Series(residual).groupby(rows.groups).transform("median").to_numpy()
            residual = _rounded(np.clip(residual, -limit, limit))
        self.imputer = MedianFill()
        self.trees = Forest(
            self.setup.seed, 60, max_features=1 / 3, min_samples_leaf=5, extra=True
        ).fit(self.imputer.fit_transform(self._inputs(rows)), residual)
        return self

    def predict(self, rows: Rows) -> np.ndarray:
        return self.roofline.predict(rows) + self._correction(rows)

    def formula(self, rows: Rows) -> str | None:
        if (law := self.roofline.formula(rows)) is None:
            return None
        factors = np.exp(self._correction(rows))
        span = " to ".join(dict.fromkeys(f"{one:.2f}" for one in (factors.min(), factors.max())))
        return f"{law}\nTrees then multiply the runtime by {span}."

    def _correction(self, rows: Rows) -> np.ndarray:
        return self.trees.predict(self.imputer.transform(self._inputs(rows)))

    def _inputs(self, rows: Rows) -> np.ndarray:
        if not self.roofline.applies:
            return rows.matrix
        parts = self.roofline.parts(rows)
        names = [name for name in rows.features if self.counters or not name.startswith("ref_")]
        own = [parts.log_ratio, parts.reference_load, parts.memory_share, parts.memory_lag]
        inputs = [_rounded(values) for values in own]
        inputs += [column(rows.features, name) for name in names]
        if parallel_axes(rows.context):
            inputs.append(np.array([elongation(n) for n in amounts(rows.context)[1]]))
        return np.column_stack(inputs)


def _rounded(values: np.ndarray) -> np.ndarray:
    return np.round(values / STEP) * STEP


def elongation(cores: float) -> float:
    """Log of the aspect of the squarest grid of this many ranks: primes decompose badly."""
    if not cores >= 1:
        return np.nan
    count = round(cores)
    side = max(side for side in range(1, isqrt(count) + 1) if count % side == 0)
    return float(np.log(count / side**2))
