"""The series of one name, whose points are read from the spool a batch at a time.

A batch has some whole cards, the same ones in each of a file's tables. Beside `time`, `value` and
the fields of a `Device`, its points have:

    at        The time in epoch milliseconds, or 0 if it is none
    card      A number for each physical card
    unit      A number for each card or slice
    sliced    Whether the unit is a slice
    others    The labels that `other_labels` gives
    selected  Whether `select` takes the series. If not, it is here only as it shares a card

Their index counts the points of that name in the file, from 1.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from headroom.readers.numbers import is_text
from headroom.readers.telemetry.prometheus.spool import TIMES, VALUES, Spool
from headroom.readers.times import EARLIEST_S, LATEST_S, parse_times

SERIES = np.dtype(
    [
        ("number", "int32"),  # in the spool
        ("device", "int32"),  # its row of `devices`
        ("count", "int32"),  # of its points
        ("first_row", "int64"),  # among the points of its name
        ("batch", "int32"),
    ]
)


def epoch_ms(times: pd.Series) -> pd.Series:
    """0 for what is no time."""
    if is_text(times):
        at = parse_times(times, "UTC")["early"].dt.tz_localize(None).to_numpy().view("int64")
        return pd.Series(at.clip(0), times.index)
    seconds = times.to_numpy()
    seconds = np.where((seconds >= EARLIEST_S) & (seconds <= LATEST_S), seconds, 0)
    return pd.Series((seconds * 1000.0).round().astype("int64"), times.index, copy=False)


@dataclass(frozen=True, eq=False)
class Table:
    """`devices` has a row for each set of labels in the file, and `series` the type `SERIES`."""

    spool: Spool
    devices: pd.DataFrame
    series: np.ndarray

    @staticmethod
    def joined(tables: Sequence["Table"]) -> "Table":
        return replace(tables[0], series=np.concatenate([table.series for table in tables]))

    @cached_property
    def batches(self) -> list[int]:
        return np.unique(self.series["batch"]).tolist()

    def _label(self, name: str) -> pd.Series:
        return self.devices[name].take(self.series["device"])

    def has(self, label: str) -> bool:
        return bool((self.devices[label].array.codes[self.series["device"]] >= 0).any())

    def nodes(self) -> set[str]:
        return set(self._label("node").unique())

    @property
    def selected(self) -> int:
        """How many of its points `select` takes."""
        return int(self.series["count"][self._label("selected")].sum())

    def split(self, nodes: Collection[str]) -> tuple["Table", "Table"]:
        """The series of these nodes, and the others."""
        own = self._label("node").isin(nodes).to_numpy()
        return replace(self, series=self.series[own]), replace(self, series=self.series[~own])

    def times(self, batch: int) -> pd.DataFrame:
        """Only `unit` and `at`."""
        series = self.series[self.series["batch"] == batch]
        unit = self.devices["unit"].to_numpy()[series["device"]].repeat(series["count"])
        at = epoch_ms(self.spool.column(series["number"], TIMES))
        return pd.DataFrame({"unit": unit, "at": at}, copy=False)

    def cells(self, batch: int) -> pd.DataFrame:
        series = self.series[self.series["batch"] == batch]
        count = series["count"]
        rows, skipped = series["device"].repeat(count), series["first_row"] - count.cumsum() + count
        time, value = (self.spool.column(series["number"], which) for which in (TIMES, VALUES))
        points = pd.DataFrame({"time": time, "value": value, "at": epoch_ms(time)}, copy=False)
        cells = self.devices.take(rows)
        cells.index = points.index = pd.Index(np.arange(len(rows)) + skipped.repeat(count))
        return pd.concat([points, cells], axis=1)

    def __iter__(self) -> Iterator[pd.DataFrame]:
        return map(self.cells, self.batches)
