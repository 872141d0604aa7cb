"""A test in words. Not significant is no verdict."""

from types import SimpleNamespace

import numpy as np
import pytest

from headroom.io.registry import module_names
from headroom.present.wording import MODEL_NAMES, conclusion, listed, task_title


def said(verdict, low, high, margin=0.01, n=9):
    numbers = {"hodges_lehmann": (low + high) / 2, "ci_low": low, "ci_high": high}
    test = SimpleNamespace(verdict=verdict, n=n, improved=6, p_holm=0.2, **numbers)
    return conclusion(test, "A", "B", 9, margin)


def test_an_unclear_test_gives_its_effect_and_interval_and_no_verdict():
    assert said("unclear", -0.3, 0.02) == (
        "A is not shown to be better or worse than B (change of error -0.14, 95% interval -0.30 "
        "to +0.02; 6 of 9 applications improve, Holm p = 0.2)."
    )
    assert "uncorrected 95% interval -0.30 to -0.02" in said("unclear", -0.3, -0.02)


@pytest.mark.parametrize(
    ("low", "high", "margin", "settled"),
    [
        (-0.004, 0.009, 0.01, True),
        (-0.004, 0.011, 0.01, False),
        (-0.011, 0.004, 0.01, False),
        (-0.004, 0.009, 0.0, False),
        (-0.004, 0.009, np.nan, False),
        (np.nan, np.nan, 0.01, False),
    ],
)
def test_no_practical_difference_needs_the_whole_interval_in_the_margin(low, high, margin, settled):
    assert ("no practical difference" in said("unclear", low, high, margin)) == settled


def test_a_significant_change_inside_the_margin_is_told_as_both():
    text = said("better", -0.004, -0.002)
    assert text.startswith("A beats B")
    assert "inside the margin of 0.01" in text


def test_methods_that_never_differ_are_told_as_tied():
    assert said("unclear", np.nan, np.nan, n=0) == "A ties with B: none of 9 applications differs."


def test_a_long_list_is_cut_and_counts_the_rest():
    assert (listed("abc", 3), listed("abcd", 3)) == ("a, b and c", "a, b and 2 more")


def test_a_task_without_a_title_has_its_name():
    rows = ({"title": "Runtime"}, {"title": np.nan}, {})
    assert [task_title(SimpleNamespace(task="t", **row)) for row in rows] == ["Runtime", "t", "t"]


def test_every_model_has_a_name_in_words():
    assert set(module_names("headroom.learn.models")) <= set(MODEL_NAMES)
