"""The data set hecbench, against values that were worked out separately."""

import numpy as np
import pytest
from support import counted

from headroom.campaign.configurations import runs_and_configurations
from headroom.diagnose.roofline.ceilings import ceilings
from headroom.ingest.runs import read_runs
from headroom.ingest.sources import Reading
from headroom.io.audit import Audit
from headroom.io.errors import InputError
from headroom.io.files import read_yaml
from headroom.io.paths import HARDWARE
from headroom.learn.price import rung_prices
from headroom.learn.problem import prepare
from headroom.schema.reasons.hecbench import KernelReason
from headroom.settings.config import dataset_settings

SETTINGS = dataset_settings("hecbench", "")
AXES = SETTINGS.axes


def source(shared, **more):
    return [SETTINGS.runs[0].replace(path=str(shared / "data/hecbench.tar.gz"), **more)]


@pytest.fixture(scope="module")
def data(shared):
    reading, events = Reading(), read_yaml(HARDWARE / "events.yaml")
    runs, _ = read_runs(source(shared), AXES, reading)
    runs, table = runs_and_configurations(
        runs, AXES, events, SETTINGS.hardware, SETTINGS.runtime_sets, Audit("")
    )
    return runs, table, reading.audit_table()


def test_every_line_is_accounted_for(data):
    audit = data[2].query("unit == 'rows'")
    assert audit["count"].sum() == 6399 + 5398
    assert counted(audit, KernelReason.SAME_NAME) == 1154
    assert counted(audit, "executions") == 4 * (1065 + 851)


def test_the_configurations(data):
    table = data[1]
    a100 = table[table["machine"] == "a100"]
    assert (len(table), a100["application"].nunique()) == (4 * 1065, 332)
    assert a100["api"].value_counts().to_dict() == {"cuda": 680, "omp": 385}
    assert a100["runtime_s"].median() == pytest.approx(151_136e-9)
    assert (a100["runtime_s"] < 1e-5).sum() == 224
    counters = a100.dropna(subset="ipc_active")
    assert (len(counters), counters["application"].nunique()) == (851, 282)
    assert table["flops"].equals(table["flop_count_sp"] + table["flop_count_dp"])
    assert table.filter(like="hit_pct").max().max() <= 100
    assert table.filter(regex="(?i)hp_|tflops|occupancy|total_").columns.empty


@pytest.mark.parametrize(
    ("task", "ratio", "errors"),
    [
        ("to-3080", 1.2042, [1.521, 2.517]),
        ("to-a10", 1.8192, [1.460, 2.520]),
        ("to-h100", 0.6239, [1.160, 1.367]),
    ],
)
def test_the_constant_and_the_folds(data, task, ratio, errors):
    problem = prepare(data[1], AXES, SETTINGS.task(task), Audit(""))
    median = np.median(problem.y)
    assert (len(problem.y), round(np.exp(median), 4)) == (1065, ratio)
    factors = np.exp(abs(problem.y - median))
    assert np.quantile(factors, [0.5, 0.9]) == pytest.approx(errors, abs=6e-4)
    own = [name for name in problem.rows.features if not name.startswith("ref_")]
    assert own == problem.rungs["axes"] == ["block_threads", "grid_blocks", "api=cuda", "api=omp"]
    names, folds = problem.rows.context["application"].to_numpy(), list(problem.folds())
    assert len(folds) == 10
    assert not any(set(names[train]) & set(names[test]) for train, test in folds)


def test_only_the_counters_cost_a_second_run(data):
    runs, table, _ = data
    problem = prepare(table, AXES, SETTINGS.task("counters-3080"), Audit(""))
    assert (len(problem.y), problem.groups.nunique()) == (851, 282)
    executions = runs.assign(timed=runs["counter_set"] == "roofline")
    price = rung_prices(problem, AXES, executions).query("model != 'constant'")
    assert list(price["rung"]) == ["axes", "time", "flops_bytes", "static_mix", "full"]
    assert list(price["runs"]) == pytest.approx([851 / 282] * 4 + [2 * 851 / 282])


def test_a_kernels_peak_is_that_of_its_precision(data):
    rows = data[1].query("machine == 'rtx3080'")
    peak = ceilings(rows, SETTINGS.hardware["rtx3080"])["peak_flops_per_s"]
    single, double = rows["flop_count_sp"] > 0, rows["flop_count_dp"] > 0
    assert set(peak[single & ~double].round(-6)) == {30.55e12}
    assert set(peak[double & ~single].round(-6)) == {0.477e12}


def test_one_file_alone_is_refused(shared):
    with pytest.raises(InputError, match="lacks one of the data set's two files"):
        read_runs(source(shared, include="kernel-performance.csv"), AXES, Reading())
