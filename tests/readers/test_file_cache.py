"""A step that keeps what it made of each file must leave what a fresh one leaves."""

import json
import os
import shutil
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest
from support import MIDNIGHT, series, tarball

from headroom.ingest import sources, telemetry
from headroom.ingest.cache import FileCache
from headroom.io.errors import InputError
from headroom.io.locate import expand
from headroom.runner.step import Step
from headroom.settings.config import dataset_settings
from scripts.ingest_jobs import ingest_jobs
from scripts.ingest_telemetry import ingest_telemetry

DAY = 86400


class Site:
    def __init__(self, folder, monkeypatch):
        self.folder, self.opened, self.settings, self.zone = folder, [], {}, "UTC"
        self.exports, self.code = folder / "exports", folder / "code.py"
        self.exports.mkdir()
        self.code.write_text("1")
        members = sources.members

        def noted(path, *arguments):
            self.opened.append(Path(path).name)
            return members(path, *arguments)

        monkeypatch.setattr(sources, "members", noted)

    def write(self, name, day=0, values=(0.1, 0.2, 0.3, 0.4), **more):
        rows = series(start=day * DAY, gpu_util=values, **{"job_id": name} | more)
        rows.to_csv(self.exports / name, index=False)

    def run(self, name="kept"):
        """What both steps leave, but for the cache."""
        work, self.opened = self.folder / name, []
        entry = {"name": "t", "kind": "fleet", "timezone": self.zone}
        entry["telemetry"] = [{"path": str(self.exports)} | self.settings]
        fleet, manifests = dataset_settings(entry, ""), [work / "samples/manifest.json"]
        # A fresh run finds the jobs by reading the files again, as `headroom check` does.
        inputs = SimpleNamespace(code=[self.code], samples=manifests if name == "kept" else [])
        for rule, names in (("samples", ["manifest"]), ("jobs", ["jobs", "devices"])):
            outputs = {n: work / rule / f"{n}.json" for n in (*names, "audit", "digests")}
            for output in outputs.values():  # As Snakemake does.
                output.unlink(missing_ok=True)
            step, source = Step(inputs, SimpleNamespace(**outputs)), fleet.telemetry[0]
            if rule == "samples":
                ingest_telemetry(step, source, expand(source.path), self.zone, True)
            else:
                ingest_jobs(step, fleet)
        found = (f for f in work.rglob("*") if f.name != "files.json")
        return {str(f.relative_to(work)): f.is_file() and f.read_bytes() for f in found}

    def read_again(self):
        """The files that the steps opened, after checking the results against a fresh run's."""
        shutil.rmtree(self.folder / "fresh", ignore_errors=True)
        assert self.run("fresh") == self.run()
        return self.opened


@pytest.fixture
def site(tmp_path, monkeypatch):
    site = Site(tmp_path, monkeypatch)
    site.write("b", values=[0.1, 7000, 0.3, 0.4])
    site.write("c", day=1, values=[0.5])  # It takes the others' interval.
    site.run()
    return site


def test_only_new_and_changed_files_are_read(site):
    assert site.read_again() == []
    # The audit's example, the first to list a GPU and the usual interval all become this file's.
    site.write("a", values=[0.1, 0.2, 8000, 0.4], step=5)
    assert site.read_again() == ["a"]
    before = (site.exports / "b").stat()
    site.write("b", values=[0.2, 7000, 0.3, 0.4])
    os.utime(site.exports / "b", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert site.read_again() == ["b"]
    os.utime(site.exports / "a", (1e9, 1e9))
    assert site.read_again() == []
    for name in "ac":
        (site.exports / name).unlink()
        assert site.read_again() == []
    assert "exports/a" not in (site.folder / "kept/samples/files.json").read_text()


def test_other_settings_or_code_or_a_damaged_cache_read_all(site):
    site.settings = {"interval_s": 20}
    assert site.read_again() == ["b", "c"]
    site.code.write_text("2")
    assert site.read_again() == ["b", "c"]
    site.zone = "America/Lima"
    assert site.read_again() == ["b", "c"]
    (site.folder / "kept/samples/files.json").write_text('{"key"')
    assert site.read_again() == ["b", "c"]


def test_deleted_parts_are_not_made_again(site):
    for part in site.folder.glob("kept/samples/*/*"):
        part.unlink()
    assert site.run()["samples/manifest.json"] and site.opened == []


@pytest.mark.parametrize("is_undone", [False, True])
@pytest.mark.parametrize(
    "last", [(telemetry, "write_part"), (FileCache, "save"), (telemetry, "_remove_other_parts")]
)
def test_a_run_that_is_stopped_leaves_nothing_wrong(site, monkeypatch, last, is_undone):
    content, real = (site.exports / "b").read_bytes(), getattr(*last)

    def then_stop(*arguments):
        real(*arguments)
        raise KeyboardInterrupt

    site.write("b", day=3)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(*last, then_stop)
        site.run()
    if is_undone:
        (site.exports / "b").write_bytes(content)
    assert site.run("fresh") == site.run()


def errors(site):
    found = []
    for name in ("kept", "fresh"):
        with pytest.raises(InputError) as error:
            site.run(name)
        found.append(str(error.value))
    assert found[0] == found[1]
    return found[0]


def test_rejected_rows_add_up_over_kept_and_new_files(site):
    site.write("a", values=[0.1, 0.2, 0.3, "first"])
    site.run()
    site.write("d", values=[0.1, 0.2, "second"])
    assert "2 of the 12 rows" in (message := errors(site))
    assert "'first'" in message


def test_a_new_log_is_compared_with_the_kept_ones(site):
    site.write("d", node="unnamed", job_id=7)
    site.run()
    site.write("e", node="unnamed", job_id=7)
    assert "cannot be told from" in errors(site)


def test_a_job_of_an_archive_follows_its_meta_json(site):
    meta = {"jobId": 1, "cluster": "x", "startTime": MIDNIGHT, "duration": 60, "numNodes": 1}
    meta |= {"user": "u", "jobState": "completed", "resources": [{"hostname": "n1"}]}
    gpu = {"timestep": 10, "series": [{"hostname": "n1", "id": "0", "data": [1, 2, 3]}]}
    data = json.dumps({"acc_utilization": {"accelerator": gpu}})
    (site.exports / "data.json").write_text(data)
    for day in (0, 5):
        (site.exports / "meta.json").write_text(
            json.dumps(meta | {"startTime": MIDNIGHT + day * DAY})
        )
        assert site.run(f"fresh{day}") == site.run()
    assert pd.read_parquet(site.folder / "kept/jobs/jobs.json")["job_id"].tolist()[-1] == "1"
    tarball(site.exports / "more.tar.gz", {"2/data.json": data.encode()})
    assert "has no meta.json beside it" in errors(site)


def test_jobs_from_stored_samples_are_those_from_reading_again(site):
    site.zone = "Asia/Tokyo"
    site.write("d", values=[0.5] * 60, step=1800)
    site.write("e", day=3, job_id=["d", "d", None, "f"], cluster="x", uuid="GPU-1")
    series(gpu_util=[0.1, 0.2]).to_csv(site.exports / "f", index=False)
    assert site.read_again() == ["b", "c", "d", "e", "f"]
    jobs = pd.read_parquet(site.folder / "kept/jobs/jobs.json")
    assert jobs.groupby("job_id")["elapsed_s"].agg(list)["d"] == [108_000, 20]
