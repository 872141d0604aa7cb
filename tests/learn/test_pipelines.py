"""Our steps against scikit-learn's."""

import numpy as np
import pytest
from sklearn.ensemble import RandomForestRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from headroom.learn.pipelines import (
    FilledForest,
    MedianFill,
    RidgeRegression,
    Scaler,
    Standardise,
)

pytestmark = pytest.mark.parametrize("shape", [(4, 1), (5, 12), (40, 6), (41, 6)])


def table(shape, gaps=0.0):
    """Rows to fit, their targets, and rows to predict. The first two rows have no gap."""
    rng = np.random.default_rng(shape)
    x, wanted = rng.lognormal(size=(2, *shape))
    x[2:][rng.random(shape)[2:] < gaps] = wanted[rng.random(shape) < gaps] = np.nan
    return x, rng.normal(size=len(x)), wanted


def test_gaps_are_filled_and_flagged_as_by_simple_imputer(shape):
    x, _, wanted = table(shape, gaps=0.1)
    expected = SimpleImputer(strategy="median", add_indicator=True).fit(x).transform(wanted)
    assert np.array_equal(MedianFill().fit(x).transform(wanted), expected)


def test_a_forest_fills_even_a_column_that_training_never_had(shape):
    x, y, wanted = table(shape, gaps=0.1)
    x[:, -1] = np.nan
    imputer = SimpleImputer(strategy="median", keep_empty_features=True)
    theirs = make_pipeline(imputer, RandomForestRegressor(4, random_state=1)).fit(x, y)
    assert np.array_equal(FilledForest(1, 4).fit(x, y).predict(wanted), theirs.predict(wanted))


def test_scaling_equals_standard_scaler_also_for_a_constant(shape):
    x, _, wanted = table(shape)
    x[:, -1] = 0.1
    expected = StandardScaler().fit(x).transform(wanted)
    assert np.array_equal(Standardise().fit(x).transform(wanted), expected)


def test_ridge_equals_scikit_learns(shape):
    x, y, wanted = table(shape)
    expected = Ridge(0.3).fit(x, y).predict(wanted)
    assert RidgeRegression(0.3).fit(x, y).predict(wanted) == pytest.approx(expected, rel=1e-12)


@pytest.mark.filterwarnings("ignore:overflow")
def test_a_logarithm_that_overflows_is_refused(shape):
    x, _, _ = table(shape)
    x[:2, 0] = 1e-200, 1e200
    with pytest.raises(ValueError, match="more powers of ten"):
        Scaler().fit(x)
