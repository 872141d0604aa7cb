"""A results folder holds only what the present config makes, and no real name under pseudonyms."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
from support import ROOT, snakemake

from headroom.ingest.pseudonyms import name_hider, pseudonym
from headroom.runner.stale import note_pseudonyms, remove, stale_files
from headroom.settings.config import dataset_settings

INPUTS = ROOT / "tests/release/inputs"
SITE = {"name": "site", "kind": "fleet", "jobs": {"path": "sacct.txt"}}
USERS_OWN = ["notes.txt", "tables/mine.csv", "tasks/old/notes.txt", "dashboards/list.txt"]
KEPT = ["tables/jobs.csv", "figures/roofline.png", "tasks/gpu-load/accuracy.csv", "work/axes.json"]
STALE = [
    *("tasks/old/predictions.csv", "figures/ladder-old.png", "logs/fit_task/old.log"),
    *("dashboards/ann.html", "dashboards/.snakemake_timestamp", "tables/runs.csv"),
    *("dashboards/dashboard-0a1b2c3d.js", "dashboards/dashboard-4e5f6a7b.css"),
]


def left_by(settings):
    dataset = dataset_settings(SITE | settings, "")
    remove(stale_files(dataset))
    note_pseudonyms(dataset)
    files = (file for file in Path("results/site").rglob("*") if file.is_file())
    return {str(file.relative_to("results/site")) for file in files} - {"work/pseudonymised"}


def write(names):
    for name in names:
        Path("results/site", name).parent.mkdir(parents=True, exist_ok=True)
        Path("results/site", name).touch()


def test_only_our_own_stale_files_go_and_all_of_them_once_pseudonyms_are_on(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write([*USERS_OWN, *KEPT, *STALE])
    assert left_by({}) == {*USERS_OWN, *KEPT}
    for _ in range(2):  # The second time after a run without pseudonyms.
        assert left_by({"pseudonymise": True}) == set(USERS_OWN)
        write(KEPT)
        assert left_by({"pseudonymise": True}) == left_by({}) == {*USERS_OWN, *KEPT}


def test_a_name_is_found_in_any_part_of_a_path():
    user, account = pseudonym(b"k", "user", "jane.doe"), pseudonym(b"k", "account", "lab")
    hide = name_hider(pd.DataFrame({"user": [user], "account": [account]}), b"k")
    text = "/lab/jane.doe-47_lab.csv line 3, not label or jane"
    assert hide(text) == f"/{account}/{user}-47_{account}.csv line 3, not label or jane"


@pytest.mark.workflow
def test_after_pseudonyms_are_turned_on_no_file_has_a_real_name(tmp_path):
    """The exports' folder has braces too, which Snakemake would take for a wildcard."""
    (exports := tmp_path / "exp{2026}" / "zelda").mkdir(parents=True)
    (tmp_path / "sacct.txt").write_text((INPUTS / "sacct.txt").read_text().replace("u0", "zelda"))
    shutil.copy(INPUTS / "samples.csv", exports)
    site = SITE | {"telemetry": {"path": "exp{2026}/zelda/samples.csv"}}
    folder = tmp_path / "results/site"
    targets = [f"results/site/{name}" for name in ("dashboard.html", "tables/audit.csv")]

    def with_name():
        files = [file for file in folder.rglob("*") if file.is_file()]
        found = [f for f in files if b"zelda" in f.read_bytes() or "zelda" in f.name]
        return {str(file.relative_to(folder)) for file in found}

    first = site | {"dashboard": {"user_pages": ["zelda"]}}
    snakemake(
        tmp_path, *targets, "results/site/tables/predictions.csv", config={"datasets": [first]}
    )
    assert {"dashboards/zelda.html", "tasks/gpu-load/predictions.csv"} <= with_name()

    second = site | {"pseudonymise": True, "tasks": []}
    snakemake(tmp_path, *targets, config={"datasets": [second]})
    snakemake(tmp_path, "results/site/provenance.json", config={"datasets": [first | second]})
    assert pd.read_csv(folder / "tables/jobs.csv")["gpu_util_mean"].notna().all()
    assert not (folder / "dashboards").exists()
    assert not (folder / "tasks").exists()
    # The samples' own path is the only place where work/ has it.
    assert {name for name in with_name() if not name.startswith("work/")} == set()
    assert not any("jobs" in name or "records" in name for name in with_name())
