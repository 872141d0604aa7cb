"""The law of _law.py, with every constant fitted to the training rows."""

from collections.abc import Callable
from functools import lru_cache
from itertools import product
from typing import Self

import numpy as np
from scipy.optimize import least_squares, root

from headroom.learn.extrapolation import numeric_axes
from headroom.learn.models._law import Law, Parts
from headroom.learn.models.constant import Constant
from headroom.learn.task import Rows

NOISE = 0.05  # log errors above this count linearly, so one odd application cannot steer the fit
PULL = 0.3  # towards the starting values; far weaker than one application's evidence


class Roofline(Constant, name="roofline"):
    uses_physics = True
    _fitted_to: tuple[Rows, np.ndarray] | None = None

    def fit(self, rows: Rows, y: np.ndarray) -> Self:
        """The same rows again cost nothing: three candidates of `selected` share this fit."""
        if self._fitted_to and self._fitted_to[0] is rows and np.array_equal(self._fitted_to[1], y):
            return self
        self.applies = self.setup.projects_runtime(rows)
        if self.applies:
            self.law = Law(rows, self.setup.machines)
            self.constants = self._solve(rows, y)
        self._fitted_to = rows, y
        return super().fit(rows, y)

    def predict(self, rows: Rows) -> np.ndarray:
        return self.parts(rows).log_ratio if self.applies else super().predict(rows)

    def formula(self, rows: Rows) -> str | None:
        """A line for each machine and reference run that the rows have."""
        if not self.applies:
            return None
        context = rows.context.reset_index(drop=True)
        axes = [axis for axis in numeric_axes(context) if context[axis].notna().all()]
        varied = [axis for axis in axes if (context[axis] != context[f"ref_{axis}"]).any()]
        origin = [f"ref_{name}" for name in ("machine", *axes)]
        differing = [key for key in origin if context[key].nunique() > 1]
        lines = []
        for at in np.flatnonzero(~context.duplicated(["machine", *origin], keep="last")):
            words = ["from"] if differing else []
            words += [
                f"{key.removeprefix('ref_')}={context[key][at]}".removesuffix(".0")
                for key in differing
            ]
            words += ["on", context["machine"][at]] if context["machine"].nunique() > 1 else []
            label = " ".join(words)
            line = self.law.formula(rows.take(np.array([at])), self.constants, varied)
            lines.append(f"{label[0].upper()}{label[1:]}: {line}" if label else line)
        return "\n".join(lines)

    def parts(self, rows: Rows) -> Parts:
        return self.law.on(rows)(self.constants)

    def _solve(self, rows: Rows, y: np.ndarray) -> np.ndarray:
        law, start = self.law.on(rows), self.law.initial()
        sizes = rows.context.groupby("group")["group"].transform("size").to_numpy()

        weights = 1 / np.sqrt(sizes)
        pull = PULL * np.eye(len(start))

        @lru_cache(1)  # The slopes are asked for where the residuals just were.
        def state(key: bytes) -> tuple[Parts, np.ndarray, np.ndarray]:
            parts = law(np.frombuffer(key))
            error = (parts.log_ratio - y) / NOISE
            return parts, error, np.sqrt(1 + error**2)

        def residuals(constants: np.ndarray) -> np.ndarray:
            """Pseudo-Huber residuals, in which every application weighs the same."""
            _, error, size = state(constants.tobytes())
            return np.r_[weights * error * np.sqrt(2 / (1 + size)), PULL * (constants - start)]

        def slopes(constants: np.ndarray) -> np.ndarray:
            parts, _, size = state(constants.tobytes())
            by_error = weights * np.sqrt((1 + size) / 2) / size / NOISE
            return np.vstack([by_error[:, None] * parts.slopes(), pull])

        def cost(constants: np.ndarray) -> float:
            return float(np.sum(residuals(constants) ** 2))

        def descend(constants: np.ndarray, tolerance: float = 1e-5) -> np.ndarray:
            return least_squares(
                residuals,
                constants,
                slopes,
                method="lm",
                x_scale=1.0,
                ftol=tolerance,
                xtol=1e-12,
                gtol=1e-12,
                max_nfev=500,
            ).x

        # Each memory domain that the roof could end at has a minimum of its own.
        best = descend(start)
        best = min(best, descend(self._scan_roofs(start, cost)), key=cost)
        best = min(best, descend(self._scan_roofs(best, cost)), key=cost)
        best = descend(best, 1e-10)
        # The cost is too flat at its minimum to give more than eight digits. Its slope gives all.
        exact = root(lambda at: residuals(at) @ slopes(at), best, tol=1e-13).x
        return exact if cost(exact) <= cost(best) + 1e-9 else best

    def _scan_roofs(self, constants: np.ndarray, cost: Callable[[np.ndarray], float]) -> np.ndarray:
        """The constants with each machine's bandwidth and domain size moved to a grid's best."""
        doublings = np.log(2) * np.arange(-4.0, 5.0)
        sizes = doublings if self.law.max_cores > 1 else [0.0]
        for machine in range(len(self.law.machines)):
            at = self.law.roof_of(machine)
            trials = []
            for step in product(doublings, sizes):
                trials.append(constants.copy())
                trials[-1][at] += step
            constants = min(trials, key=cost)
        return constants
