"""Whatever stops a run, the same command ends in the tables of an undisturbed one."""

import os
import shlex
import shutil
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from disturbances import (
    FIGURE,
    FLEET,
    TARGETS,
    Trap,
    command,
    day,
    full_disk,
    halted,
    inputs,
    lay_out,
    run,
    strays,
    tables,
    wait_until,
    write_day,
)
from support import QUICK_POLLS, ROOT, snakemake

pytestmark = pytest.mark.workflow
# A file of each stage, in the order in which a run must come to them.
FLEET_STAGES = (
    "*/site/work/records.parquet",
    "*/site/work/samples/*",
    "*/site/work/plan/*2026-03-03*",
    "*/site/work/days/2026-*",
    "*/site/work/summary.parquet",
    "*/site/tables/imbalance.csv",
    "*/site/tables/waste_by_user.csv",
)
CAMPAIGN_STAGES = (
    "*/lab/work/axes.json",
    "*/lab/tables/configurations.csv",
    "*/lab/tables/roofline_summary.csv",
    "*/lab/figures/roofline.png",
)
STAGES = {
    **dict.fromkeys(FLEET_STAGES, FLEET),
    **dict.fromkeys(CAMPAIGN_STAGES, (FIGURE,)),
    "*/lab/tasks/scaling/comparisons.csv": TARGETS,
}


@pytest.fixture(scope="module")
def undisturbed(built_once):
    """On four cores, with files, members and jobs backwards: neither may change a table."""
    folder = built_once(
        "undisturbed", lambda empty: run(lay_out(empty, backwards=True), *TARGETS, "--cores=4")
    )
    assert len(tables(folder)) > 15
    return folder


def differences(folder, undisturbed, dataset="*"):
    ours, theirs = tables(folder, dataset), tables(undisturbed, dataset)
    return sorted(name for name in ours | theirs if ours.get(name) != theirs.get(name))


def test_killed_in_every_stage_on_one_core_in_another_order_it_ends_the_same(undisturbed, tmp_path):
    before, whole = inputs(lay_out(tmp_path)), tables(undisturbed)
    for stage, targets in STAGES.items():
        # The job records go before the telemetry, which is ready at the same time.
        with halted(tmp_path, stage, *targets, "--cores=1", "--prioritize=ingest_jobs"):
            if stage == FLEET_STAGES[3]:
                held = strays(tmp_path)
                refusal = run(tmp_path, *TARGETS, succeeds=False)
                assert "another run is working in this folder" in refusal.splitlines()[-1]
                assert strays(tmp_path) == held
                assert list(tmp_path.glob(".snakemake/locks/*"))
        assert strays(tmp_path), stage
        for name, content in tables(tmp_path).items():
            assert content == whole[name], (stage, name)
    output = run(tmp_path, *TARGETS)
    assert ("fit_task" in output, "ingest" in output, "merge_days" in output) == (
        True,
        False,
        False,
    )
    assert (differences(tmp_path, undisturbed), strays(tmp_path)) == ([], [])
    assert inputs(tmp_path) == before


def test_a_wrong_day_then_a_truncated_one_then_the_corrected_one(undisturbed, tmp_path):
    """Each comes with an old time, as from `rsync -a`, and the last run but one is killed."""
    file = lay_out(tmp_path) / "inputs/ldms/b.tar"
    right = file.read_bytes()
    write_day(file, {node: day(1, node, seed=1) for node in (1, 2)})
    run(tmp_path, *FLEET)
    assert FLEET[0] in differences(tmp_path, undisturbed, "site")

    file.write_bytes(right[: len(right) * 3 // 4])
    os.utime(file, (1e9, 1e9))
    for _ in range(2):  # The old tables do not come to pass for current ones.
        assert "b.tar/n2.pkl: " in run(tmp_path, *FLEET, succeeds=False).splitlines()[-1]
        assert not list(tmp_path.glob("results/site/work/samples/*/manifest.json"))

    file.write_bytes(right)
    os.utime(file, (1e9, 1e9))
    before = inputs(tmp_path)
    with halted(tmp_path, FLEET_STAGES[3], *FLEET):
        pass
    run(tmp_path, *FLEET)
    assert (differences(tmp_path, undisturbed, "site"), strays(tmp_path)) == ([], [])
    assert inputs(tmp_path) == before


def test_a_small_input_that_is_wrong_stays_wrong(tmp_path):
    """Snakemake compares small files by their checksums, and records those of a failed job too."""
    target, runs = "results/lab/tables/configurations.csv", tmp_path / "runs.csv"
    config = "datasets: [{name: lab, kind: campaign, runs: [{path: runs.csv, format: table}]}]"
    (tmp_path / "headroom.yaml").write_text(config)
    runs.write_text("application,cores,runtime_s\na,1,2\na,2,1\n")
    run(tmp_path, target)
    runs.write_text("no,runs\nat,all\n")
    for _ in range(2):
        assert run(tmp_path, target, succeeds=False).splitlines()[-1].startswith("Headroom: runs")


def test_plain_snakemake_needs_only_its_own_unlock_after_a_kill_within_a_day(undisturbed, tmp_path):
    plain = [ROOT / ".venv/bin/snakemake", *FLEET, "--cores=2", f"--snakefile={ROOT}/Snakefile"]
    plain.append("--configfile=headroom.yaml")
    with halted(lay_out(tmp_path), FLEET_STAGES[3], *FLEET):
        pass
    for command_line in ([*plain, "--unlock"], plain):
        done = subprocess.run(command_line, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
    assert (differences(tmp_path, undisturbed, "site"), strays(tmp_path)) == ([], [])


def assert_only_a_full_disk(output, folder):
    assert output.splitlines()[-1].startswith(f"Headroom: {folder}: the disk is full"), output
    assert (output.count("Headroom:"), "Traceback" in output) == (1, False), output


@pytest.mark.parametrize(
    ("pattern", "steps", "flags"),
    [
        # Neither step can leave a log, or any other sign, and the disk has room again at once.
        ("*/logs/*.log*", 2, []),
        ("*/logs/*.log*", 2, ["--full-log"]),
        # Snakemake's copy of the script, its benchmark and its metadata.
        ("*.snakemake/scripts*", 0, []),
        ("*/logs/*.tsv", 0, ["--full-log"]),
        ("*.snakemake/metadata/*", 0, ["--full-log"]),
    ],
)
def test_whichever_write_meets_the_full_disk_it_is_one_message(pattern, steps, flags, tmp_path):
    folder, prefix = lay_out(tmp_path / "study"), full_disk(tmp_path / "disk", pattern, steps)
    targets = ["results/site/work/records.parquet", "results/lab/tables/runs.csv", "--cores=2"]
    assert_only_a_full_disk(run(folder, *targets, *flags, prefix=prefix, succeeds=False), folder)
    assert len(list(tmp_path.glob("disk/refused/*"))) == (steps or 1)
    assert strays(folder) == []


@pytest.mark.slurm
def test_a_slurm_job_that_cannot_write_its_log_is_one_message(login_node, tmp_path):
    folder, prefix = lay_out(tmp_path / "study"), full_disk(tmp_path / "disk", "*/logs/*.log", 1)
    flags = ["--profile=slurm", "--retries=0", *QUICK_POLLS]
    failing = ["sh", "-c", '! "$@"', "sh", *prefix]
    output = login_node(*failing, *command(folder, "results/site/work/records.parquet", *flags))
    assert_only_a_full_disk(output, folder)


@pytest.fixture
def small_disk(tmp_path):
    """A tmpfs in a mount namespace of its own: its folder, a command's prefix, and our way in."""
    if os.geteuid() != 0 or not shutil.which("unshare"):
        pytest.skip("needs root and unshare, to mount a small disk")
    script = 'mount -t tmpfs -o size=16m none "$0" && echo mounted && exec cat'
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(["unshare", "--mount", "sh", "-c", script, tmp_path], **pipes) as keeper:
        if not keeper.stdout.readline():
            pytest.skip(f"cannot mount a small disk: {keeper.stderr.read().decode()}")
        inside = Path(f"/proc/{keeper.pid}/root{tmp_path}")
        yield tmp_path, ["nsenter", f"--target={keeper.pid}", "--mount"], inside


def test_a_full_disk_is_one_message_and_room_is_the_whole_fix(undisturbed, small_disk):
    folder, prefix, inside = small_disk
    before, filler = inputs(lay_out(inside)), inside / "filler"
    # No room at all, room for Snakemake's own files alone, and room for part of the samples.
    for room in (0, 40_000, 600_000):
        filler.unlink(missing_ok=True)
        filler.write_bytes(bytes(shutil.disk_usage(inside).free - room))
        assert_only_a_full_disk(run(folder, *FLEET, prefix=prefix, succeeds=False), folder)
        assert strays(inside) == []
    filler.unlink()
    run(folder, *FLEET, prefix=prefix)
    assert (differences(inside, undisturbed, "site"), strays(inside)) == ([], [])
    assert inputs(inside) == before


@pytest.mark.slurm
def test_a_cancelled_job_runs_again_and_a_killed_run_leaves_no_job_behind(
    undisturbed, login_node, tmp_path
):
    folder = lay_out(tmp_path / "study")
    before, target = inputs(folder), "results/lab/tables/configurations.csv"
    plain = command(folder, target, "--profile=slurm", *QUICK_POLLS)
    traps = []
    for name in ("killed", "cancelled"):
        (tmp_path / name).mkdir()
        traps.append(Trap(tmp_path / name, CAMPAIGN_STAGES[0]))

    group = tmp_path / "group"
    script = f'setsid "$@" & echo $! > {shlex.quote(str(group))}; wait'
    with ThreadPoolExecutor() as pool:
        first = pool.submit(login_node, "sh", "-c", script, "sh", *traps[0].prefix, *plain)
        try:
            orphan = wait_until(traps[0].caught, lambda: first.done() and first.result())
        finally:
            if not first.done():
                os.killpg(int(group.read_text()), signal.SIGKILL)
        first.result()
        assert orphan in login_node("squeue", "--noheader", "--format=%i").split()

        second = pool.submit(login_node, *traps[1].prefix, *plain)
        job = wait_until(traps[1].caught, lambda: second.done() and second.result())
        queue = login_node("squeue", "--noheader", "--format=%i").split()
        login_node("scancel", job)
        assert "Cancelling the stopped run's Slurm jobs" in second.result()
    assert queue == [job]
    assert target in tables(folder)
    assert tables(folder).items() <= tables(undisturbed).items()
    assert strays(folder) == []
    assert inputs(folder) == before


@pytest.mark.slurm
def test_a_preempted_job_is_submitted_again(login_node, tmp_path):
    folder, target = lay_out(tmp_path / "study"), "results/lab/work/runs.parquet"
    trap = Trap(tmp_path, CAMPAIGN_STAGES[0])
    with ThreadPoolExecutor() as pool:
        plain = command(folder, target, "--profile=slurm", *QUICK_POLLS)
        run = pool.submit(login_node, *trap.prefix, "timeout", "300", *plain)
        job = wait_until(trap.caught, lambda: run.done() and run.result())
        urgent = ["--partition=urgent", "--nodes=3", "--exclusive", "-o/dev/null", "--wrap=true"]
        login_node("sbatch", "--wait", *urgent)
        run.result()
    assert login_node("sacct", "-nPX", "-j", job, "-o", "State").split() == ["PREEMPTED"]
    assert (folder / target).exists()


def test_an_input_that_is_replaced_during_the_run_is_an_error_and_is_read_again(tmp_path):
    jobs, target = tmp_path / "jobs.csv", "results/site/tables/jobs.csv"
    config = {"datasets": [{"name": "site", "kind": "fleet", "jobs": {"path": "jobs.csv"}}]}
    jobs.write_text("job_id,elapsed_s\n1,60\n")
    with ThreadPoolExecutor() as pool:
        running = pool.submit(snakemake, tmp_path, target, config=config, check=False)
        wait_until((tmp_path / "results/site/work/records.parquet").exists, running.done)
        jobs.write_text("job_id,elapsed_s\n1,120\n")
    assert running.result().code == 1
    assert "jobs.csv: changed during the run" in running.result().output.splitlines()[-1]
    snakemake(tmp_path, target, config=config)
    assert ",120," in (tmp_path / target).read_text()


def test_a_mistake_in_the_input_is_not_tried_again(tmp_path):
    (tmp_path / "bad.csv").write_text("no,jobs\nat,all\n")
    config = {"datasets": [{"name": "site", "kind": "fleet", "jobs": {"path": "bad.csv"}}]}
    target = "results/site/work/records.parquet"
    run = snakemake(tmp_path, target, "--retries=3", config=config, check=False)
    assert run.rules == ["ingest_jobs"]
    assert run.output.splitlines()[-1].startswith("Headroom: bad.csv: has no header")


# The signal comes while the scheduler records a finished step, and so holds its lock.
TERMINATE = """
import os, signal, sys

def terminate(event, arguments):
    if event == "open" and ".snakemake/metadata/" in str(arguments[0]):
        if arguments[2] & (os.O_WRONLY | os.O_RDWR) and os.path.exists(os.environ["AFTER"]):
            signal.raise_signal(signal.SIGTERM)

sys.addaudithook(terminate)
"""


def test_sigterm_ends_a_run_whatever_the_scheduler_is_doing(tmp_path):
    (tmp_path / "sitecustomize.py").write_text(TERMINATE)
    folder, first = lay_out(tmp_path / "study"), "results/lab/work/runs.parquet"
    prefix = [
        "timeout",
        "-sKILL",
        "300",
        "env",
        f"PYTHONPATH={tmp_path}",
        f"AFTER={folder / first}",
    ]
    output = run(folder, FIGURE, "--full-log", prefix=prefix, succeeds=False)
    assert "Shutting down" in output
    assert (folder / first).exists() and not (folder / FIGURE).exists()
