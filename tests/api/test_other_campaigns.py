"""Tables as other people have them: their spelling, their extra columns and their own errors."""

import numpy as np
import pandas as pd
import pytest

from headroom import api
from headroom.api import InputError
from headroom.settings.task import Task

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
SMALL = [1, 2, 4]


def runs(axis="nodes", serial=(0.01, 0.03, 0.09), sizes=(1, 2, 4, 8, 16)):
    rows = [(f"app{s}", p, 100 * (s + (1 - s) / p)) for s in serial for p in sizes]
    return pd.DataFrame(rows, columns=["application", axis, "runtime_s"])


def evaluate(table, axis="nodes", models=("amdahl",), **settings):
    return api.evaluate(table, reference={axis: SMALL}, models=models, **settings)


@pytest.fixture(scope="module")
def model():
    return api.fit(runs(), reference={"nodes": SMALL}, models=["amdahl"])


@pytest.fixture
def profile():
    return runs(serial=[0.02], sizes=SMALL)


@pytest.mark.parametrize("axis", ["GPUs", "Cores"])
def test_capitals_in_an_axis_of_parallelism_change_no_prediction(axis):
    models = ["amdahl", "corrected_amdahl", "roofline"]
    theirs, ours = (evaluate(runs(a), a, models, axes=[a]) for a in (axis, axis.lower()))
    assert theirs["predicted"].tolist() == pytest.approx(ours["predicted"].tolist())
    assert np.allclose(theirs.query("model == 'amdahl'")["error"], 1)
    assert "amdahl" in Task(name="t", target=["runtime_s"], reference={axis: SMALL}).models


def test_amdahl_refuses_an_axis_that_it_would_ignore():
    with pytest.raises(InputError, match=r"procs is no axis of parallelism.*`columns`"):
        evaluate(runs("procs"), "procs", axes=["procs"])
    renamed = evaluate(runs("procs"), "ranks", columns={"ranks": "procs"})
    assert np.allclose(renamed.query("model == 'amdahl'")["error"], 1)


def test_no_series_of_reference_runs_starts_at_no_gpus():
    with pytest.raises(InputError, match="gpus has 0"):
        api.evaluate(runs("gpus"), reference={"gpus": [0, 1, 2]})


def test_an_axis_that_follows_the_references_is_named():
    table = runs().eval("cores = 64 * nodes")
    with pytest.raises(InputError, match="If cores only follows nodes, take it out of `axes`"):
        evaluate(table, axes=["cores", "nodes"])
    assert np.allclose(evaluate(table, axes=["nodes"]).query("model == 'amdahl'")["error"], 1)


def test_another_target_can_start_from_the_references_own_value():
    table = runs().assign(energy_j=500.0)
    predictions = evaluate(table, target="energy_j", anchor="ref_energy_j")
    assert np.allclose(predictions["error"], 1)


@pytest.mark.parametrize("unit", [1, 1e-3])
def test_a_users_own_column_of_errors_does_not_make_a_runtime_a_share(unit):
    predictions = evaluate(runs().eval(f"runtime_s = runtime_s * {unit}"))
    theirs = predictions.eval("error = abs(predicted / actual - 1)")
    if unit < 1:
        with pytest.warns(UserWarning, match="scored by their error factor"):
            tests = api.compare(theirs)
    else:
        tests = api.compare(theirs)
    pd.testing.assert_frame_equal(tests, api.compare(predictions))


def test_a_profile_with_an_axis_that_the_study_lacks_is_not_merged_in_silence(model, profile):
    both = pd.concat([profile.assign(size=1), profile.assign(size=8)])
    with pytest.warns(UserWarning, match="runs that differ in size count as repeats"):
        api.predict(model, both, {"nodes": 8})
    assert len(api.predict(model, profile.eval("cores = 64 * nodes"), {"nodes": 8})) == 1


def test_the_studys_own_reference_runs_are_not_outside_its_training_data(model, profile):
    with pytest.warns(UserWarning, match="nodes is 2.5") as caught:
        api.predict(model, profile, {"nodes": 2.5})
    assert len(caught) == 1


def test_an_axis_without_a_value_to_predict_at_is_refused(model, profile):
    with pytest.raises(InputError, match="nodes: has no value"):
        api.predict(model, profile, {"nodes": []})
