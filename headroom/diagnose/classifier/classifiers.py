"""The classifiers. Each learns its cleaning, imputation and scaling from its training rows.

scikit-learn is imported on first use, since many data sets have nothing to classify.
"""

from typing import Any

import numpy as np

from headroom.stats.trees import ForestClassifier

# Filling in more than this would let a model learn which applications were measured.
MAX_MISSING = 0.5
FOREST = "random_forest"
MODELS = ("majority", "logistic_regression", FOREST, "gradient_boosting")


def _estimator(model: str, seed: int) -> Any:
    """Fixed before any was scored. To weight the classes would spoil the probabilities."""
    from sklearn.dummy import DummyClassifier
    from sklearn.ensemble import GradientBoostingClassifier
    from sklearn.linear_model import LogisticRegression

    return {
        "majority": DummyClassifier(strategy="prior"),
        "logistic_regression": LogisticRegression(max_iter=1000),
        FOREST: ForestClassifier(seed, 64, min_samples_leaf=2),
        "gradient_boosting": GradientBoostingClassifier(
            n_estimators=40, max_depth=2, learning_rate=0.2, max_features="sqrt", random_state=seed
        ),
    }[model]


class Preparation:
    """Turns each column into its rank among the training values, from -1 to 1.

    Counts per instruction span many powers of ten, which ranks make harmless. A missing value
    becomes the median, and a column that is mostly missing, or constant, is left out.
    """

    def __init__(self, training: np.ndarray) -> None:
        self.known = [np.sort(column[np.isfinite(column)]) for column in training.T]
        enough = (1 - MAX_MISSING) * len(training)
        self.kept = np.array(
            [len(known) >= max(enough, 1) and known[0] < known[-1] for known in self.known], bool
        )

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        ranks = np.zeros(rows.shape)
        for i in np.flatnonzero(self.kept):
            known, values = self.known[i], rows[:, i]
            values = np.where(np.isfinite(values), values, np.median(known))
            below, up_to = (np.searchsorted(known, values, side) for side in ("left", "right"))
            ranks[:, i] = (below + up_to) / len(known) - 1
        return ranks[:, self.kept] if self.kept.any() else np.zeros((len(rows), 1))


class Classifier:
    """A model fitted on raw rows. `prepare` gives what its estimator sees."""

    def __init__(self, model: str, rows: np.ndarray, labels: np.ndarray, seed: int) -> None:
        from sklearn import config_context

        self.prepare = Preparation(rows)
        self.training = self.prepare(rows)
        learnable = self.prepare.kept.any() and len(set(labels)) > 1
        self.learnt = bool(learnable) and model != "majority"
        self.estimator = _estimator(model if learnable else "majority", seed)
        with config_context(skip_parameter_validation=True):  # It would check every boosted tree's.
            self.estimator.fit(self.training, labels)

    def efficient(self, prepared: np.ndarray) -> np.ndarray:
        """The probability that each prepared row is efficient."""
        return self.estimator.predict_proba(prepared) @ self.estimator.classes_.astype(float)

    def widened(self, values: np.ndarray) -> np.ndarray:
        """Values for the kept columns, with 0 for those that the model never saw."""
        wide = np.zeros((*values.shape[:-1], len(self.prepare.kept)))
        wide[..., self.prepare.kept] = values
        return wide
