"""A process that runs one step's script after another, and so imports each library once.

It answers each script's path with one byte. A step that fails ends it, with the step's exit code.
"""

import gc
import os
import runpy
import socket
import sys
from contextlib import suppress
from pathlib import Path

import psutil

READY, SPENT = b"+", b"-"
# A worker that holds more after a step gives way, so that the next step has that memory.
MAX_IDLE_BYTES = 700_000_000


def serve(channel: socket.socket) -> None:
    search_path = sys.path.copy()
    gc.set_threshold(100_000)  # Imports and figures make many objects, and little garbage.
    for line in channel.makefile("rb"):
        runpy.run_path(os.fsdecode(line.rstrip(b"\n")), run_name="__main__")
        # A step looks there for a user's own model, whose code may leave anything behind.
        is_spent = str(Path.cwd()) in sys.path[len(search_path) :]
        sys.path[:] = search_path  # Snakemake's preamble adds to it.
        gc.collect()
        gc.freeze()  # What is left is mostly modules, which no collection need look at again.
        is_spent |= psutil.Process().memory_info().rss > MAX_IDLE_BYTES
        with suppress(ConnectionError):  # The run was killed.
            channel.sendall(SPENT if is_spent else READY)


if __name__ == "__main__":
    try:
        serve(socket.socket(fileno=int(sys.argv[1])))
    except KeyboardInterrupt:
        sys.exit(130)
