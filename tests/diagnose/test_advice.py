from types import SimpleNamespace

import pandas as pd
import pytest
from support import fleet, job, read_csv, series

from headroom.cli import main
from headroom.diagnose.advice import run_findings
from headroom.diagnose.advice.job_findings import advise_jobs
from headroom.diagnose.advice.table import advise
from headroom.diagnose.roofline import stage
from headroom.diagnose.roofline.peaks import gpu_peaks
from headroom.fleet.jobs import final_columns
from headroom.fleet.rgu import GpuTable
from headroom.io.csv import write_csv
from headroom.io.errors import InputError
from headroom.io.files import read_yaml
from headroom.io.paths import HARDWARE
from headroom.io.tables import conformed
from headroom.schema.tables.roofline import ADVICE
from headroom.settings.diagnosis import Diagnosis
from headroom.settings.machine import Machine

EVENTS = read_yaml(HARDWARE / "events.yaml")
PEAKS = gpu_peaks(read_yaml(HARDWARE / "gpu-peaks.yaml"), {})
GPUS, GB = GpuTable(read_yaml(HARDWARE / "gpus.yaml"), {}), 2**30
HEALTHY = {"gpu_util": 0.9, "sm_active": 0.8, "sm_occupancy": 0.4, "gpu_mem_util": 0.6}
SMALL = HEALTHY | {"sm_active": 0.2, "gpu_mem_util": 0.1}
IDLE = dict.fromkeys(HEALTHY, 0)
# Each job's GPUs, and what its record has beside an hour on A100s.
JOBS = {
    "healthy": ([HEALTHY] * 2, {"timelimit_s": 7200}),
    "idle": ([IDLE] * 2, {}),
    "one-idle": ([HEALTHY] * 3 + [IDLE], {}),
    "one-works": ([HEALTHY] + [IDLE] * 3, {}),
    "tail": ([{name: [value] * 15 + [0] * 45 for name, value in HEALTHY.items()}] * 2, {}),
    "thin": ([HEALTHY | {"sm_occupancy": 0.05}], {}),
    "tensor": ([HEALTHY | {"sm_occupancy": 0.1, "tensor_active": 0.7}], {}),
    "starved": ([HEALTHY | {"gpu_util": 0.14}], {}),
    "small": ([SMALL], {}),
    "small-pair": ([SMALL] * 2, {}),
    "glimpsed": ([{"gpu_util": [0.0] * 5 + [None] * 55}], {}),
    "slice": ([{"gr_engine_active": 0}], {"gpu_model": "a100-1g.5gb", "end": 1800}),
    "killed": ([SMALL], {"state": "OUT_OF_MEMORY"}),
    "memory-glimpsed": ([SMALL | {"gpu_mem_util": [0.01] + [None] * 59}], {}),
    "unmeasured": ([{"power_w": 50}], {"name": "\x1b[2J\nforged"}),
    "memory": ([HEALTHY], {"memory_requested_bytes": 100 * GB, "memory_peak_bytes": 10 * GB}),
    "failed": ([HEALTHY], {"state": "FAILED", "timelimit_s": 86400}),
    "time": ([HEALTHY], {"timelimit_s": 86400}),
    "serial": ([], {"cpus": 32, "total_cpu_s": 3500}),
}


@pytest.fixture(scope="module")
def jobs(tmp_path_factory):
    same = {"end": 3600, "gpu_model": "a100-40gb", "state": "COMPLETED"}
    records = [
        job(name, node_list=name, gpus=len(gpus), **same | more)
        for name, (gpus, more) in JOBS.items()
    ]
    samples = [
        series(name, i, step=60, sm_clock_mhz=[1400] * 60, **gpu)
        for name, (gpus, _) in JOBS.items()
        for i, gpu in enumerate(gpus)
    ]
    return fleet(tmp_path_factory.mktemp("advice"), records, samples).jobs


def advised(jobs, **settings):
    diagnosis = Diagnosis.parse({"advice": settings}, "")
    return conformed(advise_jobs(jobs, PEAKS, lambda name: GPUS.worth(name).rgu, diagnosis), ADVICE)


def test_each_fault_gets_its_finding_and_hours_and_nothing_else_gets_any(jobs):
    table = advised(jobs)
    assert table[["job_id", "finding", "saveable_hours", "unit"]].round(3).values.tolist() == [
        ["one-works", "one_gpu_working", 3, "gpu_hours"],
        ["idle", "idle_gpus", 2, "gpu_hours"],
        ["tail", "idle_tail", 1.5, "gpu_hours"],
        ["one-idle", "idle_gpus", 1, "gpu_hours"],
        ["starved", "starved_gpu", 0.8, "gpu_hours"],
        ["small", "smaller_gpu", 0.725, "gpu_hours"],
        ["thin", "low_occupancy", 0.667, "gpu_hours"],
        ["slice", "idle_gpus", 0.5, "gpu_hours"],
        ["serial", "idle_cores", 31, "core_hours"],
        ["memory", "too_much_memory", 85, "memory_gb_hours"],
        ["time", "too_much_time", 22.5, "requested_hours"],
    ]
    assert table["rank"].tolist() == list(range(1, 12))
    evidence = table.set_index("job_id")["evidence"]
    assert "last 45 min of 60 min (75%)" in evidence["tail"]
    assert "fits a100-2g.10gb" in evidence["small"]
    assert not table["evidence"].str.contains("nan").any()


def test_a_site_changes_thresholds_wording_and_what_it_offers(jobs):
    words = {"title": "{x} wartet", "action": "=Ruf an", "max_utilisation": 0.95}
    table = advised(
        jobs, starved_gpu=words, idle_gpus={"enabled": False}, smaller_gpu={"options": ["a10"]}
    )
    starved = table[table["finding"] == "starved_gpu"]
    assert "healthy" in set(starved["job_id"])
    assert set(starved["title"] + starved["action"]) == {"{x} wartet=Ruf an"}
    assert "idle_gpus" not in set(table["finding"])
    assert set(table[table["finding"] == "smaller_gpu"]["job_id"]) == {"small", "small-pair"}
    with pytest.raises(InputError, match="a11 has no ceilings"):
        advised(jobs, smaller_gpu={"options": ["a11"]})


def test_a_job_table_with_means_is_enough(tmp_path):
    records = [
        job(name, end=3600, gpus=2, gpu_util_mean=mean)
        for name, mean in (("a", 0), ("b", 0.2), ("c", 0.9))
    ]
    table = advised(fleet(tmp_path, records).jobs)
    assert table[["job_id", "finding"]].values.tolist() == [
        ["a", "idle_gpus"],
        ["b", "starved_gpu"],
    ]
    assert table["evidence"].str.startswith("Its mean utilisation").all()
    assert "cannot rule them out" in table["evidence"][1]


def test_an_unknown_tail_is_named_and_unmeasured_gpus_save_nothing(tmp_path):
    load = [0.9] * 12 + [0] * 43
    samples = [series("n1", i, step=60, gpu_util=load, gpu_mem_util=0.05) for i in range(2)]
    record = job("1", end=3600, gpus=4, gpu_model="a100-40gb", state="COMPLETED")
    jobs = fleet(tmp_path, [record], [table.assign(job_id="1") for table in samples]).jobs
    assert advised(jobs).empty  # Two of four GPUs for 55 minutes cover under half.
    settings = Diagnosis.parse({"min_coverage": 0.4}, "")
    (only,) = advise_jobs(jobs, PEAKS, lambda name: GPUS.worth(name).rgu, settings).itertuples()
    assert "an idle end would give that too" in only.evidence
    assert only.saveable_hours == pytest.approx(2 * (1 - 0.9 * 12 / 55 / 0.7))


def test_runs_that_the_bandwidth_limits_or_that_are_scalar():
    rows = pd.DataFrame(
        [
            ("stream", 4, 100, 3e9, 36e9, 0),
            ("stream", 8, 95, 3e9, 38e9, 0),
            ("stream", 9, 95, 3e9, 38e9, 1),  # Under half its roof only for a ninth core's domain.
            ("dense", 4, 100, 100e9, 1e9, 0),
            ("dense", 8, 98, 102e9, 1e9, 0),  # Scales badly, but not for want of bandwidth.
            ("scalar", 8, 900, 20e9, 1e9, 1),
        ],
        columns=["application", "cores", "runtime_s", "flops_per_s", "bytes_per_s", "scalar"],
    )
    flops = rows["flops_per_s"] * rows["runtime_s"]
    rows = rows.assign(machine="m", family=rows["application"], flops=flops, instructions=2 * flops)
    rows["scalar_flops"] = flops * rows.pop("scalar")
    machine = {"cores": 16, "memory_domains": 2, "peak_gflop_per_s": 512, "bandwidth_gb_per_s": 80}
    settings = Diagnosis.parse({}, "")
    roofline = stage.of_campaign(rows, ["cores"], {"m": Machine(**machine)}, EVENTS, settings).table
    prepared = run_findings.prepared(rows, roofline, ["cores"], EVENTS)
    table = advise(prepared, run_findings.RULES, settings.advice)
    assert table[["row", "finding", "saveable_hours"]].round(3).values.tolist() == [
        ["scalar/m/cores=8", "unvectorised", 0.5],
        ["stream/m/cores=8", "too_many_cores", 0.1],
    ]
    unlisted = stage.of_campaign(rows, ["cores"], {}, EVENTS, settings).table
    prepared = run_findings.prepared(rows, unlisted, ["cores"], EVENTS)
    table = advise(prepared, run_findings.RULES, settings.advice)
    assert "too_many_cores" not in set(table["finding"])


@pytest.fixture
def ask(jobs, tmp_path, capsys):
    write_csv(final_columns(jobs), tmp_path / "results/site/tables/jobs.csv")
    write_csv(advised(jobs), tmp_path / "results/site/tables/advice.csv")

    def run(name):
        code = main(["job", name, "--directory", str(tmp_path)])
        return SimpleNamespace(code=code, text="".join(capsys.readouterr()))

    return run


def test_the_command_prints_a_job(ask):
    text = ask("tail").text
    assert "1. Idle GPUs at the end: could save up to 1.50 GPU-hours" in text
    assert "Memory efficiency   unknown" in text
    assert ask("healthy").text.endswith("No advice.\n")
    text = ask("unmeasured").text
    assert "they were not judged" in text
    assert "\\x1b[2J" in text and "\nforged" not in text


def test_the_command_names_the_nearest_job(ask):
    answer = ask("tale")
    assert answer.code == 1
    assert "has no job tale" in answer.text and "Did you mean tail" in answer.text


@pytest.mark.workflow
def test_on_the_samples_planted_faults_are_found_and_healthy_jobs_get_no_advice(bundled, capsys):
    results = bundled / "results"
    truth = read_csv(results / "sample-fleet/raw/truth.csv").set_index("job_id")
    advice = read_csv(results / "sample-fleet/tables/advice.csv")
    found = advice.groupby("finding")["job_id"].agg(set)
    faults = {"idle": "idle_gpus", "lopsided": "one_gpu_working", "idle tail": "idle_tail"}
    for fault, finding in faults.items():
        assert found[finding] == set(truth.index[truth["fault"] == fault])
    wasteful = truth["application"].isin(["tinykernels", "dataloader", "inference"])
    healthy = truth.index[~wasteful & ~truth["fault"].isin(faults)]
    assert len(healthy) > 100
    assert not advice["job_id"].isin(healthy).any()
    assert set(truth["application"][list(found["low_occupancy"])]) == {"tinykernels"}
    found_on_gpus = found["low_occupancy"]

    found = read_csv(results / "sample-campaign/tables/advice.csv").groupby("finding")[
        "application"
    ]
    assert found.agg(set).to_dict() == {
        "too_many_cores": {"triad", "lattice"},
        "unvectorised": {"particles", "raytrace"},
    }
    assert main(["job", min(found_on_gpus), "--directory", str(bundled)]) == 0
    text = capsys.readouterr().out
    assert all(words in text for words in ("Synthetic data", "of its roof", "chance of being"))
