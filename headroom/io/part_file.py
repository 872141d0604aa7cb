"""A part of a day's samples on the disk: an Arrow IPC file of one uncompressed batch.

The file is mapped into memory, so reading some rows of some columns touches only those. A column
is plain, or a dictionary, and either may be run-end encoded.
"""

import io
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import xxhash

from headroom.io.decimals import MIN_ROWS, Decimals
from headroom.io.files import PathLike, open_arrow, replacing, stamped
from headroom.io.samples import Label, Samples
from headroom.schema.metrics import TEXT_LABELS

ENDING = ".arrow"
# Looking values up in a larger dictionary than this is slow.
MAX_DISTINCT = 1 << 14
SAMPLE_ROWS = 2048
ALL = slice(None)

Rows = slice | np.ndarray


def part_path(folder: PathLike, day: str, digest: str) -> Path:
    return Path(folder, day, digest + ENDING)


def _dictionary(codes: np.ndarray, table: pa.Array) -> pa.Array:
    narrow = codes.astype(np.min_scalar_type(len(table) - 1), copy=False)
    return pa.DictionaryArray.from_arrays(narrow, table, safe=False)


def _distinct(some: np.ndarray) -> float:
    """An estimate of how many different values there are, from a sample of them (Chao's)."""
    counts = np.unique(some, return_counts=True)[1]
    once, twice = (np.count_nonzero(counts == times) for times in (1, 2))
    return len(counts) + once**2 / (2 * twice + 2)


def _numbers(values: np.ndarray) -> pa.Array:
    """As a dictionary if they are few, else in half the bytes if they are whole, else plain."""
    if len(values) < MIN_ROWS:
        return pa.array(values)
    bits = values.view(np.int64)
    some, most = values[:: len(values) // SAMPLE_ROWS | 1], min(MAX_DISTINCT, len(values) // 2)
    if len(values) <= MAX_DISTINCT or _distinct(some) <= most:
        coded = pa.array(bits).dictionary_encode()
        if len(coded.dictionary) <= most:
            table = coded.dictionary.to_numpy().view(values.dtype)
            return _dictionary(coded.indices.to_numpy(), pa.array(table))
    if values.dtype == float and (np.rint(some) == some).all():
        with np.errstate(invalid="ignore"):
            whole = values.astype(np.uint32)
        if np.array_equal(whole.astype(float).view(np.int64), bits):
            return pa.array(whole)
    return pa.array(values)


def _coded(column: Label | Decimals, rows: Rows) -> pa.Array:
    """The dictionary's last entry stands for unknown: a null label, or NaN."""
    if isinstance(column, Label):
        table = pa.array([*column.names, None], pa.string())
    else:
        table = pa.array(np.append(column.table(), np.nan))
    codes = column.codes[rows]
    if codes.min() < 0:
        codes = np.where(codes < 0, np.int32(len(table) - 1), codes)
    return _dictionary(codes, table)


def _run_ends(keys: np.ndarray) -> np.ndarray | None:
    """Where each run of equal keys ends, if storing runs takes at most half the bytes."""
    if len(keys) < MIN_ROWS:
        return None
    last = keys[1:] != keys[:-1]
    if 2 * (4 + keys.itemsize) * np.count_nonzero(last) > keys.nbytes:
        return None
    return np.append(np.flatnonzero(last) + 1, len(keys)).astype(np.int32)


def _array(column: Label | Decimals | np.ndarray) -> pa.Array:
    if isinstance(column, np.ndarray):
        ends = _run_ends(column.view(np.int64))
        stored = _numbers(column if ends is None else column[ends - 1])
    else:
        ends = _run_ends(column.codes)
        stored = _coded(column, ALL if ends is None else ends - 1)
    return stored if ends is None else pa.RunEndEncodedArray.from_arrays(ends, stored)


class _Digest(io.RawIOBase):
    """A file that only hashes what is written to it."""

    def __init__(self) -> None:
        self.hash = xxhash.xxh3_128()

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self.hash.update(data)
        return len(data)


def _write(batch: pa.RecordBatch, file: io.IOBase) -> None:
    with pa.ipc.new_file(file, stamped(batch.schema)) as writer:
        writer.write_batch(batch)


def write_part(part: Samples, folder: Path) -> str:
    """Stores it as `<digest>.arrow`, and returns the digest."""
    columns: dict[str, Any] = {"time": part.time, **part.labels, **part.numbers}
    batch = pa.record_batch({name: _array(columns[name]) for name in part.names})
    _write(batch, hashed := _Digest())
    digest = hashed.hash.hexdigest()
    with replacing(folder / (digest + ENDING)) as partial, partial.open("wb") as file:
        _write(batch, file)
    return digest


def _values(array: pa.Array, rows: Rows) -> tuple[np.ndarray, pa.Array | None]:
    """The rows' values, or else their codes and the dictionary."""
    if isinstance(array, pa.RunEndEncodedArray):
        ends = array.run_ends.to_numpy()
        values, table = _values(array.values, ALL)
        if not isinstance(rows, slice):
            return np.repeat(values, np.diff(np.searchsorted(rows, ends), prepend=0)), table
        start, stop, _ = rows.indices(len(array))
        first, last = np.searchsorted(ends, np.array([start, stop], ends.dtype), side="right")
        runs = slice(first, last + 1)
        return np.repeat(values[runs], np.diff(ends[runs].clip(max=stop), prepend=start)), table
    if isinstance(array, pa.DictionaryArray):
        return array.indices.to_numpy()[rows], array.dictionary
    return array.to_numpy()[rows], None


class PartFile:
    """Reads a part. `rows` are a slice, or positions in rising order.

    Its pages count as the process's memory until this, and any column from it, is let go.
    """

    def __init__(self, path: PathLike) -> None:
        with open_arrow(path) as file:
            self._batch = file.get_batch(0)
        self.names: list[str] = self._batch.schema.names

    def __len__(self) -> int:
        return self._batch.num_rows

    def time_span(self) -> tuple[int, int]:
        """The first and the last time."""
        times = self._batch.column("time")
        times = times.values if isinstance(times, pa.RunEndEncodedArray) else times
        times = times.dictionary if isinstance(times, pa.DictionaryArray) else times
        return times.to_numpy().min(), times.to_numpy().max()

    def numbers(self, name: str, rows: Rows = ALL) -> np.ndarray:
        """The times or a metric's values. Whole numbers may come as integers."""
        values, table = _values(self._batch.column(name), rows)
        return values if table is None else table.to_numpy().take(values, mode="clip")

    def label(self, name: str, rows: Rows = ALL) -> Label:
        codes, table = _values(self._batch.column(name), rows)
        assert table is not None
        names = table.to_numpy(zero_copy_only=False)[:-1].tolist()
        signed = codes.astype(np.min_scalar_type(-len(table)))
        signed[codes == len(names)] = -1
        return Label(signed, names)

    def samples(self, names: Collection[str] | None = None, rows: Rows = ALL) -> Samples:
        """The times, and those other columns."""
        own = [name for name in self.names if name != "time" and (names is None or name in names)]
        labels = {name: self.label(name, rows) for name in own if name in TEXT_LABELS}
        numbers = {n: self.numbers(n, rows).astype(float) for n in own if n not in labels}
        return Samples(self.numbers("time", rows), labels, dict(numbers))
