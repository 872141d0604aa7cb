"""A stored day is used again only for what it is right for, and never if it is not whole."""

import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from support import fleet, job, series

from headroom.features.plan import _key
from headroom.features.timelines import MAX_GPUS, pick
from headroom.io.days import read_day
from headroom.io.errors import InputError
from headroom.io.locate import expand
from headroom.runner.step import Step
from headroom.settings.config import dataset_settings
from scripts.ingest_jobs import ingest_jobs
from scripts.ingest_telemetry import ingest_telemetry
from scripts.merge_days import merge
from scripts.plan_days import write_plan

SITE = {"name": "site", "kind": "fleet", "timezone": "UTC", "tasks": []}
SITE |= {"jobs": [{"path": "jobs.csv"}], "telemetry": [{"path": "gpu-*.csv"}]}


def run(work):
    """The days' folders and the audit of the samples, after the steps up to `merge_days`."""
    names = ("jobs", "devices", "digests", "plan", "features", "imbalance", "summary", "audit")
    manifest = Path(work, "samples/1-small/manifest.json")
    files = SimpleNamespace(**{n: Path(work, n) for n in names}, manifest=manifest, code=[])
    site, step, files.samples = dataset_settings(SITE, ""), Step(files, files), []
    ingest_jobs(step, site)
    ingest_telemetry(step, site.telemetry[0], expand("gpu-*.csv"), "UTC")
    files.samples = [manifest]
    shutil.rmtree(files.plan, ignore_errors=True)
    write_plan(step, site)
    merge(step, site)
    return sorted(day.name for day in Path(work).glob("days/*")), files.audit.read_bytes()


def test_a_renamed_export_keeps_its_day_and_has_its_new_name_in_the_audit(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame([job("1")]).to_csv("jobs.csv", index=False)
    series("n1", gpu_util=[0.5] * 5).to_csv("gpu-a.csv", index=False)
    series("n2", gpu_util=[0.5] * 5).to_csv("gpu-b.csv", index=False)
    days, _ = run("work")
    Path("gpu-b.csv").rename("gpu-c.csv")
    assert run("work") == (days, run("fresh")[1])
    examples = sorted(pd.read_parquet("work/audit")["example"])
    assert [example.split(" GPU")[0] for example in examples] == ["gpu-a.csv, n1", "gpu-c.csv, n2"]


def test_the_same_parts_from_one_file_or_two_are_different_days(tmp_path):
    """Two labels on GPU 0 share a card only if they are in one file."""
    (plan,) = fleet(tmp_path, [job("1")], [series(gpu_util=[0.5] * 5)]).plans.values()

    def key(*members):
        return _key(plan | {"parts": [plan["parts"][0] | {"member": m} for m in members]}, "")

    assert key("a", "a") == key("b", "b") != key("a", "b") == key("c", "d")


@pytest.mark.parametrize(
    ("kept", "words"), [(None, "missing"), (0, "cut short"), (-9, "cut short")]
)
def test_a_day_that_is_not_whole_is_refused(tmp_path, kept, words):
    (name,) = fleet(tmp_path, [job("1")], [series(gpu_util=[0.5] * 5)]).plans
    file = tmp_path / name / "summary.arrow"
    file.unlink() if kept is None else file.write_bytes(file.read_bytes()[:kept])
    with pytest.raises(InputError, match=f"summary.arrow: is {words}"):
        read_day(file.parent, "summary")


def test_a_wide_job_has_no_timeline_of_a_metric_that_no_shown_gpu_has(tmp_path):
    rows = [series(gpu=n, gpu_util=np.full(5, n / 100)) for n in range(MAX_GPUS + 1)]
    rows.append(series(gpu=99, sm_active=[0.5] * 5))
    made = fleet(tmp_path, [job("1", gpus=len(rows))], rows)
    days, attempts = [tmp_path / name for name in made.plans], set(made.jobs["attempt"])
    assert pick(days, attempts, ["sm_active"]).empty
    assert len(pick(days, attempts, ["gpu_util", "sm_active"])) == MAX_GPUS
    with pytest.raises(InputError, match="forcerun plan_days"):
        pick([], attempts, ["gpu_util"])
