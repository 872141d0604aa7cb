"""How the paper writes numbers, methods and tasks."""

import re
from typing import Any

import numpy as np
import pandas as pd

from headroom.present.rows import first_row
from headroom.present.wording import model_name, percent
from headroom.stats.digits import quoted

UNKNOWN = "\N{EN DASH}"
RUNGS = {"axes": "no measurements", "full": "all measurements"}
DECIMALS = {"median": ".3f", "p90": ".2f"}
ROLES = {"development": "development task", "confirmation": "confirmation task"}


def number(value: Any, form: str = ",.0f") -> str:
    return UNKNOWN if pd.isna(value) else format(value, form)


def share(value: Any, digits: int = 0) -> str:
    return UNKNOWN if pd.isna(value) else percent(value, digits)


def text(value: Any) -> str:
    return UNKNOWN if pd.isna(value) else str(value)


def change(value: Any) -> str:
    """With its sign and two digits, so that no change is rounded to 0."""
    if pd.isna(value):
        return UNKNOWN
    if value == 0:
        return "0"
    if abs(value) < 1e-4:
        return f"{value:+.0e}".replace("e-0", "e-")
    return f"{value:+.{max(0, 1 - int(np.floor(np.log10(abs(float(f'{value:.2g}'))))))}f}"


def interval(test: Any) -> str:
    return UNKNOWN if pd.isna(test.ci_low) else f"{change(test.ci_low)} to {change(test.ci_high)}"


def holm_p(test: Any) -> str:
    """A p under 0.05 is never rounded up to it."""
    if pd.isna(p := test.p_holm):
        return UNKNOWN
    return "<0.001" if p < 0.001 else "0.049" if 0.049 < p < 0.05 else f"{p:.2g}"


def error(row: Any, statistic: str = "median") -> float:
    """The error factor, or for a share the absolute error."""
    factor = getattr(row, f"{statistic}_error_factor")
    return getattr(row, f"{statistic}_abs_error") if pd.isna(factor) else factor


def quoted_error(row: Any, precision: pd.DataFrame, statistic: str = "median") -> str:
    """A row of accuracy as text quotes it: of a model with several seeds, its stable digits."""
    own = {name: getattr(row, name) for name in ("dataset", "task", "model")}
    if not (seeds := first_row(precision, statistic=statistic, **own)):
        return number(error(row, statistic), DECIMALS[statistic])
    if seeds.rung == row.rung:
        return quoted(seeds)
    return number(error(row, statistic), f".{max(1, seeds.digits)}f")


def measure(task: Any) -> str:
    return "absolute error" if task.is_share else "error factor"


def rung_name(model: str, rung: str) -> str:
    if model == "constant":
        return model_name(model)
    return RUNGS.get(rung, f"up to {rung.replace('_', ' ')}")


def measurements(rung: str) -> str:
    return RUNGS.get(rung, f"the measurements up to “{rung.replace('_', ' ')}”")


def method_name(model: str, rung: str) -> str:
    return model_name(model) + f" with {measurements(rung)}" * (rung != "full")


def training_set(axis: str, level: float) -> str:
    """A point of a learning curve."""
    if axis == "density":
        return f"{level:.0%} of each application's rows"
    return f"{level:.0f} application{'s' * (level != 1)}"


def marks(task: Any) -> list[str]:
    """What a reader must know before trusting a task's numbers."""
    flags = {
        "synthetic": task.synthetic,
        "circular": task.circular,
        "simulated counts": task.simulated,
    }
    role = [ROLES[task.role]] if task.role in ROLES else []
    return [*role, *(mark for mark, flag in flags.items() if pd.notna(flag) and flag)]


def key(*parts: object) -> str:
    """The name of a row, both in an address and in TeX. Other characters become their codes."""
    return "/".join(
        re.sub(r"[^\w.=-]", lambda c: f"+{ord(c[0]):x}+", str(p), flags=re.A) for p in parts
    )
