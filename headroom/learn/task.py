"""A task as a learning problem, and what a model is told of it."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd

from headroom.io.errors import InputError
from headroom.schema.reasons.tasks import Skip, SkipFix
from headroom.settings.machine import Machine
from headroom.settings.task import Task
from headroom.stats.folds import held_out_rows

# Models see times in about nanoseconds, so that none takes a short one for a share or for zero.
_TIME, _PER_SECOND = re.compile(r"(?<!_per)_s($|@)"), 2.0**30


def error_of(predicted: np.ndarray, actual: np.ndarray, is_share: bool) -> np.ndarray:
    if is_share:
        return np.abs(predicted - actual)
    return np.maximum(predicted / actual, actual / predicted)


class NothingToLearnError(InputError):
    """The data cannot answer the task. An `optional` task reports this and goes on."""

    @classmethod
    def of(cls, task: Task, reason: Skip, **fields: object) -> Self:
        return cls(task.location, reason.format(**fields), SkipFix[reason.name].format(**fields))

    @property
    def note(self) -> str:
        """The reason and its fix, for a table."""
        return f"{self.problem}. {self.fix}."


@dataclass(frozen=True)
class Rows:
    """All that a model may see.

    `features` is numeric and may hold NaN. `context` has `application`, `group` (what is held out
    together), `row`, `machine`, the axes and `anchor`; with a reference, also `ref_machine` and
    `ref_<axis>`. With several reference runs those are the nearest's, and each run has them and
    `ref_target` with an ending such as `@nodes=2`.
    """

    features: pd.DataFrame
    context: pd.DataFrame

    @property
    def matrix(self) -> np.ndarray:
        """The features, unknown as NaN. With none, a constant column, to learn a level."""
        if self.features.shape[1] == 0:
            return np.ones((len(self), 1))
        values = self.features.to_numpy(dtype=float, na_value=np.nan)
        names = self.features.columns.tolist()
        values = values * [_PER_SECOND if _TIME.search(name) else 1 for name in names]
        return np.where(np.isfinite(values), values, np.nan)

    @property
    def groups(self) -> np.ndarray:
        return self.context["group"].to_numpy(dtype=str)

    def order(self, *last: np.ndarray) -> np.ndarray:
        """The positions, sorted by the rows' values: it depends on no name and no earlier order."""
        return np.lexsort([*last, *self.matrix.T[::-1]])

    def take(self, positions: np.ndarray) -> "Rows":
        return Rows(self.features.iloc[positions], self.context.iloc[positions])

    def __len__(self) -> int:
        return len(self.context)


@dataclass(frozen=True)
class Setup:
    """What a model is told about its task."""

    seed: int
    target: str
    is_share: bool
    anchor: str | None = None
    machines: Mapping[str, Machine] = field(default_factory=dict)

    def projects_runtime(self, rows: Rows) -> bool:
        """Whether the target is a runtime relative to a reference run's, as the physics needs."""
        return self.target == "runtime_s" and "ref_machine" in rows.context and self.anchor is None


@dataclass(frozen=True)
class Problem:
    """A task's rows, ready for any model. `train` and `test` say how each row may be used."""

    task: Task
    target: str
    is_share: bool
    circular: bool
    rows: Rows
    actual: np.ndarray
    train: np.ndarray
    test: np.ndarray
    rungs: dict[str, list[str]]

    @property
    def y(self) -> np.ndarray:
        """What models learn: log(target / anchor), or a share as it is."""
        anchor = self.rows.context["anchor"].to_numpy()
        # Processors differ in a logarithm's last bit, and that would decide between tied splits.
        return (self.actual if self.is_share else np.log(self.actual / anchor)).round(10)

    @property
    def groups(self) -> pd.Series:
        return self.rows.context["group"]

    def setup(self, seed: int) -> Setup:
        return Setup(seed, self.target, self.is_share, self.task.anchor, self.task.machines)

    def in_value_order(self) -> Self:
        """With its rows sorted, so that random draws depend on no name and no file's order."""
        order = self.rows.order(self.y)
        rows = self.rows.take(order)
        rows = Rows(rows.features.reset_index(drop=True), rows.context.reset_index(drop=True))
        train, test = self.train[order], self.test[order]
        return replace(self, rows=rows, actual=self.actual[order], train=train, test=test)

    def folds(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The training and test positions for each held-out group, or set of groups."""
        order, groups = self.rows.order(), np.empty(len(self.rows), int)
        groups[order] = pd.factorize(self.groups.iloc[order])[0]
        tested, limit = np.flatnonzero(self.test), self.task.max_training_rows
        # The same sample under every seed, so that the spread over seeds is the model's alone.
        rng = np.random.default_rng(0)
        for rows in held_out_rows(groups[tested], self.task.folds):
            train = np.flatnonzero(self.train & ~np.isin(groups, groups[tested[rows]]))
            if limit is not None and len(train) > limit:
                train = np.sort(rng.choice(order[np.isin(order, train)], limit, replace=False))
            yield train, tested[rows]

    def restore(self, y: np.ndarray, positions: np.ndarray) -> np.ndarray:
        """A model's output in the target's own unit."""
        if self.is_share:
            return np.clip(y, 0, 1)
        return np.exp(y) * self.rows.context["anchor"].to_numpy()[positions]

    def errors(self, predicted: np.ndarray) -> np.ndarray:
        """Each test row's error factor, or absolute error for a share."""
        return error_of(predicted, self.actual[self.test], self.is_share)

    def on_rung(self, rung: str) -> Rows:
        return Rows(self.rows.features[self.rungs[rung]], self.rows.context)
