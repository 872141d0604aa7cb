"""The audit of a day's samples, each under the source that it came from."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import pandas as pd

from headroom.features.records import Part
from headroom.io.audit import COLUMNS, KEYS
from headroom.schema.metrics import UNDATED_BEFORE_MS

# A day outlives the names of its files, so it also keeps what each example is made of.
STORED = dict.fromkeys([*COLUMNS, "sample"], "str") | {"count": "int64", "part": "int64"}


def example(member: str, sample: str) -> str:
    return f"{member}, {sample}"


class SampleAudit:
    """The example for each reason is from the first part that has one."""

    def __init__(self, parts: Sequence[Part]) -> None:
        self._parts = parts
        self._counts: Counter[tuple[str, str, str, str]] = Counter()
        self._examples: dict[tuple[str, str, str, str], tuple[int, str]] = {}

    def add(
        self, outcome: str, reason: str, unit: str, number: int, count: int, first: Sequence[Any]
    ) -> None:
        """Counts samples of the part with that `number`. `first` is a node, a GPU and a time."""
        node, gpu, time = first
        key = self._parts[number]["source"], outcome, reason, unit
        self._counts[key] += count
        if key not in self._examples or number < self._examples[key][0]:
            sample = f"{node} GPU {gpu}"
            if time >= UNDATED_BEFORE_MS:
                sample += f" at {pd.Timestamp(int(time), unit='ms').isoformat()}Z"
            self._examples[key] = number, sample

    def table(self, others: pd.DataFrame) -> pd.DataFrame:
        """With the rows of another audit, whose examples are of no `part` (-1)."""
        rows = [row | {"part": -1} for row in others.to_dict("records")]
        for key, (part, sample) in sorted(self._examples.items()):
            worded = example(self._parts[part]["member"], sample)
            row = {"count": self._counts[key], "example": worded, "sample": sample, "part": part}
            rows.append(dict(zip(KEYS, map(str, key), strict=True)) | row)
        return pd.DataFrame(rows, columns=list(STORED)).astype(STORED)
