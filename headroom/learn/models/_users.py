"""A user's scikit-learn estimator as a model: an object from `headroom.api`, or an import path."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, Self

import numpy as np

from headroom.io.errors import InputError
from headroom.learn.models._base import Estimator, Model
from headroom.learn.task import Rows
from headroom.settings.base import nearest
from headroom.settings.estimators import ImportPath, built_in_models

_GIVEN: ContextVar[Mapping[str, Any]] = ContextVar("estimators")


@contextmanager
def given(estimators: Mapping[str, Any]) -> Iterator[None]:
    """Within the block, these names stand for these objects."""
    for name, estimator in estimators.items():
        _check(estimator, name)
    token = _GIVEN.set(estimators)
    try:
        yield
    finally:
        _GIVEN.reset(token)


def _is_estimator(thing: Any) -> bool:
    return all(hasattr(thing, method) for method in ("fit", "predict", "get_params"))


def _check(estimator: Any, name: str) -> None:
    from sklearn.base import BaseEstimator, is_classifier

    if isinstance(estimator, type) or not _is_estimator(estimator):
        fix = "Give an object with fit, predict and get_params, such as sklearn.svm.SVR()"
        raise InputError(f"model {name}", "is no scikit-learn estimator", fix)
    if isinstance(estimator, BaseEstimator) and is_classifier(estimator):
        raise InputError(f"model {name}", "is a classifier", "Use a regressor")


def _imported(name: str) -> Any:
    """What the path names: an estimator, or its class, which is then called."""
    location = f"model {name}"
    if not (path := ImportPath.parse(name)):
        raise InputError(location, "is unknown", nearest(name, built_in_models()))
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.append(here)  # Last, so that no file there stands in for a library.
    try:
        found = getattr(import_module(path.module), path.name)
    except (ImportError, AttributeError, SyntaxError) as error:
        fix = "Correct the path, install the package, or put the module in the working directory"
        raise InputError(location, f"cannot be imported ({error})", fix) from None
    try:
        if isinstance(found, type) and hasattr(found, "fit"):
            return found(**path.parameters)
        _check(found, name)
        from sklearn.base import clone

        return clone(found).set_params(**path.parameters)
    except (TypeError, ValueError) as error:
        raise InputError(location, f"cannot be made ({error})", "Correct its parameters") from None


class UsersEstimator(Estimator):
    """Each fit takes a fresh clone, with gaps filled by the medians of its training rows."""

    label: str

    def build(self, row_count: int) -> Any:
        from sklearn.base import clone
        from sklearn.impute import SimpleImputer
        from sklearn.pipeline import make_pipeline

        objects = _GIVEN.get({})
        original = objects[self.label] if self.label in objects else _imported(self.label)
        _check(original, self.label)
        estimator = clone(original)
        for key, value in estimator.get_params().items():
            if key.rpartition("__")[2] == "random_state" and value is None:
                estimator.set_params(**{key: self.setup.seed})
        return make_pipeline(SimpleImputer(strategy="median", keep_empty_features=True), estimator)

    @contextmanager
    def _naming_the_model(self) -> Iterator[None]:
        try:
            yield
        except (ValueError, TypeError) as error:
            problem = f"failed ({str(error).strip().splitlines()[0] if str(error) else error!r})"
            fix = "Correct its parameters, or use another estimator"
            raise InputError(f"model {self.label}", problem, fix) from error

    def fit(self, rows: Rows, y: np.ndarray) -> Self:
        with self._naming_the_model():
            return super().fit(rows, y)

    def predict(self, rows: Rows) -> np.ndarray:
        with self._naming_the_model():
            y = np.asarray(super().predict(rows), float).reshape(len(rows))
        if not (np.abs(y) < 300).all():  # A logarithm beyond this overflows in the scores.
            raise InputError(
                f"model {self.label}",
                "predicts values that are unknown or beyond any number",
                "Counters span many orders of magnitude: put a scaler before it in a pipeline",
            )
        return y


@cache
def users_model(name: str) -> type[Model]:
    return type("UsersEstimator", (UsersEstimator,), {"label": name})
