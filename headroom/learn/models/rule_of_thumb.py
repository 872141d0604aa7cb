"""Ideal speed-up with cores, and runtime inverse to the core clock."""

import numpy as np

from headroom.learn.models._moves import Moves
from headroom.learn.models.constant import Constant
from headroom.learn.task import Rows


class RuleOfThumb(Constant, name="rule_of_thumb"):
    uses_physics = True

    def predict(self, rows: Rows) -> np.ndarray:
        if not self.setup.projects_runtime(rows):
            return super().predict(rows)
        return -Moves.of(rows, self.setup.machines).core_clock
