"""What goes into a dashboard: timelines, the choice of jobs, and one user's share."""

import base64
import json
import re
import zlib
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from dashboards import DAY, built, timelines_of
from support import MIDNIGHT, fleet, job, series

from headroom.features.timelines import MAX_GPUS, POINTS
from headroom.fleet.coverage import Coverage
from headroom.io.errors import InputError
from headroom.io.files import write_parquet
from headroom.present.dashboard.choice import by_cost
from headroom.present.dashboard.page import dashboard, shared_files, user_pages
from headroom.runner.step import Step
from scripts.user_dashboards import user_dashboards


def test_a_timeline_has_the_means_of_its_steps_across_midnight_and_shows_gaps(tmp_path):
    busy = np.random.default_rng(1).random((2, POINTS * 10)).round(3)
    busy[1, 300:400] = np.nan
    start = DAY - 5050  # Midnight falls inside a step.
    samples = [series("n1", gpu, start, gpu_util=busy[gpu]) for gpu in (0, 1)]
    samples.append(series("n1", 0, start - 100, gpu_util=[1.0] * 10))
    jobs = [job("1", start, start + 100 * POINTS, gpus=2), job("2", start - 100, start, gpus=2)]
    lines = timelines_of(tmp_path, fleet(tmp_path, jobs, samples, dashboard={"timelines": 1}))
    assert lines[["metric", "first_s", "step_s"]].to_numpy().tolist() == [["gpu_util", 0, 100]] * 2
    expected = busy.reshape(2, POINTS, 10).mean(axis=2)
    shown = np.stack(lines["values"])  # The nearest percent, which for 0.555 is either.
    np.testing.assert_allclose(shown, shown.round(2), rtol=1e-12)
    np.testing.assert_allclose(shown, expected, rtol=0, atol=0.005 + 1e-12)


def test_jitter_is_no_gap_and_a_wide_job_keeps_its_idlest_and_busiest_gpu(tmp_path):
    random, count = np.random.default_rng(2), MAX_GPUS + 8
    samples = [series("n1", gpu, 1, gpu_util=[gpu / count] * 30) for gpu in range(count)]
    samples = [s.assign(time=s["time"] + random.integers(-1, 2, len(s))) for s in samples]
    lines = timelines_of(tmp_path, fleet(tmp_path, [job("1", 0, 300, gpus=count)], samples))
    assert len(lines) == MAX_GPUS
    assert {"0", str(count - 1)} <= set(lines["gpu"])
    assert not np.isnan(np.stack(lines["values"])).any()


def test_a_labelled_job_without_a_start_has_a_bounded_timeline(tmp_path):
    samples = series(gpu_util=np.linspace(0, 1, 5000)).assign(job_id="1")
    result = fleet(tmp_path, [{"job_id": "1", "gpus": 1, "elapsed_s": 60}], [samples])
    (line,) = timelines_of(tmp_path, result).itertuples()
    assert line.first_s == 0
    assert POINTS <= len(line.values) < 2 * POINTS
    step = np.floor((MIDNIGHT + 10 * np.arange(5000)) / line.step_s)
    assert line.values.tolist() == samples["gpu_util"].groupby(step).mean().round(2).tolist()


def test_the_costliest_jobs_are_the_idlest_the_most_wasteful_and_the_largest_in_turns():
    jobs = pd.DataFrame(
        {
            "gpu_hours": [100, 1, 10, 50, 0.5],
            "rgu_hours": [400, 4, 40, np.nan, 2],
            "critical": [0, 0.15, 0.1, 0, 0],
            "recoverable_gpu_hours": [0, np.nan, 0, 0, 0.5],
        }
    )
    assert list(by_cost(jobs).index) == [4, 2, 0, 1, 3]


def two_users(folder, with_other=True, **settings):
    folder.mkdir()
    jobs = [job("1", user="../ann", name="own", gpu_model="a100")]
    samples = [series(gpu_util=[0.5] * 60)]
    advice = [(2, "1", "1", "Own title", "Own evidence", "Own action", 1, "gpu_hours")]
    if with_other:
        jobs.append(job("2", 9 * DAY, 10 * DAY, "n2", user="bob", account="x", gpu_model="l40s"))
        samples.append(series("n2", 0, 9 * DAY, gpu_util=[0.1] * 60, sm_occupancy=[0.01] * 60))
        advice.append((1, "2", "2", "Other", "Other evidence", "Other action", 9, "gpu_hours"))
    return built(folder, jobs, samples, advice, dashboard=settings)


def test_a_users_page_is_the_same_as_if_nobody_else_had_run(tmp_path):
    both = two_users(tmp_path / "both", user_pages=True, timelines=1)
    alone = two_users(tmp_path / "alone", with_other=False, timelines=1)
    pages = dict(user_pages(both.fleet, both.settings))
    assert list(pages) == ["%2E.%2Fann.html", "bob.html"]
    days = Coverage(both.jobs, "UTC")  # All that it takes from the others' records.
    same = pages["%2E.%2Fann.html"] == dashboard(alone.fleet, alone.settings, "../ann", days)
    assert same  # A diff of two pages would take minutes.


def test_users_share_the_code_and_nothing_else(tmp_path):
    files = {}
    for name, with_other in (("both", True), ("alone", False)):
        folder = tmp_path / name
        site = two_users(folder, with_other, user_pages=True)
        write_parquet(site.audit.iloc[:0], folder / "audit.parquet")
        names = ("j.parquet", "a.csv", "features.parquet", "t.parquet", "audit.parquet")
        roles = ("jobs", "advice", "features", "timelines", "matched")
        inputs = {role: folder / file for role, file in zip(roles, names, strict=True)}
        step = Step(SimpleNamespace(**inputs, audits=[]), SimpleNamespace(pages=folder / "pages"))
        user_dashboards(step, site.settings)
        files[name] = {f.name: f.read_text("utf-8") for f in (folder / "pages").iterdir()}
    own = files["alone"].pop("%2E.%2Fann.html")
    assert len(own) < 30_000
    assert set(re.findall(r'(?:src|href)="(dashboard[^"]*)"', own)) == set(files["alone"])
    assert set(files["both"]) == {*files["alone"], "%2E.%2Fann.html", "bob.html"}
    assert all(files["both"][name] == text for name, text in files["alone"].items())
    assert sorted(name.rpartition(".")[2] for name in shared_files()) == ["css", "js"]


def test_pages_for_listed_users_only_and_a_misspelt_name_is_refused(tmp_path):
    result = two_users(tmp_path / "both", user_pages=["bob"])
    assert [name for name, _ in user_pages(result.fleet, result.settings)] == ["bob.html"]
    with pytest.raises(InputError, match="who have no job: bib"):
        two_users(tmp_path / "misspelt", user_pages=["bob", "bib"])


def test_detail_beyond_the_limits_is_left_out_the_cheapest_first(tmp_path):
    result = two_users(tmp_path / "both", user_pages=True, max_gpus=1, timelines=1)
    data = json.loads(re.search(r'id="data">(.*?)</script>', result.file.read_text())[1])
    for table in ("gpus", "timelines"):
        nodes = zlib.decompress(base64.b64decode(data["tables"][table]["node"]["labels"]))
        assert nodes == b"\0n2"
