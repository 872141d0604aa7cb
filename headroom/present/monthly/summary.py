"""The top of the monthly page: its first sentences, its totals, and what qualifies them."""

from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from headroom.present.money import money, price
from headroom.present.monthly.cells import DASH, UNKNOWN, Cell, change, number, share, wait
from headroom.present.monthly.month import Month, month_name
from headroom.present.rows import where
from headroom.present.wording import METRIC_NAMES, amount, covered_days, listed, percent
from headroom.schema.metrics import COMPLETE
from headroom.schema.words import plural
from headroom.settings.dataset import Fleet

# The change of a measured total misleads if the measured share has moved by more than this.
SAME_COVERAGE = 0.05


class Tile(NamedTuple):
    label: str
    cell: Cell
    details: list[str]


def has_gpus(total: pd.Series) -> bool:
    return bool(total["gpu_hours"] > 0)


def gpu_use(total: pd.Series) -> tuple[str, str, str, str]:
    """The label, column, measured column and metric of use.

    Without the waste metric it is utilisation, under a label of its own.
    """
    if pd.isna(total["used_gpu_hours"]) and pd.notna(total["busy_gpu_hours"]):
        return "Busy", "busy_gpu_hours", "util_measured_gpu_hours", METRIC_NAMES["gpu_util"]
    return "Used", "used_gpu_hours", "measured_gpu_hours", METRIC_NAMES[total["waste_metric"]]


def _recoverable(total: pd.Series, fleet: Fleet) -> Iterator[str]:
    hours, held, covered = total[["recoverable_gpu_hours", "gpu_hours", "recoverable_coverage"]]
    if pd.isna(hours):
        yield f"Jobs held {amount(held)} GPU-hours. How many could be given back is unknown."
        yield "That needs each GPU's utilisation over time, such as DCGM_FI_DEV_GPU_UTIL."
        return
    if hours == 0:
        yield f"Jobs held {amount(held)} GPU-hours, and none is shown to be recoverable."
    else:
        least = "At least " if covered < COMPLETE else ""
        yield (
            f"{least}{amount(hours)} GPU-hours could be given back: {percent(hours / held, 1)} of "
            f"the {amount(held)} that jobs held."
        )
        parts = (
            f"Of these, {amount(total['never_used_gpu_hours'])} are on GPUs that were never used"
        )
        if pd.notna(stretches := total["idle_stretch_gpu_hours"]):
            minutes = plural(fleet.waste.min_idle_stretch_s / 60, "minute")
            parts += f", and {amount(stretches)} in idle stretches of {minutes} or more"
        yield f"{parts}. No program would have to run faster."
    if total["recoverable_cost"] > 0:
        currency = total["currency"] if pd.notna(total["currency"]) else ""
        yield (
            f"The time is worth {money(total['recoverable_cost'], currency)}, at "
            f"{price(fleet.waste.price_per_rgu_year, currency)} a year for a reference GPU unit "
            "(an A100 40 GB is 4)."
        )
        if (unpriced := total["recoverable_gpu_hours_without_rgu"]) > 0:
            yield f"That leaves out {amount(unpriced)} on models with no value in those units."
    if covered < COMPLETE:
        yield f"There may be more: the readings settle it for {percent(covered)} of the GPU-hours."


def opening(total: pd.Series, fleet: Fleet) -> list[str]:
    """The month's main finding, and the sentences that go with it."""
    if has_gpus(total):
        return list(_recoverable(total, fleet))
    held, measured, used = total[["core_hours", "measured_core_hours", "used_core_hours"]]
    if not held > 0:
        return ["No job is known to have held a GPU or a core."]
    if pd.isna(used):
        return [f"Jobs held {amount(held)} core-hours. Their use is unknown.", "Export TotalCPU."]
    unused = max(measured - used, 0)
    return [
        f"{amount(unused)} core-hours went unused: {percent(unused / measured, 1)} of the "
        f"{amount(measured)} that were measured.",
        "Slurm misses the CPU time of processes that start outside srun, so it can be less.",
    ]


def _covered(total: pd.Series, column: str) -> float:
    """The share of the allocation that a total is of."""
    if column.startswith(("recoverable", "energy")):
        return total[f"{column.partition('_')[0]}_coverage"]
    part, _, held = column.partition("_")
    measured = {"used": f"measured_{held}", "busy": "util_measured_gpu_hours"}.get(part)
    return total[measured] / total[held] if measured and total[held] > 0 else 1


def _tile(month: Month, label: str, column: str, *details: str, text: str = "") -> Tile:
    total, before = month.total, month.before
    cell = number(total, column, UNKNOWN)
    if pd.isna(cell.value):
        return Tile(label, cell, [])
    lines = [detail for detail in details if DASH not in detail]
    if before and (moved := change(cell.value, before.total[column])) != DASH:
        name = month_name(str(before.period)).split()[0]
        now, then = _covered(total, column), _covered(before.total, column)
        lines.append(f"none in {name}" if moved == "new" else f"{moved} on {name}")
        if abs(now - then) > SAME_COVERAGE:
            lines[-1] += f", but {percent(then)} was measured then, {percent(now)} now"
    return Tile(label, cell._replace(text=text or cell.text), lines)


def _held(month: Month, kind: str, unit: str) -> Tile:
    of_capacity = f"{share(month.total[f'{kind}_capacity_share'])} of capacity"
    of_capacity += "" if month.is_whole else " on whole days"
    return _tile(month, f"{unit} held", f"{kind}_hours", of_capacity)


def _used(month: Month, label: str, column: str, measured: str, how: str = "") -> Tile:
    part, whole = month.total[[column, measured]]
    of = f"{share(part, whole)} of {amount(whole)} measured"
    return _tile(month, label, column, f"{of}, by {how}" if how else of)


def _failed(month: Month, kind: str, unit: str) -> Tile:
    total, column = month.total, f"failed_{kind}_hours"
    timed_out = f"{number(total, f'timed_out_{kind}_hours').text} more timed out"
    of_held = f"{share(total[column], total[f'{kind}_hours'])} of those held"
    return _tile(month, f"{unit} of failed jobs", column, f"{of_held}; {timed_out}")


def tiles(month: Month) -> Iterator[Tile]:
    total = month.total
    if has_gpus(total):
        hours, held = total[["recoverable_gpu_hours", "gpu_hours"]]
        least = "at least " if total["recoverable_coverage"] < COMPLETE else ""
        of_held = f"{least}{percent(hours / held, 1)} of those held"
        yield _tile(month, "Recoverable GPU-hours", "recoverable_gpu_hours", of_held)
        yield _held(month, "gpu", "GPU-hours")
        label, *use = gpu_use(total)
        yield _used(month, f"GPU-hours {label.lower()}", *use)
        yield _failed(month, "gpu", "GPU-hours")
    if total["core_hours"] > 0:
        yield _held(month, "core", "Core-hours")
        yield _used(month, "Core-hours used", "used_core_hours", "measured_core_hours")
        yield _failed(month, "core", "Core-hours")
    if total["memory_gb_hours"] > 0:
        peaks = share(*total[["used_memory_gb_hours", "measured_memory_gb_hours"]])
        yield _tile(
            month,
            "Memory held, GB-hours",
            "memory_gb_hours",
            f"peaks reach {peaks} of the measured",
        )
    yield _tile(month, "Jobs", "jobs")
    longest = f"9 in 10 within {wait(total['p90_wait_s'])}"
    yield _tile(month, "Median wait", "median_wait_s", longest, text=wait(total["median_wait_s"]))
    if has_gpus(total):
        yield from _energy(month)


def _energy(month: Month) -> Iterator[Tile]:
    total = month.total
    covers = f"covers {share(total['energy_coverage'])} of the GPU-hours"
    yield _tile(month, "GPU energy, kWh", "energy_kwh", covers)
    if pd.notna(cost := total["energy_cost"]):
        text = money(cost, total["energy_currency"])
        yield Tile("Cost of that energy", Cell(text, "energy_cost", cost), [])
    if pd.notna(total["carbon_kg"]):
        yield Tile("Its carbon, kg CO₂e", number(total, "carbon_kg"), [])


def energy_basis(total: pd.Series, fleet: Fleet) -> str:
    if pd.isna(total["energy_kwh"]):
        return ""
    text, energy = (
        "Energy is that of the GPUs alone, while jobs held them and it was measured.",
        fleet.energy,
    )
    if energy.pue is None:
        return text
    rates = (
        [] if energy.price_per_kwh is None else [price(energy.price_per_kwh, str(energy.currency))]
    )
    rates += [] if energy.carbon_g_per_kwh is None else [f"{energy.carbon_g_per_kwh:g} g CO₂e"]
    text += f" With a PUE of {energy.pue:g} it is {amount(total['facility_energy_kwh'])} kWh"
    return text + (f", at {listed(rates)} a kWh." if rates else ".")


def _capacity_notes(month: Month, fleet: Fleet) -> Iterator[str]:
    names = {by: set(month.usage["name"][month.usage["by"] == by]) for by in fleet.capacity.parts}
    sizes = fleet.capacity.parts.items()
    if unknown := [name for by, some in sizes for name in some if name not in names[by]]:
        yield f"The setting capacity names {listed(unknown)}, which no job has."
    rows = pd.concat(map(month.rows, ("all", *names)))
    over = rows[(rows[["gpu_capacity_share", "core_capacity_share"]] > 1.005).any(axis=1)]
    if len(over):
        owners = over["name"].mask(over["by"] == "all", "the site")
        yield f"Jobs held more than the capacity that is set for {listed(owners)}: check it."


def _passed_over(month: Month) -> Iterator[str]:
    """The latest month that has ended, if the page stays at an earlier one."""
    rows = where(month.usage, by="all").sort_values("period")
    later = rows["period"][(rows["period"] > month.period) & rows["days_covered"].notna()]
    if len(later) > 1:
        last = Month(month.usage, later.iloc[-2])
        yield (
            f"{month_name(later.iloc[-2])} is not shown, since the records cover only "
            f"{covered_days(last.total['days_covered'])} of its {last.days} days. "
            "The setting monthly.month can choose it."
        )


def notes(month: Month, fleet: Fleet) -> Iterator[str]:
    """What a reader must know before the numbers."""
    total, undated = month.total, Month(month.usage, None).total
    if month.period is None and undated["jobs"] > 0:
        yield "No job has a date, so this page shows all jobs and no month."
    if month.period and not month.is_whole:
        yield (
            f"This month is partial: the records cover {covered_days(total['days_covered'])} of "
            f"its {month.days} days. Its totals cannot be compared with a whole month's."
        )
    if month.period and fleet.monthly.month is None:
        yield from _passed_over(month)
    if month.period and undated["jobs"] > 0:
        yield f"No month has the {plural(undated['jobs'], 'job')} without a start."
    # No record tells a site without GPUs from one that does not track them.
    only_cores = total["core_hours"] > 0 and not has_gpus(total)
    if total["jobs_without_gpu_hours"] > 0 and not only_cores:
        yield f"The GPU-hours of {plural(total['jobs_without_gpu_hours'], 'job')} are unknown."
    if has_gpus(total) and gpu_use(total)[0] == "Busy":
        yield (
            f"Used GPU-hours are unknown without {METRIC_NAMES[fleet.waste.metric]}. Busy ones are "
            "shown instead: the time in which any kernel ran, however little of the GPU it filled."
        )
    yield from _capacity_notes(month, fleet)
