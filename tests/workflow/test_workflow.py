"""The DAG as users meet it, on small inputs of its own."""

import os
import pickle
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from support import MIDNIGHT, ROOT, job, series, snakemake, tarball

pytestmark = pytest.mark.workflow
DAY = 86400
FEATURES = "results/site/features.parquet"
SITE = {"name": "site", "kind": "fleet", "timezone": "UTC", "jobs": [{"path": "sacct.txt"}]}
SAMPLED = SITE | {"telemetry": [{"path": "ldms.tar.gz"}]}


def day(number, seed=0):
    """Over 2 MB even when stored: Snakemake would see through smaller files by their checksums."""
    rng, times = np.random.default_rng([number, seed]), np.arange(0, DAY, 10)
    frame = pd.DataFrame(
        {"timestamp": 1000 * np.repeat(MIDNIGHT + number * DAY + times, 4), "hostname": "n1"}
    ).assign(gpu_id=np.tile(range(4), len(times)))
    for name in ("sm_active", "sm_occupancy", "dram_active", "power_usage", *"abcdef"):
        frame[f"nersc_ldms_dcgm_{name}"] = rng.random(len(frame))
    return pickle.dumps(frame)


def export(folder, spans):
    lines = [
        f"{i}|{MIDNIGHT + int(a * DAY)}|{MIDNIGHT + int(b * DAY)}|n1|gres/gpu=4"
        for i, (a, b) in enumerate(spans, 1)
    ]
    (folder / "sacct.txt").write_text("\n".join(["JobID|Start|End|NodeList|AllocTRES", *lines]))


@pytest.mark.parametrize("large_day_values", [0, 10**7])
def test_only_the_days_that_a_change_touches_run_again(tmp_path, large_day_values):
    config = {"datasets": [SAMPLED | {"features": {"large_day_values": large_day_values}}]}

    def written():
        files = tmp_path.glob("results/site/work/days/*/features.arrow")
        return {(file.parent.name[8:10], file.stat().st_mtime_ns) for file in files}

    def days_rerun(folder):
        before, run = written(), snakemake(folder, FEATURES, config=config)
        days = sorted(day for day, _ in written() - before)
        assert run.rules.count("extract_day") == (0 if large_day_values else len(days))
        return days

    days, archive = {f"{n}.pkl": day(n) for n in range(3)}, tmp_path / "ldms.tar.gz"
    spans = [(0.1, 0.5), (0.8, 1.3), (2.1, 2.4)]
    export(tmp_path, spans)
    tarball(archive, days)
    assert days_rerun(tmp_path) == ["02", "03", "04"]
    assert min(f.stat().st_size for f in tmp_path.glob("results/*/work/samples/*/*/*")) > 2e6
    assert snakemake(tmp_path, FEATURES, config=config).rules == []

    # Repacking reruns nothing, and each new job only its last day, if that has samples.
    tarball(archive, {f"./repacked/{name}": days[name] for name in reversed(days)})
    export(tmp_path, [*spans, (2.5, 2.9), (3.2, 3.4)])
    assert days_rerun(tmp_path) == ["04"]

    # A new day, and a corrected first one. Its last job ends on the second, which runs too.
    tarball(archive, days | {"0.pkl": day(0, seed=1), "3.pkl": day(3)})
    os.utime(archive, (1e9, 1e9))
    assert days_rerun(tmp_path) == ["02", "03", "05"]

    corrected = pickle.loads(day(0, seed=1)).query("gpu_id == 0").iloc[864:4320]
    features = pd.read_parquet(tmp_path / FEATURES)
    assert features["a__mean"][0] == pytest.approx(corrected["nersc_ldms_dcgm_a"].mean())
    assert features["job_id"].unique().tolist() == ["1", "2", "3", "4", "5"]


def test_a_misspelt_key_stops_the_run_before_any_job(tmp_path):
    run = snakemake(tmp_path, config={"datasets": [SITE | {"telemtry": []}]}, check=False)
    assert (run.code != 0, run.rules) == (True, [])
    assert "Did you mean `telemetry`?" in run.output
    assert "Traceback" not in run.output


def test_one_table_builds_only_what_it_needs_and_a_dry_run_writes_nothing(tmp_path):
    run = snakemake(tmp_path, "results/sample-campaign/tasks/scaling/accuracy.csv", "--dry-run")
    assert sorted(run.rules) == ["configurations", "fit_task", "ingest_runs", "sample_campaign"]
    assert {path.name for path in tmp_path.iterdir()} <= {".snakemake"}


def test_editing_the_library_reruns_the_rules_that_use_it(tmp_path):
    root, work = tmp_path / "checkout", tmp_path / "work"
    for name in ("headroom", "rules", "scripts", "config", "envs"):
        shutil.copytree(ROOT / name, root / name)
    shutil.copy(ROOT / "Snakefile", root)
    work.mkdir()
    pd.DataFrame([job("1")]).to_csv(work / "sacct.txt", index=False)
    series(gpu_util=[0.5, 0.6]).to_csv(work / "samples.csv", index=False)
    site = SITE | {"telemetry": [{"path": "samples.csv"}]}
    arguments = {"config": {"datasets": [site]}, "root": root}
    snakemake(work, "results/site/tables/jobs.csv", **arguments)

    def rerun_by(*edited):
        for name in edited:
            (root / "headroom" / name).write_text((ROOT / "headroom" / name).read_text() + "\n#\n")
        return snakemake(work, "results/site/tables/jobs.csv", "-n", **arguments).rules

    assert (
        rerun_by("learn/loao.py", "readers/profilers/craypat/__init__.py", "fleet/ledger.py") == []
    )
    assert rerun_by("fleet/rgu.py") == ["fleet_jobs"]
    assert "ingest_telemetry" in rerun_by("readers/telemetry/dmon.py")

    (before,) = work.glob("results/site/work/days/*")
    rerun_by("features/idle.py")
    snakemake(work, FEATURES, **arguments)
    (after,) = work.glob("results/site/work/days/*")
    assert after != before


def test_a_setting_reruns_its_rules_alone_and_the_synthetic_mark_reaches_old_tables(tmp_path):
    pd.DataFrame([job("1")]).to_csv(tmp_path / "sacct.txt", index=False)

    def run(target, *flags, **settings):
        return snakemake(tmp_path, target, *flags, config={"datasets": [SITE | settings]}).rules

    waste = "results/site/tables/waste.csv"
    run(waste)
    assert "synthetic" not in pd.read_csv(tmp_path / waste)
    assert run(waste, "-n", notices={"worst_jobs": 1}) == []
    assert run(waste, "-n", waste={"threshold": 0.2}) == ["fleet_jobs", "waste_ledger"]

    # A step at a time, so that no rule reruns merely because the one before it is due.
    for target in ("results/site/work/records.parquet", "results/site/tables/jobs.csv", waste):
        run(target, synthetic=True)
    assert pd.read_csv(tmp_path / waste)["synthetic"].all()


def test_without_a_recent_python_set_up_names_the_fixes_and_leaves_no_venv(tmp_path):
    shutil.copytree(ROOT / "envs", tmp_path / "envs")
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    (tools := tmp_path / "bin").mkdir()
    for name in ("bash", "cat", "cksum", "dirname"):
        (tools / name).symlink_to(shutil.which(name))
    done = subprocess.run(
        [tmp_path / "envs/setup"], env={"PATH": str(tools)}, capture_output=True, text=True
    )
    assert done.returncode == 1
    assert all(fix in done.stderr for fix in ("module load", "conda", "uv"))
    assert not (tmp_path / ".venv").exists()
