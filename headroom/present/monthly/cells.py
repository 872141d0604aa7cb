"""How the monthly page writes a number."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from headroom.present.wording import amount, percent

UNKNOWN = "unknown"
# In a table, where the word would not fit.
DASH = "\N{EN DASH}"


class Cell(NamedTuple):
    """A text, with the column of `usage` and the exact value that it shows, if there is one."""

    text: str
    column: str = ""
    value: float = np.nan


def number(row: pd.Series, column: str, unknown: str = DASH) -> Cell:
    value = row[column]
    return Cell(unknown if pd.isna(value) else amount(value), column, float(value))


def short(row: pd.Series, column: str) -> Cell:
    """Millions as such, so that a large site's table still fits the sheet."""
    cell = number(row, column)
    return cell._replace(text=f"{cell.value / 1e6:,.1f}M") if cell.value >= 1e6 else cell


def share(part: float, whole: float = 1) -> str:
    return percent(part / whole) if pd.notna(part) and whole > 0 else DASH


def change(now: float, before: float) -> str:
    if pd.isna(now) or pd.isna(before) or now == before == 0:
        return DASH
    if before == 0:
        return "new"
    steps = round(100 * (now / before - 1))
    return f"{steps:+,}%".replace("-", "\N{MINUS SIGN}") if steps else "0%"


def wait(seconds: float) -> str:
    if pd.isna(seconds):
        return DASH
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{amount(seconds / 3600)} h"
