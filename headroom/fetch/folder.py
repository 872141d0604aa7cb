"""A folder of fetched days, and its record of how they were fetched."""

import errno
import fcntl
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from datetime import date
from pathlib import Path
from typing import Any, Self

from headroom.io.errors import InputError
from headroom.io.files import PARTIAL, read_json, write_json
from headroom.settings.fetch import Fetch

RECORD, LOCK = ".fetch.json", ".fetch.lock"
# The files of each source, which is also their format.
FILES = {"sacct": "sacct-*.txt.gz", "prometheus": "prometheus-*.tar.gz"}


def day_file(folder: Path, source: str, day: date) -> Path:
    return folder / FILES[source].replace("*", day.isoformat())


@dataclass
class Record:
    """What the files cannot tell. It holds no secret.

    timezone   Of the days' borders. Another would leave a gap or an overlap
    settings   The latest, for `init` and for a fetch without a config
    questions  What each source was last asked, apart from the time
    empty      The days for which a source had nothing to that question
    settled    The days of sacct that no later record can change
    """

    timezone: str | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    questions: dict[str, str] = field(default_factory=dict)
    empty: dict[str, list[str]] = field(default_factory=dict)
    settled: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, folder: Path) -> Self:
        try:
            return cls(**read_json(folder / RECORD))
        except FileNotFoundError:
            return cls()
        except (ValueError, TypeError, AttributeError):
            fix = "Delete it, and fetch again with the same flags and time zone"
            raise InputError(str(folder / RECORD), "is damaged", fix) from None

    def fetch(self, folder: Path) -> Fetch:
        return Fetch.parse(self.settings | {"into": str(folder)}, str(folder / RECORD))

    def save(self, folder: Path) -> None:
        write_json(asdict(self), folder / RECORD)


def flush(path: Path) -> None:
    """A file that has its name counts as whole for good, even after a power cut."""
    with path.open("rb") as file:
        os.fsync(file.fileno())


@contextmanager
def alone_in(folder: Path, say: Callable[[str], None]) -> Iterator[None]:
    """Waits for any other fetch into the folder, and removes what a killed one left.

    Without locks, two fetches only do some work twice, since each file appears whole.
    """
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / LOCK).open("a") as lock:
        try:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                say(f"Waiting for another fetch into {folder}.")
                fcntl.flock(lock, fcntl.LOCK_EX)
        except OSError as error:
            if error.errno not in (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP):
                raise
        else:
            for name in (*FILES.values(), RECORD):
                for left in folder.glob(f".*{PARTIAL}{name}"):
                    left.unlink(missing_ok=True)
        yield
