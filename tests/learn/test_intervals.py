"""Intervals, against errors whose distribution is known."""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest

from headroom.io.audit import Audit
from headroom.learn.intervals import (
    calibration,
    error_bound,
    held_out_coverage,
    interval,
    interval_tables,
)
from headroom.learn.problem import prepare
from headroom.learn.task import Rows
from headroom.settings.task import Task

Z90 = 1.6449  # 90% of a normal distribution lies within this many deviations


def study(deviation, applications=12, target="runtime_s", cores=range(1, 41)):
    """Predictions are the anchor, or 0.5, and miss the truth by `deviation` of the features."""
    rng = np.random.default_rng(0)
    runs = pd.DataFrame(product(range(applications), cores), columns=["number", "cores"])
    names = "app" + runs["number"].astype(str)
    runs = runs.assign(application=names, family=names, machine="m", hard=runs.pop("number") % 2)
    runs[target] = 100 / runs["cores"] if target == "runtime_s" else 0.5
    task = Task(name="t", target=[target], reference={"cores": 1}, features=["hard"])
    problem = prepare(runs, ["cores"], task, Audit("t"))
    spread = np.asarray(deviation(problem.rows.features), float)
    y = problem.y + spread * rng.normal(size=len(problem.y))
    # The truth is what is moved, or the output would give its own error away.
    predicted = problem.restore(problem.y, np.arange(len(y)))
    problem = replace(problem, actual=problem.restore(y, np.arange(len(y))))
    table = problem.rows.context[["application", "group", "row"]].assign(
        task="t", model="m", rung="full", actual=problem.actual, predicted=predicted
    )
    return problem, table.assign(error=problem.errors(predicted))


def half_widths(rows):
    return np.log(rows["high"] / rows["predicted"]).to_numpy()


def test_the_bound_weighs_applications_and_not_rows():
    errors = np.r_[np.linspace(1.01, 1.10, 10), np.full(1000, 1.0)]
    groups = np.r_[["few"] * 10, ["many"] * 1000]
    # 90% of the weight is all of `many` and eight tenths of `few`; rounding may add a row.
    assert 1.08 <= error_bound(errors, groups) <= 1.09 + 1e-12


def test_like_rows_get_the_normal_distributions_interval():
    problem, predictions = study(lambda rows: 0.1, applications=18)
    summary, rows = interval_tables(problem, predictions)
    assert half_widths(rows) == pytest.approx(0.1 * Z90, rel=0.15)
    assert summary["error_factor"][0] == pytest.approx(
        predictions["error"].quantile(0.9), rel=0.005
    )
    inside = rows["actual"].between(rows["low"], rows["high"])
    assert summary["coverage"][0] == inside.mean() == pytest.approx(0.9, abs=0.01)
    assert summary["worst_coverage"][0] == inside.groupby(rows["group"]).mean().min()


def test_the_width_follows_the_distance():
    problem, predictions = study(lambda rows: 0.01 * np.log(rows["cores"]) ** 2)
    summary, rows = interval_tables(problem, predictions)
    cores = problem.rows.context["cores"]
    assert half_widths(rows)[cores == 2].max() < half_widths(rows)[cores == 40].min() / 2.5
    assert summary[["coverage_near", "coverage_far"]].to_numpy() == pytest.approx(0.9, abs=0.05)


def test_with_many_applications_the_width_follows_what_makes_one_hard():
    problem, predictions = study(lambda rows: 0.02 + 0.2 * rows["ref_hard"], 200, cores=range(1, 6))
    summary, rows = interval_tables(problem, predictions)
    hard = problem.rows.features["ref_hard"] == 1
    assert half_widths(rows)[~hard].max() < half_widths(rows)[hard].min() / 2
    assert summary["coverage"][0] == pytest.approx(0.9, abs=0.01)


@pytest.mark.parametrize("applications", [2, 8, 21, 60])
def test_an_applications_own_errors_never_touch_its_intervals(applications):
    problem, predictions = study(lambda rows: 0.1, applications, cores=range(1, 6))
    own = predictions["application"] == "app1"
    poisoned = predictions.assign(error=predictions["error"].mask(own, 1000))
    (_, before), (summary, after) = (interval_tables(problem, p) for p in (predictions, poisoned))
    assert before["high"][own].equals(after["high"][own])
    assert not before["high"][~own].equals(after["high"][~own])
    assert summary["worst_coverage"][0] == 0


def test_a_share_has_a_difference_within_0_and_1():
    summary, rows = interval_tables(*study(lambda rows: 0.05, target="gpu_util_mean"))
    assert summary["abs_error"][0] == pytest.approx(0.05 * Z90, rel=0.1)
    assert summary["error_factor"].isna().all()
    _, rows = interval_tables(*study(lambda rows: 3, target="gpu_util_mean"))
    assert rows["low"].min() == 0 and rows["high"].max() == 1


def test_one_application_has_a_bound_and_no_coverage():
    problem, predictions = study(lambda rows: 0.1, applications=2)
    own = (predictions["application"] == "app0").to_numpy()
    summary, rows = interval_tables(replace(problem, test=own), predictions[own])
    assert summary["error_factor"][0] > 1 and summary["coverage"].isna().all()
    assert rows["low"].isna().all()


def test_past_the_trained_range_the_interval_spans_the_gap_between_ideal_and_no_scaling():
    problem, predictions = study(lambda rows: 0.1)
    edge = problem.rows.take(np.array([-1, -1]))
    wanted = Rows(edge.features, edge.context.assign(cores=[40, 160]))
    low, high = interval(
        calibration(problem, predictions), problem.rows, wanted, np.zeros(2), False
    )
    assert high[1] / low[1] == pytest.approx(4 * high[0] / low[0], rel=0.05)


def test_the_first_releases_calibration_gives_one_width():
    problem, predictions = study(lambda rows: 0.01 * rows["cores"])
    stored, rows = predictions[["group", "error"]], problem.rows
    low, high = interval(stored, rows, rows, np.zeros(len(rows)), False)
    bound = error_bound(stored["error"].to_numpy(), stored["group"].to_numpy(str))
    assert high / low == pytest.approx(bound**2)
    assert set(held_out_coverage(stored, False)) == {"coverage", "worst_coverage"}
