"""scikit-learn's forests, tree for tree, without its checks and copies around each tree.

On small tables those take up to ten times as long as growing the tree.
"""

import re
from dataclasses import dataclass
from functools import cache
from math import isqrt
from typing import Any, Literal, Self

import numpy as np

_MAX_INT = np.iinfo(np.int32).max
# `_built` uses private classes. With a later scikit-learn, `_fitted` grows the same tree slowly.
NEWEST_TESTED = (1, 9)


@dataclass(frozen=True)
class Growth:
    """How a tree grows. `classes` is 1 for a regression, and `features` are tried at each split."""

    classes: int
    features: int
    min_leaf: int = 1
    splitter: Literal["best", "random"] = "best"

    def tree(
        self, x: np.ndarray, y: np.ndarray, weights: np.ndarray | None, rng: np.random.RandomState
    ) -> Any:
        """What scikit-learn keeps in `tree_`. `x` is in single precision, and `y` is one column."""
        grow = self._built if _is_tested() else self._fitted
        return grow(x, y, weights, rng)

    def _built(self, x: np.ndarray, y: np.ndarray, weights: np.ndarray | None, rng: Any) -> Any:
        from sklearn.tree import _criterion, _splitter, _tree

        classes, leaf = np.array([self.classes], np.intp), self.min_leaf
        criterion = _criterion.Gini(1, classes) if self.classes > 1 else _criterion.MSE(1, len(y))
        kind = _splitter.BestSplitter if self.splitter == "best" else _splitter.RandomSplitter
        splitter = kind(criterion, self.features, leaf, 0.0, rng, None)
        builder = _tree.DepthFirstTreeBuilder(splitter, 2 * leaf, leaf, 0.0, _MAX_INT, 0.0)
        tree = _tree.Tree(x.shape[1], classes, 1)
        builder.build(tree, x, y, weights, None)
        return tree

    def _fitted(self, x: np.ndarray, y: np.ndarray, weights: np.ndarray | None, rng: Any) -> Any:
        from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

        estimator = (DecisionTreeClassifier if self.classes > 1 else DecisionTreeRegressor)(
            splitter=self.splitter,
            min_samples_leaf=self.min_leaf,
            max_features=self.features,
            random_state=rng,
        )
        return estimator.fit(x, y, weights).tree_


@cache
def _is_tested() -> bool:
    import sklearn

    return tuple(map(int, re.findall(r"\d+", sklearn.__version__)[:2])) <= NEWEST_TESTED


def _single_precision(x: np.ndarray) -> np.ndarray:
    """As trees compare it. Gaps must have been filled."""
    x = np.ascontiguousarray(x, np.float32)
    if not np.isfinite(x).all():
        raise ValueError("A tree's input is missing, infinite or too large for single precision")
    return x


@dataclass
class Forest:
    """A `RandomForestRegressor`, or with `extra` an `ExtraTreesRegressor`, by their parameters."""

    seed: int
    n_estimators: int = 100
    max_features: float = 1.0
    min_samples_leaf: int = 1
    extra: bool = False

    def _growth(self, width: int) -> Growth:
        tried = max(1, int(self.max_features * width))
        return Growth(1, tried, self.min_samples_leaf, "random" if self.extra else "best")

    def fit(self, x: np.ndarray, y: np.ndarray) -> Self:
        x, y = _single_precision(x), np.array(y, float).reshape(-1, 1)
        if len(x) != len(y) or not x.size or not np.isfinite(y).all():
            raise ValueError("A forest needs rows, and a finite target for each")
        growth, rng = self._growth(x.shape[1]), np.random.RandomState(self.seed)
        self.width, self.trees, weights = x.shape[1], [], None
        for seed in rng.randint(_MAX_INT, size=self.n_estimators).tolist():
            if not self.extra:
                rng.seed(seed)  # A new generator would take longer than the tree.
                weights = np.bincount(rng.randint(0, len(x), len(x)), minlength=len(x)) * 1.0
            rng.seed(seed)
            self.trees.append(growth.tree(x, y, weights, rng))
        return self

    def _input(self, x: np.ndarray) -> np.ndarray:
        if x.shape[1] != self.width:
            raise ValueError(f"The forest was fitted to {self.width} columns, not {x.shape[1]}")
        return _single_precision(x)

    def _mean(self, x: np.ndarray) -> np.ndarray:
        x = self._input(x)
        total: Any = sum(tree.predict(x) for tree in self.trees)
        return total / len(self.trees)

    def predict(self, x: np.ndarray) -> np.ndarray:
        return self._mean(x)[:, 0]

    def apply(self, x: np.ndarray) -> np.ndarray:
        """Each row's leaf in each tree."""
        x = self._input(x)
        return np.column_stack([tree.apply(x) for tree in self.trees])

    @property
    def feature_importances_(self) -> np.ndarray:
        each = [tree.compute_feature_importances() for tree in self.trees if tree.node_count > 1]
        if not each:
            return np.zeros(self.width)
        mean = np.mean(each, axis=0)
        return mean / mean.sum()


class ForestClassifier(Forest):
    """A `RandomForestClassifier` of False and True. It tries the square root of the features."""

    classes_ = np.array([False, True])

    def _growth(self, width: int) -> Growth:
        return Growth(2, isqrt(width), self.min_samples_leaf)

    def predict(self, x: np.ndarray) -> np.ndarray:
        return self.classes_[self._mean(x).argmax(axis=1)]

    def predict_proba(self, x: np.ndarray) -> np.ndarray:
        return self._mean(x)
