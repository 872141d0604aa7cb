from itertools import product

import numpy as np
import pandas as pd
import pytest
from quick import shrink_learning

from headroom.campaign.configurations import merge_runs
from headroom.io.audit import Audit
from headroom.io.errors import InputError
from headroom.io.files import write_json, write_parquet
from headroom.learn import curves, loao, scores
from headroom.learn.describe import describe
from headroom.learn.problem import open_task, prepare
from headroom.learn.task import NothingToLearnError
from headroom.settings.task import Task


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    shrink_learning(monkeypatch)


def campaign(applications=4):
    """Amdahl's law, with a counter that tells the serial share."""
    rows = [
        {"application": f"a{i}", "family": f"a{i}", "machine": machine, "cores": float(cores)}
        | {
            "runtime_s": (10 + i) * slow * (0.05 * i + (1 - 0.05 * i) / cores),
            "stalls": 5.0 * i + 1,
        }
        | {"instructions": 1e9 * (i + 2) ** 2}
        for i, (machine, slow), cores in product(
            range(applications), [("x", 1), ("y", 2)], [1, 2, 4]
        )
    ]
    return pd.DataFrame(rows)


def problem(table=None, audit=None, target="runtime_s", **settings):
    table = campaign() if table is None else table
    return prepare(
        table, ["cores"], Task(name="t", target=[target], **settings), audit or Audit("t")
    )


SCALING = {"reference": {"cores": 1}, "where": {"machine": "x"}}


def test_the_constant_is_the_training_median_of_the_ratio_to_ideal_speed_up():
    predicted = loao.held_out(problem(**SCALING), "constant", "full", 0)
    # For a0, the others' ratios are 1 + serial x (cores - 1): 1.05, 1.1, 1.15, 1.15, 1.3, 1.45.
    assert predicted[:2] == pytest.approx([10 / 2 * 1.15, 10 / 4 * 1.15])


def test_reference_rows_are_neither_scored_nor_trained_on():
    prepared = problem(**SCALING)
    assert len(prepared.rows) == 8
    assert prepared.rows.context["cores"].min() == 2
    assert prepared.rungs["axes"] == ["cores"]
    assert all(name.startswith("ref_") for name in prepared.rungs["full"][1:])


def test_poisoning_an_applications_targets_does_not_move_its_predictions():
    table = campaign()
    victim = (table["application"] == "a2") & (table["cores"] > 1)
    poisoned = table.assign(runtime_s=table["runtime_s"].mask(victim, 1e4))
    before, after = (loao.predictions(problem(each, **SCALING)) for each in (table, poisoned))
    own = before["application"] == "a2"
    assert before["predicted"][own].equals(after["predicted"][own])
    assert not before["predicted"][~own].equals(after["predicted"][~own])


def test_a_family_is_held_out_together():
    table = campaign().replace({"family": {"a1": "a0"}})
    prepared = problem(table, **SCALING)
    names = prepared.rows.context["application"].to_numpy()
    splits = [(set(names[train]), set(names[test])) for train, test in prepared.folds()]
    assert splits[0] == ({"a2", "a3"}, {"a0", "a1"})
    assert len(splits) == 3


def test_train_and_test_filters_cross_machines():
    prepared = problem(reference={"cores": 1}, train={"machine": "x"}, test={"machine": "y"})
    machines = prepared.rows.context["machine"].to_numpy()
    for train, test in prepared.folds():
        assert (set(machines[train]), set(machines[test])) == ({"x"}, {"y"})


def test_rows_without_a_reference_are_counted():
    table, audit = campaign(), Audit("t")
    problem(table.drop(index=0), audit, **SCALING)
    assert audit.table().set_index("reason")["count"]["has no reference row"] == 2


def test_each_rung_meets_the_constant_the_axes_and_the_rung_before():
    ladder = [{"name": "one", "features": ["stall*"]}]
    prepared = problem(**SCALING, ladder=ladder, models=["random_forest"])
    assert prepared.rungs["one"] == ["cores", "ref_stalls"]
    predictions = loao.predictions(prepared)
    assert predictions.groupby(["model", "rung"])["row"].agg(tuple).nunique() == 1
    table = scores.comparisons(predictions, "random_forest", 0)
    against = table["baseline_rung"].mask(table["baseline_model"] == "constant", "constant")
    assert set(zip(table["rung"], against, strict=True)) == {
        *((rung, "constant") for rung in ("axes", "one", "full")),
        *(("one", "axes"), ("full", "axes"), ("full", "one")),
    }


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("flops_per_s", lambda t: t["stalls"]),
        ("energy_j", lambda t: t["stalls"]),
        ("wall", lambda t: 1000 * t["runtime_s"]),
        ("mips", lambda t: t["instructions"] / t["runtime_s"] / 1e6),
    ],
)
def test_own_features_that_come_from_the_target_are_refused(name, values):
    with pytest.raises(InputError, match=f"the feature {name} is"):
        problem(campaign().assign(**{name: values}), features=["stalls", name])


def test_cycles_make_a_task_circular_unless_they_are_the_references():
    table = campaign().assign(cycles=lambda t: t["runtime_s"] * t["cores"] * 2e9)
    assert problem(table, features=["cycles"]).circular
    assert not problem(table, features=["stalls"]).circular
    assert not problem(table, **SCALING).circular


def test_a_share_is_scored_by_absolute_error_with_idle_rows_kept():
    table = campaign().assign(sm_occupancy_mean=lambda t: (t["stalls"] - 1) / 50)
    prepared = problem(
        table, target="sm_occupancy_mean", features=["instructions"], models=["constant"]
    )
    row = scores.accuracy(loao.predictions(prepared), prepared.is_share).iloc[0]
    assert (row["n"], row["median_abs_error"]) == (24, pytest.approx(0.15))
    assert np.isnan(row["median_error_factor"])


def test_thinning_keeps_every_application_or_whole_ones():
    groups, rng = np.repeat(np.arange(4), 8), np.random.default_rng(0)
    train = np.flatnonzero(groups != 0)
    assert np.bincount(groups[curves.fewer_rows(groups, 0.25, rng)(train)]).tolist() == [0, 2, 2, 2]
    kept = np.bincount(groups[curves.fewer_applications(groups, 2, rng)(train)], minlength=4)
    assert (kept[0], sorted(kept)) == (0, [0, 0, 8, 8])


def test_both_curves_end_at_the_ladders_last_rung():
    prepared = problem(**SCALING, curves={"levels": [0.5], "draws": 1})
    curve = curves.learning_curves(prepared)[0]
    predictions = loao.predictions(prepared).query("model == 'random_forest' and rung == 'full'")
    ends = curve.groupby("axis").last()
    assert ends["level"].to_dict() == {"coverage": 3, "density": 1}
    assert list(ends["median_error_factor"]) == [predictions["error"].median()] * 2


def test_repeats_and_counter_sets_merge_before_any_split():
    runs = pd.DataFrame(
        {"counter_set": ["A", "A", "A", "B"], "runtime_s": [1, 2, 9, 50], "b": [np.nan] * 3 + [7]}
    ).assign(application="a", family="a", machine="x", source="s", cores=1)
    merged = merge_runs(runs, ["cores"], ["A"], Audit("t"))
    assert merged[["runtime_s", "b"]].to_numpy().tolist() == [[2, 7]]


@pytest.mark.parametrize(
    ("target", "feature"),
    [
        ("stalls", "stalls_per_s"),
        ("stalls", "stalls_per_instruction"),
        ("instructions", "stalls_per_instruction"),
        ("bytes", "flops_per_byte"),
        ("runtime_s", "charged"),
    ],
)
def test_rates_ratios_and_multiples_of_any_target_are_refused(target, feature):
    table = campaign().assign(bytes=lambda t: t["stalls"] + 7)
    table[feature] = table["runtime_s"] * table["cores"]
    with pytest.raises(InputError, match=f"the feature {feature} is"):
        problem(table, target=target, features=[feature])


def test_cores_that_are_no_axis_do_not_count_the_speed_up_twice():
    table = campaign().assign(threads=lambda t: t["cores"])
    task = Task(name="t", target=["runtime_s"], reference={"threads": 1}, where={"machine": "x"})
    prepared = prepare(table, ["threads"], task, Audit("t"))
    assert loao.held_out(prepared, "rule_of_thumb", "full", 0)[:2] == pytest.approx(
        [10 / 2, 10 / 4]
    )


def test_data_without_the_reference_lets_an_optional_task_be_skipped():
    with pytest.raises(NothingToLearnError, match="no row is its `reference`"):
        problem(reference={"cores": 3})


@pytest.mark.parametrize(
    ("settings", "status", "note"),
    [
        (
            {"reference": {"cores": 3}},
            "skipped",
            "no row is its `reference`. In the data, cores is one of 1.0, 2.0, 4.0.",
        ),
        (
            SCALING | {"where": {"machine": "z"}},
            "skipped",
            "no row has {'machine': 'z'}. Correct the filter.",
        ),
        (
            {"features": ["stalls"], "models": ["hybrid", "ridge", "rule_of_thumb", "roofline"]},
            "done",
            "this is no runtime projection, so the median replaces the physics in "
            "rule_of_thumb, roofline, hybrid",
        ),
    ],
)
def test_a_tasks_note_says_why_it_is_skipped_or_unusual(tmp_path, settings, status, note):
    write_parquet(campaign(), tmp_path / "examples.parquet")
    write_json({"axes": ["cores"]}, tmp_path / "axes.json")
    task = Task(name="t", target=["runtime_s"], optional=True, **settings)
    row = describe(open_task(tmp_path / "examples.parquet", tmp_path / "axes.json", task)).iloc[0]
    assert (row["status"], row["note"]) == (status, note)
