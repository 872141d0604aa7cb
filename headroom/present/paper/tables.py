"""The paper's CSV tables: the data sets' own rows, side by side."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from headroom.present.paper.sources import Source, real_first
from headroom.present.rows import by_application, first_row, where
from headroom.schema.tables import all_tables
from headroom.settings.paper import PAPER_TABLES

Tables = dict[str, pd.DataFrame]
KEY = ["dataset", "task"]
LABELS = ["title", "role", "circular", "synthetic"]
STEP = [
    "baseline_model",
    "baseline_rung",
    "hodges_lehmann",
    "ci_low",
    "ci_high",
    "p_holm",
    "verdict",
]
RUNG_FAMILIES = ("rungs_vs_constant", "rungs_vs_rungs")
COUNTS = ("applications", "machines", "configurations", "runs", "jobs")
# Columns of waste.csv that are summed over its weeks.
SUMS = (
    *("recoverable_gpu_hours", "allocated_gpu_hours", "used_gpu_hours"),
    *("acceptable_idle_gpu_hours", "critical_waste_gpu_hours", "no_data_gpu_hours"),
    *("allocated_rgu_hours", "critical_waste_rgu_hours", "critical_waste_cost", "energy_kwh"),
)
# Its shares of the GPU-hours, which are averaged by GPU-hours.
COVERAGES = ("recoverable_coverage", "allocation_share", "energy_coverage")
# Rows of efficiency.csv. Each gives a column, and one for the share of the allocation behind it.
MEANS = ("gpu_util_mean", "sm_occupancy_mean", "cpu_efficiency", "memory_efficiency")


def gathered(sources: Iterable[Source], name: str) -> pd.DataFrame:
    """A table of each data set that has it, between the columns `dataset` and `synthetic`."""
    table = all_tables()[name]
    columns = ["dataset", *(column.name for column in table.columns), "synthetic"]
    frames = [
        rows.assign(dataset=source.name, synthetic=source.synthetic).reindex(columns=columns)
        for source in sources
        if source.kind in table.kinds and len(rows := source[name])
    ]
    return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame(columns=columns)


def _labelled(rows: pd.DataFrame, tasks: pd.DataFrame) -> pd.DataFrame:
    """Each row with what is said of its task."""
    text = dict.fromkeys(KEY, "str")
    labels = tasks[[*KEY, *(name for name in LABELS if name not in rows)]].astype(text)
    merged = rows.astype(text).merge(labels, "left", KEY, validate="many_to_one")
    return merged[[*(name for name in merged if name not in LABELS), *LABELS]]


def _counts(source: Source) -> dict[str, int]:
    if source.kind == "fleet":
        rows = source["jobs"]
        counts = {"jobs": len(rows)}
    else:
        rows = source["configurations"]
        counts = {"configurations": len(rows), "runs": len(source["runs"])}
        counts["machines"] = rows["machine"].nunique()
    return counts | {"applications": rows["application"].nunique()}


def _datasets(sources: Sequence[Source]) -> pd.DataFrame:
    rows = [
        {"dataset": source.name, "kind": source.kind}
        | dict.fromkeys(COUNTS, np.nan)
        | _counts(source)
        | {"tasks": len(where(source["tasks"], status="done"))}
        | {"description": source.settings.get("description"), "synthetic": source.synthetic}
        for source in sources
    ]
    return pd.DataFrame(rows)


def _ladder(tasks: pd.DataFrame, accuracy: pd.DataFrame, tests: pd.DataFrame) -> pd.DataFrame:
    """The constant, and then each rung with its test against the line before."""
    tests, rows = by_application(tests[tests["family"].isin(RUNG_FAMILIES)]), []
    for task in tasks.itertuples():
        own = where(accuracy, dataset=task.dataset, task=task.task)
        before: dict[str, str] = {}
        for model in dict.fromkeys(["constant", task.model]):
            for step in where(own, model=model).to_dict("records"):
                method = {name: step[name] for name in (*KEY, "model", "rung")}
                test = first_row(tests, **method, **before) if before else None
                rows.append(step | {name: getattr(test, name, np.nan) for name in STEP})
                before = {"baseline_model": model, "baseline_rung": step["rung"]}
    return pd.DataFrame(rows, columns=[*accuracy, *STEP])


def _fleet(sources: Sequence[Source]) -> pd.DataFrame:
    columns = ["dataset", *SUMS, *COVERAGES, "waste_metric"]
    columns += [name for mean in MEANS for name in (mean, f"{mean}_coverage")]
    rows = []
    for source in sources:
        if source.kind != "fleet":
            continue
        weeks = where(source["waste"], basis="submit").reindex(columns=columns)
        hours = weeks["allocated_gpu_hours"].astype(float)
        row = {"dataset": source.name, "synthetic": source.synthetic}
        row |= weeks[list(SUMS)].astype(float).sum(min_count=1).to_dict()
        if hours.sum() > 0:
            row |= {name: (weeks[name] * hours).sum() / hours.sum() for name in COVERAGES}
            row["waste_metric"] = weeks["waste_metric"].iloc[0]
        for mean in where(source["efficiency"], weighting="node_hours").itertuples():
            row |= {mean.quantity: mean.mean, f"{mean.quantity}_coverage": mean.allocation_share}
        rows.append(row)
    return pd.DataFrame(rows, columns=[*columns, "synthetic"])


def paper_tables(given: Iterable[Source]) -> Tables:
    """Each of PAPER_TABLES, and `precision`, which says how many digits text may quote."""
    sources = real_first(given)
    tasks = gathered(sources, "tasks")
    tasks["title"] = tasks["title"].astype(object).fillna(tasks["task"])
    tables = {
        name: _labelled(gathered(sources, own), tasks) for name, own in PAPER_TABLES.items() if own
    }
    return tables | {
        "datasets": _datasets(sources),
        "tasks": tasks,
        "ladder": _ladder(tasks, tables["accuracy"], tables["tests"]).pipe(_labelled, tasks),
        "fleet": _fleet(sources),
        "precision": gathered(sources, "precision"),
    }
