"""Counting by job and by node hour, and how much of the allocation a result rests on."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc


def ratio(part: float, whole: float) -> float:
    return part / whole if whole > 0 else np.nan


def gpu_jobs(jobs: pd.DataFrame) -> pd.DataFrame:
    """The jobs that ran and held a GPU, or may have."""
    return jobs[(jobs["gpus"] != 0) & (jobs["elapsed_s"] != 0)]


def sampled_jobs(jobs: pd.DataFrame) -> pd.DataFrame:
    """The GPU jobs with samples that are known to be of their own GPUs."""
    return gpu_jobs(jobs).dropna(subset="gpus_seen")


def job_positions(attempts: pd.Series, jobs: pd.DataFrame) -> np.ndarray:
    """Where each attempt is among `jobs`, or -1. pandas would make a Python string of each."""
    wanted, known = (
        pa.array(names.astype("str"), pa.large_string()) for names in (attempts, jobs["attempt"])
    )
    return np.asarray(pc.index_in(wanted, known).fill_null(-1))


def weightings(jobs: pd.DataFrame) -> Iterator[tuple[str, pd.Series]]:
    """Each way of counting. A job whose node hours are unknown has no weight in the second."""
    yield "jobs", pd.Series(1.0, jobs.index)
    yield "node_hours", jobs["node_hours"].fillna(0)


def shares(jobs: pd.DataFrame, chosen: pd.Series) -> dict[str, float]:
    return {
        f"share_of_{name}": ratio(weights[chosen].sum(), weights.sum())
        for name, weights in weightings(jobs)
    }


def allocation_share(used: pd.DataFrame, metric: str, fleet: pd.DataFrame) -> float:
    """The share of the fleet's GPU-hours for which the `used` jobs have samples of the metric."""
    covered = used["gpu_hours"] * used[f"{metric}_coverage"]
    return ratio(covered.sum(min_count=1) if len(used) else 0, fleet["gpu_hours"].sum())


def quantiles(values: np.ndarray, weights: np.ndarray, levels: Sequence[float]) -> np.ndarray:
    """The weighted quantiles; with equal weights, the median is the usual one."""
    values, weights = values[weights > 0], weights[weights > 0]
    if not len(values):
        return np.full(len(levels), np.nan)
    order = np.argsort(values)
    running = weights[order].cumsum()
    targets = np.outer(np.multiply(levels, running[-1]), [1 - 1e-12, 1 + 1e-12])
    either_side = np.searchsorted(running, targets).clip(max=len(order) - 1)
    return values[order[either_side]].mean(axis=1)


def describe(jobs: pd.DataFrame, column: str, **more: object) -> Iterator[dict[str, object]]:
    """A row for each weighting, with `more` and the statistics of a column that all jobs have."""
    values = jobs[column].to_numpy(float)
    for weighting, series in weightings(jobs):
        weights = series.to_numpy(float)
        median, p90 = quantiles(values, weights, (0.5, 0.9))
        yield more | {
            "weighting": weighting,
            "jobs": int((weights > 0).sum()),
            "mean": ratio(np.nansum(values * weights), weights.sum()),
            "median": median,
            "p90": p90,
        }


def centred_ranks(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """From -0.5 to 0.5, as if each value were there `weights` times. Unknown if all are equal."""
    distinct, places = np.unique(values, return_inverse=True)
    if len(distinct) < 2:
        return np.full(len(values), np.nan)
    ties = pd.Categorical.from_codes(places, pd.RangeIndex(len(distinct)))
    tied = pd.Series(weights).groupby(ties, observed=False).sum().to_numpy()
    return (tied.cumsum() - tied / 2)[places] / weights.sum() - 0.5


def rank_correlation(a: np.ndarray, b: np.ndarray, weights: np.ndarray) -> float:
    """Spearman's, from the `centred_ranks` of two variables."""
    scale = np.sqrt((weights * a * a).sum() * (weights * b * b).sum())
    return ratio((weights * a * b).sum(), scale)
