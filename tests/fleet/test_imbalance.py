from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from support import CASES, MIDNIGHT, case, fleet, job, series

from headroom.fleet import imbalance, summaries
from headroom.fleet.jobs import final_imbalance
from headroom.fleet.weights import centred_ranks, quantiles, rank_correlation
from headroom.schema.metrics import IMBALANCE
from headroom.settings.fleet import Waste
from headroom.stats import hodges_lehmann


def measures(tmp_path, *samples, **settings):
    result = fleet(tmp_path, [job("1", **settings)], list(samples))
    return result.imbalance.iloc[0], result.jobs.iloc[0]


def test_a_worked_example(tmp_path):
    row, _ = measures(
        tmp_path,
        series("n1", 0, step=30, gpu_util=[0.2, 0.4, 0.6, 0.8]),
        series("n1", 1, step=30, gpu_util=[0.0] * 4),
        series("n2", 0, step=30, gpu_util=[1.0] * 4),
        series("n2", 1, step=30, gpu_util=[0.8] * 4),
        node_list="n[1-2]",
        gpus=4,
    )
    cv = np.sqrt(0.05) / 0.5  # The idle GPU is left out, and two are constant.
    expected = {"cv": cv / 3, "trend": 0.2, "mac": 0.2 / 3, "temporal": (cv + 0.8) / 9}
    expected |= {"intra_range": (1 + 0.2) / 2, "intra_variance": (0.25 + 0.04) / 2, "intra": 0.3725}
    expected |= {"inter_range": 0.65 / 0.9, "inter_variance": 0.65**2}
    expected |= {"inter": (0.65 / 0.9 + 0.65**2) / 2, "temporal_peak": 1 - 0.5 / 0.8}
    expected["spatial_window"] = ((1 - 2.1 / 4) + (1 - 2.5 / 4)) / 2
    assert row[list(IMBALANCE)].to_dict() == pytest.approx(expected)


def test_one_gpu_is_not_balanced_and_an_idle_job_is_not_imbalanced(tmp_path):
    row, _ = measures(tmp_path, series(gpu_util=[0.1, 0.9]))
    assert row[list(IMBALANCE)].isna().all()
    idle = [series(gpu=0, gpu_util=[0.0] * 60), series(gpu=1, gpu_util=[0.005] * 60)]
    row, summary = measures(tmp_path, *idle, gpus=2)
    assert row[list(IMBALANCE)].isna().all()
    assert (summary["idle_gpus"], summary["idle_gpu_hours"]) == (2, pytest.approx(1 / 3))


def test_the_case_of_uneven_sampling(tmp_path):
    settings, expected = (case("uneven-sampling")[part] for part in ("settings", "expected"))
    span = [settings[f"job_{edge}_epoch"] - MIDNIGHT for edge in ("start", "end")]
    result = fleet(tmp_path, [job("1", *span, "heron01")], CASES / "uneven-sampling/prom.json")
    row, features = result.imbalance.iloc[0], result.features.iloc[0]
    assert (row["trend"], row["mac"]) == pytest.approx((expected["trend"], expected["mac"]))
    assert (row["interval_s"], result.jobs["coverage"].item()) == (60, expected["coverage"])
    assert features['gpu_util__linear_trend__attr_"slope"'] == pytest.approx(0.25)
    assert features["gpu_util__mean_abs_change"] == pytest.approx(0.225)


def test_the_case_of_idling_after_a_burst(tmp_path):
    settings, expected = (case("idle-after-a-burst")[part] for part in ("settings", "expected"))
    span = [settings[f"job_{edge}_epoch"] - MIDNIGHT for edge in ("start", "end")]
    jobs = [job(job_id, *span, "heron01") for job_id in expected]
    result = fleet(tmp_path, jobs, CASES / "idle-after-a-burst/prom.json")
    for job_id, values in expected.items():
        assert result.by_id.loc[job_id, list(values)].to_dict() == pytest.approx(values)
    assert summaries.idle(result.jobs, Waste())["gpu_hours_lost"].tolist() == [0, 4, 4]


@pytest.mark.parametrize("seed", range(4))
def test_idle_stretches_equal_a_count_of_samples(tmp_path, seed):
    busy = np.random.default_rng(seed).random((3, 60)) < 0.12
    samples = [series(gpu=gpu, gpu_util=row * 0.9) for gpu, row in enumerate(busy)]
    _, row = measures(tmp_path, *samples, gpus=3)
    runs = "".join("x" if any_busy else "i" for any_busy in busy.any(axis=0)).split("x")
    assert (row["longest_idle_s"], row["idle_tail_s"]) == (
        10 * max(map(len, runs)),
        10 * len(runs[-1]),
    )


@pytest.mark.parametrize(
    ("values", "gpus", "longest", "tail"),
    [
        ([1] * 10 + [0] * 20, 1, 200, np.nan),  # The samples stop before the job does.
        ([1] * 10 + [0] * 20 + [np.nan] + [0] * 29, 1, 500, 500),  # One blank does not end it.
        ([1] * 10 + [0] * 25 + [np.nan] * 15 + [0] * 10, 1, 250, 100),  # A long gap does.
        ([1] * 10 + [0] * 50, 2, np.nan, np.nan),  # Its other GPU is not measured.
    ],
)
def test_time_without_samples_is_not_idle(tmp_path, values, gpus, longest, tail):
    _, row = measures(tmp_path, series(gpu_util=values, job_id="1"), gpus=gpus)
    np.testing.assert_equal([row["longest_idle_s"], row["idle_tail_s"]], [longest, tail])


def test_intervals_are_not_pooled_but_jitter_is(tmp_path):
    for node, step in {"a": 10, "b": 10.02, "c": 30}.items():
        series(node, step=step, gpu_util=[0.2, 0.4, 0.9]).to_csv(
            tmp_path / f"t-{node}.csv", index=False
        )
    result = fleet(tmp_path, [job(n, node_list=n) for n in "abc"], tmp_path / "t-*.csv")
    summary = imbalance.summary(imbalance.by_job(result.imbalance, result.jobs))
    rows = summary.query("measure == 'temporal' and weighting == 'jobs'")
    assert rows[["interval_s", "jobs"]].to_numpy().tolist() == [[10, 2], [30, 1]]


def test_a_job_with_samples_of_gpus_that_it_did_not_hold_is_in_no_imbalance_result(tmp_path):
    samples = [
        series(f"{name}{node}", gpu, gpu_util=[0.2 + gpu / 2] * 5, job_id=name)
        for name, node, gpu in product("ab", (1, 2), (0, 1))
    ]
    jobs = [job("a", node_list="a[1-2]", gpus=4), job("b", node_list="b[1-2]", gpus=2)]
    result = fleet(tmp_path, jobs, samples)
    assert final_imbalance(result.imbalance, result.jobs)["job_id"].tolist() == ["a"]
    assert len(imbalance.by_job(result.imbalance, result.jobs)) == 1
    assert set(imbalance.shuffle_tests(result.features, result.jobs)["jobs"]) == {1}


def shuffle_verdicts(seed, means, jobs=600):
    """`means` gives each job's GPUs, as two nodes of four."""
    rng, names = np.random.default_rng(seed), np.arange(jobs).astype(str)
    features = pd.DataFrame(
        {"attempt": names.repeat(8), "node": np.tile(np.repeat(["a", "b"], 4), jobs)}
    ).assign(gpu=np.tile(range(4), 2 * jobs), gpu_util__mean=means(rng, (jobs, 2, 4)).ravel())
    table = pd.DataFrame({"attempt": names, "family": np.arange(jobs) % 20}).assign(
        gpus=8, gpus_seen=8, elapsed_s=3600, gpu_hours=8, node_hours=2, gpu_util_coverage=1
    )
    return imbalance.shuffle_tests(features, table)


def test_identically_distributed_gpus_are_unclear_though_intra_exceeds_inter(monkeypatch):
    monkeypatch.setattr(hodges_lehmann, "interval", lambda *_: (0, 0))  # Slow, and in no verdict.
    tests = pd.concat(shuffle_verdicts(seed, lambda r, s: r.beta(5, 2, s)) for seed in range(12))
    assert (tests["observed_gap"] > 0.1).all()
    assert (tests["verdict"] == "unclear").mean() > 0.8  # One in twenty is significant by design.
    assert set(tests.iloc[:2]["verdict"]) == {"unclear"}


@pytest.mark.parametrize(
    ("planted", "words"),
    [([[0.4, 0, 0, 0]] * 2, "within nodes"), ([[0.4] * 4, [0] * 4], "between")],
)
def test_planted_imbalance_is_found_where_it_is(planted, words):
    tests = shuffle_verdicts(0, lambda rng, shape: rng.uniform(0.3, 0.4, shape) + planted)
    assert tests["finding"].str.contains(words).all()


@given(st.lists(st.tuples(*[st.integers(1, 5)] * 3), min_size=3, max_size=12))
def test_weights_act_like_repeated_jobs(rows):
    x, y, weights = np.array(rows).T
    assert quantiles(x, weights, [0.5]) == np.median(x.repeat(weights))
    found = rank_correlation(centred_ranks(x, weights), centred_ranks(y, weights), weights)
    if min(len(set(x)), len(set(y))) > 1:
        expected = stats.spearmanr(x.repeat(weights), y.repeat(weights)).statistic
        assert found == pytest.approx(expected, abs=1e-12)
    else:
        assert np.isnan(found)


def test_the_headline_counts_jobs_and_node_hours_among_those_measured(tmp_path):
    jobs = [
        job("1", end=3600, gpu_util_mean=0.5, gpu_util_max=0.75, gpu_mem_util_max=0.15),
        job("2", end=3 * 3600, gpu_util_mean=0.5, gpu_util_max=0.74, gpu_mem_util_max=0.16),
        job("3", end=4 * 3600),
        job("4", end=9 * 3600, gpus=0),
    ]
    jobs = [row | {"node_list": row["job_id"]} for row in jobs]
    table = summaries.utilisation(fleet(tmp_path, jobs).jobs, Waste())
    columns = ["share_of_jobs", "share_of_node_hours", "allocation_share"]
    assert table[columns].to_numpy().tolist() == [[0.5, 0.25, 0.5]] * 2
