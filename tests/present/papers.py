"""Small folders of results with planted effects, and nothing fitted."""

import numpy as np
import pandas as pd

from headroom.io.csv import write_csv
from headroom.io.files import write_json
from headroom.learn.scores import accuracy, comparisons
from headroom.present.report.results import Results
from headroom.schema.tables import tables_of
from headroom.settings.config import dataset_settings

CORES = (1, 2, 4, 8)
ODD = "a_b 5% & {c} #$ ~^ <i>\\x [é] 字"
# How far each method is off. The rungs differ by chance alone.
SPREADS = {
    ("constant", "full"): 0.5,
    ("ridge", "axes"): 0.2,
    ("ridge", ODD): 0.2,
    ("ridge", "full"): 0.2,
    ("rule_of_thumb", "full"): 0.4,
    ("selected", "full"): 0.05,
}


def _written(folder, entry, tables):
    dataset = dataset_settings(entry, "")
    folder = folder / dataset.name
    about = {"dataset": dataset.name, "synthetic": dataset.synthetic}
    write_json(about | {"config": dataset.model_dump()}, folder / "provenance.json")
    write_json({"axes": ["cores"]}, folder / "work/axes.json")
    for table in tables_of(dataset.kind):
        rows = pd.DataFrame(tables.get(table.name, []))
        rows = rows.reindex(columns=[*dict.fromkeys([*table.names, *rows])])
        write_csv(rows, folder / f"tables/{table.name}.csv", dataset.synthetic)
    return Results(folder)


def campaign(folder, name, applications=10, role=None, spreads=SPREADS, synthetic=False, seed=0):
    """With the task `up_1`, and `left-out`, which was skipped."""
    rng = np.random.default_rng(seed)
    names = [f"app_{number}" for number in range(applications)]
    runs = pd.MultiIndex.from_product([names, CORES], names=["application", "cores"])
    runs = runs.to_frame(index=False).assign(machine="m", runtime_s=lambda r: 100 / r["cores"])
    scored = runs[runs["cores"] > 1]
    scored = scored.assign(task="up_1", group=scored["application"], actual=scored["runtime_s"])
    scored["row"] = scored["application"] + "/m/cores=" + scored["cores"].astype(str)
    predictions = pd.concat(
        scored.assign(model=model, rung=rung, error=1 + spread * rng.uniform(0.9, 1.1, len(scored)))
        for (model, rung), spread in spreads.items()
    ).assign(predicted=lambda rows: rows["actual"] * rows["error"])
    full = predictions[predictions["rung"] == "full"]
    task = {"task": "up_1", "status": "done", "target": "runtime_s", "model": "ridge"}
    task |= {"is_share": False, "circular": False, "simulated": False, "rows": len(scored)}
    task |= {"applications": applications, "title": ODD, "role": role, "margin": 0.001}
    point = {"task": "up_1", "model": "ridge", "median_error_factor": 1.2, "low": 1.1, "high": 1.3}
    method = {"task": "up_1", "model": "ridge", "rung": "full"}
    tables = {
        "runs": runs,
        "configurations": runs,
        "predictions": predictions,
        "prediction_intervals": full.assign(low=full["predicted"] / 2, high=full["predicted"] * 2),
        "intervals": [method | {"level": 0.9, "error_factor": 2, "coverage_far": 0.875}],
        "new_machine": [point | {"choice": "chosen", "benchmarks": 5}],
        "accuracy": accuracy(predictions, False),
        "comparisons": comparisons(predictions, "ridge", 0),
        "tasks": [task, {"task": "left-out", "status": "skipped", "note": "it lacks a_counter"}],
        "learning_curve": [point | {"axis": a, "level": 1} for a in ("density", "coverage")],
        "precision": [method | {"statistic": "median", "value": 1.2049, "digits": 1}],
        "claims": [{"claim": "More applications help", "task": "up_1", "verdict": "inconclusive"}],
    }
    tasks = [{"name": "up_1", "target": "runtime_s", "reference": {"cores": 1}}]
    entry = {"name": name, "kind": "campaign", "runs": [{"path": "runs.csv"}], "tasks": tasks}
    return _written(folder, entry | {"synthetic": synthetic, "description": ODD}, tables)


def fleet(folder, name):
    """400 GPU-hours in two weeks. Of 300 that were measured, 60 could be given back."""
    weeks = pd.DataFrame(
        {
            "allocated_gpu_hours": [100, 300],
            "recoverable_gpu_hours": [None, 60],
            "recoverable_coverage": [0, 1],
            "used_gpu_hours": 0,
            "allocation_share": 0,
            "waste_metric": "sm_occupancy",
        }
    )
    tables = {
        "waste": pd.concat(weeks.assign(basis=basis) for basis in ("submit", "execution")),
        "jobs": {"job_id": ["1", "2"], "application": "ann"},
    }
    return _written(folder, {"name": name, "kind": "fleet", "timezone": "UTC", "tasks": []}, tables)
