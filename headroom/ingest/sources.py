"""The one way in which a source is read: by the workflow, `init` and `check` alike."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

import pandas as pd

from headroom.ingest.cache import Entry, FileCache, Stamp, stamp
from headroom.ingest.limit import Limit, Part, limited
from headroom.ingest.progress import Progress
from headroom.ingest.small_logs import Found, Opened, with_rows
from headroom.ingest.stretches import Stretches
from headroom.io.audit import Audit, combine
from headroom.io.errors import InputError
from headroom.io.files import PathLike, write_json, write_parquet
from headroom.io.locate import expand
from headroom.readers.archive import HEAD_BYTES, Member, members
from headroom.readers.formats import Format, Formats, Records, detect
from headroom.schema.reasons.files import FileReason
from headroom.settings.source import Source

T = TypeVar("T")
# In these, `LULESH` and `lulesh` are one: as two, an application would be tested on itself.
NAMES = {
    "jobs": ("cluster", "account", "partition", "qos", "application", "family"),
    "runs": ("application", "family", "machine", "counter_set"),
}


def _one_spelling(names: pd.Series) -> pd.Series:
    """Each name in the most common of its spellings."""
    counts = (
        names.value_counts().sort_index(ascending=False).sort_values(ascending=False, kind="stable")
    )
    usual: dict[str, object] = {}
    spellings = {name: usual.setdefault(str(name).lower(), name) for name in counts.index}
    return names if len(usual) == len(spellings) else names.map(spellings).astype(names.dtype)


def _spelt_alike(table: pd.DataFrame, headers: dict[str, str]) -> pd.DataFrame:
    """The table with its columns spelt as in the first file that had them."""
    first = {name: headers.setdefault(name.lower(), name) for name in table}
    return table.rename(columns={own: name for own, name in first.items() if name not in table})


def _named_rows(found: Iterable[Found]) -> Iterator[tuple[str, Records]]:
    return ((each.member.name, rows) for each in found for rows in each.rows)


@dataclass
class Reading:
    """Reads sources, and keeps an audit for each and a digest for each file.

    Of a source whose formats have one of `limits`, it reads only a part. `stretches` has what
    storing a source's samples has found of their jobs, under the source's `repr`.
    """

    limits: Mapping[Formats, Limit] = field(default_factory=dict)
    parts: dict[tuple[Formats, str, str | None], Part] = field(default_factory=dict)
    audits: dict[str, Audit] = field(default_factory=dict)
    digests: dict[str, str] = field(default_factory=dict)
    cache: FileCache | None = None
    stretches: dict[str, list[Stretches]] = field(default_factory=dict)

    def audit(self, path: str) -> Audit:
        return self.audits.setdefault(path, Audit(path))

    def audit_table(self) -> pd.DataFrame:
        return combine(audit.table() for audit in self.audits.values())

    def write(self, audit: PathLike, digests: PathLike) -> None:
        write_parquet(self.audit_table(), audit)
        write_json({"sha256": self.digests}, digests)

    def part(self, formats: Formats, source: Source) -> Part | None:
        """What is read of the source, if there is a limit for its formats."""
        key = (formats, source.path, source.include)
        if key not in self.parts and formats in self.limits:
            self.parts[key] = limited(formats, source, self.limits[formats])
        return self.parts.get(key)

    def use(self, formats: Formats, source: Source, contents: dict[str, bytes]) -> None:
        """Makes it read these files, by their names, in place of the source's."""
        self.parts[formats, source.path, source.include] = Part(list(contents), contents)

    def _paths(self, formats: Formats, source: Source, files: Sequence[str] | None) -> list[str]:
        """A part of a source counts as one file."""
        return [source.path] if self.part(formats, source) else list(files or expand(source.path))

    def _opened(
        self, formats: Formats, source: Source, audits: Mapping[str, Audit]
    ) -> Iterator[Opened | None]:
        """The members of the files that `audits` has, with None after each file's last."""
        readers: dict[type[Format], Format] = {}
        part, progress = self.part(formats, source), Progress(source.path, list(audits))
        for path, audit in audits.items():
            for member in (
                part.members()
                if part
                else members(path, audit, source.include, self.digests, progress.add)
            ):
                if member.head.strip() or len(member.head) >= HEAD_BYTES:
                    format = detect(formats, member, source)
                    yield Opened(member, readers.setdefault(format, format()), audit)
                else:
                    audit.add("dropped", FileReason.EMPTY, 1, member.name, "files")
            yield None

    def files(
        self, formats: Formats, source: Source, files: Sequence[str] | None = None
    ) -> Iterator[tuple[Member, Format]]:
        """Each member of `files`, by default all of the source's, with its reader."""
        audits = dict.fromkeys(self._paths(formats, source, files), self.audit(source.path))
        for member, reader, _ in filter(None, self._opened(formats, source, audits)):
            yield member, reader

    def note(self, formats: Formats, rows: Records) -> None:
        """Is shown all rows as they are read. For subclasses."""

    def _rows(self, formats: Formats, found: Iterable[Records]) -> Iterator[Records]:
        for rows in found:
            if len(rows):
                self.note(formats, rows)
                yield rows

    def by_file(
        self,
        formats: Formats,
        source: Source,
        files: Sequence[str] | None,
        work: Callable[[Iterator[Found]], Iterable[T]],
        cache: FileCache | None = None,
    ) -> Iterator[T]:
        """What `work` makes of the members of each file in turn.

        A file that `cache` has is not read. Results must then be JSON, and of their file alone.
        """
        paths, audit = self._paths(formats, source, files), self.audit(source.path)
        entries = cache.entries(source, paths) if cache else {}
        audits = {p: Audit(source.path) if cache else audit for p in paths if p not in entries}
        stamps = {path: stamp(path) for path in audits} if cache else {}
        stream = with_rows(self._opened(formats, source, audits), source)
        readers: dict[Format, None] = {}  # in the order of their first files
        has_held_back = False  # Such rows may be of any files, so no file's results can be cached.

        def held_back(reader: Format, held: Iterable[tuple[str, Records]]) -> Iterator[Found]:
            nonlocal has_held_back
            for name, rows in held:
                has_held_back = True
                member = Member.in_memory(name, b"")
                yield Found(member, reader, self._rows(formats, [rows]), tuple(paths))

        def next_file(path: str, others: dict[str, Stamp]) -> Iterator[Found]:
            for member, reader, rows, _ in iter(stream.__next__, None):
                for other in readers.keys() - {reader}:
                    yield from held_back(other, other.flush(audit))
                readers[reader] = None
                others |= {file: stamp(file) for file in reader.also_reads(member)}
                yield Found(member, reader, self._rows(formats, rows), (path,))

        for path in paths:
            if not cache:
                yield from work(next_file(path, {}))
                continue
            if path in audits:
                others: dict[str, Stamp] = {}
                results = list(work(next_file(path, others)))
                counts, sha256 = audits[path].counts(), self.digests[path]
                entries[path] = Entry(
                    stamp=stamps[path], sha256=sha256, others=others, audit=counts, results=results
                )
            entry = entries[path]
            self.digests[path] = entry["sha256"]
            audit.extend(entry["audit"])
            yield from entry["results"]

        def after_the_last_file() -> Iterator[Found]:
            for reader in readers:
                yield from held_back(reader, reader.flush(audit))
            for reader in readers:
                yield from held_back(reader, reader.finish(audit))

        yield from work(after_the_last_file())
        if has_held_back:
            entries.clear()

    def frames(
        self, formats: Formats, source: Source, files: Sequence[str] | None = None
    ) -> Iterator[tuple[str, Records]]:
        """The rows of each member of `files`, under its name."""
        accepted = 0
        for name, rows in self.by_file(formats, source, files, _named_rows):
            accepted += len(rows)
            yield name, rows
        self.audit(source.path).stop_if_unsound(accepted, source.max_rejected_share)

    def table(self, formats: Formats, sources: Sequence[Source], role: str) -> pd.DataFrame:
        """All rows of the sources under the config's key `role`, each with its source's `path`."""
        frames, headers = [], dict[str, str]()
        for source in sources:
            found = [rows for _, rows in self.frames(formats, source)]
            listed = [row for rows in found if isinstance(rows, list) for row in rows]
            tables = [_spelt_alike(rows, headers) for rows in found if not isinstance(rows, list)]
            tables.append(pd.DataFrame(listed))
            frames += [table.assign(path=source.path) for table in tables if len(table)]
        if not frames:
            raise InputError(
                ", ".join(source.path for source in sources),
                f"holds no {role}",
                "Check `path`, `format` and `include`",
            )
        table = pd.concat(frames, ignore_index=True)
        for name in NAMES.get(role, ()):
            if name in table:
                usual = _one_spelling(table[name])
                changed = table[usual.notna() & (usual != table[name])]
                self.count("read", FileReason.LETTER_CASE.format(name=name), changed, "names")
                table[name] = usual
        return table

    def count(self, outcome: str, reason: str, rows: pd.DataFrame, unit: str = "rows") -> None:
        """Enter rows of `table` in the audits of their sources."""
        location = "location" if "location" in rows else "source"
        for path, locations in rows.groupby("path")[location]:
            self.audit(str(path)).mark(outcome, reason, locations, unit)
