"""The series of a file, with their points set aside in a temporary file until they are needed."""

import json
import sys
from array import array
from collections.abc import Mapping, Sequence
from contextlib import suppress
from enum import IntEnum
from tempfile import SpooledTemporaryFile
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

BYTES_IN_MEMORY = 1 << 24
TIMES, VALUES = 0, 1
_CELL = {str, int, float, type(None)}


class _Form(IntEnum):
    """How a series' times or values are kept. Prometheus writes numbers and text."""

    INTEGERS, FLOATS, TEXT, JSON = range(4)


def _packed(cells: Sequence[Any], types: set[type]) -> tuple[_Form, bytes]:
    with suppress(OverflowError):
        if types == {int}:
            return _Form.INTEGERS, array("q", cells).tobytes()
        if types <= {int, float}:
            return _Form.FLOATS, array("d", cells).tobytes()
    if types == {str} and (text := "\0".join(cells)).count("\0") < len(cells):
        return _Form.TEXT, text.encode()
    return _Form.JSON, json.dumps(cells).encode()


def _unpacked(form: int, data: bytes) -> Any:
    if form == _Form.TEXT:
        return data.decode().split("\0")
    if form == _Form.JSON:
        return json.loads(data)
    return np.frombuffer(data, "int64" if form == _Form.INTEGERS else "float64")


def _has_comma(form: _Form, data: bytes, count: int) -> bool:
    """Whether one of the `count` cells has. JSON has its own between them."""
    if form == _Form.JSON:
        return data.count(b",") >= count
    return form == _Form.TEXT and b"," in data


def _columns(pairs: Any) -> list[tuple[_Form, bytes]] | None:
    """A series' times and its values, if these are pairs of them."""
    if type(pairs) is not list or set(map(type, pairs)) - {list} or set(map(len, pairs)) - {2}:
        return None
    columns = [[pair[0] for pair in pairs], [pair[1] for pair in pairs]]
    types = [set(map(type, cells)) for cells in columns]
    return list(map(_packed, columns, types)) if set.union(*types) <= _CELL else None


class Spool:
    """Each series has a number, and takes a few of them in memory. Equal labels are kept once.

    `counts` has each one's number of points, or -1 if it has no list of [time, value] pairs.
    `holders` has the number of its labels without its name, which a device's metrics share.
    `has_commas` says whether any time or value has a comma, which Prometheus never writes.
    """

    def __init__(self) -> None:
        self.counts, self.holders = array("i"), array("i")
        self.has_commas = False
        self._names: list[str | None] = []
        self._labels: list[tuple[str, ...]] = []
        self._known: dict[tuple[str, ...], int] = {}
        self._forms, self._offsets = bytearray(), array("q", [0])
        self._file = SpooledTemporaryFile(BYTES_IN_MEMORY)  # noqa: SIM115

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def add(self, series: Mapping[str, Any]) -> int:
        labels = {k: str(v) for k, v in series["metric"].items() if v not in (None, "")}
        if name := labels.get("__name__"):
            labels["__name__"] = ""
        if (holder := self._known.get(key := (*labels, *labels.values()))) is None:
            key = tuple(map(sys.intern, key))
            holder = self._known[key] = len(self._labels)
            self._labels.append(key)
        pairs = series.get("values", [series["value"]] if "value" in series else None)
        columns = _columns(pairs)
        self.has_commas |= any(_has_comma(*column, len(pairs)) for column in columns or ())
        for form, data in columns or [(_Form.JSON, b"")] * 2:
            self._forms.append(form)
            self._offsets.append(self._offsets[-1] + self._file.write(data))
        self._names.append(name and sys.intern(name))
        self.holders.append(holder)
        self.counts.append(len(pairs) if columns else -1)
        return len(self.counts) - 1

    def labels(self, number: int) -> dict[str, str]:
        texts = self._labels[self.holders[number]]
        labels = dict(zip(texts[: len(texts) // 2], texts[len(texts) // 2 :], strict=True))
        if name := self._names[number]:
            labels["__name__"] = name
        return labels

    def column(self, numbers: np.ndarray, which: int) -> pd.Series:
        """The `TIMES` or `VALUES` of some series, joined. Nothing may be added after this."""
        forms, pieces = [], []
        for place in (2 * numbers + which).tolist():
            self._file.seek(self._offsets[place])
            pieces.append(self._file.read(self._offsets[place + 1] - self._offsets[place]))
            forms.append(self._forms[place])
        if set(forms) == {_Form.TEXT}:
            text = pa.array([b"\0".join(pieces)], pa.large_string())
            return pd.Series(pc.split_pattern(text, "\0").flatten(), dtype="str")
        parts = list(map(_unpacked, forms, pieces))
        if set(forms) <= {_Form.INTEGERS, _Form.FLOATS}:
            return pd.Series(np.concatenate(parts), copy=False)
        lists = (part if isinstance(part, list) else part.tolist() for part in parts)
        return pd.Series([cell for cells in lists for cell in cells])
