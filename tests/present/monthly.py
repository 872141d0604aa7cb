"""Reads the exact values that a monthly page carries."""

import re

import numpy as np
import pandas as pd
import pytest

VALUE = re.compile(r'data-column="(\w+)" data-value="([^"]+)"')


def checked_totals(page, row):
    """The page's totals and its groups of owners, each found equal to that row of `usage`."""
    top = page.partition('id="owners"')[0]
    totals = {name: float(value) for name, value in VALUE.findall(top)}
    assert totals == pytest.approx(row[list(totals)].to_dict(), nan_ok=True)
    groups = re.findall(r'(?s)<tbody data-by="(\w+)">(.*?)</tbody>', page)
    for by, rows in groups:
        cells = pd.DataFrame(VALUE.findall(rows)).astype({1: float}).groupby(0)[1].sum(min_count=1)
        np.testing.assert_allclose(cells, row[cells.index].astype(float), err_msg=by)
    return totals, [by for by, _ in groups]
