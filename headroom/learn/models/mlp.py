"""One small neural network."""

import warnings
from math import ceil
from typing import Self

import numpy as np

from headroom.learn.models._base import Model
from headroom.learn.pipelines import Scaler
from headroom.learn.task import Rows

STEPS = 400  # of Adam: a fixed budget, so that a large fleet costs little more than a campaign
BATCH = 128


class Mlp(Model, name="mlp"):
    """The mean of `members` networks that differ in their seeds."""

    is_network = True
    members, robust_scaling = 1, False

    def fit(self, rows: Rows, y: np.ndarray) -> Self:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.neural_network import MLPRegressor

        self.scaler = Scaler(self.robust_scaling)
        x = self.scaler.fit_transform(rows.matrix)
        self.centre, self.spread = y.mean(), y.std()
        scaled = (y - self.centre) / (self.spread or 1.0)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # See STEPS.
            self.networks = [
                MLPRegressor(
                    hidden_layer_sizes=(64, 64),
                    alpha=0.01,
                    batch_size=min(BATCH, len(y)),
                    learning_rate_init=0.003,
                    max_iter=max(STEPS // ceil(len(y) / BATCH), 3),
                    random_state=seed,
                ).fit(x, scaled)
                for seed in np.random.SeedSequence(self.setup.seed).generate_state(self.members)
            ]
        return self

    def predict(self, rows: Rows) -> np.ndarray:
        x = self.scaler.transform(rows.matrix)
        mean = np.mean([network.predict(x) for network in self.networks], axis=0)
        return self.centre + self.spread * mean
