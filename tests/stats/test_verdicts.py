"""The interval by application, and the error rates of the verdicts, in seeded simulations."""

from itertools import combinations_with_replacement
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from headroom.stats import hodges_lehmann
from headroom.stats.compare import Pairing, compare
from headroom.stats.hodges_lehmann import estimate, inverted_interval
from headroom.stats.verdicts import applications_needed, within_margin
from headroom.stats.wilcoxon import signed_rank


@pytest.mark.parametrize(("n", "critical"), [(6, 0), (9, 5), (10, 8), (20, 52), (30, 137)])
def test_the_ends_are_the_walsh_averages_at_the_tabled_critical_value(n, critical):
    values = np.random.default_rng(n).normal(size=n).round(9)
    averages = sorted((a + b) / 2 for a, b in combinations_with_replacement(values, 2))
    expected = averages[critical], averages[-critical - 1]
    assert inverted_interval(values) == pytest.approx(expected, abs=1e-11)


@given(st.lists(st.integers(-3, 5), min_size=1, max_size=70))
@example([1] * 68 + [-1] * 32)
@example([2] * 8)
def test_the_interval_excludes_zero_exactly_when_p_is_under_five_percent(tenths):
    values = np.array(tenths) / 10
    low, high = inverted_interval(values)
    assert (low > 0 or high < 0) == (signed_rank(values).p < 0.05)
    assert np.isnan(low) == (np.count_nonzero(values) < 6)
    assert not low > high


def test_the_interval_of_nine_applications_covers_95_percent():
    """The exact level is 1 - 20 / 512, or 96.1%."""
    samples = 0.3 + np.random.default_rng(0).standard_t(3, (400, 9))
    covered = [low <= 0.3 <= high for low, high in map(inverted_interval, samples)]
    assert 0.94 <= np.mean(covered) <= 0.985


def test_equal_methods_get_a_verdict_in_at_most_five_percent_of_families(monkeypatch):
    """Rows share their application's luck, which misleads the test by row and not the verdict."""
    monkeypatch.setattr(hodges_lehmann, "interval", lambda *_: (0, 0))
    monkeypatch.setattr(hodges_lehmann, "inverted_interval", lambda *_: (0, 0))
    monkeypatch.setattr(hodges_lehmann, "estimate", lambda *_: 0)
    rng, applications = np.random.default_rng(0), np.repeat(np.arange(12), 15)

    def errors():
        return 2 + rng.normal(0, 0.1, 12)[applications] + rng.normal(0, 0.05, len(applications))

    pairings = [
        Pairing((f"t{task}", "f", "m", rung, "constant", "full"), errors(), constant, applications)
        for task in range(300)
        for constant in [errors()]
        for rung in "abc"
    ]
    tests = compare(pairings, tail=False)
    wrong = tests["verdict"].isin(["better", "worse"]).groupby(tests["task"]).any()
    rows = tests[tests["unit"] == "row"]
    assert 0 < wrong.mean() <= 0.05
    assert (rows["p_holm"] < 0.05).groupby(rows["task"]).any().mean() > 0.5


def summary(values):
    result, (low, high) = signed_rank(values), inverted_interval(values)
    return SimpleNamespace(
        n=result.n,
        rank_biserial=result.rank_biserial,
        hodges_lehmann=estimate(values),
        ci_low=low,
        ci_high=high,
    )


@pytest.mark.parametrize(("effect", "spread"), [(0.04, 0.1), (0, 0.02)])
def test_so_many_applications_settle_a_test_about_four_times_in_five(effect, spread):
    rng = np.random.default_rng(0)
    pilot = summary(rng.normal(effect, spread, 3000))
    pilot.ci_low, pilot.ci_high = np.array([pilot.ci_low, pilot.ci_high]) * np.sqrt(3000 / 10)
    pilot.n = 10
    samples = rng.normal(effect, spread, (100, applications_needed(pilot, 10, 1, 0.01)))
    settled = [signed_rank(s).p < 0.05 or within_margin(summary(s), 0.01) for s in samples]
    assert 0.65 <= np.mean(settled) <= 0.95


def test_a_test_that_leans_neither_way_still_gets_a_number():
    assert applications_needed(summary(np.array([-1.0, 1.0])), 9, 1, 0.01) == 100_000
