"""A linear model of the features' logarithms, that is, a power law."""

from headroom.learn.models._base import Estimator, Model
from headroom.learn.models._search import Search
from headroom.learn.pipelines import Pipeline, RidgeRegression, Scaler
from headroom.learn.task import Rows, Setup

PENALTIES = (1.0, 0.1, 0.01, 0.001)  # per row, so that they mean the same at any size of table


class FixedRidge(Estimator):
    def __init__(self, setup: Setup, penalty: float) -> None:
        self.setup, self.penalty = setup, penalty

    def build(self, row_count: int) -> object:
        return Pipeline(Scaler(), RidgeRegression(self.penalty * row_count))


class Ridge(Search, name="ridge"):
    """The penalty is chosen on held-out applications: held-out rows would always favour none."""

    def candidates(self, rows: Rows) -> dict[str, Model]:
        return {f"penalty={penalty:g}": FixedRidge(self.setup, penalty) for penalty in PENALTIES}
