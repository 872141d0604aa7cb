"""Which tests are quick, and how the tests share the cores. Both go by tests/durations.txt.

`tests/run --record-durations` updates that file. A test that it lacks counts as taking no time.
"""

import gc
import os
import time
from collections import Counter, defaultdict
from pathlib import Path

import pytest

DURATIONS = Path(__file__).with_name("durations.txt")
# The quick tests are each file's cheapest, up to this many CPU seconds for the file,
QUICK_S = 0.6
# leaving out those that start Snakemake or need something outside .venv.
OUTSIDE_MARKS = {"workflow", "slurm", "skipif"}
OUTSIDE_FIXTURES = {"shared", "bundled", "login_node", "browser", "with_prometheus"}
# Each is a worker with a cluster of its own, which waits for much of its time.
SLURM_GROUPS = ("slurm-profile", "slurm-other")
# Beyond this, more workers only wait for the longest group.
MAX_WORKERS = 8


def _recorded():
    rows = map(str.split, DURATIONS.read_text().splitlines())
    return Counter({name: float(seconds) for name, seconds in rows})


def _name(item):
    """All cases of a test have one name."""
    return f"{item.path.relative_to(DURATIONS.parent).as_posix()}::{item.originalname}"


def _cpu_s():
    return time.process_time() + sum(os.times()[2:4])


class Recorder:
    """Each test's CPU time, with its children and with the fixtures that it may share."""

    def __init__(self):
        self._fixture_s, self._own_s, self._shared_s = Counter(), Counter(), {}

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(self, fixturedef):
        start = _cpu_s()
        try:
            return (yield)
        finally:
            if fixturedef.scope != "function":
                self._fixture_s[fixturedef] += _cpu_s() - start

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_setup(self, item):
        self._start = _cpu_s() - self._fixture_s.total()
        return (yield)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item):
        report = yield
        if report.when == "call" and report.passed:
            used = [found[-1] for found in item._fixtureinfo.name2fixturedefs.values()]
            own_s = _cpu_s() - self._fixture_s.total() - self._start
            report.cpu = _name(item), own_s, sum(self._fixture_s[each] for each in used)
        return report

    def pytest_runtest_logreport(self, report):
        if hasattr(report, "cpu"):
            name, own_s, shared_s = report.cpu
            self._shared_s[name] = shared_s
            self._own_s[name] += own_s

    def pytest_terminal_summary(self, config):
        if hasattr(config, "workerinput"):
            return
        new = {name: self._own_s[name] + self._shared_s[name] for name in self._own_s}
        rows = sorted((dict(_recorded()) | new).items())
        DURATIONS.write_text("".join(f"{n} {s:.2f}\n" for n, s in rows if s >= 0.01 and _exists(n)))


def _exists(name):
    file, function = name.split("::")
    path = DURATIONS.parent / file
    return path.exists() and f"def {function}(" in path.read_text("utf-8")


def pytest_addoption(parser):
    parser.addoption("--record-durations", action="store_true", help="update tests/durations.txt")


def pytest_configure(config):
    config.addinivalue_line("markers", "quick: given by tests/scheduling.py, never by hand")
    if config.option.record_durations:
        config.pluginmanager.register(Recorder())
    gc.set_threshold(100_000)  # Imports make many objects, and little garbage.


def pytest_collection_finish():
    gc.freeze()


def pytest_xdist_auto_num_workers(config):
    """None for a single file, or if output is to be shown as it comes."""
    files = {argument.partition("::")[0] for argument in config.args}
    if (len(files) == 1 and Path(*files).is_file()) or config.option.capture == "no":
        return 0
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    waiting = 0 if config.option.markexpr else len(SLURM_GROUPS)
    return min(cores + waiting, MAX_WORKERS)


def _needs_more(item):
    marks = {mark.name for mark in item.iter_markers()}
    return bool(marks & OUTSIDE_MARKS or OUTSIDE_FIXTURES.intersection(item.fixturenames))


def quick_names(names, seconds):
    spent, chosen = Counter(), set()
    for name in sorted(set(names), key=lambda name: (seconds[name], name)):
        file = name.partition("::")[0]
        spent[file] += seconds[name]
        if spent[file] <= QUICK_S:
            chosen.add(name)
    return chosen


def _group(item):
    """One worker runs a whole group, so that a file's fixtures are made once."""
    if "login_node" in item.fixturenames:
        return SLURM_GROUPS[item.path.stem != "test_slurm"]
    return _name(item).partition(".py::")[0].replace("/", "-")


def _turn(group, items, seconds):
    """The longest go first, but those that read the default run wait until it should be there."""
    if group in ("workflow-test_bundled", *SLURM_GROUPS):
        return 0, 0
    alone = {_name(item) for item in items if "bundled" not in item.fixturenames}
    total = sum(seconds[name] for name in sorted(alone))  # Each worker must get the same order.
    reads_bundled = any("bundled" in item.fixturenames for item in items)
    return 1, -(min(total, 10) if reads_bundled else total)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    seconds, groups = _recorded(), defaultdict(list)
    quick = quick_names((_name(item) for item in items if not _needs_more(item)), seconds)
    for item in items:
        groups[_group(item)].append(item)
        item.add_marker(pytest.mark.xdist_group(_group(item)))
        if _name(item) in quick and not _needs_more(item):
            item.add_marker("quick")
    if hasattr(config, "workerinput"):
        turns = sorted(groups, key=lambda group: _turn(group, groups[group], seconds))
        items[:] = [item for group in turns for item in groups[group]]
