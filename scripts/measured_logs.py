from pathlib import Path

from headroom.collect.gather import pack_logs
from headroom.core.script import running

with running(globals()) as job:
    pack_logs({log: log.read_bytes() for log in map(Path, job.input.logs)}, job.output.logs)
