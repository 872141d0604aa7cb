"""The profile against a real Slurm, which tests/local-slurm.sh starts on loopback."""

import json
import re

import pandas as pd
import pytest
from support import QUICK_POLLS, ROOT, series

from headroom.schema.tables import tables_of
from headroom.settings.config import presets

pytestmark = [pytest.mark.slurm, pytest.mark.workflow]


def test_the_literal_command_plans_the_whole_study(login_node):
    output = login_node("snakemake", "--profile", "slurm", "--dry-run", "--forceall")
    assert set(re.findall(r"output: downloads/(.*)\.tar\.gz", output)) == {
        dataset["name"] for dataset in presets().values() if "origin" in dataset
    }


def test_a_download_stays_on_the_login_node(login_node, shared, tmp_path):
    arguments = ["--directory", tmp_path, "--config", f"mirror={shared / 'data'}"]
    output = login_node("snakemake", "downloads/h100.tar.gz", "--profile", "slurm", *arguments)
    assert "localrule fetch:" in output
    assert "submitted with SLURM jobid" not in output


def test_the_bundled_data_sets_give_the_tables_of_a_local_run(login_node, request, tmp_path):
    arguments = ["--directory", tmp_path, "--configfile", ROOT / "config/config.yaml"]
    # The sample campaign's other tables take minutes, and no rule that `measured` lacks.
    whole = {"sample-fleet": "fleet", "measured": "campaign"}
    names = [f"{name}/tables/{t.name}" for name, kind in whole.items() for t in tables_of(kind)]
    names += ["sample-campaign/tables/runs", "sample-campaign/tasks/transfer/accuracy"]
    tables = [f"results/{name}.csv" for name in names]
    output = login_node("snakemake", *tables, "--profile", "slurm", *QUICK_POLLS, *arguments)
    assert "rule merge_days:" in output
    assert "submitted with SLURM jobid" in output
    assert not re.search(r"(?m)^local\w+ (ingest|plan|extract|merge|fit|learning_curves)", output)
    assert len(tables) > 30
    bundled = request.getfixturevalue("bundled")  # Only now, as another worker may be making it.
    local = [file for name in whole for file in bundled.glob(f"results/{name}/tables/*.csv")]
    assert set(local) <= {bundled / table for table in tables}
    for table in tables:
        assert (tmp_path / table).read_bytes() == (bundled / table).read_bytes(), table


def test_each_large_day_is_a_job_of_its_own(login_node, tmp_path):
    two_days = pd.concat([series(gpu_util=[0.5, 0.6])] * 2, ignore_index=True)
    two_days.loc[2:, "time"] += 86400
    two_days.assign(job_id=["1", "1", "2", "2"]).to_csv(tmp_path / "samples.csv", index=False)
    site = {"name": "site", "kind": "fleet", "timezone": "UTC", "features": {"large_day_values": 1}}
    site |= {"telemetry": [{"path": "samples.csv"}], "keep_samples": False}
    arguments = ["--directory", tmp_path, "--configfile", tmp_path / "site.yaml", *QUICK_POLLS]
    features = "results/site/features.parquet"
    # The second time, one job reads the samples of both days again.
    for restored, settings in enumerate([{}, {"waste": {"min_idle_stretch_s": 60}}]):
        (tmp_path / "site.yaml").write_text(json.dumps({"datasets": [site | settings]}))
        output = login_node("snakemake", features, "--profile", "slurm", *arguments)
        assert len(re.findall(r"(?m)^rule extract_day:", output)) == 2
        assert len(re.findall(r"(?m)^rule restore_samples:", output)) == restored
        assert pd.read_parquet(tmp_path / features)["gpu_util__mean"].tolist() == [0.55, 0.55]
        assert not list(tmp_path.glob("results/site/work/samples/*/*/*"))


def test_a_job_killed_for_memory_is_retried_with_more_under_the_sites_settings(
    login_node, tmp_path
):
    login_node("sacctmgr", "-i", "add", "qos", "my-qos")
    login_node("sacctmgr", "-i", "add", "account", "my-project")
    login_node("sacctmgr", "-i", "add", "user", "root", "account=my-project", "qos=my-qos")
    text = (ROOT / "profiles/slurm/config.yaml").read_text().replace("my-partition", "gpu")
    (tmp_path / "config.yaml").write_text(re.sub(r"# (slurm_\w+|qos):", r"\1:", text))

    target = "results/sample-fleet/raw/ldms.tar.gz"
    arguments = [target, "--directory", tmp_path, "--configfile", ROOT / "config/config.yaml"]
    arguments += [*QUICK_POLLS, "--config", "memory_scale=0.1"]
    output = login_node("snakemake", "--profile", tmp_path, *arguments)
    jobs = ",".join(re.findall(r"submitted with SLURM jobid (\d+)", output))
    fields = "Account,Partition,QOS,ReqMem,State"
    attempts = login_node("sacct", "-nPX", "--noconvert", "-o", fields, "-j", jobs).split()
    assert re.fullmatch(r"my-project\|gpu\|my-qos\|150M\|(FAILED|OUT_OF_MEMORY)", attempts[0])
    assert "|300M|" in attempts[1]
    assert (tmp_path / target).exists()
