"""Refuses features of a row that were computed from that row's target."""

import re
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
import pandas as pd

from headroom.io.errors import InputError
from headroom.schema.derived import ratio_parts

RUNTIMES = ("runtime_s", "elapsed_s")
_ALLOCATED = ("cores", "threads", "nodes", "gpus")
_FROM_RUNTIME = re.compile(
    r"(?i)_per_s(ec(ond)?)?$|/s\b|throughput|bandwidth|energy|power|_[jw]$|_hours$|^[gmt]flops$"
    r"|runtime|elapsed|^total_cpu_s$|^cpu_efficiency$"
    r"|^(task|cpu)-clock|^(duration|user|system)_time|^(user|sys)_s$"  # perf's times
)
_FROM_POWER = re.compile(r"(?i)energy|power|pwr_")
_CYCLES = re.compile(r"(?i)cycle|clk|clocks_unhalted|slots|(^|_)(ipc|cpi)$")


def _stem(column: str) -> str:
    return re.sub(r"_(mean|max|std)$", "", column)


def _proportional(a: np.ndarray, b: np.ndarray) -> bool:
    """Whether two columns that really vary differ only by a factor, to within rounding."""
    both = (np.minimum(a, b) >= 1e-300) & (np.maximum(a, b) <= 1e300)
    if both.sum() < 8:
        return False
    log_a, log_b = np.log(a[both]), np.log(b[both])
    return bool((log_a - log_b).std() < 1e-3 * log_a.std())


@np.errstate(all="ignore")
def _cause(
    column: Callable[[str], np.ndarray], numeric: Sequence[str], target: str, feature: str
) -> str | None:
    if _stem(feature) == _stem(target):
        return "is the target, or another summary of it"
    if target in RUNTIMES and _FROM_RUNTIME.search(feature):
        return "is a rate, a time or an energy, which is computed from the runtime"
    if feature.startswith(f"{target}_per_") or target in ratio_parts(feature):
        return "is a rate or a ratio that is computed from the target"
    if _FROM_POWER.search(target) and _FROM_POWER.search(feature):
        return "is the same measurement as the target"
    values, truth = column(feature), column(target)
    if _proportional(truth, values) or _proportional(truth, 1 / values):
        return "is the target or its inverse in another unit"
    if target in RUNTIMES:
        for other in (name for name in numeric if name not in (feature, target)):
            is_rate = _FROM_RUNTIME.search(other)
            if not is_rate and _proportional(truth, column(other) / values):
                return f"is {other} over the runtime"
            # Cycles are that too, and make the task circular instead.
            charged = other in _ALLOCATED and not _CYCLES.search(feature)
            if charged and _proportional(truth, values / column(other)):
                return f"is the runtime times {other}"
    return None


def usable(
    table: pd.DataFrame, target: str, features: Sequence[str], location: str, strict: bool
) -> list[str]:
    """The features that do not come from the target. With `strict`, any other is an error."""
    column = cache(lambda name: table[name].to_numpy(float, na_value=np.nan))
    numeric = sorted(table.select_dtypes("number"))
    causes = {feature: _cause(column, numeric, target, feature) for feature in features}
    for feature, cause in causes.items():
        if cause and strict:
            raise InputError(
                location,
                f"the feature {feature} {cause}",
                "Remove it, or give the task a `reference` so that it comes from another run",
            )
    return [feature for feature, cause in causes.items() if cause is None]


def is_circular(target: str, columns: Sequence[str]) -> bool:
    """Cycles give a runtime away, so predicting one from the other needs the run itself."""
    return target in RUNTIMES and any(_CYCLES.search(column) for column in columns)
