"""Ends the programs that a step has started, even if the step or its run gets SIGKILL.

The programs carry their step's mark in their environment, where it can be found after their
parents are gone. A guard in a session of its own waits for the step's end. If the guard is killed
too, the next step in the same folder ends what is left before it measures anything.
"""

import os
import select
import signal
import socket
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path

import psutil

from headroom.collect.process import end

MARK = "HEADROOM_STEP"
POLL_S = 0.5


def _place() -> str:
    """A launcher takes the mark to other hosts, where a process number says nothing."""
    return sha256(os.fsencode(f"{socket.gethostname()}:{Path.cwd()}")).hexdigest()[:16]


def _is_alive(pid: int) -> bool:
    with suppress(psutil.NoSuchProcess):
        return bool(psutil.Process(pid).status() != psutil.STATUS_ZOMBIE)
    return False


def _marked(is_over: Callable[[int], bool]) -> list[psutil.Process]:
    """The programs of this folder's steps that are over."""
    found, here = [], _place()
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            place, _, step = process.environ().get(MARK, "").partition(":")
            if place == here and is_over(int(step)):
                found.append(process)
    return found


@contextmanager
def guarded() -> Iterator[None]:
    """For a step that starts users' programs. It gets KeyboardInterrupt when it is to stop."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    end(lambda: _marked(lambda step: not _is_alive(step)))
    # Snakemake starts a step through a shell.
    run = next(parent for parent in psutil.Process().parents() if parent.name() != "bash")
    command = [sys.executable, "-P", "-m", __name__, str(os.getpid()), str(run.pid)]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, start_new_session=True) as guard:
        assert guard.stdout
        guard.stdout.readline()  # Its start would disturb the first timing.
        os.environ[MARK] = f"{_place()}:{os.getpid()}"
        yield


def _guard(step: int, run: int) -> None:
    """Standard input is a pipe from the step, which closes however the step ends."""
    print(flush=True)
    while not select.select([sys.stdin], [], [], POLL_S)[0]:
        if not _is_alive(run):
            with suppress(ProcessLookupError):
                os.kill(step, signal.SIGTERM)
            sys.stdin.read()
    end(lambda: _marked(lambda owner: owner == step))


if __name__ == "__main__":
    _guard(*map(int, sys.argv[1:]))
