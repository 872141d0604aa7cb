"""The dashboard in headless Chromium. Every page is watched for console output and requests."""

from urllib.parse import urlencode

import numpy as np
import pandas as pd
import pytest
from browser import watched
from dashboards import (
    AWKWARD,
    allocated,
    bars,
    built,
    column,
    go,
    idle_gpus,
    mixed,
    summary,
    tiles,
    values,
)
from playwright.sync_api import expect
from support import job, read_csv, series

from headroom.fleet.ledger import Ledger
from headroom.fleet.usage import Usage
from headroom.io.csv import write_csv
from headroom.schema.tables.waste import BANDS
from headroom.schema.words import SYNTHETIC

expect.set_options(timeout=30_000)

PARTS = {
    "allocated": "allocated",
    "used": "used",
    "idle": "acceptable_idle",
    "critical": "critical_waste",
    "missing": "no_data",
}
HOURS = {"rgu": ("rgu", 1 / 168), "gpu": ("gpu", 1), "money": ("rgu", 1100 / 8760)}
RECOVERABLE = ["recoverable", "never_used", "idle_stretch"]
DASH = "\N{EN DASH}"
BASES = ["submit", "execution"]
BADLY_WRAPPED = """cells => cells.flatMap(cell => {
    const text = (cell.querySelector("button") ?? cell).firstChild, range = new Range();
    return [...text.data.matchAll(/\\S+/g)].filter(word => {
        range.setStart(text, word.index);
        range.setEnd(text, word.index + word[0].length);
        return range.getClientRects().length > 1;
    }).map(word => word[0]);
})"""
LINES = """all => [...new Set(all.filter(each => each.offsetParent).map(
    each => Math.round(each.offsetHeight / parseFloat(getComputedStyle(each).lineHeight))))]"""
OVERFLOWS = "all => all.filter(e => e.scrollWidth > e.clientWidth).map(e => e.parentNode.id)"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    return mixed(tmp_path_factory.mktemp("mixed"))


@pytest.fixture(scope="module")
def opened(browser, site):
    with watched(browser, site.file, timezone_id="Asia/Tokyo") as page:
        yield page


@pytest.fixture
def page(opened):
    opened.evaluate("document.getElementById('reset').click()")
    return opened


@pytest.fixture(scope="module")
def idle(browser, tmp_path_factory):
    with watched(browser, idle_gpus(tmp_path_factory.mktemp("idle")).file) as page:
        yield page


def ledger_of(site, jobs=None):
    return Ledger(site.jobs if jobs is None else jobs, site.settings.waste, "Europe/Berlin")


def in_unit(rows, unit):
    """A ledger's rows as the page names them. It shows unknown where nothing was measured."""
    hours, factor = HOURS[unit]
    table = pd.DataFrame({k: factor * rows[f"{part}_{hours}_hours"] for k, part in PARTS.items()})
    table.loc[table["missing"] == table["allocated"], ["used", "idle", "critical"]] = np.nan
    return table.assign(**{part: rows[f"{part}_gpu_hours"] for part in RECOVERABLE})


def assert_same(shown, expected):
    assert len(expected)
    expected = expected[[name for name in expected if name in shown]].astype(float)
    pd.testing.assert_frame_equal(
        shown[list(expected)].sort_index(),
        expected.sort_index(),
        **{"rtol": 1e-6, "atol": 1e-7, "check_names": False, "check_index_type": False},
    )


def assert_periods(page, table, basis, unit="rgu"):
    rows = table[(table["basis"] == basis) & (table["jobs"] > 0)]
    rows = rows.set_index(rows["period"].fillna("undated"))
    means = {metric: rows[f"{metric}_mean"] for metric in ("sm_occupancy", "gpu_util")}
    expected = in_unit(rows, unit).assign(jobs=rows["jobs"], **means)
    shown = values(page, "#periods")
    assert set(shown) == {*expected, "days_covered"}
    assert_same(shown[shown["jobs"] > 0], expected)
    assert allocated(page) == pytest.approx(expected["allocated"].sum(), rel=1e-9)
    drawn = bars(page, "#chart").set_axis(list(PARTS)[1:], axis=1)
    assert_same(drawn, shown.fillna(0))
    totals = expected[RECOVERABLE].sum(min_count=1)
    np.testing.assert_allclose(tiles(page)[RECOVERABLE], totals, rtol=1e-6)
    if totals["recoverable"] > 0:
        drawn = bars(page, "#recoverable-chart").set_axis(RECOVERABLE[1:], axis=1)
        assert_same(drawn, shown.fillna(0))


def update(page, **choices):
    for name, label in choices.items():
        page.select_option(f"[name={name}]", label=label)


def exported(page):
    with page.expect_download() as download:
        page.click("#export")
    return download.value.path()


@pytest.mark.workflow
def test_the_samples_page_agrees_with_every_ledger(browser, bundled):
    folder = bundled / "results/sample-fleet"
    with watched(browser, folder / "dashboard.html") as page:
        assert_periods(page, read_csv(folder / "tables/waste.csv"), "submit")
        for basis in BASES:
            for period, file in (("week", ""), ("day", "_by_day"), ("month", "_by_month")):
                go(page, f"basis={basis}&period={period}")
                assert_periods(page, read_csv(folder / f"tables/waste{file}.csv"), basis)
            for owner in ("cluster", "account", "user"):
                table = read_csv(folder / f"tables/waste_by_{owner}.csv")
                days = table[(table["resolution"] == "day") & (table["jobs"] > 0)]
                name = days[owner].max()
                go(page, f"basis={basis}&period=day&{owner}={name}")
                assert_periods(page, days[days[owner] == name], basis)
        top = read_csv(folder / "tables/advice.csv").drop_duplicates("job_id")
        page.click("#reset")
        listed = read_csv(exported(page)).dropna(subset="top_advice")
        assert set(zip(listed["job_id"], listed["top_advice"], strict=True)) == set(
            zip(top["job_id"], top["title"], strict=True)
        )
        page.click("#jobs tbody button")
        expect(page.locator("#timeline image")).to_be_visible()


@pytest.mark.parametrize("basis", BASES)
@pytest.mark.parametrize(("period", "unit"), [("week", "rgu"), ("day", "gpu"), ("month", "money")])
def test_totals_by_period(page, site, basis, period, unit):
    go(page, f"basis={basis}&period={period}&unit={unit}")
    assert_periods(page, ledger_of(site).table(period), basis, unit)


@pytest.mark.parametrize(("basis", "label"), [("submit", "Submission"), ("execution", "Execution")])
def test_each_filter_applies_at_once_and_reset_undoes_it(page, site, basis, label):
    jobs, before = site.jobs, allocated(page)
    page.select_option("[name=cluster]", label="south")
    south = jobs[jobs["cluster"] == "south"]
    assert allocated(page) == pytest.approx(south["rgu_hours"].sum() / 168)
    assert sorted(read_csv(exported(page))["job_id"]) == sorted(south["job_id"])
    update(page, basis=label, state="FAILED", account="(unknown)", user="bob")
    chosen = jobs.query("cluster == 'south' and state == 'FAILED' and user == 'bob'")
    assert_periods(page, ledger_of(site, chosen[chosen["account"].isna()]).table("week"), basis)
    page.click("#reset")
    assert (allocated(page), page.input_value("[name=user]")) == (before, "")
    assert "#" not in page.url


@pytest.mark.parametrize("basis", BASES)
def test_dates_cut_every_total_at_the_fleets_midnight(page, site, basis):
    go(page, f"basis={basis}")
    page.fill("[name=start]", "2026-03-18")
    page.fill("[name=end]", "2026-03-29")  # It has 23 hours.

    def summed(by):
        days = ledger_of(site).table("day", by)
        days = days[(days["basis"] == basis) & days["period"].between("2026-03-18", "2026-03-29")]
        return days.groupby(by).sum(numeric_only=True)

    clusters, users = summed(["cluster"]), in_unit(summed(["user"]), "rgu")
    assert allocated(page) == pytest.approx(clusters["allocated_rgu_hours"].sum() / 168)
    assert_same(values(page, "#clusters"), in_unit(clusters, "rgu"))
    assert_same(values(page, "#users"), users[users["critical"] > 0])
    assert values(page, "#users")["critical"].is_monotonic_decreasing
    users = in_unit(summed(["user"]), "gpu")  # Whatever the page's unit.
    assert_same(values(page, "#recoverable-users"), users[users["recoverable"] > 0])
    assert values(page, "#recoverable-users")["recoverable"].is_monotonic_decreasing
    bands = {name: clusters[f"{name}_band_rgu_hours"].sum() / 168 for name in BANDS}
    assert_same(values(page, "#bands"), pd.DataFrame({"allocated": bands}))
    expect(page.locator("#notes")).to_contain_text("left out while dates are set")


def test_a_date_can_be_typed_key_by_key(page):
    page.focus("[name=end]")
    page.keyboard.type("03182026")
    expect(page.locator("#scope")).to_contain_text("to 2026-03-18")


def test_a_bar_shows_its_values_and_narrows_the_totals_the_scope_and_the_table(page, site):
    go(page, "basis=execution")
    before = page.inner_text("#scope"), summary(page), allocated(page)
    bar = page.locator("#chart .bars .point").nth(1)
    bar.hover(force=True)
    week = values(page, "#periods").loc["2026-W11"]
    for label, name in (("Allocated", "allocated"), ("Used", "used")):
        expect(page.locator("#chart .hoverlayer")).to_contain_text(f"{label}: {week[name]:.2f}")
    title = page.locator("#jobs-title")
    for expected in ("Jobs of 2026-W11", "Jobs", "Jobs of 2026-W11"):
        bar.click(force=True)
        expect(title).to_have_text(expected)
    monday, next_monday = (pd.Timestamp(f"2026-03-{d}", tz="Europe/Berlin") for d in ("09", "16"))
    ran = site.jobs[(site.jobs["start"] < next_monday) & (site.jobs["end"] > monday)]
    assert sorted(read_csv(exported(page))["job_id"]) == sorted(ran["job_id"])
    scope = page.inner_text("#scope")
    assert scope.startswith(f"{len(ran)} jobs")
    assert scope.endswith("2026-W11 · 2026-03-09 to 2026-03-15 by execution")
    chosen = "basis == 'execution' and period == '2026-W11'"
    (row,) = ledger_of(site).table("week").query(chosen).pipe(in_unit, "rgu").to_dict("records")
    assert tiles(page)[list(row)].to_dict() == pytest.approx(row, rel=1e-6, nan_ok=True)
    assert f"{row['recoverable']:,.0f} GPU-hours are recoverable" in summary(page)[0]
    clusters = ledger_of(site).table("week", ["cluster"]).query(chosen).set_index("cluster")
    assert_same(values(page, "#clusters"), in_unit(clusters, "rgu"))
    page.click("text=Clear focus")
    expect(title).to_have_text("Jobs")
    assert (page.inner_text("#scope"), summary(page), allocated(page)) == before

    go(page, "focus=undated")
    undated = site.jobs[site.jobs["submit"].isna()]
    assert allocated(page) == pytest.approx(undated["rgu_hours"].sum() / 168)
    assert page.inner_text("#scope").startswith(f"{len(undated)} jobs")


@pytest.mark.parametrize("basis", BASES)
def test_clusters_are_stacked_over_time_and_one_can_be_chosen(page, site, basis):
    go(page, f"basis={basis}")
    rows = ledger_of(site).table("week", ["cluster"]).query("basis == @basis and jobs > 0")
    rows = rows.fillna({"period": "undated"}).set_index(["period", "cluster"])
    expected = (rows["allocated_rgu_hours"] / 168).unstack().fillna(0)
    assert page.evaluate("document.getElementById('cluster-chart').layout.barmode") == "stack"
    drawn = bars(page, "#cluster-chart")
    assert list(drawn) == ["north", "south"]
    assert_same(drawn, expected)
    update(page, cluster="south")
    expect(page.locator("#clusters-over-time .legend li")).to_have_text(["south"])


def test_the_summary_has_three_sentences_and_the_split_is_of_the_measured_hours(page, site):
    total = ledger_of(site).table("all").query("basis == 'submit'").sum(numeric_only=True)
    hours, held = total[["recoverable_gpu_hours", "allocated_gpu_hours"]]
    rgu = in_unit(total.to_frame().T, "rgu").iloc[0]
    measured = rgu["allocated"] - rgu["missing"]
    assert measured < 0.95 * rgu["allocated"]  # So that the two denominators differ.
    first, second, third = summary(page)
    assert first.startswith(
        f"At least {hours:,.0f} GPU-hours are recoverable, {hours / held:.1%} of the {held:,.0f} "
    )
    assert second == (
        f"Of the {measured:,.0f} RGU-weeks with readings of SM occupancy, "
        f"{rgu['used'] / measured:.1%} were used and {rgu['critical'] / measured:.1%} were "
        "critical waste."
    )
    assert third == 'The advice that could save the most GPU-hours is "Idle GPUs", for 1 job.'
    assert tiles(page).index[0] == "recoverable"
    cards = page.locator("#tiles .card")
    expect(cards.first).to_contain_text(f"at least {hours:,.0f}{hours / held:.1%} of the allocated")
    for n, part in enumerate(["used", "idle", "critical"], 2):
        expect(cards.nth(n)).to_contain_text(f"{rgu[part] / measured:.1%} of the measured")
    expect(cards.last).to_contain_text(f"{rgu['missing'] / rgu['allocated']:.1%} of the allocated")
    links = page.locator("#pages a").evaluate_all("links => links.map(a => a.dataset.file)")
    assert {"../index.html", "report.html", "monthly.html"} <= set(links)


def test_at_least_begins_at_the_same_coverage_as_on_the_other_pages(browser, tmp_path):
    jobs = [job(1, 0, 7200), job(2, 0, 36, "n2")]
    nearly = built(tmp_path, jobs, [series(step=300, gpu_util=[0.0] * 24)])
    with watched(browser, nearly.file) as page:
        assert summary(page)[0].startswith("2 GPU-hours are recoverable, 99.5%")


def test_a_site_without_rgu_or_occupancy_has_recoverable_hours_everywhere(idle):
    go(idle, "")
    expect(idle.locator("#units [aria-pressed=true]")).to_have_text("GPU-hours")
    assert summary(idle)[0] == (
        "At least 9 GPU-hours are recoverable, 45.0% of the 20 allocated: 8 on GPUs that were "
        "never used, and 1 in idle stretches of 30 minutes or more."
    )
    assert tiles(idle)[[*RECOVERABLE, "coverage"]].tolist() == [9, 8, 1, 0.9]
    assert bars(idle, "#recoverable-chart").sum().tolist() == [8, 1]
    assert values(idle, "#recoverable-users")["recoverable"].to_dict() == {"u1": 6, "u2": 3}
    assert column(idle, "recoverable") == ["6", "3", "0", "0", "0", DASH]
    listed = read_csv(exported(idle)).set_index("job_id")
    assert listed.loc["2", [f"{part}_gpu_hours" for part in RECOVERABLE]].tolist() == [3, 2, 1]
    assert np.isnan(listed.loc["4", "recoverable_gpu_hours"])
    go(idle, "job=2")
    expect(idle.locator("#job-facts")).to_contain_text(
        "Recoverable3 GPU-hoursGPUs never used2 GPU-hoursLong idle stretches1 GPU-hours"
    )


@pytest.mark.parametrize(
    ("user", "amount", "sentence"),
    [
        ("u1", "6", "6 GPU-hours are recoverable, 75.0% of the 8 allocated"),
        ("u3", "0", "None of the 2 allocated GPU-hours is recoverable."),
        ("u4", DASH, "How many of the 2 allocated GPU-hours are recoverable is unknown"),
    ],
)
def test_recoverable_hours_are_exact_or_none_or_unknown(idle, user, amount, sentence):
    go(idle, f"user={user}")
    assert summary(idle)[0].startswith(sentence)
    expect(idle.locator("#tiles .first .amount")).to_have_text(amount)


def test_a_job_says_why_it_is_spared(idle):
    for name, words in (("3", "needs the GPU's memory"), ("6", "notices.exclude"), ("5", None)):
        go(idle, f"job={name}")
        expect(idle.locator("#job-title")).to_have_text(f"Job {name}")
        expect(idle.locator("#job-notes .note")).to_contain_text([words] if words else [])
    assert idle.inner_text("#job-notes") == ""


def test_a_cpu_partition_is_shown_in_core_hours_as_usage_has_them(page, site):
    update(page, partition="cpu", basis="Execution", period="Month")
    usage = Usage(site.jobs, site.settings).table().query("by == 'partition' and name == 'cpu'")
    usage = usage.set_index("period")
    held, measured, used = (usage[f"{part}core_hours"] for part in ("", "measured_", "used_"))
    expected = {
        "allocated": held,
        "used": used,
        "idle": measured - used,
        "missing": held - measured,
    }
    assert_same(values(page, "#periods"), pd.DataFrame(expected))
    assert tiles(page)["memory"] == pytest.approx(usage["memory_gb_hours"].sum())
    assert summary(page)[0].startswith(f"{(measured - used).sum():,.0f} core-hours went unused")
    unused = [float(cell.replace(",", "")) for cell in column(page, "unused")]
    assert unused == sorted(unused, reverse=True) != unused[::-1]
    update(page, partition="All")
    expect(page.locator("#units [aria-pressed=true]")).to_have_text("RGU-weeks")


def test_a_site_without_gpus_speaks_of_none(browser, tmp_path):
    jobs = [job("1", 0, 3600, gpus=None, cpus=8, total_cpu_s=7200, user="ann")]
    with watched(browser, built(tmp_path, jobs).file) as page:
        assert summary(page)[0] == "6 core-hours went unused, 75.0% of the 8 that were measured."
        assert bars(page, "#chart").sum().to_dict() == {"Used": 2, "Unused": 6, "No data": 0}
        page.click("#jobs tbody button")
        expect(page.locator("#job-facts")).to_contain_text("CPU efficiency25.0%")
        assert "GPU" not in page.inner_text("body").replace(page.inner_text("#units"), "")


def test_search_finds_any_advice_of_a_job(page):
    page.fill("#search", "second THOUGHT")
    assert (column(page, "job"), column(page, "advice")) == (["9000"], ["Idle GPUs"])
    expect(page.locator("#jobs tbody")).to_contain_text("also: Second thought")
    assert read_csv(exported(page))["all_advice"].tolist() == ["Idle GPUs | Second thought"]


def test_keys_and_clicks_add_no_step_to_back(page):
    page.evaluate("history.pushState(null, '')")  # Drops the steps forward.
    steps = page.evaluate("history.length")
    update(page, cluster="north")
    page.locator("#search").press_sequentially("run")
    for target in ("#units [value=gpu]", "#jobs thead button", "#jobs tbody button", "#close"):
        page.click(target)
    assert "cluster=north&unit=gpu&search=run&sort=job" in page.url
    assert page.evaluate("history.length") == steps


def test_an_unknown_job_in_the_address_gets_a_message(page):
    message = page.locator("#unknown-job")
    go(page, "job=9000")
    expect(page.locator("#job")).to_be_visible()
    go(page, "job=<b>77")
    expect(page.locator("#job")).to_be_hidden()
    expect(message).to_contain_text("This page has no job <b>77.")
    expect(message).to_be_in_viewport()
    go(page, "job=9000&attempt=3")
    expect(message).to_have_text("Job 9000 has 2 attempts on this page, and no attempt 3.")
    update(page, cluster="north")
    expect(message).to_be_hidden()
    assert page.url.endswith("#cluster=north")


def test_the_view_lives_in_the_url(page, site):
    page.click("#units [value=gpu]")
    update(page, period="Day", user=AWKWARD[-1])
    page.click("#jobs th[data-name=start] button")
    page.fill("#search", "ünï")
    before = page.inner_text("#app")
    page.reload()
    page.wait_for_selector("#app")
    assert page.inner_text("#app") == before
    assert page.input_value("[name=user]") == "=" + AWKWARD[-1]
    go(page, "")
    expect(page.locator("#search")).to_have_value("")
    page.go_back()
    expect(page.locator("#search")).to_have_value("ünï")

    go(page, "period=fortnight&sort=constructor&page=99&focus=1999-W01&job=none&user=nobody")
    expect(page.locator("#notes")).to_contain_text("No job matches")
    expect(page.locator("#ledger")).to_be_hidden()


def test_the_table_sorts_searches_and_turns_pages(page, site):
    jobs = site.jobs
    page.click("#jobs th[data-name=job] button")
    assert column(page, "job") == [str(n) for n in range(1, 16)]
    page.click("#next")
    assert column(page, "job") == [str(n) for n in range(16, 31)]
    assert column(page, "advice")[4] == "=Too much memory"
    for ascending in (False, True):  # Unknown is last either way.
        page.click("#jobs th[data-name=submit] button")
        first = jobs.sort_values("submit", ascending=ascending, kind="stable").head(15)
        assert column(page, "job") == list(first["job_id"])
    days = first["submit"].dt.tz_convert("Europe/Berlin").dt.strftime("%Y-%m-%d")
    assert column(page, "submit") == list(days)
    page.fill("#search", "RUN-12 cyd")
    found = jobs[jobs["name"].str.startswith("run-12") & (jobs["user"] == "cyd")]
    assert sorted(column(page, "job")) == sorted(found["job_id"]) != []


def test_the_export_has_every_job_as_the_tables_have_it(page, site, tmp_path):
    file = exported(page)
    write_csv(site.jobs, tmp_path / "jobs.csv", synthetic=True)
    ours, theirs = (
        pd.read_csv(path, dtype={"job_id": "str"}).sort_values(["job_id", "start"])
        for path in (file, tmp_path / "jobs.csv")
    )
    ours, theirs = ours.reset_index(drop=True), theirs.reset_index(drop=True)
    unmeasured = theirs["sm_occupancy_mean"].isna()
    theirs.loc[unmeasured, ["used_rgu_hours", "critical_waste_rgu_hours"]] = np.nan
    theirs = theirs.rename(columns={f"{u}_hours": f"allocated_{u}_hours" for u in ("gpu", "rgu")})
    asked = theirs["gpus"] * theirs["timelimit_s"] / 3600
    theirs["requested_gpu_hours"] = asked.where(theirs["elapsed_s"] > 0)
    common = [name for name in ours if name in theirs]
    assert len(common) == 30
    pd.testing.assert_frame_equal(ours[common], theirs[common], rtol=1e-6, check_dtype=False)
    assert {"'=1+1", 'a;\'=1,"b"'} <= set(ours["name"])


def test_awkward_names_stay_text(page):
    for name in AWKWARD:
        go(page, urlencode({"user": name}))
        assert column(page, "user") == [name]
        page.click("#jobs tbody button")
        expect(page.locator("#job-title")).to_contain_text(name)
        page.keyboard.press("Escape")
        page.wait_for_function("() => !location.hash.includes('job=')")
    assert page.locator("main img, main script").count() == 0
    expect(page.locator(".synthetic")).to_have_text(SYNTHETIC)


def test_a_job_opens_by_keyboard_with_its_gpus_and_advice(page):
    go(page, "user=dee&sort=start")
    assert column(page, "advice") == ["Idle GPUs", ""]
    page.focus("#jobs tbody button")
    page.keyboard.press("Enter")
    expect(page.locator("#job-advice strong")).to_have_text(["Idle GPUs", "Second thought"])
    expect(page.locator("#job-advice")).to_contain_text("0.5 GPU-hours1 of 2 <b>GPUs</b>.")
    gpus = ["n1 GPU 0", "n1 GPU <b>1</b>"]
    expect(page.locator("#job-gpus tbody th")).to_have_text(gpus)
    expect(page.locator("#job-gpus td")).to_have_text(["80%", "20%", "0%", "0%"])
    assert sorted(map(str.strip, page.locator("#timeline .ytick").all_text_contents())) == gpus
    page.click("#job-metrics [value=sm_occupancy]")
    drawn = page.evaluate("document.getElementById('timeline').data[0].z")
    assert drawn == [[share] * 60 + [None] * 60 for share in (0.2, 0)]
    assert page.url.endswith("job=9000&attempt=2")
    page.keyboard.press("Escape")
    expect(page.locator("#jobs tbody button").first).to_be_focused()

    go(page, "job=9000")
    expect(page.locator("#job-gpus")).to_contain_text("Collect DCGM_FI_DEV_GPU_UTIL")
    expect(page.locator("#job-time")).to_be_hidden()


def test_the_page_fits_a_phone_where_a_tap_focuses(browser, site):
    phone = {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True}
    with watched(browser, site.file, **phone) as page:
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        for table in ("#jobs", "#clusters", "#bands", "#recoverable-users"):
            assert page.locator(f"{table} thead th").evaluate_all(BADLY_WRAPPED) == []
        assert page.locator("#jobs thead button").evaluate_all(LINES) == [1]
        assert page.locator("#results .pair .scroll").evaluate_all(OVERFLOWS) == []
        third = values(page, "#periods").index[2]
        for expected in (f"Jobs of {third}", "Jobs"):
            page.locator("#chart .bars .point").nth(2).tap(force=True)
            expect(page.locator("#jobs-title")).to_have_text(expected)


@pytest.mark.parametrize(
    ("jobs", "sentence", "has_chart"),
    [
        ([job("1", gpu_util_mean=0.5)], "Collect DCGM_FI_PROF_SM_OCCUPANCY", True),
        ([{"job_id": "1", "elapsed_s": 60}], "GPU-hours of 1 job are unknown", False),
    ],
)
def test_missing_data_gives_a_sentence(browser, tmp_path, jobs, sentence, has_chart):
    with watched(browser, built(tmp_path, jobs).file) as page:
        expect(page.locator("#notes")).to_contain_text(sentence)
        assert page.is_visible("#chart") == has_chart
        assert column(page, "used") == [DASH]


def test_waste_that_a_unit_leaves_out_is_not_told_as_none_and_money_has_a_name(browser, tmp_path):
    busy = job("1", gpus=2, gpu_model="a100", sm_occupancy_mean=0.5, user="ann")
    jobs = [busy, job("2", gpu_model="unheard-of", sm_occupancy_mean=0.01)]
    waste = {"price_per_rgu_year": 8760, "currency": "CHF"}
    with watched(browser, built(tmp_path, jobs, waste=waste).file) as page:
        for place in ("#finding", "#users"):
            expect(page.locator(place)).to_contain_text("under 15% are on GPU models with no RGU")
        page.click("text=Money (CHF)")
        expect(page.locator("#tiles [data-name=allocated]")).to_have_text("CHF 1.33")
        assert set(read_csv(exported(page))["currency"]) == {"CHF"}
