"""A run on top of earlier ones gives a fresh run's tables, whether or not samples are kept."""

import os
import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from support import job, series, snakemake

from benchmarks.month import cut_down
from headroom.features import days
from headroom.ingest import restore
from headroom.io.errors import InputError
from headroom.io.files import read_json
from headroom.io.locate import expand
from headroom.io.part_file import PartFile
from headroom.runner.samples import delete_spent_samples
from headroom.runner.step import Step
from headroom.settings.config import dataset_settings
from scripts.extract_day import extract_day
from scripts.ingest_jobs import ingest_jobs
from scripts.ingest_telemetry import ingest_telemetry
from scripts.merge_days import merge
from scripts.plan_days import write_plan
from scripts.restore_samples import restore_samples

DAY = 86_400
SITE = {"name": "site", "kind": "fleet", "timezone": "UTC", "tasks": []}
SITE |= {"jobs": [{"path": "jobs.csv"}], "telemetry": [{"path": "day-*.csv"}]}
# A day with two days' samples is a large one.
SITE |= {"features": {"large_day_values": 400}}
TABLES = ("features", "imbalance", "summary", "audit")
# The start and end in days, and the node. One job crosses each midnight but the second.
JOBS = [(0.1, 0.6, "n1"), (0.7, 1.4, "n1"), (1.2, 1.9, "n2"), (2.1, 2.5, "n2"), (2.6, 3.3, "n1")]
NEXT, LATE = (3.5, 4.5, "n2"), (0.2, 0.9, "n2")


class KilledError(Exception):
    pass


def write_jobs(*more):
    spans = enumerate([*JOBS, *more])
    rows = [job(str(i), int(a * DAY), int(b * DAY), node) for i, (a, b, node) in spans]
    pd.DataFrame(rows).to_csv("jobs.csv", index=False)


def write_day(day, seed=0, **labels):
    rng = np.random.default_rng([day, seed])
    nodes = [
        series(node, 0, day * DAY, 3600, gpu_util=rng.random(24), power_w=99 + rng.random(24))
        for node in ("n1", "n2")
    ]
    pd.concat(nodes).assign(**labels).to_csv(f"day-{day}.csv", index=False)


class Site:
    """Takes the workflow's steps in its order, and notes the days computed and read again."""

    def __init__(self, work):
        self.work, self.plan = Path(work), Path(work, "plan")
        self.manifest = self.work / "samples/1-small/manifest.json"

    def step(self, inputs=None, **outputs):
        names = ("jobs", "devices", "digests", *TABLES)
        files = {name: str(self.work / name) for name in names}
        files |= {"plan": self.plan, "code": [], "samples": [self.manifest]}
        given, made = SimpleNamespace(**files | (inputs or {})), SimpleNamespace(**files | outputs)
        return Step(given, made, SimpleNamespace(batch="1-small"))

    def plan_days(self, **settings):
        self.fleet = fleet = dataset_settings(SITE | settings, "")
        (source,) = fleet.telemetry
        ingest_jobs(self.step({"samples": []}), fleet)
        ingest_telemetry(self.step(manifest=self.manifest), source, expand(source.path), "UTC")
        shutil.rmtree(self.plan, ignore_errors=True)
        write_plan(self.step(), fleet)

    def compute(self, restoring=True):
        if restoring and list(self.plan.glob("lacking/*")):
            restore_samples(self.step(), self.fleet.telemetry[0], "UTC")
        for name in (self.plan / "large.txt").read_text().split():
            extract_day(self.step(day=self.work / "days" / name), self.fleet)
        merge(self.step(), self.fleet)

    def run(self, keep, **settings):
        """Returns the days that were computed."""
        before = set(self.work.glob("days/*"))
        self.plan_days(**settings)
        self.compute()
        if not keep:
            delete_spent_samples(self.work)
        return numbers(set(self.work.glob("days/*")) - before)

    def stored(self):
        return numbers(part.parent for part in self.work.glob("samples/*/*/*"))

    def tables(self):
        files = [*(self.work / name for name in TABLES), *sorted(self.work.glob("days/*/*"))]
        return {file.relative_to(self.work): file.read_bytes() for file in files}


def numbers(folders):
    return sorted(int(folder.name[8:10]) - 2 for folder in folders)


def fresh(**settings):
    shutil.rmtree("fresh", ignore_errors=True)
    site = Site("fresh")
    site.run(keep=True, **settings)
    return site.tables()


@pytest.fixture
def site(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_jobs()
    for day in range(4):
        write_day(day)
    return Site("work")


@pytest.fixture
def read_again(monkeypatch):
    """The days of the exports that restoring has opened."""
    opened, read = [], restore.read_parts

    def noted(source, files, *others):
        opened.extend(int(file[4]) for file in files)
        return read(source, files, *others)

    monkeypatch.setattr(restore, "read_parts", noted)
    return opened


@pytest.mark.parametrize("keep", [True, False])
def test_each_change_computes_and_reads_only_its_days(site, read_again, keep):
    def check(computed, needed, **settings):
        read_again.clear()
        assert site.run(keep, **settings) == computed
        assert sorted(read_again) == ([] if keep else needed)
        assert bool(site.stored()) == keep
        assert site.tables() == fresh(**settings)

    check([0, 1, 2, 3], [])
    assert (site.plan / "large.txt").read_text().count("2026") == 2
    assert site.run(keep) == read_again == []
    write_day(4), write_jobs(NEXT)
    check([3, 4], [2, 3])
    write_jobs(NEXT, LATE)
    check([0], [0])
    write_day(0, seed=1)
    check([0, 1], [1])
    Path("day-2.csv").unlink()
    check([3], [3])
    check([0, 1, 3, 4], [0, 1, 3, 4], waste={"min_idle_stretch_s": 60})


def test_samples_that_name_their_cluster_are_planned_without_their_files(site):
    for day in range(4):
        write_day(day, cluster="Big")
    site.run(keep=False)
    write_jobs(LATE)
    assert site.run(keep=False) == [0]
    assert site.tables() == fresh()
    assert pd.read_parquet(site.work / "features")["job_id"].nunique() == 6


def test_keeping_samples_again_reads_only_what_a_day_needs(site, read_again):
    site.run(keep=False)
    assert site.run(keep=True) == read_again == site.stored() == []
    write_jobs(LATE)
    assert site.run(keep=True) == read_again == site.stored() == [0]


def test_samples_stay_while_a_day_or_the_plan_waits_for_them(site):
    site.plan_days()
    delete_spent_samples(site.work)
    assert site.stored() == [0, 1, 2, 3]
    site.compute()
    shutil.rmtree(max(site.work.glob("days/*")))
    os.utime(site.manifest, (2e9, 2e9))
    delete_spent_samples(site.work)
    assert site.stored() == [0, 1, 2, 3]
    os.utime(site.manifest, (1e9, 1e9))
    delete_spent_samples(site.work)
    assert site.stored() == [2, 3]


@pytest.mark.parametrize("replanned", [True, False])
def test_a_kill_while_deleting_and_another_while_restoring(site, monkeypatch, replanned):
    def killed_at_second_call(function):
        calls = iter([function])

        def call(*arguments):
            if (first := next(calls, None)) is None:
                raise KilledError
            return first(*arguments)

        return call

    site.run(keep=True)
    with monkeypatch.context() as patch, pytest.raises(KilledError):
        patch.setattr(
            shutil, "rmtree", killed_at_second_call(lambda day: min(day.iterdir()).unlink())
        )
        delete_spent_samples(site.work)
    assert len(site.stored()) == 3
    settings = {"waste": {"min_idle_stretch_s": 60}}
    assert site.run(keep=False, **settings) == [0, 1, 2, 3]
    assert site.tables() == fresh(**settings)

    site.plan_days()
    with monkeypatch.context() as patch, pytest.raises(KilledError):
        patch.setattr(restore, "write_part", killed_at_second_call(restore.write_part))
        site.compute()
    assert site.stored() == [0]
    if replanned:
        site.plan_days()
    site.compute()
    assert site.tables() == fresh()


def test_an_export_that_no_longer_gives_its_samples_is_refused(site):
    site.run(keep=False)
    write_jobs(LATE)
    site.plan_days()
    write_day(0, seed=1)
    with pytest.raises(InputError, match=r"day-0.csv: no longer gives .* 2026-03-02.*forcerun"):
        site.compute()
    assert site.stored() == []
    with pytest.raises(InputError, match=r"were deleted after .*forcerun plan_days"):
        site.compute(restoring=False)


def test_the_months_benchmark_feeds_days_as_one_run_would_plan_them(site):
    """It computes each day when the next has come, from parts that it has cut down."""
    write_jobs((0.95, 5.5, "n2"))
    for day in range(1, 4):
        Path(f"day-{day}.csv").unlink()
    computed = []
    for day in range(1, 7):
        write_day(day)
        site.plan_days()
        *final, newest = sorted(site.plan.glob("*.json"))
        for plan in final:
            if not (folder := site.work / "days" / plan.stem).exists():
                days.extract(plan, folder, site.fleet)
                computed.append(folder)
        delete_spent_samples(site.work)
        cut_down(read_json(newest), Path(), disk_gb=0)
        if day == 4:  # Of the first day, the long job has just the rows of its node.
            (part,) = site.work.glob("samples/*/2026-03-02/*.arrow")
            assert PartFile(part).samples().frame()["node"].value_counts().to_dict() == {
                "n2": 24,
                "n1": 1,
            }
    site.compute()
    assert numbers(computed) == list(range(6))
    assert site.tables() == fresh()


@pytest.mark.workflow
def test_the_workflow_deletes_and_restores_and_the_setting_reruns_nothing(site, tmp_path):
    site.work = Path("results/site/work")

    def run(*flags, keep=False, error=None):
        config = {"datasets": [SITE | {"keep_samples": keep}]}
        target = "results/site/features.parquet"
        done = snakemake(tmp_path, target, *flags, config=config, check=not error)
        assert not error or (done.code and error in done.output)
        return done.rules

    assert "restore_samples" not in run(keep=True)
    assert site.stored() == [0, 1, 2, 3]
    assert run(keep=False) == site.stored() == []
    # A correction that hides behind the old size and time shows when its day is needed.
    export, then = Path("day-3.csv"), Path("day-3.csv").stat()
    export.write_text(export.read_text().replace(",99.", ",98."))
    os.utime(export, ns=(then.st_atime_ns, then.st_mtime_ns))
    write_jobs(NEXT)
    run(error="day-3.csv: no longer gives the samples of 2026-03-05")
    assert run("--forcerun", "ingest_telemetry").count("extract_day") == 1
    run("--forcerun", "extract_day", error="were deleted after the days were planned")
    assert run("--forcerun", "plan_days").count("restore_samples") == 1
    assert run(keep=True) == site.stored() == []
    found = pd.read_parquet("results/site/features.parquet")
    fresh()
    pd.testing.assert_frame_equal(found, pd.read_parquet("fresh/features"), check_exact=True)
