"""The physical models, against campaigns whose law is known."""

import re

import numpy as np
import pytest
from projections import APPETITES, cpu_campaign, gpu_campaign, problem_of, setup_of

from headroom.io.audit import Audit
from headroom.learn.loao import held_out
from headroom.learn.models._law import Law
from headroom.learn.models.hybrid import Hybrid, elongation
from headroom.learn.models.roofline import Roofline
from headroom.learn.problem import prepare
from headroom.schema.parallelism import PARALLEL_AXES
from headroom.settings.study import Study
from headroom.settings.task import Task

ONE_CORE = {"cores": 1}
FEW = dict(list(APPETITES.items())[::2])
LISTED = {
    "old": {"cores": 48, "memory_domains": 8, "bandwidth_gb_per_s": 8 * 40 / 0.8},
    "new": {"cores": 48, "memory_domains": 4, "bandwidth_gb_per_s": 4 * 90 / 0.8},
}


def errors(problem, model="roofline", rung="full"):
    return problem.errors(held_out(problem, model, rung, 0))


@pytest.mark.parametrize(
    ("runs", "settings"),
    [
        pytest.param(cpu_campaign(), {"reference": ONE_CORE}, id="unlisted machine"),
        pytest.param(
            cpu_campaign(),
            {
                "reference": ONE_CORE,
                "machines": {"old": {"cores": 48, "memory_domains": 1, "bandwidth_gb_per_s": 900}},
            },
            id="wrong table",
        ),
        pytest.param(cpu_campaign(["old", "new"]), {"reference": ONE_CORE}, id="two machines"),
        pytest.param(
            cpu_campaign(["old", "new"]), {"reference": {"machine": "old"}}, id="transfer"
        ),
        pytest.param(cpu_campaign(sizes=[1, 4]), {"reference": ONE_CORE | {"size": 1}}, id="size"),
        pytest.param(
            cpu_campaign().rename(columns={"cores": "threads"}),
            {"reference": {"threads": 1}},
            id="threads",
        ),
        pytest.param(
            gpu_campaign(), {"reference": {"core_mhz": "max", "memory_mhz": "max"}}, id="clocks"
        ),
    ],
)
def test_it_recovers_the_law_for_unseen_applications(runs, settings):
    problem = problem_of(runs, **settings)
    assert np.quantile(errors(problem), 0.9) < 1.04
    assert np.quantile(errors(problem, "constant"), 0.9) > 1.15


def noisy(runs, spread, seed=0):
    measured = runs.columns.intersection(["runtime_s", "bytes", "bytes_per_s", "instructions"])
    factors = np.exp(np.random.default_rng(seed).normal(0, spread, (len(runs), len(measured))))
    return runs.assign(**runs[measured] * factors)


@pytest.mark.parametrize("model", ["roofline", "hybrid"])
@pytest.mark.parametrize("noise", [0, 0.05])
@pytest.mark.parametrize("reference", [ONE_CORE, {"machine": "old"}])
def test_the_last_bits_of_the_input_move_no_prediction(model, noise, reference):
    runs = noisy(cpu_campaign(["old", "new"], appetites=FEW), noise)
    one, other = (problem_of(noisy(runs, bits, 1), reference=reference) for bits in (0, 1e-12))
    assert (one.actual != other.actual).mean() > 0.9
    expected = held_out(one, model, "full", 0)
    assert held_out(other, model, "full", 0) == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize("seed", range(4))
def test_the_slopes_are_those_of_finite_differences(seed):
    rng, runs = np.random.default_rng(seed), cpu_campaign(["old", "new"], sizes=[1, 4])
    clocks = {name: rng.uniform(500, 1000, len(runs)) for name in ("core_mhz", "memory_mhz")}
    runs = runs.assign(**clocks, instructions=rng.uniform(1e9, 9e9, len(runs)))
    origin = (runs["size"] == 1) & (runs["cores"] == 6) & (runs["machine"] == "old")
    runs.loc[origin, list(clocks)] = 1000
    reference = {"size": 1, "cores": 6, "machine": "old"} | dict.fromkeys(clocks, 1000)
    rows = problem_of(runs, reference=reference).rows
    law = Law(rows, {})
    at, parts = law.initial() + rng.normal(0, 0.4, len(law.initial())), law.on(rows)
    steps = 1e-6 * np.eye(len(at))
    expected = [(parts(at + step).log_ratio - parts(at - step).log_ratio) / 2e-6 for step in steps]
    assert (np.abs(expected).max(axis=1) == 0).sum() <= 1  # A domain may be too large to fill.
    np.testing.assert_allclose(parts(at).slopes().T, expected, atol=1e-6)


@pytest.mark.parametrize("model", ["roofline", "hybrid"])
def test_every_axis_of_parallelism_gives_the_same_errors(model):
    runs, found = noisy(cpu_campaign(appetites=FEW), 0.05), []
    for axis in PARALLEL_AXES:
        renamed = runs.rename(columns={"cores": axis})
        task = Task(name="test", target=["runtime_s"], reference={axis: 1}, machines=LISTED)
        found.append(errors(prepare(renamed, [axis], task, Audit("test")), model))
    assert np.ptp(found, axis=0).max() < 1e-6


def test_several_references_are_each_projected_from():
    problem = problem_of(cpu_campaign(), reference={"cores": [1, 6, 24]})
    assert problem.rows.context["ref_cores"].nunique() == 3
    assert np.quantile(errors(problem), 0.9) < 1.04


def evaluated(formula, row):
    total, core, memory = re.fullmatch(
        r"runtime_s = (.*), where core = (.*) and memory = (.*)", formula.replace("^", "**")
    ).groups()
    return eval(
        total, dict(row) | {"core": eval(core, dict(row)), "memory": eval(memory, dict(row))}
    )


@pytest.mark.parametrize(
    ("runs", "reference"),
    [
        (cpu_campaign(sizes=[1, 4]), {"cores": 2, "size": 1}),
        (cpu_campaign().rename(columns={"cores": "threads"}), {"threads": 1}),
        (gpu_campaign(), {"core_mhz": "max", "memory_mhz": "max"}),
    ],
)
def test_the_formula_gives_the_predictions(runs, reference):
    problem = problem_of(runs, reference=reference)
    fitted = Roofline(setup_of(problem)).fit(problem.rows, problem.y)
    own = np.flatnonzero(problem.groups == "app4")
    rows = problem.rows.take(own)
    found = [evaluated(fitted.formula(rows), row) for row in rows.context.to_dict("records")]
    assert found == pytest.approx(problem.restore(fitted.predict(rows), own), rel=0.02)


def test_each_reference_has_its_own_formula_and_hybrid_adds_its_trees():
    problem = problem_of(cpu_campaign(), reference={"cores": [1, 12]})
    rows = problem.rows.take(np.flatnonzero(problem.groups == "app4"))
    lines = Hybrid(setup_of(problem)).fit(problem.rows, problem.y).formula(rows).splitlines()
    assert [line.split(":")[0] for line in lines[:2]] == ["From cores=1", "From cores=12"]
    assert lines[2].startswith("Trees then multiply the runtime by")


def test_a_listed_machine_needs_no_training_rows():
    runs, split = cpu_campaign(["old", "new"]), {"train": {"machine": "old"}}
    split |= {"test": {"machine": "new"}, "reference": ONE_CORE}
    assert errors(problem_of(runs, machines=LISTED, **split)).max() < 1.05


def test_an_unseen_and_unlisted_machine_is_taken_for_the_seen_one():
    problem = problem_of(cpu_campaign(), reference=ONE_CORE, machines=LISTED)
    fitted = Roofline(setup_of(problem)).fit(problem.rows, problem.y)
    renamed = problem_of(cpu_campaign().assign(machine="other"), reference=ONE_CORE)
    assert fitted.predict(renamed.rows) == pytest.approx(fitted.predict(problem.rows))


def test_without_counters_it_cannot_tell_applications_apart():
    problem = problem_of(cpu_campaign(), reference=ONE_CORE)
    rows = problem.on_rung("axes")
    predicted = Roofline(setup_of(problem)).fit(rows, problem.y).predict(rows)
    assert np.ptp(predicted.reshape(7, -1), axis=0) == pytest.approx(0)
    assert np.abs(predicted - problem.y).mean() < np.abs(np.median(problem.y) - problem.y).mean()


def test_one_application_without_traffic_does_not_spoil_the_others():
    runs = cpu_campaign()
    runs.loc[runs["application"] == "app1", ["bytes", "bytes_per_s"]] = np.nan
    problem = problem_of(runs, reference=ONE_CORE)
    found = errors(problem)
    assert np.isfinite(found).all()
    assert np.median(found[problem.rows.context["application"] != "app1"]) < 1.03


def test_another_anchor_or_target_turns_the_physics_off():
    for settings in ({"anchor": "ref_bytes"}, {"target": "bytes_per_s"}):
        problem = problem_of(cpu_campaign(), reference=ONE_CORE, **settings)
        np.testing.assert_array_equal(errors(problem), errors(problem, "constant"))


def test_the_residual_learns_what_the_roofline_cannot():
    runs = cpu_campaign()
    runs["runtime_s"] *= np.where(runs["cores"].isin([3, 8, 18, 24]), 1.2, 1.0)
    problem = problem_of(runs, reference=ONE_CORE)
    assert errors(problem, "hybrid").mean() < errors(problem).mean()


def test_one_applications_own_offset_is_not_passed_on_to_its_neighbours():
    runs = noisy(cpu_campaign(), 0.01)
    runs.loc[(runs["application"] == "app0") & (runs["cores"] > 1), "runtime_s"] *= 1.3
    problem = problem_of(runs, reference=ONE_CORE)
    hybrid, roofline = (held_out(problem, model, "full", 0) for model in ("hybrid", "roofline"))
    assert np.median((hybrid / roofline)[problem.groups == "app1"]) == pytest.approx(1, abs=0.004)


def test_the_rule_of_thumb_is_ideal_speed_up_and_inverse_clock():
    problem = problem_of(cpu_campaign(), reference=ONE_CORE)
    expected = problem.rows.features["ref_runtime_s"] / problem.rows.features["cores"]
    assert held_out(problem, "rule_of_thumb", "full", 0) == pytest.approx(expected.to_numpy())

    problem = problem_of(gpu_campaign(), reference={"core_mhz": "max", "memory_mhz": "max"})
    expected = problem.rows.features.eval("ref_runtime_s * 1000 / core_mhz")
    assert held_out(problem, "rule_of_thumb", "full", 0) == pytest.approx(expected.to_numpy())

    clocks = {"old": {"clock_mhz": 2000}, "new": {"clock_mhz": 2500}}
    problem = problem_of(cpu_campaign(clocks), reference={"machine": "old"}, machines=clocks)
    expected = 0.8 * problem.rows.features["ref_runtime_s"]
    assert held_out(problem, "rule_of_thumb", "full", 0) == pytest.approx(expected.to_numpy())


def test_elongation():
    assert np.exp([elongation(n) for n in (1, 13, 36, 72)]) == pytest.approx([1, 13, 1, 9 / 8])


def test_the_table_gives_the_published_peaks_and_a_site_can_change_one_field():
    entry = {"name": "spechpc", "machines": {"icelake": {"memory_domains": 2}}}
    machines = Study({"datasets": [entry]}, "test")["spechpc"].hardware
    for name, gflop_per_s in {"icelake": 5530, "sapphirerapids": 6656}.items():
        node = machines[name]
        assert round(node.cores * node.clock_mhz * node.flops_per_cycle / 1e3) == gflop_per_s
    assert machines["v100"].domain_bytes_per_s(877) == pytest.approx(900e9, rel=1e-2)
    assert machines["icelake"].cores_per_domain == 36
