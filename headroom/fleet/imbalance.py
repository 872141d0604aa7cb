"""Imbalance over the fleet: its distribution, correlations, and within against between nodes."""

from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd

from headroom.features.spread import spread
from headroom.fleet.weights import (
    allocation_share,
    centred_ranks,
    describe,
    gpu_jobs,
    job_positions,
    rank_correlation,
    ratio,
    sampled_jobs,
    weightings,
)
from headroom.schema.metrics import IMBALANCE, OVER_TIME, main_activity
from headroom.schema.reasons.fleet import ShuffleFinding
from headroom.schema.tables.imbalance import IMBALANCE_CORRELATION
from headroom.stats.compare import Pairing, compare

JITTER = 1.05
MIN_FOR_CORRELATION = 5
TEST = "intra-vs-inter"
FINDINGS = {
    "worse": ShuffleFinding.WITHIN_NODES,
    "better": ShuffleFinding.BETWEEN_NODES,
    "unclear": ShuffleFinding.UNCLEAR,
    "untestable": ShuffleFinding.UNTESTABLE,
}


def _nominal(intervals: pd.Series) -> pd.Series:
    """One name for intervals that differ only by a clock's jitter: their median."""
    lowest, first_of = -np.inf, {}
    for value in np.unique(intervals.dropna()):
        lowest = value if value > lowest * JITTER else lowest
        first_of[value] = lowest
    medians = intervals.groupby(intervals.map(first_of)).transform("median")
    names = {value: float(f"{value:.3g}") for value in medians.dropna().unique()}
    return medians.map(names).reindex(intervals.index)


def by_job(imbalance: pd.DataFrame, jobs: pd.DataFrame) -> pd.DataFrame:
    """The imbalance table with each job's weights and peak, and its nominal `interval_s`."""
    table = imbalance.reindex(columns=["attempt", "metric", "interval_s", *IMBALANCE])
    sampled, all_hours = sampled_jobs(jobs), gpu_jobs(jobs)["gpu_hours"].sum()
    job = job_positions(table["attempt"], sampled)
    table, job = table[job >= 0], job[job >= 0]
    hours = {name: sampled[name].to_numpy()[job] for name in ("node_hours", "gpu_hours")}
    peak, coverage = np.full((2, len(table)), np.nan)
    for metric, rows in table.groupby("metric").indices.items():
        peak[rows] = sampled[f"{metric}_max"].to_numpy()[job[rows]]
        coverage[rows] = sampled[f"{metric}_coverage"].to_numpy()[job[rows]]
    table = table.assign(**hours, interval_s=_nominal(table["interval_s"]), peak=peak)
    return table.assign(allocation_share=table["gpu_hours"] * coverage / all_hours)


def summary(table: pd.DataFrame) -> pd.DataFrame:
    """Each measure's distribution. Those that depend on the interval are never pooled over it."""
    rows: list[dict[str, object]] = []
    numbers = table[[*IMBALANCE, "interval_s", "node_hours", "allocation_share"]]
    for metric, of_metric in numbers.groupby(table["metric"]):
        by_interval = list(of_metric.groupby("interval_s", dropna=False))
        for measure in IMBALANCE:
            for interval, some in by_interval if measure in OVER_TIME else [(np.nan, of_metric)]:
                known = some[[measure, "node_hours", "allocation_share"]][some[measure].notna()]
                if len(known):
                    labels = {"metric": metric, "measure": measure, "interval_s": interval}
                    covered = known["allocation_share"].sum(min_count=1)
                    rows += describe(known, measure, **labels, allocation_share=covered)
    return pd.DataFrame(rows)


def _variables(table: pd.DataFrame, metric: str) -> pd.DataFrame:
    main, memory = (
        table[table["metric"] == m].set_index("attempt") for m in (metric, "gpu_mem_util")
    )
    own = main[["temporal", "temporal_peak", "intra", "inter", "spatial_window", "peak"]]
    variables = own.add_prefix(f"{metric}_").join(
        memory[["temporal", "intra", "inter"]].add_prefix("gpu_mem_util_")
    )
    return variables.dropna(axis=1, how="all").join(main[["node_hours", "allocation_share"]])


def _pairs(jobs: pd.DataFrame, weights: np.ndarray) -> Iterator[tuple[str, str, float, int, float]]:
    """Each two variables, their correlation, and the number and share of the jobs with both."""
    columns = {str(name): column.to_numpy(float) for name, column in jobs.items()}
    shares, ranks = columns.pop("allocation_share"), dict[tuple[str, bytes], np.ndarray]()

    def ranks_among(name: str, chosen: np.ndarray) -> np.ndarray:
        if (key := (name, chosen.tobytes())) not in ranks:  # Many pairs have the same jobs.
            ranks[key] = centred_ranks(columns[name][chosen], weights[chosen])
        return ranks[key]

    for x, y in product(columns, columns):
        both, rho = ~np.isnan(columns[x]) & ~np.isnan(columns[y]) & (weights > 0), np.nan
        if both.sum() >= MIN_FOR_CORRELATION:
            rho = rank_correlation(ranks_among(x, both), ranks_among(y, both), weights[both])
        yield x, y, rho, both.sum(), np.nansum(shares[both])


def correlations(table: pd.DataFrame) -> pd.DataFrame:
    """Spearman's correlation of each pair, over the jobs that have both, for each interval."""
    metric, rows = main_activity(table["metric"].unique()), []
    table = table[table["metric"].isin([metric, "gpu_mem_util"])]
    for interval, some in table.groupby("interval_s") if metric else ():
        jobs = _variables(some, str(metric))
        if len(jobs) < MIN_FOR_CORRELATION:
            continue
        for weighting, weights in weightings(jobs):
            rows += [(interval, weighting, *pair) for pair in _pairs(jobs, weights.to_numpy())]
    return pd.DataFrame(rows, columns=IMBALANCE_CORRELATION.names)


def _gap(gpus: pd.DataFrame) -> pd.Series:
    found = spread(*(gpus[name].to_numpy() for name in ("mean", "job", "node")))
    return pd.Series(found["intra"] - found["inter"], gpus["job"].unique())


def _gaps(gpus: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """Each job's `intra - inter`, as it is and with its GPUs shuffled among its nodes.

    One shuffle, not the mean of many: if placement does not matter, the two values are then
    exchangeable, which the signed-rank test needs. A skewed gap against its mean is not.
    """
    order = np.lexsort([rng.random(len(gpus)), gpus["job"]])
    shuffled = gpus.assign(mean=gpus["mean"].to_numpy()[order])
    gaps = pd.DataFrame({"observed": _gap(gpus), "shuffled": _gap(shuffled)}).dropna()
    return gaps.assign(nodes=gpus.groupby("job")["node"].nunique().reindex(gaps.index))


def _strata(gaps: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    """The jobs of each node count, and all together where there are several counts."""
    if gaps["nodes"].nunique() > 1:
        yield "all", gaps
    for nodes, some in gaps.groupby("nodes"):
        yield f"nodes={nodes}", some


def _numbered(features: pd.DataFrame, fleet: pd.DataFrame) -> pd.DataFrame:
    """The GPUs of the jobs in `fleet`, in order, with numbers for names, which are slow to group.

    `job` is a position in `fleet`.
    """
    numbers = {name: features[name].factorize(sort=True)[0] for name in ("node", "gpu")}
    gpus = features.filter(like="__mean").assign(
        job=job_positions(features["attempt"], fleet), **numbers
    )
    keys = ["job", "node", "gpu"]
    return gpus[(gpus[keys] >= 0).all(axis=1)].sort_values(keys, ignore_index=True)


def shuffle_tests(features: pd.DataFrame, jobs: pd.DataFrame, seed: int = 0) -> pd.DataFrame:
    """Whether imbalance sits within or between nodes more than the measures' own bias explains."""
    fleet, pairings, extras = gpu_jobs(jobs), [], []
    sampled = sampled_jobs(jobs).sort_values("attempt")
    features = _numbered(features, sampled)
    present = [name.removesuffix("__mean") for name in features if features[name].notna().any()]
    for metric in (m for m in (main_activity(present), "gpu_mem_util") if m in present):
        gpus = features[["job", "node", "gpu"]].assign(mean=features[f"{metric}__mean"]).dropna()
        for stratum, gaps in _strata(_gaps(gpus, np.random.default_rng(seed))):
            labels = (TEST, str(metric), "observed", stratum, "shuffled", stratum)
            columns = ["family", "node_hours", "gpu_hours", f"{metric}_coverage"]
            used = sampled[columns].iloc[gaps.index]
            observed, shuffled = gaps["observed"].to_numpy(), gaps["shuffled"].to_numpy()
            pairings.append(Pairing(labels, observed, shuffled, used["family"].to_numpy()))
            hours = used["node_hours"]
            weighted = [ratio((hours * gap).sum(), hours.sum()) for gap in (observed, shuffled)]
            means = [observed.mean(), shuffled.mean(), *weighted]
            covered = allocation_share(used, str(metric), fleet)
            extras.append((metric, stratum, metric, len(gaps), *means, covered))
    names = ["metric", "jobs", "observed_gap", "shuffled_gap"]
    names += ["observed_gap_by_node_hours", "shuffled_gap_by_node_hours", "allocation_share"]
    described = pd.DataFrame(extras, columns=["family", "rung", *names])
    tests = compare(pairings, seed, tail=False).merge(described, on=["family", "rung"])
    return tests.assign(finding=tests["verdict"].map(FINDINGS))
