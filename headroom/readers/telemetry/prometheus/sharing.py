"""Leaves one reading for each device, job and moment, where a card has several series."""

from collections.abc import Iterable

import pandas as pd

from headroom.io.audit import Audit
from headroom.readers.numbers import parse_numbers
from headroom.readers.tabular import Block
from headroom.schema.metrics import OF_THE_BOARD
from headroom.schema.reasons.telemetry import TelemetryReason

# dcgm-exporter can give these for each pod's own processes. All else is the card's, copied.
OF_A_POD = ("gpu_util", "gpu_mem_used_mib")
_HOLDER = ("cluster", "node", "gpu", "job_id", "pod")


def drop(block: Block, mask: pd.Series, reason: str, audit: Audit) -> None:
    """Rows that `select` leaves out are counted already."""
    if mask.any():
        block.count(audit, "dropped", reason, mask & block.cells["selected"])
        block.cells = block.cells[~mask]


def _groups(cells: pd.DataFrame, *names: str) -> pd.Series:
    return cells.groupby(list(names), dropna=False, sort=False).ngroup()


def may_clash(devices: pd.DataFrame, has_all_jobs: bool) -> bool:
    """Whether the labels allow it. Without `has_all_jobs`, a series of job ids adds more."""
    same = [name for name in _HOLDER if has_all_jobs or name != "job_id"]
    return bool(devices.drop_duplicates([*same, "others"]).duplicated(same).any())


def _clashes(cells: pd.DataFrame) -> pd.DataFrame:
    """The points of series of one device and job that some other label tells apart."""
    same = [*_HOLDER, "at"]
    twice = cells[cells.duplicated(same, keep=False)]
    twice = twice[twice["others"].groupby(_groups(twice, *same)).transform("nunique") > 1]
    differs = twice["value"].groupby(_groups(twice, *same)).transform("nunique") > 1
    return twice[differs.groupby(_groups(twice, *_HOLDER)).transform("any")]


def clash_reason(batches: Iterable[pd.DataFrame], name: str) -> str | None:
    """It names the labels that differ in the first clash, if there is one."""
    firsts = {}
    for twice in filter(len, map(_clashes, batches)):
        moments = _groups(twice, *_HOLDER, "at")
        firsts[twice.index[0]] = set(twice["others"][moments == moments.iloc[0]])
    if not firsts:
        return None
    kinds = firsts[min(firsts)]
    labels = {label for label, _ in frozenset.union(*kinds) - frozenset.intersection(*kinds)}
    return TelemetryReason.SERIES_CLASH.format(name=name, labels=", ".join(sorted(labels)))


def drop_clashes(block: Block, reason: str, audit: Audit) -> None:
    """Series that clash belong to nobody."""
    drop(block, block.cells.index.to_series().isin(_clashes(block.cells).index), reason, audit)


def units_by_pod(cells: pd.DataFrame) -> set[int]:
    """The devices whose pods have values of their own: they differ, or the card has a series."""
    if cells["pod"].isna().all():
        return set()
    moment, has_pod = _groups(cells, "unit", "at"), cells["pod"].notna()
    of_moment = cells[["pod", "value"]].assign(has_pod=has_pod).groupby(moment).transform("nunique")
    differ = (of_moment["pod"] > 1) & (of_moment["value"] > 1)
    return set(cells["unit"][differ | (of_moment["has_pod"] > 1)])


def is_shared_by_jobs(cells: pd.DataFrame) -> pd.Series:
    return cells["job_id"].groupby(_groups(cells, "unit", "at")).transform("nunique") > 1


def join_pods(block: Block, metric: str, audit: Audit) -> None:
    """A job's pods on one device become one row: the card's, if no other job is on it."""
    if block.cells["pod"].array.isna().all():
        return
    own = units_by_pod(block.cells) if metric in OF_A_POD else set()
    again = block.cells["pod"].notna() & block.cells.duplicated(["unit", "at", "job_id", "pod"])
    drop(block, again, TelemetryReason.POD_JOINED, audit)

    cells = block.cells.sort_values(["selected", "pod"], ascending=[False, True], kind="stable")
    moment, holder = _groups(cells, "unit", "at"), _groups(cells, "unit", "at", "job_id")
    has_pod, values = cells["pod"].notna(), parse_numbers(cells["value"])
    pods, all_pods = (has_pod.groupby(by).transform("sum") for by in (holder, moment))
    of_card = ~has_pod & ((pods > 0) | (cells["job_id"].isna() & (all_pods > 0)))
    is_own = has_pod & cells["unit"].isin(own)

    total = values.where(has_pod, 0).groupby(holder).transform("sum", skipna=False)
    card = values.where(of_card).groupby(moment).transform("first")
    holds_card = (pods == all_pods) & ((pods > 1) | of_card.groupby(holder).transform("any"))
    total = total.mask(holds_card & card.notna(), card)
    value = cells["value"].astype("str").mask(is_own, total.astype("str"))
    copies = has_pod & pd.DataFrame({"holder": holder, "value": value}).duplicated()

    block.cells = block.cells.assign(value=value)
    drop(block, of_card.sort_index(), TelemetryReason.CARD_BESIDE_PODS, audit)
    drop(block, copies[block.cells.index], TelemetryReason.POD_JOINED, audit)


def settle_slices(block: Block, metric: str, is_amd: bool, audit: Audit) -> None:
    cells = block.cells
    sliced = cells["sliced"]
    if not sliced.any():
        return
    if metric == "gpu_util":
        drop(block, sliced, TelemetryReason.MIG_UTILISATION, audit)
        return
    if is_amd and metric == "power_w":  # The first partition has the card's, and the others 0.
        power = parse_numbers(cells["value"]).groupby(_groups(cells, "card", "at")).transform("max")
        value = cells["value"].astype("str").mask(sliced, power.where(power > 0).astype("str"))
        block.cells = cells.assign(value=value)
    elif is_amd and metric in ("mem_copy_util", "energy_j"):
        drop(block, sliced, TelemetryReason.OF_THE_CARD.format(metric=metric), audit)
    elif metric in OF_THE_BOARD:
        reason = TelemetryReason.OF_THE_CARD.format(metric=metric)
        drop(block, cells["board"] == "mig", reason, audit)
    sliced = sliced[block.cells.index]
    twice = ~sliced & sliced.groupby(_groups(block.cells, "card", "at")).transform("any")
    drop(block, twice, TelemetryReason.MIG_BOARD, audit)


def board_shares(cells: pd.DataFrame) -> pd.Series:
    """A card's power is repeated for each slice, and for each job on it."""
    is_first = ~cells.duplicated(["unit", "job_id", "at"])
    return 1 / is_first.groupby(_groups(cells, "card", "at")).transform("sum")
