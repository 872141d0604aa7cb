"""Our forests against scikit-learn's, to the last bit."""

import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesRegressor, RandomForestClassifier, RandomForestRegressor

from headroom.stats import trees
from headroom.stats.trees import Forest, ForestClassifier

SHAPES = [(1, 1), (2, 3), (9, 1), (40, 7), (150, 20)]


@pytest.fixture(autouse=True, params=["private classes", "public ones"])
def _either_way(request, monkeypatch):
    monkeypatch.setattr(trees, "_is_tested", lambda: request.param == "private classes")


def rows(count, width):
    """Rounded, so that splits tie."""
    rng = np.random.default_rng(count)
    x = rng.normal(size=(count, width)).round(1)
    return x, (x[:, 0] + rng.normal(size=count)).round(1), rng.normal(size=(30, width))


def assert_same_trees(own, theirs, wanted):
    assert np.array_equal(own.apply(wanted), theirs.apply(wanted))
    assert np.array_equal(own.feature_importances_, theirs.feature_importances_)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("extra", [False, True])
@pytest.mark.parametrize("options", [{}, {"max_features": 1 / 3, "min_samples_leaf": 5}])
def test_a_forest_equals_scikit_learns(shape, extra, options):
    x, y, wanted = rows(*shape)
    own = Forest(3, 6, extra=extra, **options).fit(x, y)
    kind = ExtraTreesRegressor if extra else RandomForestRegressor
    theirs = kind(6, random_state=3, **options).fit(x, y)
    assert np.array_equal(own.predict(wanted), theirs.predict(wanted))
    assert_same_trees(own, theirs, wanted)


@pytest.mark.parametrize("shape", SHAPES[1:])
def test_a_classifier_equals_scikit_learns(shape):
    x, y, wanted = rows(*shape)
    labels = y == y.max() if len(y) < 10 else y > 0
    own = ForestClassifier(3, 6, min_samples_leaf=2).fit(x, labels)
    theirs = RandomForestClassifier(6, min_samples_leaf=2, random_state=3).fit(x, labels)
    assert np.array_equal(own.predict_proba(wanted), theirs.predict_proba(wanted))
    assert_same_trees(own, theirs, wanted)


@pytest.mark.filterwarnings("ignore:overflow")
@pytest.mark.parametrize("bad", [np.nan, np.inf, 1e39])
def test_a_value_that_a_tree_cannot_compare_is_refused(bad):
    x, y, wanted = rows(9, 2)
    wanted[0, 0] = bad
    with pytest.raises(ValueError, match="missing, infinite or too large"):
        Forest(0, 2).fit(x, y).predict(wanted)
    with pytest.raises(ValueError, match="missing, infinite or too large"):
        Forest(0, 2).fit(wanted[:9], y)


def test_input_of_the_wrong_shape_never_reaches_compiled_code():
    x, y, wanted = rows(9, 2)
    for some, targets in ((x, y[1:]), (x[:0], y[:0]), (x, y * np.nan)):
        with pytest.raises(ValueError, match="needs rows, and a finite target"):
            Forest(0, 2).fit(some, targets)
    with pytest.raises(ValueError, match="fitted to 2 columns, not 1"):
        Forest(0, 2).fit(x, y).predict(wanted[:, :1])
