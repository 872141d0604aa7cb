"""What a researcher meets first: `init` on a CSV, a target after a flag, and skipped analyses."""

from pathlib import Path

import pandas as pd
import pytest
import yaml
from snakemake.cli import parse_args

from headroom import api
from headroom.api import InputError
from headroom.cli import main
from headroom.diagnose.roofline.stage import of_campaign
from headroom.io.files import read_yaml
from headroom.io.paths import HARDWARE
from headroom.present.skipped import why_no_class, why_no_roofline
from headroom.runner.targets import reclaim_targets
from headroom.settings.diagnosis import Diagnosis
from headroom.settings.machine import Machine


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("words", "files", "targets"),
    [
        ("--configfile a.yaml paper", "a.yaml", "paper"),
        ("all --configfile a b.yml site.conf verify", "a b.yml site.conf", "all verify"),
        (
            "--configfile a b.json results/c/tasks/t/model.json",
            "a b.json",
            "results/c/tasks/t/model.json",
        ),
        ("--config mirror=m memory_scale=2 paper --configfile a.yaml", "a.yaml", "paper"),
        ("--configfile a.yaml", "a.yaml", ""),
    ],
)
def test_a_target_may_follow_the_config(words, files, targets):
    Path("site.conf").touch()
    _, given = parse_args(words.split())
    reclaim_targets(given)
    assert (list(map(str, given.configfile)), list(given.targets)) == (
        files.split(),
        targets.split(),
    )
    assert all("=" in word for word in given.config or ())


def init(text):
    Path("runs.csv").write_text(text)
    assert main(["init", "."]) == 0
    return yaml.safe_load(Path("headroom.yaml").read_text())["datasets"][0]


@pytest.mark.parametrize(
    ("header", "columns", "axes"),
    [
        (
            "Benchmark,NP,Wall time (ms)",
            {"application": "Benchmark", "ranks": "NP"}
            | {"runtime_s": {"name": "Wall time (ms)", "unit": "ms"}},
            ["ranks"],
        ),
        ("application,nodes,time", {"runtime_s": {"name": "time", "unit": "s"}}, ["nodes"]),
        ("application,gpus,runtime_s", None, ["gpus"]),
    ],
)
def test_init_proposes_columns_axes_and_a_task(header, columns, axes, capsys):
    entry = init(f"{header}\na,1,8\na,2,5\nb,1,9\nb,2,6\n")
    assert (entry["runs"][0].get("columns"), entry["axes"]) == (columns, axes)
    assert entry["tasks"][0]["reference"] == {axes[0]: "min"}
    assert main(["check"]) == 0
    assert f"{axes[0]}: 1, 2" in capsys.readouterr().out


def test_init_leaves_open_what_the_names_do_not_tell(capsys):
    entry = init("Was;Knoten;cpu_time;Dauer\nx;1;2;3,5\n")
    assert entry["runs"][0]["columns"] == dict.fromkeys(["application", "runtime_s"], "YOUR_COLUMN")
    assert "Was, Knoten, cpu_time, Dauer" in Path("headroom.yaml").read_text()
    assert main(["check"]) == 1
    assert "your_column" in capsys.readouterr().err.lower()


def runs(**nodes):
    rows = [(name, n, 10 / n) for name, counts in nodes.items() for n in counts]
    return pd.DataFrame(rows, columns=["application", "nodes", "runtime_s"])


@pytest.mark.parametrize(
    ("table", "settings", "reason"),
    [
        (runs(a=[1, 2]), {}, "holding one application out"),
        (runs(a=[1, 2], b=[1, 2]).assign(family="f"), {}, "of one `family`"),
        (runs(a=[1], b=[1]), {}, "every row is a reference run"),
        (runs(a=[1, 2], b=[1, 2]), {"test": {"nodes": 1}}, "every row with .* is a reference run"),
        (runs(a=[1, 2], b=[1, 2]), {"where": {"nodes": 3}}, "no row has"),
        (runs(a=[1, 2], b=[2, 4], c=[4]), {}, r"dropped: has no reference row \(3\)"),
    ],
)
def test_a_task_that_cannot_run_gives_its_own_reason(table, settings, reason):
    with pytest.raises(InputError, match=reason):
        api.evaluate(table, reference={"nodes": 1}, axes=["nodes"], **settings)


@pytest.mark.parametrize(
    ("rates", "reason", "asks_for_counters"),
    [
        ({}, "no sound flop count", True),
        ({"flops_per_s": 1e9}, "no sound count of memory traffic", True),
        ({"flops_per_s": 1e18, "bytes_per_s": 1e18}, "far above its roof", False),
    ],
)
def test_a_missing_roofline_and_classifier_give_the_audits_reason(rates, reason, asks_for_counters):
    table = runs(a=[1, 2]).assign(family="a", machine="m", cores=4, **rates)
    machines = {"m": Machine(cores=4, clock_mhz=2000, flops_per_cycle=16, bandwidth_gb_per_s=50)}
    events = read_yaml(HARDWARE / "events.yaml")
    audit = of_campaign(table, ["nodes"], machines, events, Diagnosis()).audit
    for words in (why_no_roofline(audit), why_no_class(audit)):
        assert reason in words and "2 rows" in words and "memory domain" not in words
        assert ("MEM_DP" in words) == asks_for_counters
