"""Amdahl's law, a + b / p, fitted to an application's own reference runs. It learns nothing."""

import numpy as np

from headroom.learn.models._series import Series
from headroom.learn.models.constant import Constant
from headroom.learn.task import Rows


class Amdahl(Constant, name="amdahl"):
    uses_physics = True

    def predict(self, rows: Rows) -> np.ndarray:
        if not self.setup.projects_runtime(rows):
            return super().predict(rows)
        series = Series.of(rows.context)
        a, b = series.amdahl()
        return np.log((a + b / series.wanted) * series.speed_up)

    def formula(self, rows: Rows) -> str | None:
        if not self.setup.projects_runtime(rows):
            return None
        series = Series.of(rows.context)
        return f"runtime_s = {series.formula()}" if series.is_whole_move(rows.context) else None
