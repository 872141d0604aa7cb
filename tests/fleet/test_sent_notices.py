"""From the ranking of users to the follow-up of the notices that they were sent."""

import runpy
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest
import yaml
from support import CASES, fleet, job, read_csv

from headroom.cli import main
from headroom.fleet.waste import rgu_currency
from headroom.ingest.pseudonyms import pseudonym
from headroom.ingest.sent_notices import editing, read_record
from headroom.io.csv import write_csv
from headroom.io.errors import InputError
from headroom.io.files import write_json, write_parquet
from headroom.io.paths import ROOT, sent_notices
from headroom.present.report import notices as report
from headroom.present.report.results import Results
from headroom.runner.step import Step
from headroom.schema.tables import all_tables
from headroom.settings.config import dataset_settings

HOUR, DAY = 3600, 86400
TABLES = ("notices", "user_ranking", "notice_follow_up")
RECORD, KEY = sent_notices("t"), b"0123456789abcdef"
SCRIPT = runpy.run_path(str(ROOT / "scripts/notices.py"))["notices"]
IDLE = {"gpu_util_mean": 0, "gpu_util_max": 0}


@pytest.fixture(autouse=True)
def in_its_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


class Outputs(list):
    drafts = "results/t/notices"


def run(made, *sent, **notices):
    """The rule's tables and drafts. Each of `sent` is a line of the record."""
    if sent:
        RECORD.parent.mkdir(exist_ok=True)
        RECORD.write_text("\n".join(["sent,user", *sent]))
    for old in Path(Outputs.drafts).glob("*"):
        old.unlink()
    write_parquet(made.jobs, "jobs.parquet")
    files = Outputs(f"results/t/tables/{name}.csv" for name in TABLES)
    settings = made.settings.replace(notices=made.settings.notices.replace(**notices))
    SCRIPT(Step(SimpleNamespace(jobs="jobs.parquet"), files), settings)
    weekly, ranking, follow_up = (read_csv(file).set_index("user") for file in files)
    drafts = {f.stem: " ".join(f.read_text().split()) for f in Path(Outputs.drafts).iterdir()}
    return SimpleNamespace(weekly=weekly, ranking=ranking, follow_up=follow_up, drafts=drafts)


def results():
    provenance = {"dataset": "t", "synthetic": False, "config": {"kind": "fleet"}}
    write_json(provenance, "results/t/provenance.json")
    return Results("results/t")


def daily(user, days, **more):
    """Ten GPU-hours on each of these days, counted from 2 March."""
    known = {"user": user, "gpu_model": "a100", **more}
    return [job(f"{user}-{n}", n * DAY, n * DAY + 10 * HOUR, **known) for n in days]


def site(jobs, days=range(42), **settings):
    """Six whole weeks, to 12 April."""
    others = [job(f"c{n}", n * DAY, n * DAY + HOUR, "cpu", 0) for n in days]
    return fleet(Path.cwd(), jobs + others, **settings)


def hidden(**settings):
    """Jobs of two hours, in which 6, 0.75, 3, 0 and an unknown number of hours are recoverable."""
    folder = CASES / "idle-gpus-hidden"
    made = fleet(Path.cwd(), folder / "sacct.txt", folder / "samples.csv", **settings)
    made.jobs["user"] = "u" + made.jobs["job_id"]
    return made


@pytest.mark.parametrize("occupancy", [True, False])
def test_the_user_of_one_gpu_in_four_comes_first_and_gets_a_draft(occupancy):
    made = hidden()
    if not occupancy:
        made.jobs[made.jobs.filter(like="sm_occupancy").columns] = float("nan")
    found = run(made)
    columns = ["rank", "recoverable_gpu_hours", "cause", "example_job", "status", "draft"]
    assert found.ranking[columns].astype(object).fillna("").to_numpy().tolist() == [
        [1, 6, "some GPUs never used", "3401", "due", "notices/u3401.txt"],
        [2, 3, "some GPUs never used", "3403", "due", "notices/u3403.txt"],
        [3, 0.75, "long idle stretches", "3402", "too few hours", ""],
        [4, 0, "", "", "too few hours", ""],
        ["", "", "", "", "unknown", ""],
    ]
    assert found.weekly.empty
    assert all(words in found.drafts["u3401"] for words in ("8.0 GPU-hours", "6.0 (75%", "3401"))


def test_the_cause_is_the_one_with_the_most_hours():
    made = hidden()
    made.jobs = made.jobs[made.jobs["job_id"] == "3403"].assign(never_used_gpu_hours=0.5)
    assert run(made).ranking[["cause", "cause_gpu_hours"]].to_numpy().tolist() == [
        ["idle at the end", 1]
    ]


def test_the_ranking_takes_the_part_of_each_job_in_its_days():
    across = job("long", 13 * DAY, 15 * DAY, user="edge", **IDLE)
    jobs = [across, *daily("old", [13], **IDLE), *daily("new", [14, 20, 41], **IDLE)]
    made = site([*jobs, *daily("staff", [20], **IDLE)], notices={"exclude": {"user": "staff"}})
    found = run(made)
    assert found.ranking["recoverable_gpu_hours"].to_dict() == {"new": 30, "edge": 24, "staff": 10}
    assert found.ranking.loc["new", ["first_day", "last_day", "cause", "cause_jobs"]].tolist() == [
        *("2026-03-16", "2026-04-12", "no GPU used", 3)
    ]
    assert (found.ranking["status"]["staff"], set(found.drafts)) == ("excluded", {"new", "edge"})
    assert next(report.ranking(results())).sentence == (
        "3 of 3 users hold 100% of users' 64 recoverable GPU-hours from 2026-03-16 to 2026-04-12."
    )
    assert run(made, ranking_days=1).ranking["recoverable_gpu_hours"].to_dict() == {"new": 10}


@pytest.mark.parametrize(
    "row", [job(1, gpus=0), job(1), {"job_id": 1, "user": "u", "gpus": 1, "elapsed_s": 7200} | IDLE]
)
def test_a_fleet_without_gpus_users_or_times_still_has_its_tables(row):
    made = fleet(Path.cwd(), [row])
    assert set(run(made).drafts) == ({"u"} if "user" in row else set())
    found = run(made, "2026-03-02,u")
    assert (found.drafts, found.follow_up["outcome"].tolist()) == ({}, ["unknown"])


def test_nobody_gets_a_draft_in_a_cool_off_or_twice_for_the_same_hours():
    low = {"sm_occupancy_mean": 0, **IDLE}
    made = site(daily("both", range(42), **low) + daily("away", range(15), **low))
    first = run(made).drafts["both"]
    assert (first.count("To:"), "SM occupancy" in first, "never worked" in first) == (1, True, True)

    def statuses(*sent, **notices):
        found = run(made, *sent, **notices)
        user = sent[0].partition(",")[2]
        last = found.weekly["status"].groupby("user").last()
        return last[user], found.ranking["status"][user], user in found.drafts

    assert statuses("2026-03-15,both") == ("due", "due", True)  # 28 days before 12 April
    for day in ("2026-03-16", "2026-04-13", "2030-01-01"):
        assert statuses("2026-03-03,both", f"{day},both") == ("cooling off", "cooling off", False)
    assert statuses("2026-03-23,away", cool_off_days=7) == ("told already", "told already", False)


def test_the_follow_up_compares_whole_periods_and_says_what_it_cannot_tell():
    before, after = range(14), range(14, 42)
    jobs = daily("absent", before, sm_occupancy_mean=0.05)
    for user, first, then in (
        *(("mends", 0.05, 0.4), ("stays", 0.05, 0.06)),
        *(("sinks", 0.1, 0.01), ("dark", 0.05, None)),
    ):
        jobs += daily(user, before, sm_occupancy_mean=first)
        jobs += daily(user, after, sm_occupancy_mean=then)
    made = site(jobs)
    users = ["mends", "stays", "sinks", "dark", "absent", "typo"]
    table = run(made, *(f"2026-03-16,{user}" for user in users)).follow_up.loc[users]
    assert table["reason"].fillna(table["outcome"]).tolist() == [
        *("improved", "unchanged", "worse", "too little of the GPU time after was measured"),
        *("too few GPU-hours after", "no job has this user"),
    ]
    figures = table.loc[
        "mends", ["mean_before", "mean_after", "gpu_hours_before", "gpu_hours_after"]
    ]
    assert figures.tolist() == pytest.approx([0.05, 0.4, 140, 140])

    assert next(report.follow_up(results())).sentence == (
        "Of 6 sent notices, the user's use improved after 1, was unchanged after 1 and got worse "
        "after 1."
    )

    edges = run(made, *(f"2026-03-{day},mends" for day in (15, 29, 30))).follow_up
    assert edges["outcome"].tolist() == ["too early", "unchanged", "unknown"]
    assert edges["mean_after"].isna().tolist() == [True, False, False]
    assert edges["mean_before"].isna().tolist() == [False, False, True]


def test_days_missing_from_the_records_are_no_improvement():
    days = [*range(18), *range(25, 42)]
    row = run(site(daily("u", days, **IDLE), days), "2026-03-16,u").follow_up.loc["u"]
    assert row["reason"] == "the job records do not cover all the days after"
    assert pd.isna(row["gpu_hours_after"])


def test_a_user_is_judged_by_the_larger_waste():
    made = site(
        daily("idle", range(42), sm_occupancy_mean=0.2)
        + daily("low", range(42), sm_occupancy_mean=0.05)
    )
    early = made.jobs["start"] < "2026-03-16"
    hours = made.jobs["user"].map({"idle": 7.5, "low": 0.3}) * early
    made.jobs = made.jobs.assign(
        recoverable_gpu_hours=hours, never_used_gpu_hours=hours, recoverable_coverage=1.0
    )
    table = run(made, "2026-03-16,idle", "2026-03-16,low").follow_up
    assert table[["outcome", "judged_by", "recoverable_share_before"]].to_numpy().tolist() == [
        ["improved", "recoverable_share", 0.75],
        ["unchanged", "sm_occupancy", 0.03],
    ]


@pytest.mark.parametrize("hide", [True, False])
def test_the_record_holds_whichever_way_pseudonymise_goes(hide):
    Path("pseudonyms.key").write_bytes(KEY)
    jobs = [row for user in ("annette", "barnaby") for row in daily(user, [40], **IDLE)]
    made = site([row | {"job_id": n} for n, row in enumerate(jobs)], pseudonymise=hide)
    names = ("Annette", pseudonym(KEY, "user", "barnaby"), "cornelius")
    found = run(made, *(f"2026-04-12,{name}" for name in names))
    assert (found.ranking["status"].tolist(), found.drafts) == (["cooling off"] * 2, {})
    written = "".join(file.read_text().lower() for file in Path("results").rglob("*.csv"))
    assert [name in written for name in ("annette", "barnaby", "cornelius")] == [not hide] * 3
    assert not any(all_tables()[name].published for name in TABLES)


@pytest.mark.parametrize(
    ("settings", "cost"),
    [
        ({}, "$70.32"),
        ({"waste": {"price_per_rgu_year": 876, "currency": "CHF"}}, "CHF 56.00"),
        ({"waste": {"price_per_rgu_year": 876}}, "56.00 currency units"),
        ({"dashboard": {"currency": "€"}}, "$70.32"),
        ({"dashboard": {"currency": "€"}, "waste": {"price_per_rgu_year": 1100}}, "€70.32"),
    ],
)
def test_drafts_name_the_currency(settings, cost):
    """140 GPU-hours on an A100 are 560 RGU-hours, and at a threshold of 1 all are critical."""
    settings = settings | {"waste": {"threshold": 1, **settings.get("waste", {})}}
    made = site(daily("u", range(14), sm_occupancy_mean=0, **IDLE), range(14), **settings)
    text = run(made).drafts["u"]
    assert (f"at a cost of {cost})" in text, f"worth {cost})" in text) == (True, True)


def test_a_currency_cannot_relabel_the_default_price():
    entry = {"name": "t", "kind": "fleet"}
    with pytest.raises(InputError, match="Set `price_per_rgu_year` too"):
        dataset_settings(entry | {"waste": {"currency": "EUR"}}, "")
    assert (
        rgu_currency(dataset_settings(entry | {"dashboard": {"currency": "kr"}}, "").waste) == "$"
    )


def record(content):
    RECORD.parent.mkdir(exist_ok=True)
    RECORD.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_record(RECORD, "Europe/Berlin").rows


@pytest.mark.parametrize(
    "content",
    [
        "sent,user\n2026-03-19,nan\n2026-03-20,total",
        "Ours\r\n\r\nNo;User;Sent\r\n1;nan ;19.03.2026\r\n;;\r\n;total;20.03.2026\r\n".encode(
            "utf-16"
        ),
        "sent\tuser\n3/19/2026\tnan\n2026-03-19T23:30:00Z\ttotal\n",
    ],
)
def test_the_record_is_read_as_people_save_it(content):
    rows = record(content)[["sent", "user"]].to_numpy().tolist()
    assert rows == [["2026-03-19", "nan"], ["2026-03-20", "total"]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("# headroom_format: 2\nwho,when\n", "has format version 2.*Upgrade Headroom"),
        ("2026-03-19,ann\n", "has no header"),
        ("sent,user\n2026-03-19,ann\nsoon,bob\n", "line 3: has no date"),
        ("sent,user\n2026-03,ann\n", "line 2: has no date"),
        ("sent,user\n03/04/2026,ann\n", "line 2: .* Write the date as in"),
        ("sent,user\n2026-03-19,\n", "line 2: has no `user`"),
        ("sent,user\n2026-03-19,ann,bob\n", "line 2: .* a cell for each column"),
    ],
)
def test_a_record_that_cannot_be_trusted_is_refused_and_left_alone(content, message):
    with pytest.raises(InputError, match=message):
        record(content)
    with pytest.raises(InputError), editing(RECORD, "UTC"):
        pass
    assert RECORD.read_text() == content


def configure(*users, **settings):
    entry = {"name": "t", "kind": "fleet", "jobs": [{"path": "jobs.csv"}], **settings}
    Path("headroom.yaml").write_text(yaml.safe_dump({"datasets": [entry]}))
    if users:
        write_csv(pd.DataFrame({"user": users}), "results/t/tables/jobs.csv")


def test_marking_keeps_what_people_added(capsys):
    configure("ann", "bob")
    record("Ask Kim first\nsent;user;ticket\n19.03.2026;ann;T-1\n")
    RECORD.chmod(0o660)
    for words, code in (
        ("mark ann bob bob --date 2026-04-20", 0),
        ("mark bob anne", 1),
        ("mark bob --date 2099-01-01", 1),
        ("unmark ann", 0),
        ("unmark bob ann --date 2026-04-20", 1),
    ):
        assert main(["notices", *words.split()]) == code
    assert "Did you mean `ann`?" in capsys.readouterr().err
    assert RECORD.read_text().splitlines() == [
        *("# Notices that were sent. headroom_format: 1", "Ask Kim first", "sent,user,ticket"),
        *("2026-03-19,ann,T-1", "2026-04-20,bob,"),
    ]
    assert RECORD.stat().st_mode & 0o777 == 0o660
    main(["notices", "list"])
    assert capsys.readouterr().out == "2026-03-19  ann\n2026-04-20  bob\n"


def test_a_real_name_and_its_pseudonym_are_one_user():
    Path("pseudonyms.key").write_bytes(KEY)
    configure(name := pseudonym(KEY, "user", "ann"), pseudonymise=True)
    assert main(["notices", "mark", "ann", name]) == 0
    assert read_record(RECORD, "UTC").rows["user"].tolist() == ["ann"]
    assert main(["notices", "unmark", name]) == 0
    assert read_record(RECORD, "UTC").rows.empty


def test_writers_at_one_time_lose_nothing_and_names_stay_text():
    configure()
    names = ["=1+1", 'a,"b"', "007", "ann", "bob", "zoë"]
    with ThreadPoolExecutor(len(names)) as pool:
        assert not any(pool.map(lambda name: main(["notices", "mark", name]), names))
    assert sorted(read_record(RECORD, "UTC").rows["user"]) == sorted(names)
    assert ",'=1+1" in RECORD.read_text()
