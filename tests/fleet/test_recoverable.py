from itertools import groupby, product

import numpy as np
import pandas as pd
import pytest
from support import CASES, case, fleet, job, series

from headroom.fleet.ledger import RESOLUTIONS, Ledger
from headroom.fleet.recoverable import HOURS, with_recoverable

HOUR, STEP = 3600, 600
NAN = np.nan
FIGURES = [*HOURS, "recoverable_coverage"]


def test_the_case_of_idle_gpus_behind_a_good_mean(tmp_path):
    folder = CASES / "idle-gpus-hidden"
    result = fleet(tmp_path, folder / "sacct.txt", folder / "samples.csv")
    for check in case(folder.name)["checks"]:
        found, (wanted,) = (
            result.by_id.loc[check["where"]["job_id"], check["column"]],
            check["any_of"],
        )
        assert pd.isna(found) if wanted is None else found == pytest.approx(wanted), check
    ledger = Ledger(result.jobs, result.settings.waste, "UTC")
    for table in [*map(ledger.table, RESOLUTIONS), ledger.by_owner("account")]:
        np.testing.assert_allclose(table.groupby("basis").first()[HOURS], [[9.75, 8, 1.75]] * 2)
    users = ledger.table("all", ["user"]).query("basis == 'submit'")
    np.testing.assert_allclose(users["recoverable_gpu_hours"], [6, 0.75, 3, 0, NAN])
    np.testing.assert_allclose(users["recoverable_rgu_hours"], [24, 3, 12, 0, NAN])
    assert users["recoverable_coverage"].tolist() == [1, 1, 1, 1, 0]


def by_hand(pattern):
    """The never used and the stretch samples of a GPU. `.` is idle, `#` busy and `?` missing."""
    if "#" not in pattern and pattern.count(".") >= 3:
        return pattern.count("."), 0
    pieces = pattern.replace("???", "#").replace("?", "")
    runs = [len(list(run)) for mark, run in groupby(pieces) if mark == "."]
    return 0, sum(run for run in runs if run >= 3)


def test_every_pattern_of_idle_busy_and_missing_samples_across_midnight(tmp_path):
    patterns = ["".join(marks) for marks in product(".#?", repeat=7) if set(marks) != {"?"}]
    start, value = 24 * HOUR - 3 * STEP, {".": 0.009, "#": 0.01, "?": NAN}
    # Beside each is a GPU that always works, and must not hide it.
    rows = [
        (str(number), f"n{number}", gpu, start + STEP * step, value[mark])
        for number, pattern in enumerate(patterns)
        for gpu, marks in enumerate([pattern, "#" * 7])
        for step, mark in enumerate(marks)
    ]
    samples = pd.DataFrame(rows, columns=["job_id", "node", "gpu", "time", "gpu_util"])
    samples["time"] += job(0)["start"]
    jobs = [job(n, start, start + 7 * STEP, f"n{n}", 2) for n in range(len(patterns))]
    found = fleet(tmp_path, jobs, [samples]).by_id.loc[list(map(str, range(len(patterns))))]
    expected = np.array([by_hand(pattern) for pattern in patterns]) * STEP / HOUR
    np.testing.assert_allclose(found[HOURS], np.column_stack([expected.sum(axis=1), expected]))
    covered = [1 - pattern.count("?") / 14 for pattern in patterns]
    np.testing.assert_allclose(found["recoverable_coverage"], covered)


def test_a_gpu_without_samples_a_slice_and_occupancy_alone(tmp_path):
    jobs = [
        job(n, end=HOUR, node_list=n, gpus=g) for n, g in zip("abcd", [2, 1, 1, 1], strict=True)
    ]
    samples = [
        series("a", step=STEP, gpu_util=[0] * 6),
        series("b", "0/1", step=STEP, gr_engine_active=[0.5, 0.5, 0, 0, 0, 0.5]),
        series("c", step=STEP, sm_occupancy=[0.005] * 6),
        series("d", step=STEP, gpu_util=[0.5] * 6, gr_engine_active=[0] * 6),
    ]
    expected = [[1, 1, 0, 0.5], [0.5, 0, 0.5, 1], [NAN, NAN, NAN, 0], [0, 0, 0, 1]]
    np.testing.assert_allclose(fleet(tmp_path, jobs, samples).jobs[FIGURES], expected)


def test_a_part_of_a_card_gives_back_only_its_part(tmp_path):
    samples = series(step=STEP, gpu_util=[0] * 6, job_id="1")
    jobs = fleet(tmp_path, [job(1, end=HOUR, gpus=0.25)], [samples]).jobs
    assert jobs[FIGURES].iloc[0].tolist() == [0.25, 0.25, 0, 1]


def test_a_records_figures_show_only_gpus_that_were_never_used(tmp_path):
    records = [
        ({"gpus": 2, "gpu_util_mean": 0}, [2, 2, NAN, 1]),
        ({"gpus": 2, "gpu_util_max": 0}, [2, 2, NAN, 1]),
        ({"gpus": 1, "gpu_util_mean": 0.5}, [NAN, NAN, NAN, 0]),
        ({"gpus": 1, "gpu_util_mean": 0.005, "gpu_util_max": 1}, [NAN, NAN, NAN, 0]),
        ({"gpus": 128, "gpu_util_mean": 1 / 128}, [NAN, NAN, NAN, 0]),
        ({"gpus": 0}, [0, 0, 0, NAN]),
    ]
    jobs = [job(n, end=HOUR, node_list=f"n{n}", **own) for n, (own, _) in enumerate(records)]
    result = fleet(tmp_path, jobs)
    np.testing.assert_allclose(result.jobs[FIGURES], [expected for _, expected in records])
    unmeasured = Ledger(result.jobs[2:], result.settings.waste, "UTC").table("all")
    assert unmeasured[HOURS].isna().all(axis=None)


def test_jobstats_shows_the_unused_gpus_of_a_job_that_worked(tmp_path):
    jobs = fleet(tmp_path, [job(1, end=HOUR, gpus=4, gpu_util_mean=0.2)]).jobs
    found = with_recoverable(jobs.assign(carried_idle_gpus=3.0))
    np.testing.assert_allclose(found[FIGURES], [[3, 3, NAN, 0.75]])


def test_the_shortest_stretch_can_be_chosen(tmp_path):
    samples = series(step=STEP, gpu_util=[1, 0, 1, 0, 0, 1])
    for seconds, hours in ((600, 1 / 2), (601, 1 / 3)):
        (folder := tmp_path / str(seconds)).mkdir()
        made = fleet(folder, [job(1, end=HOUR)], [samples], waste={"min_idle_stretch_s": seconds})
        assert made.jobs["idle_stretch_gpu_hours"][0] == pytest.approx(hours)
