"""Picks rows out of the tables of results."""

from typing import Any

import numpy as np
import pandas as pd


def where(table: pd.DataFrame, **values: object) -> pd.DataFrame:
    """The rows that have these values in these columns."""
    chosen = np.ones(len(table), bool)
    for column, value in values.items():
        chosen &= (table[column] == value).to_numpy(bool, na_value=False)
    return table[chosen]


def first_row(table: pd.DataFrame, **values: object) -> Any:
    """The first of those rows as a named tuple, or None."""
    return next(where(table, **values).itertuples(), None)


def by_application(
    tests: pd.DataFrame, statistic: str = "median", **values: object
) -> pd.DataFrame:
    """The tests that give the verdicts."""
    return where(tests, unit="application", statistic=statistic, **values)
