"""SPEChpc on many nodes, against values that were worked out separately."""

import numpy as np
import pytest

from headroom.campaign.configurations import runs_and_configurations
from headroom.ingest.runs import read_runs
from headroom.ingest.sources import Reading
from headroom.io.audit import Audit
from headroom.io.files import read_yaml
from headroom.io.paths import HARDWARE
from headroom.learn.loao import held_out
from headroom.learn.problem import prepare
from headroom.settings.config import dataset_settings

DATASET = dataset_settings("spechpc-multinode", "")
SECONDS = {
    1: [3040.4, 1939.4, 2189.9, 3651.3, 1687.8, 1211.6, 728.1, 4452.7, 3571.8],
    16: [220.5, 135.1, 165.4, 220.6, 366.0, 129.2, 188.3, 237.6, 164.5],
}


@pytest.fixture(scope="module")
def table(shared):
    source = DATASET.runs[0].replace(path=str(shared / "data/spechpc-multinode.tar.gz"))
    runs, axes = read_runs([source], DATASET.axes, Reading())
    events = read_yaml(HARDWARE / "events.yaml")
    return runs_and_configurations(runs, axes, events, DATASET.hardware, None, Audit(""))[1]


def test_runtimes_and_rates_leave_the_launch_out(table):
    assert table.groupby("nodes").size().to_dict() == dict.fromkeys(range(1, 17), 9)
    for nodes, seconds in SECONDS.items():
        assert table[table["nodes"] == nodes]["runtime_s"].round(1).tolist() == seconds
    runs = table.set_index(["application", "nodes"])
    assert runs.loc["tealeaf", "runtime_s"].loc[[9, 10, 11]].round().tolist() == [470, 625, 358]
    assert round(runs.loc[("lbm", 16), "flops_per_s"] / 1e9) == 12862
    assert table.reindex(columns=["bytes"]).isna().all(axis=None)  # This machine undercounts it.


def test_the_task_and_its_rivals(table):
    problem = prepare(table, DATASET.axes, DATASET.task("nodes"), Audit(""))
    ideal, amdahl, corrected = (
        problem.errors(held_out(problem, model, "full", 0))
        for model in ("rule_of_thumb", "amdahl", "corrected_amdahl")
    )
    assert len(ideal) == 108
    assert (round(np.median(ideal), 3), round(np.quantile(ideal, 0.9), 2)) == (1.146, 2.01)
    assert round(np.median(amdahl), 3) == 1.067
    assert np.median(corrected) < 1.055
