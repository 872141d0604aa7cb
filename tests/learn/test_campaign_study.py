"""The study of a campaign, on frames whose right answers are planted or worked out by hand."""

from itertools import combinations, product
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from quick import shrink_learning
from support import snakemake

from headroom.campaign.configurations import is_timed, merge_runs
from headroom.campaign.coverage import coverage
from headroom.campaign.events import with_common_names, with_cycle_time, with_ratios
from headroom.io.audit import Audit
from headroom.io.csv import write_csv
from headroom.io.errors import InputError
from headroom.io.files import read_yaml
from headroom.io.paths import HARDWARE
from headroom.learn import loao, scores
from headroom.learn.campaigns import Side, change
from headroom.learn.counter_sets import fewest_sets
from headroom.learn.describe import describe
from headroom.learn.importance import importance
from headroom.learn.machines import across_machines
from headroom.learn.noise import noise_of, runtime_noise
from headroom.learn.precision import seed_spread
from headroom.learn.price import price_table, rung_prices
from headroom.learn.problem import OpenTask, prepare
from headroom.learn.task import NothingToLearnError
from headroom.present.claims import claims
from headroom.present.figures import campaign as figures
from headroom.present.figures.learning import ladder_caption
from headroom.schema.tables.comparisons import COMPARISONS
from headroom.schema.tables.projection import MACHINE_FOLDS, MACHINE_MATRIX, MACHINES
from headroom.settings.study import Study
from headroom.settings.task import Task
from headroom.snapshot.verify import verify
from headroom.stats.digits import digits, quoted

EVENTS = read_yaml(HARDWARE / "events.yaml")
AXES = ["cores"]


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    shrink_learning(monkeypatch)


def study(rows, timed=None, clocks=None):
    """Rows of runs, as the rule `configurations` leaves them."""
    runs = pd.DataFrame([{"machine": "x", "counter_set": "A", "source": ""} | row for row in rows])
    runs = with_common_names(runs.assign(family=runs["application"]), EVENTS)
    runs = with_cycle_time(runs, clocks or {})
    examples = with_ratios(merge_runs(runs, AXES, timed, Audit("runs")), EVENTS)

    def problem(**settings):
        return prepare(examples, AXES, Task(name="t", target=["runtime_s"], **settings), Audit("t"))

    executions = runs.assign(timed=is_timed(runs, timed))
    return SimpleNamespace(examples=examples, executions=executions, problem=problem)


def run(application, cores, runtime_s, **more):
    return {"application": application, "cores": float(cores), "runtime_s": runtime_s, **more}


@pytest.mark.parametrize(
    ("events", "expected"),
    [
        (
            {"RETIRED_INSTRUCTIONS": 80, "RETIRED_MISP_BRANCH_INSTR": 4}
            | {"DATA_FROM_LOCAL_DRAM_CHANNEL": 3, "DATA_TO_LOCAL_DRAM_CHANNEL": 2},
            {"bytes": 320, "bytes_per_s": 160, "branch_misses_per_instruction": 0.05},
        ),
        (
            {"PAPI_TOT_INS": 50, "PAPI_TOT_CYC": 100, "PAPI_L3_TCA": 8, "PAPI_L3_TCM": 2},
            {"cycles_per_instruction": 2, "cache_misses_per_reference": 0.25},
        ),
        (
            {"cpu_core/cycles/": 7, "cpu_atom/cycles/": 5, "power/energy-pkg/": 90}
            | {"power/energy-ram/": 10, "dTLB-load-misses": 1, "dTLB-store-misses": 2},
            {"cycles": 7, "power_w": 50, "tlb_misses": 3},
        ),
        (
            {"flop_count_sp": 60, "flop_count_dp": 4}
            | {"dram_read_transactions": 1, "dram_write_transactions": 3},
            {"flops_per_byte": 0.5},
        ),
    ],
    ids=["amd", "papi", "perf", "nvprof"],
)
def test_vendors_events_get_common_names(events, expected):
    row = study([run("a", 1, 2.0, **events)]).examples.iloc[0]
    assert row[list(expected)].to_dict() == pytest.approx(expected)


def test_a_counter_that_was_not_measured_is_listed_as_missing():
    made = study([run("a", 1, 2.0, PAPI_TOT_INS=5), run("b", 1, 2.0)])
    table = coverage(made.executions, made.examples, EVENTS).set_index("counter")
    assert table.loc["instructions", ["counter_sets", "coverage"]].tolist() == ["A", 0.5]
    assert table.loc["cycles", "applications"] == 0


def test_the_noise_floor_is_the_median_factor_between_timed_repeats():
    times = {
        ("a", 1): [9, 90],
        ("a", 2): [10, 11, 15],
        ("b", 1): [9],
        ("b", 2): [5],
        ("b", 4): [4, 5],
    }
    rows = [run(*key, float(time)) for key in times for time in times[key]]
    made = study([*rows, run("b", 2, 50.0, counter_set="slow")], timed=["A"])
    problem = made.problem(reference={"cores": 1}, models=["constant"])
    noise = noise_of(problem, made.executions)
    assert noise.tolist() == pytest.approx([15 / 11, np.nan, 1.25], nan_ok=True)
    predictions = loao.predictions(problem).assign(noise_floor=noise.to_numpy())
    score = scores.accuracy(predictions, False).iloc[0]
    assert (score["noise_floor"], score["repeated"]) == (pytest.approx((15 / 11 + 1.25) / 2), 2)
    machine = runtime_noise(made.executions, AXES).iloc[0]
    assert machine[["runs", "configurations", "repeated"]].tolist() == [9, 5, 3]


def test_without_repeats_the_noise_is_unknown_not_one():
    made = study([run(name, cores, 8 / cores) for name in "ab" for cores in (1, 2)])
    assert noise_of(made.problem(reference={"cores": 1}), made.executions).isna().all()
    machine = runtime_noise(made.executions, AXES).iloc[0]
    assert np.isnan(machine["noise_floor"])
    assert "ran twice" in machine["note"]


def busy(share):
    return [
        run(name, cores, time, cycles=share * time * cores * 2e9, instructions=1e9 + ord(name))
        for name, cores in product("abc", (1, 2, 4))
        for time in (ord(name) / cores, 1.1 * ord(name) / cores)
    ]


@pytest.mark.parametrize("share", [0.8, 1.0])
def test_the_efficiency_task_learns_cycles_over_clock_over_runtime(share):
    slow = [row | {"counter_set": "B", "cycles": 9 * row["cycles"]} for row in busy(share)]
    made = study(busy(share) + slow, timed=["A"], clocks={"x": 2000})
    problem = made.problem(anchor="cycle_time_s", features=["instructions"])
    assert problem.circular
    assert np.exp(-problem.y) == pytest.approx(share)
    assert noise_of(problem, made.executions).to_numpy() == pytest.approx(1)
    assert "ref_cycle_time_s" not in made.problem(reference={"cores": 1}).rungs["full"]


def test_without_a_clock_the_efficiency_task_says_what_it_lacks():
    with pytest.raises(NothingToLearnError, match="clock_mhz"):
        study(busy(1)).problem(anchor="cycle_time_s", features=["instructions"])


@given(st.lists(st.tuples(*[st.booleans()] * 5), min_size=1, max_size=5))
def test_the_fewest_sets_agree_with_trying_every_choice(has):
    matrix = np.array(has)

    def covers(sets):
        return (matrix[list(sets)].any(axis=0) == matrix.any(axis=0)).all()

    fewest = min(n for n in range(6) for sets in combinations(range(len(has)), n) if covers(sets))
    assert covers(fewest_sets(tuple(has)))
    assert len(fewest_sets(tuple(has))) == fewest


def test_a_rung_costs_one_run_of_each_set_that_it_needs():
    rows = [
        run(name, cores, hours * 3600 / cores, instructions=5.0, **events)
        for name, cores in product("ab", (2, 4, 8))
        for hours, events in [(1, {"flops": 1.0}), (1, {"flops": 1.0}), (3, {"bytes": 2.0})]
        if name == "a" or "flops" in events
    ]
    made = study([row | {"counter_set": "B" if "bytes" in row else "A"} for row in rows], ["A"])
    ladder = [{"name": "one", "features": ["flops_per_instruction"]}]
    problem = made.problem(reference={"cores": 2}, ladder=ladder, features=["flops_per_byte"])
    table = rung_prices(problem, AXES, made.executions)
    assert table["rung"].tolist() == ["full", "axes", "one", "full"]
    assert table["runs"].tolist() == [1, 1, 1, 1.5]
    assert table["core_hours"].tolist() == [1, 1, 1, 2.5]
    assert table["counter_sets"].tolist() == [1, 1, 1, 2]
    assert table["complete"].tolist() == [1, 1, 1, 0.5]
    assert (set(table["measures"]), set(table["direct_core_hours"])) == ({"reference"}, {2})

    own = rung_prices(made.problem(features=["flops"]), AXES, made.executions)
    assert own[["measures", "runs"]].to_numpy().tolist() == [
        *[["nothing", 0]] * 2,
        ["itself", 3],
    ]


def test_a_count_that_is_joined_from_several_sets_is_not_free():
    made = study([run(a, n, 8 / n) for a in "ab" for n in (1, 2)])
    task = Task(name="t", target=["runtime_s"], reference={"cores": 1}, features=["bytes"])
    problem = prepare(made.examples.assign(bytes=5.0), AXES, task, Audit("t"))
    table = rung_prices(problem, AXES, made.executions)
    assert table[["runs", "hours"]].isna().all(axis=1).tolist() == [False, False, True]
    table = table.assign(median_error_factor=1.1, noise_floor=np.nan)
    assert "an unknown number of core-hours" in figures.price("d", table, table[["task"]]).caption


def test_applications_measured_under_different_sets_still_need_one_set_each():
    made = study([run(a, n, 8 / n, counter_set=a, stalls=1.0) for a in "ab" for n in (1, 2)])
    table = rung_prices(made.problem(reference={"cores": 1}), AXES, made.executions)
    assert set(table["counter_sets"]) == {1}


@pytest.mark.parametrize("cause", ["own_values", "missing_values", "counter_set"])
def test_importance_finds_the_planted_counter_and_why_it_matters(cause):
    rng, rows = np.random.default_rng(0), []
    for name, cores in product("abcd", range(1, 41)):
        effect, pace, value = rng.uniform(-1, 1, 3)
        if cause == "missing_values":
            effect = np.sign(effect)
        pace = effect if cause == "counter_set" else pace
        time, value = np.exp(effect), value if cause == "missing_values" else effect
        rows.append(run(name, cores, time, idle=rng.random()))
        if cause != "missing_values" or effect > 0:
            rows.append(run(name, cores, time * (1 + pace / 10), counter_set="B", planted=value))
    made = study(rows, timed=["A"])
    table = importance(made.problem(features=["idle", "planted"]), AXES, made.executions)
    features = table[table["kind"] == "feature"].set_index("feature")
    assert features["impurity"].sum() == pytest.approx(1)
    assert features.loc["planted", ["counter_set", "cause"]].tolist() == ["B", cause]
    assert features["permutation"].idxmax() == features["impurity"].idxmax() == "planted"
    assert ("may owe" in figures.importance("d", table, table[["task"]]).caption) == (
        cause != "own_values"
    )


def test_importance_sees_a_counter_that_is_constant_within_an_application():
    rows = [
        run(f"a{i}", cores, 1 / cores if cores == 1 else (1 + i) / cores, stalls=i, same=1.0)
        for i, cores in product(range(8), (1, 2, 4))
    ]
    made = study(rows)
    table = importance(made.problem(reference={"cores": 1}), AXES, made.executions)
    assert table.iloc[0][["feature", "cause"]].tolist() == ["ref_stalls", "own_values"]
    assert table.set_index("feature").loc["ref_same", "permutation"] == 0
    assert table["same_pace"].isna().all()


def matrix_of(rows, *tasks):
    made = study(rows)
    tasks = [
        Task(name=f"t{i}", target=["runtime_s"], reference={"cores": 1}, **more)
        for i, more in enumerate(tasks)
    ]
    return across_machines(tasks, made.examples, AXES, made.executions)


def test_the_matrix_separates_hardware_from_coverage_and_from_counters():
    """Two cores lose a factor 1 on x and 2 on y. Only x has `stalls`, `extra` and four cores."""
    rows = [run(f"a{i}", n, 8 / n, stalls=1.0) for i in range(7) for n in (1, 2, 4)]
    rows += [run("extra", 1, 8.0), run("extra", 2, 4.0)]
    rows += [run(f"a{i}", n, 8.0, machine="y") for i in range(7) for n in (1, 2)]
    tables = matrix_of(rows, {"where": {"machine": "x"}}, {"where": {"machine": "y"}})
    cells = tables[MACHINE_MATRIX].query("model == 'random_forest'")
    cells = cells.set_index(["variant", "train_machine", "test_machine"]).sort_index()
    assert cells.loc["matched", "median_error_factor"].tolist() == pytest.approx([1, 2, 2, 1])
    assert set(cells["n"]) == {7}
    assert cells.loc["all_applications", "train_applications"].tolist() == [8, 8, 7, 7]
    assert (cells.loc["own_counters", "features"] - cells["features"].min()).tolist() == [1, 0]

    tests = tables[COMPARISONS].query("unit == 'application'").groupby("family")
    assert tests.get_group("machines_hardware")["verdict"].tolist() == ["worse", "worse"]
    assert tests.get_group("machines_counters")["rung"].tolist() == ["x>x own_counters"]
    folds = tables[MACHINE_FOLDS]
    assert len(folds) == 8 * 4
    assert set(folds["disposition"][folds["group"] == "extra"]) == {"did not run on y"}
    assert folds[["scored_rows", "unscored_rows"]].sum().tolist() == [2 * 14, 2 * 8]
    assert tables[MACHINES]["note"].iloc[-1] == "the same as t0"
    caption = figures.machines(
        "d", tables[MACHINES], tables[MACHINE_MATRIX], tables[COMPARISONS], tables[MACHINES]
    )
    assert "on y, training on x does worse" in caption.caption


@pytest.mark.parametrize(("other", "note"), [("x", "only one machine"), ("y", "no configuration")])
def test_without_matched_rows_the_tables_say_why_and_still_give_the_spread(other, note):
    rows = [run(name, n, t) for name, t in (("a", 1.0), ("b", 1.0)) for n in (1, 2)]
    rows[3]["runtime_s"] = np.e
    rows += [run(name, n, 1.0, machine="y") for name in "ab" for n in (1, 3) if other == "y"]
    tables = matrix_of(rows, {})
    assert note in tables[MACHINES]["note"][0]
    assert tables[MACHINES]["log_spread"][0] == pytest.approx(0.5)
    assert tables[MACHINE_MATRIX].empty
    assert "scored" not in set(tables[MACHINE_FOLDS]["disposition"])


def test_an_easier_campaign_is_not_taken_for_a_better_model():
    def side(constant, model, applications):
        rows = [
            {"model": name, "rung": "full", "group": f"a{i}", "error": error + i / 100}
            for name, error in (("constant", constant), ("random_forest", model))
            for i in range(applications)
        ]
        task = SimpleNamespace(task="t", status="done", target="runtime_s")
        return Side(task, pd.DataFrame(rows).assign(noise_floor=np.nan))

    table, tests = change(side(1.3, 1.2, 8), side(1.6, 1.5, 9), "old/t", 0)
    columns = ["change", "constant_change", "beyond_constant", "applications", "left_out"]
    assert table[columns].iloc[1].tolist() == pytest.approx([-0.3, -0.3, 0, 8, 1])
    assert tests["verdict"].tolist() == ["better", "better", "unclear"]


def test_compare_with_must_name_a_task():
    task = {"name": "t", "target": "runtime_s", "compare_with": "spechpc/transfre"}
    dataset = {"name": "d", "kind": "campaign", "runs": [{"path": "r.csv"}], "tasks": [task]}
    with pytest.raises(InputError, match=r"data set d, task t.*spechpc/transfer"):
        Study({"datasets": [dataset]}, "config")


def test_the_spread_is_that_of_refitting_under_each_seed():
    rng = np.random.default_rng(1)
    rows = [run(a, n, rng.uniform(1, 2), stalls=rng.random()) for a in "abc" for n in (1, 2, 4)]
    made = study(rows)
    fits = [loao.predictions(made.problem(reference={"cores": 1}, seed=s)) for s in (5, 6, 7)]
    errors = [fit.query("model == 'random_forest' and rung == 'full'")["error"] for fit in fits]
    medians = [each.median() for each in errors]
    row = seed_spread(made.problem(reference={"cores": 1}, seed=5, seeds=3), errors[0]).iloc[0]
    assert row[["value", "low", "high"]].tolist() == [medians[0], min(medians), max(medians)]
    assert row["low"] < row["high"]


@pytest.mark.parametrize(
    ("high", "text"), [(1.2341, "1.234"), (1.238, "1.23"), (1.244, "1.2"), (1.5, "1.2 to 1.5")]
)
def test_text_quotes_only_digits_that_are_larger_than_the_spread(high, text):
    row = SimpleNamespace(value=1.234, low=1.234, high=high, digits=digits(high - 1.234))
    assert quoted(row) == text


def test_a_task_s_own_comparisons_verify_against_the_table_of_all(tmp_path):
    tests = pd.DataFrame({"task": "t", "family": ["selected", "curves"]}, columns=COMPARISONS.names)
    of_all_tasks = tmp_path / "tables" / "comparisons.csv"
    write_csv(tests, of_all_tasks)
    write_csv(tests[:1], tmp_path / "comparisons.csv")
    assert "agrees" in verify(tmp_path / "comparisons.csv", of_all_tasks, "t")


def test_a_bare_campaign_completes_and_says_what_is_missing():
    """One machine, one counter set, no repeats, no cycles, and a task that cannot run."""
    made = study([run(f"a{i}", n, 1 + i / n, stalls=i) for i in range(3) for n in (1, 2, 4)])
    problem = made.problem(reference={"cores": 1}, seeds=2)
    skipped = OpenTask(Task(name="efficiency", target=["runtime_s"]), None, Audit(""), "no cycles")
    summaries = [describe(OpenTask(problem.task, problem, Audit(""))), describe(skipped)]
    tasks = pd.concat(summaries).astype({"rows": float, "applications": float})
    predictions = loao.predictions(problem)
    tables = {
        "accuracy": scores.accuracy(predictions, False),
        "comparisons": scores.comparisons(predictions, "random_forest", 0),
        "precision": seed_spread(problem, predictions["error"][-6:]),
    }
    prices = [rung_prices(problem, AXES, made.executions)]
    price = price_table(prices, tables["accuracy"], tables["comparisons"])
    table = claims(tasks, tables | {"price": price}, synthetic=False)
    assert set(table["verdict"]) == {"cannot be tested"}
    findings = " ".join(table["finding"])
    for words in (": 3 applications are too few", "no cycles", "several counter sets"):
        assert words in findings
    task, other = tasks.itertuples()
    assert "noise floor is unknown" in ladder_caption("d", task, *tables.values())
    assert "core-hours in 1 run," in figures.price("d", price, tasks).caption
    unchanged, _ = change(Side(task, predictions), Side(other, predictions[:0]), "d/efficiency", 0)
    assert unchanged["note"].item() == "d/efficiency did not run: no cycles"


@pytest.mark.workflow
def test_a_ladder_figure_waits_for_no_refit(tmp_path):
    dry = snakemake(tmp_path, "results/sample-campaign/figures/ladder-scaling.png", "--dry-run")
    assert "fit_task" in dry.rules
    assert not {"seed_spread", "learning_curves", "importance", "across_machines"} & set(dry.rules)
