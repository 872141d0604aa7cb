"""`headroom.explore.load` on published and partly built results."""

import shutil

import pandas as pd
import pytest

from headroom.explore import load
from headroom.io.errors import InputError
from headroom.io.paths import PUBLISHED


def test_the_published_results_open_whole():
    published = load(PUBLISHED)
    assert set(published) == {folder.name for folder in PUBLISHED.glob("*/")}
    assert repr(published["sample-fleet"]) == "<synthetic fleet sample-fleet>"
    real = load(PUBLISHED / "spechpc")
    assert repr(real) == "<campaign spechpc>"
    for name in real.tables:
        assert real[name].shape == pd.read_csv(PUBLISHED / f"spechpc/tables/{name}.csv").shape
    with pytest.raises(InputError, match="has no provenance"):
        _ = real.settings


def test_a_partly_built_folder_gives_what_it_has(tmp_path):
    accuracy = load(PUBLISHED / "sample-campaign")["accuracy"]
    for task, rows in accuracy.groupby("task"):
        (tmp_path / "c/tasks" / task).mkdir(parents=True)
        rows.to_csv(tmp_path / "c/tasks" / task / "accuracy.csv", index=False)
    (tmp_path / "paper").mkdir()
    shutil.copy(PUBLISHED / "spechpc/tables/accuracy.csv", tmp_path / "paper")
    part, paper = load(tmp_path).values()
    assert (part.tables, part.synthetic, len(part["accuracy"])) == (
        ["accuracy"],
        True,
        len(accuracy),
    )
    assert "transfer" in set(paper["accuracy"]["task"])
    with pytest.raises(InputError, match=r"Build it with the target results/c/tables/runs\.csv"):
        part["runs"]
    with pytest.raises(InputError, match="Did you mean `accuracy`"):
        part["acuracy"]
    with pytest.raises(InputError, match="is no folder"):
        load(tmp_path / "absent")
