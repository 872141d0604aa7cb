"""The text of a table's cells, against Python's formatting and pandas' writer."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from headroom.io import csv
from headroom.io.digits import float_text


def assert_as_python_writes(values):
    wanted = [None if np.isnan(value) else f"{value:.15g}" for value in values]
    assert float_text(np.array(values, float)).to_pylist() == wanted


@given(st.lists(st.floats()))
def test_any_float_has_pythons_text(values):
    assert_as_python_writes(values)


def test_floats_beside_powers_of_ten_and_halfway_between_two_texts():
    rng = np.random.default_rng(0)
    powers = 10.0 ** np.arange(-8, 18)
    beside = (powers.view(int)[:, None] + np.arange(-60, 61)).view(float).ravel()
    digits, exponents = rng.integers(10**14, 10**15, 5000), rng.integers(-22, 2, 5000)
    halfway = np.array([f"{d}5e{e}" for d, e in zip(digits, exponents, strict=True)], float)
    ties = rng.integers(1, 2**20, 5000) / 2.0 ** rng.integers(0, 24, 5000)
    spread = 10 ** rng.uniform(-6, 17, 20_000)
    values = np.concatenate([beside, halfway, np.nextafter(halfway, 0), ties, spread, [0]])
    assert_as_python_writes([*values, *-values])


COLUMNS = {
    "float": [0.1 + 0.2, np.nan, -np.inf],
    "single": np.array([0.1, 1e-7, np.nan], "float32"),
    "whole": [-3, 2**62, 0],
    "flag": [True, False, True],
    "text": pd.array(['a "b"', None, "c,\n\0é"], "str"),
    "empty": pd.array(["", None, " "], "str"),
    "mixed": pd.array([1, True, -(0.1 + 0.2)], object),
    "others": pd.array([None, (1, 2), pd.NaT], object),
    "category": pd.Categorical(["x", None, "y,z"]),
    "whole or unknown": pd.array([-1, None, 2], "Int64"),
    "float or unknown": pd.array([0.1 + 0.2, None, -2], "Float64"),
    "flag, or unknown": pd.array([True, None, False], "boolean"),
    "date": pd.to_datetime(["2026-03-02", None, "2026-03-03"]),
    "": [np.nan] * 3,
}


@pytest.mark.parametrize("names", [list(COLUMNS), ["empty"], ["float"], [""]])
@pytest.mark.parametrize("rows", [0, 3])
def test_a_table_has_the_text_that_pandas_writes(tmp_path, monkeypatch, names, rows):
    monkeypatch.setattr(csv, "CSV_ROWS", 2)
    table = pd.DataFrame(COLUMNS)[names].head(rows)
    csv.write_csv(table, tmp_path / "t.csv")
    wanted = table.to_csv(index=False, float_format="%.15g")
    assert (tmp_path / "t.csv").read_bytes() == wanted.encode()
