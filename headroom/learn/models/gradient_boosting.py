"""Boosted trees for the median, which is what the error factor rewards."""

from headroom.learn.models._base import Estimator
from headroom.learn.pipelines import MedianFill, Pipeline


class GradientBoosting(Estimator, name="gradient_boosting"):
    def build(self, row_count: int) -> object:
        from sklearn.ensemble import HistGradientBoostingRegressor

        trees = HistGradientBoostingRegressor(
            loss="quantile",
            quantile=0.5,
            max_iter=60,
            learning_rate=0.15,
            max_leaf_nodes=8,
            min_samples_leaf=5,
            early_stopping=False,  # it would validate on rows of the training applications
            random_state=self.setup.seed,
        )
        return Pipeline(MedianFill(), trees)
