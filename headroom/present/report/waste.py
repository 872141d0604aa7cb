"""A fleet's findings from its ledger: what is recoverable, use, waste, and whose it is."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from headroom.fleet.waste import rgu_currency
from headroom.present.money import money, price
from headroom.present.report.finding import Finding, Source, cite, counted, unknown
from headroom.present.report.results import Results
from headroom.present.rows import where
from headroom.present.wording import METRIC_NAMES, amount, exact_percent, listed, percent
from headroom.schema.metrics import COMPLETE
from headroom.schema.reasons.periods import NoticeStatus
from headroom.schema.tables.waste import WASTE
from headroom.schema.words import plural
from headroom.settings.fleet import Waste

# The report says how few users account for this share of the critical waste.
BULK = 0.8


def totals(results: Results) -> pd.Series:
    """The ledger's sums over one basis. A sum with no known term is unknown."""
    ledger = results["waste"].query("basis == 'submit'").reindex(columns=WASTE.names)
    total = ledger.select_dtypes("number").sum(min_count=1).reindex(ledger.columns)
    allocated = total["allocated_gpu_hours"]
    total["measured_gpu_hours"] = allocated - total["no_data_gpu_hours"]
    total["examined_gpu_hours"] = (
        ledger["recoverable_coverage"] * ledger["allocated_gpu_hours"]
    ).sum()
    return total


def is_measured(total: pd.Series) -> bool:
    return total["measured_gpu_hours"] > 1e-9 * total["allocated_gpu_hours"]


def source_of_totals(results: Results, figure: str = "gpu-time") -> Source:
    """Each cluster's row for the whole span: the totals are their sums."""
    rows = results["waste_by_cluster"].query("basis == 'submit' and resolution == 'all'")
    return cite("waste_by_cluster", rows, figure)


def idle_stretches(results: Results) -> str:
    return f"idle stretches of {results.waste.min_idle_stretch_s / 60:g} min or more"


def recoverable(results: Results) -> Iterator[Finding]:
    """As a share of all allocated time, so it is a lower bound unless all of that was examined."""
    total = totals(results)
    allocated, hours = total["allocated_gpu_hours"], total["recoverable_gpu_hours"]
    if not allocated > 0:
        return
    source, share = source_of_totals(results), total["examined_gpu_hours"] / allocated
    if pd.isna(hours):
        fix = "Add samples of GPU utilisation (DCGM_FI_DEV_GPU_UTIL) under `telemetry`."
        yield unknown("How many GPU-hours could be given back is unknown.", source, fix)
        return
    whole = share >= COMPLETE
    if hours > 0:
        never, stretches = total["never_used_gpu_hours"], total["idle_stretch_gpu_hours"]
        of_stretches = "an unknown number" if pd.isna(stretches) else amount(stretches)
        sentence = (
            f"{'' if whole else 'at least '}{amount(hours)} GPU-hours are recoverable, "
            f"{percent(hours / allocated, 1)} of the {amount(allocated)} allocated: "
            f"{amount(never)} on GPUs that never worked, and {of_stretches} in "
            f"{idle_stretches(results)}."
        )
    else:
        sentence = f"0 of the {amount(allocated)} allocated GPU-hours are recoverable."
        if not whole:
            sentence = (
                f"0 GPU-hours are recoverable in the {percent(share)} of the allocated time that "
                "could be examined."
            )
    line = "Users could give recoverable time back without making anything faster."
    yield counted(sentence, source, share, line)


def split(results: Results) -> str:
    """Mila's three parts of the measured time, in one sentence."""
    total = totals(results)
    measured = total["measured_gpu_hours"]
    used, idle, critical = (
        percent(total[f"{part}_gpu_hours"] / measured, 1)
        for part in ("used", "acceptable_idle", "critical_waste")
    )
    return (
        f"Mila's split of the {amount(measured)} GPU-hours with readings of "
        f"{METRIC_NAMES[results.waste.metric]}: {used} used, {idle} acceptable idle and "
        f"{critical} critical waste."
    )


def _cost(total: pd.Series, settings: Waste) -> str:
    if not total["critical_waste_cost"] > 0:
        return "Its cost is unknown, as its GPU models have no RGU value."
    currency = rgu_currency(settings)
    text = (
        f"That is {amount(total['critical_waste_rgu_hours'])} RGU-hours, which cost "
        f"{money(total['critical_waste_cost'], currency)} at "
        f"{price(settings.price_per_rgu_year, currency)} an RGU-year."
    )
    if (unpriced := total["gpu_hours_without_rgu"]) > 0:
        text += f" Both leave out GPU models with no RGU value ({amount(unpriced)} GPU-hours)."
    return text


def _users(results: Results, share: float) -> Iterator[Finding]:
    users = results["waste_by_user"].query("basis == 'submit' and resolution == 'all'")
    whole = users["critical_waste_gpu_hours"].sum()
    users = users[users["user"].notna() & (users["jobs"] > 0)]
    users = users.sort_values("critical_waste_gpu_hours", ascending=False)
    reached = (users["critical_waste_gpu_hours"].cumsum() / whole).round(12)
    if len(users) > 1 and (reached >= BULK).any():
        few = int((reached < BULK).sum()) + 1
        sentence = (
            f"{few:,} of {plural(len(users), 'user')} {'accounts' if few == 1 else 'account'} for "
            f"{percent(reached.iloc[few - 1])} of the critical waste."
        )
        held = users["allocated_gpu_hours"].head(few).sum() / totals(results)["allocated_gpu_hours"]
        line = f"Their jobs held {percent(held)} of the allocated GPU-hours."
        yield counted(sentence, cite("waste_by_user", users.head(few)), share, line)


def _notices(results: Results, share: float, under: str) -> Iterator[Finding]:
    notices = results["notices"]
    due = set(where(notices, status=NoticeStatus.DUE)["user"])
    if len(notices):
        users = plural(notices["user"].nunique(), "user")
        line = "No notice is due."
        if due:
            line = f"The folder notices/ has a draft for {len(due):,} of them; nothing is sent."
        if len(spared := notices[~notices["user"].isin(due)]):
            line += f" Why a user gets none: {'; '.join(spared['status'].unique())}."
        sentence = f"{users} stayed {under} for two whole weeks in a row."
        yield counted(sentence, cite("notices", notices.drop_duplicates("user")), share, line)


def _sensitivity(results: Results, threshold: float) -> Iterator[Finding]:
    rows = results["sensitivity"].query("rule == 'overall' and users_measured > 0")
    rows = rows[np.isclose(rows["threshold"].astype(float), threshold)]
    if len(rows) > 1:
        counts = listed(
            f"{row.users_flagged:,} of {row.users_measured:,} by {METRIC_NAMES[row.metric]}"
            for row in rows.itertuples()
        )
        sentence = f"Users with a mean under {exact_percent(threshold)}: {counts}."
        source = cite("sensitivity", rows, "flagged-users")
        yield counted(sentence, source, rows["allocation_share"].min())


def findings(results: Results) -> Iterator[Finding]:
    """In GPU-hours, which every job has whatever its GPU model."""
    total, settings = totals(results), results.waste
    allocated, measured = total["allocated_gpu_hours"], total["measured_gpu_hours"]
    if is_measured(total):
        source = source_of_totals(results)
        share, metric = measured / allocated, METRIC_NAMES[settings.metric]
        under = f"under {exact_percent(settings.threshold)} {metric}"
        used, critical = total["used_gpu_hours"], total["critical_waste_gpu_hours"]
        sentence = (
            f"By {metric}, jobs used {percent(used / measured)} of the measured GPU time: "
            f"{amount(used)} of {amount(measured)} GPU-hours."
        )
        yield counted(sentence, source, share)
        if critical > 0:
            sentence = (
                f"Critical waste, the shortfall of jobs {under}, is {amount(critical)} GPU-hours, "
                f"or {percent(critical / measured, 1)} of the measured time."
            )
            unused = amount(total["unused_below_threshold_gpu_hours"])
            cost = _cost(total, settings)
            line = f"In all, those jobs left {unused} GPU-hours unused."
            yield counted(sentence, source, share, cost, line)
            yield from _users(results, share)
        else:
            sentence = f"No measured job is {under}, so there is no critical waste."
            yield counted(sentence, source, share)
        yield from _notices(results, share, under)
    yield from _sensitivity(results, settings.threshold)
