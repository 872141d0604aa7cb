"""Damaged copies of good files must be read, or refused with an `InputError`.

Every registered format gets the files that it can read. HEADROOM_FUZZ sets how many
copies each gets, and HEADROOM_FUZZ_SEED which ones.
"""

import json
import os
import random
import re

import pytest
from support import CASES, read
from test_clustercockpit import DATA, META
from test_sacct_json import JOB

from headroom.ingest.attempts import one_for_each_attempt
from headroom.io.audit import Audit
from headroom.io.errors import InputError
from headroom.io.paths import CONFIG
from headroom.preview.roles import FORMATS
from headroom.readers.archive import members
from headroom.readers.formats import detect
from headroom.schema.metrics import SHARES
from headroom.settings.config import load
from headroom.settings.file import read_config
from headroom.settings.source import Source

COPIES = int(os.environ.get("HEADROOM_FUZZ", "12"))
SEED = os.environ.get("HEADROOM_FUZZ_SEED", "0")
SEED_BYTES = 20_000
OWN_SEEDS = {
    "jobs.json": json.dumps({"meta": {}, "jobs": [JOB, JOB | {"job_id": 13}]}),
    "data.json": json.dumps(DATA),
    "meta.json": json.dumps(META),
    "jobs.csv": "job_id,start,end,node_list,gpus,gpu_util_mean\n"
    '1,2026-10-25 01:30,2026-10-25 02:30,"g[1,2]",8,0.5\n2,25.10.2026 04:00,,g3,1,\n',
    "runs.csv": "application;cores;runtime_s;misses\nlulesh;1;1234,5;7\nhpl;2;0,25;\n",
    "samples.csv": "time,node,gpu,gpu_util\n1772409600,n1,0,0.5\n1772409610,n1,0,0.7\n",
    "cachegrind.out": "cmd: ./solve 10\nevents: Ir Dr D1mr\nfl=a.c\nfn=main\n1 90 30 3\n"
    "summary: 90 30 3\n",
    "devices.csv": "job_id,node,gpu\n1,n1,0\n2,n1,1\n",
}
TOKENS = [
    *(b"", b"0", b"-1", b"1e999", b"nan", b"9" * 30, b"9" * 5000, b"0.0", b"1,5", b"null", b"true"),
    *(b"[]", b"{}", b'""', b'"x"', b'"', b"[", b"]", b"|", b",", b";", b"\t", b"\n", b"\r", b"\0"),
    *(b"\xff", "\u0663".encode(), "\u00b2".encode(), b'"\\ud800"', b"9999-12-31", b"x" * 300),
]
# These read only their own data set, whose digest is checked.
PUBLIC = {"spechpc", "gpu-dvfs", "codelets", "hecbench", "ecosched", "h100", "alibaba-genai"}
NAMES = {role: sorted(formats.all().keys() - PUBLIC) for role, formats in FORMATS.items()}
# What some formats need from the config.
SETTINGS = {
    "dmon": {"start": "2026-03-02T09:00:00Z", "interval_s": 1},
    **{name: {"set": {"application": "a"}} for name in NAMES["runs"] if name != "table"},
}


def damaged(data, rng):
    for _ in range(rng.randint(1, 3)):
        lines = data.splitlines(keepends=True) or [b""]
        words = list(re.finditer(rb'"[^"\n]*"|[\w.-]+|\[[^\[\]]*\]|\{[^{}]*\}|$', data))
        start, end = rng.choice(words[: rng.choice([30, len(words)])]).span()
        line, kind = rng.randrange(len(lines)), rng.randrange(10)
        if kind < 5:
            data = data[:start] + rng.choice(TOKENS) + data[end:]
        elif kind == 5:
            data = data[:start] + rng.choice(TOKENS) + data[start:]
        elif kind == 6:
            data = data[:start] + rng.choice(words)[0] + data[end:]
        elif kind == 7:
            data = data[: rng.randint(0, len(data))]
        else:
            lines[line] = b"" if kind == 8 else rng.choice(lines) + lines[line]
            data = b"".join(lines)
    return data


def survives(seeds, folder, label, use):
    """Fails with the path of each copy that raised anything else."""
    failures = []
    for number in range(COPIES):
        rng, seed = random.Random(f"{SEED}/{label}/{number}"), seeds[number % len(seeds)]
        path = folder / str(number) / seed.name
        path.parent.mkdir()
        data = seed.read_bytes()
        if seed.suffix != ".json" and len(data) > SEED_BYTES:
            data = data[: data.rindex(b"\n", 0, SEED_BYTES) + 1]
        path.write_bytes(damaged(data, rng))
        for beside in {"meta.json", "cluster.json"} - {seed.name}:
            if (seed.parent / beside).exists():
                (path.parent / beside).symlink_to(seed.parent / beside)
        try:
            use(path)
        except InputError:
            continue
        except Exception as error:
            failures.append(f"{path}: {error!r:.200}")
    assert not failures, "\n".join(failures)


@pytest.fixture(scope="module")
def candidates(shared, tmp_path_factory):
    own = tmp_path_factory.mktemp("seeds")
    for name, content in OWN_SEEDS.items():
        (own / name).write_text(content)
    files = [*own.iterdir(), *CASES.glob("*/*"), *shared.glob("samples/*/*")]
    files = [file for file in files if file.name not in ("expected.json", "config.yaml")]
    files = [file for file in files if file.is_file()]
    return sorted(files, key=lambda file: (file.parent != own, file.parts[-2:]))


def seeds_of(role, name, candidates, settings):
    def fits(file):
        for member in members(str(file), Audit(str(file))):
            told = detect(FORMATS[role], member, Source(path=str(file))).name
        # `table` and `log` are what is left when no other format fits.
        if name == "log":
            return file.parent.name in NAMES["runs"]
        if name == "table" and file.name not in OWN_SEEDS:
            return False
        try:
            return told == name and (name != "table" or len(read(role, file, **settings)[0]))
        except InputError:
            return False

    return list(filter(fits, candidates))


@pytest.mark.parametrize(
    ("role", "name"), [(role, name) for role, names in NAMES.items() for name in names]
)
def test_a_reader_reads_or_refuses(role, name, candidates, tmp_path):
    settings = {"format": name, "timezone": "Europe/Berlin"} | SETTINGS.get(name, {})
    seeds = seeds_of(role, name, candidates, settings)
    assert seeds, "Add a file of this format to OWN_SEEDS"

    def use(path):
        rows, _ = read(role, path, **settings, max_rejected_share=1)
        if role == "jobs":
            one_for_each_attempt(rows)
        if role == "telemetry":
            shares = rows.filter(SHARES)
            assert not ((shares < 0) | (shares > 1)).any(axis=None)
            assert rows[["time", "node", "gpu"]].notna().all(axis=None)

    survives(seeds, tmp_path, f"{role}/{name}", use)


@pytest.mark.parametrize(
    "text",
    [
        "JobID|State\n4.103947E+06|FAILED",
        "JobID,Partition,NodeList,Flags,JobName\n1," + "a," * 1900 + "x",
    ],
    ids=range(2),
)
def test_odd_records_are_rejected(tmp_path, text):
    (tmp_path / "a").write_text(text)
    with pytest.raises(InputError, match=r"1 of the 1 rows .* were rejected"):
        read("jobs", tmp_path / "a")


def test_a_list_in_place_of_a_time_is_unknown(tmp_path):
    (tmp_path / "a").write_text('[{"job_id": 1, "start": [2]}]')
    assert read("jobs", tmp_path / "a")[0]["start"].isna().item()


def test_half_a_character_in_json_is_replaced(tmp_path):
    (tmp_path / "a").write_text(r'[{"job_id": 1, "name": "\ud800 \ud83d\ude00"}]')
    assert read("jobs", tmp_path / "a")[0]["name"].item() == "\ufffd \U0001f600"


def test_the_config_is_read_or_refused(tmp_path):
    seeds = sorted((CONFIG / "datasets").glob("*.yaml"))
    survives(seeds, tmp_path, "config", lambda path: load({"datasets": [read_config(path)]}))
