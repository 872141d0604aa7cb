"""From one machine to another: the law of _resources.py, corrected from similar training rows."""

from copy import copy
from typing import Self

import numpy as np

from headroom.learn.models._base import Model
from headroom.learn.models._moves import column, first_known, positive
from headroom.learn.models._resources import Resources
from headroom.learn.models._similar import MedianForest, Process, Ranks, in_parts
from headroom.learn.parallelism import parallel_axes
from headroom.learn.task import Rows, Setup

MANY_APPLICATIONS = 20


def axes_of(rows: Rows) -> list[str]:
    return [name for name in rows.context if f"ref_{name}" in rows.context and name != "machine"]


def only_machine_differs(rows: Rows) -> bool:
    """Whether each row's reference is the same configuration, and all on one other machine."""
    context = rows.context
    if "ref_machine" not in context or context["ref_machine"].nunique() != 1:
        return False
    same = (context[name].eq(context[f"ref_{name}"]).all() for name in axes_of(rows))
    return bool((context["machine"] != context["ref_machine"]).all() and all(same))


def parallelism_varies(rows: Rows) -> bool:
    return bool((rows.context[parallel_axes(rows.context)].nunique() > 1).any())


def suits(rows: Rows) -> bool:
    """With few applications over many core counts, the models that know of cores do better."""
    enough = len(set(rows.groups)) >= MANY_APPLICATIONS or not parallelism_varies(rows)
    return enough and only_machine_differs(rows)


def size_of(rows: Rows) -> np.ndarray:
    """Log of the product of the numeric axes, such as a launch's threads times its blocks."""
    logs = [np.log(positive(column(rows.features, name))) for name in axes_of(rows)]
    return sum((first_known(log, 0.0) for log in logs), np.zeros(len(rows))).round(9)


def counts_among(rows: Rows) -> list[str]:
    """The features that grow with the runtime: as rates they vary less than they do as counts."""
    logs = np.ma.log(np.ma.masked_invalid(rows.features.to_numpy(float)))
    seconds = np.ma.log(np.ma.masked_invalid(column(rows.features, "ref_runtime_s")))
    grows = ((logs - seconds[:, None]).var(axis=0) < logs.var(axis=0)).filled(False)
    names = rows.features.columns[grows].drop("ref_runtime_s", errors="ignore")
    return [name for name in names if f"{name}_per_s" not in rows.features]


def main_features(rows: Rows) -> list[str]:
    """The axes, and the memory traffic, which tells whether the data fit in a cache."""
    return [name for name in rows.features if not name.startswith("ref_") or name == "ref_bytes"]


class CrossMachine(Model, name="cross_machine"):
    """On any other kind of task the law is the training median, and the corrections remain."""

    @classmethod
    def as_candidates(cls, setup: Setup, rows: Rows) -> dict[str, Model]:
        if setup.is_share or not suits(rows):
            return {}
        model = cls(setup)
        if not parallelism_varies(rows):  # It has trees of its own, and the roofline's memory part.
            model.replaces = ("roofline", "hybrid", "random_forest", "gradient_boosting", "ridge")
        return {"cross_machine": model}

    def fit(self, rows: Rows, y: np.ndarray) -> Self:
        self.median, self.counts = float(np.median(y)), counts_among(rows)
        self.sizes = Ranks(size_of(rows)[:, None])
        self.laws = {}
        if self.setup.projects_runtime(rows) and only_machine_differs(rows):
            source, size = rows.context["ref_machine"].iloc[0], self._size(rows)
            for name, own in rows.context.groupby("machine").indices.items():
                law = Resources(self.setup.machines, source, str(name))
                self.laws[name] = law.fit(rows.take(own), size[own], y[own])
        change, main, others = self._inputs(rows)
        self.ranks, self.main = Ranks(np.c_[main, others]), main.shape[1]
        for_trees, for_process = self._ranked(main, others)
        self.examples = for_trees, y - change
        self.trees = MedianForest(self.setup.seed).fit(*self.examples)
        self.process = Process(self.main).fit(for_process, y - change)
        return self

    def predict(self, rows: Rows) -> np.ndarray:
        change, main, others = self._inputs(rows)
        for_trees, for_process = self._ranked(main, others)
        by_trees = in_parts(self.trees.predict, for_trees)
        return change + (by_trees + in_parts(self.process.predict, for_process)) / 2

    def reseeded(self, seed: int) -> Self:
        """The same as a fit under that seed, on which only the trees depend."""
        other = copy(self)
        other.trees = MedianForest(seed).fit(*self.examples)
        return other

    def _size(self, rows: Rows) -> np.ndarray:
        return self.sizes(size_of(rows)[:, None], 0.5)[:, 0] - 0.5

    def _inputs(self, rows: Rows) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The law's prediction, the inputs that matter on any machine, and the other features."""
        size, features = self._size(rows), rows.features
        change, physics = np.full(len(rows), self.median), []
        if self.laws:
            each = [law.predict(rows, size) for law in self.laws.values()]
            own = np.array([rows.context["machine"] == name for name in self.laws])
            own |= ~own.any(axis=0)  # A machine without training rows gets the mean of the laws.
            change = np.average([ratio for ratio, _ in each], axis=0, weights=own)
            loads = next(iter(self.laws.values())).loads(rows)
            physics = [*loads, *(share for _, shares in each for share in shares)]
        plain = main_features(rows)
        seconds = positive(column(features, "ref_runtime_s"))[:, None]
        main = np.column_stack([change, size, *physics, features[plain]])
        others = np.c_[features.drop(columns=plain), features[self.counts].to_numpy() / seconds]
        return change, main, others

    def _ranked(self, main: np.ndarray, others: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For the trees, which draw the main inputs twice as often, and for the process."""
        ranks = self.ranks(np.c_[main, others].astype(float), np.nan)
        doubled = np.c_[ranks[:, : self.main], ranks]
        return np.nan_to_num(doubled, nan=-1.0), np.nan_to_num(ranks, nan=0.5)
