"""Local steps share processes, and fail as a process of their own would."""

import json
from subprocess import CalledProcessError

import psutil
import pytest
from snakemake.benchmark import BenchmarkRecord

from headroom.runner.workers import Workers

NOTE = """
import json, os, sys
assert __name__ == "__main__"
seen = [os.getpid(), os.environ["OMP_NUM_THREADS"], os.environ.get("TMPDIR"), sys.path]
with open("seen.json", "w") as file:
    json.dump(seen, file)
"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs a script that then does more, and returns what it saw."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OMP_NUM_THREADS", "8")
    workers = Workers()

    def run(more="", **options):
        (tmp_path / "step.py").write_text(NOTE + more)
        workers.run("step.py", **options)
        return json.loads((tmp_path / "seen.json").read_text())

    run.workers = workers
    yield run
    workers.close()


def test_steps_share_a_process_with_one_thread_that_ends_with_the_run(run, tmp_path):
    first = run("sys.path.append('scripts')", tmpdir=str(tmp_path))
    assert run(tmpdir=str(tmp_path)) == first
    assert first[1:3] == ["1", str(tmp_path)]
    assert not {"", str(tmp_path)} & set(first[3])
    run.workers.close()
    assert not psutil.pid_exists(first[0])


@pytest.mark.parametrize(
    ("ending", "code"),
    [("sys.exit(74)", 74), ("raise ConnectionError", 1), ("os.kill(os.getpid(), 9)", -9)],
)
def test_a_failed_step_has_its_exit_code_and_the_next_a_new_process(run, ending, code):
    first = run()
    with pytest.raises(CalledProcessError) as failure:
        run(ending)
    assert failure.value.returncode == code
    assert run()[0] != first[0]


def test_a_worker_that_was_killed_while_idle_fails_no_step(run):
    worker = psutil.Process(run()[0])
    worker.kill()
    while worker.status() != psutil.STATUS_ZOMBIE:
        pass
    assert run()[0] != worker.pid


@pytest.mark.parametrize(
    "leftover",
    [
        "from headroom.learn.models._users import users_model; users_model('mine:Model')",
        "import headroom; headroom.held = b'x' * 710_000_000",
    ],
    ids=["a user's model", "much memory"],
)
def test_a_worker_that_holds_something_is_replaced(run, leftover):
    assert run(leftover)[0] != run()[0]


def test_a_benchmark_counts_its_own_step_alone(run):
    run("import time\nwhile time.process_time() < 1: pass")
    record = BenchmarkRecord()
    worker = psutil.Process(run(record=record)[0])
    assert 0 <= record.cpu_time <= sum(worker.cpu_times()[:2]) - 0.95
