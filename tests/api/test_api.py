"""`headroom.api`: equal to the workflow, open to any estimator, and strict about its input."""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import ExtraTreeRegressor
from support import MIDNIGHT, ROOT, fleet, job, read_csv, series, snakemake

from headroom import api
from headroom.api import InputError
from headroom.cli import main
from headroom.settings.config import dataset_settings
from headroom.settings.task import Task

TIMINGS = ROOT / "docs/tutorials/synthetic-timings.csv"
COLUMNS = {"application": "code", "runtime_s": {"name": "wall_ms", "unit": "ms"}}
FROM_ONE = {"reference": {"nodes": 1}, "axes": ["nodes"]}
KNN = "sklearn.neighbors.KNeighborsRegressor(n_neighbors=3)"
LISTED = ["task", "model", "rung", "application", "row", "actual", "predicted"]
pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def timings():
    theirs = pd.read_csv(TIMINGS)
    ours = {"application": theirs["code"], "runtime_s": theirs["wall_ms"] / 1000}
    return theirs[["nodes"]].assign(**ours)


def evaluate(runs=None, models=(KNN,), **settings):
    return api.evaluate(timings() if runs is None else runs, models=models, **FROM_ONE | settings)


def same(one, other):
    assert_frame_equal(one, other, check_dtype=False, rtol=1e-9, atol=1e-12)


@pytest.fixture(scope="module")
def predictions():
    return evaluate(models=[KNN, LinearRegression()])


@pytest.fixture(scope="module")
def comparisons(predictions):
    return api.compare(predictions)


@pytest.mark.workflow
def test_it_gives_the_workflows_tables_and_its_model(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    Path("own_models.py").write_text(
        "from sklearn.tree import ExtraTreeRegressor\nTREE = ExtraTreeRegressor(max_depth=3)\n"
    )
    task = {"name": "t", "target": "runtime_s", "reference": {"nodes": [1, 2]}, "seed": 3}
    task["models"] = ["own_models.TREE", "ridge"]
    campaign = {"name": "c", "kind": "campaign", "axes": ["nodes"], "synthetic": True}
    campaign |= {"runs": [{"path": str(TIMINGS), "columns": COLUMNS}], "tasks": [task]}
    folder, config = Path("results/c/tasks/t"), {"datasets": [campaign]}
    snakemake(tmp_path, folder / "model.json", config=config)

    runs, settings = pd.read_csv(TIMINGS), {"axes": ["nodes"], "columns": COLUMNS, **task}
    ours = api.evaluate(runs, synthetic=True, **settings)
    same(ours, read_csv(folder / "predictions.csv"))
    for table in (ours, pd.read_csv(folder / "predictions.csv")):
        same(api.compare(table, seed=3), read_csv(folder / "comparisons.csv"))

    profile = pd.DataFrame({"code": "new", "nodes": [1, 2], "wall_ms": [2e6, 1.1e6]})
    profile.to_csv("new.csv", index=False)
    command = ["predict", str(folder), "new.csv", "--output=out.csv", "--estimator=own_models.TREE"]
    assert main(command) == 0
    assert "wall_ms in ms is runtime_s" in capsys.readouterr().err
    with pytest.warns(UserWarning, match="SYNTHETIC"):
        table = api.predict(api.fit(runs, synthetic=True, **settings), profile)
    same(table.drop(columns="refusal"), read_csv("out.csv").drop(columns="refusal"))


def test_an_edit_to_the_users_module_changes_what_the_rules_are_given(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    task = {"name": "t", "target": "runtime_s", "models": "mine.MODEL"}
    entry = {"name": "c", "kind": "campaign", "runs": {"path": "a.csv"}, "tasks": task}
    texts = set()
    for code in ("MODEL = 1", "MODEL = 2", "MODEL = 1"):
        Path("mine.py").write_text(code)
        texts.add(repr(dataset_settings(entry, "").task("t").for_fitting()))
    assert len(texts) == 2


def test_a_frame_as_people_have_it_gives_the_same_and_is_not_changed(predictions):
    runs = timings().sample(frac=1, random_state=0).rename(columns={"runtime_s": "Runtime s"})
    runs = runs.astype({"application": "category", "nodes": "Int64", "Runtime s": object})
    runs.iloc[0, 2] = f"{runs.iloc[0, 2]} s"
    runs = runs.set_index("application")
    before = runs.copy(deep=True)
    same(evaluate(runs, [KNN, LinearRegression()], reference={"nodes": np.int64(1)}), predictions)
    assert_frame_equal(runs, before)


class Spy(RegressorMixin, BaseEstimator):
    fits = []  # noqa: RUF012

    def fit(self, x, y):
        assert not hasattr(self, "x_")
        self.x_ = x
        return self

    def predict(self, x):
        Spy.fits.append((self.x_, x))
        return np.zeros(len(x))


def test_an_estimator_is_cloned_for_each_fold_and_gaps_are_filled_from_training_rows():
    loads = {"a": 1.0, "b": 2.0, "c": 10.0, "d": np.nan}
    rows = [(name, n, 8 / n, load) for name, load in loads.items() for n in (1, 2)]
    runs, spy = pd.DataFrame(rows, columns=["application", "nodes", "runtime_s", "load"]), Spy()
    evaluate(runs, [spy], features=["load"])
    seen = {(*sorted(train[:, 1]), *test[:, 1]) for train, test in Spy.fits if train.shape[1] == 2}
    assert seen == {(2, 6, 10, 1), (1, 5.5, 10, 2), (1, 1.5, 2, 10), (1, 2, 10, 2)}
    assert not hasattr(spy, "x_")


def test_estimators_have_names_and_follow_the_seed():
    table = evaluate(models={"median": DummyRegressor(strategy="median")})
    by_model = table[table["rung"] == "full"].groupby("model")["predicted"].apply(list)
    assert by_model["median"] == pytest.approx(by_model["constant"])
    tree = make_pipeline(StandardScaler(), ExtraTreeRegressor())
    one, again, other = (evaluate(models=tree, seed=seed) for seed in (1, 1, 2))
    assert set(one["model"]) == {"constant", "ExtraTreeRegressor"}
    assert one.equals(again) and not one.equals(other)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"runs": timings().drop(columns="runtime_s")}, "runs: has no column runtime_s. Say under"),
        ({"runs": timings().assign(runtime_s="slow")}, "runs row 1: runtime_s is not a number"),
        ({"runs": timings().iloc[:0]}, "holds no runs"),
        ({"runs": timings()[["nodes", "nodes"]]}, "has two columns nodes"),
        ({"runs": "runs.csv"}, "is a str, not a data frame"),
        ({"axes": ["node"]}, "has no column node, .* such as nodes"),
        ({"reference": {"cores": 1}}, "cores, which is not an axis"),
        ({"target": "runtime"}, "no row has a value of runtime.* runtime_s"),
        ({"reference": {"nodes": [1, 3]}}, "nodes=3"),
        ({"modles": []}, "Did you mean `models`"),
        ({"models": ["forest"]}, "Did you mean `random_forest`"),
        ({"models": [LinearRegression]}, "is no scikit-learn estimator"),
        ({"models": [LogisticRegression()]}, "is a classifier"),
        ({"models": [DummyRegressor(), DummyRegressor()]}, "Name them in a dict"),
        ({"models": {"constant": DummyRegressor()}}, "two models are called constant"),
        ({"models": [KNeighborsRegressor(999)]}, "KNeighborsRegressor: failed .*n_neighbors"),
        ({"models": ["sklearn.svm.SRV"]}, "cannot be imported"),
        ({"models": ["sklearn.svm.SVR(c=1)"]}, "cannot be made .*'c'"),
        ({"models": ["math.sqrt(x=4)"]}, "is no scikit-learn estimator"),
    ],
)
def test_bad_input_names_the_fault_and_the_fix(settings, message):
    with pytest.raises(InputError, match=message):
        evaluate(**settings)


@pytest.mark.parametrize("name", ["sklearn.svm.SVR(C=10", "a.B(1)", "a.B(c=d())", "a.B()()", "B()"])
def test_an_import_path_takes_only_named_plain_values(name):
    with pytest.raises(InputError, match="is no import path"):
        Task.parse({"name": "t", "target": "runtime_s", "models": [name]}, "config")


def test_rows_that_are_left_out_are_reported():
    runs = timings().query("application != 'app-a' or nodes > 1").reset_index(drop=True)
    runs.loc[3, "runtime_s"] = -1
    with pytest.warns(UserWarning) as caught:
        assert "app-a" not in set(evaluate(runs)["application"])
    first, second = sorted(str(warning.message) for warning in caught)
    assert "has no reference row (rows dropped: 5)" in first and second.startswith("runs row 4")
    assert {warning.filename for warning in caught} == {__file__}


def test_compare_needs_only_the_listed_columns_in_any_order_of_rows(predictions, comparisons):
    shuffled = predictions[LISTED].sample(frac=1, random_state=0)
    keys = list(comparisons.columns[:8])
    same(*(t.sort_values(keys, ignore_index=True) for t in (api.compare(shuffled), comparisons)))
    assert_frame_equal(shuffled, predictions[LISTED].sample(frac=1, random_state=0))


def test_compare_keeps_tasks_apart_and_marks_the_synthetic_one(predictions, comparisons):
    both = api.compare(pd.concat([predictions, predictions.assign(task="other", synthetic=True)]))
    assert both.groupby("task")["synthetic"].agg(set).to_dict() == {
        "default": {False},
        "other": {True},
    }
    same(both[both["task"] == "default"].drop(columns="synthetic"), comparisons)


def test_a_model_added_by_copying_rows_is_scored_by_its_own_predictions(predictions):
    constant = predictions[predictions["model"] == "constant"]
    perfect = constant.assign(model="oracle", predicted=constant["actual"])
    tests = api.compare(pd.concat([constant, perfect])).query("unit == 'application'")
    assert set(tests["verdict"]) == {"better"} and set(tests["improved"]) == {10}


def test_a_share_is_scored_by_its_distance():
    rows = pd.DataFrame({"application": list("abcdefg"), "row": "r", "task": "t", "rung": "full"})
    methods = (("constant", 0.5), ("mine", 0.3))
    table = pd.concat(rows.assign(model=m, predicted=p, actual=0.2) for m, p in methods)
    with_errors = table.eval("error = abs(predicted - actual)")
    for told in (api.compare(table, shares=["t"]), api.compare(with_errors)):
        assert told["hodges_lehmann"].to_numpy() == pytest.approx(0.1 - 0.3)
    with pytest.warns(UserWarning, match="If they are shares"):
        assert api.compare(table)["hodges_lehmann"].to_numpy() == pytest.approx(1.5 - 2.5)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.drop(columns="actual"), "has no column actual"),
        (lambda t: t.query("model != 'constant'"), "has no baseline"),
        (lambda t: t.iloc[:-1], "only one of constant and LinearRegression .* app-j"),
        (lambda t: pd.concat([t, t.iloc[:1]]), "row 201: repeats"),
        (
            lambda t: t.assign(predicted=t["predicted"].mask(t.index == 4)),
            "row 5: predicted is not",
        ),
        (lambda t: t.assign(actual=t["actual"].mask(t.index == 4, 0)), "actual is not positive"),
        (lambda t: t.assign(actual=t["actual"].mask(t.index == 4, 1)), "differ in `actual`"),
    ],
)
def test_compare_refuses_what_cannot_be_paired(predictions, change, message):
    with pytest.raises(InputError, match=message):
        api.compare(change(predictions))


def test_a_stored_model_imports_nothing_that_the_user_did_not_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    model = api.fit(timings(), models={"mine": KNeighborsRegressor(3)}, **FROM_ONE)
    profile = pd.DataFrame({"application": ["new"], "nodes": 1, "runtime_s": 2000})
    model.write(file := Path("model.json"))
    with pytest.raises(InputError, match="as `estimator`"):
        api.predict(file, profile)
    same(api.predict(file, profile, estimator=KNeighborsRegressor(3)), api.predict(model, profile))

    Path("marker.py").write_text("open('imported', 'w').close()")
    file.write_text(json.dumps(json.loads(file.read_text()) | {"model": "marker.Model"}))
    for estimator in (None, KNN):
        with pytest.raises(InputError, match="If you trust that code"):
            api.predict(file, profile, estimator=estimator)
    assert not Path("imported").exists()


def test_features_are_the_workflows_across_midnight(tmp_path):
    rng = np.random.default_rng(0)
    samples = pd.concat(
        series(gpu=gpu, start=-300, gpu_util=rng.random(60), power_w=rng.uniform(60, 300, 60))
        for gpu in (0, 1)
    )
    jobs = [job("7", -300, 300, gpus=2)]
    expected = fleet(tmp_path, jobs, [samples]).features
    same(api.features(samples, pd.DataFrame(jobs), timezone="UTC"), expected)

    times = pd.to_datetime(samples["time"], unit="s", utc=True)
    theirs = samples.assign(job_id=7, time=times, util=samples.pop("gpu_util") * 100)
    found = api.features(theirs, columns={"gpu_util": {"name": "util", "unit": "percent"}})
    same(found.filter(like="__"), expected.filter(like="__"))
    assert found["gpu_util__median"][0] == pytest.approx(theirs["util"][:60].median() / 100)
    assert (found["job_id"][0], found["start"][0].timestamp()) == ("7", MIDNIGHT - 300)
    with pytest.raises(InputError, match="samples: has no column time"):
        api.features(theirs.drop(columns="time"))
