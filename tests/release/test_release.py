"""What release 1ae38c6 promised: its public surface stays, and what it stored still opens."""

import json
import tarfile

import pandas as pd
import pytest
from release import freeze
from support import snakemake

from headroom import explore
from headroom.cli import main
from headroom.io.files import read_parquet
from headroom.settings.reference import json_schema

FROZEN = json.loads((freeze.HERE / "1ae38c6.json").read_text())
# The default of this key is a piece of advice in words, which a release may correct.
WORDING = "action"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A folder in which the release has run."""
    with tarfile.open(freeze.HERE / "1ae38c6.tar.xz") as archive:
        archive.extractall(tmp_path, filter="tar")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_every_command_flag_and_choice_is_still_there():
    now = freeze.commands()
    for command, flags in FROZEN["commands"].items():
        for flag, choices in flags.items():
            assert set(choices) <= set(now[command][flag]), (command, flag)


def test_every_config_key_is_still_there_with_its_choices_and_default():
    now = freeze.all_config_keys(json_schema())
    for key, facts in FROZEN["config"].items():
        assert set(facts.get("choices", ())) <= set(now[key].get("choices", ())), key
        assert key.endswith(WORDING) or facts.get("default") == now[key].get("default"), key


def test_its_config_opens(folder, capsys):
    assert main(["check"]) == 0
    said = capsys.readouterr().out
    assert "3 jobs of 2 users" in said
    assert "12 runs" in said


def test_its_collected_logs_still_count_as_done_and_are_read(folder, capsys):
    assert main(["plan", "sweep.yaml", "--output", "status.csv"]) == 0
    assert pd.read_csv("status.csv")["status"].tolist() == ["complete"] * 2
    (folder / "logs.yaml").write_text(
        "datasets: [{name: logs, kind: campaign, runs: {path: measurements/sweep/logs}}]"
    )
    assert main(["check", "--configfile", "logs.yaml"]) == 0
    assert "size: 10, 20" in capsys.readouterr().out


def test_its_features_open_whole(folder):
    features = read_parquet("results/site/features.parquet")
    assert len(features.filter(like="__").columns) == 3 * 17
    assert features["gpu_util__mean"].tolist() == pytest.approx([0.13, 0.2, 0.38, 0.45, 0.63, 0.7])


def test_its_model_predicts_what_it_did(folder):
    (folder / "new.csv").write_text("application,cores,runtime_s,instructions\nnew,1,90,2e8\n")
    model = "results/runs/tasks/scaling/model.json"
    assert main(["predict", model, "new.csv", "--output", "out.csv"]) == 0
    table = pd.read_csv("out.csv")
    assert list(table) == [
        *("application", "machine", "cores", "runtime_s", "low", "high"),
        *("outside_training", "in_training", "parallel_efficiency", "refusal", "synthetic"),
    ]
    assert table["runtime_s"].tolist() == pytest.approx([50.2053004589827, 28.6668182307791])
    assert table["high"].tolist() == pytest.approx([66.7709127388701, 38.1256481106454])


def test_explore_opens_its_results(folder):
    fleet, campaign = explore.load("results/site"), explore.load(folder / "results/runs")
    assert (fleet.name, fleet.synthetic, campaign.name) == ("site", True, "runs")
    assert fleet.settings["waste"]["threshold"] == 0.15
    assert fleet["jobs"]["job_id"].tolist() == ["1", "2", "3"]
    for results in (fleet, campaign):
        stored = {file.stem: file for file in folder.glob(f"results/{results.name}/tables/*.csv")}
        assert set(results.tables) == set(stored)
        for name, file in stored.items():
            assert results[name].shape == pd.read_csv(file).shape
    figures = explore.fleet_figures(fleet)
    kinds = ("temporal", "spatial", "correlation")
    assert set(figures) == {"utilisation", *(f"imbalance-{kind}" for kind in kinds)}
    assert all(each.figure.axes and "Synthetic" in each.caption for each in figures.values())


def public_files(folder):
    files = (file.relative_to(folder) for file in folder.glob("results/**/*") if file.is_file())
    return {file for file in files if not {"work", "logs"} & set(file.parts)}


def is_part_of(old, new):
    if isinstance(old, dict):
        return all(key == WORDING or is_part_of(value, new[key]) for key, value in old.items())
    if isinstance(old, list):
        return len(old) == len(new) and all(map(is_part_of, old, new))
    return old == new


@pytest.mark.workflow
def test_its_results_folder_reruns_with_every_file_and_column(folder):
    before = public_files(folder)
    tables = {file: pd.read_csv(file) for file in before if file.suffix == ".csv"}
    features = list(pd.read_parquet("results/site/features.parquet"))
    config = json.loads((folder / "results/site/provenance.json").read_text())["config"]
    logs = {file: file.read_bytes() for file in folder.glob("measurements/sweep/logs/*/*")}

    arguments = ["all", "collect", "--configfile", folder / "headroom.yaml"]
    assert {"ingest_jobs", "merge_days", "fit_task"} <= set(snakemake(folder, *arguments).rules)

    assert before <= public_files(folder)
    assert all(file.stat().st_size for file in before if file.suffix in freeze.LARGE)
    for file, old in tables.items():
        assert [name for name in pd.read_csv(file) if name in old] == list(old), file
    assert set(features) <= set(pd.read_parquet("results/site/features.parquet"))
    assert is_part_of(config, explore.load("results/site").settings)
    assert logs == {file: file.read_bytes() for file in folder.glob("measurements/sweep/logs/*/*")}
    assert snakemake(folder, *arguments).rules == []
