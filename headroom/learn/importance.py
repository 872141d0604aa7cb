"""Which features a forest relies on, and whether that is an artefact of rotating counter sets.

A held-out row's value is replaced by that of a random training row. Shuffling within the fold
would do nothing, since an application's rows often share one reference.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from headroom.learn.counter_sets import counts_behind, profiled
from headroom.learn.pipelines import FilledForest
from headroom.learn.task import Problem
from headroom.schema.reasons.campaign import Cause
from headroom.settings.task import LAST_RUNG

DRAWS = 5
# Under this share of the forest's own error, an importance is not worth explaining.
NOTICEABLE = 0.05
# If holding something fixed leaves less than this share of an importance, that is its cause.
SURVIVES = 0.5
# A set's pace is its runtime over that of the configuration's other runs. Fewer bins of it would
# not hold it fixed, and smaller ones would fix the counter too.
MIN_BINS, MAX_BINS, RUNS_IN_A_BIN = 4, 8, 5
# With this many applications, a forest that takes a tenth of the time is enough to rank features.
MANY_APPLICATIONS = 100
SMALL_FOREST: dict[str, Any] = {"n_estimators": 30, "max_features": 1 / 3, "min_samples_leaf": 2}
SWAPS = ("permutation", "same_missing", "same_pace")


@dataclass(frozen=True)
class FeatureGroup:
    """Features that are swapped together. In each swap, values come from the row's stratum."""

    kind: str
    name: str
    counter_set: str | None
    columns: np.ndarray
    strata: dict[str, np.ndarray]


def _own_sets(problem: Problem, runs: pd.DataFrame) -> dict[str, str]:
    """The set of each feature that takes one particular set among several."""
    has = runs.notna().groupby(runs["counter_set"]).any()
    found = {}
    for feature in problem.rungs[LAST_RUNG] if len(has) > 1 else ():
        counts = counts_behind(feature, problem, runs)
        sources = [has.index[has[count]] for count in counts if count in has]
        if sole := sorted({sets[0] for sets in sources if len(sets) == 1}):
            found[feature] = " ".join(sole)
    return found


def _pace_bins(wanted: pd.DataFrame, runs: pd.DataFrame, counter_set: str) -> np.ndarray | None:
    """Each row's bin of the set's pace; None if there are too few runs."""
    keys, inside = list(wanted), runs["counter_set"] == counter_set
    own, others = (runs[part].groupby(keys)["runtime_s"].median() for part in (inside, ~inside))
    pace = wanted.join((own / others).round(12).rename("_pace"), on=keys)["_pace"]
    bins = min(MAX_BINS, pace.nunique() // RUNS_IN_A_BIN)
    if bins < MIN_BINS:
        return None
    return np.ceil(pace.rank(pct=True) * bins).fillna(0).to_numpy(int)


def _groups(
    problem: Problem, axes: Sequence[str], executions: pd.DataFrame
) -> Iterator[FeatureGroup]:
    wanted, features = profiled(problem, axes), problem.on_rung(LAST_RUNG).features
    runs = executions.merge(wanted.drop_duplicates())
    sets = _own_sets(problem, runs)
    paces = {name: _pace_bins(wanted, runs, name) for name in sorted(set(sets.values()))}
    groups = [("feature", name, sets.get(name), [name]) for name in features]
    groups += [
        ("counter_set", name, name, [feature for feature in sets if sets[feature] == name])
        for name in paces
        if name in set(runs["counter_set"])
    ]
    for kind, name, counter_set, names in groups:
        pattern = np.unique(features[names].isna(), axis=0, return_inverse=True)[1].ravel()
        strata = {"permutation": np.zeros_like(pattern)}
        if pattern.any():
            strata["same_missing"] = pattern
        if (pace := paces.get(counter_set or "")) is not None:
            strata["same_pace"] = pattern * (MAX_BINS + 1) + pace
        yield FeatureGroup(kind, name, counter_set, features.columns.get_indexer(names), strata)


def _donors(
    strata: np.ndarray, train: np.ndarray, test: np.ndarray, uniform: np.ndarray
) -> np.ndarray:
    """For each of `test`, a training row of its stratum, or itself if there is none."""
    ordered = train[np.argsort(strata[train], kind="stable")]
    first, end = (np.searchsorted(strata[ordered], strata[test], s) for s in ("left", "right"))
    picks = np.minimum(first + (uniform * (end - first)).astype(int), len(ordered) - 1)
    return np.where(end > first, ordered[picks], test)


def _losses(problem: Problem, groups: Sequence[FeatureGroup]) -> tuple[pd.DataFrame, float]:
    """Each group's impurity share and rise in mean absolute error; the error without a swap."""
    values, y, seed = problem.on_rung(LAST_RUNG).matrix, problem.y, problem.task.seed
    rng, impurities, unswapped = np.random.default_rng(seed), [], 0.0
    swaps = [(i, swap) for i, group in enumerate(groups) for swap in group.strata]
    swapped = np.zeros(len(swaps))
    options = SMALL_FOREST if problem.groups.nunique() > MANY_APPLICATIONS else {}
    for train, test in problem.folds():
        fitted = FilledForest(seed, **options).fit(values[train], y[train])
        impurities.append(fitted.feature_importances_)
        unswapped += np.abs(fitted.predict(values[test]) - y[test]).sum()
        for _ in range(DRAWS):
            uniform, copies = rng.random(len(test)), np.tile(values[test], (len(swaps), 1, 1))
            for copy, (i, swap) in zip(copies, swaps, strict=True):
                donors = _donors(groups[i].strata[swap], train, test, uniform)
                copy[:, groups[i].columns] = values[np.ix_(donors, groups[i].columns)]
            predicted = fitted.predict(copies.reshape(-1, values.shape[1])).reshape(len(swaps), -1)
            swapped += np.abs(predicted - y[test]).sum(axis=1) / DRAWS
    rises = pd.Series((swapped - unswapped) / problem.test.sum(), pd.MultiIndex.from_tuples(swaps))
    impurity = np.mean(impurities, axis=0)
    table = rises.round(12).unstack().reindex(columns=SWAPS)
    table["impurity"] = [impurity[group.columns].sum() for group in groups]
    return table, unswapped / problem.test.sum()


def importance(problem: Problem, axes: Sequence[str], executions: pd.DataFrame) -> pd.DataFrame:
    """A row for each feature of the last rung and each counter set, the most important first."""
    problem = problem.in_value_order()
    features = problem.on_rung(LAST_RUNG).features
    if not len(features.columns):
        return pd.DataFrame()
    groups = list(_groups(problem, axes, executions))
    table, error = _losses(problem, groups)
    rise = table["permutation"]
    causes = {
        Cause.UNIMPORTANT: rise <= NOTICEABLE * error,
        Cause.MISSING_VALUES: table["same_missing"] < SURVIVES * rise,
        Cause.COUNTER_SET: table["same_pace"] < SURVIVES * rise,
    }
    table = table.assign(
        task=problem.task.name,
        kind=[group.kind for group in groups],
        feature=[group.name for group in groups],
        counter_set=[group.counter_set for group in groups],
        missing=[features.iloc[:, g.columns].isna().to_numpy().mean() for g in groups],
        error=error,
        cause=np.select(list(causes.values()), list(causes), Cause.OWN_VALUES),
    )
    return table.sort_values(["kind", "permutation"], ascending=False, kind="stable")
