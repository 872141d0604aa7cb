"""How a report opens, and where its links lead, on small results whose answers are known."""

import shutil

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import expect
from reports import check_links, check_page, csv_row, opened, summary_of, text_of
from support import job, series
from test_findings import held, ledger, no_bootstrap, stored, task  # noqa: F401

from headroom.io.csv import write_csv
from headroom.io.files import read_json, write_json, write_text
from headroom.learn import scores
from headroom.present.pages.links import update_links
from headroom.present.report import charts, comparisons, waste
from headroom.present.report.page import index, write_report
from headroom.present.report.results import Results
from headroom.present.report.summary import Line, fitted, words
from headroom.schema.tables import all_tables
from headroom.settings.config import dataset_settings

LONG = " ".join(["word"] * 200)


def report(results):
    """With no figure, and nothing in the tables that `results` lacks."""
    folder = results.folder
    about = read_json(folder / "provenance.json") | {"versions": {}, "inputs": []}
    about["config"]["tasks"] = []
    write_json(about, folder / "provenance.json")
    results = Results(folder)
    for name in results.tables:
        if not (path := folder / f"tables/{name}.csv").exists():
            write_csv(pd.DataFrame(columns=all_tables()[name].names), path)
    for name in results.figures:
        write_text("A caption.", folder / f"figures/{name}.txt")
        write_json({"why_empty": "Nothing was measured."}, folder / f"work/figures/{name}.json")
    page, card = folder / "report.html", folder / "work/report.json"
    write_report(results, ["./run"], page, card, folder / "work/captions")
    write_text(index([card]), folder.parent / "index.html")
    update_links(folder.parent)
    return page


@pytest.fixture
def folder(tmp_path):
    (path := tmp_path / "results" / "t").mkdir(parents=True)
    return path


def campaign(folder, *tasks, machine="m", applications=10):
    tables = {name: pd.concat(each[name] for each in tasks) for name in tasks[0]}
    runs = pd.DataFrame({"application": range(applications), "machine": machine, "runtime_s": 1.0})
    sizes = {"rows": applications, "applications": applications}
    tables["tasks"] = tables["tasks"].assign(target="runtime_s", **sizes)
    entry = {"name": "t", "kind": "campaign", "runs": [{"path": "runs.csv"}], "tasks": []}
    runs = {"runs": runs, "configurations": runs}
    return stored(folder, dataset_settings(entry, ""), tables | runs)


def with_ladder(name, applications=10, **about):
    """Instructions help, and the other measurements do as often harm as help."""
    spread = np.linspace(0, 0.01, applications)
    errors = {
        ("constant", "full"): 1.5,
        ("random_forest", "axes"): 1.5 + spread,
        ("random_forest", "instructions"): 1.25 + spread,
        ("random_forest", "full"): 1.25 + np.resize([-0.1, 0.1], applications),
        ("rule_of_thumb", "full"): 1.1 + spread + np.resize([-0.001, 0.002], applications),
        ("selected", "full"): 1.1 + spread,
    }
    predictions = pd.concat(
        pd.DataFrame({"model": model, "rung": rung, "error": error, "group": range(applications)})
        for (model, rung), error in errors.items()
    ).assign(task=name, actual=1.0, predicted=lambda rows: rows["error"])
    return task(name, [1.25] * 2, **about) | {
        "accuracy": scores.accuracy(predictions, False),
        "comparisons": scores.comparisons(predictions, "random_forest", 0),
    }


def copies(one, count, **about):
    named = ({key: table.assign(task=f"t{n}") for key, table in one.items()} for n in range(count))
    return [each | {"tasks": each["tasks"].assign(**about)} for each in named]


def test_a_summary_tells_null_results_beside_the_others(folder):
    page = report(campaign(folder, with_ladder("x", title="Runtime", role="confirmation")))
    said = summary_of(page)
    assert "Runtime (confirmation): the automatically selected model beats the constant" in said
    assert "selected model beats a model with no measurement" in said
    assert (
        "Adding all other measurements is not shown to be better or worse than stopping at "
        "“instructions” (change of error -0.005, 95% interval -0.10 to +0.09). null result"
    ) in said
    assert "shows no practical difference from the rule of thumb" in said
    assert check_links(page) > 8
    check_links(folder.parent / "index.html")


def test_many_tasks_with_long_names_are_counted_by_role_and_none_is_left_out(folder):
    won = copies(task("x", [1.1] * 10), 7, title=LONG, role="development")
    tasks = [*won, task("y", [1.4, 1.6] * 5, role="confirmation")]
    page = report(campaign(folder, *tasks, machine=LONG))
    assert (
        "The random forest against the constant: better in 7 development tasks; inconclusive in "
        "1 confirmation task."
    ) in summary_of(page)
    check_links(page)


def test_a_report_stays_small_with_hundreds_of_applications(folder):
    tables = with_ladder("x", 332)
    tables["accuracy_by_application"] = pd.DataFrame({"task": "x", "application": range(3320)})
    page = report(campaign(folder, tables, applications=332))
    check_links(page)
    assert page.stat().st_size < 100_000


@given(st.lists(st.lists(st.tuples(st.integers(1, 200), st.integers(0, 3)), max_size=3)))
def test_no_lines_make_a_summary_longer_than_150_words(groups):
    lines = [[Line("a " * n, marks=("b c",) * marks) for n, marks in group] for group in groups]
    kept = fitted(lines)
    shown = sum(len(line.sentence.split()) + 2 * len(line.marks) + 1 for line in kept)
    assert words(kept) == len(["Summary", "of", "synthetic", "data"]) + shown <= 150


def test_the_chart_of_tests_has_each_interval_on_its_tasks_scale(folder):
    results = campaign(folder, task("x", [1.4, 1.6] * 5), task("y", [1.1] * 4))
    wide, few = charts.effects(results, comparisons.answers(results))
    (row,), (dot,) = wide.rows, few.rows
    assert (row.low, wide.zero, row.high, wide.margin) == pytest.approx((0.03, 0.5, 0.97, 0.047))
    assert (dot.numbers, dot.low, dot.high) == ("-0.40", dot.estimate, dot.estimate)
    assert dot.estimate < few.zero


def idle_fleet(folder):
    """Of 8 GPU-hours, 2 are on a GPU that never works and 1 is an idle hour; 4 have no samples."""
    jobs = [job(1, end=7200, gpus=2), job(2, end=7200, gpus=2, node_list="n2")]
    busy = {"gpu_util": [0.8] * 60 + [0] * 60, "sm_occupancy": [0.4] * 60 + [0] * 60}
    idle = dict.fromkeys(busy, (0,) * 120)
    return ledger(folder, jobs, [series(step=60, **busy), series(step=60, gpu=1, **idle)])


def test_a_fleet_opens_with_its_recoverable_hours_and_milas_split(folder):
    page = report(results := idle_fleet(folder))
    first = (
        "At least 3 GPU-hours are recoverable, 37.5% of the 8 allocated: 2 on GPUs that never "
        "worked, and 1 in idle stretches of 30 min or more. Source Mila's split of the 4 "
        "GPU-hours with readings of SM occupancy: 10.0% used, 85.0% acceptable idle and 5.0% "
        "critical waste."
    )
    assert summary_of(page).startswith(f"Summary {first}")
    assert f"t fleet {first}" in text_of((folder.parent / "index.html").read_text())
    back, split = charts.gpu_time(results).values()
    assert [part.share for part in back] == pytest.approx([2 / 8, 1 / 8, 1 / 8, 4 / 8])
    assert [part.share for part in split] == pytest.approx([0.025, 0.425, 0.05, 0.5])
    (position,) = next(waste.recoverable(results)).source.rows
    assert csv_row(folder, "waste_by_cluster", position + 2)["recoverable_gpu_hours"] == "3"
    check_links(page)


def test_unmeasured_time_is_not_told_as_none_to_recover_and_has_no_chart(folder):
    page = report(ledger(folder, [job(1)]))
    assert summary_of(page).startswith("Summary How many GPU-hours could be given back is unknown.")
    assert "<figure" not in page.read_text()
    check_links(page)


def test_a_cited_row_is_shown_though_the_table_is_cut_before_it(folder):
    results = ledger(folder, [held(n, n, 0.05) for n in range(1, 41)])
    thresholds = results["sensitivity"].iloc[:1].assign(threshold=0.9)
    longer = pd.concat([*[thresholds] * 30, results["sensitivity"], results["sensitivity"]])
    write_csv(longer, folder / "tables/sensitivity.csv")
    page = report(results)
    check_links(page)
    assert "then 2 more that the findings cite" in page.read_text()
    users = next(each for each in waste.findings(results) if "users account" in each.sentence)
    names = [csv_row(folder, "waste_by_user", row + 2)["user"] for row in users.source.rows]
    assert names == [f"u{n}" for n in range(40, 32, -1)]


def test_what_does_not_apply_is_one_line_for_each_reason(folder):
    text = report(campaign(folder, task("x", [1.1] * 10))).read_text()
    absent = text_of(text.partition('id="absent"')[2].partition("</ul>")[0])
    assert absent.count("Across machines") == absent.count("Nothing was measured.") == 1
    assert "Deletion curves; Explanations of single runs. This needs a classifier" in absent
    assert "<img" not in text


def test_on_a_phone_links_bring_their_targets_into_view_and_a_mailed_copy_has_none_dead(
    browser, folder
):
    long_titles = copies(with_ladder("x"), 2, title="<b>&" + "x" * 80)
    file = report(campaign(folder, *long_titles, task("long-numbers", [1.5004, 1.5009] * 5)))
    faults, phone = [], {"viewport": {"width": 360, "height": 700}}
    page = opened(browser, file, faults, **phone)
    expect(page.locator("#summary li").first).to_be_in_viewport()
    for name in ("Figure", "Row", "Command"):
        page.locator(".not_shown .links").last.get_by_role("link", name=name).click()
        expect(page.locator(":target")).to_be_in_viewport()
    check_page(page)
    check_page(opened(browser, folder.parent / "index.html", faults, **phone))
    assert page.locator("a[href='tables/comparisons.csv']").count() > 0
    alone = opened(browser, shutil.copy(file, folder.parent.parent / "report.html"), faults)
    assert alone.locator("a[href]:not([href^='#'])").count() == 0
    assert "comparisons.csv" in alone.inner_text("#findings")
    assert faults == []
