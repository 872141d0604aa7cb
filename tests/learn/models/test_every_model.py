"""What every model must do, whatever it is."""

import subprocess
import sys
from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import pandas as pd
import pytest
from projections import APPETITES, cpu_campaign, problem_of, setup_of
from quick import shrink_learning

from headroom.io.errors import InputError
from headroom.io.registry import module_names
from headroom.learn.loao import held_out
from headroom.learn.models import MODELS
from headroom.learn.models._tabkit import TabKit
from headroom.learn.models.constant import Constant
from headroom.learn.task import Rows, Setup
from headroom.runner.code import library_files

OPTIONAL = [name for name, model in MODELS.all().items() if issubclass(model, TabKit)]
HAS_EXTRA = find_spec("pytabkit") is not None
INSTALLED = [name for name in MODELS.all() if HAS_EXTRA or name not in OPTIONAL]
FOUR = dict(list(APPETITES.items())[::2])


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    shrink_learning(monkeypatch)


def test_each_module_registers_the_model_of_its_name():
    assert list(MODELS.all()) == module_names("headroom.learn.models")


def test_a_step_that_fits_nothing_can_read_the_models_without_importing_scikit_learn():
    code = (
        "import sys, headroom.learn.describe as d, headroom.learn.stored; d.MODELS.all();"
        "print(*{'sklearn', 'torch', 'pytabkit'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == []


@pytest.mark.parametrize("script", ["store_model", "price", "intervals", "noise", "importance"])
def test_editing_a_model_does_not_rerun_a_step_that_never_loads_it(script):
    assert not [file for file in library_files(script) if file.endswith("models/ridge.py")]
    assert [file for file in library_files("fit_task") if file.endswith("models/ridge.py")]


@pytest.mark.parametrize("model", INSTALLED)
def test_poisoned_targets_move_other_folds_and_never_their_own(model):
    problem = problem_of(cpu_campaign(appetites=FOUR), reference={"cores": 1})
    names = problem.rows.context["application"].to_numpy()
    victim = names == "app2"
    problem = replace(problem, test=victim | (names == "app4"))
    poisoned = replace(problem, actual=np.where(victim, 1000, 1) * problem.actual)
    before, after = (held_out(p, model, "full", seed=3) for p in (problem, poisoned))
    own = victim[problem.test]
    np.testing.assert_array_equal(before[own], after[own])
    assert (model in ("rule_of_thumb", "amdahl")) == np.array_equal(before[~own], after[~own])


@pytest.mark.parametrize("model", INSTALLED)
def test_a_row_is_predicted_alike_alone_or_among_others(model):
    problem = problem_of(cpu_campaign(appetites=FOUR), reference={"cores": 1})
    fitted = MODELS[model](setup_of(problem)).fit(problem.rows.take(np.arange(18)), problem.y[:18])
    alone = fitted.predict(problem.rows.take(np.array([30])))
    assert alone == pytest.approx(fitted.predict(problem.rows)[30], abs=1e-5)


@pytest.mark.parametrize("model", [name for name in MODELS.all() if name not in OPTIONAL])
@pytest.mark.parametrize("groups", [1, 2])
def test_a_share_with_gaps_and_no_reference(model, groups):
    busy = np.linspace(0, 1, 24)
    features = pd.DataFrame(
        {"busy": busy, "gappy": np.where(busy > 0.5, np.nan, -busy), "empty": np.nan, "fixed": 4.0}
    )
    context = pd.DataFrame({"group": np.arange(24) % groups, "machine": "m", "anchor": 1.0})
    fitted = MODELS[model](Setup(0, "sm_occupancy_mean", True)).fit(
        Rows(features, context), busy / 2
    )
    predicted = fitted.predict(Rows(features.assign(empty=1e12), context))
    learns = not issubclass(MODELS[model], Constant)
    if learns and (model, groups) != ("selected", 1):
        assert np.abs(predicted - busy / 2).mean() < 0.08  # the median's is 0.13
    else:
        assert predicted == pytest.approx(0.25)


@pytest.mark.parametrize("model", OPTIONAL)
def test_a_missing_extra_is_named(model, monkeypatch):
    monkeypatch.setitem(sys.modules, "pytabkit", None)
    with pytest.raises(InputError, match="`neural` extra"):
        MODELS[model](Setup(0, "runtime_s", False))
