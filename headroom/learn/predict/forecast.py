"""The predictions, each with its interval."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from headroom.learn import reference
from headroom.learn.extrapolation import support
from headroom.learn.intervals import LEVEL, held_out_coverage, interval
from headroom.learn.limits import within_limits
from headroom.learn.models import MODELS
from headroom.learn.models._users import given
from headroom.learn.models.selected import Selected
from headroom.learn.stored import StoredModel
from headroom.learn.task import Rows, Setup
from headroom.schema.words import plural


class Forecaster:
    """A stored model, fitted again, for the applications of a profile."""

    def __init__(self, stored: StoredModel, profile: pd.DataFrame) -> None:
        self.stored, self.profile = stored, profile
        self.known, self.y = Rows(stored.features, stored.context), np.array(stored.y)
        setup = Setup(stored.seed, stored.target, stored.is_share, stored.anchor, stored.machines)
        with given(stored.estimators):
            self.model = MODELS[stored.model](setup).fit(self.known, self.y)

    def measured(self, rows: Rows) -> np.ndarray:
        """The target of the rows that are themselves a reference run, and NaN for the others."""
        stored, profile = self.stored, self.profile
        runs = profile[reference.is_reference(profile, stored.settings, stored.keys)]
        runs = runs.reindex(columns=[*stored.keys, stored.target])
        return rows.context[stored.keys].merge(runs, "left")[stored.target].to_numpy(float)

    def table(self, rows: Rows) -> pd.DataFrame:
        """The rows' labels, the target, `low`, `high` and `refusal`."""
        stored = self.stored
        y = within_limits(self.model, self.known, self.y, rows)
        low, high = interval(stored.calibration, self.known, rows, y, stored.is_share)
        anchor = rows.context["anchor"].to_numpy()
        centre = np.clip(y, 0, 1) if stored.is_share else np.exp(y) * anchor
        refusal = support(self.known, rows, self.model.setup)["refusal"]

        measured = self.measured(rows)
        refusal = refusal.astype("str").mask((refusal == "") | np.isfinite(measured))
        values = {
            name: np.where(np.isfinite(measured), measured, np.where(refusal.isna(), each, np.nan))
            for name, each in ((stored.target, centre), ("low", low), ("high", high))
        }
        return rows.context[stored.keys].assign(**values, refusal=refusal)

    def formula(self, rows: Rows) -> Iterator[str]:
        """The model as text, if it has one. The rows share their reference runs."""
        if formula := self.model.formula(rows):
            yield from formula.splitlines()
            limited = within_limits(self.model, self.known, self.y, rows)
            if count := (~np.isclose(limited, self.model.predict(rows), 0, 1e-3)).sum():
                yield f"Limits on extrapolation overrule this formula in {plural(count, 'row')}."

    def remarks(self) -> tuple[list[str], list[str]]:
        """Notes on the model and its interval, and warnings."""
        stored, model = self.stored, self.model
        name = f"selected ({model.choice})" if isinstance(model, Selected) else stored.model
        trained_on = stored.context["group"].nunique()
        notes, warnings = [f"Task {stored.task}: {name}, fitted to {trained_on} applications."], []
        if measured := held_out_coverage(stored.calibration, stored.is_share):
            notes.append(
                f"low to high is a {LEVEL:.0%} interval. For held-out applications such intervals "
                f"covered {measured['coverage']:.0%} of the rows, and "
                f"{measured['worst_coverage']:.0%} for the worst."
            )
        else:
            warnings.append("the interval rests on one application, so its coverage is unknown")
        if stored.synthetic:
            warnings.append(
                "this model was trained on SYNTHETIC data, and says nothing of real runs"
            )
        return notes, warnings
