import html
import re

import numpy as np
import pandas as pd
import pytest
from present.monthly import checked_totals
from support import MIDNIGHT, fleet, job

from headroom.fleet.usage import Usage
from headroom.io.errors import InputError
from headroom.io.tables import read_table, write_table
from headroom.present.money import money, price
from headroom.present.monthly.page import monthly_page
from headroom.schema.tables.roofline import ADVICE
from headroom.schema.tables.usage import USAGE
from headroom.schema.words import SYNTHETIC
from headroom.settings.usage import Monthly

HOUR, DAY = 3600, 86400
FEBRUARY, MARCH, APRIL = -29 * DAY, -DAY, 30 * DAY  # From MIDNIGHT.
NO_ADVICE = pd.DataFrame(columns=ADVICE.names)


def page_of(folder, made, advice=NO_ADVICE, **changes):
    """The table goes through its file, as it does in a run."""
    settings = made.settings.replace(**changes)
    write_table(Usage(made.jobs, settings).table(), USAGE, folder / "usage.csv", False)
    return monthly_page(read_table(USAGE, folder / "usage.csv"), made.jobs, advice, settings)


def text_of(page):
    body = re.sub(r"(?s)<(style|script)>.*?</\1>", "", page)
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", body)).split())


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """From February to 3 April, a job every 4 hours. One in three uses no GPU that it holds."""
    jobs = []
    for n, start in enumerate(range(FEBRUARY, APRIL + 3 * DAY, 4 * HOUR)):
        own = {"submit": MIDNIGHT + start - 600, "user": f"person{n % 5}", "cpus": 8}
        own |= {"account": f"<b>{n % 11}", "partition": f"p{n % 7}", "cluster": f"c{n % 2}"}
        own |= {"gpu_model": ["a100-40gb", "a100-80gb", "t4", "v100-32gb", "a40"][n % 5]}
        own |= {"gpu_util_mean": (n % 3) / 2, "sm_occupancy_mean": (n % 3) / 4, "power_w_mean": 50}
        own |= {"state": "FAILED" if n % 6 == 1 else "COMPLETED", "total_cpu_s": 8 * HOUR}
        own |= {"memory_requested_bytes": 2**35, "memory_peak_bytes": 2**33}
        jobs.append(job(n, start, start + 4 * HOUR, gpus=1 + (start >= MARCH), **own))
    settings = {
        "capacity": {"gpus": 4, "cores": 32, "partitions": {"p0": {"gpus": 2, "cores": 16}}},
        "energy": {"pue": 1.5, "price_per_kwh": 0.25, "currency": "CHF", "carbon_g_per_kwh": 100},
    }
    return fleet(tmp_path_factory.mktemp("site"), jobs, synthetic=True, **settings)


def advice_for(rows):
    return pd.DataFrame(rows, columns=["row", "title", "unit", "saveable_hours"])


def test_the_latest_whole_month_has_the_totals_of_usage(tmp_path, site):
    page = page_of(tmp_path, site)
    march = pd.read_csv(tmp_path / "usage.csv").query("period == '2026-03' and by == 'all'").iloc[0]
    totals, groups = checked_totals(page, march)
    assert next(iter(totals)) == "recoverable_gpu_hours"
    assert len(totals) == 13 and np.isfinite(list(totals.values())).all()
    assert groups == ["account", "partition", "gpu_model", "cluster"]

    text = text_of(page)
    for words in (
        "Use of t in March 2026 ",
        "At least 496 GPU-hours could be given back: 33.3% of the 1,488 that jobs held.",
        "GPU-hours held 1,488 50% of capacity +121% on February",
        "GPU-hours used 372 25% of 1,488 measured, by SM occupancy",
        "GPU-hours of failed jobs 248",
        "Median wait 10 min",
        "GPU energy, kWh 74 covers 100% of the GPU-hours",
        "Cost of that energy CHF 27.90",
        "at $1,100 a year",
        "5 others",
        "<b>",
        SYNTHETIC,
    ):
        assert words in text
    assert "idle stretches" not in text  # Means cannot show them.
    assert "<b>" not in page
    assert "person" not in page


def test_a_partial_month_says_so_and_is_compared_with_none(tmp_path, site):
    text = text_of(page_of(tmp_path, site, monthly=Monthly(month="2026-04")))
    assert "April 2026 (partial)" in text
    assert "of its 30 days" in text
    assert "Change" not in text
    assert "on March" not in text
    first = text_of(page_of(tmp_path, site, monthly=Monthly(month="2026-02")))
    assert "do not cover the whole month before" in first
    with pytest.raises(InputError, match=r"no job ran in 2025-03.*2026-02, 2026-03, 2026-04"):
        page_of(tmp_path, site, monthly=Monthly(month="2025-03"))


def test_the_page_says_why_it_stays_at_an_earlier_month(tmp_path, site):
    assert "not shown" not in text_of(page_of(tmp_path, site))
    gap = site.jobs["start"].between("2026-03-10T00:00Z", "2026-03-20T00:00Z")
    text = text_of(page_of(tmp_path, type(site)(jobs=site.jobs[~gap], settings=site.settings)))
    assert "Use of t in February 2026 " in text
    assert "March 2026 is not shown, since the records cover only 21 of its 31 days" in text


def test_a_change_says_so_when_much_less_was_measured_before(tmp_path, site):
    early = site.jobs["start"] < pd.Timestamp("2026-02-15", tz="UTC")
    jobs = site.jobs.assign(energy_kwh=site.jobs["energy_kwh"].mask(early))
    jobs["energy_coverage"] = jobs["energy_coverage"].mask(early, 0)
    text = text_of(page_of(tmp_path, type(site)(jobs=jobs, settings=site.settings)))
    assert "+343% on February, but 50% was measured then, 100% now" in text


def test_savings_are_those_of_the_month_by_account(tmp_path):
    jobs = [job(n, end=HOUR, node_list=f"n{n}", account="ab"[n % 2]) for n in range(3)]
    jobs += [job(3, MARCH - 3 * HOUR, MARCH + HOUR, account="b"), job(4, FEBRUARY, FEBRUARY + 1)]
    rows = [(str(n), "Idle", "gpu_hours", hours) for n, hours in enumerate([1, 2, 3, 100, 999])]
    rows += [("0", f"Cores {n}", "core_hours", 50 + n) for n in range(4)]
    rows += [("0", "Time", "requested_hours", 999)]
    page = page_of(
        tmp_path, fleet(tmp_path, jobs), advice_for(rows), monthly=Monthly(month="2026-03")
    )
    assert (
        "Could save Idle b 2 27 GPU-hours Idle a 2 4 GPU-hours Cores 3 a 1 53 core-hours "
        "Cores 2 a 1 52 core-hours Cores 1 a 1 51 core-hours Where"
    ) in text_of(page)


@pytest.mark.parametrize(
    ("record", "said", "unsaid"),
    [
        ({"gpus": 0, "cpus": 10, "total_cpu_s": HOUR}, "9 core-hours went unused: 90.0%", "GPU"),
        ({"gpus": 0, "cpus": 10}, "Their use is unknown", "GPU"),
        ({}, "How many could be given back is unknown", "0.0%"),
        ({"gpu_util_mean": 0.5}, "GPU-hours busy 0.5 50% of 1 measured, by utilisation", "$"),
        ({"gpus": None}, "The GPU-hours of 1 job are unknown", "Recoverable"),
        ({"start": None, "end": None, "elapsed_s": HOUR}, "No job has a date", "partial"),
        ({"cpus": 1, "total_cpu_s": 9 * HOUR}, "Doubtful values touch 100.0%", "$"),
    ],
)
def test_a_site_with_less_data_still_gets_its_page(tmp_path, record, said, unsaid):
    text = text_of(page_of(tmp_path, fleet(tmp_path, [job(1, end=HOUR) | record])))
    assert said in text
    assert unsaid not in text
    assert not re.search(r"\b(nan|None|inf)\b|an unknown (share|number)", text)


def test_money_always_says_what_it_is_in():
    assert [price(value, "$") for value in (0.2, 0.125, 1100)] == ["$0.20", "$0.125", "$1,100"]
    assert [money(1250.4, "$"), money(3.5, "CHF"), money(0.001, "€"), money(7, "")] == [
        *("$1,250", "CHF 3.50", "under €0.01", "7.00 currency units")
    ]


def test_the_fullest_page_prints_on_one_sheet_and_fits_a_phone(browser, tmp_path, site):
    advice = advice_for(
        [(str(200 + n), "Busy, but with low occupancy", "gpu_hours", 5) for n in range(6)]
    )
    scaled = site.jobs.filter(regex="_hours$|^memory_requested_bytes$") * 5000
    large = type(site)(jobs=site.jobs.assign(**scaled), settings=site.settings)
    (file := tmp_path / "monthly.html").write_text(page_of(tmp_path, large, advice), "utf-8")
    page = browser.new_page(viewport={"width": 360, "height": 740})
    page.goto(file.as_uri())
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 718, "height": 1000})  # A4 within its margins.
    assert page.evaluate("document.documentElement.scrollWidth") <= 718
    for paper in ("A4", "Letter"):
        assert len(re.findall(rb"/Type /Page\b", page.pdf(format=paper))) == 1
