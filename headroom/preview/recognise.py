"""What a file is, by trying on its start the formats that claim it, then the plain tables."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import pandas as pd

from headroom.ingest.sources import Reading
from headroom.io.errors import InputError
from headroom.preview.roles import FORMATS
from headroom.readers.archive import Member
from headroom.readers.excerpt import excerpt
from headroom.readers.formats import ColumnMap, Format, detect
from headroom.readers.numbers import AmbiguousError
from headroom.readers.profilers.log import ProfilerLog
from headroom.settings.base import Value
from headroom.settings.source import Source

# A profiler's counts come after whatever the program printed.
LOG_BYTES, TRIAL_BYTES = 4 << 20, 1 << 17
# These take any file, so only reading it tells.
GENERIC = [(role, FORMATS[role]["table"]) for role in ("telemetry", "runs", "jobs", "devices")]
GENERIC += [("runs", ProfilerLog)]


@dataclass(frozen=True)
class Kind:
    """A role and format. The reader's error is a `problem`, or a `doubt` if it saw only a part."""

    role: str
    format: type[Format]
    columns: ColumnMap = field(default_factory=dict, hash=False)
    include: str | None = None
    unnamed: bool = False  # a log that does not name its application
    problem: str | None = None
    doubt: str | None = field(default=None, compare=False)
    header: tuple[str, ...] = ()  # of a table that no reader knew

    @property
    def is_log(self) -> bool:
        return issubclass(self.format, ProfilerLog)


def _reads_as(kind: Kind, name: str, content: bytes) -> bool:
    labels: dict[str, Value] = {"application": "any"} if kind.unnamed else {}
    source = Source(path=name, format=kind.format.name, set=labels, columns=kind.columns)
    reading = Reading()
    reading.use(FORMATS[kind.role], source, {name: content})
    frames = [pd.DataFrame(rows) for _, rows in reading.frames(FORMATS[kind.role], source)]
    return bool(frames) and kind.format.is_plausible(pd.concat(frames))


def _candidates(name: str, content: bytes) -> Iterator[Kind]:
    member, source = Member.in_memory(name, content), Source(path=name)
    claims = [
        (role, detect(FORMATS[role], member, source)) for role in ("telemetry", "runs", "jobs")
    ]
    for role, format in [*(claim for claim in claims if claim not in GENERIC), *GENERIC]:
        try:
            kind = Kind(role, format, format.propose_columns(Member.in_memory(name, content)))
        except InputError:
            continue
        yield kind
        if kind.is_log:
            yield replace(kind, unnamed=True)


def recognise(member: Member) -> Kind | None:
    """None for a file that is none of ours."""
    name = member.name
    if member.is_lines and "\0" in member.text:
        return None
    long, is_whole = excerpt(member, LOG_BYTES if member.is_lines else TRIAL_BYTES)
    if not long:  # Too large to try.
        is_pickle = member.is_pickle and not is_whole
        format = detect(FORMATS["telemetry"], member, Source(path=name))
        return Kind("telemetry", format) if is_pickle else None
    short, is_short = excerpt(Member.in_memory(name, long), TRIAL_BYTES)
    refused = None
    for kind in _candidates(name, short):
        try:
            if kind.format.is_folder or _reads_as(kind, name, long if kind.is_log else short):
                return kind
        except InputError as error:
            is_certain = (kind.role, kind.format) not in GENERIC and kind.format.is_certain(member)
            if is_certain and not (is_whole and (is_short or kind.is_log)):
                refused = refused or replace(kind, doubt=str(error))
            elif is_certain or isinstance(error, AmbiguousError):
                refused = refused or replace(kind, problem=str(error))
    return refused
