"""The waste ledger: the jobs' allocation and its parts, added up by period and by owner."""

from collections.abc import Sequence
from functools import cache, partial

import numpy as np
import pandas as pd

from headroom.fleet.coverage import Coverage, cluster_names
from headroom.fleet.periods import BASES, bookings
from headroom.fleet.recoverable import HOURS, recoverable_terms
from headroom.fleet.waste import cost, measured_share, split
from headroom.schema.table import names
from headroom.schema.tables.waste import BANDS, PARTS, RECOVERABLE_TOTALS, TOTALS
from headroom.settings.fleet import Waste

RESOLUTIONS = ("all", "month", "week", "day")
BAND_COLUMNS = {band: f"{band}_band_rgu_hours" for band in BANDS}


def mean_terms(jobs: pd.DataFrame, metric: str) -> pd.DataFrame:
    """Columns that can be added up over jobs, and that `allocation_mean` then takes."""
    measured = measured_share(jobs, metric)
    mean = jobs.reindex(columns=[f"{metric}_mean"]).iloc[:, 0]
    gpu, rgu = measured * jobs["gpu_hours"], measured * jobs["rgu_hours"]
    terms = {"gpu": gpu, "rgu": rgu, "gpu_sum": gpu * mean, "rgu_sum": rgu * mean}
    terms["unpriced"] = gpu.where(rgu.isna())
    return pd.DataFrame(terms).fillna(0).add_prefix(f"{metric}:")


def allocation_mean(totals: pd.DataFrame, metric: str) -> pd.Series:
    """The mean weighted by measured RGU-hours, or by GPU-hours where a model has no RGU value."""
    by_rgu, by_gpu = (totals[f"{metric}:{u}_sum"] / totals[f"{metric}:{u}"] for u in ("rgu", "gpu"))
    return by_rgu.where(totals[f"{metric}:unpriced"] == 0, by_gpu)


def add_up(amounts: pd.DataFrame, booked: pd.DataFrame, owners: pd.DataFrame) -> pd.DataFrame:
    """The jobs' amounts for each period and owner, each job by its share of the period."""
    pieces = amounts.loc[booked.index].mul(booked["share"].to_numpy(), axis=0)
    if "jobs" in amounts:  # A job counts whole in each period in which it ran.
        pieces["jobs"] = amounts["jobs"].loc[booked.index].to_numpy()
    keys = owners.loc[booked.index].assign(period=booked["period"].array).reset_index(drop=True)
    levels = [keys[name] for name in ["period", *owners]]
    return pieces.reset_index(drop=True).groupby(levels, dropna=False).sum(min_count=1)


class Ledger:
    """The accounts of the jobs that ran."""

    def __init__(self, jobs: pd.DataFrame, waste: Waste, zone: str) -> None:
        self.jobs = jobs[jobs["elapsed_s"] != 0]
        self.waste, self.zone = waste, zone
        self.amounts = self._amounts()
        self.coverage = Coverage(jobs, zone)
        self._bookings = cache(partial(bookings, self.jobs, zone=zone))

    def _amounts(self) -> pd.DataFrame:
        jobs, holds_gpus = self.jobs, self.jobs["gpus"] != 0
        # A job with no GPU must not turn an unknown total into 0.
        hours, rgu_hours = jobs["gpu_hours"].where(holds_gpus), jobs["rgu_hours"].where(holds_gpus)
        parts = split(jobs, self.waste.metric, self.waste.threshold)
        parts.insert(0, "allocated", 1.0)
        in_band = rgu_hours * measured_share(jobs, "sm_occupancy")
        memory_hours = jobs["memory_requested_bytes"] * jobs["elapsed_s"]
        others = {
            **{name: in_band * (jobs["occupancy_band"] == b) for b, name in BAND_COLUMNS.items()},
            "gpu_hours_without_rgu": hours.where(jobs["rgu_hours"].isna(), 0),
            "jobs": holds_gpus.astype(int),
            "node_hours": jobs["node_hours"].where(holds_gpus),
            "energy_kwh": jobs["energy_kwh"],
            "energy_hours": (hours * jobs["energy_coverage"]).fillna(0),
            "cpu_sum": jobs["core_hours"] * jobs["cpu_efficiency"],
            "cpu": jobs["core_hours"].where(jobs["cpu_efficiency"].notna()),
            "memory_sum": memory_hours * jobs["memory_efficiency"],
            "memory": memory_hours.where(jobs["memory_efficiency"].notna()),
        }
        tables = [
            parts.mul(rgu_hours, axis=0).add_suffix("_rgu_hours"),
            parts.mul(hours, axis=0).add_suffix("_gpu_hours"),
            pd.DataFrame(others),
            recoverable_terms(jobs),
            *(mean_terms(jobs, metric) for metric in ("sm_occupancy", "gpu_util")),
        ]
        return pd.concat(tables, axis=1)

    def _from_sums(self, totals: pd.DataFrame) -> pd.DataFrame:
        """The ledger's columns. What nothing was measured for is unknown, not 0."""
        hours = [
            f"{part}_{unit}_hours" for part in ("allocated", *PARTS) for unit in ("rgu", "gpu")
        ]
        totals.loc[totals["jobs"] == 0, [*hours, *HOURS, "recoverable_rgu_hours", "node_hours"]] = (
            0.0
        )
        allocated, bands = totals["allocated_gpu_hours"], list(BAND_COLUMNS.values())
        measured = {
            unit: totals[f"no_data_{unit}_hours"] < totals[f"allocated_{unit}_hours"]
            for unit in ("rgu", "gpu")
        }
        for unit, some in measured.items():
            totals.loc[~some, f"unused_below_threshold_{unit}_hours"] = np.nan
        totals[bands] = totals[bands].where(totals["sm_occupancy:rgu"] > 0, axis=0)
        critical = totals["critical_waste_rgu_hours"].where(measured["rgu"])
        return totals.assign(
            critical_waste_cost=cost(critical, self.waste),
            allocation_share=1 - totals["no_data_gpu_hours"] / allocated,
            sm_occupancy_mean=allocation_mean(totals, "sm_occupancy"),
            gpu_util_mean=allocation_mean(totals, "gpu_util"),
            cpu_efficiency=totals["cpu_sum"] / totals["cpu"],
            memory_efficiency=totals["memory_sum"] / totals["memory"],
            energy_coverage=totals["energy_hours"] / allocated,
            recoverable_coverage=totals["examined_gpu_hours"] / allocated,
            waste_metric=self.waste.metric,
            threshold=self.waste.threshold,
        )[names([*TOTALS, *RECOVERABLE_TOTALS])]

    def _with_coverage(self, rows: pd.DataFrame, resolution: str) -> pd.DataFrame:
        """A cluster's rows have its own days, and all others the fleet's."""
        if "cluster" not in rows or rows.empty:
            return rows.join(self.coverage.of_periods(resolution), on="period")
        return pd.concat(
            own.join(self.coverage.of_periods(resolution, [cluster]), on="period")
            for cluster, own in rows.groupby(cluster_names(rows))
        ).sort_index()

    def table(self, resolution: str, by: Sequence[str] = ()) -> pd.DataFrame:
        """A row for each basis, period and value of the columns `by`."""
        return self._tables([resolution], by)[resolution]

    def _tables(self, resolutions: Sequence[str], by: Sequence[str]) -> dict[str, pd.DataFrame]:
        sums = {
            (each, basis): add_up(self.amounts, self._bookings(basis, each), self.jobs[list(by)])
            for each in resolutions
            for basis in BASES
        }
        rows = self._from_sums(pd.concat(sums, names=["resolution", "basis"])).reset_index()
        of = rows.pop("resolution")
        return {
            each: self._with_coverage(rows[of == each].reset_index(drop=True), each)
            for each in resolutions
        }

    def by_owner(self, column: str) -> pd.DataFrame:
        """Every resolution for each cluster, account or user, the whole span first."""
        tables = self._tables(RESOLUTIONS, [column])
        return pd.concat(tables, names=["resolution"]).reset_index(level=0)
