"""The features of each series: vectorised, or by tsfresh itself."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from headroom.features.series import Series
from headroom.features.statistics import Statistics, statistics
from headroom.io.pool import pooled

TREND = {
    name: f'linear_trend__attr_"{name}"'
    for name in ("slope", "intercept", "rvalue", "pvalue", "stderr")
}
PLAIN = (
    *("sum_values", "median", "mean", "length", "standard_deviation", "variance"),
    *("root_mean_square", "maximum", "absolute_maximum", "minimum"),
    *("variation_coefficient", "mean_abs_change"),
)
NAMES = [*PLAIN, *TREND.values()]
# With 408 features, this many rows take 53 MB.
ROWS_AT_ONCE = 1 << 14

# Each feature's values, with a column for each device.
Features = dict[str, np.ndarray]


def _from_samples(series: Series, found: Statistics) -> Features:
    """The features that take a pass over the samples. The others follow from these."""
    n = series.counts.astype(float)
    with np.errstate(divide="ignore", invalid="ignore"):
        return {
            "sum_values": found.total,
            "median": found.median,
            "mean": found.mean,
            "length": n,
            "maximum": found.maximum,
            "minimum": found.minimum,
            "variance": found.variance,
            TREND["slope"]: found.moment / (n * (n * n - 1) / 12),
            "mean_abs_change": found.jumps / (n - 1),
        }


def _derived(known: Features) -> Features:
    """The trend is scipy's linregress against the sample's number, which tsfresh calls."""
    n, mean, variance, slope = (known[x] for x in ("length", "mean", "variance", TREND["slope"]))
    deviation, spread, freedom = np.sqrt(variance), (n * n - 1) / 12, n - 2
    with np.errstate(divide="ignore", invalid="ignore"):
        r = np.clip(slope * np.sqrt(spread) / deviation, -1, 1)
        # The square of t follows F, whose tail scipy finds faster.
        f = r * r * freedom / ((1 - r + 1e-20) * (1 + r + 1e-20))
        error = np.sqrt((1 - r * r) * variance / spread / freedom)
        return {
            "standard_deviation": deviation,
            "root_mean_square": np.hypot(mean, deviation),
            "absolute_maximum": np.maximum(known["maximum"], -known["minimum"]),
            "variation_coefficient": np.where(mean == 0, np.nan, deviation / mean),
            TREND["intercept"]: mean - slope * (n - 1) / 2,
            TREND["rvalue"]: r,
            TREND["pvalue"]: np.where(n == 2, 0, special.fdtrc(1, freedom, f)),
            TREND["stderr"]: np.where(n == 2, 0, error),
        }


def _with_tsfresh(series: Series, feature_set: str) -> Features:
    from tsfresh import extract_features, feature_extraction  # It takes seconds to import.

    settings = dict.fromkeys(PLAIN) | {"linear_trend": [{"attr": name} for name in TREND]}
    if feature_set != "default":
        settings |= getattr(feature_extraction, f"{feature_set.capitalize()}FCParameters")()
    tables = [
        extract_features(
            pd.DataFrame({"id": series.device, "time": series.time_ms, "x": values}),
            column_id="id",
            column_sort="time",
            default_fc_parameters=settings,
            n_jobs=0,
            disable_progressbar=True,
        ).rename(columns=lambda name: name.removeprefix("x__"))
        for values in series.values
    ]
    names = [*NAMES, *sorted(set(tables[0]) - set(NAMES))]
    return {name: np.array([table[name] for table in tables], float) for name in names}


class _Added(NamedTuple):
    """Some features, each with a row for each of some metrics and a column for each of `rows`."""

    metrics: np.ndarray
    rows: np.ndarray
    names: list[str]
    values: np.ndarray


class FeatureTable:
    """The features of some metrics on some devices, filled in a few series at a time."""

    def __init__(
        self, metrics: Sequence[str], size: int, engine: str = "numpy", feature_set: str = "default"
    ) -> None:
        self._metrics, self._by_tsfresh, self._set = list(metrics), engine == "tsfresh", feature_set
        self._size, self._names, self._added = size, NAMES, list[_Added]()

    def add(
        self,
        metrics: Sequence[str],
        series: Series,
        rows: np.ndarray,
        found: Statistics | None = None,
    ) -> None:
        """`rows` are in order, and `found` are the series' statistics, if they are at hand."""
        if self._by_tsfresh:
            features = _with_tsfresh(series, self._set)
            self._names = list(features)
        else:
            features = _from_samples(series, found or statistics(series))
        values = pooled(len(features), len(metrics), len(rows))
        np.stack(np.broadcast_arrays(*features.values()), out=values)
        indices = np.array([[self._metrics.index(metric)] for metric in metrics])
        self._added.append(_Added(indices, rows, list(features), values))

    def _take(self, start: int, end: int) -> np.ndarray:
        """What was added of these devices, by metric and feature. The rest is unknown."""
        table = pooled(len(self._metrics), len(self._names), end - start)
        table.fill(np.nan)
        for metrics, rows, names, values in self._added:
            if rows[0] < end:
                own = slice(*rows.searchsorted([start, end]))
                # One index into the flat table is several times quicker than one for each axis.
                first = metrics * table[0].size + (rows[own] - start)
                for name, each in zip(names, values[..., own], strict=True):
                    table.reshape(-1)[first + self._names.index(name) * (end - start)] = each
        self._added = [added for added in self._added if added.rows[-1] >= end]
        return table

    def _frame(self, start: int, end: int) -> pd.DataFrame:
        table = self._take(start, end)
        for of_metric in table:
            features = dict(zip(self._names, of_metric, strict=True))
            if not self._by_tsfresh:
                for name, values in _derived(features).items():
                    features[name][:] = values
            # For a constant series tsfresh gives NaN or rounding noise, by the constant's bits.
            constant = features["minimum"] == features["maximum"]
            features[TREND["rvalue"]][constant] = features[TREND["pvalue"]][constant] = np.nan
            features[TREND["stderr"]][constant & (features["length"] > 2)] = np.nan
        names = [f"{metric}__{name}" for metric in self._metrics for name in self._names]
        values = table.reshape(len(names), end - start)
        return pd.DataFrame(values.T, range(start, end), names, copy=False)

    def frame(self) -> pd.DataFrame:
        """A row for each device, and a column `<metric>__<feature>`. It empties the table."""
        return self._frame(0, self._size)

    def pieces(self) -> Iterator[pd.DataFrame]:
        """`frame` in one or more pieces, so that the table's memory is freed as they are stored."""
        for start in range(0, max(1, self._size), ROWS_AT_ONCE):
            yield self._frame(start, min(start + ROWS_AT_ONCE, self._size))
