"""Headroom as users install it: from a wheel or a git URL, and run far from the checkout."""

import os
import re
import shutil
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import pandas as pd
import pytest
from servers import past_job, prometheus
from support import QUICK_POLLS, ROOT, job

pytestmark = pytest.mark.workflow
JOBS = "results/site/tables/jobs.csv"
CONFIG = "datasets: [{name: site, kind: fleet, jobs: [{path: jobs.csv}]}]"


def shell(script, folder, environment, login_node=None):
    command = ["env", "-C", folder, *(f"{k}={v}" for k, v in environment.items())]
    command += ["bash", "-ec", f"exec </dev/null 2>&1; {script}"]
    if login_node:
        return login_node(*command)
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True)
    assert done.returncode == 0, done.stdout[-6000:]
    return done.stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The checkout as it stands, committed."""
    copy = tmp_path_factory.mktemp("repository")
    for name in shell("git ls-files -zco --exclude-standard", ROOT, {}).split("\0")[:-1]:
        if os.path.lexists(ROOT / name):
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name, follow_symlinks=False)
    author = "-c user.name=test -c user.email=test@localhost -c commit.gpgsign=false"
    shell(f"git init -q && git add -A && git {author} commit -qm copy", copy, {})
    return copy


@pytest.fixture(scope="module")
def offline(tmp_path_factory):
    """Variables under which pip finds every library installed, and nothing finds the checkout."""
    libraries = tmp_path_factory.mktemp("libraries")
    for entry in Path(pd.__file__).parents[1].iterdir():
        if "headroom" not in entry.name and not re.match(r"pip\b", entry.name):
            (libraries / entry.name).symlink_to(entry)
    own = str(Path(sys.executable).parent)
    path = [folder for folder in os.environ["PATH"].split(os.pathsep) if folder != own]
    return {
        "PATH": os.pathsep.join([str(Path(sys._base_executable).parent), *path]),
        "PYTHONPATH": libraries,
        "PIP_NO_INDEX": 1,
        "PIP_NO_BUILD_ISOLATION": 0,  # For pip, 0 turns this on.
        "PIP_DISABLE_PIP_VERSION_CHECK": 1,
    }


@pytest.fixture(scope="module")
def wheel(repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    shell(f"{sys.executable} -m hatchling build -t wheel -d {folder}", repository, {})
    return next(folder.glob("*.whl"))


def contents(venv):
    files = (f for f in venv.rglob("*") if f.is_file() and "__pycache__" not in f.parts)
    return {file: file.stat().st_mtime_ns for file in files}


@pytest.fixture(scope="module")
def headroom(wheel, tmp_path_factory):
    """The command, in an environment that is never activated and that no test may change."""
    venv = tmp_path_factory.mktemp("venv")
    install = f"{sys.executable} -m uv pip install -q --offline --no-deps -p bin/python {wheel}"
    shell(f"{sys.executable} -m venv --without-pip . && {install}", venv, {})
    before = contents(venv)
    yield venv / "bin" / "headroom"
    assert contents(venv) == before


@pytest.fixture
def site(tmp_path):
    pd.DataFrame([job("1", end=7200, gpus=2)]).to_csv(tmp_path / "jobs.csv", index=False)
    (tmp_path / "headroom.yaml").write_text(CONFIG)
    return tmp_path


def test_the_wheel_has_every_file_of_the_library_and_the_workflow(wheel, repository):
    packed = set(zipfile.ZipFile(wheel).namelist())
    assert set(shell("git ls-files headroom", repository, {}).splitlines()) <= packed
    folders = "Snakefile rules scripts config profiles data results/published"
    workflow = shell(f"git ls-files {folders}", repository, {}).splitlines()
    assert {f"headroom/workflow/{name}" for name in workflow} <= packed


def test_the_wheel_plans_the_bundled_study_and_its_verification(headroom, offline, tmp_path):
    output = shell(f"{headroom} run all verify --dry-run", tmp_path, offline)
    assert {"sample_fleet", "fit_task", "verify_dataset"} <= set(re.findall(r"rule (\w+):", output))
    assert "site-packages/headroom/workflow/results/published/sample-fleet/" in output
    assert f"{ROOT}/headroom" not in output


def test_the_wheel_runs_a_users_config_and_ends_in_any_mistake(headroom, offline, site):
    run = f"{headroom} run {JOBS}"
    assert "[4/4] fleet_jobs site" in shell(run, site, offline)
    assert pd.read_csv(site / JOBS)["gpu_hours"].item() == 4

    (site / "other.csv").write_text("no,jobs\nat,all\n")
    (site / "headroom.yaml").write_text(CONFIG.replace("jobs.csv", "other.csv"))
    output = shell(f"! {run}", site, offline)
    assert output.splitlines()[-1].startswith("Headroom: other.csv: has no header")
    assert (output.count("Headroom: "), output.count("Error")) == (1, 0)


def test_an_installation_refuses_to_publish_into_itself(headroom, offline, tmp_path):
    output = shell(f"! {headroom} run publish", tmp_path, offline)
    assert "`publish` would write into the installation" in output.splitlines()[-1]


@pytest.mark.slurm
def test_under_slurm_the_flags_reach_the_job_and_a_mistake_ends_the_run_at_once(
    headroom, offline, site, login_node
):
    login_node("sacctmgr", "-i", "add", "qos", "night")
    login_node("sacctmgr", "-i", "add", "account", "0815-x")
    login_node("sacctmgr", "-i", "add", "user", "root", "account=0815-x", "qos=night")
    (site / "bad.csv").write_text("no,jobs\nat,all\n")
    bad = "{name: bad, kind: fleet, jobs: [{path: bad.csv}]}"
    (site / "headroom.yaml").write_text(CONFIG.replace("[{name", f"[{bad}, {{name"))
    targets = "results/site/work/records.parquet results/bad/work/records.parquet"
    flags = f"--profile slurm --account 0815-x --partition gpu --qos night {' '.join(QUICK_POLLS)}"
    output = shell(f"! {headroom} run {targets} {flags}", site, offline, login_node)
    assert output.splitlines()[-1].startswith("Headroom: bad.csv: has no header")
    assert (site / "results/site/work/records.parquet").exists()
    jobs = login_node("sacct", "-nPX", "-A", "0815-x", "-o", "Partition,QOS,State").split()
    assert sorted(jobs) == ["gpu|night|COMPLETED", "gpu|night|FAILED"]


@pytest.mark.slurm
def test_the_page_followed_word_for_word_ends_in_the_pages_and_a_cron_line(
    repository, offline, login_node, with_prometheus, tmp_path, tmp_path_factory
):
    page = (ROOT / "docs/tutorials/your-cluster.md").read_text()
    start = int(time.time()) - 3 * 86400
    job_id, samples = past_job(login_node, start, 3600, [90, 0])
    with prometheus(tmp_path_factory.mktemp("prometheus"), samples, run=login_node) as url:
        environment = offline | {"HEADROOM": f"git+file://{repository}", "PROMETHEUS": url}
        commands = "".join(re.findall(r"(?s)```sh\n(.*?)```", page))
        # The workflow is slow, so the cron line builds the pages, and this step then names them.
        before, step, after = commands.rpartition("headroom run\n")
        assert step and not after
        shell(before, tmp_path, environment, login_node)
        (day, *_) = (tmp_path / "exports").glob("prometheus-*")
        day.unlink()
        line = re.search(r"```crontab\n(?:\S+ ){5}(.*)\n```\n$", page)[1]
        line = line.replace("/srv/headroom", str(tmp_path))
        cron = ["env", "-i", "PATH=/usr/bin:/bin", f"PYTHONPATH={offline['PYTHONPATH']}"]
        assert login_node(*cron, f"HOME={tmp_path}", "sh", "-c", line) == ""
    assert day.exists()
    pages = [tmp_path / "results/cluster" / name for name in ("dashboard.html", "monthly.html")]
    built = {file: file.stat().st_mtime_ns for file in pages}
    output = shell(f"source venv/bin/activate; {step}", tmp_path, environment, login_node)
    for file in pages:
        assert file.stat().st_mtime_ns == built[file]
        assert str(file) in output.partition("Open:")[2]
        assert str(file) in (tmp_path / "run.log").read_text().partition("Open:")[2]
        assert "GPU-hours" in file.read_text()
    jobs = pd.read_csv(tmp_path / "results/cluster/tables/jobs.csv", dtype={"job_id": "str"})
    figures = jobs.set_index("job_id").loc[job_id, ["rgu_hours", "recoverable_gpu_hours"]]
    assert figures.tolist() == pytest.approx([8, 1])
