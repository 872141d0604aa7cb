"""What each rung of a ladder costs to collect, beside its error."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from headroom.learn.counter_sets import counts_behind, profiled, runs_needed, to_run
from headroom.learn.reference import PREFIX
from headroom.learn.task import Problem
from headroom.schema.tables.projection import PRICE
from headroom.settings.task import BASELINE, LAST_RUNG


def _runs(
    problem: Problem, counts: Sequence[str], axes: Sequence[str], executions: pd.DataFrame
) -> tuple[pd.DataFrame, float]:
    """The runs that predicting the scored rows takes, anchor included, and the complete share."""
    task = problem.task
    anchor = task.anchor or (PREFIX + problem.target if task.reference else "")
    anchor = "" if problem.is_share else anchor
    # The counts to measure, by whether they are the row's own or its reference's.
    required = {not task.reference: list(counts)}
    own_anchor = not (task.reference and anchor.startswith(PREFIX))
    required.setdefault(own_anchor, []).extend(counts_behind(anchor, problem, executions))

    runs, complete, total = [], 0, 0
    for own, needed in required.items():
        if needed:
            wanted = to_run(problem, axes, own)
            found = runs_needed(wanted, needed, executions)
            sets = found.groupby(list(wanted))["counter_set"].transform("size")
            runs.append(found.assign(own=own, sets=sets))
            complete += runs[-1].drop_duplicates(list(wanted))["complete"].sum()
            total += len(wanted)
    none = pd.DataFrame(columns=["sets", "seconds", "core_seconds", "own"])
    return pd.concat(runs) if runs else none, complete / total if total else np.nan


def rung_prices(problem: Problem, axes: Sequence[str], executions: pd.DataFrame) -> pd.DataFrame:
    """The mean price, for one application, of the constant and of each rung."""
    task = problem.task
    applications = problem.rows.context["application"][problem.test].nunique()

    def hours(runs: pd.DataFrame, column: str) -> float:
        return runs[column].astype(float).sum(skipna=False) / 3600 / applications

    direct = runs_needed(profiled(problem, axes, own=True)[problem.test], ["runtime_s"], executions)
    steps = {(BASELINE, LAST_RUNG): list[str]()}
    if task.ladder_model != BASELINE:
        steps |= {(task.ladder_model, rung): names for rung, names in problem.rungs.items()}
    rows = []
    for (model, rung), features in steps.items():
        counts = [count for name in features for count in counts_behind(name, problem, executions)]
        runs, complete = _runs(problem, counts, axes, executions)
        measures = "itself" if runs["own"].any() else "reference" if len(runs) else "nothing"
        price = (
            {"counter_sets": max(runs["sets"], default=0), "runs": len(runs) / applications}
            | {"hours": hours(runs, "seconds"), "core_hours": hours(runs, "core_seconds")}
            | {"complete": complete}
        )
        if any(count not in executions for count in counts):  # No run is on record as giving it.
            measures = "reference" if task.reference and measures != "itself" else "itself"
            price = dict.fromkeys(price, np.nan)
        rows.append(
            {"task": task.name, "model": model, "rung": rung, "circular": problem.circular}
            | {"measures": measures, "features": len(features), **price}
            | {"direct_hours": hours(direct, "seconds")}
            | {"direct_core_hours": hours(direct, "core_seconds")}
        )
    return pd.DataFrame(rows)


def price_table(
    prices: Sequence[pd.DataFrame], accuracy: pd.DataFrame, comparisons: pd.DataFrame
) -> pd.DataFrame:
    """Every task's prices with its errors and its verdict against the constant."""
    if not prices:
        return pd.DataFrame()
    keys = ["task", "model", "rung"]
    tests = comparisons.query(
        "family == 'rungs_vs_constant' and unit == 'application' and statistic == 'median'"
    )
    table = pd.concat(prices).merge(accuracy, "left", keys)
    table = table.merge(tests[[*keys, "verdict"]].astype("str"), "left", keys)
    return table.sort_values("circular", kind="stable")[PRICE.names]
