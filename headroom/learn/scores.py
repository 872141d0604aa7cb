"""Accuracy, and which methods are compared with which."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from headroom.learn.models import MODELS
from headroom.schema.tables.tasks import ACCURACY
from headroom.settings.task import BASELINE, FIRST_RUNG, FORMULAS, LAST_RUNG
from headroom.stats.compare import Pairing, compare

Method = tuple[str, str]  # a model and a rung
SELECTED = ("selected", LAST_RUNG)


def accuracy(predictions: pd.DataFrame, is_share: bool, by: Sequence[str] = ()) -> pd.DataFrame:
    """The errors of each method, over all rows or for each value of the columns `by`."""
    keys = [*ACCURACY.names[:3], *by]
    relative = (predictions["predicted"] / predictions["actual"] - 1).abs()
    noise = predictions.get("noise_floor", np.nan)
    groups = predictions.assign(relative=relative, noise=noise).groupby(keys, sort=False)
    kind = "abs_error" if is_share else "error_factor"
    scores = {
        "n": groups.size(),
        f"median_{kind}": groups["error"].median(),
        f"p90_{kind}": groups["error"].quantile(0.9),
        "mape": np.nan if is_share else groups["relative"].mean(),
        "noise_floor": groups["noise"].median(),
        "repeated": groups["noise"].count(),
    }
    return pd.DataFrame(scores).reindex(columns=ACCURACY.names[3:]).reset_index()


def _families(methods: Sequence[Method], first: str) -> Iterator[tuple[str, Method, Method]]:
    """The comparisons, fixed before any result is seen: family, method and baseline."""
    constant = (BASELINE, LAST_RUNG)
    ladder = [method for method in methods if method[0] == first and method != constant]
    for position, method in enumerate(ladder):
        yield "rungs_vs_constant", method, constant
        if position:
            for baseline in dict.fromkeys([(first, FIRST_RUNG), ladder[position - 1]]):
                yield "rungs_vs_rungs", method, baseline
    for method in methods:
        if method[0] not in (BASELINE, first):
            yield "selected" if method == SELECTED else "exploratory", method, constant
        if MODELS[method[0]].is_network and not MODELS[first].is_network:
            yield "networks", method, (first, LAST_RUNG)
    if SELECTED in methods:
        formulas = [(name, LAST_RUNG) for name in FORMULAS if (name, LAST_RUNG) in methods]
        for rival in dict.fromkeys([*ladder[:1], *ladder[-1:], *formulas[:1]]):
            yield "rivals", SELECTED, rival


def comparisons(predictions: pd.DataFrame, first: str, seed: int) -> pd.DataFrame:
    """Every test of one task. `first` is the model that ran on all rungs."""
    methods = dict(list(predictions.groupby(["model", "rung"], sort=False)))
    pairings = [
        Pairing(
            (methods[one]["task"].iloc[0], family, *one, *other),
            methods[one]["error"].to_numpy(),
            methods[other]["error"].to_numpy(),
            methods[one]["group"].to_numpy(),
        )
        for family, one, other in _families(list(methods), first)
    ]
    return compare(pairings, seed)
