"""The site's record of the notices that it has sent: a CSV file that people may edit too."""

import csv
import errno
import fcntl
import io
import os
import re
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from unicodedata import normalize

import pandas as pd

from headroom.ingest.pseudonyms import pseudonym
from headroom.io.audit import Audit
from headroom.io.csv import ESCAPED, FORMULA
from headroom.io.encoding import decode
from headroom.io.errors import InputError
from headroom.io.files import FORMAT_VERSION, VERSION_KEY, check_version, replacing
from headroom.readers.archive import Member
from headroom.readers.numbers import AmbiguousError
from headroom.readers.tabular import SEPARATORS, Block, delimited, plain_name
from headroom.readers.times import date_order, parse_times

# The date comes first, since a row that starts with a user called `total` would pass for a sum.
COLUMNS = ["sent", "user"]
TITLE = f"# Notices that were sent. {VERSION_KEY}: {FORMAT_VERSION}"
VERSION = re.compile(rf"(?i){VERSION_KEY}\W*(\d+)")
PSEUDONYM = re.compile(r"user-[0-9a-f]{12}")
ISO_DATE = "Write the date as in 2026-03-09"


@dataclass
class Record:
    """`rows` has COLUMNS, with ISO dates, and then the site's own. `title` is what stood above."""

    title: list[str]
    rows: pd.DataFrame


def _is_header(line: str) -> bool:
    return {*COLUMNS} <= {plain_name(c.strip(' "')) for c in re.split(f"[{SEPARATORS}]", line)}


def _dates(cells: pd.Series, lines: str, zone: str) -> pd.Series:
    try:
        order = date_order([cells], lines)
    except AmbiguousError as error:
        raise InputError(error.location, error.problem, ISO_DATE) from None
    times = parse_times(cells, "UTC", order=order)
    wrong = times["early"].isna() | cells.str.fullmatch(r"\d{4}-\d\d?|[A-Za-z]+\W+\d{4}")
    if wrong.any():
        raise InputError(f"{lines} {wrong.idxmax()}", "has no date under `sent`", ISO_DATE)
    written, local = (times["early"].dt.tz_convert(z).dt.strftime("%F") for z in ("UTC", zone))
    return written.where(times["naive"], local)


def _rows(block: Block, zone: str) -> pd.DataFrame:
    cells = block.cells.map(lambda cell: ESCAPED.sub("", cell.strip()))
    cells = cells.rename(columns=lambda n: plain_name(n) if plain_name(n) in COLUMNS else n)
    cells = cells.loc[:, (cells.columns != "") | (cells != "").any().to_numpy()]
    if cells.columns.has_duplicates:
        raise InputError(block.file, "has two columns of one name", "Rename one of them")
    if (nobody := cells["user"] == "").any():
        fix = "Give the name, or remove the line"
        raise InputError(f"{block.locations} {nobody.idxmax()}", "has no `user`", fix)
    cells = cells.assign(sent=_dates(cells["sent"], block.locations, zone))
    return cells[list(dict.fromkeys([*COLUMNS, *cells]))]


def read_record(path: Path, zone: str) -> Record:
    """No file means that none was sent. A bad row is refused: its user would be told again."""
    text = decode(path.read_bytes()) if path.exists() else ""
    rows = pd.DataFrame(columns=COLUMNS, dtype="str")
    if not text.strip():
        return Record([TITLE], rows)
    lines = text.splitlines()
    title = list(takewhile(lambda line: not _is_header(line), lines))
    versions = VERSION.findall("\n".join(title))
    check_version(max(map(int, versions), default=FORMAT_VERSION), path)
    if title == lines:
        raise InputError(str(path), "has no header", f"Put `{','.join(COLUMNS)}` above its rows")
    audit, member = Audit(str(path)), Member.in_memory(str(path), f"{text}\n".encode())
    found = [_rows(block, zone) for block in delimited(member, audit, [[n] for n in COLUMNS])]
    for bad in audit.table().query("outcome == 'rejected'").itertuples():
        fix = "Give it a cell for each column of the header, even an empty one"
        raise InputError(str(bad.example), str(bad.reason), fix)
    rows = pd.concat(found, ignore_index=True) if found else rows
    return Record(title if versions else [TITLE, *title], rows)


def _write(record: Record, path: Path) -> None:
    table = io.StringIO()
    csv.writer(table, lineterminator="\n").writerows(
        [FORMULA.sub("'", cell) for cell in row]
        for row in (record.rows.columns, *record.rows.fillna("").to_numpy())
    )
    with replacing(path) as partial, partial.open("w", encoding="utf-8") as file:
        if path.exists():
            shutil.copymode(path, partial)
        file.write("\n".join([*record.title, table.getvalue()]))
        file.flush()
        os.fsync(file.fileno())


@contextmanager
def editing(path: Path, zone: str) -> Iterator[Record]:
    """Waits for any other writer, and stores the record if the block succeeds."""
    path = path.resolve() if path.is_symlink() else path
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.with_name(f".{path.name}.lock").open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX)
        except OSError as error:
            if error.errno not in (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP):
                raise
            fix = "Edit it by hand, or make it a link to a file system with locks"
            raise InputError(str(path), "cannot be locked against other writers", fix) from None
        record = read_record(path, zone)
        yield record
        _write(record, path)


def as_in_jobs(
    names: pd.Series, users: Collection[str], key: bytes | None, pseudonymised: bool
) -> pd.Series:
    """Real names and pseudonyms as the jobs have them, whichever way `pseudonymise` has gone since.

    A name that no job has stays, but never as a real one among pseudonyms.
    """
    known = {user: user for user in users}
    if key and not pseudonymised:
        known = {pseudonym(key, "user", user): user for user in users} | known

    def find(name: str) -> str:
        forms = [name, normalize("NFC", name), normalize("NFC", name.lower())]
        if key and pseudonymised:
            forms = [f if PSEUDONYM.fullmatch(f) else pseudonym(key, "user", f) for f in forms]
        return next((known[form] for form in forms if form in known), forms[0])

    return names.map(find).astype("str")
