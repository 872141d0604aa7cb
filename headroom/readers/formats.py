"""What a format declares, and how a file's format is told from its content.

A format is a module or package in jobs/, telemetry/, devices/ or profilers/. It has the format's
name, with `_` for `-`, and holds one class:

    @register(FORMATS, "my-tool")
    class MyTool(Format):
        @classmethod
        def recognise(cls, member, source):
            return 50 if member.text.startswith("# my-tool") else 0

        def read(self, member, source, audit):
            yield ...

For a profiler's log, subclass `Profiler` in profilers/log.py instead.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from typing import Any, ClassVar, TypeAlias, TypeVar

import pandas as pd

from headroom.io.audit import Audit
from headroom.io.registry import Registry
from headroom.readers.archive import Member
from headroom.settings.source import Source, TheirColumn

# A value for each column, whose names the file decides.
Row: TypeAlias = dict[str, Any]
# Logs come in thousands with a row each, and a frame for each would take longer than parsing.
Records: TypeAlias = pd.DataFrame | list[Row]
# A source's `columns`.
ColumnMap: TypeAlias = dict[str, str | TheirColumn]
# The priority of the format that takes every file which no other recognises.
LAST_RESORT = 1


class Format:
    """One instance reads all of a source's files in this format, so it can keep state."""

    name: ClassVar[str]
    # Whether telemetry in this format is refused without job records beside it.
    requires_jobs: ClassVar[bool] = False

    @classmethod
    def recognise(cls, member: Member, source: Source) -> int:
        """The priority of its claim on the file, up to 100, or 0 for none. The highest wins."""
        return 0

    def read(self, member: Member, source: Source, audit: Audit) -> Iterator[Records]:
        raise NotImplementedError

    def read_together(
        self, logs: Sequence[tuple[str, bytes]], source: Source
    ) -> Mapping[int, tuple[pd.DataFrame, Audit]]:
        """For GPU logs, by their position: what `read` would give, for those that share the work.

        `logs` has each one's name and content. Any that is left out goes to `read`.
        """
        return {}

    def flush(self, audit: Audit) -> Iterator[tuple[str, Records]]:
        """The rows that `read` has held back, before another format's file and after the last."""
        return iter(())

    def finish(self, audit: Audit) -> Iterator[tuple[str, Records]]:
        """After the last file: the rows that took several files, each under a file's name."""
        return iter(())

    @classmethod
    def also_reads(cls, member: Member) -> list[str]:
        """The other files on which this one's rows depend, whether they exist or not."""
        return []

    # The rest is for `headroom init` and `headroom check`. The defaults suit most formats.

    # Whether its files make sense only together, as a folder.
    is_folder: ClassVar[bool] = False
    # Whether only a file's name may tell its job and node.
    is_gpu_log: ClassVar[bool] = False
    # Comments for its source in a new config.
    hints: ClassVar[tuple[str, ...]] = ()

    @classmethod
    def is_certain(cls, member: Member) -> bool:
        """Whether a file that it recognises is surely of this format, even if `read` refuses it."""
        return True

    @classmethod
    def is_plausible(cls, rows: pd.DataFrame) -> bool:
        """Whether the rows that it read show that the file is of this format."""
        return len(rows) > 0

    @classmethod
    def propose_columns(cls, member: Member) -> ColumnMap:
        """The `columns` that the file seems to need."""
        return {}

    @classmethod
    def companion(cls, file: str) -> str | None:
        """The file without which this one cannot be read."""
        return None


Formats: TypeAlias = Registry[type[Format]]
F = TypeVar("F", bound=type[Format])


def register(formats: Formats, name: str) -> Callable[[F], F]:
    def add(format: F) -> F:
        format.name = name
        formats.add(name, format)
        return format

    return add


@cache  # Listing a package takes longer than reading a small log.
def all_of(formats: Formats) -> list[type[Format]]:
    return list(formats.all().values())


def detect(formats: Formats, member: Member, source: Source) -> type[Format]:
    """The format that the source names, or else the one with the best claim on the file."""
    if source.format:
        return formats[source.format]
    return max(all_of(formats), key=lambda format: format.recognise(member, source))
