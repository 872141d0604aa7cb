"""A process that runs one step's script after another, and so imports each library once.

It answers each script's path with an empty line. A step that fails ends it, with the step's own
exit code.
"""

import gc
import os
import runpy
import socket
import sys
from contextlib import suppress


def serve(channel: socket.socket) -> None:
    search_path = sys.path.copy()
    for line in channel.makefile("rb"):
        runpy.run_path(os.fsdecode(line.rstrip(b"\n")), run_name="__main__")
        sys.path[:] = search_path  # Snakemake's preamble adds to it.
        gc.collect()
        gc.freeze()  # What is left is mostly modules, which no collection need look at again.
        with suppress(ConnectionError):  # The run was killed.
            channel.sendall(b"\n")


if __name__ == "__main__":
    try:
        serve(socket.socket(fileno=int(sys.argv[1])))
    except KeyboardInterrupt:
        sys.exit(130)
