"""Paired comparisons, by row and by application, with Holm's correction and a verdict."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from headroom.schema.tables.comparisons import COMPARISONS
from headroom.stats import hodges_lehmann
from headroom.stats.wilcoxon import ALPHA, signed_rank, smallest_p


@dataclass(frozen=True)
class Pairing:
    """Two methods' errors on the same rows; smaller is better.

    `labels` are the task, family, model, rung, baseline model and baseline rung.
    """

    labels: Sequence[str]
    errors: np.ndarray
    baseline_errors: np.ndarray
    applications: np.ndarray


def _differences(pairing: Pairing, tail: bool) -> Iterator[tuple[str, str, pd.Series]]:
    """Each unit and statistic, with its differences indexed by application."""
    errors = pd.Series(pairing.errors, pairing.applications, dtype=float)
    baseline = pd.Series(pairing.baseline_errors, pairing.applications, dtype=float)
    rows = errors - baseline.to_numpy()
    if not np.isfinite(rows).all():
        raise ValueError(f"{pairing.labels} has errors that are not finite")
    yield "row", "median", rows
    yield "application", "median", rows.groupby(level=0).median()
    if tail:
        p90, baseline_p90 = (each.groupby(level=0).quantile(0.9) for each in (errors, baseline))
        yield "application", "p90", p90 - baseline_p90


def _test(differences: pd.Series, unit: str, seed: int) -> dict[str, float]:
    values = differences.to_numpy().round(hodges_lehmann.DECIMALS)
    result = signed_rank(values)
    if unit == "application":
        low, high = hodges_lehmann.inverted_interval(values)
    else:
        applications = pd.factorize(differences.index, sort=True)[0]
        low, high = hodges_lehmann.interval(values, applications, seed)
    return {
        "n": result.n,
        "improved": int((values < 0).sum()),
        "hodges_lehmann": hodges_lehmann.estimate(values),
        "ci_low": low,
        "ci_high": high,
        "rank_biserial": result.rank_biserial,
        "p": result.p,
        "smallest_p": smallest_p(len(values)),
    }


def holm(p: pd.Series) -> np.ndarray:
    """The smallest of n is multiplied by n, the next by n - 1, and none may pass a later one."""
    order, adjusted = np.argsort(p.to_numpy()), np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(p.to_numpy()[order] * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1)


def compare(pairings: Sequence[Pairing], seed: int = 0, tail: bool = True) -> pd.DataFrame:
    """A row for each pairing, unit and statistic.

    An application's rows are not independent, so the row-wise test carries the verdict of the
    application-wise one. `tail` adds the test on each application's 90th percentile.
    """
    if not pairings:
        return pd.DataFrame(columns=COMPARISONS.names)
    tests = pd.DataFrame(
        dict(zip(COMPARISONS.names[:6], pairing.labels, strict=True))
        | {"pairing": i, "unit": unit, "statistic": statistic}
        | _test(values, unit, seed)
        for i, pairing in enumerate(pairings)
        for unit, statistic, values in _differences(pairing, tail)
    )
    families = tests.groupby(["task", "family", "unit", "statistic"])
    tests["p_holm"] = families["p"].transform(holm)
    tests["min_attainable_p_holm"] = families["smallest_p"].transform(holm)
    verdicts = np.select(
        [
            tests["min_attainable_p_holm"] >= ALPHA,
            tests["p_holm"] >= ALPHA,
            tests["rank_biserial"] < 0,
        ],
        ["untestable", "unclear", "better"],
        "worse",
    )
    by_application = pd.Series(verdicts).where(tests["unit"] == "application")
    tests["verdict"] = by_application.groupby([tests["pairing"], tests["statistic"]]).transform(
        "first"
    )
    return tests[COMPARISONS.names]
