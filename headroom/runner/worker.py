"""A process that runs one step's script after another, and so imports each library once.

It answers each script's path with one byte. A step that fails ends it, with the step's exit code.
"""

import gc
import os
import runpy
import socket
import sys
from contextlib import suppress

import psutil
import pyarrow as pa

READY, SPENT = b"+", b"-"
# A worker that holds more after a step gives way, so that the next step has that memory.
MAX_IDLE_BYTES = 700_000_000


def _has_run_users_model() -> bool:
    """Its code may leave anything behind."""
    models = sys.modules.get("headroom.learn.models._users")
    return bool(models and models.users_model.cache_info().currsize)


def _holds_much() -> bool:
    """Arrow's pool keeps what a step has freed. Below the limit, that saves the next step time."""
    process = psutil.Process()
    if process.memory_info().rss > MAX_IDLE_BYTES:
        pa.default_memory_pool().release_unused()
    return bool(process.memory_info().rss > MAX_IDLE_BYTES)


def serve(channel: socket.socket) -> None:
    search_path = sys.path.copy()
    gc.set_threshold(100_000)  # Imports and figures make many objects, and little garbage.
    for line in channel.makefile("rb"):
        runpy.run_path(os.fsdecode(line.rstrip(b"\n")), run_name="__main__")
        sys.path[:] = search_path  # Snakemake's preamble adds to it.
        gc.collect()
        gc.freeze()  # What is left is mostly modules, which no collection need look at again.
        is_spent = _has_run_users_model() or _holds_much()
        with suppress(ConnectionError):  # The run was killed.
            channel.sendall(SPENT if is_spent else READY)


if __name__ == "__main__":
    try:
        serve(socket.socket(fileno=int(sys.argv[1])))
    except KeyboardInterrupt:
        sys.exit(130)
