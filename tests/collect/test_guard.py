"""A SIGKILL must not leave a program running, or it would spoil the next timing."""

import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest

# The program starts another in a session of its own, as a launcher's daemon would be.
STEP = """
import os, pathlib, sys
from headroom.collect.guard import guarded
from headroom.collect.process import Workdir

with guarded():
    program = ["sh", "-c", sys.argv[1]]
    Workdir(pathlib.Path(), os.environ, pathlib.Path("output"), 60).run(program)
"""
PROGRAM = "(setsid sleep 60 & echo $! > daemon); echo $$ > new; mv new program; exec sleep 60"
RUN = "import subprocess, sys; subprocess.run(['bash', '-c', '\"$@\"; true', '-', *sys.argv[1:]])"


def until(condition):
    deadline = time.monotonic() + 30
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)
    return condition()


def is_running(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


@pytest.fixture
def started(tmp_path):
    """A run, its step and that step's guard, and the programs."""
    run = psutil.Popen(
        [sys.executable, "-c", RUN, sys.executable, "-c", STEP, PROGRAM], cwd=tmp_path
    )
    assert until((tmp_path / "program").exists)
    programs = [psutil.Process(int((tmp_path / n).read_text())) for n in ("program", "daemon")]
    step = programs[0].parent()
    (guard,) = (child for child in step.children() if child not in programs)
    yield {"run": run, "step": step, "guard": guard}, programs
    for process in (run, step, guard, *programs):
        with suppress(psutil.NoSuchProcess):
            process.kill()
    run.wait()


def next_step(folder):
    subprocess.run([sys.executable, "-c", STEP, "true"], cwd=folder, check=True)


@pytest.mark.parametrize("victim", ["run", "step"])
def test_the_programs_end_with_a_killed_run_or_step(started, victim):
    ours, programs = started
    ours[victim].kill()
    assert until(lambda: not any(map(is_running, [*programs, ours["step"], ours["guard"]])))


def test_the_next_step_in_the_folder_ends_what_a_killed_guard_has_left(started, tmp_path):
    ours, programs = started
    next_step(tmp_path)
    assert all(map(is_running, programs)), "their step is alive"
    for name in ("guard", "step", "run"):
        ours[name].kill()
    (elsewhere := tmp_path / "elsewhere").mkdir()
    next_step(elsewhere)
    assert all(map(is_running, programs))
    next_step(tmp_path)
    assert not any(map(is_running, programs))
