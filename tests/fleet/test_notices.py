import pandas as pd
import pytest
from support import MIDNIGHT, fleet, job

from headroom.fleet import notices, sensitivity
from headroom.ingest.pseudonyms import pseudonymise
from headroom.present.notice import draft, file_name

HOUR, DAY, WEEK = 3600, 86400, 7 * 86400


def weekly(user, means, first=0, hours=10, **more):
    """One job in each week that has a mean."""
    return [
        job(f"{user}{week}", week * WEEK, week * WEEK + hours * HOUR, user=user, gpu_model="a100")
        | {"sm_occupancy_mean": mean, **more}
        for week, mean in enumerate(means, first)
        if mean is not None
    ]


def covered(jobs):
    """With a job without GPUs on each day of their weeks, which makes those whole."""
    weeks = {(row["start"] - MIDNIGHT) // WEEK for row in jobs if "start" in row}
    days = [7 * week + day for week in weeks for day in range(7)]
    return jobs + [job(f"c{day}", day * DAY, day * DAY + HOUR, "cpu", 0) for day in days]


def table(tmp_path, jobs, **settings):
    result = fleet(tmp_path, covered(jobs), notices=settings)
    waste, rules = result.settings.waste, result.settings.notices
    return notices.notice_table(result.jobs, waste, rules, "UTC"), result


def test_who_is_due_and_why_others_are_not(tmp_path):
    jobs = [
        *weekly("low", [0.1, 0.1]),
        *weekly("recovered", [0.1, 0.2, 0.1]),
        *weekly("paused", [0.1, None, 0.1]),
        *weekly("border", [0.15, 0.15]),
        *weekly("brief", [0.1, 0.1], hours=2),
        *weekly("staff", [0.1, 0.1]),
        *weekly("large", [0.1, 0.1], gpu_mem_util_max=0.9),
        *weekly("squatter", [0, 0], gpu_mem_util_max=0.9),
        *weekly("newyear", [0.1, 0.1], first=43),
    ]
    found, _ = table(tmp_path, jobs, min_gpu_hours=5, exclude={"user": ["staff"]})
    assert found.set_index("user")["status"].to_dict() == {
        **dict.fromkeys(["low", "squatter", "newyear"], "due"),
        **{"brief": "too few hours", "staff": "excluded", "large": "needs the memory"},
    }
    assert found.set_index("user").loc["newyear", ["previous_week", "week"]].tolist() == [
        "2026-W53",
        "2027-W01",
    ]


def test_only_the_latest_pair_is_due_and_a_good_week_ends_it(tmp_path):
    jobs = [
        *weekly("mended", [0.05, 0.05, 0.4, 0.4]),
        *weekly("relapsed", [0.05, 0.05, 0.15, 0.05]),
        *weekly("worse", [0.4, 0.4, 0.05, 0.05]),
        *weekly("always", [0.05] * 4),
        *weekly("away", [0.05] * 2),
    ]
    found, result = table(tmp_path, jobs)
    assert found.groupby("user")["status"].agg(list).to_dict() == {
        **{"mended": ["lapsed"], "relapsed": ["lapsed"], "worse": ["due"], "away": ["due"]},
        "always": ["superseded", "superseded", "due"],
    }
    flags = sensitivity.flagged_users(result.jobs, result.settings.waste, "UTC")
    flagged = flags.query("threshold == 0.15 and two_weeks")["user"]
    assert set(flagged) == {"worse", "always", "away"}


def test_a_partial_week_neither_makes_a_notice_nor_ends_one(tmp_path):
    whole = covered(weekly("late", [0.4, 0.05]) + weekly("low", [0.05, 0.05]))
    result = fleet(tmp_path, whole + weekly("late", [0.05], 2) + weekly("low", [0.9], 2))
    waste, rules = result.settings.waste, result.settings.notices
    found = notices.notice_table(result.jobs, waste, rules, "UTC")
    assert found[["user", "week", "status"]].to_numpy().tolist() == [["low", "2026-W11", "due"]]
    flags = sensitivity.flagged_users(result.jobs, waste, "UTC")
    assert flags.query("threshold == 0.15 and two_weeks")["user"].tolist() == ["low"]


def test_a_users_mean_is_weighted_by_allocation(tmp_path):
    small = [
        row | {"job_id": f"s{i}", "gpu_model": "t4"} for i, row in enumerate(weekly("u", [0.5] * 2))
    ]
    found, _ = table(tmp_path, weekly("u", [0.01] * 2) + small)
    assert found["mean"].item() == pytest.approx((4 * 0.01 + 1.32 * 0.5) / 5.32)


def test_a_draft_lists_the_worst_jobs_and_an_array_once(tmp_path):
    array = [row | {"job_id": f"77_{i}"} for i, row in enumerate(weekly("u", [0.05] * 2) * 2)]
    jobs = weekly("u", [0.0, 0.3], name="one\nTo: everyone") + array
    found, result = table(tmp_path, jobs)
    notice = next(found.itertuples())
    worst = notices.worst_jobs(result.jobs, found, result.settings.waste, "UTC")["u"]
    assert worst[["job", "tasks"]].to_numpy().tolist() == [["77", 4], ["u0", 1]]
    assert worst["critical_rgu_hours"].tolist() == pytest.approx([16, 6])
    text = draft(notice, worst, 5, synthetic=False)
    assert all(words in text for words in ("DRAFT", "77 (4 tasks)", "SM occupancy"))
    assert text.count("\nTo:") == 1


def test_each_user_has_their_own_weeks_and_unit_for_the_worst_jobs(tmp_path):
    def two_jobs(user, first, model):
        """The second falls shorter of the threshold, on a card that is worth less."""
        large, small = weekly(user, [0.1, 0.07], first)
        return [large | {"gpu_model": "l40s"}, small | {"gpu_model": model}]

    jobs = two_jobs("a", 0, "a100") + two_jobs("b", 1, "unheard-of") + weekly("b", [0.2])
    jobs += weekly("a", [0.0], first=-2)
    found, result = table(tmp_path, jobs)
    worst = notices.worst_jobs(result.jobs, found, result.settings.waste, "UTC")
    listed = {user: own["job"].tolist() for user, own in worst.items()}
    assert listed == {"a": ["a0", "a1"], "b": ["b2", "b1"]}


def test_a_draft_never_rounds_a_mean_up_to_the_threshold_or_that_down(tmp_path):
    result = fleet(tmp_path, covered(weekly("u", [0.123, 0.12497])), waste={"threshold": 0.125})
    waste, rules = result.settings.waste, result.settings.notices
    found = notices.notice_table(result.jobs, waste, rules, "UTC")
    notice = next(found.itertuples())
    text = draft(
        notice,
        notices.worst_jobs(result.jobs, found, waste, "UTC")[notice.user],
        5,
        True,
    )
    assert "Synthetic data" in text
    assert all(f" {share}% " in " ".join(text.split()) for share in (12.3, 12.497, 12.5))


def test_a_users_name_cannot_choose_where_a_draft_goes():
    assert file_name("../a/b") == "%2E.%2Fa%2Fb.txt"


def test_the_flagged_users_move_with_the_metric_and_the_threshold(tmp_path):
    jobs = weekly("tiny", [0.06] * 2, gpu_util_mean=0.9) + weekly(
        "idle", [0.01], gpu_util_mean=0.02
    )
    result = fleet(tmp_path, covered(jobs + weekly("good", [0.35] * 2, gpu_util_mean=0.9)))
    waste = result.settings.waste
    flags = sensitivity.flagged_users(result.jobs, waste, "UTC")
    summary = sensitivity.summary(flags, result.jobs, waste).set_index(
        ["metric", "threshold", "rule"]
    )
    moved = summary[["users_flagged", "added", "cleared", "jaccard", "share_of_jobs"]]
    assert moved.loc["gpu_util", 0.15, "overall"].tolist() == [1, 0, 1, 0.5, 0.2]
    assert moved.loc["sm_occupancy", 0.4, "two_weeks"].tolist() == [2, 1, 0, 0.5, 0.8]


def test_pseudonyms_follow_the_key_and_reach_applications_that_are_names():
    jobs = pd.DataFrame({"user": ["ann", "ann", None], "account": "lab", "name": "run"})
    jobs = jobs.assign(application=["ann", "run", "lammps"], family=lambda t: t["application"])
    one, again, other = (pseudonymise(jobs, key) for key in (b"a", b"a", b"b"))
    assert one.equals(again)
    assert one["user"][0] == one["user"][1] == one["family"][0] != other["user"][0]
    assert (pd.isna(one["user"][2]), one["application"][2]) == (True, "lammps")
    assert not one.isin(["ann", "lab", "run"]).any(axis=None)


def test_leaving_jobs_out_never_accuses_a_user_who_is_over_the_threshold(tmp_path):
    large = weekly("u", [0.6] * 2, gpus=8, gpu_mem_util_max=0.95)
    small = [row | {"job_id": f"s{i}"} for i, row in enumerate(weekly("u", [0.05] * 2))]
    assert table(tmp_path, large + small)[0].empty
    wasteful = [row | {"sm_occupancy_mean": 0.1} for row in large]
    found, _ = table(tmp_path, wasteful + small)
    assert found[["status", "mean", "gpu_hours_left_out"]].iloc[0].tolist() == ["due", 0.05, 160]


def test_jobs_without_times_have_an_overall_mean_and_no_weeks(tmp_path):
    jobs = [{"job_id": 1, "user": "u", "gpus": 1, "elapsed_s": 60, "sm_occupancy_mean": 0.1}]
    found, result = table(tmp_path, jobs)
    flags = sensitivity.flagged_users(result.jobs, result.settings.waste, "UTC")
    assert (len(found), flags["overall"].any(), flags["two_weeks"].any()) == (0, True, False)
