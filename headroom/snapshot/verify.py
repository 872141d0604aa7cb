"""Compares a rebuilt table or figure with the published one."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.image import imread

from headroom.io.errors import InputError
from headroom.io.results import read_result
from headroom.schema.tables.comparisons import LATER_FAMILIES

# On one platform the lock gives equal numbers. On another, a last-bit difference can move a tree's
# split or an optimiser's step, so fitted results have a wider tolerance. Text must be equal.
EXACT = {"rtol": 1e-6, "atol": 1e-12}
FITTED = {"rtol": 5e-3, "atol": 2e-3}
# An optimiser's last bits reach single applications' errors, and reorder the ranks of a test.
# There the verdict is what must stay.
OPTIMISED = ("roofline", "hybrid", "selected", "mlp", "deep_ensemble", "realmlp", "mlp_plr")
DETAIL = {"rtol": 0.02, "atol": 0.05}
FROM_RANKS = ("improved", "rank_biserial", "p", "p_holm")
MAX_CHANGED_PIXELS = 0.002


def _tolerance(table: pd.DataFrame, name: str) -> np.ndarray:
    """How far each of a numeric column's published values may move."""
    model = table["model"] if "model" in table else pd.Series("", table.index)
    fitted = (model != "constant") & bool({"task", "variant"} & set(table))
    detail = model.isin(OPTIMISED) & bool({"application", "verdict", "coverage"} & set(table))
    detailed, loose, exact = (
        t["atol"] + t["rtol"] * table[name].abs() for t in (DETAIL, FITTED, EXACT)
    )
    is_count = table[name].dtype.kind == "i"
    return np.select(
        [detail & (name in FROM_RANKS), np.full(len(table), is_count), detail, fitted],
        [np.inf, 0, detailed, loose],
        exact,
    )


def table_differences(rebuilt: pd.DataFrame, published: pd.DataFrame) -> list[str]:
    if missing := [name for name in published if name not in rebuilt]:
        return [f"the columns {', '.join(missing)} are missing"]
    if len(rebuilt) != len(published):
        return [f"it has {len(rebuilt)} rows, not {len(published)}"]
    found = []
    for name in published:
        new, old = rebuilt[name].to_numpy(), published[name].to_numpy()
        same = new == old
        if new.dtype.kind in "if" and old.dtype.kind in "if":
            finite = np.where(np.isfinite(old), old, np.nan)
            same |= np.abs(new - finite) <= _tolerance(published, name)
        for row in np.flatnonzero(~same & ~(pd.isna(new) & pd.isna(old))):
            found.append(f"{name} in line {published.index[row] + 2} is {new[row]}, not {old[row]}")
    return found


def figure_differences(rebuilt: Path, published: Path) -> list[str]:
    new, old = imread(rebuilt), imread(published)
    if new.shape != old.shape:
        return ["it has another size"]
    changed = float((np.abs(new - old).max(axis=2) > 0.25).mean())
    return [f"{changed:.1%} of its pixels differ"] if changed > MAX_CHANGED_PIXELS else []


def verify(rebuilt: Path, published: Path, task: str | None = None) -> str:
    """Says that the two agree, or raises. With `task`, only that task's rows are compared."""
    if rebuilt.suffix == ".png":
        found = figure_differences(rebuilt, published)
    else:
        expected = read_result(published)
        expected = expected if task is None else expected[expected["task"] == task]
        if task is not None and rebuilt.name == "comparisons.csv":
            expected = expected[~expected["family"].astype("str").str.startswith(LATER_FAMILIES)]
        found = table_differences(read_result(rebuilt), expected)
    return agreement(str(rebuilt), published, found)


def agreement(rebuilt: str, published: Path, found: list[str]) -> str:
    """Raises if any difference was found."""
    if found:
        more = f"; and {len(found) - 5} more" if len(found) > 5 else ""
        raise InputError(
            rebuilt,
            f"differs from {published}: {'; '.join(found[:5])}{more}",
            "If the code or config was changed on purpose, run the target `publish`",
        )
    return f"{rebuilt} agrees with the published one"
