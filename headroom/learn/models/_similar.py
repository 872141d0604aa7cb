"""Two ways to predict a row from the training rows that resemble it."""

from collections.abc import Callable
from typing import Self

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist, pdist, squareform

from headroom.stats.trees import Forest

TREES = 40
LENGTH = 0.5  # the mean difference of ranks over which the likeness of two rows falls by e
VARIANCE = 0.1  # of a row's own noise, against that of the process
NOISE = 0.05  # errors above this count linearly
MAX_ROWS = 2000  # the process takes the cube of its rows in time, and their square in memory


def in_parts(predict: Callable[[np.ndarray], np.ndarray], x: np.ndarray) -> np.ndarray:
    """Each row is compared with every training row, which for all at once may not fit in memory."""
    return np.concatenate([predict(x[at : at + MAX_ROWS]) for at in range(0, len(x), MAX_ROWS)])


class Ranks:
    """Each value as its place among a column's known training values, from 0 to 1."""

    def __init__(self, values: np.ndarray) -> None:
        self.known = [known[~np.isnan(known)] for known in np.sort(values, axis=0).T]

    def __call__(self, values: np.ndarray, unknown: float) -> np.ndarray:
        ranks = np.empty(values.shape)
        for j, known in enumerate(self.known):
            below, upto = (known.searchsorted(values[:, j], side) for side in ("left", "right"))
            ranks[:, j] = (below + upto) / max(2 * len(known), 1)
        return np.where(np.isnan(values), unknown, ranks)


class MedianForest:
    """The weighted median of the training rows that share a row's leaves (Meinshausen, 2006)."""

    def __init__(self, seed: int) -> None:
        self.seed = seed

    def fit(self, x: np.ndarray, y: np.ndarray) -> Self:
        order = np.argsort(y, kind="stable")
        x, self.y = x[order], y[order]
        # Compressed, so that outliers do not draw the splits. Sums of these steps are exact, so
        # ties between splits fall alike on every processor.
        steps = np.round(np.arcsinh(self.y / (2 * NOISE)) * 1024)
        self.trees = Forest(self.seed, TREES, max_features=0.25, min_samples_leaf=2, extra=True)
        self.trees.fit(x, steps)
        leaves = self._leaves(x)
        self.weights = (leaves / np.maximum(leaves.sum(axis=0), 1)).T.tocsr()
        return self

    def predict(self, x: np.ndarray) -> np.ndarray:
        below = (self._leaves(x) @ self.weights).toarray().cumsum(axis=1)
        lower, upper = ((below > TREES / 2 + tie).argmax(axis=1) for tie in (-1e-9, 1e-9))
        return (self.y[lower] + self.y[upper]) / 2

    def _leaves(self, x: np.ndarray) -> csr_array:
        """A row for each of `x`, with a 1 in its leaf of each tree."""
        width = 2 * len(self.y)
        columns = (self.trees.apply(x) + width * np.arange(TREES)).ravel()
        starts = TREES * np.arange(len(x) + 1)
        return csr_array((np.ones(len(columns)), columns, starts), (len(x), width * TREES))


def likeness(ranks: np.ndarray, others: np.ndarray | None = None) -> np.ndarray:
    """From 0 to 1, for each of `ranks` with each of `others`, or else with each of themselves."""
    scale = -1 / (LENGTH * max(ranks.shape[1], 1))
    if others is not None:
        return np.exp(scale * cdist(ranks, others, "cityblock"))
    return squareform(np.exp(scale * pdist(ranks, "cityblock"))) + np.eye(len(ranks))


class Process:
    """A Gaussian process on ranks. The first `main` columns count for more than the others."""

    def __init__(self, main: int) -> None:
        self.main = main

    def fit(self, x: np.ndarray, y: np.ndarray) -> Self:
        kept = np.argsort(y, kind="stable")[:: -(-len(y) // MAX_ROWS)]
        self.x, y = x[kept], y[kept]
        kernel, noise = self._kernel(self.x), np.full(len(y), VARIANCE)
        for _ in range(3):  # A row that is missed by far is given more noise in the next pass.
            factor = cho_factor(kernel + np.diag(noise), overwrite_a=True, check_finite=False)
            self.weights = cho_solve(factor, y, check_finite=False)
            noise = VARIANCE * np.hypot(1, self.weights * noise / NOISE) / 2
        return self

    def predict(self, x: np.ndarray) -> np.ndarray:
        return self._kernel(x, self.x) @ self.weights

    def _kernel(self, *sides: np.ndarray) -> np.ndarray:
        main = likeness(*(x[:, : self.main] for x in sides))
        return main * (1 + likeness(*(x[:, self.main :] for x in sides))) / 2
