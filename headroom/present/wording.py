"""Sentences that follow from the numbers."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from headroom.schema.words import SYNTHETIC, plural
from headroom.stats.verdicts import within_margin

NO_CAUSE = "This describes the model, and proves no cause."
SEE_GAPS = "tables/gaps.csv names the fields to export."
EXTRA_GAP = "gap beyond that of shuffled GPUs"
METRIC_NAMES = {
    "gpu_util": "utilisation",
    "gpu_mem_util": "memory use",
    "gr_engine_active": "engine activity",
    "sm_active": "SM activity",
    "sm_occupancy": "SM occupancy",
    "dram_active": "DRAM activity",
}
MODEL_NAMES = {
    "constant": "the constant",
    "random_forest": "the random forest",
    "gradient_boosting": "gradient boosting",
    "ridge": "ridge regression",
    "rule_of_thumb": "the rule of thumb",
    "amdahl": "Amdahl's law",
    "corrected_amdahl": "the corrected Amdahl fit",
    "roofline": "the roofline model",
    "hybrid": "the hybrid model",
    "cross_machine": "the cross-machine model",
    "mlp": "the MLP",
    "mlp_plr": "the MLP with embeddings",
    "realmlp": "RealMLP",
    "deep_ensemble": "the deep ensemble",
    "selected": "the automatically selected model",
}
# A test's `outcome`, for one subject and for several.
VERBS = {
    "better": ("beats", "beat"),
    "worse": ("does worse than", "do worse than"),
    "equivalent": ("shows no practical difference from", "show no practical difference from"),
    "tied": ("ties with", "tie with"),
    "unclear": (
        "is not shown to be better or worse than",
        "are not shown to be better or worse than",
    ),
    "untestable": ("cannot be tested against", "cannot be tested against"),
}


def marked(caption: str, synthetic: bool) -> str:
    return f"{SYNTHETIC} {caption}" if synthetic else caption


def sentence_case(text: str) -> str:
    return text[:1].upper() + text[1:]


def percent(share: float, digits: int = 0) -> str:
    """Never rounds some up to all, or down to none."""
    if pd.isna(share):
        return "an unknown share"
    step = 10.0 ** -(digits + 2)
    if 0 < round(share, 12) < step / 2:
        return f"under {step:.{digits}%}"
    if 1 - step / 2 <= round(share, 12) < 1:
        return f"over {1 - step:.{digits}%}"
    return f"{share:.{digits}%}"


def exact_percent(share: float) -> str:
    """A setting, such as a threshold, with all its digits."""
    return f"{100 * share:g}%"


def p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.2g}"


def holm(test: Any) -> str:
    """The test's p in brackets, if it has one that means anything."""
    return "" if test.verdict == "untestable" else f" (Holm {p_value(test.p_holm)})"


def model_name(model: str) -> str:
    return MODEL_NAMES.get(model, f"the model {model}")


def task_title(task: Any) -> str:
    """Of a row of tasks.csv. Results of a release without titles have only the name."""
    title = getattr(task, "title", None)
    return title if isinstance(title, str) else task.task


def outcome(test: Any, margin: float = 0.0) -> str:
    """The verdict, but that of an unclear test which leaves nothing open is `equivalent`, if its
    interval lies inside the margin, or `tied`, if no application differs."""
    if test.verdict != "unclear":
        return test.verdict
    return "equivalent" if within_margin(test, margin) else "unclear" if test.n else "tied"


def signed(change: float) -> str:
    """To two decimals, or to one digit where that would hide it."""
    return f"{change:+.2f}" if abs(change) >= 0.095 else f"{change:+.1g}" if change else "0"


def effect(test: Any, margin: float = 0.0, of: str = "change of error") -> str:
    """The Hodges-Lehmann estimate and its interval, which Holm's correction does not widen."""
    text = f"{of} {signed(test.hodges_lehmann)}"
    if pd.isna(test.ci_low):
        return f"{text}, too few applications for an interval"
    disagrees = test.verdict == "unclear" and (test.ci_low > 0 or test.ci_high < 0)
    text += f", {'uncorrected ' if disagrees else ''}95% interval"
    text += f" {signed(test.ci_low)} to {signed(test.ci_high)}"
    return f"{text}, inside the margin of {margin:g}" if within_margin(test, margin) else text


def conclusion(
    test: Any, subject: str, baseline: str, applications: int, margin: float = 0.0
) -> str:
    """One comparison in words. Without the task's `margin`, no unclear test is settled."""
    claim = f"{subject} {VERBS[outcome(test, margin)][0]} {baseline}"
    of_all = plural(applications, "application")
    if test.verdict == "untestable":
        too_few = f"{of_all} {is_or_are(applications)} too few"
        return f"{claim}: {too_few} for any result to reach significance."
    if not test.n:
        return f"{claim}: none of {of_all} differs."
    improve = f"{amount(test.improved)} of {of_all} improve"
    return f"{claim} ({effect(test, margin)}; {improve}, Holm {p_value(test.p_holm)})."


def amount(value: float) -> str:
    """A quantity to the unit, or to two digits where it is small."""
    if pd.isna(value):
        return "an unknown number of"
    if abs(value) >= 10:
        return f"{value:,.0f}"
    return np.format_float_positional(value, 2, fractional=False, trim="-")


def covered_days(days: float) -> str:
    """To a tenth, and never rounded up to a whole day or down to none."""
    return "under 0.1" if 0 < days < 0.1 else f"{np.floor(round(10 * days, 6)) / 10:g}"


def is_or_are(count: float) -> str:
    return "is" if count == 1 else "are"


def priced(rung: Any) -> tuple[float, float, str]:
    """A row of price.csv: its cost, that of running what it predicts, and their unit."""
    if pd.isna(rung.direct_core_hours):
        return rung.hours * 3600, rung.direct_hours * 3600, "seconds"
    return rung.core_hours, rung.direct_core_hours, "core-hours"


def listed(names: Iterable[str], most: int | None = None) -> str:
    """Each name once, as `a, b and c`, or as `a, b and 7 more` if they are over `most`."""
    distinct = list(dict.fromkeys(names))
    if most and len(distinct) > most:
        distinct[most - 1 :] = [f"{len(distinct) - most + 1:,} more"]
    *others, last = distinct
    return f"{', '.join(others)} and {last}" if others else last
