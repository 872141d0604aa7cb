"""How CPU time grows when the work grows tenfold, on synthetic inputs.

    .venv/bin/python -m benchmarks.growth [--size 1] [CASE ...]

It fails if a stage grows more than twelvefold. Fixed costs hide growth in small inputs, and
`--size` multiplies them all. A virtual machine can charge far more for new memory than for memory
in use, which only the larger input pays. The growth in user mode leaves that out.
"""

import argparse
import sys
from collections.abc import Callable, Iterator
from contextlib import chdir
from pathlib import Path
from resource import RUSAGE_CHILDREN, RUSAGE_SELF, getrusage
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks import invented_month, meter, month
from headroom.diagnose.advice.job_findings import advise_jobs
from headroom.diagnose.roofline.peaks import gpu_peaks
from headroom.features import timelines
from headroom.features.day import store_day
from headroom.features.merge import LABELS, merge_days
from headroom.features.plan import plan_days, stored_parts
from headroom.fleet import imbalance, sensitivity
from headroom.fleet.jobs import final_columns, job_table
from headroom.fleet.ledger import Ledger
from headroom.fleet.notices import notice_table
from headroom.fleet.rgu import GpuTable
from headroom.ingest.jobs import read_devices, read_jobs
from headroom.ingest.sources import Reading
from headroom.ingest.telemetry import store_samples
from headroom.io.audit import Audit
from headroom.io.csv import write_csv
from headroom.io.files import read_parquet, read_yaml
from headroom.io.locate import expand
from headroom.io.paths import HARDWARE
from headroom.learn import loao, scores
from headroom.learn.intervals import interval_tables
from headroom.learn.problem import prepare
from headroom.present.dashboard import content
from headroom.settings.config import dataset_settings
from headroom.settings.task import Task
from headroom.stats import hodges_lehmann

FACTOR, MAX_GROWTH = 10, 12
# The sizes take turns, and a stage counts with its median: the first round pays for loading code.
ROUNDS = 3
# Under this, a ratio is mostly the clock's noise.
MIN_S = 0.1
SETUP = "setup"

# A case works in an empty folder, and yields the name of each stage as it ends.
Stages = Iterator[str]


def _fleet(jobs: pd.DataFrame, days: int, interval_s: int) -> Stages:
    invented_month.write(Path(), jobs, days, interval_s)
    settings, reading = dataset_settings(month.DATASET, ""), Reading()
    waste, (source,), samples = settings.waste, settings.telemetry, Path("samples")
    yield SETUP
    records = read_jobs(settings, reading)
    yield "read jobs"
    store_samples(source, expand(source.path), "UTC", samples, reading)
    yield "store samples"
    plans = plan_days(records, read_devices(settings, reading), stored_parts([str(samples)]), "UTC")
    yield "match jobs to nodes and days"
    for name, spec in plans.items():
        store_day(spec, Path(name))
    yield "match samples, and features"
    for kind in LABELS:
        merge_days(kind, list(plans), f"{kind}.parquet", True)
    yield "merge"
    gpus = GpuTable(read_yaml(HARDWARE / "gpus.yaml"), settings.gpus)
    table = job_table(records, read_parquet("summary.parquet"), gpus, settings, Audit("jobs"))
    write_csv(final_columns(table), "jobs.csv")
    yield "job table"
    Ledger(table, waste, "UTC").by_owner("user")
    sensitivity.summary(sensitivity.flagged_users(table, waste, "UTC"), table, waste)
    notice_table(table, waste, settings.notices, "UTC")
    yield "ledger and notices"
    by_job = imbalance.by_job(read_parquet("imbalance.parquet"), table)
    imbalance.summary(by_job)
    imbalance.correlations(by_job)
    means = read_parquet("features.parquet", ["attempt", "node", "gpu", "gpu_util__mean"])
    imbalance.shuffle_tests(means, table)
    yield "imbalance"
    peaks = gpu_peaks(read_yaml(HARDWARE / "gpu-peaks.yaml"), settings.diagnosis.peaks)
    advice = advise_jobs(table, peaks, lambda n: gpus.worth(n).rgu, settings.diagnosis)
    yield "advice"
    attempts = table.set_index("job_id")["attempt"]
    advice = advice.assign(attempt=advice["job_id"].map(attempts))
    lines = pd.DataFrame(columns=timelines.COLUMNS)
    fleet = content.Content(content.with_shares(table, waste), advice, means, lines)
    content.tables(fleet, settings)
    yield "dashboard"


def rows(n: int) -> Stages:
    """The same day and jobs, sampled more often."""
    return _fleet(invented_month.schedule(40, 8, 10, 1, 3600), 1, max(1, 32 * 86_400 // n))


def days(n: int) -> Stages:
    """The same machine and users, for longer."""
    return _fleet(invented_month.schedule(40 * n, 8, 10, n, 600), n, 600)


def jobs(n: int) -> Stages:
    """One day of a larger machine, with more users."""
    return _fleet(invented_month.schedule(n, n // 2, n // 40, 1, 3600), 1, 3600)


def long_jobs(n: int) -> Stages:
    """Thirty nodes with two jobs each, which share the `n` days at a different point on each."""
    table = invented_month.schedule(60, 30, 10, n, 600)
    node, span = np.arange(30), n * invented_month.DAY_S
    borders = invented_month.START_S + np.c_[0 * node, (node + 1) * span // 31, 0 * node + span]
    times = {"start": borders[:, :2].ravel(), "end": borders[:, 1:].ravel()}
    return _fleet(table.assign(node=node.repeat(2), nodes=1, **times), n, 600)


def pairs(n: int) -> Stages:
    """Differences in clusters of about thirty."""
    rng = np.random.default_rng(0)
    clusters = rng.integers(n // 30, size=n)
    differences = rng.normal(0, 1, n) + rng.normal(0, 0.3, n // 30)[clusters]
    yield SETUP
    hodges_lehmann.estimate(differences)
    hodges_lehmann.interval(differences, clusters, 0)
    yield "Hodges-Lehmann and its interval"


def users(n: int) -> Stages:
    """LOAO with a forest, over users with two jobs each."""
    rng, names = np.random.default_rng(0), np.arange(n).repeat(2).astype(str)
    load = rng.random(2 * n)
    examples = pd.DataFrame({"application": names, "family": names, "machine": "m", "load": load})
    examples["power_w"] = 100 + 200 * load + rng.normal(0, 10, 2 * n)
    problem = prepare(
        examples, [], Task(name="t", target=["power_w"], features=["load"]), Audit("t")
    )
    yield SETUP
    predictions = loao.predictions(problem)
    yield "fits"
    scores.comparisons(predictions, "random_forest", 0)
    interval_tables(problem, predictions)
    yield "comparisons and intervals"


def dag(n: int) -> Stages:
    """Snakemake's dry run of every default target, once the `n` days are planned."""
    folder = Path.cwd()
    invented_month.write(folder, invented_month.schedule(n, 1, 1, n, 43_200), n, 21_600)
    month.configure(folder)
    for stage, arguments in ((SETUP, ["results/month/work/plan"]), ("dry run", ["--dry-run"])):
        meter.snakemake(folder, arguments)
        yield stage


# Each case with its smaller size.
CASES: dict[Callable[[int], Stages], int] = {
    rows: 92_160,
    days: 10,
    # A smaller machine has no room for the widest jobs, so its GPUs would grow more than tenfold.
    jobs: 1200,
    long_jobs: 2,
    pairs: 10_000,
    users: 300,
    dag: 37,
}


def _cpu_s() -> pd.Series:
    used = [getrusage(who) for who in (RUSAGE_SELF, RUSAGE_CHILDREN)]
    user = sum(part.ru_utime for part in used)
    return pd.Series({"all": user + sum(part.ru_stime for part in used), "user": user})


def measure(case: Callable[[int], Stages], n: int) -> pd.DataFrame:
    """The CPU seconds of each stage: `all` of them, and those in `user` mode."""
    seconds = {}
    with TemporaryDirectory() as folder, chdir(folder):
        before = _cpu_s()
        for stage in case(n):
            seconds[stage], before = _cpu_s() - before, _cpu_s()
    return pd.DataFrame(seconds).T.drop(SETUP)


def main() -> None:
    named = {case.__name__: case for case in CASES}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cases", nargs="*", help=f"of {', '.join(named)}; all by default")
    parser.add_argument("--size", type=int, default=1, help="multiplies every input")
    given, too_fast = parser.parse_args(), []
    if unknown := set(given.cases) - set(named):
        parser.error(f"there is no case {', '.join(sorted(unknown))}")
    for name in given.cases or named:
        case, n = named[name], CASES[named[name]] * given.size
        rounds = [(measure(case, FACTOR * n), measure(case, n)) for _ in range(ROUNDS)]
        large, small = (
            pd.concat(size).groupby(level=0, sort=False).median()
            for size in zip(*rounds, strict=True)
        )
        growth = (large / small).set_axis(["growth", "in user mode"], axis=1)
        table = pd.DataFrame({f"{n:,}": small["all"], f"{FACTOR * n:,}": large["all"]}).join(growth)
        print(f"{name}, in CPU seconds. {case.__doc__}")
        print(table.to_string(float_format="{:.2f}".format), end="\n\n", flush=True)
        over = table.index[(table["growth"] > MAX_GROWTH) & (large["all"] >= MIN_S)]
        too_fast += [f"{stage} ({name})" for stage in over]
    if too_fast:
        sys.exit(f"Grew more than {MAX_GROWTH} times: {'; '.join(too_fast)}")


if __name__ == "__main__":
    main()
