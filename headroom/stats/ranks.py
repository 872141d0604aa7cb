"""Ranks as scipy.stats gives them. To import that takes longer than most steps' own work."""

import numpy as np


def mid_ranks(values: np.ndarray) -> np.ndarray:
    """From 1 up, with ties sharing their mean."""
    order, ranks = np.argsort(values), np.empty(len(values))
    ordered = values[order]
    below, up_to = (ordered.searchsorted(ordered, side) for side in ("left", "right"))
    ranks[order] = (below + 1 + up_to) / 2
    return ranks


def rank_correlation(first: np.ndarray, second: np.ndarray) -> float:
    """Spearman's, of values that are all known. It is unknown if either side never varies."""
    ranks = np.column_stack([mid_ranks(first), mid_ranks(second)])
    if not (ranks != ranks[:1]).any(axis=0).all():
        return np.nan
    return float(np.corrcoef(ranks, rowvar=False)[1, 0])
