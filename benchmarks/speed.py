"""Our features and pipeline beside tsfresh, a Polars query and the floor, in CPU time."""

import argparse
import json
import platform
import re
import statistics
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
from isal import igzip

from benchmarks import baselines
from benchmarks.pipeline import run_stages, timed
from benchmarks.workload import write_export
from headroom.features import engines
from headroom.features.series import Series, blocks
from headroom.io.files import read_parquet

RESULTS = Path(__file__).with_name("results.json")
# The median length of a series, and the jobs that give about a million rows.
WORKLOADS = {200: 400, 1500: 56}
# For each workload, the least that a speed-up should be, and the most for `pipeline_over_floor`.
TARGETS = {
    200: {
        "features_vs_tsfresh": 120,
        "features_vs_query": 2,
        "pipeline_vs_tsfresh": 25,
        "pipeline_over_floor": 2,
    },
    1500: {"pipeline_over_floor": 2},
}
REPEATS = 5
TOLERANCE = 1e-6
# tsfresh gives rounding noise for these where a series is constant.
UNDEFINED = [engines.TREND[name] for name in ("rvalue", "pvalue", "stderr")]


def our_features(device: np.ndarray, metrics: list[str], values: np.ndarray) -> pd.DataFrame:
    """Block by block from a row for each metric, as the per-day stage does it."""
    table = engines.FeatureTable(metrics, device[-1] + 1)
    for rows in blocks(device, len(metrics)):
        series = Series(device[rows], np.arange(rows.start, rows.stop), values[:, rows])
        table.add(metrics, series, series.devices)
    return table.frame()


def check_equal(name: str, table: pd.DataFrame, expected: pd.DataFrame) -> None:
    """Every value, to a millionth, or within rounding noise of zero."""
    if sorted(table) != sorted(expected) or len(table) != len(expected):
        raise SystemExit(f"{name}: other columns or series than expected")
    for column in expected:
        metric, _, feature = column.partition("__")
        low, high = (expected[f"{metric}__{end}"].to_numpy() for end in ("minimum", "maximum"))
        unitless = feature in (*UNDEFINED[:2], "variation_coefficient")
        noise = TOLERANCE**2 * (1e3 if unitless else np.maximum(high, -low))
        same = np.isclose(table[column], expected[column], TOLERANCE, noise, equal_nan=True)
        if not (same | ((low == high) & (feature in UNDEFINED))).all():
            raise SystemExit(f"{name}: {column} differs in series {np.argmin(same)}")


def measure(export: Path, with_tsfresh: bool) -> dict[str, Any]:
    """The quick contenders take turns, and each counts with its median. tsfresh runs once."""
    once: dict[str, float] = {}
    with timed(once, "pandas"):
        keys, samples = baselines.matched(export)
    # Each contender starts from its own layout in memory.
    frame, rounds = pl.from_pandas(samples).rechunk(), defaultdict(list)
    metrics = samples.columns[1:].tolist()
    values = np.array([samples[metric] for metric in metrics], float)
    for _ in range(REPEATS):
        with tempfile.TemporaryDirectory() as work:
            seconds = run_stages(export, Path(work))
            stored = read_parquet(Path(work) / "features.parquet")
        seconds["pipeline"] = sum(seconds.values())
        with timed(seconds, "floor"):
            baselines.load(export)
        with timed(seconds, "isal_floor"):
            baselines.load(export, igzip.open)
        with timed(seconds, "features"):
            ours = our_features(samples["id"].to_numpy(), metrics, values)
        with timed(seconds, "query"):
            queried = baselines.with_polars(frame)
        for name, value in seconds.items():
            rounds[name].append(value)
    cpu = {name: statistics.median(values) for name, values in rounds.items()}
    ratios = {
        "features_vs_query": cpu["query"] / cpu["features"],
        "pipeline_over_floor": cpu["pipeline"] / cpu["floor"],
        "pipeline_over_isal_floor": cpu["pipeline"] / cpu["isal_floor"],
    }
    expected = queried
    if with_tsfresh:
        with timed(cpu, "tsfresh"):
            expected = baselines.with_tsfresh(samples)
        cpu["pandas_with_tsfresh"] = once["pandas"] + cpu["tsfresh"]
        ratios["features_vs_tsfresh"] = cpu["tsfresh"] / cpu["features"]
        ratios["pipeline_vs_tsfresh"] = cpu["pandas_with_tsfresh"] / cpu["pipeline"]
        check_equal("The query", queried, expected)
    check_equal("The features", ours, expected)
    stored = keys.merge(stored, how="left").filter(like="__")
    check_equal("features.parquet", stored, expected)
    return {
        **{name: round(ratio, 2) for name, ratio in sorted(ratios.items())},
        "series": len(keys),
        "rows": len(samples),
        "cpu_s": {name: round(value, 3) for name, value in cpu.items()},
    }


def verdicts(workload: dict[str, Any]) -> Iterator[str]:
    """A line for each of the workload's targets that was measured."""
    for name, target in TARGETS[workload["median"]].items():
        if (ratio := workload.get(name)) is not None:
            is_limit = name == "pipeline_over_floor"
            is_met = ratio <= target if is_limit else ratio >= target
            yield (
                f"Median {workload['median']}: {name} is {ratio}, for a target of "
                f"{'at most' if is_limit else 'at least'} {target}: {'met' if is_met else 'missed'}"
            )


def processor() -> str:
    info = Path("/proc/cpuinfo")
    found = re.search(r"model name\s*: (.*)", info.read_text() if info.exists() else "")
    return found[1] if found else platform.machine()


def main() -> None:
    parser = argparse.ArgumentParser("benchmarks/run", description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="times as many jobs")
    parser.add_argument("--median", type=int, choices=WORKLOADS, help="only this workload")
    parser.add_argument("--no-tsfresh", action="store_true", help="compare with the query only")
    parser.add_argument("--keep", type=Path, help="keep the exports here, and use them again")
    arguments = parser.parse_args()
    workloads = []
    with tempfile.TemporaryDirectory() as scratch:
        for median in [arguments.median] if arguments.median else WORKLOADS:
            jobs = max(1, round(WORKLOADS[median] * arguments.scale))
            export = (arguments.keep or Path(scratch)) / f"median-{median}-jobs-{jobs}"
            if not export.exists():
                export.mkdir(parents=True)
                write_export(export, jobs, median)
            workloads.append({"median": median} | measure(export, not arguments.no_tsfresh))
            print(json.dumps(workloads[-1], indent=1), flush=True)
    for workload in workloads:
        print(*verdicts(workload), sep="\n")
    if len(workloads) == len(WORKLOADS) and not arguments.no_tsfresh and arguments.scale >= 1:
        ratios = {name: value for name, value in workloads[0].items() if isinstance(value, float)}
        libraries = ("isal", "numpy", "pandas", "polars", "pyarrow", "tsfresh")
        about = {"processor": processor(), "versions": {name: version(name) for name in libraries}}
        results = ratios | {"synthetic": True, "workloads": workloads} | about
        RESULTS.write_text(json.dumps(results, indent=1) + "\n")
