"""A plain random forest, with scikit-learn's defaults."""

from typing import Any

from headroom.learn.models._base import Estimator
from headroom.learn.pipelines import FilledForest
from headroom.learn.task import Setup


class RandomForest(Estimator, name="random_forest"):
    def __init__(self, setup: Setup, **options: Any) -> None:
        self.setup, self.options = setup, options

    def build(self, row_count: int) -> object:
        return FilledForest(self.setup.seed, **self.options)
