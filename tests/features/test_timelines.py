"""What a day keeps of its jobs over time, and what is picked from it."""

from typing import get_args

import numpy as np
import pandas as pd
import pytest
from support import fleet, job, series

from headroom.features import batches, timelines
from headroom.features.day import store_day
from headroom.io.errors import InputError
from headroom.settings.fleet import WasteMetric


def picked(folder, result, *metrics):
    for name, plan in result.plans.items():
        store_day(plan, folder / name)
    return timelines.pick([folder / day for day in result.plans], result.jobs["attempt"], metrics)


def test_any_waste_metric_can_be_picked():
    assert set(get_args(WasteMetric)) <= set(timelines.METRICS)


def test_the_step_is_that_of_the_slowest_metric_that_is_picked(tmp_path):
    series(gpu_util=np.arange(63) / 100).to_csv(tmp_path / "fast.csv", index=False)
    series(step=60, sm_active=[0.5] * 10).to_csv(tmp_path / "slow.csv", index=False)
    sources = [{"path": str(tmp_path / f"{name}.csv")} for name in ("fast", "slow")]
    result = fleet(tmp_path, [job("1", end=630)], sources)
    assert picked(tmp_path, result, "gpu_util", "sm_occupancy")["step_s"].tolist() == [15]
    both = picked(tmp_path, result, "gpu_util", "sm_active")
    assert both["step_s"].tolist() == [90, 90]
    assert both["values"][0].tolist() == [0.04, 0.13, 0.22, 0.31, 0.4, 0.49, 0.58]


def test_a_wide_job_in_several_batches_shows_the_same_gpus(tmp_path, monkeypatch):
    loads = np.random.default_rng(0).permutation(63)
    rows = [series(f"n{n:02}", gpu_util=[load / 100] * 60) for n, load in enumerate(loads)]
    result = fleet(tmp_path, [job("1", node_list="n[00-62]", gpus=63)], rows)
    whole = picked(tmp_path, result, "gpu_util")
    assert sorted(line[0] for line in whole["values"]) == [n / 100 for n in range(0, 63, 2)]
    monkeypatch.setattr(batches, "BATCH_BYTES", 100_000)
    pd.testing.assert_frame_equal(picked(tmp_path, result, "gpu_util"), whole)


def test_only_the_picked_metrics_take_a_timeline_beyond_its_job(tmp_path):
    rows = series(sm_active=[0.5] * 61, gpu_util=[1] * 30 + [np.nan] * 31)
    result = fleet(tmp_path, [job("1")], [rows.assign(job_id="1")])
    (line,) = picked(tmp_path, result, "gpu_util").itertuples()
    assert line.first_s == 0
    np.testing.assert_array_equal(line.values, [1] * 20 + [np.nan] * 20)
    (line,) = picked(tmp_path, result, "sm_active").itertuples()
    assert (line.first_s, len(line.values)) == (0, 41)


def test_a_job_without_such_metrics_has_no_lines_but_a_lost_day_is_an_error(tmp_path):
    result = fleet(tmp_path, [job("1")], [series(power_w=[100] * 60)])
    assert picked(tmp_path, result, "gpu_util").empty
    with pytest.raises(InputError, match="has no results for the job"):
        timelines.pick([], result.jobs["attempt"], ["gpu_util"])
