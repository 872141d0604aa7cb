"""The model and settings that do best on applications held out of the training rows."""

from headroom.learn.models import MODELS
from headroom.learn.models._base import Model
from headroom.learn.models._search import Search
from headroom.learn.models.constant import Constant
from headroom.learn.models.gradient_boosting import GradientBoosting
from headroom.learn.models.hybrid import Hybrid
from headroom.learn.models.random_forest import RandomForest
from headroom.learn.models.ridge import FixedRidge
from headroom.learn.models.roofline import Roofline
from headroom.learn.task import Rows


class Selected(Search, name="selected"):
    # With a handful of applications the best inner score is partly luck, so an earlier candidate
    # stays unless a later one leads by a standard error (the rule of Breiman et al.'s CART).
    margin = 1.0

    def candidates(self, rows: Rows) -> dict[str, Model]:
        """The models made for this kind of task, then the usual ones that they do not replace."""
        special: dict[str, Model] = {}
        for model in MODELS.all().values():
            special |= model.as_candidates(self.setup, rows)
        replaced = {name for model in special.values() for name in model.replaces}
        usual = self._usual(rows).items()
        return special | {name: one for name, one in usual if name.split()[0] not in replaced}

    def _usual(self, rows: Rows) -> dict[str, Model]:
        """Those with the fewest parameters come first, and those that extrapolate most last."""
        setup = self.setup
        first: dict[str, Model] = {"constant": Constant(setup)}
        if setup.projects_runtime(rows):
            roofline = Roofline(setup)
            first = {
                "roofline": roofline,
                "hybrid": Hybrid(setup, roofline=roofline),
                "hybrid (all counters)": Hybrid(setup, counters=True, roofline=roofline),
            }
        return first | {
            "random_forest": RandomForest(setup, max_features=1 / 3, min_samples_leaf=2),
            "gradient_boosting": GradientBoosting(setup),
            "ridge (penalty 0.1)": FixedRidge(setup, 0.1),
            "ridge (penalty 0.01)": FixedRidge(setup, 0.01),
        }
