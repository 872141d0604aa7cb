"""Explains single held-out runs, and judges the explainers against chance."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from headroom.diagnose.classifier.cases import Cases
from headroom.diagnose.classifier.classifiers import FOREST, Classifier
from headroom.diagnose.classifier.explainers import by_chance, by_lime, by_shap
from headroom.schema.table import Table
from headroom.schema.tables.classifier import (
    AGREEMENT,
    DELETION_CURVES,
    FAITHFULNESS,
    FAITHFULNESS_TESTS,
    RUN_EXPLANATIONS,
)
from headroom.stats.compare import Pairing, compare

METHODS = ("shap", "lime", "random")
# How many training rows lend their values to a deleted feature.
DONORS = 8


def deletion_curves(
    forest: Classifier, rows: np.ndarray, attributions: np.ndarray, donors: np.ndarray
) -> np.ndarray:
    """The probability of each row's predicted class after deleting 0, 1, ... of its features.

    Those that speak most for that class go first, and take their values from the `donors`.
    """
    (n, width), sign = rows.shape, np.where(forest.efficient(rows) >= 0.5, 1, -1)[:, None]
    turn = np.argsort(np.argsort(-sign * attributions, axis=1, kind="stable"), axis=1)
    deleted = turn[:, None, None, :] < np.arange(width + 1)[None, :, None, None]
    mixed = np.where(deleted, donors, rows[:, None, None, :])
    efficient = forest.efficient(mixed.reshape(-1, width)).reshape(n, width + 1, -1).mean(axis=2)
    return 0.5 + sign * (efficient - 0.5)


def spearman(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Row by row, over the features that both have. A row of ties agrees with nothing."""
    from scipy.stats import rankdata

    shared = np.isfinite(first + second)
    ranks = [
        rankdata(np.where(shared, x, np.nan), axis=1, nan_policy="omit") for x in (first, second)
    ]
    a, b = (np.nan_to_num(r - (shared.sum(axis=1, keepdims=True) + 1) / 2) for r in ranks)
    scale = np.sqrt((a * a).sum(axis=1) * (b * b).sum(axis=1))
    return (a * b).sum(axis=1) / np.where(scale > 0, scale, 1)


def _explained(
    cases: Cases, chosen: np.ndarray, seed: int, every_row: bool
) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray], np.ndarray]:
    """Under one seed: each method's attributions and deletion curves, and the probabilities."""
    rows, rng = cases.features.to_numpy(), np.random.default_rng(seed)
    attributions = {method: np.full(rows.shape, np.nan) for method in METHODS}
    steps = np.linspace(0, 1, rows.shape[1] + 1)
    curves = {method: np.full((len(rows), len(steps)), np.nan) for method in METHODS}
    probability = np.full(len(rows), np.nan)
    for train, test in cases.by_application():
        forest = Classifier(FOREST, rows[train], cases.labels[train], seed)
        probability[test] = forest.efficient(forest.prepare(rows[test]))
        if not forest.learnt:
            continue
        some, kept = np.intersect1d(test, chosen), np.flatnonzero(forest.prepare.kept)
        with_shap, held = test if every_row else some, forest.prepare(rows[some])
        attributions["shap"][np.ix_(with_shap, kept)] = by_shap(
            forest, forest.prepare(rows[with_shap])
        )
        attributions["lime"][np.ix_(some, kept)] = by_lime(forest, held, seed)
        attributions["random"][np.ix_(some, kept)] = by_chance(held, rng)
        donors = forest.training[rng.integers(len(train), size=DONORS)]
        for method in METHODS:
            own = deletion_curves(forest, held, attributions[method][np.ix_(some, kept)], donors)
            along = np.linspace(0, 1, len(kept) + 1)
            curves[method][some] = [np.interp(steps, along, curve) for curve in own]
    return attributions, curves, probability


def _long(cases: Cases, values: dict[str, np.ndarray], probability: np.ndarray) -> pd.DataFrame:
    tables = []
    for method, attributions in values.items():
        row, column = np.nonzero(np.isfinite(attributions))
        tables.append(
            cases.context.iloc[row].assign(
                probability=probability[row],
                method=method,
                feature=cases.features.columns[column],
                value=cases.features.to_numpy()[row, column],
                attribution=attributions[row, column],
            )
        )
    return pd.concat(tables)


def faithfulness(
    cases: Cases, seeds: Sequence[int], rows_each: int, shown: int
) -> dict[Table, pd.DataFrame]:
    """The tables of OF_FAITHFULNESS. A seed moves both the forest and the explainer."""
    # LIME is slow, so it gets a few rows of each fold's applications, and the one that is shown.
    rng = np.random.default_rng(seeds[0])
    drawn = [rng.permutation(test)[:rows_each] for _, test in cases.by_application()]
    chosen = np.unique([*np.concatenate(drawn), shown])
    runs = [_explained(cases, chosen, seed, seed == seeds[0]) for seed in seeds]
    chosen = chosen[np.isfinite(runs[0][1]["shap"][chosen, 0])]
    values = {method: [run[0][method][chosen] for run in runs] for method in METHODS}
    curves = {m: np.mean([run[1][m][chosen] for run in runs], axis=0) for m in METHODS}
    steps, groups = np.linspace(0, 1, cases.features.shape[1] + 1), cases.groups[chosen]
    area = {method: np.trapezoid(curves[method], steps) for method in METHODS}
    stability = {
        method: np.mean([spearman(*pair) for pair in combinations(values[method], 2)], axis=0)
        for method in METHODS
    }
    agreement = {
        (a, b): np.mean(
            [spearman(*pair) for pair in zip(values[a], values[b], strict=True)], axis=0
        )
        for a, b in combinations(METHODS, 2)
    }

    def pairing(family: str, method: str, own: np.ndarray, chance: np.ndarray) -> Pairing:
        labels = (cases.device, family, method, cases.variant, "random", cases.variant)
        return Pairing(labels, own, chance, groups)

    pairings = [
        *(pairing("deletion", m, area[m], area["random"]) for m in METHODS[:2]),
        *(pairing("stability", m, -stability[m], -stability["random"]) for m in METHODS[:2]),
        pairing("agreement", "lime", -agreement["shap", "lime"], -agreement["shap", "random"]),
    ]
    sizes = {"n": len(chosen), "applications": len(set(groups)), "seeds": len(seeds)}
    single = _long(cases, runs[0][0], runs[0][2])
    tables = {
        RUN_EXPLANATIONS: single.assign(shown=single.index == shown),
        FAITHFULNESS: pd.DataFrame(
            {"method": m, "deletion_auc": area[m].mean(), "stability": stability[m].mean()} | sizes
            for m in METHODS
        ),
        DELETION_CURVES: pd.concat(
            pd.DataFrame({"method": m, "deleted": steps, "probability": curves[m].mean(axis=0)})
            for m in METHODS
        ),
        AGREEMENT: pd.DataFrame(
            {"method": a, "other_method": b, "spearman": each.mean()}
            for (a, b), each in agreement.items()
        ),
        FAITHFULNESS_TESTS: compare(pairings, seeds[0], tail=False),
    }
    return {table: frame.assign(**cases.keys) for table, frame in tables.items()}
