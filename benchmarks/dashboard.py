"""The size and speed of a dashboard of many invented jobs, in headless Chromium.

    .venv/bin/python benchmarks/dashboard.py [--jobs N] [--keep FILE]

Nearly every value is random, so the page compresses worse than a real fleet's.
"""

import argparse
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from playwright.sync_api import Page

from headroom.settings.dataset import Fleet

ROOT = Path(__file__).resolve().parent.parent
sys.path[:0] = [str(ROOT), str(ROOT / "tests"), str(ROOT / "tests" / "present")]

from browser import chromium, watched  # noqa: E402
from support import MIDNIGHT, fleet  # noqa: E402

from headroom.features.timelines import COLUMNS, MAX_GPUS, POINTS  # noqa: E402
from headroom.present.dashboard.choice import with_timelines  # noqa: E402
from headroom.present.dashboard.content import Content, with_shares  # noqa: E402
from headroom.present.dashboard.page import dashboard  # noqa: E402

REPEATS = 3
METRICS = ["gpu_util", "sm_occupancy", "gpu_mem_util"]
PAINTED = "await new Promise(done => requestAnimationFrame(() => setTimeout(done)))"
# Each starts from the page as it opens.
ACTIONS = {
    "Refilter: by execution": "set('basis', 'execution'); update()",
    "Refilter: by day of execution": "set('basis', 'execution'); set('period', 'day'); update()",
    "Refilter: one account": "set('account', '=project7'); update()",
    "Focus on a week": "click('#periods tbody button')",
    "Change the unit": "click('#units [value=gpu]')",
    "Sort": "click('#jobs th[data-name=start] button')",
    "Search": "search.value = 'run-12'; search.dispatchEvent(new Event('input'))",
    "Open a first job": f"click('#jobs tbody button'); while (!job.open) {PAINTED}",
}
# Does ACTION, and waits for the next painted frame.
ACT = f"""async () => {{
    const {{filters, search}} = Object.fromEntries(
        ["filters", "search"].map(id => [id, document.getElementById(id)]));
    const click = selector => document.querySelector(selector).click();
    const set = (name, value) => filters.elements[name].value = value;
    const update = () => filters.dispatchEvent(new Event("change"));
    ACTION;
    {PAINTED};
}}"""


def job_rows(count: int, random: np.random.Generator) -> pd.DataFrame:
    """Three months of 1,000 users on three clusters."""
    submit = MIDNIGHT + np.sort(random.integers(0, 90 * 86400, count))
    elapsed = random.lognormal(8, 1.8, count).clip(10, 7 * 86400).astype(int)
    gpus = random.choice([1, 2, 4, 16, 64], count, p=[0.4, 0.1, 0.35, 0.12, 0.03])
    user = random.integers(0, 1000, count)
    table = {
        "job_id": 10_000_000 + random.integers(1, 20, count).cumsum(),
        "name": [f"run-{number}" for number in random.integers(0, count, count)],
        "user": [f"user{number}" for number in user],
        "account": [f"project{number // 5}" for number in user],
        "cluster": random.choice(["north", "south", "west"], count),
        "state": random.choice(["COMPLETED", "FAILED", "TIMEOUT"], count, p=[0.8, 0.1, 0.1]),
        "submit": submit,
        "start": submit + random.exponential(7200, count).astype(int),
        "elapsed_s": elapsed,
        "timelimit_s": 3600 * (elapsed // 3600 + random.integers(1, 12, count)),
        "gpus": gpus,
        "nodes": (gpus + 3) // 4,
        "cpus": 16 * gpus,
        "gpu_model": random.choice(["a100-40gb", "l40s"], count),
        "gpu_util_mean": random.beta(1.2, 0.8, count),
        "sm_occupancy_mean": random.beta(1, 3, count),
    }
    return pd.DataFrame(table)


def invented(count: int, folder: Path) -> tuple[Content, Fleet]:
    """Every job has samples of each GPU, and on average one piece of advice."""
    random = np.random.default_rng(0)
    job_rows(count, random).to_csv(folder / "jobs.csv", index=False)
    result = fleet(folder, folder / "jobs.csv", synthetic=True, timezone="America/Toronto")
    held = result.jobs["gpu_hours"]
    never_used = held * random.choice([0, 0.25, 0.75], count, p=[0.8, 0.1, 0.1])
    stretches = (held - never_used) * random.random(count) * (random.random(count) < 0.3)
    jobs = result.jobs.assign(
        gpus_seen=result.jobs["gpus"],
        cpu_efficiency=random.random(count),
        memory_efficiency=random.random(count),
        recoverable_gpu_hours=never_used + stretches,
        never_used_gpu_hours=never_used,
        idle_stretch_gpu_hours=stretches,
        recoverable_coverage=random.beta(12, 0.6, count),
        sm_occupancy_coverage=random.beta(12, 0.6, count),
    )
    jobs = with_shares(jobs, result.settings.waste)

    owner = np.repeat(np.arange(count), jobs["gpus"].astype(int))
    place = pd.Series(owner).groupby(owner).cumcount()
    gpus = pd.DataFrame({metric: random.random(len(owner)) for metric in METRICS}).assign(
        attempt=jobs["attempt"].to_numpy()[owner],
        node="node" + (random.integers(0, 1500, count)[owner] + place // 4).astype("str"),
        gpu=(place % 4).astype("str"),
    )
    costliest = gpus[gpus["attempt"].isin(with_timelines(jobs, result.settings.dashboard))]
    lines = [
        (gpu.attempt, metric, gpu.node, gpu.gpu, 0, 600, random.random(POINTS))
        for gpu in costliest.groupby("attempt").head(MAX_GPUS).itertuples()
        for metric in METRICS
    ]
    advice = pd.DataFrame({"attempt": random.choice(jobs["attempt"], count)}).assign(
        rank=range(count),
        title=random.choice([f"Finding {number}" for number in range(9)], count),
        evidence=[
            f"Its GPUs worked at {a:.0%} utilisation and {b:.0%} occupancy over {99 * c:.1f} h."
            for a, b, c in random.random((count, 3))
        ],
        action="Try something else.",
        saveable_hours=random.exponential(5, count),
        unit="gpu_hours",
    )
    return Content(jobs, advice, gpus, pd.DataFrame(lines, columns=COLUMNS)), result.settings


def cpu_seconds(page: Page) -> Iterator[tuple[str, float]]:
    """For opening, those of the page's whole process. For each action, of its main thread."""
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable", {"timeDomain": "threadTicks"})

    def after(action: str, clock: str = "ThreadTime") -> float:
        page.evaluate(ACT.replace("ACTION", action))
        metrics = session.send("Performance.getMetrics")["metrics"]
        return next(metric["value"] for metric in metrics if metric["name"] == clock)

    yield "Open", after("", "ProcessTime")
    for name, action in ACTIONS.items():
        started = after("click('#reset')")
        yield name, after(action) - started


def timings(file: Path) -> dict[str, list[float]]:
    """CPU seconds until the next frame is painted. Each repeat has a new browser context."""
    seconds: dict[str, list[float]] = {name: [] for name in ("Open", *ACTIONS)}
    with chromium() as browser:
        for _ in range(REPEATS):
            with watched(browser, file) as page:
                for name, used in cpu_seconds(page):
                    seconds[name].append(used)
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=120_000)
    parser.add_argument("--keep", type=Path, help="write the page here")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        data, settings = invented(arguments.jobs, Path(folder))
        file, started = arguments.keep or Path(folder) / "dashboard.html", time.process_time()
        file.write_text(dashboard(data, settings), encoding="utf-8")
        print(f"{len(data.jobs):,} jobs on {len(data.gpus):,} GPUs")
        print(f"{file.stat().st_size / 1e6:.1f} MB, built in {time.process_time() - started:.1f} s")
        for name, each in timings(file).items():
            print(f"{name:30} median {statistics.median(each):.2f} s, slowest {max(each):.2f} s")


if __name__ == "__main__":
    main()
