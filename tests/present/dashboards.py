"""Fleets for the dashboard's tests, their pages, and what a page shows."""

import numpy as np
import pandas as pd
from support import MIDNIGHT, fleet, job, series

from headroom.features import timelines
from headroom.io.csv import write_csv
from headroom.io.files import write_parquet
from headroom.present.dashboard.choice import with_timelines
from headroom.present.dashboard.content import gpu_metrics, with_shares
from headroom.present.dashboard.page import dashboard, read_content
from headroom.schema.tables.roofline import ADVICE

DAY = 86400
ADVICE_COLUMNS = ["rank", "job_id", "row", "title", "evidence", "action", "saveable_hours", "unit"]
AWKWARD = ["<script>", "</script>", "=1+1", "<!--", '<img src="x">', 'a;=1,"b"', "ünï & #%+"]


def timelines_of(folder, result):
    jobs, waste = with_shares(result.jobs, result.settings.waste), result.settings.waste
    chosen = with_timelines(jobs, result.settings.dashboard)
    return timelines.pick([folder / day for day in result.plans], chosen, gpu_metrics(jobs, waste))


def built(folder, jobs, telemetry=(), advice=(), **settings):
    """`support.fleet`'s result, with the dashboard's `fleet` and the `file` of its page."""
    result = fleet(folder, jobs, telemetry, **settings)
    files = [folder / name for name in ("j.parquet", "a.csv", "features.parquet", "t.parquet")]
    write_parquet(result.jobs, files[0])
    advice = pd.DataFrame(list(advice), columns=ADVICE_COLUMNS)
    write_csv(advice.reindex(columns=ADVICE.names), files[1])
    write_parquet(timelines_of(folder, result), files[3])
    result.fleet, result.file = read_content(*files, result.settings.waste), folder / "page.html"
    result.file.write_text(dashboard(result.fleet, result.settings), encoding="utf-8")
    return result


def mixed_jobs(count=300):
    """Six weeks across a clock change and two months, with every kind of gap."""
    random = np.random.default_rng(6)

    def pick(*choices):
        return choices[random.integers(len(choices))]

    rows = []
    for number in range(count):
        start = int(random.integers(DAY, 40 * DAY))
        rows.append(
            job(
                str(number + 1),
                start,
                start + pick(0, 50, 4000, DAY, 9 * DAY),
                node_list="elsewhere",
                gpus=pick(0, 1, 1, 4, 8),
                gpu_model=pick("a100", "a100", "l40s", "v100", "unheard-of"),
                submit=pick(*[MIDNIGHT + start - int(random.integers(DAY))] * 19, None),
                timelimit_s=10 * DAY,
                cluster=pick("north", "south"),
                state=pick("COMPLETED", "FAILED", "TIMEOUT"),
                account=pick("physics", "biology", None),
                user=pick("ann", "bob", "cyd"),
                name=f"run-{number + 1}",
                sm_occupancy_mean=pick(None, 0, 0.15, random.random() ** 2, random.random() / 5),
                gpu_util_mean=pick(None, random.random(), random.random()),
            )
        )
    for row in rows:
        elapsed, cpus = row["end"] - row["start"], pick(2, 16, 64)
        row |= {
            "partition": "gpu" if row["gpus"] else "cpu",
            "cpus": cpus,
            "total_cpu_s": pick(None, *[cpus * elapsed * random.random()] * 3),
            "memory_requested_bytes": 2**34,
            "memory_peak_bytes": pick(None, 2**34 * random.random()),
        }
        row["gpu_util_mean"] = pick(0, *[row["gpu_util_mean"]] * 5)
    for row in rows[:2]:
        row |= {"partition": "gpu", "total_cpu_s": None}
    rows[0] |= {"start": None, "end": None, "elapsed_s": 5000, "gpus": 2}
    rows[1] |= {"start": MIDNIGHT - 3600, "end": MIDNIGHT + 7 * DAY - 3600, "gpus": 1}  # One week.
    for row, name in zip(rows[2:], AWKWARD, strict=False):
        row |= {"name": name, "user": name, "account": name}
    return rows


def mixed(folder):
    """With a job 9000 that ran twice. Its second attempt has samples for half of its time."""
    own = {"user": "dee", "gpu_model": "a100", "cluster": "north", "submit": MIDNIGHT}
    twice = [job("9000", 0, 600, "n2", **own), job("9000", 1000, 3400, "n1", 2, **own)]
    samples = [
        series("n1", gpu, 1000, gpu_util=[busy] * 120, sm_occupancy=[busy / 4] * 120)
        for gpu, busy in (("0", 0.8), ("<b>1</b>", 0.0))
    ]
    attempt = "north/9000/2026-03-02 00:16:40+00:00"
    advice = [
        (3, "9000", attempt, "Second thought", "Also this.", "Try that.", None, None),
        (1, "9000", attempt, "Idle GPUs", "1 of 2 <b>GPUs</b>.", "Ask for 1.", 0.5, "gpu_hours"),
        (2, "20", "20", "=Too much memory", "It peaked low.", "Ask for less.", 3, "core_hours"),
    ]
    jobs = [*mixed_jobs(), *twice]
    return built(folder, jobs, samples, advice, timezone="Europe/Berlin", synthetic=True)


def idle_gpus(folder):
    """Two hours each, on GPUs with no RGU value and no occupancy. Job 4 has no samples."""
    busy, idle = [0.1] * 24, [0.0] * 24
    held = {"1": [busy, idle, idle, idle], "2": [idle, busy[:12] + idle[:12]], "3": [busy]}
    held |= {"5": [busy], "6": [busy]}
    jobs = [job(n, 0, 7200, f"n{n}", len(held.get(n, [0])), user=f"u{n}") for n in "123456"]
    memory = {"3": 0.9, "6": 0.9}
    samples = [
        series(f"n{n}", gpu, 0, 300, gpu_util=util, gpu_mem_util=[memory.get(n, 0.1)] * 24)
        for n, gpus in held.items()
        for gpu, util in enumerate(gpus)
    ]
    waste = {"metric": "gpu_util"}
    return built(folder, jobs, samples, waste=waste, notices={"exclude": {"user": ["u6"]}})


def values(page, table):
    """A table's unrounded values, by each row's key."""
    rows = page.locator(f"{table} tbody tr").evaluate_all(
        """rows => rows.map(row => [row.dataset.key, Object.fromEntries(
            [...row.querySelectorAll("[data-value]")].map(c => [c.dataset.name, c.dataset.value])
        )])"""
    )
    return pd.DataFrame.from_dict(dict(rows), orient="index").astype(float)


def tiles(page):
    """The unrounded totals."""
    pairs = page.locator("#tiles [data-name]").evaluate_all(
        "cells => cells.map(cell => [cell.dataset.name, cell.dataset.value])"
    )
    return pd.Series(dict(pairs)).astype(float)


def allocated(page):
    return tiles(page)["allocated"]


def bars(page, chart):
    """The height of each layer in each period."""
    layers = page.evaluate(
        """chart => document.querySelector(chart).data.filter(trace => trace.type == "bar")
            .map(({name, x, y}) => [name, x, y])""",
        chart,
    )
    return pd.DataFrame({name: pd.Series(y, x, dtype=float) for name, x, y in layers})


def summary(page):
    return [sentence.strip() for sentence in page.locator("#summary > *").all_text_contents()]


def column(page, name):
    """The first line of each cell in a column of the job table."""
    return page.evaluate(
        """name => {
            const n = document.querySelector(`#jobs th[data-name=${name}]`).cellIndex;
            return [...document.querySelectorAll("#jobs tbody tr")].map(
                row => row.cells[n].innerText.split("\\n")[0]);
        }""",
        name,
    )


def go(page, view):
    """Follows a link to another view of the open page."""
    page.evaluate(
        """view => new Promise(done => {
            if (location.hash.slice(1) === view) return done();
            addEventListener("hashchange", () => done(), {once: true});
            location.hash = view;
        })""",
        view,
    )
