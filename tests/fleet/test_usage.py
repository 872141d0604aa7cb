import csv
from collections import Counter, defaultdict
from datetime import datetime
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from support import CASES, MIDNIGHT, fleet, job

from headroom.fleet.ledger import Ledger
from headroom.fleet.recoverable import HOURS
from headroom.fleet.usage import Usage
from headroom.io.errors import InputError
from headroom.io.tables import conformed
from headroom.schema.tables.usage import BY, USAGE
from headroom.settings.usage import Capacity

HOUR, DAY = 3600, 86400
APRIL = 30 * DAY  # From MIDNIGHT.


def usage_of(made):
    return conformed(Usage(made.jobs, made.settings).table(), USAGE)


def whole_site(made):
    return usage_of(made).query("by == 'all'").set_index("period")


def random_jobs(rng):
    for number in range(80):
        start, hours = APRIL + HOUR * int(rng.integers(-900, 900)), int(rng.integers(0, 800))
        known = {
            "start": MIDNIGHT + start,
            "submit": MIDNIGHT + start - int(rng.integers(10**6)),
            "gpus": int(rng.integers(3)),
            "cpus": 8,
            "total_cpu_s": rng.random() * 8 * hours * HOUR,
            "state": rng.choice(["COMPLETED", "FAILED", "TIMEOUT", "OUT_OF_MEMORY"]),
            "gpu_model": rng.choice(["a100-40gb", "home-made"]),
            "gpu_util_mean": rng.choice([0, 0.5]),
            "sm_occupancy_mean": rng.random(),
            "power_w_mean": 100,
            **{name: f"{rng.integers(3)}" for name in ("cluster", "partition", "account", "user")},
        }
        known = {name: value for name, value in known.items() if rng.random() < 0.85}
        yield {"job_id": number, "elapsed_s": hours * HOUR, **known}


@pytest.mark.parametrize("zone", ["Europe/Berlin", "Pacific/Auckland"])
def test_every_by_adds_up_to_the_jobs(tmp_path, zone):
    made = fleet(tmp_path, list(random_jobs(np.random.default_rng(len(zone)))), timezone=zone)
    usage, jobs = usage_of(made), made.jobs
    failed = jobs["state"].isin(["FAILED", "OUT_OF_MEMORY"])
    each = jobs[["gpu_hours", "core_hours", "energy_kwh", *HOURS]].assign(
        jobs=1,
        used_core_hours=jobs["core_hours"] * jobs["cpu_efficiency"],
        used_gpu_hours=jobs["gpu_hours"] * jobs["sm_occupancy_mean"],
        failed_gpu_hours=jobs["gpu_hours"] * failed,
        failed_core_hours=jobs["core_hours"] * failed,
    )
    assert tuple(usage["by"].unique()) == BY
    assert not usage.duplicated(["period", "by", "name"]).any()
    for by, rows in usage.groupby("by"):
        expected = each.groupby(jobs.assign(all="all")[by].fillna("")).sum()
        found = rows.groupby(rows["name"].fillna(""))[list(each)].sum()
        assert list(found.index) == list(expected.index)
        np.testing.assert_allclose(found, expected, atol=1e-6)
    ledger = Ledger(jobs, made.settings.waste, zone).table("month").query("basis == 'execution'")
    ledger = ledger.dropna(subset="period").set_index("period")
    same = ["recoverable_gpu_hours", "recoverable_coverage", "used_gpu_hours", "energy_coverage"]
    np.testing.assert_allclose(whole_site(made).loc[ledger.index, same], ledger[same])


def test_hours_go_to_local_months_and_a_wait_to_that_of_the_start(tmp_path):
    # April begins in Berlin at 22:00 UTC.
    border = APRIL - 2 * HOUR
    jobs = [
        job(1, border - HOUR, border + 3 * HOUR, submit=MIDNIGHT + border - 2 * HOUR),
        job(2, border, border + HOUR, "n2", submit=MIDNIGHT + border - 5 * HOUR),
        job(3, border + 9, border + 9, None, state="CANCELLED", submit=MIDNIGHT + border - DAY),
    ]
    months = whole_site(fleet(tmp_path, jobs, timezone="Europe/Berlin"))
    assert months[["gpu_hours", "jobs", "median_wait_s"]].T.to_dict("list") == {
        "2026-03": [1, 2, HOUR],
        "2026-04": [4, 1, 5 * HOUR],
    }


def test_what_nothing_measured_is_unknown_even_beside_jobs_without_gpus(tmp_path):
    jobs = [job(1, end=HOUR, partition="gpu"), job(2, gpus=0, partition="cpu", state="FAILED")]
    rows = usage_of(fleet(tmp_path, jobs)).set_index("name")
    columns = ["used_gpu_hours", "recoverable_gpu_hours", "failed_gpu_hours", "recoverable_cost"]
    assert rows.loc[["all", "gpu"], columns].isna().all(axis=None)
    assert rows.loc["cpu", ["gpu_hours", *columns]].tolist() == [0] * 5
    unknown = ["core_hours", "energy_kwh", "energy_cost", "gpu_capacity_share", "median_wait_s"]
    assert rows[unknown].isna().all(axis=None)


def test_a_site_without_gpus_has_cores_and_memory(tmp_path):
    own = {"cpus": 10, "total_cpu_s": 5 * HOUR, "memory_requested_bytes": 8 * 2**30}
    jobs = [job(1, end=2 * HOUR, gpus=0, state="FAILED", memory_peak_bytes=2**30, **own)]
    jobs += [job(2, end=HOUR, gpus=0, state="TIMEOUT", **own | {"total_cpu_s": None})]
    row = whole_site(fleet(tmp_path, jobs)).iloc[0]
    assert row.filter(like="core_hours").tolist() == [30, 20, 5, 20, 10]
    assert row.filter(like="memory_gb_hours").tolist() == [24, 16, 2]
    real = fleet(tmp_path, CASES / "cpu-only-site/sacct.txt")
    assert whole_site(real)["core_hours"].sum() == pytest.approx(real.jobs["core_hours"].sum())


def hourly(days, **own):
    starts = range(0, days * DAY, HOUR)
    return [job(f"{own['cluster']}{s}", s, s + HOUR, submit=MIDNIGHT + s, **own) for s in starts]


def test_capacity_cost_and_carbon_and_a_cluster_without_gpus_that_stops_early(tmp_path):
    jobs = hourly(4, cluster="a", cpus=4, power_w_mean=250) + hourly(2, cluster="b", cpus=8, gpus=0)
    # It reaches in from days whose other jobs are missing.
    jobs += [job("long", -DAY, DAY, "n2", cluster="a", cpus=4, submit=MIDNIGHT - DAY)]
    capacity = {"clusters": {"a": {"gpus": 5, "cores": 10}, "b": {"cores": 20}}}
    energy = {"pue": 1.5, "price_per_kwh": 0.25, "currency": "EUR", "carbon_g_per_kwh": 500}
    made = fleet(tmp_path, jobs, capacity=capacity, energy=energy)
    rows = usage_of(made).set_index("name")
    shares = rows.loc[
        ["a", "b", "all"], ["days_covered", "gpu_capacity_share", "core_capacity_share"]
    ]
    np.testing.assert_allclose(shares, [[4, 0.25, 0.5], [2, np.nan, 0.4], [2, 0.3, 14 / 30]])
    priced = ["energy_kwh", "energy_coverage", "facility_energy_kwh", "energy_cost", "carbon_kg"]
    assert rows.loc["all", priced].tolist() == pytest.approx([24, 2 / 3, 36, 9, 18])
    made.settings = made.settings.replace(capacity=Capacity(clusters={"a": {"cores": 9}, "b": {}}))
    assert whole_site(made)["core_capacity_share"].isna().all()


def test_an_owner_on_a_small_cluster_has_only_the_days_that_it_covers(tmp_path):
    jobs = hourly(4, cluster="a", gpus=50, partition="large", account="x")
    jobs += hourly(2, cluster="b", partition="small", account="y")
    made = fleet(tmp_path, jobs, capacity={"partitions": {"small": {"gpus": 2}}})
    rows = usage_of(made).set_index("name")
    assert rows.loc[["all", "large", "x", "small", "y"], "days_covered"].tolist() == [4, 4, 4, 2, 2]
    assert rows.loc["small", "gpu_capacity_share"] == 0.5


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"energy": {"carbon_g_per_kwh": 300}}, "no `pue`"),
        ({"energy": {"pue": 1.2, "price_per_kwh": 0.3}}, "no `currency`"),
        ({"monthly": {"month": "2026-13"}}, "not a month"),
    ],
)
def test_a_half_given_setting_is_refused(tmp_path, settings, words):
    with pytest.raises(InputError, match=words):
        fleet(tmp_path, [job(1)], **settings)


def test_the_production_jobs_of_alex_hour_by_hour(tmp_path, shared):
    file, zone = shared / "samples/job-table/alex.csv", ZoneInfo("Europe/Berlin")
    columns = {"account": "project", "start": "start_epoch", "elapsed_s": "duration_s"}
    columns["gpu_util_mean"] = {"name": "mean_gpu_util_percent", "unit": "percent"}
    settings = {"waste": {"metric": "gpu_util"}, "timezone": zone.key}
    usage = usage_of(fleet(tmp_path, [{"path": str(file), "columns": columns}], **settings))
    expected = defaultdict(Counter)
    for row in csv.DictReader(file.read_text().splitlines()):
        start, util = int(row["start_epoch"]), float(row["mean_gpu_util_percent"]) / 100
        end = start + int(row["duration_s"])
        for owner in (("all", "all"), ("user", row["user"]), ("account", row["project"])):
            expected[f"{datetime.fromtimestamp(start, zone):%Y-%m}", *owner]["jobs"] += 1
            for hour in range(start - start % HOUR, end, HOUR):
                held = (min(end, hour + HOUR) - max(start, hour)) * int(row["gpus"]) / HOUR
                expected[f"{datetime.fromtimestamp(hour, zone):%Y-%m}", *owner].update(
                    gpu_hours=held,
                    used_gpu_hours=held * util,
                    recoverable_gpu_hours=held * (util * int(row["gpus"]) < 0.01),
                )
    found = usage.query("by in ('all', 'user', 'account')").set_index(["period", "by", "name"])
    assert set(found.index) == set(expected)
    for key, sums in expected.items():
        assert found.loc[key, list(sums)].fillna(0).to_dict() == pytest.approx(dict(sums)), key
    totals = usage.groupby("by")[["jobs", "gpu_hours", "used_gpu_hours"]].sum().round(2)
    assert totals.to_numpy().tolist() == [[303, 3980.04, 2859.88]] * len(BY)
