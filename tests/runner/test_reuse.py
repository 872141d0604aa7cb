"""What a run may use again: a worker, and the results of unchanged code and libraries."""

from pathlib import Path

from headroom.runner.workers import Workers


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
