import numpy as np
import pytest
from support import counted, read_csv, snakemake

from headroom.campaign.events import with_common_names
from headroom.ingest.runs import read_campaign
from headroom.ingest.sources import Reading
from headroom.io.errors import InputError
from headroom.io.files import read_yaml
from headroom.io.paths import HARDWARE
from headroom.settings.source import Source

EVENTS = read_yaml(HARDWARE / "events.yaml")
WRAPPED = "CORE_TO_L2_CACHEABLE_REQUEST_ACCESS_STATUS:LS_RD_BLK_C"
HEAD = """CrayPat/X:  Version 23.12.0
Number of PEs (MPI ranks):  1,024
Numbers of Threads per PE:      2
Execution start time:  Mon Mar  2 10:00:00 2026
System name and speed:  nid1  2.250 GHz (nominal)
"""
PROFILE = """Table 1:  Profile by Function Group and Function

  Time% |     Time | Calls | Group
        |          |       |  Function=[MAX10]

 100.0% | 8.000000 |  30.0 | Total
|-----------------------------------
|  75.0% | 6.000000 |  20.0 | USER
||----------------------------------
||  50.0% | 4.000000 |  10.0 | operator|
3|        |          |       |  solve.cpp
||  25.0% | 2.000000 |  10.0 | =start
|===================================
"""
COUNTERS = f"""Table 2:  Profile by Function Group and Function
{"=" * 60}
  Total
{"-" * 60}
  Time                                  8.000000 secs
  PAPI_TOT_INS          0.125G/sec  1,000,000.500 instr
  REQUESTS:
    ONE:TWO:
    THREE             375.000 /sec          3,000 ops
  MIPS                 17,390.30M/sec
{"=" * 60}
  USER / operator|
{"-" * 60}
  PAPI_TOT_INS          0.125G/sec        500,000 instr
{"=" * 60}
Table 3:
  Program energy and power usage (from Cray PM) (limited entries shown)

 PM_ENERGY | Power:node | Node Id=[mmm]
 :NODE (J) |        (W) |  PE.Thread=HIDE
    16,000 |  2,000.000 | Total
|-----------------------------------------
|    2,100 |    262.500 | nid.4
========================  Additional details  ========================
Program invocation:
  /work/solve+pat -n 3
Exit Status:  0 for 1,024 PEs
"""
REPORT = HEAD + PROFILE + COUNTERS


def campaign(path):
    reading = Reading()
    runs, functions, _ = read_campaign([Source(path=str(path))], None, reading)
    return with_common_names(runs, EVENTS), functions, reading.audit_table()


@pytest.fixture
def report(tmp_path):
    def write(text):
        (tmp_path / "report").write_text(text)
        return campaign(tmp_path / "report")

    return write


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        (
            "vasp-20.09",
            {"runtime_s": 35076.929353, WRAPPED: 568235232969, "L2_PREFETCH_HIT_L2": 469197286703}
            | {"energy_j": 22286822, "cores": 128, "application": "vasp_ncl"},
        ),
        (
            "gromacs-6.4.6",
            {"CPU_CLK_UNHALTED:THREAD_P": 4886184949132, "L1D:REPLACEMENT": 82553662008}
            | {"runtime_s": 1667.487146, "energy_j": 509644, "cycles": 24 * 4886184949132},
        ),
        (
            "camp-unroll4-21.02",
            {"runtime_s": 2.106109, "PAPI_L2_DCM": 28224321, "PAPI_FP_OPS": 33909204},
        ),
        ("camp-unroll1-21.02", {"PAPI_L2_DCM": 9772364, "threads": 16}),
    ],
)
def test_real_reports(shared, name, expected):
    (row,) = campaign(shared / f"samples/craypat/{name}.txt")[0].to_dict("records")
    assert {key: row[key] for key in expected} == expected


def test_totals_agree_with_the_reports_own_aggregates(shared):
    def row(name):
        return campaign(shared / f"samples/craypat/{name}.txt")[0].iloc[0]

    assert row("gromacs-6.4.6")["flops_per_s"] == pytest.approx(400499.90e6, rel=1e-3)
    assert row("camp-unroll4-21.02")["bytes"] == pytest.approx(297.52e9, rel=2e-3)
    by_numa_node = [886966, 896277, 879400, 891033, 858539, 874835, 879318, 879902]
    assert row("vasp-20.09")["bytes"] == pytest.approx(sum(by_numa_node) * 1e9, rel=1e-3)


def test_a_requested_event_that_is_missing_is_unknown(shared):
    runs, _, audit = campaign(shared / "samples/craypat/camp-unroll1-21.02.txt")
    assert np.isnan(runs["PAPI_FP_OPS"][0])
    assert "flops" not in runs
    assert counted(audit, "PAPI_FP_OPS was requested") == counted(audit, "was requested") == 1


def test_real_functions(shared):
    traced = campaign(shared / "samples/craypat/camp-unroll4-21.02.txt")[1].set_index("function")
    names = ["group", "time_s", "calls", "PAPI_L2_DCM"]
    assert traced.loc["main.LOOP@li.78", names].tolist() == ["USER", 1.033882, 5, 25112344]
    assert traced["share"].sum() == pytest.approx(0.995)
    sampled = campaign(shared / "samples/craypat/vasp-20.09.txt")[1]
    names = ["group", "function", "samples"]
    assert (len(sampled), *sampled.loc[0, names]) == (13, "MPI", "MPI_ALLREDUCE", 1344287.7)


def test_counts_are_means_over_threads_and_energy_is_not(report):
    runs, functions, audit = report(REPORT)
    expected = {"application": "solve", "cores": 2048, "runtime_s": 8, "energy_j": 16000}
    expected |= {"instructions": 2048 * 1000000.5, "REQUESTS:ONE:TWO:THREE": 3000}
    assert runs.loc[0, list(expected)].to_dict() == expected
    assert "MIPS" not in runs
    assert functions["function"].tolist() == ["operator|", "=start"]
    assert counted(audit, "main thread") == 1


def test_totals_are_unknown_if_the_threads_are(report):
    runs, _, audit = report(REPORT.replace("PE:      2", "PE:  2 threads on 1 PE"))
    assert "instructions" not in runs
    assert (runs["energy_j"][0], counted(audit, "common counts are unknown")) == (16000, 1)


def test_a_short_report_and_the_full_one_are_one_run(report):
    lite = HEAD + "Avg Process Time:  8.25 secs\nProgram invocation:  ./solve -n 3\n"
    assert report(lite)[0]["runtime_s"].tolist() == [8.25]
    assert report(lite + REPORT)[0]["runtime_s"].tolist() == [8]
    assert len(report(REPORT + REPORT.replace("10:00:00", "11:00:00"))[0]) == 2


def test_failed_and_cut_reports_are_not_read(report):
    _, _, audit = report(REPORT + REPORT.replace("Status:  0", "Status:  134"))
    assert (counted(audit, "exit code 134"), counted(audit, "executions")) == (1, 1)
    with pytest.raises(InputError, match=r"report line 2.*cut short"):
        report(HEAD)


@pytest.mark.workflow
def test_functions_are_a_table_of_their_own(tmp_path):
    (tmp_path / "report.txt").write_text(REPORT)
    config = {"datasets": [{"name": "c", "kind": "campaign", "runs": [{"path": "report.txt"}]}]}
    snakemake(tmp_path, "results/c/tables/functions.csv", config=config)
    path = tmp_path / "results/c/tables/functions.csv"
    first = read_csv(path).iloc[0][["application", "function", "share", "instructions"]]
    assert first.tolist() == ["solve", "operator|", 0.5, 2048 * 500000]
    assert ",'=start," in path.read_text()


def test_power_is_over_the_time_for_which_energy_was_counted(shared):
    runs, _, _ = campaign(shared / "samples/craypat/camp-unroll1-21.02.txt")
    assert runs.loc[0, ["runtime_s", "energy_j", "power_w"]].tolist() == [2.662965, 851, 284.204]


def test_energy_in_a_block(report):
    block = f"""Table 2:  Program Energy and Power Usage from Cray PM
{"=" * 59}
  Total
{"-" * 59}
  PM Energy Node  1,500 W    12,600 J
  PM Energy Cpu     500 W     4,200 J
{"=" * 59}
Program invocation:  ./solve
"""
    runs, _, _ = report(HEAD + PROFILE + block)
    assert runs.loc[0, ["energy_j", "power_w"]].tolist() == [12600, 1500]


def test_the_largest_nodes_energy_is_not_the_runs(report):
    runs, _, audit = report(REPORT.replace("2,000.000 | Total", "2,000.000 | Max of PE values"))
    assert ("energy_j" in runs, counted(audit, "one node's energy")) == (False, 1)
