"""The researcher's tutorial, the Python reference and the notebook, word for word."""

import os
import re
import subprocess

import nbformat
import pytest
from nbclient import NotebookClient
from support import ROOT, read_csv


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", (ROOT / page).read_text("utf-8"))


@pytest.mark.workflow
def test_the_tutorial_prints_what_it_shows_and_builds_what_it_names(tmp_path):
    page = "docs/tutorials/first-campaign.md"
    path = f"{ROOT / '.venv/bin'}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-ec", "".join(blocks(page, "sh"))],
        cwd=tmp_path,
        env=os.environ | {"HEADROOM": str(ROOT), "PATH": path},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert done.returncode == 0, done.stdout[-6000:]
    shown = "".join(blocks(page, "text")).splitlines()
    assert [line for line in shown if line not in done.stdout] == []
    assert "mine: runtime_s = " in done.stdout
    paper = tmp_path / "campaign/results/paper"
    for file in ("index.html", *re.findall(r"`(\w+\.tex)`", (ROOT / page).read_text("utf-8"))):
        assert (paper / file).stat().st_size
    tests = read_csv(paper / "tests.csv").query("family == 'selected' and statistic == 'median'")
    assert set(tests["verdict"]) == {"better"} and tests["synthetic"].all()


@pytest.mark.filterwarnings("ignore:this model was trained on SYNTHETIC")
def test_the_references_examples_run(monkeypatch):
    monkeypatch.chdir(ROOT)
    exec("".join(blocks("docs/reference/python.md", "python")), names := {})
    assert set(names["tests"]["model"]) == {"amdahl", "SVR"}
    assert names["table"]["runtime_s"].tolist() == pytest.approx([60 + 2940 / n for n in (16, 32)])
    assert "transfer" in set(names["accuracy"]["task"])


def test_the_notebook_is_stored_without_outputs_and_runs():
    notebook = nbformat.read(ROOT / "notebooks/campaign.ipynb", as_version=4)
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in notebook.cells)
    where = {"metadata": {"path": str(ROOT / "notebooks")}}
    NotebookClient(notebook, timeout=300, resources=where).execute()
    printed = str([cell.get("outputs") for cell in notebook.cells])
    assert all(text in printed for text in ("better", "runtime_s = 60 + 2940 / nodes", "transfer"))
