"""`headroom job` and `headroom user`, on results and on a stand-in sacct with a real Prometheus."""

import csv
import io
import re
import shutil
import subprocess
import sys

import pandas as pd
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from servers import Sacct, gpu, mock, prometheus, record
from support import MIDNIGHT, fleet, job, series

from headroom.cli import main
from headroom.diagnose.advice.job_findings import advise_jobs
from headroom.diagnose.roofline.peaks import gpu_peaks
from headroom.fleet.jobs import final_columns
from headroom.fleet.ledger import Ledger
from headroom.ingest.pseudonyms import pseudonym
from headroom.io.csv import write_csv
from headroom.io.files import read_yaml, write_json
from headroom.io.paths import HARDWARE
from headroom.selfservice.results import Site, records_with
from headroom.selfservice.user import by_week

HOUR, WEEK, ZONE = 3600, 7 * 86400, "Europe/Berlin"
AWKWARD = '=a,"b"\n\x1b[2J'


def ran(job_id, start, levels, gpus=None, hours=1, cpu=0.9, **more):
    """A job's record and samples. Each of `levels` is a GPU's utilisation, or its whole series."""
    facts = {"user": "ann", "state": "COMPLETED", "cluster": "north", "cpus": 4, "name": "x"}
    facts |= {"total_cpu_s": cpu * 4 * hours * HOUR, "gpu_model": "a100-40gb"} | more
    own = job(job_id, start, start + hours * HOUR, f"n{job_id}", gpus or len(levels), **facts)
    values = [level if isinstance(level, list) else [level] * 12 * hours for level in levels]
    return own, [series(f"n{job_id}", n, start, 300, gpu_util=v) for n, v in enumerate(values)]


JOBS = [
    ran("1", 0, [0.9, 0.8]),
    ran("2", HOUR, [0.9, 0, 0, 0], hours=2),
    ran("3", 0, [], gpus=2),
    ran("4", 0, [[0.9] * 6]),
    ran("5", 0, [0.9], gpus=2),
    ran("6", 0, [0.9], state="FAILED"),
    ran("7", 0, [0.4], gpu_model="h100-sxm"),
    ran("8", 0, [[1] * 12 + [0] * 8 + [1] * 28], hours=4),
    ran("9", 0, []),
    ran("10", 0, [], cpu=0.3),
    ran("11", 0, [0.9], state="RUNNING"),
    ran("12_1", 0, [0.9] * 11, user=AWKWARD, name=AWKWARD),
    ran("12_2", 0, [0.9], user="bob", name="\n1,ann,"),
    # Half of it is on Sunday in Berlin, and half on Monday.
    ran("13", WEEK - 2 * HOUR, [0.8, 0], hours=2),
]


def build(folder, jobs=JOBS, **more):
    samples = [table for _, tables in jobs for table in tables]
    made = fleet(folder, [own for own, _ in jobs], samples, timezone=ZONE, **more)
    results, settings = folder / "results/site", made.settings
    peaks = gpu_peaks(read_yaml(HARDWARE / "gpu-peaks.yaml"), {})
    write_csv(final_columns(made.jobs), results / "tables/jobs.csv")
    advice = advise_jobs(made.jobs, peaks, lambda name: 4, settings.diagnosis)
    write_csv(advice, results / "tables/advice.csv")
    write_json({"config": settings.model_dump()}, results / "provenance.json")
    shutil.copy(folder / "features.parquet", results)
    return made


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("built")
    return folder, build(folder)


@pytest.fixture
def site(built, tmp_path):
    shutil.copytree(built[0] / "results", tmp_path / "results")
    return tmp_path


@pytest.fixture(autouse=True)
def sacct(tmp_path, monkeypatch):
    return Sacct(tmp_path / "bin", monkeypatch)


@pytest.fixture
def headroom(tmp_path, capsys):
    def run(*arguments, code=0):
        got, text = main([*arguments, "-d", str(tmp_path)]), "".join(capsys.readouterr())
        assert got == code, text
        return re.sub(" +", " ", text)

    return run


def configure(folder, url=None, **more):
    fetch = {"sacct": True} | ({"prometheus": url} if url else {})
    entry = {"name": "site", "kind": "fleet", "timezone": ZONE, "fetch": fetch} | more
    (folder / "headroom.yaml").write_text(yaml.safe_dump({"datasets": [entry]}))


@given(st.lists(st.lists(st.text('a1,"\n', max_size=4), min_size=2, max_size=2), max_size=8))
def test_the_search_keeps_whole_records_and_misses_none(rows):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([["x", "y"], *rows])
    for pattern, column in ((rb"\n1(?=,)", 0), (rb",1(?=\n)", 1)):
        header, *kept = csv.reader(
            io.StringIO(records_with(text.getvalue().encode(), pattern).decode())
        )
        assert header == ["x", "y"] and all(row in rows for row in kept)
        assert [row for row in kept if row[column] == "1"] == [r for r in rows if r[column] == "1"]


def test_a_job_has_local_times_a_line_for_each_gpu_and_its_recoverable_hours(site, headroom, sacct):
    text = headroom("job", "2")
    assert "for 2.0 h from 2026-03-02 02:00 CET to 2026-03-02 04:00 CET" in text
    assert "Recoverable 6.0 GPU-hours (6.0 on GPUs never used)" in text
    lines = ["0 utilisation 90%", *(f"{n} utilisation 0%: idle" for n in (1, 2, 3))]
    assert re.findall(r"n2 GPU (.*)", text) == lines
    assert "No samples of 1 more GPU" in headroom("job", "5")
    assert re.findall(r"n12_1 GPU (\d+)", headroom("job", "12")) == list(map(str, range(11)))
    assert sacct.calls == []


@pytest.mark.parametrize(
    ("job_id", "words"),
    [
        ("1", "This job was healthy: its GPUs were busy 85%"),
        ("9", "This job was healthy: its CPUs were busy 90%"),
        ("2", "1. "),
        ("3", "they were not judged"),
        ("4", "only a part of its GPU time was measured"),
        ("5", "only a part of its GPU time was measured"),
        ("6", "not known to have completed"),
        ("7", "its GPUs were busy only 40%"),
        ("8", "a GPU was idle for long"),
        ("10", "its CPUs were busy only 30%"),
        ("11", "it has not ended"),
    ],
)
def test_only_a_measured_busy_and_completed_job_is_called_healthy(site, headroom, job_id, words):
    text = headroom("job", job_id)
    assert words in text and ("healthy" in text) == ("healthy" in words)
    assert text.count("Job ") == 1


def test_a_site_without_gpus_is_told_of_none(tmp_path, headroom):
    build(tmp_path, [ran("1", 0, [], gpu_model=None)])
    text = headroom("job", "1") + headroom("user", "ann")
    assert "This job was healthy" in text and "GPU" not in text


def test_a_user_gets_recent_jobs_weeks_and_advice_and_nothing_of_others(
    site, headroom, monkeypatch
):
    monkeypatch.setenv("LOGNAME", "ann")
    text = headroom("user", "--jobs", "2")
    assert "User ann of site: 12 jobs" in text
    assert re.findall(r"(?m)^ (\d+ x .*)", text) == [
        "13 x 2026-03-08 23:00 COMPLETED 2.0 h 2 40% 2.0 90%",
        "2 x 2026-03-02 02:00 COMPLETED 2.0 h 4 22% 6.0 90%",
    ]
    assert "2026-W11 1 2.0 40% 1.0 4.0 90%" in text
    assert "in 2 jobs: could save up to 8.0 GPU-hours" in text and "headroom job 2\n" in text
    assert "12_" not in headroom("user", "--jobs", "99")
    text = headroom("user", AWKWARD)
    assert "12_1" in text and "\x1b" not in text
    assert "has no job of the user an." in headroom("user", "an", code=1)
    assert "Use one of north" in headroom("user", "ann", "--cluster", "south", code=1)


def test_a_users_weeks_equal_the_ledger(built):
    folder, made = built
    jobs = Site(folder, folder / "none").results[0].jobs("user", "ann")
    table = Ledger(made.jobs, made.settings.waste, ZONE).by_owner("user")
    theirs = table.query(
        "(user == 'ann') & (basis == 'execution') & (resolution == 'week')"
    ).set_index("period")
    theirs = theirs.rename(columns={"allocated_gpu_hours": "gpu_hours"})
    names = ["gpu_hours", "recoverable_gpu_hours", "recoverable_coverage", "gpu_util_mean"]
    pd.testing.assert_frame_equal(by_week(jobs, ZONE)[names], theirs[names], check_names=False)


@pytest.mark.parametrize("partial", [False, True])
def test_only_whole_weeks_are_compared(site, headroom, built, partial):
    made = built[1]
    table = Ledger(made.jobs, made.settings.waste, ZONE).by_owner("cluster")
    table["partial"] = (table["period"] == "2026-W11") & partial
    write_csv(table, site / "results/site/tables/waste_by_cluster.csv")
    text = headroom("user", "ann")
    assert ("2026-W11 (part)" in text, "to 40% in 2026-W11." in text) == (partial, not partial)


def test_pseudonymised_results_need_the_key_or_the_pseudonym(tmp_path, headroom):
    (key := tmp_path / "key").write_text("k" * 32)
    build(tmp_path, JOBS[:2], pseudonymise=True, pseudonym_key=str(key))
    name, text = pseudonym(b"k" * 32, "user", "ann"), headroom("user", "ann")
    assert f"User {name}" in text and not re.search(r"\bann\b", text)
    key.unlink()
    assert headroom("user", name) == text
    assert "Give the pseudonym" in headroom("user", "ann", code=1)


def test_an_answer_from_results_imports_no_slow_library(site):
    script = "import sys; from headroom.cli import main; main(['job', '2']); main(['user', 'ann'])"
    command = [sys.executable, "-c", f"{script}; print(*sys.modules)"]
    text = subprocess.check_output(command, cwd=site, text=True)
    assert "Top advice" in text
    assert not {"pydantic", "scipy", "snakemake", "matplotlib", "urllib3"} & {*text.split()}


@pytest.fixture(scope="module")
def real(with_prometheus, tmp_path_factory):
    """Job 77 holds two of gpu1's GPUs, and only the series' `instance` names that node."""
    times = range(MIDNIGHT - HOUR, MIDNIGHT + 2 * HOUR, 60)
    where = {"node": "localhost", "instance": "gpu1.example.org:9400"}
    found = [
        gpu(dict.fromkeys(times, level), number=number, hpc_job=owner, **where)
        for number, (owner, level) in enumerate([("77", 90), ("77", 0), ("78", 30), ("78", 30)])
    ]
    found += [gpu(dict.fromkeys(times, 70), "gpu10", n, instance="gpu10:9400") for n in range(2)]
    with prometheus(tmp_path_factory.mktemp("p"), found) as url:
        yield url


@pytest.mark.parametrize("state", ["RUNNING", "COMPLETED"])
def test_a_job_that_the_results_lack_comes_from_sacct_and_prometheus(
    site, headroom, sacct, real, state
):
    configure(site, real)
    sacct.has(record("77", MIDNIGHT, HOUR, state))
    text = headroom("job", "77", "--cluster", "north")
    assert "Job 77 as sacct has it now" in text and "from 2026-03-02 01:00 CET" in text
    assert re.findall(r"gpu1 GPU (.*)", text) == ["0 utilisation 90%", "1 utilisation 0%: idle"]
    assert "Recoverable 1.0 GPU-hours" in text and "healthy" not in text
    assert ("could save up to 1.00 GPU-hours" in text) == (state == "COMPLETED")
    assert "--clusters=north" in sacct.calls[0][0]


def test_without_results_a_node_is_the_jobs_only_if_it_held_all(tmp_path, headroom, sacct, real):
    configure(tmp_path, real, pseudonymise=True)
    sacct.has(record("79", MIDNIGHT, HOUR, NodeList="gpu10"))
    text = headroom("job", "79")
    assert "healthy: its GPUs were busy 70%" in text and not re.search(r"\bann\b", text)
    sacct.has(record("79", MIDNIGHT, HOUR, gpus=1, NodeList="gpu10"))
    text = headroom("job", "79")
    assert "no job label says" in text and "not judged" in text


def test_a_job_that_was_running_is_asked_for_again(site, headroom, sacct):
    sacct.has(record("11", MIDNIGHT, 5 * HOUR, "TIMEOUT"))
    assert "as it was last exported" in headroom("job", "11") and sacct.calls == []
    configure(site)
    assert "State TIMEOUT" in headroom("job", "11")
    sacct.has(stderr="sacct: error: down")
    assert re.search("(?s)State RUNNING.*last exported.*error: down", headroom("job", "11"))


def test_what_sacct_or_prometheus_cannot_give_is_said(site, headroom, sacct):
    assert "sacct does not know the job" in headroom("job", "77", code=1)
    sacct.has(record("77", MIDNIGHT, HOUR))
    assert "has no Prometheus" in headroom("job", "77")
    with mock() as server:
        configure(site, server.url)
        assert "has no samples of it" in headroom("job", "77")
        server.fault = lambda request: (403, "")
        text = headroom("job", "77")
    assert "refuses the login" in text and "not judged" in text and "State COMPLETED" in text
    sacct.has()
    assert "results/sight" in headroom("job", "77", "--dataset", "sight", code=1)
    assert "has no job 1,2" in headroom("job", "1,2", code=1) and sacct.calls == []


NORTH_AND_SOUTH = [
    {"into": f"exports/{c}", "sacct": True, "clusters": c} for c in ("north", "south")
]


def test_a_running_job_is_not_taken_for_another_clusters_with_its_id(tmp_path, headroom, sacct):
    build(tmp_path, [ran("5", 0, [], cluster="south", state="RUNNING"), ran("5", HOUR, [])])
    configure(tmp_path, fetch=NORTH_AND_SOUTH)
    theirs = record("5", MIDNIGHT, 60, "FAILED", gpus=0)
    sacct.has(theirs, record("5", MIDNIGHT, HOUR, "TIMEOUT", gpus=0, Cluster="south"))
    found = re.findall(r"(?s)on the cluster (\w+).*?State (\w+)", headroom("job", "5"))
    assert sorted(found) == [("north", "COMPLETED"), ("south", "TIMEOUT")]


def test_a_job_that_the_results_lack_is_shown_for_each_cluster(tmp_path, headroom, sacct):
    configure(tmp_path, fetch=NORTH_AND_SOUTH)
    sacct.has(*(record("5", MIDNIGHT, HOUR, gpus=0, Cluster=name) for name in ("north", "south")))
    assert re.findall(r"on the cluster (\w+)", headroom("job", "5")) == ["north", "south"]


def test_a_clusters_job_gets_its_own_servers_samples_and_its_sources_settings(
    tmp_path, headroom, sacct
):
    times = range(MIDNIGHT, MIDNIGHT + HOUR, 60)
    own = [gpu(dict.fromkeys(times, level), site=name) for name, level in (("a", 80), ("b", 10))]
    with mock([gpu(dict.fromkeys(times, 0), site="a")]) as here, mock(own) as south:
        fetch = [{"into": "exports/here", "sacct": True, "prometheus": here.url}]
        fetch += [NORTH_AND_SOUTH[1] | {"prometheus": south.url}]
        telemetry = [{"path": "exports/*/prometheus-*.tar.gz", "select": {"site": "a"}}]
        configure(tmp_path, fetch=fetch, telemetry=telemetry)
        sacct.has(record("5", MIDNIGHT, HOUR, gpus=1, Cluster="south"))
        assert "GPU utilisation 80%" in headroom("job", "5", "--cluster", "south")
    assert here.requests == []


def test_without_a_zone_a_users_weeks_are_the_ledgers(site, headroom, monkeypatch):
    monkeypatch.setenv("TZ", ZONE)
    write_json({"config": {}}, site / "results/site/provenance.json")
    text = headroom("user", "ann")
    assert "2026-03-08 23:00" in text and "2026-W10" in text and "2026-W11" not in text
