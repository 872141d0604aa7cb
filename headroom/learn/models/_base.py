"""The interface that every model has."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import wraps
from typing import Any, Self

import numpy as np

from headroom.learn.models import MODELS
from headroom.learn.task import Rows, Setup


def _on_sorted_rows(fit: Callable[..., Any]) -> Callable[..., Any]:
    """Resampling and inner folds go by position, which must not depend on names or files' order."""

    @wraps(fit)
    def sorted_fit(self: "Model", rows: Rows, y: np.ndarray) -> Any:
        order = rows.order(y)
        in_order = np.array_equal(order, np.arange(len(y)))  # As in the folds of a search.
        return fit(self, rows if in_order else rows.take(order), y[order])

    return sorted_fit


class Model(ABC):
    """Learns log(target / anchor), or a share. `class Ridge(Model, name="ridge")` registers one.

    Import scikit-learn inside the methods. That takes a second, and a step that fits nothing still
    reads these attributes:

    is_network    A neural network, which is also tested against the task's first model
    uses_physics  Falls back on the median unless the task projects a runtime; tasks.csv says so
    replaces      The usual candidates of `selected` to leave out where this one is a candidate
    """

    is_network = uses_physics = False
    replaces: tuple[str, ...] = ()

    def __init_subclass__(cls, name: str = "") -> None:
        if "fit" in vars(cls):
            cls.fit = _on_sorted_rows(cls.fit)  # type: ignore[method-assign]
        if name:
            MODELS.add(name, cls)

    def __init__(self, setup: Setup) -> None:
        self.setup = setup

    @classmethod
    def as_candidates(cls, setup: Setup, rows: Rows) -> "dict[str, Model]":
        """Unfitted models by name, if `selected` should try this one on such a task.

        They come before its usual candidates, so they win a tie with those.
        """
        return {}

    @abstractmethod
    def fit(self, rows: Rows, y: np.ndarray) -> Self:
        """Everything that is learnt from data, scaling included, is learnt here."""

    @abstractmethod
    def predict(self, rows: Rows) -> np.ndarray: ...

    def formula(self, rows: Rows) -> str | None:
        """The fitted model in a readable line, such as `runtime_s = 12 + 340 / nodes`, if any.

        `rows` share their reference runs, so they are of one application.
        """
        return None


class Estimator(Model):
    """A model that is one estimator with scikit-learn's `fit` and `predict`."""

    @abstractmethod
    def build(self, row_count: int) -> Any:
        """The estimator to fit to this many rows."""

    def fit(self, rows: Rows, y: np.ndarray) -> Self:
        self.estimator = self.build(len(y)).fit(rows.matrix, y)
        return self

    def predict(self, rows: Rows) -> np.ndarray:
        return self.estimator.predict(rows.matrix)
