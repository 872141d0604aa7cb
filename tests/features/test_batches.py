"""A day's results do not depend on how its samples are divided."""

import json
import weakref
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import fleet, job, series

from headroom.features import batches
from headroom.features import series as layout
from headroom.features.day import compute_day, store_day
from headroom.io.days import read_day
from headroom.io.errors import InputError
from headroom.io.part_file import PartFile
from headroom.runner import resources
from headroom.settings.fleet import Features

DAY = 86400


def untidy_fleet(folder, seed):
    """Jobs on scattered nodes over midnight, with gaps, repeats, phases and two intervals."""
    rng, jobs, fast, slow = np.random.default_rng(seed), [], [], []
    nodes = [f"n{number}" for number in rng.permutation(9)]
    for number, held in enumerate((nodes[:1], nodes[1:3], nodes[3:4], nodes[4:])):
        start, size = DAY - int(rng.integers(100, 900)), int(rng.integers(20, 150))
        jobs.append(job(number + 1, start, start + 10 * size, ",".join(held), 2 * len(held)))
        working = np.repeat(rng.random(size) < 0.6, 8)[:size]
        for node in held:
            for gpu in range(2):
                names = ("gpu_util", "sm_active", "power_w", "gpu_mem_used_mib", "gpu_mem_free_mib")
                values = {name: rng.random(size).round(2) * working for name in names}
                values["sm_active"][: rng.integers(1, 5)] = np.nan
                values["gpu_util"][rng.random(size) < 0.05 * (number % 2)] = np.nan
                values["energy_j"] = rng.random(size).cumsum() * gpu
                rows = series(node, gpu, start + int(rng.integers(0, 9)), **values)
                fast += [rows, rows.sample(2, random_state=rng).assign(power_w=7)]
                late = {name: rng.random(size // 3) for name in ("dram_active", "power_w")}
                slow.append(series(node, gpu, start + 5, 30, **late))
    for name, frames in {"fast": fast, "slow": slow}.items():
        pd.concat(frames).to_csv(folder / f"{name}.csv", index=False)
    return fleet(folder, jobs, [{"path": str(folder / f"{n}.csv")} for n in ("fast", "slow")])


@pytest.mark.parametrize("seed", range(2))
def test_small_batches_blocks_and_pieces_change_nothing(tmp_path, monkeypatch, seed):
    plan = list(untidy_fleet(tmp_path, seed).plans.values())[-1]
    whole = compute_day(plan)
    assert whole.imbalance["spatial_window"].notna().any()
    assert whole.summary["longest_idle_s"].max() > 0
    monkeypatch.setattr(batches, "PIECE_ROWS", 50)
    monkeypatch.setattr(batches, "BATCH_BYTES", 60_000)
    monkeypatch.setattr(layout, "BLOCK_VALUES", 1000)
    for ours, expected in zip(compute_day(plan), whole, strict=True):
        columns = ours.columns.drop("example", errors="ignore")
        pd.testing.assert_frame_equal(ours[columns], expected[columns], rtol=1e-12, atol=0)


def test_windows_start_at_the_metrics_own_first_sample(tmp_path):
    late = [np.nan] * 3
    rows = [
        series(gpu=0, power_w=[9] * 15, gpu_util=late + [1] * 6 + [0] * 6),
        series(gpu=1, power_w=[9] * 15, gpu_util=late + [0] * 6 + [1] * 6),
    ]
    assert fleet(tmp_path, [job("1", gpus=2)], rows).imbalance["spatial_window"].item() == 0.5


def test_of_an_earlier_day_only_the_nodes_of_its_jobs_are_read(tmp_path, monkeypatch):
    nodes = [f"n{number}" for number in range(5)]
    jobs = [job(n, DAY - 500, DAY + 100 * (n == "n2"), n) for n in nodes]
    rows = [series(n, start=DAY - 500, gpu_util=[0.5] * (60 if n == "n2" else 50)) for n in nodes]
    plan = list(fleet(tmp_path, jobs, rows).plans.values())[-1]
    seen, read = set(), PartFile.numbers

    def noting(file, name, rows):
        seen.update((len(file), row) for row in np.arange(len(file))[rows].tolist())
        return read(file, name, rows)

    monkeypatch.setattr(PartFile, "numbers", noting)
    assert compute_day(plan).features["gpu_util__length"].tolist() == [60]
    assert seen == {(250, row) for row in range(100, 150)} | {(10, row) for row in range(10)}


def test_a_batch_holds_neighbouring_nodes_within_its_budget(monkeypatch):
    monkeypatch.setattr(batches, "BATCH_BYTES", 250 * (8 * 24 + batches.LABEL_BYTES))
    devices = pd.DataFrame({"node": list("daebc"), "gpu": "0", "samples": 125})
    found = [set(batch["node"]) for batch in batches.divide(devices, 24)]
    assert found == [{"a", "b"}, {"c", "d"}, {"e"}]


def test_a_day_is_stored_as_computed_and_a_damaged_part_is_named(tmp_path):
    rows = [series(gpu_util=[0.5, 0.5], power_w=[1, np.nan])]
    [plan] = fleet(tmp_path, [job("1")], rows).plans.values()
    store_day(plan, tmp_path / "day")
    for name, table in compute_day(plan)._asdict().items():
        pd.testing.assert_frame_equal(read_day(tmp_path / "day", name).to_pandas(), table)
    assert read_day(tmp_path / "day", "features")["power_w__mean_abs_change"].null_count
    [part] = Path(plan["parts"][0]["folder"]).glob("*/*.arrow")
    part.write_bytes(part.read_bytes()[:-50])
    with pytest.raises(InputError, match=part.name):
        compute_day(plan)


def test_a_larger_day_asks_for_more_time_and_for_memory_up_to_a_bound(tmp_path):
    def needs(parts):
        part = {"source": "s", "rows": 1_000_000, "columns": 27}
        plan = {"parts": [part] * parts, "attempts": [{"gpus": 4}, {"gpus": None}] * 1000}
        (tmp_path / "day.json").write_text(json.dumps(plan))
        size = resources.size(tmp_path / "day.json")
        return resources.megabytes(size), resources.minutes(size, Features())

    memory, minutes = zip(*map(needs, (1, 60, 600)), strict=True)
    assert memory[0] < memory[1] == memory[2] < 2000
    assert minutes[0] < minutes[1] < minutes[2]


def test_a_batch_is_let_go_before_the_next_is_read(tmp_path, monkeypatch):
    rows = [series(gpu=gpu, gpu_util=[0.5] * 60) for gpu in range(4)]
    (plan,), made = fleet(tmp_path, [job("1", gpus=4)], rows).plans.values(), []

    def watched(*shape, dtype=float):
        values = np.empty(shape, dtype)
        if values.ndim == 2:
            assert all(earlier() is None for earlier in made)
            made.append(weakref.ref(values))
        return values

    monkeypatch.setattr(batches, "BATCH_BYTES", 5000)
    monkeypatch.setattr(batches, "pooled", watched)
    compute_day(plan)
    assert len(made) == 4


def test_the_audits_example_is_from_the_first_file_whatever_the_digests(tmp_path):
    for number in range(6):
        rows = series(gpu=number, gpu_util=[number / 10] * 3)
        rows.to_csv(tmp_path / f"gpu{number}.csv", index=False)
    audit = fleet(tmp_path, [job("1", gpus=6)], [{"path": str(tmp_path / "gpu*.csv")}]).audit
    assert "gpu0.csv, n1 GPU 0 at" in audit.set_index("reason").loc["samples", "example"]
