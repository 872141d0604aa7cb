"""Some samples in memory, as plain arrays: a data frame costs more than a small log's rows do."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from headroom.io.decimals import Decimals, compact, floats
from headroom.schema.metrics import DEVICE, SAMPLE_LABELS, TEXT_LABELS, UNDATED_BEFORE_MS


class Label(NamedTuple):
    """A column of text. Each code is a position in `names`, or -1 where the label is missing."""

    codes: np.ndarray
    names: list[str]

    @classmethod
    def of(cls, column: pd.Series) -> Self:
        array = column.array if isinstance(column.array, pd.Categorical) else pd.Categorical(column)
        return cls(array.codes, array.categories.tolist())

    def at(self, rows: np.ndarray) -> list[str | None]:
        names = [*self.names, None]
        return [names[code] for code in self.codes[rows].tolist()]


@dataclass(frozen=True)
class Samples:
    """`time` is in epoch milliseconds. `numbers` has the metrics, and maybe `board_share`."""

    time: np.ndarray
    labels: dict[str, Label]
    numbers: dict[str, Decimals | np.ndarray]

    @classmethod
    def of(cls, frame: pd.DataFrame) -> Self:
        columns = {str(name): column for name, column in frame.items()}
        time = columns.pop("time").to_numpy()
        labels = {name: Label.of(columns.pop(name)) for name in TEXT_LABELS if name in columns}
        return cls(time, labels, {n: compact(columns[n].to_numpy(float)) for n in sorted(columns)})

    def __len__(self) -> int:
        return len(self.time)

    @property
    def names(self) -> list[str]:
        return sorted(["time", *self.labels, *self.numbers])

    @property
    def metrics(self) -> list[str]:
        return [name for name in self.numbers if name not in SAMPLE_LABELS]

    @property
    def is_dated(self) -> bool:
        return bool(self.time[0] >= UNDATED_BEFORE_MS)

    @property
    def device_labels(self) -> list[Label]:
        return [self.labels[name] for name in DEVICE if name in self.labels]

    @cached_property
    def starts(self) -> np.ndarray:
        """The first row of each device, once the samples are in order."""
        is_new = np.zeros(len(self), bool)
        is_new[0] = True
        for codes, _ in self.device_labels:
            is_new[1:] |= codes[1:] != codes[:-1]
        return np.flatnonzero(is_new)

    def frame(self) -> pd.DataFrame:
        columns = {name: pd.Categorical.from_codes(*label) for name, label in self.labels.items()}
        columns |= {name: floats(numbers) for name, numbers in self.numbers.items()}
        return pd.DataFrame({"time": self.time} | columns, copy=False)[self.names]
