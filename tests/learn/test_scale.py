"""What changes when a task is large, and the generated month that measures the workflow."""

import numpy as np
import pandas as pd
import pytest
from support import fleet, job, series

from benchmarks import growth, invented_month, speed, workload
from headroom.io.audit import Audit
from headroom.learn.describe import describe
from headroom.learn.intervals import held_out_coverage
from headroom.learn.problem import OpenTask, prepare
from headroom.settings.task import Task


def problem(users, **settings):
    rng = np.random.default_rng(users)
    names = np.arange(users).repeat(rng.integers(1, 6, users)).astype(str)
    numbers = {name: rng.uniform(1, 400, len(names)) for name in ("nodes", "load", "power_w")}
    table = pd.DataFrame({"application": names, "family": names, "machine": "m"} | numbers)
    return prepare(
        table,
        ["nodes"],
        Task(name="t", target=["power_w"], features=["load"], **settings),
        Audit("t"),
    )


def note(prepared):
    return describe(OpenTask(prepared.task, prepared, Audit("t")))["note"].item()


@pytest.mark.parametrize(("users", "count"), [(40, 40), (41, 10), (2000, 10)])
def test_each_row_is_tested_once_by_a_fit_on_all_other_folds_applications(users, count):
    prepared = problem(users)
    groups, folds = prepared.rows.context["group"].to_numpy(), list(prepared.folds())
    assert len(folds) == count
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(len(groups)))
    for train, test in folds:
        assert not set(groups[train]) & set(groups[test])
        assert len(train) + len(test) == len(groups)
    assert ("10 folds" in note(prepared)) == (count == 10)


def test_a_limit_on_training_rows_is_stated_and_leaves_the_test_rows_alone():
    whole, limited, roomy = (problem(60, max_training_rows=most) for most in (None, 25, 1000))
    for (every, test), (train, same) in zip(whole.folds(), limited.folds(), strict=True):
        assert len(set(train) & set(every)) == len(train) == 25
        assert list(test) == list(same)
    assert "at most 25 random rows" in note(limited)
    assert note(roomy) == note(whole)


def test_coverage_over_many_applications_is_near_its_level_and_finds_the_odd_one():
    groups = np.arange(500).repeat(10)
    errors = np.random.default_rng(0).random(len(groups)) + (groups == 7)
    found = held_out_coverage(pd.DataFrame({"group": groups, "error": errors}), is_share=True)
    assert found == {"coverage": pytest.approx(0.9, abs=0.01), "worst_coverage": 0}


def test_the_generated_month_gives_every_gpu_of_every_job_408_features(tmp_path):
    jobs = invented_month.schedule(60, 24, 5, 2, 3600)
    invented_month.write(tmp_path, jobs, 2, 3600)
    telemetry = [{"path": str(tmp_path / "ldms" / "*.parquet"), "format": "ldms"}]
    month = fleet(tmp_path, tmp_path / "sacct.txt", telemetry)
    assert len(month.jobs) == 60
    assert len(month.features) == 4 * jobs["nodes"].sum()
    assert month.features.filter(like="__").shape[1] == 408
    assert month.jobs["gpu_hours"].sum() == pytest.approx(24 * 4 * 48, rel=1e-3)


def test_long_jobs_share_the_days_that_read_their_samples_again(tmp_path):
    day, ends = 86400, range(4, 13)
    jobs = [job(str(end), 0, end * day, f"n{end}") for end in ends]
    rows = [series(f"n{end}", step=day // 2, gpu_util=np.arange(2 * end) / 32) for end in ends]
    found = fleet(tmp_path, jobs, rows)
    assert sum(bool(spec["attempts"]) for spec in found.plans.values()) <= 4
    medians = found.features.set_index("job_id")["gpu_util__median"].to_dict()
    assert medians == {str(end): (2 * end - 1) / 64 for end in ends}
    assert found.audit.query("reason == 'samples'")["count"].sum() == 2 * sum(ends)


def test_the_benchmarks_still_run_and_their_contenders_agree(tmp_path, monkeypatch):
    monkeypatch.setattr(speed, "REPEATS", 1)
    workload.write_export(tmp_path, 2, 10)
    assert speed.measure(tmp_path, with_tsfresh=True)["series"] == 8
    assert growth.measure(growth.jobs, 80).index[-1] == "dashboard"
