"""What `predict` says beside its numbers, on applications that follow Amdahl's law exactly."""

import json
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from headroom import api
from headroom.api import InputError
from headroom.cli import main

NODES = (1, 2, 4, 8, 16, 32, 64)
SERIAL = {f"app{i}": share for i, share in enumerate(np.geomspace(0.002, 0.1, 6))}


def amdahl(serial, nodes=NODES):
    rows = [(name, n, 1000 * (s + (1 - s) / n)) for name, s in serial.items() for n in nodes]
    return pd.DataFrame(rows, columns=["application", "nodes", "runtime_s"])


def profile(serial=0.02):
    return amdahl({"mine": serial}, (1, 2, 4))


@pytest.fixture(scope="module")
def model():
    return api.fit(amdahl(SERIAL), reference={"nodes": [1, 2, 4]}, models=["amdahl"])


@pytest.mark.filterwarnings("error::UserWarning")
def test_several_runtimes_give_the_law_and_a_reference_run_is_as_measured(model):
    table = api.predict(model, profile(), {"nodes": [2, 48]})
    assert table["runtime_s"].tolist() == pytest.approx([510, 20 + 980 / 48])
    assert table["low"][0] == table["high"][0] == 510
    assert table["parallel_efficiency"].tolist() == pytest.approx([1 / 1.02, 1 / 1.94])
    assert "mine: runtime_s = 20 + 980 / nodes" in table.attrs["notes"]
    assert not table["in_training"].any()


@pytest.mark.parametrize(
    ("serial", "level"), [(0.02, 0.7), (0.02, 0.9), (0.05, 0.52), (0.09, 0.95)]
)
def test_the_largest_efficient_size_is_amdahls(model, serial, level):
    note = api.predict(model, profile(serial), efficiency=level).attrs["notes"][-1]
    assert re.search(r": nodes=(\d+)", note)[1] == str(int(1 + (1 / level - 1) / serial))


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(("asked", "largest"), [([8], 64), ([8, 128], 128), ([8, 4096], 64)])
def test_the_largest_size_stays_within_what_is_supported(model, asked, largest):
    note = api.predict(model, profile(1e-5), {"nodes": asked}).attrs["notes"][-1]
    assert f": nodes={largest}, the largest that was tried" in note


def test_the_interval_widens_and_then_there_is_no_number(model):
    with pytest.warns(UserWarning) as caught:
        table = api.predict(model, profile(), {"nodes": [64, 128, 256, 512]})
    assert (np.diff((table["high"] / table["low"])[:3]) > 0.5).all()
    assert table.loc[3, ["runtime_s", "low", "high", "parallel_efficiency"]].isna().all()
    assert table["refusal"].notna().tolist() == [False, False, False, True]
    assert any("no prediction for 1 row: nodes is over" in str(w.message) for w in caught)
    with pytest.raises(InputError, match="nothing supports a prediction: nodes is over"):
        api.predict(model, profile(), {"nodes": 512})


@pytest.mark.parametrize(
    ("runs", "warning"),
    [
        (profile().assign(application="APP2"), "APP2 was in the training data"),
        (profile(SERIAL["app3"]), "mine has the measurements of app3"),
        (profile().assign(family="app1"), "mine is of the family app1"),
    ],
)
def test_it_says_when_it_has_seen_the_application(model, runs, warning):
    new = profile(0.03).assign(application="new")
    with pytest.warns(UserWarning, match=warning):
        table = api.predict(model, pd.concat([runs, new]), {"nodes": 8})
    assert (table["in_training"] == (table["application"] != "new")).all()


def test_a_missing_reference_run_is_named(model):
    with pytest.raises(InputError, match="profile: has no run with nodes=2,"):
        api.predict(model, profile().query("nodes != 2"))
    partial = profile().assign(application="other").query("nodes != 4")
    with pytest.raises(InputError, match="has no run of other with nodes=4"):
        api.predict(model, pd.concat([profile(), partial]))


def test_a_profile_may_have_the_studys_names_or_ours(model):
    mapped = replace(model, column_maps=[{"application": "code", "runtime_s": "t"}])
    expected = api.predict(model, profile())
    for names in ({}, {"application": "Code"}, {"application": "code", "runtime_s": "t"}):
        assert api.predict(mapped, profile().rename(columns=names)).equals(expected)
    own = profile().rename(columns={"application": "code", "runtime_s": "took"})
    assert api.predict(mapped, own, columns={"runtime_s": "took"}).equals(expected)


def test_a_model_of_the_first_release_had_no_speed_up_on_nodes(tmp_path):
    model = api.fit(amdahl(SERIAL), reference={"nodes": 1}, models=["ridge"])
    speed_up = model.context["nodes"]
    context = model.context.assign(anchor=model.context["anchor"] * speed_up)
    old = replace(model, context=context, y=list(model.y - np.log(speed_up)))
    old.write(file := tmp_path / "model.json")
    content = json.loads(file.read_text())
    file.write_text(json.dumps({key: content[key] for key in content.keys() - {"column_maps"}}))
    then, now = (api.predict(one, profile())["runtime_s"].tolist() for one in (file, model))
    assert then == pytest.approx(now)


def test_the_command_prints_the_same(model, tmp_path, capsys):
    model.write(tmp_path / "model.json")
    profile().to_csv(tmp_path / "mine.csv", index=False)
    command = ["predict", str(tmp_path), str(tmp_path / "mine.csv"), "--at=nodes=8"]
    assert main([*command, "--efficiency=90%"]) == 0
    table, notes = capsys.readouterr()
    assert "142.5" in table and "efficiency of 90% over nodes=1: nodes=6." in notes
    assert main([*command, "--efficiency=90"]) == 1
