"""Several reference runs, the axes of parallelism, and the two models of Amdahl's law."""

import re
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
from quick import shrink_learning
from scipy.optimize import nnls
from support import counted

from headroom.ingest.runs import read_runs
from headroom.ingest.sources import Reading
from headroom.io.audit import Audit
from headroom.io.errors import InputError
from headroom.learn.loao import held_out
from headroom.learn.models import MODELS
from headroom.learn.models._search import Search
from headroom.learn.parallelism import amounts
from headroom.learn.price import rung_prices
from headroom.learn.problem import prepare
from headroom.learn.rows import rows_to_predict
from headroom.schema.parallelism import PARALLEL_AXES
from headroom.settings.source import RunSource
from headroom.settings.task import Task

SIZES = (1, 2, 4, 8, 16, 32)
SMALL = {"nodes": [1, 2, 4]}
# Size times runtime, for an application whose `loss` is between 0.01 and 0.1.
LAWS = {
    "amdahl": lambda p, loss: 1 + loss * (p - 1),
    "power": lambda p, loss: p ** (4 * loss),
    "superlinear": lambda p, loss: p ** (-2 * loss),
    "communication": lambda p, loss: 1 + loss * p * np.log2(p),
    "saturating": lambda p, loss: (1 + (3 * loss * p) ** 3) ** (1 / 3),
}


def campaign(law="amdahl", noise=0.0, applications=6, sizes=SIZES):
    rng = np.random.default_rng(0)
    losses = enumerate(np.geomspace(0.01, 0.1, applications))
    return pd.DataFrame(
        {"application": f"app{i}", "family": f"app{i}", "machine": "m", "nodes": p}
        | {"runtime_s": 100 * (i + 1) * LAWS[law](p, loss) / p * np.exp(rng.normal(0, noise))}
        for (i, loss), p in product(losses, sizes)
    )


def problem_of(table, reference=SMALL, axes=("nodes",), audit=None, **settings):
    task = Task(name="t", target=["runtime_s"], reference=reference, **settings)
    return prepare(table, axes, task, audit or Audit("t"))


def errors(problem, model):
    return problem.errors(held_out(problem, model, "full", 0))


def test_a_list_of_references_is_checked_and_brings_its_models():
    def parsed(reference, **more):
        return Task.parse({"name": "t", "target": "runtime_s", "reference": reference} | more, "f")

    assert parsed(SMALL).models == ["random_forest", "amdahl", "selected"]
    assert parsed({"nodes": [1]}) == parsed({"nodes": 1})
    assert parsed({"nodes": 1}).models == parsed({"size": [1, 2]}).models
    assert parsed({"nodes": 1}).models == ["random_forest", "selected"]
    assert parsed({}).models == parsed(SMALL, models="random_forest").models == ["random_forest"]
    assert Task(**parsed(SMALL).model_dump()) == parsed(SMALL)
    for values in ([], [1, 1]):
        with pytest.raises(InputError, match="List each value once"):
            parsed({"nodes": values})


def test_a_title_says_what_is_predicted_and_refits_nothing():
    task = Task(name="id", target=["runtime_s"], reference=SMALL, where={"machine": "rome"})
    assert task.title_for() == "Runtime on rome, from runs on 1, 2 and 4 nodes"
    labelled = task.replace(title="Mine", role="development", margin=0.5)
    assert labelled.title_for() == "Mine"
    assert labelled.for_fitting() == task.for_fitting() != task.replace(folds=3).for_fitting()


@pytest.mark.parametrize(
    ("old", "new", "speed_up"),
    [
        ({"cores": 2, "threads": 1}, {"cores": 8, "threads": 2}, 4),
        ({"cores": 8, "threads": 1}, {"cores": 8, "threads": 2}, 1),
        ({"ranks": 2, "threads": 1}, {"ranks": 4, "threads": 3}, 6),
        ({"nodes": 1, "threads": 2}, {"nodes": 4, "threads": 4}, 8),
        ({"nodes": 1, "cores": 64}, {"nodes": 4, "cores": 256}, 4),
        ({"nodes": 1, "gpus": 4}, {"nodes": 2, "gpus": 4}, 2),
        ({"gpus": 1, "cores": 8}, {"gpus": 4, "cores": 16}, 4),
        ({"size": 1}, {"size": 4}, 1),
    ],
)
def test_parallelism_is_counted_once(old, new, speed_up):
    source, target = amounts(pd.DataFrame([old]).add_prefix("ref_").assign(**new))
    assert target / source == speed_up


def test_runs_on_more_nodes_are_no_repeats_without_a_list_of_axes(tmp_path):
    table = campaign().assign(size=1, gpus=lambda t: 4 * t["nodes"])
    table.rename(columns={"nodes": "Nodes"}).to_csv(tmp_path / "runs.csv", index=False)
    _, axes = read_runs([RunSource(path=str(tmp_path / "runs.csv"))], None, Reading())
    assert axes == ["size", "nodes"]


@pytest.mark.parametrize("reference", [1, [1, 2, 4]], ids=["one", "several"])
@pytest.mark.parametrize("model", [m for m in MODELS.all() if m not in ("realmlp", "mlp_plr")])
def test_names_order_and_the_unit_of_time_change_no_error(model, reference, monkeypatch):
    shrink_learning(monkeypatch)
    table = campaign("saturating", 0.03, applications=5, sizes=SIZES[:5])
    table["bytes"] = 1e9 * table["runtime_s"] ** 0.7
    table["run"] = table["application"] + table["nodes"].astype(str)

    def by_run(runs, axis):
        runs = runs.assign(row=runs["run"]).rename(columns={"nodes": axis})
        problem = problem_of(runs, {axis: reference}, [axis])
        rows = problem.rows.context["row"]
        problem = replace(problem, test=rows.str.startswith("app1").to_numpy())
        return pd.Series(errors(problem, model), rows[problem.test]).sort_index()

    names = table["application"].map(dict(zip(table["application"].unique(), "ZdAcb", strict=True)))
    other = table.assign(application=names, family=names, runtime_s=table["runtime_s"] / 3600)
    expected = by_run(table, "cores")
    for axis in PARALLEL_AXES[1:] if "amdahl" in model or "rule" in model else ["threads"]:
        found = by_run(other.sample(frac=1, random_state=0), axis)
        pd.testing.assert_series_equal(found, expected, rtol=1e-6)


def test_every_reference_is_a_feature_none_is_a_row_and_the_nearest_is_the_anchor():
    table = campaign(sizes=(1, 2, 3, 4, 7, 16, 32))
    problem = problem_of(table, {"nodes": [16, 1, 4]})
    first = problem.rows.take(np.flatnonzero(problem.groups == "app0"))
    seconds = table[table["application"] == "app0"].set_index("nodes")["runtime_s"]
    assert first.context["nodes"].tolist() == [2, 3, 7, 32]
    assert first.context["ref_nodes"].tolist() == [4, 4, 4, 16]  # 2 is as near to 1 as to 4.
    assert first.context["anchor"].tolist() == pytest.approx(
        [seconds[4] * 2, seconds[4] * 4 / 3, seconds[4] * 4 / 7, seconds[16] / 2]
    )
    for nodes in (1, 4, 16):
        assert set(first.features[f"ref_runtime_s@nodes={nodes}"]) == {seconds[nodes]}
    assert problem.rungs["axes"] == ["nodes", "ref_nodes"]


def test_a_missing_reference_run_is_counted_or_named():
    table, audit = campaign(), Audit("t")
    table.loc[table.eval("application == 'app2' and nodes == 1"), "runtime_s"] = np.nan
    problem = problem_of(table.query("application != 'app1' or nodes != 2"), audit=audit)
    assert set(problem.groups) == {"app0", "app3", "app4", "app5"}
    for run in ("nodes=1", "nodes=2"):
        assert counted(audit.table(), f"lacks the reference run {run}", "dropped") == 3
    with pytest.raises(InputError, match="no row is its reference run nodes=3"):
        problem_of(table, {"nodes": [1, 3]})


def test_a_prediction_gets_the_rows_of_the_task_or_names_the_missing_run():
    table = campaign(noise=0.02).assign(flops=lambda t: t["runtime_s"] ** 2)
    problem = problem_of(table)

    def asked(profile):
        wanted, names = pd.DataFrame({"nodes": SIZES[3:]}), list(problem.rows.features)
        return rows_to_predict(profile, wanted, problem.task, ["nodes"], names, "new.csv")

    rows = asked(table.query("nodes <= 4"))
    pd.testing.assert_frame_equal(rows.features, problem.rows.features)
    pd.testing.assert_frame_equal(rows.context, problem.rows.context.drop(columns="row"))
    with pytest.raises(InputError, match=r"new\.csv.*no run with nodes=2"):
        asked(table.query("nodes != 2"))
    with pytest.raises(InputError, match="no run of app3 with nodes=4"):
        asked(table.query("application != 'app3' or nodes != 4"))


@pytest.mark.parametrize("axis", ["cores", "threads", "ranks"])
def test_the_price_is_that_of_all_reference_runs(axis):
    table = campaign().rename(columns={"nodes": axis})
    problem = problem_of(table, {axis: [1, 2, 4]}, [axis])
    price = rung_prices(problem, [axis], table.assign(counter_set="all", timed=True)).iloc[-1]
    runs = table[table[axis] <= 4]
    assert price["runs"] == 3
    assert price["core_hours"] == pytest.approx(runs["runtime_s"] @ runs[axis] / 3600 / 6)


@pytest.mark.parametrize("sizes", [[1, 2], [1, 2, 4], [2, 8, 16, 32]])
def test_amdahl_is_non_negative_least_squares_on_relative_error(sizes):
    table = campaign(noise=0.6, applications=40)
    expected, zeros = [], set()
    for _, runs in table.groupby("application", sort=False):
        known = runs["nodes"].isin(sizes)
        seconds, nodes = runs["runtime_s"][known], runs["nodes"][known]
        a, b = nnls(np.c_[1 / seconds, 1 / nodes / seconds], np.ones(len(sizes)))[0]
        expected += list(a + b / runs["nodes"][~known])
        zeros.add((a == 0, b == 0))
    assert zeros >= {(False, False), (True, False)} and (len(sizes) > 2 or len(zeros) == 3)
    problem = problem_of(table, {"nodes": sizes})
    fitted = MODELS["amdahl"](problem.setup(0)).fit(problem.rows, problem.y)
    predicted = problem.restore(fitted.predict(problem.rows), np.arange(len(problem.y)))
    assert predicted == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("model", ["amdahl", "corrected_amdahl"])
@pytest.mark.parametrize("sizes", [[1, 2], [2, 8], ["min", 4, "max"], [16, 32]])
def test_amdahls_own_law_is_exact_below_between_and_beyond(model, sizes):
    assert errors(problem_of(campaign(), {"nodes": sizes}), model) == pytest.approx(1, abs=1e-6)


@pytest.mark.parametrize("model", ["amdahl", "corrected_amdahl"])
def test_other_axes_keep_their_own_series(model):
    large = campaign().assign(size=2, runtime_s=lambda t: 3 * t["runtime_s"] + 50)
    table = pd.concat([campaign().assign(size=1), large], ignore_index=True).assign(cores=64)
    for reference in (SMALL, SMALL | {"size": [1, 2]}):
        problem = problem_of(table, reference, ["size", "nodes"])
        assert errors(problem, model) == pytest.approx(1, abs=1e-6)
    # Threads that share a fixed number of cores have no ideal speed-up in the anchor.
    threads = table.rename(columns={"nodes": "threads"})
    problem = problem_of(threads, {"threads": [1, 2, 4]}, ["size", "cores", "threads"])
    assert errors(problem, model) == pytest.approx(1, abs=1e-6)


def test_a_change_of_size_or_machine_is_learnt_beside_the_scaling():
    table = pd.concat(
        campaign().assign(size=size, machine=name).eval(f"runtime_s = runtime_s * {size**2 * slow}")
        for size, (name, slow) in product((1, 2, 5), {"old": 1, "new": 0.6}.items())
    ).reset_index(drop=True)
    for other in ({"size": 1, "machine": "old"}, {"size": [1, 2]}):
        problem = problem_of(table, SMALL | other, ["size", "nodes"])
        assert errors(problem, "corrected_amdahl") == pytest.approx(1, abs=1e-4)
    problem = problem_of(table.query("nodes == 1"), {"size": [1, 2]}, ["size"])
    assert errors(problem, "corrected_amdahl") == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("law", list(LAWS)[1:])
def test_the_correction_beats_amdahl_where_its_law_is_wrong(law):
    problem = problem_of(campaign(law, noise=0.01, applications=8))
    plain, corrected = (np.log(errors(problem, m)).mean() for m in ("amdahl", "corrected_amdahl"))
    assert corrected < 0.6 * plain


def test_a_counter_tells_what_the_small_runs_do_not():
    table = campaign(noise=0.005, applications=12)
    messages = table["application"].str[3:].astype(int) * 5 % 12
    table["runtime_s"] *= np.maximum(table["nodes"] / 4, 1) ** (messages / 30)
    without, counted_too = (
        np.log(errors(problem_of(runs), "corrected_amdahl")).mean()
        for runs in (table, table.assign(messages=messages))
    )
    assert counted_too < 0.4 * without


def test_the_correction_is_stable_and_bounded():
    table = campaign("communication", noise=0.05)
    problem = problem_of(table)
    nudged = table["runtime_s"] * (1 + 1e-12 * np.random.default_rng(0).normal(size=len(table)))
    again = errors(problem_of(table.assign(runtime_s=nudged)), "corrected_amdahl")
    assert again == pytest.approx(errors(problem, "corrected_amdahl"), rel=1e-7)

    odd = table.query("nodes <= 4").assign(runtime_s=np.geomspace(1e-3, 1e9, 18)[::-1])
    odd.loc[odd["application"] == "app0", "runtime_s"] = [1, 30, 900]
    wanted = pd.DataFrame({"nodes": [64, 10**6]})
    rows = rows_to_predict(odd, wanted, problem.task, ["nodes"], list(problem.rows.features), "f")
    plain, corrected = (
        MODELS[name](problem.setup(0)).fit(problem.rows, problem.y)
        for name in ("amdahl", "corrected_amdahl")
    )
    needed = abs(problem.y - plain.predict(problem.rows)).max()
    assert abs(corrected.predict(rows) - plain.predict(rows)).max() <= 2 * needed + 1e-9


@pytest.mark.parametrize("law", LAWS)
@pytest.mark.parametrize("model", ["amdahl", "corrected_amdahl"])
def test_the_formula_gives_the_prediction(model, law):
    problem = problem_of(campaign(law, noise=0.02).assign(flops=lambda t: t["runtime_s"] ** 2))
    own = np.flatnonzero(problem.groups == "app3")
    fitted, rows = (
        MODELS[model](problem.setup(0)).fit(problem.rows, problem.y),
        problem.rows.take(own),
    )
    found = re.fullmatch(r"runtime_s = ([^,]+)(, where x = nodes / 4 .*)?", fitted.formula(rows))
    nodes = rows.context["nodes"].to_numpy(float)
    value = eval(found[1].replace("^", "**"), {"nodes": nodes, "x": nodes / 4, "ln": np.log})
    assert value == pytest.approx(problem.restore(fitted.predict(rows), own), rel=2e-3)


def test_selected_tries_both_only_with_several_references_and_passes_the_formula_on(monkeypatch):
    shrink_learning(monkeypatch)
    problem, single = problem_of(campaign(applications=3)), problem_of(campaign(), {"nodes": 1})
    selected = MODELS["selected"](problem.setup(0))
    assert list(selected.candidates(problem.rows))[:2] == ["corrected_amdahl", "amdahl"]
    assert not [name for name in selected.candidates(single.rows) if "amdahl" in name]
    formula = selected.fit(problem.rows, problem.y).formula(problem.rows.take(np.arange(3)))
    assert formula == "runtime_s = 1 + 99 / nodes, above nodes = 4"


def test_the_search_stops_once_it_has_held_out_enough_applications():
    fits = []

    class Counted(MODELS["constant"]):
        def fit(self, rows, y):
            fits.append(len(rows))
            return super().fit(rows, y)

    class Two(Search):
        def candidates(self, rows):
            return {name: Counted(self.setup) for name in "ab"}

    problem = problem_of(campaign(applications=300, sizes=(1, 2)), {"nodes": 1})
    Two(problem.setup(0)).fit(problem.rows, problem.y)
    assert fits == [240] * 4 + [300]
