"""A part of the real study, from the tarballs, against values that were worked out separately."""

import numpy as np
import pytest
from support import counted, fleet, read_csv, snakemake

from headroom.campaign.configurations import merge_runs
from headroom.fleet.ledger import Ledger
from headroom.io.audit import Audit
from headroom.io.files import read_parquet
from headroom.learn import loao
from headroom.learn.problem import prepare
from headroom.settings.config import dataset_settings


@pytest.fixture(scope="module")
def build(shared, tmp_path_factory):
    folder = tmp_path_factory.mktemp("public")

    def run(dataset, *targets):
        """One start of the workflow. Returns the data set's folder."""
        paths = [f"results/{dataset}/{target}" for target in targets]
        snakemake(folder, *paths, "--config", f"mirror={shared / 'data'}")
        for path in paths:
            assert not path.endswith(".verified") or "agrees" in (folder / path).read_text()
        return folder / "results" / dataset

    return run


def constant_errors(table, dataset, name):
    settings = dataset_settings(dataset, "")
    task = next(task for task in settings.tasks if task.name == name)
    problem = prepare(table, settings.axes, task, Audit(""))
    predicted = loao.held_out(problem, "constant", "full", 0)
    errors = problem.errors(predicted)
    return round(float(np.median(errors)), 3), len(errors)


@pytest.mark.workflow
def test_spechpc(build):
    verified = ["tables/audit.csv.verified", "tasks/scaling-icelake/accuracy.csv.verified"]
    results = build("spechpc", *verified)
    runs = read_parquet(results / "work/runs.parquet")
    # The separate calculation left out the 47 runs in the two files that hold several.
    single = runs[~runs["source"].str.contains(r"Rank\d+-\d+-")]
    assert len(runs) - len(single) == 47
    sets = single.groupby(["counter_set", "machine"]).size()
    assert sets[["MEM_DP", "L2", "L3"]].tolist() == [1217, 1753, 282, 407, 286, 407]
    merged = merge_runs(single, ["cores"], ["MEM_DP"], Audit(""))
    # That calculation took the longest rank's time, wait for the launch included: 1.644 and 1.067.
    assert constant_errors(merged, "spechpc", "scaling-icelake") == (1.635, 636)
    assert constant_errors(merged, "spechpc", "transfer") == (1.067, 645)
    audit = read_csv(results / "tables/audit.csv")
    assert (counted(audit, "no LIKWID table"), counted(audit, "larger workload")) == (77, 105)


@pytest.mark.workflow
def test_gpu_dvfs(build):
    table = read_parquet(build("gpu-dvfs", "work/examples.parquet") / "work/examples.parquet")
    assert table.groupby("machine").size().tolist() == [1080, 150, 145]
    assert constant_errors(table, "gpu-dvfs", "clocks-gtx980") == (1.239, 1050)


@pytest.mark.workflow
def test_ecosched(build):
    jobs = read_csv(build("ecosched", "tables/roofline_summary.csv.verified") / "tables/jobs.csv")
    assert (len(jobs), jobs["application"].nunique()) == (190, 18)
    assert jobs["gpu_util_mean"].isna().all()
    assert set(jobs["gpu_model"][jobs["fp32_active_mean"].notna()]) == {"h100"}


@pytest.mark.workflow
def test_h100(build):
    verified = ["tables/advice_summary.csv.verified", "figures/utilisation.png.verified"]
    tables = build("h100", "tables/audit.csv", *verified) / "tables"
    jobs = read_csv(tables / "jobs.csv").set_index("job_id").sort_index()
    assert jobs["gpu_util_mean"].round(3).tolist() == [
        0.001,
        0.472,
        0.64,
        0.925,
        0.819,
        0.896,
        0.138,
    ]
    uneven = read_csv(tables / "imbalance.csv").query("metric == 'gpu_util'")
    ranges = uneven.sort_values("job_id")["intra_range"].round(3)
    np.testing.assert_array_equal(ranges, [np.nan, 0.933, 0.079, 0.009, 0.018, 0.001, 0.35])
    audit = read_csv(tables / "audit.csv")
    assert (counted(audit, "samples", "read"), counted(audit, "is empty")) == (205504, 468)


def test_alibaba_genai(shared, tmp_path):
    source = {"path": str(shared / "data/alibaba-genai.tar.gz"), "format": "alibaba-genai"}
    result = fleet(tmp_path, [], [source], waste={"metric": "gpu_util"})
    assert (result.jobs["job_id"].nunique(), counted(result.audit, "merged with")) == (144, 157415)

    def by_pod(metric):
        sums = result.features.groupby("job_id")[[f"{metric}__sum_values", f"{metric}__length"]]
        return sums.sum().set_axis(["total", "samples"], axis=1).query("samples > 0")

    busy, memory = by_pod("gpu_util"), by_pod("gpu_mem_used_mib").sum()
    assert (len(busy), busy["samples"].sum(), memory["samples"]) == (143, 157417, 161413)
    assert round(busy["total"].sum() / 157417, 5) == 0.07025
    assert round((busy["total"] / busy["samples"]).mean(), 5) == 0.06452
    assert round(memory["total"] / 161413 / 1024, 2) == 23.06
    assert result.jobs["rgu_hours"].isna().all()


def test_a_production_job_table_through_a_column_map_alone(shared, tmp_path):
    columns = {
        "account": "project",
        "start": "start_epoch",
        "elapsed_s": "duration_s",
        "timelimit_s": "walltime_s",
        "gpu_util_mean": {"name": "mean_gpu_util_percent", "unit": "percent"},
    }
    source = {"path": str(shared / "samples/job-table/alex.csv"), "columns": columns}
    result = fleet(tmp_path, [source], waste={"metric": "gpu_util"})
    assert (len(result.jobs), result.jobs["user"].nunique()) == (303, 41)
    weeks = Ledger(result.jobs, result.settings.waste, "UTC").table("week")
    totals = weeks.groupby("basis")[["allocated_gpu_hours", "used_gpu_hours"]].sum()
    assert totals.round(2).to_numpy().tolist() == [[3980.04, 2859.88]] * 2
