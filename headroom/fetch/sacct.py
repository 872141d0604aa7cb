"""Job records from `sacct`, with the columns that docs/how-to/export.md gives."""

import os
import re
import subprocess
import time
from collections.abc import Sequence
from datetime import UTC, datetime

from headroom.fetch.server import BACKOFF_S, RETRIES, TooLargeError, UnreachableError
from headroom.io.errors import InputError
from headroom.schema.states import UNFINISHED
from headroom.settings.fetch import PASSWORD, TOKEN

COLUMNS = (
    "JobID,JobIDRaw,Cluster,User,Account,Partition,QOS,State,Submit,Start,End,ElapsedRaw,"
    "Suspended,TimelimitRaw,NNodes,AllocCPUS,NTasks,NodeList,AllocTRES,ReqMem,TotalCPU,MaxRSS,"
    "TRESUsageInTot,TRESUsageInMax,AdminComment,JobName"
)
ENVIRONMENT = {"TZ": "UTC", "SLURM_TIME_FORMAT": "%s", "SLURM_BITSTR_LEN": "0"}
DAY_TIMEOUT_S, MIN_SPAN_S = 3600, 3600
AGAIN = "Try again when sacct works"
# It can print an error and still exit with 0.
_COMPLAINT = re.compile(r"(?i)\b(error|fatal|warning)\b")
# slurmdbd's MaxQueryTimeRange, and its limit on a reply.
_TOO_LARGE = re.compile("Too wide of a date range|Query result exceeds size limit")
_NO_CONNECTION = re.compile("(?i)connect|configuration|Socket timed out")
# A job's line, and not a step's, with its raw id, cluster, state and time of submission.
_JOB = re.compile(rb"(?m)^\d[^|.\n]*\|(\d+)\|([^|\n]*)\|(?:[^|\n]*\|){4}([A-Z_]+)[^|\n]*\|(\w*)")


def ask(selection: Sequence[str], clusters: Sequence[str], timeout_s: float) -> bytes:
    """What sacct prints for the jobs that these arguments select."""
    command = ["sacct", "-a", "-D", "-P", "--noconvert", *selection, "-o", COLUMNS]
    command += [f"--clusters={','.join(clusters)}"] if clusters else []
    environment = {k: v for k, v in os.environ.items() if k not in (TOKEN, PASSWORD)} | ENVIRONMENT
    try:
        done = subprocess.run(command, env=environment, capture_output=True, timeout=timeout_s)
    except FileNotFoundError:
        fix = "Use a machine that has Slurm's commands; in a crontab, set PATH"
        raise UnreachableError("sacct", "is not on PATH", fix) from None
    except subprocess.TimeoutExpired:
        raise UnreachableError("sacct", f"gave no answer in {timeout_s:g} s", AGAIN) from None
    said = " ".join(done.stderr.decode(errors="replace").split())
    if done.returncode or _COMPLAINT.search(said):
        problem = f'says "{said[-300:]}"' if said else f"failed with status {done.returncode}"
        if _TOO_LARGE.search(said):
            raise TooLargeError("sacct", problem, "Fetch as one of Slurm's operators")
        raise (UnreachableError if _NO_CONNECTION.search(said) else InputError)(
            "sacct", problem, AGAIN
        )
    if done.stdout and not (done.stdout.startswith(b"JobID|") and done.stdout.endswith(b"\n")):
        problem = "printed no header, or only a part of its records"
        raise InputError("sacct", problem, "Check that it is Slurm's own, and no wrapper")
    return done.stdout


def _patiently(selection: Sequence[str], clusters: Sequence[str]) -> bytes:
    for attempt in range(RETRIES):
        try:
            return ask(selection, clusters, DAY_TIMEOUT_S)
        except UnreachableError as error:
            if not _NO_CONNECTION.search(error.problem):
                raise
        time.sleep(BACKOFF_S * 2**attempt)
    return ask(selection, clusters, DAY_TIMEOUT_S)


def between(start: int, end: int, clusters: Sequence[str]) -> bytes:
    """Every job that waited or ran in that time, as it stands now."""
    since, until = (f"{datetime.fromtimestamp(at, UTC):%Y-%m-%dT%H:%M:%S}" for at in (start, end))
    try:
        return _patiently(["-S", since, "-E", until], clusters)
    except TooLargeError:
        if end - start <= MIN_SPAN_S:
            raise
    middle = (start + end) // 2
    first, second = between(start, middle, clusters), between(middle, end, clusters)
    return first + second.partition(b"\n")[2] if first else second


def attempts(records: bytes, only_unfinished: bool = False) -> set[tuple[bytes, ...]]:
    """Each one's raw id, cluster and time of submission, which a requeue sets anew."""
    return {
        (raw_id, cluster, submit)
        for raw_id, cluster, state, submit in _JOB.findall(records)
        if not only_unfinished or state.decode() in UNFINISHED
    }
