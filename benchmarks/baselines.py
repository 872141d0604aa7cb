"""What one would write without Headroom: the floor, pandas with tsfresh, and a Polars query."""

import gzip
import pickle
import tarfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
from scipy import special
from tsfresh import extract_features

from headroom.features.engines import NAMES, PLAIN, TREND
from headroom.readers.fields import FIELDS

KEYS = ["job_id", "node", "gpu"]


def load(folder: Path, unzip: Callable[..., Any] = gzip.open) -> list[pd.DataFrame]:
    """The floor: only unpacking and unpickling the archive that the benchmark wrote."""
    with unzip(folder / "dcgm.tar.gz") as plain, tarfile.open(fileobj=plain, mode="r:") as archive:
        return [pickle.load(file) for entry in archive if (file := archive.extractfile(entry))]


def matched(folder: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The series' KEYS, and their samples in our units: in order, under the series' `id`."""
    rows = pd.concat(load(folder), ignore_index=True)
    rows = rows.rename(columns={"hostname": "node", "gpu_id": "gpu"}).astype({"node": "str"})
    jobs = pd.read_csv(folder / "jobs.csv")
    held = jobs.assign(node=jobs["node_list"].str.split(","), timestamp=1000 * jobs["start"])
    held = held.explode("node").astype({"node": "str"})[["timestamp", "node", "job_id", "end"]]
    rows = pd.merge_asof(rows, held, on="timestamp", by="node")
    rows = rows[rows["timestamp"] < 1000 * rows["end"]]
    groups = rows.groupby(KEYS)
    values = {FIELDS[n].metric: rows[n] * float(FIELDS[n].factor) for n in rows if n in FIELDS}
    used = values["gpu_mem_used_mib"]
    values["gpu_mem_util"] = used / (used + values.pop("gpu_mem_free_mib"))
    samples = pd.DataFrame({"id": groups.ngroup(), **values})
    keys = groups.size().index.to_frame(index=False).astype("str")
    return keys, samples.sort_values("id", kind="stable", ignore_index=True)


def with_tsfresh(samples: pd.DataFrame) -> pd.DataFrame:
    settings = dict.fromkeys(PLAIN) | {"linear_trend": [{"attr": name} for name in TREND]}
    return extract_features(
        samples, column_id="id", default_fc_parameters=settings, n_jobs=0, disable_progressbar=True
    )


def _aggregates(metric: str) -> list[pl.Expr]:
    x = pl.col(metric)
    each = {
        "sum": x.sum(),
        "median": x.median(),
        "variance": x.var(ddof=0),
        "maximum": x.max(),
        "minimum": x.min(),
        "moment": pl.col(f"{metric} moment").sum(),
        "change": pl.col(f"{metric} change").sum(),
    }
    return [value.alias(f"{metric} {name}") for name, value in each.items()]


def with_polars(samples: pl.DataFrame) -> pd.DataFrame:
    """One lazy query of seven plain aggregates a metric; the rest follows from those.

    Products and differences are taken over whole columns, which is faster than within groups.
    """
    metrics, series = samples.columns[1:], pl.col("id")
    position = pl.col("index").cast(pl.Float64)
    table = (
        samples.lazy()
        .set_sorted("id")
        .with_row_index()
        .with_columns(centred=position - position.mean().over("id"), same=series.diff() == 0)
        .with_columns(
            *((pl.col(m) * pl.col("centred")).alias(f"{m} moment") for m in metrics),
            *((pl.col(m).diff().abs() * pl.col("same")).alias(f"{m} change") for m in metrics),
        )
        .group_by("id")
        .agg(pl.len(), *(value for metric in metrics for value in _aggregates(metric)))
        .sort("id")
        .collect()
    )
    total, median, variance, high, low, moment, change = (
        table.select(f"{metric} {name}" for metric in metrics).to_numpy().T
        for name in ("sum", "median", "variance", "maximum", "minimum", "moment", "change")
    )
    n = np.broadcast_to(table["len"].to_numpy().astype(float), total.shape)
    with np.errstate(divide="ignore", invalid="ignore"):
        mean, deviation, spread = total / n, np.sqrt(variance), (n * n - 1) / 12
        slope = moment / n / spread
        r = (slope * np.sqrt(spread) / deviation).clip(-1, 1)
        f = r * r * (n - 2) / (1 - r * r)
        features = [
            *(total, median, mean, n, deviation, variance, np.sqrt(variance + mean**2)),
            *(high, np.maximum(high, -low), low, deviation / mean, change / (n - 1)),
            *(slope, mean - slope * (n - 1) / 2, r, special.fdtrc(1, n - 2, f)),
            np.sqrt((1 - r * r) * variance / spread / (n - 2)),
        ]
    columns = [f"{metric}__{name}" for name in NAMES for metric in metrics]
    return pd.DataFrame(np.concatenate(features).T, columns=columns)
