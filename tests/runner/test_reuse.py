"""What a run may use again: a worker, and what the same code and libraries have made."""

from pathlib import Path

from headroom.runner import code
from headroom.runner.stale import TIMESTAMP, stale_files
from headroom.runner.workers import Workers
from headroom.settings.config import dataset_settings


def test_a_worker_stays_when_the_working_directory_is_the_checkout(tmp_path, monkeypatch):
    """Snakemake hands its own search path to each script, and the checkout is on that."""
    monkeypatch.chdir(tmp_path)
    Path("step.py").write_text(
        f"import os, sys; sys.path.extend([{str(Path.cwd())!r}, 'scripts'])\n"
        "with open('processes', 'a') as file: print(os.getpid(), file=file)"
    )
    workers = Workers()
    workers.run("step.py"), workers.run("step.py")
    workers.close()
    first, second = Path("processes").read_text().split()
    assert first == second


def test_an_upgraded_library_reruns_only_the_rules_that_import_it(tmp_path, monkeypatch):
    def inputs(upgraded=None):
        monkeypatch.setattr(code, "version", lambda name: "2" if name == upgraded else "1")
        forget()
        return [code.code_of(script) for script in ("extract_day", "classify")]

    def forget():
        for function in (code.code_of, code._digest, code._version):
            function.cache_clear()

    monkeypatch.chdir(tmp_path)
    day, classes = inputs()
    changed = {
        library: [new != old for new, old in zip(inputs(library), (day, classes), strict=True)]
        for library in ("numpy", "scikit-learn", "plotly")
    }
    forget()
    assert changed == {"numpy": [True, True], "scikit-learn": [False, True], "plotly": [False] * 2}


def test_samples_that_an_earlier_release_stored_are_read_again(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    samples = Path("results/site/work/samples")
    earlier = [samples / "1-small" / name for name in (TIMESTAMP, "manifest.json")]
    for file in (*earlier, samples / "2-small" / "manifest.json"):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch()
    site = dataset_settings({"name": "site", "kind": "fleet", "jobs": [{"path": "jobs.csv"}]}, "")
    assert stale_files(site) == earlier
