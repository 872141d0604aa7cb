"""The monthly page's tables: hours by owner, and the largest savings."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import pandas as pd

from headroom.present.monthly.cells import DASH, Cell, change, share, short, wait
from headroom.present.monthly.month import Month
from headroom.present.monthly.summary import gpu_use, has_gpus
from headroom.present.wording import amount
from headroom.schema.rows import job_names
from headroom.schema.words import SAVED_UNITS

# Each table's heading, and its most rows. With more owners, the last row has the rest.
OWNERS = {
    "account": ("Account", 7),
    "partition": ("Partition", 5),
    "gpu_model": ("GPU model", 4),
    "cluster": ("Cluster", 3),
}
SAVINGS = 5
# Asking for less time saves no allocation.
SAVED = ("gpu_hours", "core_hours", "memory_gb_hours")


class Column(NamedTuple):
    group: str
    label: str
    cell: Callable[[pd.Series], Cell]


class Owners(NamedTuple):
    by: str
    heading: str
    rows: list[tuple[str, list[Cell]]]


class Saving(NamedTuple):
    title: str
    account: str
    jobs: int
    hours: str


def _hours(group: str, label: str, column: str) -> Column:
    return Column(group, label, lambda row: short(row, column))


def _held(month: Month, group: str, kind: str) -> Iterator[Column]:
    hours, capacity = f"{kind}_hours", f"{kind}_capacity_share"
    yield _hours(group, "Held", hours)
    if month.before:
        yield Column(group, "Change", lambda row: Cell(change(row[hours], row[f"earlier_{hours}"])))
    if any(month.rows(by)[capacity].notna().any() for by in OWNERS):
        yield Column(group, "Of capacity", lambda row: Cell(share(row[capacity])))


def columns(month: Month) -> list[Column]:
    total, found = month.total, []
    if has_gpus(total):
        label, used, *_ = gpu_use(total)
        found += [_hours("GPU-hours", "Recoverable", "recoverable_gpu_hours")]
        found += [*_held(month, "GPU-hours", "gpu"), _hours("GPU-hours", label, used)]
        found += [_hours("GPU-hours", "Failed", "failed_gpu_hours")]
    if total["core_hours"] > 0:
        found += _held(month, "Core-hours", "core")
        found += [_hours("Core-hours", s.title(), f"{s}_core_hours") for s in ("used", "failed")]
    if total["memory_gb_hours"] > 0:
        found += [_hours("Memory, GB-hours", "Held", "memory_gb_hours")]
        found += [_hours("Memory, GB-hours", "Peak", "used_memory_gb_hours")]
    if pd.notna(total["median_wait_s"]):
        found += [Column("Wait", "Median", lambda row: Cell(wait(row["median_wait_s"])))]
    return found


def _named(month: Month, by: str) -> pd.DataFrame:
    """The largest owners first, by their shares of the GPU-hours and of the core-hours."""
    held, rows = ["gpu_hours", "core_hours"], month.rows(by)
    rows = rows.assign(**{f"earlier_{name}": month.earlier(by, name) for name in held})
    rows = rows[(rows[held] > 0).any(axis=1)]
    size = (rows[held] / rows[held].sum()).sum(axis=1)
    rows = rows.loc[size.sort_values(ascending=False, kind="stable").index]
    unnamed = "(unknown)"
    if by == "gpu_model":
        unnamed = "(none or unknown)" if rows["gpu_hours"][rows["name"].isna()].sum() else "(none)"
    names = rows["name"].astype("str").fillna(unnamed)
    return rows.assign(
        name=names.mask(rows["partial"].eq(True) & month.is_whole, names + " (partial)")
    )


def owners(month: Month, shown: list[Column]) -> Iterator[Owners]:
    for by, (heading, most) in OWNERS.items():
        rows = _named(month, by)
        if month.rows(by)["name"].isna().all() or len(rows) < (2 if by == "cluster" else 1):
            continue
        lines = [row for _, row in rows.iterrows()]
        if len(lines) > most:
            rest = rows[most - 1 :].filter(regex="^(?!earlier_).*_hours$")
            summed = rest.sum(min_count=1).astype(object).reindex(rows.columns)
            summed["name"] = f"{len(rest):,} others"
            lines[most - 1 :] = [summed]
        yield Owners(by, heading, [(row["name"], [c.cell(row) for c in shown]) for row in lines])


def _saved(hours: float, unit: str) -> str:
    text = f"{amount(hours)} {SAVED_UNITS[unit]}"
    return text.replace("hours", "hour") if amount(hours) == "1" else text


def savings(advice: pd.DataFrame, jobs: pd.DataFrame) -> list[Saving]:
    """The advice for each account, by each job's `part` in the month. GPU-hours come first."""
    own = jobs[["account", "part"]].assign(row=job_names(jobs))
    found = advice[["row", "title", "unit", "saveable_hours"]].astype({"row": "str"})
    found = found[found["unit"].isin(SAVED)].merge(own.dropna(subset="part"), on="row")
    found["hours"] = found["saveable_hours"] * found["part"]
    found["order"], found["account"] = found["unit"].map(SAVED.index), found["account"].fillna(DASH)
    groups = found[found["hours"] > 0].groupby(["order", "title", "account"], as_index=False)
    table = groups.agg(hours=("hours", "sum"), jobs=("row", "size"), unit=("unit", "first"))
    return [
        Saving(row.title, row.account, row.jobs, _saved(row.hours, row.unit))
        for row in table.sort_values(["order", "hours"], ascending=[True, False])
        .head(SAVINGS)
        .itertuples()
    ]
