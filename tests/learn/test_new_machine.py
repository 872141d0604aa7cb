"""From one machine to another: the model, the choice of benchmarks, and its table and command."""

import numpy as np
import pandas as pd
import pytest
import yaml

from headroom.cli import main
from headroom.io.audit import Audit
from headroom.learn import loao, new_machine
from headroom.learn.choice import choose
from headroom.learn.curves import learning_curves
from headroom.learn.models._similar import TREES, MedianForest
from headroom.learn.models.cross_machine import CrossMachine
from headroom.learn.models.selected import Selected
from headroom.learn.precision import seed_spread
from headroom.learn.problem import prepare
from headroom.settings.machine import Machine
from headroom.settings.task import Curves, Task

COUNTS = ["bytes", "flop_count_dp", "flop_count_sp"]
PEAKS = {"old": [1000, 8000, 16000], "new": [500, 400, 32000], "newer": [3000, 24000, 32000]}
FIELDS = ["bandwidth_gb_per_s", "fp64_gflop_per_s", "peak_gflop_per_s"]
MACHINES = {name: Machine(**dict(zip(FIELDS, p, strict=True))) for name, p in PEAKS.items()}


def campaign(applications=24, machines=("old", "new")):
    """Applications bound by memory, double or single precision in turn, whose times add up."""
    rng, rows = np.random.default_rng(0), []
    for number in range(applications):
        for size in (1, 2):
            seconds = rng.uniform(0, 0.02, 3)
            seconds[number % 3] = 1
            counts = seconds * PEAKS["old"] * 1e9 * rng.lognormal()
            rows += [
                {"application": f"app{number}", "machine": name, "size": size}
                | {"runtime_s": (counts / PEAKS[name]).sum() / 1e9}
                | dict(zip(COUNTS, counts, strict=True))
                for name in machines
            ]
    return pd.DataFrame(rows).assign(family=lambda table: table["application"])


def problem(table, machines=MACHINES, axis="size", **more):
    settings = {"reference": {"machine": "old"}, "folds": 2, "models": ["cross_machine"]} | more
    task = Task(name="t", target=["runtime_s"], **settings).replace(machines=machines)
    return prepare(table, [axis], task, Audit(""))


def errors(prepared, model="cross_machine"):
    return prepared.errors(loao.held_out(prepared, model, "full", 0))


@pytest.mark.parametrize(("machines", "bound"), [(MACHINES, 1.1), ({}, 1.2)])
def test_each_resource_moves_by_its_own_ratio(machines, bound):
    prepared = problem(campaign(), machines)
    assert np.median(errors(prepared, "constant")) > 2
    assert np.quantile(errors(prepared, "selected"), 0.9) < bound


def test_several_new_machines_each_have_their_law():
    assert np.quantile(errors(problem(campaign(machines=PEAKS))), 0.9) < 1.1


def test_runtimes_alone_will_do():
    table = campaign().drop(columns=COUNTS)
    old = table["runtime_s"].where(table["machine"] == "old").ffill()
    table["runtime_s"] = old.where(table["machine"] == "old", 0.5 * old + 0.3)
    prepared = problem(table, {})
    assert np.median(errors(prepared)) < 1.05 < 1.15 < np.median(errors(prepared, "constant"))


def test_listed_peaks_carry_a_resource_that_no_training_row_was_bound_by():
    prepared = problem(campaign())
    double = prepared.groups.str[3:].astype(int).to_numpy() % 3 == 1
    train, test = np.flatnonzero(~double), np.flatnonzero(double)
    predicted = loao.projected(prepared, "cross_machine", "full", [0], train, test)[0]
    assert predicted == pytest.approx(prepared.actual[test], rel=0.5)  # It slows down 20 times.


def test_names_order_last_bits_and_the_new_machines_counters_change_nothing():
    table = campaign()
    other = table.sample(frac=1, random_state=1)
    other["application"] = other["family"] = other["application"].str[::-1]
    other.loc[other["machine"] == "new", COUNTS] = 7.0
    curves = Curves(levels=[0.5], draws=1)
    one, two = (problem(t, curves=curves) for t in (table, other))
    assert np.sort(errors(two)) == pytest.approx(np.sort(errors(one)), abs=1e-9)
    pd.testing.assert_frame_equal(learning_curves(one)[0], learning_curves(two)[0])
    table["runtime_s"] *= 1 + 1e-12 * np.random.default_rng(0).normal(size=len(table))
    assert errors(problem(table)) == pytest.approx(errors(one), abs=1e-6)


def test_the_unit_of_time_changes_nothing():
    table = campaign()
    other = table.assign(runtime_s=table["runtime_s"] * 1000)
    assert errors(problem(other, {})) == pytest.approx(errors(problem(table, {})), abs=1e-6)


def test_refitting_the_trees_equals_a_fit_under_that_seed():
    prepared = problem(campaign())
    first, second = loao.held_out_by_seed(prepared, "cross_machine", "full", [0, 1])
    assert np.array_equal(second, loao.held_out(prepared, "cross_machine", "full", 1))
    assert not np.array_equal(first, second)
    errors = prepared.errors(first), prepared.errors(second)
    spread = seed_spread(problem(campaign(), seeds=2), errors[0])
    scores = np.quantile(errors, [0.5, 0.9], axis=1)
    assert list(spread["seeds"]) == [2, 2]
    assert spread[["low", "high"]].to_numpy() == pytest.approx(np.sort(scores))


def test_the_forest_gives_the_weighted_median_of_its_leaves():
    rng = np.random.default_rng(0)
    x, y, wanted = rng.random((30, 3)), rng.normal(size=30), rng.random((9, 3))
    forest = MedianForest(0).fit(x, y)
    together = forest.trees.apply(wanted)[:, None] == forest.trees.apply(x)
    weights = (together / together.sum(axis=1, keepdims=True)).sum(axis=2) / TREES
    expected = [np.quantile(y, 0.5, weights=own, method="inverted_cdf") for own in weights]
    assert forest.predict(wanted) == pytest.approx(np.array(expected))


@pytest.mark.parametrize(("folds", "expected"), [(3, 3), (50, 24), (None, 24)])
def test_folds_hold_out_whole_applications(folds, expected):
    prepared = problem(campaign(), folds=folds)
    names, splits = prepared.groups.to_numpy(), list(prepared.folds())
    assert len(splits) == expected
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(48))
    assert not any(set(names[train]) & set(names[test]) for train, test in splits)


def test_it_is_a_candidate_only_where_it_suits():
    def candidates(prepared):
        return list(Selected(prepared.setup(0)).candidates(prepared.rows))

    assert candidates(problem(campaign())) == ["cross_machine"]
    few, many = (campaign(n).rename(columns={"size": "cores"}) for n in (9, 24))
    assert "cross_machine" not in candidates(problem(few, axis="cores"))
    assert {"cross_machine", "hybrid"} <= set(candidates(problem(many, axis="cores")))
    scaling = problem(campaign(), reference={"size": 1})
    assert not CrossMachine.as_candidates(scaling.setup(0), scaling.rows)
    assert np.isfinite(errors(scaling)).all()


def test_the_choice_covers_each_kind_whatever_the_order():
    old = campaign(machines=["old"])
    chosen = choose(old, ["size"], 3)
    assert {int(name[3:]) % 3 for name in chosen["benchmark"]} == {0, 1, 2}
    assert chosen["stands_for"].sum() == pytest.approx(1)
    everything = choose(old.sample(frac=1, random_state=0), ["size"], 99)["benchmark"]
    assert (list(everything[:3]), everything.nunique()) == (list(chosen["benchmark"]), 24)


def test_the_table_scores_the_rest_at_the_levels_that_the_data_fills(monkeypatch):
    monkeypatch.setattr(new_machine, "DRAWS", 2)
    table = campaign(12)
    found = new_machine.new_machine(problem(table), ["size"], table)
    assert found[["choice", "benchmarks", "draws", "training_rows", "n"]].to_numpy().tolist() == [
        ["random", 5, 2, 10, 14],
        ["random", 10, 2, 20, 4],
        ["chosen", 5, 1, 10, 14],
        ["chosen", 10, 1, 20, 4],
    ]
    prepared = problem(table)
    run = prepared.groups.isin(choose(table.query("machine == 'old'"), ["size"], 5)["benchmark"])
    expected = np.median(np.exp(abs(prepared.y[~run] - np.median(prepared.y[run]))))
    assert found["constant"][2] == pytest.approx(expected)
    assert found["median_error_factor"][2] < 1.2
    for prepared in (problem(campaign(5)), problem(table, reference={"size": 1})):
        assert new_machine.new_machine(prepared, ["size"], table).empty


def test_the_command_takes_files_or_a_config(tmp_path, capsys):
    table, runs = campaign(), tmp_path / "runs.csv"
    table.to_csv(runs, index=False)
    assert main(["choose", str(runs)]) == 1
    assert "--machine one of new, old" in capsys.readouterr().err
    assert main(["choose", str(runs), "--machine", "OLD", "-n", "3"]) == 0
    shown = capsys.readouterr()
    assert "3 of 24 benchmarks" in shown.err
    names = [line.split()[0] for line in shown.out.splitlines()[1:]]
    assert {int(name[3:]) % 3 for name in names} == {0, 1, 2}

    table.query("machine == 'old'").to_csv(runs, index=False)
    config = {"datasets": [{"name": "mine", "kind": "campaign", "runs": [{"path": "runs.csv"}]}]}
    (tmp_path / "headroom.yaml").write_text(yaml.safe_dump(config))
    output = tmp_path / "chosen.csv"
    assert main(["choose", "-d", str(tmp_path), "-n", "3", "--output", str(output)]) == 0
    assert list(pd.read_csv(output)["benchmark"]) == names
