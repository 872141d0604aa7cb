"""Held-out classes, pooled over the folds, and their scores."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from headroom.diagnose.classifier.cases import Cases, Fold
from headroom.diagnose.classifier.classifiers import FOREST, MODELS, Classifier
from headroom.io.tables import stacked
from headroom.schema.table import Table
from headroom.schema.tables.classifier import (
    CALIBRATION,
    CLASSIFICATION,
    CLASSIFICATION_TESTS,
    CLASSIFIED,
)
from headroom.stats.compare import Pairing, compare

CONFUSION = ["true_efficient", "false_efficient", "false_inefficient", "true_inefficient"]
BINS = 5


def held_out(cases: Cases, model: str, folds: Iterable[Fold], seed: int) -> np.ndarray:
    """Each row's probability of being efficient, from the model that did not see it."""
    rows, probability = cases.features.to_numpy(), np.full(len(cases.labels), np.nan)
    for train, test in folds:
        fitted = Classifier(model, rows[train], cases.labels[train], seed)
        probability[test] = fitted.efficient(fitted.prepare(rows[test]))
    return probability


def calibration(labels: np.ndarray, probability: np.ndarray) -> pd.DataFrame:
    bins = np.minimum((probability * BINS).round(9).astype(int), BINS - 1)
    table = pd.DataFrame({"mean_probability": probability, "share_efficient": labels * 1.0})
    table = table.groupby(bins).mean().assign(n=table.groupby(bins).size())
    return table.assign(low=table.index / BINS, high=(table.index + 1) / BINS)


def scores(labels: np.ndarray, probability: np.ndarray) -> dict[str, float]:
    from sklearn.metrics import balanced_accuracy_score

    predicted, bins = probability >= 0.5, calibration(labels, probability)
    cells = (predicted & labels, predicted & ~labels, ~predicted & labels, ~predicted & ~labels)
    gaps = (bins["mean_probability"] - bins["share_efficient"]).abs()
    return {
        "balanced_accuracy": balanced_accuracy_score(labels, predicted),
        **{name: int(cell.sum()) for name, cell in zip(CONFUSION, cells, strict=True)},
        "brier": float(np.mean((probability - labels) ** 2)),
        "calibration_error": float(np.average(gaps, weights=bins["n"])),
    }


def classify(every: Iterable[Cases], seed: int) -> dict[Table, pd.DataFrame]:
    rows, bins, pairings = [], [], []
    scored: list[dict[str, object]] = []
    for cases in every:
        sizes = {"n": len(cases.labels), "applications": len(set(cases.groups))}
        sizes["features"] = cases.features.shape[1]
        if note := cases.skip_reason():
            scored.append({**cases.keys, **sizes, "note": note})
            continue
        errors = {}
        splits = {"application": cases.by_application(), "random": cases.at_random(seed)}
        for split, folds in splits.items():
            for model in MODELS:
                method = cases.keys | {"split": split, "model": model}
                probability = held_out(cases, model, folds, seed)
                rows.append(cases.context.assign(**method, probability=probability))
                scored.append({**method, **sizes, **scores(cases.labels, probability)})
                bins.append(calibration(cases.labels, probability).assign(**method))
                errors[split, model] = (probability - cases.labels) ** 2
        for model in (name for name in MODELS if name != FOREST):
            family = "forest_against_majority" if model == "majority" else "forest_against_others"
            labels = (cases.device, family, FOREST, cases.variant, model, cases.variant)
            own, other = (errors["application", name] for name in (FOREST, model))
            pairings.append(Pairing(labels, own, other, cases.groups))
    table = pd.DataFrame(scored, columns=CLASSIFICATION.names)
    return {
        CLASSIFIED: stacked(rows, CLASSIFIED.names),
        CLASSIFICATION: table.astype(dict.fromkeys(CONFUSION, "Int64")),
        CALIBRATION: stacked(bins, CALIBRATION.names),
        CLASSIFICATION_TESTS: compare(pairings, seed, tail=False),
    }
