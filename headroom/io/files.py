"""The stored formats: versioned Parquet, Arrow and JSON, each written whole or not at all."""

import json
import os
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import yaml

from headroom.io.errors import InputError

FORMAT_VERSION = 1
VERSION_KEY = "headroom_format"
# A file that is being written is called `.<process>.partial.<name>`.
PARTIAL = ".partial."
MAKE_AGAIN = "Delete the data set's folder in results/, and run the same command again"
_ONE_THREAD = pa.ipc.IpcReadOptions(use_threads=False)


PathLike = str | os.PathLike[str]


def partial_path(final: Path) -> Path:
    return final.with_name(f".{os.getpid()}{PARTIAL}{final.name}")


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """A temporary path that becomes `path` only if the block succeeds."""
    final = Path(path)
    final.parent.mkdir(parents=True, exist_ok=True)
    partial = partial_path(final)
    try:
        yield partial
        partial.replace(final)
    finally:
        partial.unlink(missing_ok=True)


def check_version(version: int, path: PathLike) -> None:
    if version > FORMAT_VERSION:
        raise InputError(
            str(path),
            f"has format version {version}, and this Headroom reads up to {FORMAT_VERSION}",
            "Upgrade Headroom",
        )


def stamped(schema: pa.Schema, synthetic: bool = False) -> pa.Schema:
    """The schema with the format's version, and the mark of synthetic data."""
    marks = {VERSION_KEY: str(FORMAT_VERSION), "synthetic": json.dumps(synthetic)}
    return schema.with_metadata(marks)


def write_parquet(frame: pd.DataFrame, path: PathLike, synthetic: bool = False) -> None:
    table = pa.Table.from_pandas(frame, preserve_index=False)
    with replacing(path) as partial:
        pq.write_table(table.cast(stamped(table.schema, synthetic)), partial)


@contextmanager
def open_parquet(path: PathLike, **options: Any) -> Iterator[pq.ParquetFile]:
    """Refuses a damaged file, or one of a later version."""
    try:
        opened = pq.ParquetFile(path, **options)
    except pa.ArrowInvalid as error:
        raise InputError(str(path), "is cut short or damaged", MAKE_AGAIN) from error
    with opened as file:
        check_version(int((file.schema_arrow.metadata or {}).get(VERSION_KEY.encode(), 1)), path)
        yield file


@contextmanager
def open_arrow(path: PathLike) -> Iterator[pa.ipc.RecordBatchFileReader]:
    """Like `open_parquet`. The file is mapped, so only what is used of it takes memory."""
    with pa.memory_map(str(path)) as file:
        content = file.read_buffer()
    try:
        reader = pa.ipc.open_file(content, options=_ONE_THREAD)
        check_version(int(reader.schema.metadata[VERSION_KEY.encode()]), path)
        yield reader
    except (pa.ArrowException, OSError) as error:
        raise InputError(str(path), "is cut short or damaged", MAKE_AGAIN) from error


def read_parquet(path: PathLike, columns: Sequence[str] | None = None) -> pd.DataFrame:
    """The stored table, or some columns of it."""
    with open_parquet(path) as file:
        require_columns(columns or (), file.schema_arrow.names, path)
        return file.read(columns).to_pandas()


def parquet_columns(path: PathLike) -> list[str]:
    with open_parquet(path) as file:
        return file.schema_arrow.names


def require_columns(wanted: Iterable[str], present: Container[str], path: PathLike) -> None:
    if missing := [name for name in wanted if name not in present]:
        raise InputError(str(path), f"has no column {', '.join(missing)}", MAKE_AGAIN)


def write_pieces(pieces: Iterable[str], path: PathLike) -> None:
    with replacing(path) as partial, partial.open("w", encoding="utf-8") as file:
        file.writelines(pieces)
        # Unlike Parquet, text that a power cut has shortened would still open.
        file.flush()
        os.fsync(file.fileno())


def write_text(text: str, path: PathLike) -> None:
    write_pieces([text], path)


def write_json(content: dict[str, Any], path: PathLike) -> None:
    versioned = {VERSION_KEY: FORMAT_VERSION, **content}
    write_text(json.dumps(versioned, indent=1, allow_nan=False) + "\n", path)


def write_compact_json(content: dict[str, Any], path: PathLike) -> None:
    """`write_json` without the indentation, which takes `json` several times as long."""
    versioned = {VERSION_KEY: FORMAT_VERSION, **content}
    write_text(json.dumps(versioned, separators=(",", ":"), allow_nan=False) + "\n", path)


def read_json(path: PathLike) -> dict[str, Any]:
    content = json.loads(Path(path).read_text(encoding="utf-8"))
    check_version(content.pop(VERSION_KEY, 1), path)
    return content


def read_yaml(path: PathLike) -> Any:
    loader = yaml.CSafeLoader if yaml.__with_libyaml__ else yaml.SafeLoader
    return yaml.load(Path(path).read_text(encoding="utf-8"), loader)
