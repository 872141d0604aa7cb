"""Runs on what sites really have."""

import pandas as pd
import pytest
from support import CASES, MIDNIGHT, series, snakemake

from headroom.cli import main
from headroom.io.csv import read_csv

pytestmark = pytest.mark.workflow
WEEK = 7 * 86400
SECRETS = ("ottoline", "barnaby", "moonshot", "hushhush")


def write_sacct(folder, days=0):
    """`days` get a job without GPUs each, so that the records cover them."""
    lines = ["JobID|User|Account|JobName|Start|End|NodeList|AllocTRES|TotalCPU"]
    for number, (user, week) in enumerate((u, w) for u in SECRETS[:2] for w in range(2)):
        start = MIDNIGHT + week * WEEK
        lines.append(
            f"{number + 1}|{user}|moonshot|=hushhush|{start}|{start + 7200}|n{number // 2}"
            "|cpu=2,gres/gpu:a100=1|01:00:00"
        )
    for start in range(MIDNIGHT, MIDNIGHT + days * 86400, 86400):
        lines.append(f"{start}|other|lab|run|{start}|{start + 3600}|cpu|cpu=2|01:00:00")
    (folder / "sacct.txt").write_text("\n".join(lines))
    private = {"pseudonymise": True, "notices": {"exclude": {"user": ["barnaby"]}}}
    return {"name": "site", "kind": "fleet", "jobs": [{"path": "sacct.txt"}], **private}


def files_with_secrets(results):
    def content(file):
        is_table = file.suffix == ".parquet"
        data = pd.read_parquet(file).to_csv().encode() if is_table else file.read_bytes()
        return data + str(file.relative_to(results)).encode()

    files = {file: content(file) for file in results.rglob("*") if file.is_file()}
    return [file for file, data in files.items() if any(word.encode() in data for word in SECRETS)]


def test_sacct_alone_gives_what_can_be_known_says_what_is_missing_and_names_nobody(tmp_path):
    run = snakemake(tmp_path, config={"datasets": [write_sacct(tmp_path)]})
    tables = {file.stem: read_csv(file) for file in tmp_path.glob("results/site/tables/*.csv")}
    waste = tables["waste"].query("basis == 'execution'")
    assert (
        waste[["allocated_rgu_hours", "no_data_rgu_hours", "cpu_efficiency"]].to_numpy().tolist()
        == [[16, 16, 0.25]] * 2
    )
    assert tables["utilisation"]["share_of_jobs"].isna().all()
    assert tables["tasks"]["status"].item() == "skipped"
    assert (
        "DCGM_FI_PROF_SM_OCCUPANCY"
        in tables["gaps"].set_index("analysis")["needs"]["waste and notices"]
    )
    assert "DCGM_FI_PROF_SM_OCCUPANCY" in run.output
    assert files_with_secrets(tmp_path / "results") == []


def test_notices_go_by_real_names_and_show_none_and_the_key_stays(tmp_path):
    samples = pd.concat(
        series(node, start=week * WEEK, step=60, sm_occupancy=[0.02, 0.04] * 60)
        for node in ("n0", "n1")
        for week in range(2)
    )
    samples.to_csv(tmp_path / "samples.csv", index=False)
    config = {"datasets": [write_sacct(tmp_path, 14) | {"telemetry": [{"path": "samples.csv"}]}]}
    notices = "results/site/tables/notices.csv"
    snakemake(tmp_path, notices, config=config)
    assert sorted(read_csv(tmp_path / notices)["status"]) == ["due", "excluded"]
    assert files_with_secrets(tmp_path / "results") == []

    key = (tmp_path / "pseudonyms.key").read_text()
    assert snakemake(tmp_path, notices, config=config).rules == []

    user = read_csv(tmp_path / notices).set_index("status")["user"]["due"]
    assert main(["notices", "mark", user, "--directory", str(tmp_path)]) == 0
    record = (tmp_path / "sent-notices/site.csv").read_text()
    assert snakemake(tmp_path, notices, config=config).rules == ["notices"]
    assert sorted(read_csv(tmp_path / notices)["status"]) == ["cooling off", "excluded"]
    assert list(tmp_path.glob("results/site/notices/*.txt")) == []

    assert "pseudonym_key" not in snakemake(tmp_path, notices, "-n", "-F", config=config).rules
    snakemake(tmp_path, notices, "--delete-all-output", config=config)
    assert not (tmp_path / notices).exists()
    assert (tmp_path / "sent-notices/site.csv").read_text() == record
    assert (tmp_path / "pseudonyms.key").read_text() == key
    assert (tmp_path / "pseudonyms.key").stat().st_mode & 0o077 == 0


def test_telemetry_alone_gives_its_jobs_and_their_ledger(tmp_path):
    sources = [CASES / "idle-after-a-burst/prom.json", CASES / "dmon-without-clock/dmon.txt"]
    site = {"name": "site", "kind": "fleet", "waste": {"metric": "gpu_util"}, "tasks": []}
    site["telemetry"] = [{"path": str(path)} for path in sources]
    targets = [f"results/site/tables/{name}.csv" for name in ("jobs", "waste")]
    snakemake(tmp_path, *targets, config={"datasets": [site]})
    jobs, waste = (read_csv(tmp_path / target) for target in targets)
    means = jobs.set_index("job_id")["gpu_util_mean"].to_dict()
    assert means == pytest.approx({"6401": 0.2, "6402": 0.2, "dmon": 0.45})
    week = waste.query("basis == 'execution' and period == '2026-W10'")
    assert week[["allocated_rgu_hours", "used_rgu_hours"]].iloc[0].tolist() == pytest.approx(
        [40, 8]
    )
