"""What the pages say of partial periods, doubtful values, shared cards and MIG slices."""

import numpy as np
import pandas as pd
import pytest
from browser import watched
from dashboards import built, go, values
from playwright.sync_api import expect
from support import MIDNIGHT, fleet, job, series
from test_findings import ledger

from headroom.fleet.ledger import Ledger
from headroom.present import doubts
from headroom.present.dashboard.page import dashboard, shared_files, user_pages
from headroom.present.report.periods import partial_weeks, too_few_weeks

DAY = 86400


def daily(days, **more):
    known = {"gpu_model": "a100", "sm_occupancy_mean": 0.1, "user": "ann"} | more
    return [
        job(f"{known['user']}{n}", n * DAY, (n + 1) * DAY, submit=MIDNIGHT + n * DAY, **known)
        for n in days
    ]


def test_the_report_names_partial_weeks_and_hours_outside_the_window(tmp_path):
    results = ledger(tmp_path, [job("long", -5 * DAY, 3 * DAY, "n2"), *daily(range(9))])
    text = partial_weeks(results)
    assert text.startswith("2026-W09 (0 of 7 days) and 2026-W11 (2 of 7 days) are partial.")
    assert "120 GPU-hours" in text
    assert "No notice can be due" in next(too_few_weeks(results)).sentence


def test_the_report_says_nothing_of_whole_weeks(tmp_path):
    results = ledger(tmp_path, daily(range(14)))
    assert partial_weeks(results) == ""
    assert not list(too_few_weeks(results))


def test_doubts_are_told_only_over_one_percent_of_either_kind_of_hours():
    def told(gpu_hours, core_hours):
        hours = {"gpu_hours": [gpu_hours, 99], "core_hours": [core_hours, 99]}
        return " ".join(doubts.of_jobs(pd.DataFrame({"doubtful": ["b a", None], **hours})))

    assert told(1, 1) == told(0, 0) == ""
    assert "touch 10.0% of the GPU-hours, in 1 of 2 jobs: a and b." in told(11, 1)
    assert "touch 10.0% of the core-hours" in told(0, 11)
    assert "50.0% of the jobs" in told(np.nan, np.nan)


def test_doubts_of_runs():
    runs = pd.DataFrame({"runtime_s": 1.0, "doubtful": ["cycles", *[None] * 99]})
    assert doubts.of_runs(runs) == doubts.of_runs(runs[["runtime_s"]]) == []
    assert "2.0% of the runs" in doubts.of_runs(runs.head(50))[0]


@pytest.mark.parametrize(("wrong", "told"), [(2, ""), (10, "power_w in 5.0% of them")])
def test_impossible_samples_are_a_share_of_samples_however_many_rows_hold_one(
    tmp_path, wrong, told
):
    power = series(step=3, power_w=[-5] * wrong + [100] * (200 - wrong))
    audit = fleet(tmp_path, [job(1)], [power, series(step=3, gpu_util=[0.5] * 200)]).audit
    said = " ".join(doubts.of_samples(audit))
    assert told in said if told else not said


def test_the_dashboard_has_the_ledgers_days_and_draws_partial_periods_apart(browser, tmp_path):
    jobs = [*daily(range(9), cluster="a"), *daily(range(3, 16), cluster="b", user="bob")]
    site = built(tmp_path, jobs)
    accounts = Ledger(site.jobs, site.settings.waste, "UTC")
    with watched(browser, site.file) as page:
        for period in ("day", "week", "month"):
            go(page, f"period={period}&basis=execution")
            rows = accounts.table(period).query("basis == 'execution'")
            assert [*values(page, "#periods")["days_covered"]] == [*rows["days_covered"]]
        go(page, "cluster=a")
        expect(page.locator("#partial")).to_contain_text("2026-W11 (2 of 7 days) is partial")
        traces = page.evaluate("document.getElementById('chart').data")
        assert traces[1]["marker"]["opacity"] == [1, 0.5]
        (line,) = (trace["y"] for trace in traces if trace.get("mode") == "lines+markers")
        assert np.isnan(line).tolist() == [False, True]
        go(page, "cluster=a&end=2026-03-08")
        expect(page.locator("#partial")).to_be_hidden()
        go(page, "cluster=a&end=2026-03-05")
        expect(page.locator("#partial")).to_contain_text("2026-W10 (4 of 7 days)")


def test_a_users_page_has_the_fleets_days_and_tells_of_their_own_jobs(browser, tmp_path):
    jobs = [*daily(range(7)), *daily([2, 3], user="bob", sm_occupancy_mean=None, node_list="n2")]
    site = built(tmp_path, jobs, dashboard={"user_pages": True})
    table = site.fleet.jobs
    table.loc[table["job_id"] == "bob2", ["doubtful", "card_shared"]] = "energy_kwh", True
    table.loc[table["job_id"] == "bob3", "is_mig"] = True
    pages = dict(user_pages(site.fleet, site.settings))
    assert "Doubtful values touch 11.1%" in dashboard(site.fleet, site.settings)
    assert "Doubtful values touch" not in pages["ann.html"]
    site.file.write_text(pages["bob.html"], encoding="utf-8")
    for name, text in shared_files().items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    with watched(browser, site.file, beside=shared_files()) as page:
        expect(page.locator("header .doubt")).to_contain_text("50.0% of the GPU-hours")
        assert values(page, "#periods")["days_covered"].tolist() == [7]
        for name, words in (("bob2", "whole card"), ("bob3", "MIG slice")):
            expect(page.locator("#notes")).to_contain_text(words)
            go(page, f"job={name}")
            expect(page.locator("#job-notes")).to_contain_text(words)
