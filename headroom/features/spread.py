"""Imbalance among GPU means, within and between nodes."""

import numpy as np

from headroom.features.segments import Segments
from headroom.schema.metrics import IDLE

INTRA, INTER = ([f"{name}_range", f"{name}_variance", name] for name in ("intra", "inter"))


def _among(means: np.ndarray, groups: Segments) -> list[np.ndarray]:
    """Range, variance and their mean, for groups that have something to compare and do work."""
    largest = groups.max(means)
    compared = (groups.count(means) > 1) & (largest >= IDLE)
    span = (largest - groups.min(means)) / np.where(compared, largest, np.nan)
    variance = np.where(compared, 4 * groups.variance(means), np.nan)
    return [span, variance, (span + variance) / 2]


def spread(means: np.ndarray, job: np.ndarray, node: np.ndarray) -> dict[str, np.ndarray]:
    """From a value for each GPU, in the order of job and node, to one for each job.

    `means` may have a row for each of several metrics.
    """
    nodes = Segments(job, node)
    jobs = Segments(job[nodes.starts])
    measures = [*map(jobs.mean, _among(means, nodes)), *_among(nodes.mean(means), jobs)]
    return dict(zip(INTRA + INTER, measures, strict=True))
