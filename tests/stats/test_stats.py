from itertools import combinations_with_replacement, product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.multitest import multipletests
from support import CASES, case

from headroom.stats import hodges_lehmann
from headroom.stats.compare import Pairing, compare, holm
from headroom.stats.ranks import mid_ranks, rank_correlation
from headroom.stats.wilcoxon import signed_rank

tied = st.lists(st.integers(-4, 4), min_size=1, max_size=10).map(lambda x: np.array(x) / 10)


def walsh_median(values):
    return np.median(
        [(a + b) / 2 for a, b in combinations_with_replacement(values[values != 0], 2)]
    )


def pairing(differences, applications=None, rung="full", family="f"):
    differences = np.asarray(differences, float)
    applications = np.arange(len(differences)) if applications is None else applications
    labels = ("t", family, "m", rung, "constant", "full")
    return Pairing(labels, 2 + differences, np.full(len(differences), 2.0), applications)


def median_tests(table, unit="application"):
    return table[(table["unit"] == unit) & (table["statistic"] == "median")]


@given(tied)
def test_exact_p_equals_enumeration_of_sign_patterns(differences):
    nonzero = differences[differences != 0]
    ranks = stats.rankdata(np.abs(nonzero))
    observed = abs(ranks @ np.sign(nonzero))
    extreme = [abs(ranks @ signs) >= observed for signs in product((-1, 1), repeat=len(ranks))]
    assert signed_rank(differences).p == pytest.approx(np.mean(extreme))


def test_above_fifty_pairs_p_is_normal_with_tie_correction():
    differences = np.random.default_rng(0).integers(-5, 8, 300).astype(float)
    expected = stats.wilcoxon(differences, method="approx", correction=False).pvalue
    assert signed_rank(differences).p == pytest.approx(expected, rel=1e-9)


def test_the_case_with_ties():
    pairs, expected = pd.read_csv(CASES / "signed-rank-ties/pairs.csv"), case("signed-rank-ties")
    differences = (pairs["model_error"] - pairs["baseline_error"]).to_numpy(float)
    for sign in (1, -1):
        test = median_tests(compare([pairing(sign * differences)])).iloc[0]
        assert test["p"] == expected["expected"]["p_two_sided"]
        assert test["hodges_lehmann"] == sign * expected["expected"]["hodges_lehmann"]
        assert test["rank_biserial"] == pytest.approx(sign * (4 - 51) / 55)
        assert test["verdict"] == ("better" if sign == 1 else "worse")


@given(tied.filter(np.any))
def test_hodges_lehmann_is_the_median_walsh_average(differences):
    assert hodges_lehmann.estimate(differences) == pytest.approx(
        walsh_median(differences), abs=1e-12
    )


def test_the_interval_equals_a_plain_bootstrap_of_whole_clusters():
    rng = np.random.default_rng(1)
    clusters = rng.integers(0, 6, 25)
    differences = rng.normal(size=6)[clusters] + rng.normal(0, 0.3, 25)
    draws = np.random.default_rng(7).multinomial(6, np.full(6, 1 / 6), hodges_lehmann.RESAMPLES)
    estimates = [walsh_median(np.repeat(differences, draw[clusters])) for draw in draws]
    expected = np.quantile(estimates, [0.025, 0.975])
    assert hodges_lehmann.interval(differences, clusters, 7) == pytest.approx(expected, abs=0.02)


def test_the_verdict_comes_from_applications_however_strong_the_rows():
    effects = np.array([-0.5, -0.4, -0.45, -0.3, -0.35, 0.2, 0.25, 0.6, -0.1])
    applications = np.repeat(np.arange(9), 70)
    noise = np.random.default_rng(0).normal(0, 0.01, 630)
    table = compare([pairing(effects[applications] + noise, applications)])
    assert median_tests(table, "row")["p"].item() < 1e-9
    assert median_tests(table)["p"].item() > 0.3
    assert set(table["verdict"]) == {"unclear"}


@given(tied)
def test_ranks_equal_scipys(values):
    assert np.array_equal(mid_ranks(values), stats.rankdata(values))


@pytest.mark.filterwarnings("ignore:An input array is constant")
@given(tied)
def test_the_rank_correlation_equals_scipys(values):
    other = np.random.default_rng(0).integers(3, size=len(values))
    expected = stats.spearmanr(values, other).statistic
    assert np.array_equal(rank_correlation(values, other), expected, equal_nan=True)


@pytest.mark.parametrize("count", [1, 2, 9])
def test_holm_equals_that_of_statsmodels(count):
    p = np.random.default_rng(count).choice([0.001, 0.004, 0.011, 0.3, 1.0], count)
    assert np.array_equal(holm(pd.Series(p)), multipletests(p, method="holm")[1])


def test_holm_runs_within_a_family_and_can_rule_out_a_verdict():
    wins = -np.arange(1, 7) / 10
    table = median_tests(
        compare([pairing(wins, rung="a"), pairing(wins), pairing(wins, family="g")])
    )
    assert list(table["p"]) == [2 / 64] * 3
    assert list(table["p_holm"]) == list(table["min_attainable_p_holm"]) == [4 / 64, 4 / 64, 2 / 64]
    assert list(table["verdict"]) == ["untestable", "untestable", "better"]


def test_equal_methods_give_p_one_even_through_rounding_noise():
    test = median_tests(compare([pairing([-4e-16] * 12)])).iloc[0]
    assert (test["n"], test["p"], test["verdict"]) == (0, 1, "unclear")
    assert np.isnan(test["hodges_lehmann"])


def test_the_tail_is_tested_on_each_applications_p90():
    applications = np.repeat(np.arange(8), 10)
    baseline = np.tile([1.1] * 8 + [3, 3], 8)
    table = compare([Pairing(pairing([0]).labels, np.full(80, 1.1), baseline, applications)])
    verdicts = table[table["unit"] == "application"].set_index("statistic")["verdict"]
    assert verdicts.to_dict() == {"median": "unclear", "p90": "better"}


@pytest.mark.parametrize(("seed", "decimals"), [(0, 1), (1, 2), (2, 9), (3, 9)])
def test_counting_by_blocks_gives_the_interval_of_all_walsh_averages(seed, decimals, monkeypatch):
    monkeypatch.setattr(hodges_lehmann, "RESAMPLES", 41)
    rng = np.random.default_rng(seed)
    values, clusters = rng.normal(5, 1, 601).round(decimals), rng.integers(50, size=601)

    def middle_averages(sample):
        averages = np.sort((np.add.outer(sample, sample) / 2)[np.triu_indices(len(sample))])
        return averages[(len(averages) - 1) // 2], averages[len(averages) // 2]

    draws = np.random.default_rng(7).multinomial(50, np.full(50, 1 / 50), 41)
    lower, upper = np.sort([middle_averages(values.repeat(d[clusters])) for d in draws], axis=0).T
    assert hodges_lehmann.estimate(values) == pytest.approx(np.mean(middle_averages(values)), 1e-12)
    assert hodges_lehmann.interval(values, clusters, 7) == pytest.approx(
        (lower[1], upper[-2]), 1e-12
    )
