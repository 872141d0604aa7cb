"""Inner folds, the choice among candidates, and the features' scaling."""

import numpy as np
import pandas as pd
import pytest
from projections import APPETITES, cpu_campaign, problem_of, setup_of
from sklearn.preprocessing import RobustScaler

from headroom.learn.loao import methods
from headroom.learn.models._search import Search, choose
from headroom.learn.models.constant import Constant
from headroom.learn.models.hybrid import Hybrid
from headroom.learn.models.roofline import Roofline
from headroom.learn.models.selected import Selected
from headroom.learn.pipelines import RobustClip


def test_five_inner_folds_hold_out_each_application_once_and_whole():
    problem, held_out = problem_of(cpu_campaign(), reference={"cores": 1}), []

    class Spy:
        def fit(self, rows, y):
            self.seen = set(rows.context["group"])
            return self

        def predict(self, rows):
            held_out.append(set(rows.context["group"]))
            assert self.seen == set(APPETITES) - held_out[-1]
            return np.zeros(len(rows))

    class SpySearch(Search):
        def candidates(self, rows):
            return {"spy": Spy(), "constant": Constant(self.setup)}

    search = SpySearch(setup_of(problem)).fit(problem.rows, problem.y)
    assert len(held_out) == 5
    assert sorted(name for fold in held_out for name in fold) == sorted(APPETITES)
    assert search.model.seen == set(APPETITES)


def test_candidates_that_share_a_roofline_solve_it_once_and_predict_as_alone(monkeypatch):
    problem, solved, solve = problem_of(cpu_campaign(), reference={"cores": 1}), [], Roofline._solve
    problem, setup = problem.in_value_order(), setup_of(problem)
    rows, y = problem.rows, problem.y
    alone = Hybrid(setup).fit(rows, y).predict(rows)
    monkeypatch.setattr(Roofline, "_solve", lambda *given: solved.append(1) or solve(*given))
    candidates = Selected(setup).candidates(rows)
    for name in ("roofline", "hybrid (all counters)", "hybrid"):
        predicted = candidates[name].fit(rows, y).predict(rows)
    assert np.array_equal(predicted, alone) and len(solved) == 1
    candidates["hybrid"].fit(rows, y + 0.1)
    assert len(solved) == 2


def test_an_earlier_candidate_stays_within_one_standard_error():
    best = np.array([0.1, 0.5, 0.9, 0.3])
    noise = np.array([0.03, -0.03, 0.03, -0.03])  # its standard error is 0.0173
    near = pd.DataFrame({"broken": [0, 0, 0, np.nan], "first": best + noise + 0.017, "best": best})
    assert choose(near, margin=1) == "first"
    assert choose(near, margin=0) == "best"
    assert choose(near.assign(first=best + noise + 0.018), margin=1) == "best"


def test_selected_keeps_the_physics_only_where_it_is_right():
    runs = cpu_campaign()
    zigzag = runs["runtime_s"].groupby(runs["application"]).transform("first") / runs["cores"]
    zigzag *= np.where(runs["cores"].isin([3, 8, 18]), 3.0, 1.0)
    choices = []
    for table in (runs, runs.assign(runtime_s=zigzag)):
        problem = problem_of(table, reference={"cores": 1}, features=["bytes_per_s"])
        choices.append(Selected(setup_of(problem)).fit(problem.rows, problem.y).choice)
    assert choices[0].startswith(("roofline", "hybrid"))
    assert choices[1] in ("random_forest", "gradient_boosting")


def test_selected_never_climbs_the_ladder():
    problem = problem_of(cpu_campaign(), reference={"cores": 1}, models=["selected", "ridge"])
    assert [rung for model, rung in methods(problem) if model == "selected"] == ["full"]
    assert ("ridge", "axes") in methods(problem)


def test_robust_scaling_is_scikit_learns_under_a_smooth_clip():
    x = np.random.default_rng(0).standard_cauchy((200, 3))
    z = RobustScaler().fit_transform(x)
    assert RobustClip().fit_transform(x) == pytest.approx(z / np.sqrt(1 + (z / 3) ** 2))
    assert np.abs(RobustClip().fit(x).transform(x * 1e6)).max() <= 3
