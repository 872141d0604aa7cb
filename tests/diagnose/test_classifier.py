from dataclasses import replace
from itertools import permutations
from math import factorial

import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr
from support import read_csv

from headroom.diagnose.classifier.cache_claim import cache_claim
from headroom.diagnose.classifier.cases import Cases
from headroom.diagnose.classifier.classifiers import FOREST, MODELS, Classifier, Preparation
from headroom.diagnose.classifier.classify import classify, held_out, scores
from headroom.diagnose.classifier.explain import explain
from headroom.diagnose.classifier.explainers import by_lime, by_shap
from headroom.diagnose.classifier.faithfulness import deletion_curves, spearman
from headroom.diagnose.classifier.importance import importance, permuted_copies
from headroom.io.errors import InputError
from headroom.schema.tables.classifier import CLASSIFICATION
from headroom.settings.diagnosis import Diagnosis


def planted(applications=7, each=10, by_application=False):
    """`cause` decides the label; or nothing does, and every column only names the application."""
    rng = np.random.default_rng(0)
    group = np.repeat(np.arange(applications), each)
    values = rng.normal(size=(applications if by_application else len(group), 3))
    values = values[group] if by_application else values
    labels = group % 2 == 0 if by_application else values[:, 0] > 0
    context = pd.DataFrame({"group": [f"app{i}" for i in group], "efficient": labels})
    context = context.assign(
        row=context.index.astype("str"), application=context["group"], hours=1.0, cluster=None,
        fraction_of_roof=0.2 + 0.5 * labels,
    )  # fmt: skip
    return Cases(
        "cpu", "without_proxies", context, pd.DataFrame(values, columns=["cause", "a", "b"])
    )


@pytest.mark.parametrize("model", MODELS)
def test_a_held_out_applications_labels_and_other_rows_do_not_move_a_prediction(model):
    cases = planted()
    own, fold = cases.groups == "app0", cases.by_application()[:1]
    features = cases.features.copy()
    features.iloc[1:10] = [1e12, np.nan, -np.inf]
    poisoned = replace(
        cases, context=cases.context.assign(efficient=cases.labels ^ own), features=features
    )
    assert held_out(cases, model, fold, 0)[0] == held_out(poisoned, model, fold, 0)[0]


def test_preparation_imputes_the_median_and_drops_what_is_constant_or_mostly_missing():
    nan = np.nan
    prepare = Preparation(
        np.array([[1, 5, 1], [10, 5, 2], [1e9, 5, nan], [nan, 5, nan], [nan, 5, nan]])
    )
    assert prepare.kept.tolist() == [True, False, False]
    assert prepare(
        np.array([[nan, 0, 0], [10, 0, 0], [0, 0, 0], [1e20, 0, 0]])
    ).ravel().tolist() == [0, 0, -1, 1]


def test_scores_of_a_worked_example():
    found = scores(np.array([True, True, True, False]), np.array([0.9, 0.9, 0.1, 0.1]))
    assert found == pytest.approx(
        {
            "balanced_accuracy": (2 / 3 + 1) / 2,
            "brier": 0.84 / 4,
            "calibration_error": (0.1 + 0.4) / 2,
        }
        | {"true_efficient": 2, "false_efficient": 0, "false_inefficient": 1, "true_inefficient": 1}
    )


def test_a_random_split_claims_skill_where_there_is_none():
    table = classify([planted(60, 5, by_application=True)], 0)[CLASSIFICATION]
    forest = table[table["model"] == FOREST].set_index("split")["balanced_accuracy"]
    assert forest["random"] > 0.95
    assert forest["application"] < 0.75


def test_one_class_gives_a_reason_and_no_score():
    cases = planted()
    cases = replace(cases, context=cases.context.assign(efficient=True))
    (row,) = classify([cases], 0)[CLASSIFICATION].itertuples()
    assert np.isnan(row.balanced_accuracy)
    assert row.note == "no run is known to be inefficient"
    assert all(table.empty for table in explain([cases], Diagnosis.parse({}, "")).values())


def test_thousands_of_groups_share_a_few_folds():
    cases = planted(2000, 2)
    folds = cases.by_application()
    assert len(folds) == 10
    assert not any(set(cases.groups[train]) & set(cases.groups[test]) for train, test in folds)


@pytest.fixture(scope="module")
def forest():
    cases = planted()
    return Classifier(FOREST, cases.features.to_numpy(), cases.labels, 0)


def test_shap_equals_the_enumerated_shapley_values(forest):
    row = forest.training[0]

    def expected(tree, known, node=0):
        left, right, column = (
            tree.children_left[node],
            tree.children_right[node],
            tree.feature[node],
        )
        if left < 0:
            return tree.value[node, 0, 1]
        if column in known:
            goes_left = np.float32(row[column]) <= tree.threshold[node]
            return expected(tree, known, left if goes_left else right)
        weights = tree.weighted_n_node_samples[[left, right]]
        return np.average(
            [expected(tree, known, child) for child in (left, right)], weights=weights
        )

    def worth(known):
        return np.mean([expected(tree, known) for tree in forest.estimator.trees])

    values = np.zeros(3)
    for order in permutations(range(3)):
        for i, column in enumerate(order):
            values[column] += (worth(order[: i + 1]) - worth(order[:i])) / factorial(3)
    assert by_shap(forest, row[None])[0] == pytest.approx(values, abs=1e-6)


def test_lime_finds_the_cause_with_its_sign(forest):
    weights = by_lime(forest, np.array([[0.9, 0, 0], [-0.9, 0, 0]]), 0)
    assert weights[0, 0] > 0.3 > np.abs(weights[:, 1:]).max()
    assert weights[1, 0] < -0.3


def test_a_deletion_curve_replaces_the_strongest_feature_first(forest):
    row, donor = np.array([[-0.9, 0.2, 0.4]]), np.array([[0.9, -0.5, -0.6]])
    (curve,) = deletion_curves(forest, row, np.array([[-0.5, 0.1, -0.2]]), donor)
    steps = np.array([[-0.9, 0.2, 0.4], [0.9, 0.2, 0.4], [0.9, 0.2, -0.6], [0.9, -0.5, -0.6]])
    assert curve == pytest.approx(1 - forest.efficient(steps))


def test_rank_correlation_equals_scipys():
    first, second = np.random.default_rng(1).integers(0, 5, (2, 20, 8)).astype(float)
    first[:, 0] = np.nan
    known = [spearmanr(a[1:], b[1:]).statistic for a, b in zip(first, second, strict=True)]
    assert spearman(first, second) == pytest.approx(known)


def test_a_permuted_copy_moves_whole_applications():
    groups = np.repeat(np.arange(8), 3)
    copies = permuted_copies(np.c_[groups, groups] * 1.0, groups, np.random.default_rng(0))
    by_group = copies.reshape(8, 3, 2)
    assert (by_group == by_group[:, :1]).all()
    assert sorted(by_group[:, 0, 0]) == list(range(8)) != list(by_group[:, 0, 0])


def test_a_feature_that_no_fold_keeps_has_no_importance():
    cases = planted(4)
    rare = cases.features.assign(b=cases.features["b"].where(cases.groups == "app0"))
    table = importance(replace(cases, features=rare), [0])
    assert set(table["feature"]) == {"cause", "a"}


def test_turned_off_it_fits_nothing_and_the_note_names_the_setting(monkeypatch):
    monkeypatch.delattr(Classifier, "__init__")
    off = [replace(planted(), wanted=False)]
    tables = classify(off, 0) | explain(off, Diagnosis.parse({"explain": 3}, ""))
    assert "`diagnosis.classify`" in tables.pop(CLASSIFICATION)["note"].item()
    assert all(frame.empty and list(frame) == table.names for table, frame in tables.items())


def test_a_run_to_explain_must_exist():
    with pytest.raises(InputError, match="700 is not among the classified rows"):
        explain([planted()], Diagnosis.parse({"explain": 700}, ""))


@pytest.mark.parametrize(
    ("order", "above", "verdict"),
    [
        ("misses_per_s misses_per_instruction references_per_s other", 4, "both lead"),
        ("misses_per_s other references_per_s", 3, "misses lead"),
        ("misses_per_s references_per_s other", 0, "neither leads"),
        ("other references_per_s", 2, "references do not lead"),
        ("other", 1, "not measured"),
    ],
)
def test_the_cache_claim(order, above, verdict):
    table = pd.DataFrame({"feature": [f"cache_{name}" for name in order.split()]})
    table = table.assign(device="cpu", variant="v", method="shap", above_floor=table.index < above)
    assert cache_claim(table)["verdict"].item() == verdict


@pytest.mark.workflow
@pytest.mark.parametrize(
    ("dataset", "causes", "noise"),
    [
        (
            "sample-campaign",
            {"branch_misses_per_instruction", "vector_share"},
            {"ICACHE_64B_IFTAG_MISS_per_instruction", "branches_per_instruction", "size"},
        ),
        ("sample-fleet", {"sm_occupancy_mean", "sm_active_mean"}, {"elapsed_s", "gpus"}),
    ],
)
def test_on_the_samples_planted_causes_lead_and_noise_stays_under_the_floor(
    bundled, dataset, causes, noise
):
    tables = bundled / "results" / dataset / "tables"
    table = read_csv(tables / "explanations.csv").query("method != 'random'")
    assert table[table["feature"].isin(noise)]["above_floor"].tolist() == [False] * 6 * len(noise)
    for _, ranked in table[table["variant"] == "without_proxies"].groupby("method"):
        assert set(ranked["feature"].head(2)) == causes
    judged = read_csv(tables / "faithfulness.csv").set_index("method")
    assert judged["deletion_auc"].idxmax() == judged["stability"].idxmin() == "random"
