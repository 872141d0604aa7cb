"""Each claim's verdict, from methods whose errors are made up."""

from itertools import product

import numpy as np
import pandas as pd

from headroom.io.audit import Audit
from headroom.learn import scores
from headroom.learn.describe import describe
from headroom.learn.problem import OpenTask, prepare
from headroom.present.claims import CLAIMS, claims
from headroom.settings.task import Task
from headroom.stats.compare import Pairing, compare

CONSTANT, SELECTED, MLP = (("constant", "full"), ("selected", "full"), ("mlp", "full"))
AXES, ONE, FULL = (("random_forest", rung) for rung in ("axes", "one", "full"))
ERRORS = {CONSTANT: 1.5, AXES: 1.6, ONE: 1.7, FULL: 1.1}
SIGNS = {"holds": "+", "does not hold": "-", "inconclusive": "~", "cannot be tested": "?"}
# Differences of twelve applications that lean neither way.
SCATTER = np.array([1, -2, -3, 4, 5, -6, -7, 8, 9, -10, -11, 12.5]) / 12


def judged(errors, applications=12, synthetic=False, thinner=0.2, margin=0.01, counters=3):
    """`errors` has each method's, and `thinner` what the curves' least training data adds."""
    each = np.arange(applications)
    predictions = pd.concat(
        pd.DataFrame(
            {"group": each, "error": error + each / 1e3, "actual": 1, "predicted": 1}
        ).assign(task="t", model=model, rung=rung)
        for (model, rung), error in errors.items()
    )
    task = {"task": "t", "status": "done", "model": "random_forest", "rows": applications}
    task |= {"applications": applications, "is_share": False, "circular": False, "margin": margin}
    task["counters"] = counters
    whole = np.full(applications, 2.0)
    curves = [
        Pairing(("t", "curves", *FULL, "random_forest", level), whole, whole + thinner, each)
        for level in ("density=0.25", "coverage=2")
    ]
    accuracy = scores.accuracy(predictions, False)
    tests = [scores.comparisons(predictions, "random_forest", 0), compare(curves, tail=False)]
    tables = {
        "accuracy": accuracy,
        "comparisons": pd.concat(tests),
        "precision": pd.DataFrame({"statistic": ["median", "p90"]}).assign(
            task="t", model="random_forest", value=1.1111, digits=2
        ),
        "price": accuracy[:4].assign(counter_sets=[1, 1, 1, 3]),
    }
    table = claims(pd.DataFrame([task]), tables, synthetic)
    assert table["claim"].tolist() == list(CLAIMS)
    decided = table["verdict"].isin(["holds", "does not hold"])
    in_margin = table[["ci_low", "ci_high"]].astype(float).abs().max(axis=1) < margin
    assert ((table["p_holm"] < 0.05) | in_margin)[decided].all()
    assert table["basis"].notna().equals(decided)
    assert table["applications_needed"].notna().equals(table["verdict"] == "inconclusive")
    return table


def signs(errors, **options):
    return "".join(judged(errors, **options)["verdict"].map(SIGNS))


def test_significant_tests_decide():
    assert signs(ERRORS) == "++++-?"
    assert signs(ERRORS | {ONE: 1.2, MLP: 1.3}) == "+-++-+"
    assert signs(ERRORS | {FULL: 1.7, MLP: 1.3}, thinner=-0.2) == "----+-"
    assert "The random forest (1.11)" in judged(ERRORS)["finding"][0]
    assert "lean to the model" in judged(ERRORS)["finding"][0]
    assert "lean to the constant" in judged(ERRORS | {FULL: 1.7})["finding"][0]


def test_too_few_applications_and_synthetic_data_decide_nothing():
    assert signs(ERRORS, applications=4) == signs(ERRORS, synthetic=True) == "??????"


def test_runtimes_alone_say_nothing_about_counters():
    runs = pd.DataFrame(product("abc", (1, 2, 4, 8)), columns=["application", "nodes"])
    runs = runs.assign(family=runs["application"], machine="m", runtime_s=np.arange(20.0, 8, -1))
    task = Task(name="t", target=["runtime_s"], reference={"nodes": [1, 2]})

    def counters(table):
        problem = prepare(table, ["nodes"], task, Audit(""))
        return describe(OpenTask(task, problem, Audit("")))["counters"].item()

    assert (counters(runs), counters(runs.assign(stalls=range(12)))) == (0, 1)
    assert signs(ERRORS, counters=0)[0] == "?"


def test_not_significant_is_inconclusive_and_says_what_would_settle_it():
    errors = ERRORS | {FULL: 1.5 + SCATTER / 5, MLP: 1.5}
    assert signs(errors, thinner=SCATTER / 5) == "~~~~~~"
    first = judged(errors).iloc[0]
    assert first["applications_needed"] > 12
    assert f"About {first['applications_needed']:,.0f} applications would" in first["finding"]


def test_an_interval_inside_the_margin_decides():
    errors = ERRORS | {FULL: 1.5 + SCATTER / 200, MLP: 1.5}
    assert signs(errors, thinner=SCATTER / 200) == "----+-"
    assert set(judged(errors, thinner=SCATTER / 200)["basis"]) == {"margin"}
    assert signs(errors, thinner=SCATTER / 200, margin=0.001) == "~~~~~~"


def test_a_cheaper_rung_must_be_shown_not_to_win():
    assert signs(ERRORS | {ONE: 1.5 + SCATTER / 5})[:2] == "+~"
    assert signs(ERRORS | {ONE: 1.5 + SCATTER / 200})[:2] == "++"


def test_the_counters_are_judged_by_selected_where_a_task_has_it():
    first = judged(ERRORS | {FULL: 1.5 + SCATTER / 5, SELECTED: 1.1}).iloc[0]
    assert (first["verdict"], first["model"], first["baseline_model"]) == (
        "holds",
        "selected",
        "constant",
    )
    assert "a model without counters" in first["finding"]


def test_selected_meets_its_rivals_in_one_family():
    def rivals(*models):
        methods = [CONSTANT, AXES, ONE, FULL, *((model, "full") for model in models)]
        predictions = pd.concat(
            pd.DataFrame({"group": range(3), "error": 1.0}).assign(task="t", model=m, rung=r)
            for m, r in methods
        )
        tests = scores.comparisons(predictions, "random_forest", 0).query("family == 'rivals'")
        assert set(tests["model"]) <= {"selected"}
        return list(dict.fromkeys(tests["baseline_model"] + "/" + tests["baseline_rung"]))

    forest = ["random_forest/axes", "random_forest/full"]
    assert rivals("ridge") == []
    assert rivals("ridge", "selected") == forest
    assert rivals("rule_of_thumb", "selected") == [*forest, "rule_of_thumb/full"]
