import fcntl
import os
import shutil
import subprocess
import tempfile

import pytest
from hypothesis import settings
from scheduling import (  # noqa: F401
    pytest_addoption,
    pytest_collection_finish,
    pytest_collection_modifyitems,
    pytest_configure,
    pytest_xdist_auto_num_workers,
)
from support import ROOT, SHARED, STEADY_POLLS, snakemake

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of other people's data, which the repository never holds."""
    if not (SHARED / "data").is_dir():
        pytest.skip(f"needs the public data and tool samples in {SHARED} (see HEADROOM_SHARED)")
    return SHARED


def pytest_sessionfinish(session):
    """With HEADROOM_NO_SKIPS set, as in CI, a skipped test fails the run."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if reporter and reporter.stats.get("skipped") and os.environ.get("HEADROOM_NO_SKIPS"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(scope="session")
def built_once(tmp_path_factory, worker_id):
    """Gives the folder that `build` has filled. One worker builds it, and the others wait."""
    own = tmp_path_factory.getbasetemp()
    common = (own if worker_id == "master" else own.parent) / "built"
    common.mkdir(exist_ok=True)

    def folder_of(name, build):
        folder, done = common / name, common / f"{name}.done"
        with (common / f"{name}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not done.exists():
                assert not folder.exists(), f"another test has failed to build {name}"
                folder.mkdir()
                build(folder)
                done.touch()
        return folder

    return folder_of


@pytest.fixture(scope="session")
def bundled(built_once):
    """The folder of one `./run` with no arguments. Only test_bundled.py may run in it."""
    return built_once("bundled", lambda folder: snakemake(folder, "--cores=all"))


@pytest.fixture(scope="session")
def browser():
    from present.browser import CHROMIUM, chromium

    if not CHROMIUM:
        pytest.skip("needs chromium on PATH")
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="session")
def with_prometheus():
    """For the tests that start a real server with `servers.prometheus`."""
    if not shutil.which("promtool"):
        pytest.skip("needs the package prometheus")


@pytest.fixture(scope="session")
def login_node():
    """Runs a command in the checkout, on the cluster's login node."""
    if os.geteuid() != 0 or not shutil.which("sbatch"):
        pytest.skip("needs root and the packages named at the top of tests/local-slurm.sh")
    with tempfile.TemporaryDirectory() as state:  # Short: it holds sockets.
        os.chmod(state, 0o755)  # noqa: PTH101
        variables = {"LOCAL_SLURM_DIR": f"{state}/slurm", "PYTHONPATH": str(STEADY_POLLS)}

        def cluster(*command):
            done = subprocess.run(
                [ROOT / "tests/local-slurm.sh", *command],
                cwd=ROOT,
                env=os.environ | variables,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                timeout=1800,
            )
            assert done.returncode == 0, done.stdout[-6000:]
            return done.stdout

        cluster("start")
        try:
            yield lambda *command: cluster("run", *command)
        finally:
            cluster("stop")
