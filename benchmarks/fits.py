"""Small fits and a figure, beside the plain library calls that give the same result.

python -m benchmarks.fits [--rows 200] [--columns 10]
"""

import argparse
import io
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import matplotlib.style
import numpy as np
from sklearn.ensemble import ExtraTreesRegressor, RandomForestClassifier, RandomForestRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from headroom.learn.pipelines import Pipeline, RidgeRegression, Scaler
from headroom.present.figures.figure import STYLE, Drawing, finished, panels, write_images
from headroom.stats.trees import Forest, ForestClassifier

ROUNDS = 5

Case = Callable[[], np.ndarray]


def _fits(x: np.ndarray, y: np.ndarray) -> dict[str, tuple[Case, Case]]:
    def regression(model: Any) -> Case:
        return lambda: model.fit(x, y).predict(x)

    def classes(model: Any) -> Case:
        return lambda: model.fit(x, y > np.median(y)).predict_proba(x)

    extra: dict[str, Any] = {"max_features": 1 / 3, "min_samples_leaf": 5}
    return {
        "random forest": (regression(RandomForestRegressor(random_state=0)), regression(Forest(0))),
        "extra trees": (
            regression(ExtraTreesRegressor(60, random_state=0, **extra)),
            regression(Forest(0, 60, extra=True, **extra)),
        ),
        "forest classifier": (
            classes(RandomForestClassifier(64, min_samples_leaf=2, random_state=0)),
            classes(ForestClassifier(0, 64, min_samples_leaf=2)),
        ),
        "ridge": (
            regression(make_pipeline(SimpleImputer(strategy="median"), StandardScaler(), Ridge())),
            regression(Pipeline(Scaler(), RidgeRegression(1.0))),
        ),
    }


def _figures(x: np.ndarray, y: np.ndarray, folder: Path) -> tuple[Case, Case]:
    def draw() -> Drawing:
        figure, grid = panels("Efficiency", 2)
        for axes in grid:
            axes.plot(x[:, 0], y, "o")
        return Drawing(figure)

    def plain() -> np.ndarray:
        figure = finished(draw, synthetic=True).figure
        with matplotlib.style.context(["default", STYLE]):
            figure.savefig(png := io.BytesIO(), metadata={"Software": None})
            figure.set_layout_engine("none")
            figure.savefig(io.BytesIO(), format="pdf")
        return np.frombuffer(png.getvalue(), np.uint8)

    def own() -> np.ndarray:
        write_images(finished(draw, synthetic=True), folder / "f.png", folder / "f.pdf")
        return np.fromfile(folder / "f.png", np.uint8)

    return plain, own


def _seconds(case: Case) -> float:
    start = time.process_time()
    case()
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=200)
    parser.add_argument("--columns", type=int, default=10)
    given, rng = parser.parse_args(), np.random.default_rng(0)
    x = rng.random((given.rows, given.columns))
    y = x[:, 0] + rng.normal(0, 0.1, len(x))
    print(f"{'CPU ms':20}{'library':>9}{'Headroom':>10}{'speed-up':>10}")
    with TemporaryDirectory() as folder:
        for name, pair in (_fits(x, y) | {"figure": _figures(x, y, Path(folder))}).items():
            np.testing.assert_allclose(pair[0](), pair[1](), rtol=1e-10)
            old, new = np.median([list(map(_seconds, pair)) for _ in range(ROUNDS)], axis=0)
            print(f"{name:20}{1000 * old:9.1f}{1000 * new:10.1f}{old / new:10.1f}")


if __name__ == "__main__":
    main()
