"""Gives a folder the whole days that it lacks."""

import gzip
import time
import zlib
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import pandas as pd
from tqdm import tqdm

from headroom.fetch import sacct
from headroom.fetch.folder import Record, alone_in, day_file, flush
from headroom.fetch.prometheus import Samples, selector, write_samples
from headroom.fetch.request import Request
from headroom.fetch.server import Server, UnreachableError
from headroom.io.errors import InputError
from headroom.io.files import replacing
from headroom.io.locate import expand
from headroom.io.zone import local_zone
from headroom.schema.calendar import midnights
from headroom.schema.words import duration, plural

DAY = timedelta(days=1)
FIRST_DAYS = 30
# A day's last samples and records take a while to arrive.
WHOLE_AFTER_S = 600
LONG_GAP_S = 3600
BAR = "{l_bar}{bar}| {remaining}"


@dataclass(frozen=True)
class Voice:
    """`say` is for progress, and `warn` for what cron should mail."""

    say: Callable[[str], None]
    warn: Callable[[str], None]


class _EmptyError(Exception):
    """The source has nothing for the day."""


def borders(day: date, zone: str) -> tuple[int, int]:
    """When the day and the next one start, in epoch seconds."""
    start, end = midnights(pd.DatetimeIndex([day, day + DAY]), zone) // 1000
    return int(start), int(end)


def _zone(request: Request, record: Record, voice: Voice) -> str:
    wanted = request.timezone or (request.fleet and request.fleet.timezone)
    is_fixed = any(request.folder.glob("*-????-??-??.*.gz"))
    if not (is_fixed and record.timezone):
        return wanted or record.timezone or local_zone()
    if request.timezone not in (None, record.timezone):
        fix = "Leave out --timezone, or fetch into another folder"
        raise InputError(str(request.folder), f"has days of the zone {record.timezone}", fix)
    if wanted not in (None, record.timezone):
        voice.say(f"The files keep to {record.timezone}. `headroom run` cuts days in {wanted}.")
    return record.timezone


def _days(request: Request, record: Record, zone: str, voice: Voice) -> list[date]:
    latest = datetime.fromtimestamp(time.time() - WHOLE_AFTER_S, ZoneInfo(zone)).date() - DAY
    if request.first and request.last and request.first > request.last:
        raise InputError(f"--from {request.first}", f"is after --to {request.last}", "Swap them")
    if max(request.first or latest, request.last or latest) > latest:
        voice.warn(f"The last whole day in {zone} is {latest}, so later ones must wait.")
    last = min(request.last or latest, latest)
    since = request.settings.since or record.settings.get("since")
    first = date.fromisoformat(since) if since else None
    if first is None or (request.last and first > request.last):
        first = last - (FIRST_DAYS - 1) * DAY
    first = request.first or first
    return [first + number * DAY for number in range((last - first).days + 1)]


class _Update:
    def __init__(self, request: Request, voice: Voice) -> None:
        self.request, self.voice, self.folder = request, voice, request.folder
        self.record, settings = Record.of(self.folder), request.settings
        self.zone = self.record.timezone = _zone(request, self.record, voice)
        self.days = _days(request, self.record, self.zone, voice)
        self.outcomes = Counter[str]()
        if "prometheus" in request.sources:
            self.samples = Samples(Server(settings), selector(settings))
        firsts = [self.record.settings.get("since"), settings.since, *map(str, self.days[:1])]
        own = settings.replace(since=min(filter(None, firsts), default=None))
        self.record.settings = own.model_dump(exclude_defaults=True, exclude={"into"})
        self.record.save(self.folder)

    def _stored_records(self, day: date) -> bytes:
        path = day_file(self.folder, "sacct", day)
        try:
            return gzip.decompress(path.read_bytes()) if path.exists() else b""
        except (gzip.BadGzipFile, EOFError, zlib.error):
            raise InputError(str(path), "is damaged", "Delete it, and fetch again") from None

    def _get_sacct(self, day: date) -> str:
        records = sacct.between(*borders(day, self.zone), self.request.settings.clusters)
        # A header alone is an empty day. Whatever else there is, the reader will account for.
        if not records.partition(b"\n")[2].strip():
            raise _EmptyError
        if records != self._stored_records(day):  # A new time on the file would start a rerun.
            with replacing(day_file(self.folder, "sacct", day)) as partial:
                partial.write_bytes(gzip.compress(records, 6, mtime=0))
                flush(partial)
        going = len(sacct.attempts(records, only_unfinished=True))
        return plural(len(sacct.attempts(records)), "job") + (
            f", {going:,} not ended" if going else ""
        )

    def _get_prometheus(self, day: date) -> str:
        (start, end), gaps = borders(day, self.zone), list[int]()

        def advance(seconds: int, has_samples: bool) -> None:
            bar.update(seconds)
            gaps.append(0 if has_samples else seconds)

        with (
            tqdm(
                desc=str(day), total=end - start, bar_format=BAR, leave=False, disable=None
            ) as bar,
            replacing(day_file(self.folder, "prometheus", day)) as partial,
        ):
            if not (count := write_samples(self.samples.between(start, end, advance), partial)):
                raise _EmptyError
            flush(partial)
        gap = f", but none in {duration(sum(gaps))} of the day" if sum(gaps) >= LONG_GAP_S else ""
        return plural(count, "sample") + gap

    def _missing(self, source: str) -> list[date]:
        """An empty day is asked for again only with --from, or with another question."""
        settings, record = self.request.settings, self.record
        question = f"{settings.prometheus} {selector(settings)}"
        question = ",".join(settings.clusters) if source == "sacct" else question
        missing = [day for day in self.days if not day_file(self.folder, source, day).exists()]
        if record.questions.get(source, question) != question:
            record.empty[source] = []
            if len(missing) < len(self.days):
                self.voice.warn(
                    f"The {source} files in {self.folder} were fetched with other settings. They "
                    "stay as they are: delete them, or use another folder, to get those days again."
                )
        record.questions[source] = question
        empty = set() if self.request.first else set(record.empty.get(source, ()))
        if source == "sacct":
            record.settled = sorted(set(record.settled) - set(map(str, missing)))
        record.save(self.folder)
        return [day for day in missing if str(day) not in empty]

    def _get(self, source: str, day: date, label: str, outcome: str = "stored") -> None:
        line, empty = f"{label} {source} {day}", set(self.record.empty.get(source, ()))
        try:
            got = self._get_sacct(day) if source == "sacct" else self._get_prometheus(day)
            self.voice.say(f"{line}: {got}")
            empty.discard(str(day))
        except _EmptyError:
            self.voice.warn(f"{line}: empty, so no file is written")
            empty.add(str(day))
            outcome = "empty"
        except UnreachableError:
            raise
        except InputError as error:
            self.voice.warn(f"{line}: not stored. {error}")
            outcome = "failed"
        self.outcomes[outcome] += 1
        self.record.empty[source] = sorted(empty)
        self.record.save(self.folder)

    def _bring_up_to_date(self, new: list[date]) -> None:
        """A job that had not ended is in the next day's file too, which then speaks for it.

        So a day is asked for again only if it has such a job and the next day does not.
        """
        settled = set(self.record.settled)
        for day in self.days:
            if str(day) in settled or not day_file(self.folder, "sacct", day).exists():
                continue
            going = sacct.attempts(self._stored_records(day), only_unfinished=True)
            if not going or going <= sacct.attempts(self._stored_records(day + DAY)):
                self.record.settled.append(str(day))
            elif day not in new:
                self._get("sacct", day, "[again]", "brought up to date")
        self.record.save(self.folder)

    def _check_is_read(self, source: str) -> None:
        files = (day_file(self.folder, source, day) for day in reversed(self.days))
        file, fleet = next(filter(Path.exists, files), None), self.request.fleet
        if file is None or fleet is None:
            return
        key = "jobs" if source == "sacct" else "telemetry"
        for own in fleet.sources(key):
            try:
                if file.resolve() in map(Path.resolve, map(Path, expand(own.path))):
                    return
            except InputError:
                continue
        self.voice.warn(f"The data set {fleet.name} does not read {file}: add it to `{key}`.")

    def of(self, source: str) -> None:
        missing = self._missing(source)
        try:
            for number, day in enumerate(missing, 1):
                self._get(source, day, f"[{number}/{len(missing)}]")
            if source == "sacct":
                self._bring_up_to_date(missing)
        except InputError as error:
            self.voice.warn(str(error))
            self.outcomes["failed"] += 1
        self._check_is_read(source)


def update(request: Request, voice: Voice) -> bool:
    """Whether nothing failed. One day's failure stops neither the next, nor the other source."""
    with alone_in(request.folder, voice.say):
        work = _Update(request, voice)
        if work.days:
            voice.say(f"{request.folder}: {work.days[0]} to {work.days[-1]}, in {work.zone}")
        for source in request.sources:
            work.of(source)
    counts = ", ".join(f"{count} {outcome}" for outcome, count in work.outcomes.items())
    voice.say(f"{request.folder}: {counts or 'no day is missing'}.")
    if work.outcomes["empty"]:
        voice.warn("To ask for an empty day again, name it with --from and --to.")
    return not work.outcomes["failed"]
