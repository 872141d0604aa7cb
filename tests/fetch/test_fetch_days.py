"""`headroom fetch`: against a real Prometheus, and against a mock and a stand-in for the faults."""

import base64
import gzip
import json
import shutil
import ssl
import subprocess
import sys
import threading
from datetime import date
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml
from servers import Sacct, at, gpu, mock, prometheus, record, stored, until
from support import ROOT, fleet, read

from headroom.cli import main
from headroom.fetch import prometheus as samples
from headroom.fetch import sacct as records
from headroom.fetch import server as client
from headroom.fetch import update
from headroom.ingest.attempts import one_for_each_attempt
from headroom.io.zone import local_zone
from headroom.settings.config import load
from headroom.settings.fetch import PASSWORD, TOKEN
from headroom.snapshot.provenance import provenance

MONDAY, HOUR, DAY = at("2025-03-03"), 3600, 86400
ONE_DAY = ("--from", "2025-03-03", "--to", "2025-03-03")
THREE_DAYS = ("--from", "2025-03-03", "--to", "2025-03-05")
SECRET = "s3cr3t-0f-the-site"
AWKWARD = ['a"} or {x="', "b\\", "c.*|d", "é f\ng"]
# In Berlin these have 23 and 25 hours.
SPRING, AUTUMN = at("2025-03-29T23:00"), at("2025-10-25T22:00")
# Every hour's border has a sample on it, and one a millisecond to either side.
TIMES = [
    round(start + hour * HOUR + offset, 3)
    for start in (SPRING, AUTUMN)
    for hour in range(-25, 51)
    for offset in (-0.001, 0, 0.001, 1800)
]


@pytest.fixture(autouse=True)
def site(tmp_path, monkeypatch):
    (tmp_path / "site").mkdir()
    monkeypatch.chdir(tmp_path / "site")
    monkeypatch.setenv("TZ", "UTC")
    for name in (TOKEN, PASSWORD):
        monkeypatch.setenv(name, "")
    for module in (client, records):
        monkeypatch.setattr(module, "BACKOFF_S", 0)


@pytest.fixture(autouse=True)
def sacct(tmp_path, monkeypatch):
    return Sacct(tmp_path / "bin", monkeypatch)


@pytest.fixture
def headroom(capsys):
    def run(*arguments, code=0):
        got, text = main(arguments), "".join(capsys.readouterr())
        assert got == code, text
        return text

    return run


@pytest.fixture
def server():
    with mock([gpu(dict.fromkeys(range(MONDAY, MONDAY + 5 * DAY, 1800), 50))]) as state:
        yield state


@pytest.fixture
def now(monkeypatch):
    return lambda text: monkeypatch.setattr(update, "time", SimpleNamespace(time=lambda: at(text)))


@pytest.fixture(scope="module")
def real(with_prometheus, tmp_path_factory):
    """It refuses a query of more than 20 samples."""
    found = [gpu(dict.fromkeys(TIMES, 50), number=n, cluster="north") for n in range(2)]
    found += [gpu(dict.fromkeys(range(MONDAY, MONDAY + HOUR, 60), 1), cluster="dense")]
    found += [gpu({MONDAY: 1}, cluster=name) for name in (*AWKWARD, "cx", "d")]
    found += [gpu({SPRING: 1}, name="node_load1")]
    with prometheus(tmp_path_factory.mktemp("p"), found, "--query.max-samples=20") as url:
        yield url


def days(source="prometheus"):
    return [file.name.split(".")[0][-5:] for file in sorted(Path("exports").glob(f"{source}-*"))]


def times(day, folder="exports"):
    return sorted(time for _, time in stored(f"{folder}/prometheus-{day}.tar.gz"))


def is_kept_secret(said):
    files = [file for file in Path().rglob("*") if file.is_file()]
    texts = [(gzip.open if f.suffix == ".gz" else open)(f, "rb").read() for f in files]
    pair = base64.b64encode(f"ann:{SECRET}".encode())
    return not any(
        word in text for text in (said.encode(), *texts) for word in (SECRET.encode(), pair)
    )


@pytest.mark.parametrize(
    ("month", "first", "start", "hours"), [(3, 29, SPRING, 23), (10, 25, AUTUMN, 25)]
)
@pytest.mark.parametrize("is_real", [True, False])
def test_each_sample_is_in_its_own_day_once(headroom, request, is_real, month, first, start, hours):
    dates = [str(date(2025, month, first + number)) for number in range(3)]
    with mock([gpu(dict.fromkeys(TIMES, 50), number=n) for n in range(2)]) as server:
        url = request.getfixturevalue("real") if is_real else server.url
        flags = ["--from", dates[0], "--to", dates[2], "--timezone", "Europe/Berlin"]
        headroom("fetch", "--prometheus", url, *flags)
    borders = [start - DAY, start, start + hours * HOUR, start + hours * HOUR + DAY]
    for day, since, end in zip(dates, borders, borders[1:], strict=False):
        assert times(day) == sorted(2 * [time for time in TIMES if since <= time < end])
    assert len(read("telemetry", "exports")[0]) == 2 * 4 * (48 + hours)


def test_a_request_is_split_until_the_real_server_answers_it(headroom, real):
    headroom("fetch", "--prometheus", f"{real}/api/v1/", *ONE_DAY, "--label", "cluster=dense")
    assert times("2025-03-03") == list(range(MONDAY, MONDAY + HOUR, 60))


@pytest.mark.parametrize("values", [*([value] for value in AWKWARD), AWKWARD])
def test_a_labels_value_stays_text(headroom, real, values):
    headroom("fetch", "--prometheus", real, *ONE_DAY, *(f"--label=cluster={v}" for v in values))
    found = stored("exports/prometheus-2025-03-03.tar.gz")
    assert sorted(labels["cluster"] for labels, _ in found) == sorted(values)


def test_the_real_servers_error_is_quoted(headroom, real):
    said = headroom("fetch", "--prometheus", real, *THREE_DAYS, "--metrics", "(", code=1)
    assert said.count("missing closing )") == 1 and days() == []


def test_a_large_day_is_stored_as_several_replies(headroom, server, monkeypatch):
    monkeypatch.setattr(samples, "MAX_SAMPLES", 10)
    headroom("fetch", "--prometheus", server.url, *ONE_DAY)
    assert times("2025-03-03") == list(range(MONDAY, MONDAY + DAY, 1800))
    content = gzip.decompress(Path("exports/prometheus-2025-03-03.tar.gz").read_bytes())
    assert content.count(b"resultType") == 5
    assert len(read("telemetry", "exports")[0]) == 48


FAULTS = {
    "store down": lambda r: (200, r.reply | {"warnings": ["store down"]}),
    "isPartial": lambda r: (200, r.reply | {"isPartial": True}),
    "disk": lambda r: (422, r.reply | {"status": "error", "error": "disk"}),
    "odd": lambda r: (200, r.reply | {"status": "error", "error": "odd"}),
    "Bad gateway": lambda r: (502, "<h1>Bad gateway</h1>"),
    "only a part": lambda r: (200, json.dumps(r.reply)[:-9]),
    "broke off": lambda r: (200, json.dumps(r.reply)[:-9], {"Content-Length": 99999}),
    "no list of samples": lambda r: (200, {"status": "success", "data": {"result": None}}),
    "fewer series": lambda r: (422, {"status": "error", "error": "too many samples"}),
}


@pytest.mark.parametrize("words", FAULTS)
def test_a_fault_stores_nothing_of_its_day_and_the_next_fetch_mends_it(headroom, server, words):
    noon = MONDAY + DAY + 12 * HOUR
    server.fault = lambda r: FAULTS[words](r) if r.end - r.span < noon < r.end else None
    said = headroom("fetch", "--prometheus", server.url, *THREE_DAYS, code=1)
    assert "2025-03-04: not stored" in said and words in said
    assert days() == ["03-03", "03-05"] and not list(Path("exports").glob("*partial*"))
    server.fault, server.requests = lambda request: None, []
    headroom("fetch", "--to", "2025-03-05")
    assert len(server.requests) == 24 and len(times("2025-03-04")) == 48


@pytest.mark.parametrize("fault", ["Bad gateway", "broke off"])
def test_a_passing_fault_is_retried_after_ever_longer_waits(headroom, server, monkeypatch, fault):
    waits = []
    monkeypatch.setattr(client, "BACKOFF_S", 1)
    monkeypatch.setattr("urllib3.util.retry.time", SimpleNamespace(sleep=waits.append))
    server.fault = lambda request: FAULTS[fault](request) if len(server.requests) < 5 else None
    headroom("fetch", "--prometheus", server.url, *ONE_DAY)
    assert waits == [2, 4, 8] and len(times("2025-03-03")) == 48


def test_a_refusing_server_is_asked_once_and_sacct_is_still_fetched(headroom, server, sacct):
    sacct.has(record("1", MONDAY + 5, 60))
    server.fault = lambda request: (401, "no")
    said = headroom("fetch", "--sacct", "--prometheus", server.url, *THREE_DAYS, code=1)
    assert "refuses the login" in said and len(server.requests) == 1
    assert days("sacct") == ["03-03"]


def test_a_hanging_server_is_given_up_within_the_first_day(headroom, server, monkeypatch):
    monkeypatch.setattr(samples, "MIN_SPAN_S", 1800)
    fetch = {"prometheus": server.url, "timeout_s": 0.02}
    config = {"datasets": [{"name": "a", "kind": "fleet", "fetch": fetch}]}
    Path("headroom.yaml").write_text(yaml.safe_dump(config))
    released = threading.Event()
    server.fault = lambda request: released.wait(120) and None
    said = headroom("fetch", *THREE_DAYS, code=1)
    released.set()
    assert said.count("did not answer in time") == 1 and days() == []


def test_hours_without_samples_are_reported(headroom, server):
    said = headroom("fetch", "--prometheus", server.url, *ONE_DAY, "--timezone=Asia/Tokyo")
    assert "30 samples, but none in 9.0 h of the day" in said


def test_an_empty_day_is_reported_and_asked_again_only_for_a_reason(headroom, server):
    fetch = ("fetch", "--prometheus", server.url, "--to", "2025-03-03")
    assert "2025-03-02: empty" in headroom(*fetch, "--from", "2025-03-02")
    assert days() == ["03-03"]
    assert "no day is missing" in headroom(*fetch)
    assert "2025-03-02: empty" in headroom(*fetch, "--from", "2025-03-02")
    said = headroom(*fetch, "--label", "gpu=0")
    assert "2025-03-02: empty" in said and "fetched with other settings" in said


def test_only_whole_days_are_fetched_and_later_only_the_new_one(headroom, server, sacct, now):
    now("2025-03-05T00:05")
    said = headroom("fetch", "--prometheus", server.url, *THREE_DAYS)
    assert days() == ["03-03"] and "last whole day in UTC is 2025-03-03" in said
    now("2025-03-05T00:30")
    server.requests.clear()
    headroom("fetch")
    assert days() == ["03-03", "03-04"] and len(server.requests) == 24
    headroom("fetch", "--sacct", "--into", "other")
    assert (len(sacct.calls), sacct.starts[-1]) == (30, "2025-03-04T00:00:00")


def test_a_folder_keeps_its_time_zone(headroom, server, monkeypatch):
    monkeypatch.setenv("TZ", "America/New_York")
    headroom("fetch", "--prometheus", server.url, *ONE_DAY)
    monkeypatch.setenv("TZ", "Asia/Tokyo")
    headroom("fetch", "--to", "2025-03-04")
    assert times("2025-03-04")[0] == MONDAY + DAY + 5 * HOUR
    assert "zone America/New_York" in headroom("fetch", "--timezone", "UTC", code=1)


@pytest.mark.parametrize(
    ("setting", "zone"),
    [(":Europe/Oslo", "Europe/Oslo"), ("/x/zoneinfo/Asia/Tokyo", "Asia/Tokyo"), ("", "UTC")],
)
def test_the_machines_zone(monkeypatch, setting, zone):
    monkeypatch.setenv("TZ", setting)
    assert local_zone() == zone


@pytest.mark.parametrize("way", ["token", "token file", "password", "password file", "address"])
def test_a_secret_reaches_its_server_alone(headroom, server, sacct, monkeypatch, tmp_path, way):
    file = tmp_path / "secret"
    file.write_text(f"{SECRET}\r\n", "utf-8-sig")
    if way in ("token", "password"):
        monkeypatch.setenv(TOKEN if way == "token" else PASSWORD, SECRET)
    url = server.url.replace("//", f"//ann:{SECRET}@") if way == "address" else server.url
    flags = ["--user", "ann"] if "password" in way else []
    flags += [f"--{way.replace(' ', '-')}", str(file)] if "file" in way else []
    sacct.has(record("1", MONDAY + 5, 60))
    echo = {"status": "error", "error": ""}
    server.fault = lambda r: r.end > MONDAY + DAY and (422, echo | {"error": f"{r.login} {SECRET}"})
    said = headroom("fetch", "--sacct", "--prometheus", url, *THREE_DAYS, *flags, code=1)
    basic = base64.b64encode(f"ann:{SECRET}".encode()).decode()
    login = f"Bearer {SECRET}" if "token" in way else f"Basic {basic}"
    assert {request.login for request in server.requests} == {login}
    said += headroom("init", "exports")
    loaded = load(yaml.safe_load(Path("headroom.yaml").read_text())).datasets[0]
    assert "***" in said and is_kept_secret(f"{said} {provenance(loaded, [])} {sacct.calls}")


def test_a_login_follows_neither_a_redirect_nor_another_address(headroom, server, tmp_path):
    (tmp_path / "token").write_text(SECRET)
    with mock() as other:
        server.fault = lambda r: (307, "", {"Location": f"{other.url}/api/v1/query?t={SECRET}"})
        flags = (*ONE_DAY, "--token-file", str(tmp_path / "token"))
        said = headroom("fetch", "--prometheus", server.url, *flags, code=1)
        assert f'redirects to "{other.url}"' in said and other.requests == []
        headroom("fetch", "--prometheus", other.url, *ONE_DAY)
        assert {request.login for request in other.requests} == {None}
    assert is_kept_secret(said)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--prometheus", f"URL/?token={SECRET}"], "password or parameters"),
        (["--prometheus", f"URL?token={SECRET}@127.0.0.1"], "password or parameters"),
        (["--prometheus", f"http://{SECRET}@127.0.0.1"], "password or parameters"),
        (["--prometheus", f"ftp://ann:{SECRET}@127.0.0.1"], "not a server's address"),
        (["--prometheus", "URL", "--token", SECRET], "the token file: cannot be opened"),
        (["--prometheus", "URL", "--user", "ann"], "a user and no password"),
        (["--sacct", "--user", f"ann:{SECRET}"], "has a password in it"),
        (["--prometheus", "URL", "--label", "a b=c"], "not a label's name"),
        (["--prometheus", "URL", "--ca-bundle", __file__], "is no CA bundle"),
        (["--sacct", "--from", "2025-03-04", "--to", "2025-03-03"], "is after --to"),
        (["--sacct", "--timezone", "Europe/Berlim"], "not a time zone"),
        ([], "has no source"),
    ],
)
def test_a_mistake_is_named_before_anything_is_asked(headroom, server, sacct, flags, words):
    said = headroom("fetch", *(flag.replace("URL", server.url) for flag in flags), code=1)
    assert words in said and is_kept_secret(said) and server.requests == sacct.calls == []


def test_a_secret_that_is_malformed_or_in_the_config_is_not_repeated(headroom, server, monkeypatch):
    monkeypatch.setenv(TOKEN, f"{SECRET}\nX-Other: 1")
    said = headroom("fetch", "--prometheus", server.url, code=1)
    for entry in ({"prometheus": server.url.replace("//", f"//a:{SECRET}@")}, {"token": SECRET}):
        config = {"datasets": [{"name": "a", "kind": "fleet", "fetch": entry}]}
        Path("headroom.yaml").write_text(yaml.safe_dump(config))
        said += headroom("fetch", code=1)
    assert SECRET not in said and said.count("Headroom: ") == 3 and server.requests == []


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl")
def test_a_sites_own_authority_is_trusted_only_when_named(headroom, tmp_path):
    key, certificate = str(tmp_path / "key.pem"), str(tmp_path / "ca.pem")
    command = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=test"
    command += f" -addext subjectAltName=IP:127.0.0.1 -keyout {key} -out {certificate}"
    subprocess.run(command.split(), check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with mock([gpu({MONDAY: 1})], tls) as server:
        fetch = ("fetch", "--prometheus", server.url, *ONE_DAY)
        assert "--ca-bundle" in headroom(*fetch, code=1) and server.requests == []
        headroom(*fetch, "--ca-bundle", certificate)
    assert days() == ["03-03"]


def states():
    jobs = one_for_each_attempt(read("jobs", "exports")[0])[0]
    return sorted(jobs[["job_id", "state", "elapsed_s"]].to_numpy().tolist())


def test_a_running_job_is_brought_up_to_date_with_the_fewest_questions(headroom, sacct):
    short, start = record("1", MONDAY + 5, 60), MONDAY + HOUR
    sacct.has(short, record("2", start, 2 * DAY, "RUNNING"))
    assert "1 not ended" in headroom("fetch", "--sacct", "--from=2025-03-03", "--to=2025-03-04")
    sacct.has(short, record("2", start, 3 * DAY, "RUNNING"))
    headroom("fetch", "--to=2025-03-05")
    assert sacct.starts == ["2025-03-05T00:00:00"]
    assert states() == [["1", "COMPLETED", 60], ["2", "RUNNING", 3 * DAY]]
    sacct.has(short, record("2", start, 4 * DAY, "TIMEOUT"))
    headroom("fetch", "--to=2025-03-05")
    assert sacct.starts == ["2025-03-05T00:00:00"]
    assert states() == [["1", "COMPLETED", 60], ["2", "TIMEOUT", 4 * DAY]]
    sacct.has()
    assert "no day is missing" in headroom("fetch", "--to=2025-03-05") and sacct.calls == []


def test_an_end_that_is_recorded_late_is_found(headroom, sacct):
    sacct.has(record("2", MONDAY + HOUR, DAY, "RUNNING"))
    headroom("fetch", "--sacct", *ONE_DAY)
    sacct.has(record("2", MONDAY + HOUR, HOUR, "NODE_FAIL"), record("3", MONDAY + DAY + 5, 60))
    headroom("fetch", "--to=2025-03-04")
    assert states() == [["2", "NODE_FAIL", HOUR], ["3", "COMPLETED", 60]]


def test_a_later_attempt_does_not_speak_for_one_whose_end_is_recorded_late(headroom, sacct):
    sacct.has(record("2", MONDAY + HOUR, DAY, "RUNNING"))
    headroom("fetch", "--sacct", *ONE_DAY)
    sacct.has(
        record("2", MONDAY + HOUR, HOUR, "REQUEUED"), record("2", MONDAY + DAY + 2 * HOUR, 60)
    )
    headroom("fetch", "--to=2025-03-04")
    assert states() == [["2", "COMPLETED", 60], ["2", "REQUEUED", HOUR]]


def test_the_pages_config_keeps_two_clusters_with_one_nodes_name_apart(headroom, sacct, tmp_path):
    page = (ROOT / "docs/how-to/fetch.md").read_text()
    entry = yaml.safe_load(page.partition("```yaml")[2].partition("```")[0])
    sacct.has(*(record("1", MONDAY, HOUR, gpus=1, Cluster=name) for name in ("north", "south")))
    for name, level in (("north", 90), ("south", 0)):
        with mock([gpu(dict.fromkeys(range(MONDAY, MONDAY + HOUR, 60), level))]) as server:
            flags = ("--into", f"exports/{name}", "--cluster", name, "--prometheus", server.url)
            headroom("fetch", "--sacct", *flags, *ONE_DAY)
    jobs = fleet(tmp_path, **entry).jobs.set_index("cluster")
    assert jobs["recoverable_gpu_hours"].to_dict() == {"north": 0, "south": 1}


@pytest.mark.parametrize(
    ("stderr", "status", "calls"),
    [("sacct: error: no TRES", 0, 3), ("", 9, 3), ("sacct: error: Connection refused", 1, 5)],
)
def test_nothing_is_stored_when_sacct_complains(headroom, sacct, stderr, status, calls):
    sacct.has(record("1", MONDAY + 5, 60), stderr=stderr, status=status)
    said = headroom("fetch", "--sacct", *THREE_DAYS, code=1)
    assert (stderr or "status 9") in said and days("sacct") == [] and len(sacct.calls) == calls


def test_a_day_that_is_too_wide_for_slurm_is_asked_in_parts(headroom, sacct):
    sacct.has(
        record("1", MONDAY + 5, 20 * HOUR), record("2", MONDAY + 20 * HOUR, 9), widest=DAY / 2
    )
    headroom("fetch", "--sacct", *ONE_DAY, "--cluster", "north", "--cluster", "south")
    assert states() == [["1", "COMPLETED", 20 * HOUR], ["2", "COMPLETED", 9]]
    assert "--clusters=north,south" in sacct.calls[0][0]


def test_the_columns_are_those_of_the_recipe():
    assert f"\n{records.COLUMNS} \\\n" in (ROOT / "docs/how-to/export.md").read_text()


def test_init_records_all_that_a_plain_fetch_needs(headroom, server, sacct, now):
    now("2025-03-04T12:00")
    sacct.has(record("1", MONDAY + 5, DAY))
    headroom("fetch", "--sacct", "--from=2025-03-03", "--timezone=Europe/Berlin")
    headroom("fetch", "--prometheus", server.url, "--label", "gpu=0")
    headroom("init", ".")
    (entry,) = yaml.safe_load(Path("headroom.yaml").read_text())["datasets"]
    assert entry["timezone"] == "Europe/Berlin"
    paths = [source["path"] for source in (*entry["jobs"], *entry["telemetry"])]
    assert paths == ["exports/sacct-*.txt.gz", "exports/prometheus-*.tar.gz"]
    Path("exports/.fetch.json").unlink()
    now("2025-03-05T12:00")
    server.requests.clear()
    assert "does not read" not in headroom("fetch")
    assert days() == days("sacct") == ["03-03", "03-04"]
    assert len(server.requests) == 24 and 'gpu="0"' in server.requests[0].query
    assert "does not read" in headroom("fetch", "--sacct", *ONE_DAY, "--into", "elsewhere")


def test_a_second_fetch_waits_for_the_first_and_mends_what_its_kill_left(server):
    reached, released = threading.Event(), threading.Event()

    def hang(request):
        if request.end == MONDAY + DAY + 12 * HOUR and not reached.is_set():
            reached.set()
            released.wait(120)

    server.fault = hang
    command = [Path(sys.executable).with_name("headroom"), "fetch", "--prometheus", server.url]
    with subprocess.Popen([*command, *THREE_DAYS]) as first:
        until(reached.is_set)
        with subprocess.Popen([*command, *THREE_DAYS], stdout=subprocess.PIPE, text=True) as second:
            assert "Waiting for another fetch" in second.stdout.readline()
            assert days() == ["03-03"] and list(Path("exports").glob(".*partial*"))
            first.kill()
            released.set()
            assert "2 stored" in second.stdout.read()
    assert second.returncode == 0 and not list(Path("exports").glob(".*partial*"))
    whole = [time for day in days() for time in times(f"2025-{day}")]
    assert whole == list(range(MONDAY, MONDAY + 3 * DAY, 1800))
