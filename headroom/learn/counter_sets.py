"""Which runs, of which counter sets, a task's measurements come from."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import pandas as pd
from scipy.optimize import LinearConstraint, milp

from headroom.learn.reference import PREFIX, measurement, suffixes
from headroom.learn.task import Problem
from headroom.schema.derived import ratio_parts
from headroom.schema.parallelism import is_parallel


def profiled(problem: Problem, axes: Sequence[str], own: bool = False) -> pd.DataFrame:
    """For each row, the configuration that is measured: its reference, or the row itself."""
    context, prefix = problem.rows.context, PREFIX if problem.task.reference and not own else ""
    keys = [name for name in ("machine", *axes) if name in context]
    return context[["application"]].assign(**{name: context[prefix + name] for name in keys})


def to_run(problem: Problem, axes: Sequence[str], own: bool) -> pd.DataFrame:
    """The scored configurations if `own`, else all the reference runs that they need."""
    context, wanted = problem.rows.context[problem.test], profiled(problem, axes, own)[problem.test]
    runs = [
        wanted.assign(**{name: context[PREFIX + name + end] for name in wanted.columns[1:]})
        for end in ([] if own else suffixes(problem.task))
    ]
    return pd.concat([wanted, *runs]).drop_duplicates()


def _cores(runs: pd.DataFrame) -> pd.Series:
    """Each run's cores, else its ranks times their threads. Nodes and GPUs do not tell them."""
    given = runs.select_dtypes("number").rename(
        columns=lambda n: n.lower() if is_parallel(n) else n
    )
    given = given.reindex(columns=["cores", "ranks", "threads", "nodes"])
    ranks = given["ranks"].fillna(given["nodes"].where(given["threads"].notna()))
    return given["cores"].fillna(
        pd.concat([ranks, given["threads"]], axis=1).prod(axis=1, min_count=1)
    )


def counts_behind(feature: str, problem: Problem, executions: pd.DataFrame) -> list[str]:
    """The counts that a feature needs; none if it needs no run.

    The executions lack a count that was joined from the events of several sets.
    """
    name = measurement(feature) if problem.task.reference else feature
    if not feature or feature.partition("=")[0] in problem.rows.context:
        return []
    return [name] if name in executions else list(ratio_parts(name))


@cache
def fewest_sets(has: tuple[tuple[bool, ...], ...]) -> tuple[int, ...]:
    """The fewest sets that give every count that any gives; the earlier ones in a tie.

    `has` has a row for each set and a column for each count.
    """
    matrix = np.array(has, float).T
    matrix = matrix[matrix.any(axis=1)]
    if not len(matrix):
        return ()
    cost = 1 + np.arange(len(has)) / len(has) ** 2
    best = milp(
        cost, integrality=1, constraints=LinearConstraint(matrix, lb=1), options={"mip_rel_gap": 0}
    )
    return tuple(np.flatnonzero(best.x > 0.5))


def runs_needed(
    wanted: pd.DataFrame, counts: Sequence[str], executions: pd.DataFrame
) -> pd.DataFrame:
    """One run of each set that the `wanted` configurations need for `counts`.

    A row has the configuration, `counter_set`, `seconds`, `core_seconds`, and `complete`: whether
    the configuration has all the counts. `runtime_s` among them takes a timed run.
    """
    keys, counts = list(wanted), list(dict.fromkeys(counts))
    runs = executions.merge(wanted.drop_duplicates(), on=keys)
    has = runs.reindex(columns=counts).notna()
    if "runtime_s" in has:
        has["runtime_s"] = runs["timed"]
    cores = _cores(runs)
    by = [runs[name] for name in (*keys, "counter_set")]
    cost = pd.DataFrame({"seconds": runs["runtime_s"], "core_seconds": runs["runtime_s"] * cores})
    cost, has = cost.groupby(by).median(), has.groupby(by).any()
    available, chosen, complete = has.to_numpy(bool), [], []
    for positions in has.groupby(level=keys).indices.values():
        sets = fewest_sets(tuple(map(tuple, available[positions])))
        chosen += list(positions[list(sets)])
        complete += [available[positions].any(axis=0).all()] * len(sets)
    return cost.iloc[chosen].assign(complete=complete).reset_index()
