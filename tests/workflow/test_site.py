"""A site from an empty folder to its pages, against a real Slurm and a real Prometheus."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from present.monthly import checked_totals
from servers import at, past_job, prometheus, until
from support import read_csv

from headroom.schema.tables.usage import BY

pytestmark = [pytest.mark.slurm, pytest.mark.workflow]

HEADROOM, HOUR = str(Path(sys.executable).with_name("headroom")), 3600
PAGES = ["results/cluster/monthly.html", "results/cluster/dashboard.html"]
# The server is stopped, so the fetch is certain to be in the middle of a day.
KILLED = """
server=$1; shift
kill -STOP "$server"
"$@" & fetch=$!
until compgen -G 'exports/.*.partial.prometheus-*' || ! kill -0 "$fetch"; do sleep 0.1; done
kill -KILL "$fetch"
kill -CONT "$server"
"""


def stamps(folder):
    return {file.name: file.stat().st_mtime_ns for file in folder.glob("*") if file.name[0] != "."}


def test_fetch_init_and_run_give_the_pages_whatever_is_killed(
    login_node, with_prometheus, tmp_path
):
    site, outputs = tmp_path / "site", []
    site.mkdir()

    def run(*command):
        outputs.append(login_node("env", "-C", site, *command))
        return outputs[-1]

    # The first crosses midnight in Berlin, and the second starts on the day after.
    first, samples = past_job(login_node, at("2025-06-02T20:00"), 4 * HOUR, [90, 0, 0, 0])
    second, more = past_job(login_node, at("2025-06-04T10:00"), HOUR, [80])
    with prometheus(tmp_path / "prometheus", samples + more, run=run) as url:
        server = outputs[0].strip()
        fetch = [HEADROOM, "fetch", "--sacct", "--prometheus", url, "--timezone=Europe/Berlin"]
        fetch += ["--from=2025-06-02", "--to=2025-06-03"]
        run("bash", "-c", KILLED, "bash", server, *fetch)
        before = stamps(site / "exports")
        assert sorted(before) == ["sacct-2025-06-02.txt.gz", "sacct-2025-06-03.txt.gz"]
        run(*fetch)
        run(HEADROOM, "init", "exports")
        after = stamps(site / "exports")
        assert before.items() < after.items() and len(after) == 4

        live = run(HEADROOM, "job", second)
        assert "as sacct has it now" in live and "healthy: its GPUs were busy 80%" in live

        assert "2 stored" in run(HEADROOM, "fetch", "--to=2025-06-04")
        new = dict(stamps(site / "exports").items() - after.items())
        assert sorted(new) == ["prometheus-2025-06-04.tar.gz", "sacct-2025-06-04.txt.gz"]

    command = [HEADROOM, "run", *PAGES, "--cores=1"]
    with subprocess.Popen(command, cwd=site, start_new_session=True) as killed:
        begun = site / "results/cluster/work/records.parquet"
        until(lambda: begun.exists() or killed.poll() is not None, 600)
        os.killpg(killed.pid, signal.SIGKILL)
    assert not any((site / page).exists() for page in PAGES)
    run(*command)

    tables = site / "results/cluster/tables"
    jobs = read_csv(tables / "jobs.csv").set_index("job_id")
    assert jobs["coverage"].to_dict() == {first: 1, second: 1}
    usage, monthly = read_csv(tables / "usage.csv"), (site / PAGES[0]).read_text()
    assert set(usage["period"]) == {"2025-06"} and "June 2025" in monthly
    totals, groups = checked_totals(monthly, usage.set_index("by").loc["all"])
    assert {"account", "partition", "gpu_model"} <= set(groups)
    hours = ["gpu_hours", "recoverable_gpu_hours", "core_hours"]
    sums = pytest.approx([*jobs[hours].sum(), len(jobs)])
    assert [totals[name] for name in (*hours, "jobs")] == sums
    assert usage.groupby("by")[[*hours, "jobs"]].sum().to_numpy().tolist() == [sums] * len(BY)
    assert (totals["gpu_hours"], totals["recoverable_gpu_hours"]) == (17, 12)
    assert "GPU-hours" in (site / PAGES[1]).read_text()
    assert f"For an example: headroom job {first}" in run(HEADROOM, "user", "root")
