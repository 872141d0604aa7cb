"""Extra-P beside a task's models, on the same reference runs and the same rows.

Extra-P needs numpy 1, so run this in an environment of its own: docs/methods/scaling.md says how.
"""

import argparse
import csv
import math
import warnings
from collections import defaultdict
from collections.abc import Callable, Mapping
from importlib.metadata import version
from pathlib import Path

import numpy as np
from extrap.entities.callpath import Callpath
from extrap.entities.coordinate import Coordinate
from extrap.entities.measurement import Measurement
from extrap.entities.metric import Metric
from extrap.modelers.single_parameter.basic import SingleParameterModeler

# Its two ways with strong scaling, by the power of the axis that multiplies the runtime.
WAYS = {"runtime x {axis}": 1, "runtime, negative exponents": 0}


def read(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def fit(seconds: Mapping[float, float], power: int) -> Callable[[float], float]:
    """Extra-P's default modeller for one parameter, as a runtime for each size."""
    modeller = SingleParameterModeler()
    modeller.allow_negative_exponents = not power
    runs = [
        Measurement(Coordinate(size), Callpath("main"), Metric("time"), [time * size**power])
        for size, time in seconds.items()
    ]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Number of measurements")  # It asks for five.
        warnings.filterwarnings("ignore", ".*does not use logarithmic terms")  # log(1) is 0.
        function = modeller.create_model(runs).hypothesis.function
    return lambda size: float(function.evaluate(size)) / size**power


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="such as results/spechpc-multinode")
    parser.add_argument("--task", default="nodes")
    parser.add_argument("--axis", default="nodes")
    parser.add_argument("--reference", type=float, nargs="+", default=[1, 2, 4])
    given = parser.parse_args()

    seconds: dict[str, dict[float, float]] = defaultdict(dict)
    for row in read(given.results / "tables/configurations.csv"):
        own, size = seconds[row["application"]], float(row[given.axis])
        if size in own:
            parser.error(f"{row['application']} has several configurations with one {given.axis}")
        own[size] = float(row["runtime_s"])
    predictions = read(given.results / "tasks" / given.task / "predictions.csv")
    errors = defaultdict(list)
    for row in (row for row in predictions if row["rung"] == "full"):
        errors[row["model"]].append(float(row["error"]))

    scored = {(row["application"], row["row"], float(row["actual"])) for row in predictions}
    for way, power in WAYS.items():
        fits = {
            name: fit({size: seconds[name][size] for size in given.reference}, power)
            for name in {name for name, _, _ in scored}
        }
        for name, label, actual in scored:
            predicted = fits[name](float(label.partition(f"{given.axis}=")[2].split()[0]))
            error = max(predicted / actual, actual / predicted) if predicted > 0 else math.inf
            errors[f"Extra-P {version('extrap')}: {way.format(axis=given.axis)}"].append(error)

    print("| Model | Rows | Median | 90th percentile | Not positive |\n|---|---|---|---|---|")
    for model, factors in errors.items():
        median, p90 = np.quantile(np.nan_to_num(factors, posinf=1e300), [0.5, 0.9])
        tail = f"{p90:.3f}" if p90 < 1e200 else "infinite"
        print(f"| {model} | {len(factors)} | {median:.3f} | {tail} | {np.isinf(factors).sum()} |")


if __name__ == "__main__":
    main()
