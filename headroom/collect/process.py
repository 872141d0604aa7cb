"""Starts one command, times it, and ends it if it overruns."""

import ctypes
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from os import devnull
from pathlib import Path

import psutil

from headroom.schema.reasons.collect import RunFailure

GRACE_S = 3
PR_SET_CHILD_SUBREAPER = 36


class RunError(Exception):
    """Why one run gave no measurement. The sweep records it and goes on."""


def end(find: Callable[[], list[psutil.Process]]) -> None:
    """Ends the processes that `find` lists, and their descendants."""
    # Gently first: a launcher needs the chance to end its ranks on other nodes.
    for stop in (signal.SIGTERM, signal.SIGKILL):
        family = find()
        for child in list(family):
            with suppress(psutil.Error):
                family += child.children(recursive=True)
        for member in family:
            with suppress(psutil.Error):
                member.send_signal(stop)
        psutil.wait_procs(family, GRACE_S)


def _end_children(spared: Collection[psutil.Process]) -> None:
    """They share our process group, so Ctrl-C reaches them too."""
    end(lambda: [child for child in psutil.Process().children() if child not in spared])


def _adopt_orphans(wanted: bool) -> None:
    """On Linux, a process whose parent ends then becomes our child, where we can find it."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(wanted), 0, 0, 0)


@contextmanager
def _supervised(timeout_s: float) -> Iterator[None]:
    """Ends what the block starts: on a time-out, and afterwards, or it would slow the next run."""
    earlier = psutil.Process().children()
    # wait(timeout) polls, and would add up to 50 ms to the time.
    timer = threading.Timer(timeout_s, _end_children, [earlier])
    _adopt_orphans(True)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        timer.join()
        _end_children(earlier)
        _adopt_orphans(False)


@dataclass(frozen=True)
class Workdir:
    """Where commands run, and the file that takes what they print."""

    folder: Path
    environment: Mapping[str, str]
    output: Path
    timeout_s: float

    def run(self, command: Sequence[str], stdin: str | None = None) -> tuple[int, float]:
        """The exit code, and the seconds that it took."""
        deadline = time.monotonic() + self.timeout_s
        with self.output.open("ab") as output, _supervised(self.timeout_s):
            try:
                with (self.folder / (stdin or devnull)).open("rb") as source:
                    start = time.perf_counter()
                    process = subprocess.Popen(
                        command,
                        cwd=self.folder,
                        env={**self.environment, "PWD": str(self.folder)},
                        stdin=source,
                        stdout=output,
                        stderr=output,
                    )
            except OSError as error:
                name = error.filename or command[0]
                reason = RunFailure.CANNOT_OPEN.format(name=name, error=error.strerror)
                raise RunError(reason) from None
            outcome = process.wait(), round(time.perf_counter() - start, 6)
            overran = time.monotonic() >= deadline
        if overran:
            raise RunError(RunFailure.TIMEOUT.format(name=command[0], seconds=self.timeout_s))
        return outcome

    def check_run(self, command: Sequence[str]) -> None:
        if code := self.run(command)[0]:
            raise RunError(RunFailure.EXIT_CODE.format(name=command[0], code=code))


def capture(command: Sequence[str], environment: Mapping[str, str]) -> tuple[int, str]:
    """The exit code and text of a short command."""
    try:
        done = subprocess.run(
            command, env=environment, input=b"", capture_output=True, timeout=120, check=False
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return 127, str(error)
    return done.returncode, (done.stdout + done.stderr).decode(errors="replace")
