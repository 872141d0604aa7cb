"""The report's sentences, on tables whose answers are known."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import fleet, job, series

from headroom.fleet import sensitivity, summaries
from headroom.fleet.gaps import gaps
from headroom.fleet.ledger import Ledger
from headroom.io.csv import write_csv
from headroom.io.errors import InputError
from headroom.io.files import write_json
from headroom.learn import scores
from headroom.present.figures.figure import no_job_has, save
from headroom.present.report import comparisons, exhibits, findings, waste
from headroom.present.report.finding import Finding, Source, Strength, ranked
from headroom.present.report.fleet import scope
from headroom.present.report.results import Results
from headroom.present.wording import amount
from headroom.schema.table import CAMPAIGN, Table, number, text
from headroom.schema.tables import all_tables
from headroom.settings.config import dataset_settings
from headroom.snapshot.provenance import provenance
from headroom.stats import hodges_lehmann


@pytest.fixture(autouse=True, scope="module")
def no_bootstrap():
    """The intervals by row are slow, and in no sentence."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(hodges_lehmann, "interval", lambda *_: (0, 0))
        yield


def stored(folder, settings, tables):
    """A folder of results. Declared columns that a table lacks are empty."""
    config = settings.model_dump() if settings else {"kind": "campaign"}
    write_json({"dataset": "t", "synthetic": False, "config": config}, folder / "provenance.json")
    for name, table in tables.items():
        columns = dict.fromkeys([*table, *all_tables()[name].names])
        write_csv(table.reindex(columns=list(columns)), folder / f"tables/{name}.csv")
    return Results(folder)


def ledger(folder, jobs, samples=(), **more):
    made = fleet(folder, jobs, samples, **more)
    rule, accounts = made.settings.waste, Ledger(made.jobs, made.settings.waste, "UTC")
    flags = sensitivity.flagged_users(made.jobs, rule, "UTC")
    tables = {
        "waste": accounts.table("week"),
        "waste_by_day": accounts.table("day"),
        "waste_by_user": accounts.by_owner("user"),
        "waste_by_cluster": accounts.by_owner("cluster"),
        "sensitivity": sensitivity.summary(flags, made.jobs, rule),
        "notices": pd.DataFrame(columns=["user", "status"]),
        "idle": summaries.idle(made.jobs, rule),
        "gaps": gaps(made.jobs, rule.metric),
        "jobs": made.jobs,
    }
    return stored(folder, made.settings, tables)


def held(number, hours, occupancy, model="a100-40gb"):
    """One GPU for some hours, with a user of its own."""
    known = {"user": f"u{number}", "gpu_model": model, "sm_occupancy_mean": occupancy}
    return job(number, end=hours * 3600, node_list=f"n{number}", **known)


def test_waste_is_told_of_the_measured_time_and_each_job_counts_once(tmp_path):
    # The first job spans three weeks. Used: 20 + 50 of 500. Short of 0.15: 40, which is 160 RGU-h.
    jobs = [held(1, 400, 0.05), held(2, 100, 0.5), held(3, 20, None)]
    used, critical, users = waste.findings(ledger(tmp_path, jobs))
    assert used.sentence.endswith("used 14% of the measured GPU time: 70 of 500 GPU-hours.")
    assert (used.strength, used.rests_on) == (Strength.COUNTED, "Rests on 96% of GPU-hours")
    assert critical.sentence.endswith("is 40 GPU-hours, or 8.0% of the measured time.")
    assert "160 RGU-hours, which cost $20.09 at $1,100 " in critical.evidence[0]
    assert "380 GPU-hours unused" in critical.evidence[1]
    assert users.sentence == "1 of 3 users accounts for 100% of the critical waste."


def test_a_count_of_part_of_the_fleet_is_weaker_and_an_unpriced_model_has_no_cost(tmp_path):
    jobs = [held(1, 10, 0.05, "unheard-of"), held(2, 10, None, "unheard-of")]
    found = list(waste.findings(ledger(tmp_path, jobs)))
    assert {each.strength for each in found} == {Strength.SUGGESTED}
    assert "cost is unknown" in found[1].evidence[0]


def test_no_waste_is_said_only_where_something_was_measured(tmp_path):
    busy = ledger(tmp_path, [job(1)], [series(sm_occupancy=[0.15] * 60)])
    assert "there is no critical waste" in list(waste.findings(busy))[1].sentence
    (other := tmp_path / "other").mkdir()
    unmeasured = ledger(other, [job(1)])
    assert list(waste.findings(unmeasured)) == []
    idle = exhibits.table(unmeasured, "idle")
    assert not idle.rows
    assert "DCGM_FI_DEV_GPU_UTIL" in idle.instead


def test_a_job_with_unknown_gpus_is_not_told_as_one_that_held_some(tmp_path):
    jobs = [job(1, end=3600, gpus=2), job(2, gpus=None), job(3, gpus=0)]
    assert scope(ledger(tmp_path, jobs)) == (
        "1 job held GPUs for 2 GPU-hours, on 2026-03-02. "
        "The GPU-hours of 1 further job are unknown."
    )


def test_waste_on_unpriced_gpus_alone_does_not_cost_nothing(tmp_path):
    jobs = [held(1, 10, 0.05, "unheard-of"), held(2, 10, 0.5)]
    assert "cost is unknown" in list(waste.findings(ledger(tmp_path, jobs)))[1].evidence[0]


def test_a_limit_names_the_share_of_jobs_where_their_allocation_is_unknown(tmp_path):
    limit = next(findings._fleet_limits(ledger(tmp_path, [job(1), job(2, gpus=None)])))
    assert "50% of the jobs and 100% of the known allocation for: GPU-hours" in limit


def test_a_table_with_data_is_shown_though_its_analysis_needs_more(tmp_path):
    made = ledger(tmp_path, [job(1, gpu_util_mean=0.5)])
    write_csv(made["idle"].assign(share_of_jobs=0.5), tmp_path / "tables/idle.csv")  # As Jobstats'.
    assert exhibits.table(Results(tmp_path), "idle").rows


def test_a_long_table_shows_its_head_and_says_so(tmp_path):
    results = ledger(tmp_path, [held(n, n, 0.05) for n in range(1, 41)])
    jobs, users = (exhibits.table(results, name) for name in ("jobs", "waste_by_user"))
    assert [row[0] for row in jobs.rows] == [str(n) for n in range(40, 30, -1)]
    assert "the first 10 of the 40 rows" in jobs.extent
    assert users.rows[0][0] == "u40"
    assert f"({len(results['waste_by_user'])} in all)" in users.extent


def test_a_table_that_the_catalogue_lacks_is_shown_under_its_name(tmp_path, monkeypatch):
    declared = Table("new_things", CAMPAIGN, "A thing.", [number("x", ""), text("y", "")])
    monkeypatch.setitem(all_tables(), declared.name, declared)
    empty = {name: pd.DataFrame() for name in all_tables()}
    new = {"new_things": pd.DataFrame({"x": [0.123456, np.nan], "y": "a"})}
    table = exhibits.tables(stored(tmp_path, None, empty | new), {})[-1]
    assert (table.title, table.caption, table.extent) == ("New things", "A thing.", "")
    assert table.rows == [["0.1235", "a"], ["", "a"]]


def test_a_table_that_the_data_set_lacks_is_refused_with_the_nearest_name(tmp_path):
    results = stored(tmp_path, None, {})
    with pytest.raises(InputError, match=r"has no table `acuracy`\. Did you mean `accuracy`"):
        results["acuracy"]
    with pytest.raises(InputError, match=r"accuracy\.csv: does not exist"):
        results["accuracy"]


def test_a_placeholder_is_shown_as_its_reason_with_the_fields_to_export(tmp_path):
    results, name = ledger(tmp_path, [job(1)]), "imbalance-temporal"
    png, pdf, caption = (tmp_path / f"figures/{name}.{end}" for end in ("png", "pdf", "txt"))
    status = tmp_path / f"work/figures/{name}.json"
    save(lambda: no_job_has("On St. Ives", "samples"), True, png, pdf, status, caption)
    instead = exhibits.figure(results, name).instead
    assert instead.startswith("No job has samples. To collect what is missing, add samples of DCGM")
    assert "gaps.csv" in caption.read_text()


def test_a_pseudonymised_fleet_has_its_typed_settings(tmp_path):
    named = {"applications": {"ann's": "x"}, "notices": {"exclude": {"user": "ann"}}}
    entry = {"name": "t", "kind": "fleet", "pseudonymise": True, "waste": {"threshold": 0.2}}
    dataset = dataset_settings(entry | named, "")
    write_json(provenance(dataset, []), tmp_path / "provenance.json")
    results = Results(tmp_path)
    assert "withheld" in results.settings["applications"]
    assert (results.waste, results.diagnosis) == (dataset.waste, dataset.diagnosis)
    assert results.tasks == dataset.tasks


def task(name, errors, model="random_forest", circular=False, digits=2, **about):
    """A task's tables, with the real tests. The constant's error is 1.5 on every application."""
    methods = {"constant": np.full(len(errors), 1.5), "random_forest": errors, model: errors}
    predictions = pd.concat(
        pd.DataFrame({"model": key, "error": value, "group": range(len(errors))})
        for key, value in methods.items()
    ).assign(task=name, rung="full", actual=1.0, predicted=lambda rows: rows["error"])
    labels = {"task": name, "model": "random_forest"}
    precision = {"statistic": ["median", "p90"], "value": np.quantile(errors, [0.5, 0.9])}
    about = {"status": "done", "is_share": False, "circular": circular, "margin": 0.01} | about
    return {
        "tasks": pd.DataFrame([{"title": name.title()} | labels | about]),
        "accuracy": scores.accuracy(predictions, False),
        "comparisons": scores.comparisons(predictions, "random_forest", 0).query(
            "statistic == 'median' and family != 'rungs_vs_rungs'"
        ),
        "precision": pd.DataFrame(labels | precision | {"digits": digits}),
    }


def told(folder, *tasks):
    tables = {name: pd.concat(each[name] for each in tasks) for name in tasks[0]}
    return ranked(comparisons.findings(stored(folder, None, tables)))


def test_each_verdict_has_its_words_and_its_place(tmp_path):
    found = told(
        tmp_path,
        task("few", [1.1] * 4),
        task("mixed", [1.4, 1.6] * 5),
        task("own-cycles", [1.1] * 20, circular=True),
        task("wins", [1.2345] * 7),
        task("loses", [1.9] * 12),
        task("same", [1.499, 1.502] * 5, role="confirmation"),
    )
    assert [(each.strength.name, each.sentence, *each.marks) for each in found] == [
        ("SHOWN", "In the task “Loses”, the random forest does worse than the constant."),
        ("SHOWN", "In the task “Wins”, the random forest beats the constant."),
        (
            "SUGGESTED",
            "In the task “Own-Cycles”, the random forest beats the constant.",
            "circular",
        ),
        (
            "EQUIVALENT",
            "In the confirmation task “Same”, the random forest shows no practical difference "
            "from the constant.",
        ),
        (
            "NOT_SHOWN",
            "In the task “Mixed”, the random forest is not shown to be better or worse than the "
            "constant.",
        ),
        ("UNKNOWN", "In the task “Few”, the random forest cannot be tested against the constant."),
    ]
    # Seven wins of seven: p = 2 / 2**7.
    assert found[1].evidence == (
        "Median error factor 1.23 against 1.50; change of error -0.27, 95% interval -0.27 to "
        "-0.27; better for 7 applications and worse for 0 (Holm p = 0.016).",
    )
    assert "95% interval -0.10 to +0.10" in found[4].evidence[0]
    assert "Holm" not in " ".join(found[5].evidence)


def test_tasks_with_one_answer_share_a_finding_as_strong_as_the_weakest(tmp_path):
    planned, exploratory = told(
        tmp_path, task("a", [1.2345] * 7, "ridge", digits=1), task("b", [1.1] * 12, "ridge")
    )
    assert planned.sentence == "In the tasks “A” and “B”, the random forest beats the constant."
    assert planned.p == pytest.approx(2 / 2**7)
    assert planned.evidence[0].startswith("A: median error factor 1.2 against 1.5;")
    assert (exploratory.strength, exploratory.marks) == (Strength.SUGGESTED, ("exploratory",))


@given(st.lists(st.tuples(st.sampled_from(Strength), st.floats(0, 1))))
def test_no_p_lifts_a_finding_over_a_stronger_kind(pairs):
    found = ranked(Finding(strength, "", (), Source(""), p=p) for strength, p in pairs)
    places = [list(Strength).index(each.strength) for each in found]
    assert (len(found), places) == (len(pairs), sorted(places))


@given(st.floats(1e-6, 1e9))
def test_an_amount_keeps_two_digits_and_never_rounds_to_nothing(value):
    assert float(amount(value).replace(",", "")) == pytest.approx(value, rel=0.051)
