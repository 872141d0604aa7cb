"""Stored models and `headroom predict`."""

import json

import pandas as pd
import pytest
from projections import cpu_campaign, cpu_seconds, gpu_campaign, problem_of
from quick import shrink_learning
from support import read_csv, snakemake

from headroom.cli import main
from headroom.io.audit import Audit
from headroom.io.files import read_yaml
from headroom.io.paths import HARDWARE
from headroom.learn import loao
from headroom.learn.predict.profile import read_profile
from headroom.learn.predict.request import request
from headroom.learn.problem import OpenTask
from headroom.learn.stored import StoredModel, store
from headroom.settings.source import RunSource

EVENTS = read_yaml(HARDWARE / "events.yaml")
APPETITE = 1e10  # between two of the study's


def study(path, runs, axes=("size", "cores"), model="roofline", synthetic=False, **settings):
    problem = problem_of(runs, models=[model], **settings)
    predictions = loao.predictions(problem)
    reading = {"axes": list(axes), "events": EVENTS, "runtime_sets": None, "synthetic": synthetic}
    store(OpenTask(problem.task, problem, Audit("test")), predictions, path, **reading)


@pytest.fixture(scope="module")
def scaling(tmp_path_factory):
    path = tmp_path_factory.mktemp("scaling") / "model.json"
    study(path, cpu_campaign(), reference={"cores": 1})
    return path


@pytest.fixture
def predict(tmp_path, capsys):
    """Runs the command on a profile. Gives the table, or None on failure, and the messages."""

    def run(model, profile, *arguments):
        profile.to_csv(tmp_path / "profile.csv", index=False)
        output = tmp_path / "out.csv"
        files = [str(model), str(tmp_path / "profile.csv"), "--output", str(output)]
        status = main(["predict", *files, *arguments])
        return None if status else read_csv(output), capsys.readouterr().err

    return run


def profile_of(appetite=APPETITE, cores=(1,)):
    runs = cpu_campaign(appetites={"mine": appetite})
    return runs[runs["cores"].isin(cores)].drop(columns=["family", "bytes_per_s"])


def test_a_new_application_follows_its_law(scaling, predict):
    table, messages = predict(scaling, profile_of(), "--at", "cores=5,36")
    assert table["cores"].tolist() == [5, 36]
    truth = [cpu_seconds(APPETITE, "old", cores) for cores in (5, 36)]
    assert table["runtime_s"].to_numpy() == pytest.approx(truth, rel=0.02)
    assert (table["low"] < table["runtime_s"]).all() and (table["runtime_s"] < table["high"]).all()
    assert not table["outside_training"].any()
    assert "90% interval" in messages and "Warning" not in messages


@pytest.mark.parametrize(
    ("runs", "axes", "reference", "model"),
    [
        (cpu_campaign(["old", "new"]), ["size", "cores"], {"cores": 1}, "random_forest"),
        (cpu_campaign(["old", "new"]), ["size", "cores"], {"machine": "old"}, "rule_of_thumb"),
        (gpu_campaign(), ["core_mhz", "memory_mhz"], {"core_mhz": "max"}, "gradient_boosting"),
    ],
)
def test_a_stored_model_repeats_the_fold_that_held_the_application_out(
    runs, axes, reference, model, tmp_path, predict, monkeypatch
):
    shrink_learning(monkeypatch)
    mine, path = runs["application"] == "app3", tmp_path / "model.json"
    problem = problem_of(runs, reference=reference)
    fold = problem.rows.context.assign(expected=loao.held_out(problem, model, "full", 0))
    study(path, runs[~mine], axes, model, reference=reference)

    table, _ = predict(path, runs[mine].drop(columns=["family", "bytes_per_s"]))
    both = table.merge(fold, on=["application", "machine", *axes])
    assert len(both) == len(table) == (fold["application"] == "app3").sum()
    assert both["runtime_s"].to_numpy() == pytest.approx(both["expected"].to_numpy(), rel=1e-9)


@pytest.mark.parametrize(
    ("profile", "cores", "warning"),
    [
        (profile_of(), 96, "cores is 96, and training had 2 to 48"),
        (profile_of(appetite=1e5), 8, "bytes_per_s is 1e+05"),
        (profile_of().drop(columns="bytes"), 8, "lacks bytes, bytes_per_s"),
        (profile_of().assign(machine="other"), 8, "machine is other, and training had old"),
    ],
)
def test_it_warns_outside_the_training_data(scaling, predict, profile, cores, warning):
    table, messages = predict(scaling, profile, "--at", f"cores={cores}")
    assert table["outside_training"].all()
    assert warning in messages


def test_assumptions_and_synthetic_models_are_announced(tmp_path, predict):
    path = tmp_path / "model.json"
    study(path, cpu_campaign(), model="constant", synthetic=True, reference={"cores": 1})
    table, messages = predict(tmp_path, profile_of().drop(columns="machine"))
    assert table["synthetic"].all() and set(table["machine"]) == {"old"}
    assert "SYNTHETIC" in messages and "taken to be from old" in messages


def test_a_runtime_from_another_counter_set_is_announced(scaling, tmp_path, predict):
    path = tmp_path / "model.json"
    path.write_text(json.dumps(json.loads(scaling.read_text()) | {"runtime_sets": ["MEM"]}))
    assert "runtimes are from MEM" in predict(path, profile_of())[1]


@pytest.mark.parametrize(
    ("profile", "arguments", "message"),
    [
        (profile_of(cores=[4]), [], "has no run with cores=1"),
        (profile_of(), ["--at", "core=4"], "is no axis of this study. Use machine, size, cores"),
        (profile_of(), ["--at", "cores=0"], "not a list of possible values"),
        (profile_of(), ["--at", "cores=many"], "not a list of possible values"),
        (profile_of(), ["--at", "size=2"], "keeps size fixed"),
        (profile_of(), ["--at", "machine=rome"], "knows nothing of rome"),
        (profile_of(), ["--source", "{fromat: table}"], "Did you mean `format`"),
        (profile_of().drop(columns="size"), [], "has no column size"),
    ],
)
def test_a_request_that_cannot_be_answered(scaling, predict, profile, arguments, message):
    table, messages = predict(scaling, profile, *arguments)
    assert table is None
    assert message in messages


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"headroom_format": 99}, "Upgrade Headroom"),
        ({"model": "os.system"}, "has no model os.system"),
        ({"y": [0.0]}, "differ in length"),
        ({"calibration": {}}, "lacks 'error'"),
    ],
)
def test_a_damaged_model_is_refused(scaling, predict, tmp_path, change, message):
    path = tmp_path / "changed.json"
    path.write_text(json.dumps(json.loads(scaling.read_text()) | change))
    table, messages = predict(path, profile_of())
    assert table is None
    assert str(path) in messages and message in messages


def test_a_task_without_a_reference_stores_the_reason(tmp_path, predict):
    study(tmp_path / "model.json", cpu_campaign(), model="constant", features=["bytes"])
    assert "needs the very run" in predict(tmp_path, profile_of())[1]
    assert "cannot be read" in predict(tmp_path / "absent.json", pd.DataFrame())[1]


@pytest.mark.workflow
def test_a_profile_gets_the_very_features_that_the_workflow_gave_its_runs(tmp_path):
    runs = cpu_campaign().drop(columns=["family", "bytes_per_s"])
    reads = {"counter_set": "A", "CAS_COUNT_RD": runs.pop("bytes") / 64, "PAPI_TOT_INS": 1e12}
    runs = pd.concat([runs.assign(**reads), runs.assign(counter_set="B", CAS_COUNT_WR=1e9)])
    runs.to_csv(tmp_path / "runs.csv", index=False)
    runs[runs["application"] == "app3"].to_csv(tmp_path / "mine.csv", index=False)
    task = {"name": "t", "target": "runtime_s", "reference": {"cores": 1}, "models": ["constant"]}
    campaign = {"name": "c", "kind": "campaign", "runs": [{"path": "runs.csv"}], "tasks": [task]}
    snakemake(tmp_path, "results/c/tasks/t/model.json", config={"datasets": [campaign]})

    stored = StoredModel.read(tmp_path / "results/c/tasks/t/model.json")
    profile, _ = read_profile([RunSource(path=str(tmp_path / "mine.csv"))], stored)
    features = request(profile, stored, {}, "mine.csv").features
    assert "ref_bytes_per_instruction" in features
    own = stored.features[stored.context["application"] == "app3"]
    pd.testing.assert_frame_equal(features, own.reset_index(drop=True))
