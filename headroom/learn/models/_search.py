"""Choosing among models by their errors on applications held out of the training rows."""

from abc import abstractmethod
from typing import Self

import numpy as np
import pandas as pd

from headroom.learn.models._base import Model
from headroom.learn.task import Rows

FOLDS = 5
TIE = 1e-6  # a smaller lead is rounding
ENOUGH_GROUPS = 100  # once this many have been held out, the remaining folds are skipped


class Search(Model):
    """Fits the candidate that `choose` picks; with one application to train on, the first."""

    margin = 0.0

    @abstractmethod
    def candidates(self, rows: Rows) -> dict[str, Model]:
        """New, unfitted models by name, in order of preference."""

    def fit(self, rows: Rows, y: np.ndarray) -> Self:
        candidates = self.candidates(rows)
        self.choice = next(iter(candidates))
        if len(set(rows.groups)) > 1 and len(candidates) > 1:
            self.choice = choose(self._errors(rows, y), self.margin)
        self.model = candidates[self.choice].fit(rows, y)
        return self

    def predict(self, rows: Rows) -> np.ndarray:
        return self.model.predict(rows)

    def formula(self, rows: Rows) -> str | None:
        return self.model.formula(rows)

    def _errors(self, rows: Rows, y: np.ndarray) -> pd.DataFrame:
        """Mean absolute held-out error, with applications as rows and candidates as columns."""
        from sklearn.model_selection import GroupKFold

        groups, seed = pd.factorize(rows.groups)[0], self.setup.seed
        splitter = GroupKFold(min(FOLDS, len(set(groups))), shuffle=True, random_state=seed)
        errors = {name: np.empty(len(y)) for name in self.candidates(rows)}
        scored = np.zeros(len(y), bool)
        for train, test in splitter.split(y, groups=groups):
            known, held_out = rows.take(train), rows.take(test)
            for name, model in self.candidates(rows).items():
                errors[name][test] = abs(model.fit(known, y[train]).predict(held_out) - y[test])
            scored[test] = True
            if len(set(groups[scored])) >= ENOUGH_GROUPS:
                break
        return pd.DataFrame(errors)[scored].groupby(groups[scored]).mean(skipna=False)


def choose(errors: pd.DataFrame, margin: float) -> str:
    """The first column that trails the best by at most `margin` standard errors, paired by row."""
    errors = errors.loc[:, np.isfinite(errors).all()]
    behind = errors.sub(errors[errors.mean().idxmin()], axis=0)
    return str((behind.mean() <= margin * behind.sem() + TIE).idxmax())
