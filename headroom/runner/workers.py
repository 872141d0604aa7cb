"""Runs local steps in processes that are used again, as starting Python costs more than most do."""

import atexit
import os
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from queue import Empty, LifoQueue
from typing import Any

import psutil
from snakemake.benchmark import benchmarked
from snakemake.script import PythonScript

from headroom.runner.worker import READY

# With this variable at 0, every step has a process of its own, as it has on Slurm.
SWITCH = "HEADROOM_WORKERS"
# These start the user's programs, which must see nothing that an earlier step left.
ALONE = ("collect_build", "collect_check", "collect_runs")
# What Snakemake sets for each step.
THREADS = ("OMP_NUM", "GOTO_NUM", "OPENBLAS_NUM", "MKL_NUM", "VECLIB_MAXIMUM", "NUMEXPR_NUM")
TMPDIRS = ("TMPDIR", "TMP", "TEMPDIR", "TEMP")


class Worker:
    """See worker.py. It ends when its channel closes, so also when the run is killed."""

    def __init__(self, tmpdir: str | None) -> None:
        environment = os.environ | {f"{name}_THREADS": "1" for name in THREADS}
        environment |= dict.fromkeys(TMPDIRS, tmpdir) if tmpdir else {}
        self._channel, theirs = socket.socketpair()
        command = [sys.executable, "-P", "-m", "headroom.runner.worker", str(theirs.fileno())]
        with theirs:
            self.process = psutil.Popen(command, env=environment, pass_fds=[theirs.fileno()])

    def run(self, script: str) -> bool:
        """Whether it can take another step afterwards."""
        with suppress(ConnectionError):
            self._channel.sendall(os.fsencode(script) + b"\n")
            if answer := self._channel.recv(1):
                return answer == READY
        raise subprocess.CalledProcessError(self.close(), f"{sys.executable} {script}")

    def close(self) -> int:
        self._channel.close()
        return int(self.process.wait())

    @contextmanager
    def measured(self, record: Any) -> Iterator[None]:
        """Fills a rule's `benchmark`. Snakemake alone would count the earlier steps too."""
        if record is None:
            yield
            return
        cpu_s, (read_mib, written_mib) = self._cpu_s(), self._traffic_mib()
        with benchmarked(self.process.pid) as sampled:
            yield
        # A copy, as the last sample may come after the step's end.
        vars(record).update(vars(sampled), cpu_time=self._cpu_s() - cpu_s)
        if record.io_in is not None:
            read, written = self._traffic_mib()
            record.io_in, record.io_out = read - read_mib, written - written_mib

    def _cpu_s(self) -> float:
        return sum(self.process.cpu_times()[:4])

    def _traffic_mib(self) -> tuple[float, float]:
        if not hasattr(psutil.Process, "io_counters"):  # macOS
            return 0, 0
        counted = self.process.io_counters()
        return counted.read_bytes / 2**20, counted.write_bytes / 2**20


class Workers:
    """As many as steps run at once. The one used last has imported most, and goes first."""

    def __init__(self) -> None:
        self._idle: dict[str | None, LifoQueue[Worker]] = {}

    def _take(self, tmpdir: str | None) -> Worker:
        with suppress(Empty):
            while worker := self._idle.setdefault(tmpdir, LifoQueue()).get_nowait():
                if worker.process.poll() is None:
                    return worker
                worker.close()
        return Worker(tmpdir)

    def run(self, script: str, tmpdir: str | None = None, record: Any = None) -> None:
        worker = self._take(tmpdir)
        with worker.measured(record):
            is_ready = worker.run(script)
        if is_ready:
            self._idle[tmpdir].put(worker)
        else:
            worker.close()

    def close(self) -> None:
        for idle in self._idle.values():
            while not idle.empty():
                idle.get().close()


def share_processes() -> None:
    """Snakemake has no setting for how a `script` is started, so this takes its method's place."""
    if os.getenv(SWITCH) == "0":
        return
    workers, start_alone = Workers(), PythonScript.execute_script
    atexit.register(workers.close)

    def execute_script(job: Any, fname: str, edit: bool = False) -> None:
        deployed = job.conda_env or job.container_img or job.env_modules
        if deployed or job.threads != 1 or job.rulename in ALONE:
            start_alone(job, fname, edit)
        else:
            workers.run(fname, job.resources.get("tmpdir"), job.bench_record)

    PythonScript.execute_script = execute_script
