"""The default run, against what the generators planted."""

import hashlib
import json
import re

import numpy as np
import pandas as pd
import pytest
from support import ROOT, counted, read_csv, snakemake

from headroom.datasets.synthetic.schedule import ZONE

pytestmark = pytest.mark.workflow

CONTRACT = {
    "audit": "source outcome reason count example",
    "jobs": "job_id user account state start end elapsed_s nodes gpus gpu_hours rgu_hours "
    "cpu_efficiency memory_efficiency coverage gpu_util_mean gpu_util_max gpu_mem_util_max "
    "sm_occupancy_mean idle_tail_s",
    "imbalance": "job_id start metric interval_s cv trend mac temporal intra_range intra_variance "
    "intra inter_range inter_variance inter temporal_peak spatial_window",
    "waste": "basis period allocated_rgu_hours used_rgu_hours acceptable_idle_rgu_hours "
    "critical_waste_rgu_hours no_data_rgu_hours unused_below_threshold_rgu_hours "
    "critical_waste_cost",
    "runs": "application machine size cores threads counter_set runtime_s source",
    "predictions": "task model rung application row actual predicted",
    "accuracy": "task model rung n median_error_factor p90_error_factor mape median_abs_error "
    "p90_abs_error",
    "learning_curve": "task axis level median_error_factor low high",
    "comparisons": "task family model rung baseline_model baseline_rung unit statistic n improved "
    "hodges_lehmann ci_low ci_high rank_biserial p p_holm min_attainable_p_holm verdict",
}


def table(folder, dataset, name):
    return read_csv(folder / f"results/sample-{dataset}/{name}.csv")


def test_a_second_run_does_nothing(bundled):
    assert snakemake(bundled).rules == []


def test_the_results_are_the_published_ones(bundled):
    assert snakemake(bundled, "verify").rules.count("verify_dataset") == 3
    single = "results/sample-campaign/tasks/scaling/comparisons.csv.verified"
    assert snakemake(bundled, single).rules == ["verify_one"]


@pytest.mark.parametrize("name", CONTRACT)
def test_tables_have_the_promised_columns(bundled, name):
    files = list(bundled.glob(f"results/*/tables/{name}.csv"))
    assert files
    for file in files:
        assert set(CONTRACT[name].split()) <= set(read_csv(file))


def test_synthetic_data_is_marked_wherever_it_shows(bundled):
    for file in bundled.glob("results/sample-*/tables/*.csv"):
        assert (rows := read_csv(file)).empty or rows["synthetic"].all(), file
    for pattern in ("tables/*.md", "tables/*.tex", "figures/*.txt"):
        files = list(bundled.glob(f"results/sample-*/{pattern}"))
        assert files
        assert all("Synthetic data" in file.read_text() for file in files)


def test_the_docs_name_every_table(bundled):
    docs = "".join(page.read_text() for page in (ROOT / "docs").rglob("*.md"))
    names = {file.stem for file in bundled.glob("results/*/tables/*.csv")}
    assert {name for name in names if not re.search(rf"`(tables/)?{name}(\.csv)?`", docs)} == set()


def test_24_metrics_give_408_features_and_provenance_names_the_inputs(bundled):
    features = pd.read_parquet(bundled / "results/sample-fleet/features.parquet")
    assert sum("__" in name for name in features) == 408
    assert not features.duplicated(["job_id", "start", "node", "gpu"]).any()
    record = json.loads((bundled / "results/sample-fleet/provenance.json").read_text())
    for entry in record["inputs"]:
        assert entry["sha256"] == hashlib.sha256((bundled / entry["path"]).read_bytes()).hexdigest()
    assert len(record["inputs"]) == 2


def test_the_fleets_planted_truth_is_recovered(bundled):
    truth = table(bundled, "fleet", "raw/truth").set_index("job_id")
    jobs = table(bundled, "fleet", "tables/jobs").set_index("job_id").loc[truth.index]
    days = jobs[["start", "end"]].apply(lambda t: pd.to_datetime(t).dt.tz_convert(ZONE).dt.date)
    assert (days["start"] != days["end"]).sum() >= 3
    assert jobs.groupby("cluster")["gpu_model"].agg(set).to_dict() == {
        "alder": {"a100-40gb"},
        "birch": {"h100-sxm5-80gb"},
    }
    assert jobs["application"].equals(truth["application"])
    assert truth["application"].nunique() == 12
    same = ["gpus", "elapsed_s", "coverage", "gpu_util_mean", "sm_occupancy_mean"]
    np.testing.assert_allclose(jobs[same], truth[same], atol=1e-12)
    idle, seen = ["idle_gpus", "idle_tail_s"], truth["fault"] != "unmonitored"
    np.testing.assert_array_equal(jobs[idle][seen], truth[idle][seen])
    assert jobs[idle][~seen].isna().all(axis=None)
    np.testing.assert_allclose(
        jobs[["cpu_efficiency", "memory_efficiency"]], [[0.75, 0.6]] * len(jobs)
    )
    audit = table(bundled, "fleet", "tables/audit")
    assert counted(audit, "sm_occupancy is a blank marker") == truth["blank_markers"].sum() > 0

    uneven = table(bundled, "fleet", "tables/imbalance").query("metric == 'gpu_util'")
    by_fault = uneven.set_index("job_id")["intra_range"].groupby(truth["fault"])
    assert by_fault.min()["lopsided"] == 1
    assert by_fault.max()["none"] < 0.9
    assert by_fault.count()["idle"] == 0


def test_the_planted_waste_is_recovered_and_makes_notices(bundled):
    truth = table(bundled, "fleet", "raw/truth")
    measured = truth["coverage"].mask(truth["coverage"] >= 0.9, 1)
    rgu = truth["cluster"].map({"alder": 4, "birch": 12.17})
    hours = rgu * truth["gpus"] * truth["elapsed_s"] / 3600 * measured
    critical = (hours * (0.15 - truth["sm_occupancy_mean"]).clip(lower=0)).sum()
    waste = table(bundled, "fleet", "tables/waste").groupby("basis")["critical_waste_rgu_hours"]
    assert waste.sum().tolist() == pytest.approx([critical] * 2)

    users = truth.groupby("application")["user"].first()
    notices = table(bundled, "fleet", "tables/notices").groupby("user")["status"].last()
    assert (notices[users["tinykernels"]], notices[users["dataloader"]]) == ("due", "lapsed")
    assert notices[users["inference"]] == "needs the memory"
    assert list(bundled.glob(f"results/sample-fleet/notices/*{users['tinykernels']}*.txt"))
    flags = table(bundled, "fleet", "tables/flagged_users").query("threshold == 0.15")
    tiny = flags[flags["user"] == users["tinykernels"]].set_index("metric")["overall"]
    assert (tiny["sm_occupancy"], tiny["gpu_util"]) == (True, False)


def test_the_campaigns_planted_truth_is_recovered(bundled):
    keys = ["application", "machine", "size", "cores", "threads"]
    truth, merged = (
        table(bundled, "campaign", name).set_index(keys).sort_index()
        for name in ("raw/truth", "tables/configurations")
    )
    same = ["runtime_s", "instructions", "flops", "bytes", "l3_bytes", "branch_misses"]
    np.testing.assert_allclose(merged[same], truth[same], rtol=0.03)
    runs = table(bundled, "campaign", "tables/runs")
    assert runs[["application", "machine", "counter_set"]].nunique().tolist() == [12, 2, 5]


def test_the_run_ends_in_a_result_on_real_measurements(bundled):
    accuracy = read_csv(bundled / "results/measured/tables/accuracy.csv")
    assert "synthetic" not in accuracy
    ladder = accuracy.query("model == 'ridge'")
    assert ladder["rung"].tolist() == ["axes", "instructions", "cache", "full"]
    assert (ladder["n"] == 14 * 3).all()
    assert read_csv(bundled / "results/measured/tables/configurations.csv")["simulated"].all()
