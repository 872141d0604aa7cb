"""What `headroom fetch` talks to: a real Prometheus and a mock on loopback, and a fake sacct."""

import json
import os
import re
import shlex
import socket
import subprocess
import sys
import tarfile
import threading
import time
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

import psutil

from headroom.fetch.sacct import COLUMNS

UTIL = "DCGM_FI_DEV_GPU_UTIL"


def at(text):
    return int(datetime.fromisoformat(text).replace(tzinfo=UTC).timestamp())


def gpu(values, node="gpu1", number=0, name=UTIL, **labels):
    """A series. `values` maps epoch seconds to readings."""
    labels = {"__name__": name, "Hostname": node, "gpu": str(number), **labels}
    return {"metric": labels, "values": [[time, str(value)] for time, value in values.items()]}


def stored(file):
    """Each sample of a fetched day, as its labels and time."""
    with tarfile.open(file) as archive:
        replies = [json.load(archive.extractfile(member)) for member in archive]
    found = [series for reply in replies for series in reply["data"]["result"]]
    return [(series["metric"], time) for series in found for time, _ in series["values"]]


def until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def _here(*command):
    return subprocess.check_output(command, text=True)


@contextmanager
def prometheus(folder, found, *flags, run=_here):
    """The address of a real server with these series. `run` runs a command on its host."""
    folder.mkdir(exist_ok=True)
    lines = []
    for series in found:
        labels = dict(series["metric"])
        name = labels.pop("__name__")
        text = ",".join(f"{k}={json.dumps(v, ensure_ascii=False)}" for k, v in labels.items())
        lines += [f"{name}{{{text}}} {value} {time}\n" for time, value in series["values"]]
    (folder / "samples.txt").write_text("".join(lines) + "# EOF\n", "utf-8")
    (folder / "config.yaml").write_text("global: {}\n")
    blocks = ["promtool", "tsdb", "create-blocks-from", "--max-block-duration=9999h", "openmetrics"]
    _here(*blocks, folder / "samples.txt", folder / "data")
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    command = ["prometheus", f"--config.file={folder}/config.yaml", *flags]
    command += [f"--storage.tsdb.path={folder}/data", "--storage.tsdb.retention.time=100y"]
    command += [f"--web.listen-address={address}"]
    log = folder / "log"
    log.touch()
    start = f"{shlex.join(command)} </dev/null >{shlex.quote(str(log))} 2>&1 & echo $!"
    server = psutil.Process(int(run("sh", "-c", start)))
    try:
        until(lambda: "Server is ready" in log.read_text() or not server.is_running())
        assert server.is_running(), log.read_text()
        yield f"http://{address}"
    finally:
        with suppress(psutil.NoSuchProcess):
            server.kill()


@contextmanager
def mock(found=(), tls=None):
    """A server whose ranges are open on the left, as Prometheus 3's are.

    Its `fault` is given each request, and may return the status, body and headers to send instead.
    """
    state = SimpleNamespace(series=list(found), requests=[], fault=lambda request: None)

    class Handler(BaseHTTPRequestHandler):
        def log_message(self, *_):
            pass

        def do_GET(self):
            asked = dict(parse_qsl(urlsplit(self.path).query))
            end, span = int(asked["time"]), int(re.search(r"\[(\d+)s\]$", asked["query"])[1])
            request = SimpleNamespace(query=asked["query"], end=end, span=span)
            request.login = self.headers["Authorization"]
            state.requests.append(request)
            result = [
                series | {"values": [p for p in series["values"] if end - span < p[0] <= end]}
                for series in state.series
            ]
            request.reply = {
                "status": "success",
                "data": {"resultType": "matrix", "result": result},
            }
            status, body, *more = state.fault(request) or (200, request.reply)
            body = (body if isinstance(body, str) else json.dumps(body)).encode()
            with suppress(OSError):
                self.send_response(status)
                for name, value in ({"Content-Length": len(body)} | dict(*more)).items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        state.url = f"http{'s' * bool(tls)}://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield state
        finally:
            server.shutdown()


SACCT = """#!{python} -IS
import datetime, json, os, sys
here, given = os.path.dirname(__file__), sys.argv
setup = json.load(open(here + "/setup.json"))
print(json.dumps([given[1:], dict(os.environ)]), file=open(here + "/calls", "a"))
after = lambda flag: given[given.index(flag) + 1]
epoch = lambda flag: datetime.datetime.fromisoformat(after(flag) + "Z").timestamp()
if "-j" in given:
    jobs = [j for j in setup["jobs"] if after("-j") in (j["JobID"], j["JobID"].split("_")[0])]
else:
    if epoch("-E") - epoch("-S") > setup["widest"]:
        sys.exit("sacct: error: slurmdbd: Too wide of a date range in query")
    ended = lambda job: job["End"] != "Unknown" and job["End"] < epoch("-S")
    jobs = [job for job in setup["jobs"] if job["Submit"] <= epoch("-E") and not ended(job)]
for flag in given:
    if flag.startswith("--clusters=") and flag != "--clusters=all":
        jobs = [job for job in jobs if job["Cluster"] in flag.partition("=")[2].split(",")]
print(after("-o").replace(",", "|"))
for job in jobs:
    print("|".join(str(job.get(name, "")) for name in after("-o").split(",")))
print(setup["stderr"], end="", file=sys.stderr)
sys.exit(setup["status"])
"""


def record(job_id, start, seconds, state="COMPLETED", gpus=2, **more):
    """A job as sacct knows it."""
    assert set(more) <= set(COLUMNS.split(","))
    tres = "cpu=2,mem=1000M,node=1" + f",gres/gpu={gpus},gres/gpu:a100={gpus}" * bool(gpus)
    return {
        **{"JobID": job_id, "JobIDRaw": job_id, "Cluster": "north", "User": "ann", "JobName": "x"},
        **{"Account": "lab", "State": state, "Submit": start, "Start": start, "NodeList": "gpu1"},
        **{"End": "Unknown" if state == "RUNNING" else start + seconds, "ElapsedRaw": seconds},
        **{"AllocTRES": tres, **more},
    }


class Sacct:
    """Puts the stand-in first on PATH."""

    def __init__(self, folder, monkeypatch):
        self.folder = folder
        folder.mkdir()
        (folder / "sacct").write_text(SACCT.format(python=sys.executable))
        (folder / "sacct").chmod(0o755)
        monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
        self.has()

    def has(self, *jobs, stderr="", status=0, widest=1e9):
        setup = {"jobs": jobs, "stderr": stderr, "status": status, "widest": widest}
        (self.folder / "setup.json").write_text(json.dumps(setup))
        (self.folder / "calls").write_text("")

    @property
    def calls(self):
        """The arguments and the environment of each, since `has`."""
        return list(map(json.loads, (self.folder / "calls").read_text().splitlines()))

    @property
    def starts(self):
        return [given[given.index("-S") + 1] for given, _ in self.calls]


def past_job(login_node, start, seconds, levels):
    """Runs a job on the local Slurm, and returns its id and a series for each GPU's level.

    Only whole days are fetched, so its times are then moved in that Slurm's database.
    """
    submit = ["sbatch", "--parsable", "-wgpu1", f"--gres=gpu:a100:{len(levels)}", "-o/dev/null"]
    # Slurm records no partition, QOS or name for a job that ends before its start is stored.
    stored = "until sacct -nXj $SLURM_JOB_ID -o Partition | grep -q main; do sleep 0.5; done"
    job_id = login_node(*submit, f"--time={seconds // 60 + 10}", f"--wrap={stored}").strip()
    ended = ["sacct", "-nj", job_id, "-o", "State"]
    until(lambda: login_node(*ended).split() == ["COMPLETED"] * 2)
    times = f"j.time_submit={start}, j.time_eligible={start}, j.time_start={start}, "
    times += f"s.time_start={start}, j.time_end={start + seconds}, s.time_end={start + seconds}"
    tables = "local_job_table j JOIN local_step_table s USING (job_db_inx)"
    update = f"UPDATE {tables} SET {times} WHERE j.id_job={int(job_id)}"
    login_node("mariadb", "--no-defaults", "-h127.0.0.1", "slurm_acct_db", "-e", update)
    moments = range(start, start + seconds, 60)
    return job_id, [
        gpu(dict.fromkeys(moments, level), number=number, hpc_job=job_id)
        for number, level in enumerate(levels)
    ]
