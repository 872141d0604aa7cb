"""The table `usage`: what each owner held and used in each month, with or without GPUs."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from headroom.fleet.coverage import Coverage, cluster_names
from headroom.fleet.ledger import add_up
from headroom.fleet.periods import bookings
from headroom.fleet.readings import share_of
from headroom.fleet.recoverable import recoverable_terms
from headroom.fleet.waste import cost, measured_share, rgu_currency
from headroom.schema.calendar import midnights
from headroom.schema.tables.usage import BY, FAILED, TIMED_OUT, USAGE
from headroom.settings.dataset import Fleet
from headroom.settings.usage import Capacity, Energy, Size

GB = 1024**3
# The hours of which each part of a `Size` is the limit.
LIMITS = {"gpus": "gpu", "cores": "core"}


def _of_a_metric(jobs: pd.DataFrame, metric: str) -> tuple[pd.Series, pd.Series]:
    """The GPU-hours with readings, and those times the mean."""
    measured = jobs["gpu_hours"] * measured_share(jobs, metric)
    mean = jobs.reindex(columns=[f"{metric}_mean"]).iloc[:, 0]
    return measured, measured.where(measured > 0) * mean


def _amounts(jobs: pd.DataFrame, metric: str) -> dict[str, pd.DataFrame]:
    """Each job's hours of cores, memory and GPUs, under the column that they are parts of."""
    memory = jobs["memory_requested_bytes"] / GB * jobs["elapsed_s"] / 3600
    held = {
        "core": jobs["core_hours"],
        "memory_gb": memory.mask(jobs["elapsed_s"] == 0, 0),
        "gpu": jobs["gpu_hours"],
    }
    parts = {kind: pd.DataFrame({f"{kind}_hours": hours}) for kind, hours in held.items()}
    for kind, column in (("core", "cpu_efficiency"), ("memory_gb", "memory_efficiency")):
        parts[kind][f"measured_{kind}_hours"] = held[kind] * jobs[column].notna()
        parts[kind][f"used_{kind}_hours"] = held[kind] * jobs[column]
    for kind in LIMITS.values():
        known = held[kind].where(jobs["state"].notna())
        for name, states in (("failed", FAILED), ("timed_out", TIMED_OUT)):
            parts[kind][f"{name}_{kind}_hours"] = known * jobs["state"].isin(states)
    gpu = parts["gpu"].join(recoverable_terms(jobs))
    gpu["measured_gpu_hours"], gpu["used_gpu_hours"] = _of_a_metric(jobs, metric)
    gpu["util_measured_gpu_hours"], gpu["busy_gpu_hours"] = _of_a_metric(jobs, "gpu_util")
    unpriced = gpu["recoverable_gpu_hours"] * jobs["rgu_hours"].isna()
    parts["gpu"] = gpu.assign(recoverable_gpu_hours_without_rgu=unpriced)
    return {f"{kind}_hours": table for kind, table in parts.items()}


def _waits(jobs: pd.DataFrame) -> pd.Series:
    """sacct gives a job that was cancelled in the queue a start, though it never had one."""
    never_ran = (jobs["elapsed_s"] == 0) & jobs["state"].isin(["PENDING", "CANCELLED"])
    seconds = (jobs["start"] - jobs["submit"]).dt.total_seconds()
    return seconds.where((seconds >= 0) & ~never_ran)


def _dated(jobs: pd.DataFrame) -> pd.DataFrame:
    """A job that never ran has no hours to place, and is counted where it was submitted."""
    queued = jobs["state"].eq("PENDING") | (jobs["elapsed_s"].eq(0) & _waits(jobs).isna())
    start = jobs["start"].mask(queued, jobs["submit"].fillna(jobs["start"]))
    return pd.DataFrame(
        {"submit": start, "start": start, "until": jobs["until"].mask(queued, start)}
    )


def _priced(totals: pd.DataFrame, energy: Energy) -> dict[str, object]:
    pue, price, carbon = np.array(
        [energy.pue, energy.price_per_kwh, energy.carbon_g_per_kwh], float
    )
    facility = totals["energy_kwh"] * pue
    return {
        "facility_energy_kwh": facility,
        "energy_cost": facility * price,
        "energy_currency": energy.currency,
        "carbon_kg": facility * carbon / 1000,
    }


def _sizes(capacity: Capacity, by: str, hours: pd.DataFrame) -> dict[str, Size]:
    """`hours` are each cluster's. The site's size is their sum if all that have hours give one."""
    if by != "all":
        return capacity.parts.get(by, {})
    whole = {}
    for part, kind in LIMITS.items():
        clusters = hours.index[hours[f"{kind}_hours"] > 0]
        each = [getattr(capacity.clusters.get(name, Size()), part) for name in clusters]
        whole[part] = getattr(capacity, part) or (sum(each) if each and all(each) else None)
    return {"all": Size(**whole)} if any(whole.values()) else {}


class Usage:
    """Takes all of a fleet's jobs, and its `waste`, `timezone`, `capacity` and `energy`."""

    def __init__(self, jobs: pd.DataFrame, fleet: Fleet) -> None:
        self._jobs, self._fleet = jobs, fleet
        self._parts = _amounts(jobs, fleet.waste.metric)
        # A job that holds none of something must not turn an unknown total of it into 0.
        holds = pd.DataFrame({held: part[held] != 0 for held, part in self._parts.items()})
        energy = {
            "energy_kwh": jobs["energy_kwh"],
            "energy_hours": (jobs["gpu_hours"] * jobs["energy_coverage"]).fillna(0),
        }
        tables = [part.where(holds[held], axis=0) for held, part in self._parts.items()]
        tables += [holds.add_prefix("holds:").astype(float), pd.DataFrame(energy)]
        self._amounts = pd.concat(tables, axis=1)
        self._times = _dated(jobs)
        self._booked = bookings(self._times, "execution", "month", fleet.zone)
        self._starts = bookings(self._times, "submit", "month", fleet.zone).assign(
            wait=_waits(jobs), unknown=jobs["gpu_hours"].isna() & (jobs["elapsed_s"] != 0)
        )
        self._coverage = Coverage(jobs, fleet.zone)
        self._hours = jobs[["gpu_hours", "core_hours"]].groupby(cluster_names(jobs)).sum()
        self._main = self._main_clusters(self._hours) or set(self._coverage.main)

    def _main_clusters(self, hours: pd.DataFrame) -> set[str]:
        """From each cluster's hours. One without GPUs matters here too."""
        main = (self._coverage.main_clusters(each) for _, each in hours.items() if each.sum() > 0)
        return {name for some in main for name in some}

    def _clusters(self, by: str, names: pd.Series) -> dict[str, frozenset[str]]:
        """Those whose records must cover an owner's day: the site's main ones, and its own."""
        names, clusters = names.fillna(""), cluster_names(self._jobs)
        if by == "cluster":
            return {name: frozenset([name]) for name in names.unique()}
        found = dict.fromkeys(names.unique(), frozenset(self._main))
        elsewhere = names.isin(names[~clusters.isin(self._main)])
        hours = self._jobs.loc[elsewhere, self._hours.columns].groupby([names, clusters]).sum()
        for name, own in hours.groupby(level=0):
            found[name] |= self._main_clusters(own.droplevel(0))
        return found

    def _sums(self, owners: pd.DataFrame) -> pd.DataFrame:
        totals = add_up(self._amounts, self._booked, owners).reset_index()
        for held, part in self._parts.items():
            totals.loc[totals[f"holds:{held}"] == 0, part.columns] = 0.0
        started = self._starts.join(owners).groupby(["period", "name"], dropna=False)
        counts = started.agg(
            jobs=("wait", "size"),
            jobs_without_gpu_hours=("unknown", "sum"),
            median_wait_s=("wait", "median"),
        ).assign(p90_wait_s=started["wait"].quantile(0.9).to_numpy())
        keys = {"period": "str", "name": "str"}
        totals = totals.astype(keys).merge(counts.reset_index().astype(keys), "left", list(keys))
        return totals.fillna({"jobs": 0, "jobs_without_gpu_hours": 0})

    def _capacity_shares(self, own: pd.Series, clusters: Iterable[str], size: Size) -> pd.DataFrame:
        """By month. Long jobs reach into days whose other jobs are missing, so those stay out."""
        zone, covered = self._fleet.zone, self._coverage.of_days(clusters)
        days = covered.index[covered == 1]
        dates, months = pd.DatetimeIndex(days), days.str[:7]
        length = midnights(dates + pd.Timedelta(days=1), zone) - midnights(dates, zone)
        hours = pd.Series(length / 3_600_000).groupby(months).sum()
        booked = bookings(self._times[own], "execution", "day", zone)
        booked = booked[booked["period"].isin(days)]
        shares = {}
        for part, kind in LIMITS.items():
            held = self._jobs[f"{kind}_hours"].reindex(booked.index) * booked["share"]
            total = held.groupby(booked["period"].str[:7].to_numpy()).sum(min_count=1)
            total = total.reindex(hours.index, fill_value=0)
            shares[f"{kind}_capacity_share"] = total / hours / (getattr(size, part) or np.nan)
        return pd.DataFrame(shares)

    def _rows(self, by: str) -> pd.DataFrame:
        names = pd.Series(by, self._jobs.index) if by == "all" else self._jobs[by].astype("str")
        rows = self._sums(names.to_frame("name"))
        clusters = self._clusters(by, names)
        keys, sets = pd.factorize(rows["name"].fillna("").map(clusters))
        rows = pd.concat(
            own.join(self._coverage.of_periods("month", sets[key]), on="period")
            for key, own in rows.groupby(keys)
        )
        rows = rows.sort_index().assign(
            by=by, gpu_capacity_share=np.nan, core_capacity_share=np.nan
        )
        for name, size in _sizes(self._fleet.capacity, by, self._hours).items():
            shares = self._capacity_shares(names == name, clusters.get(name, ()), size)
            own = rows["name"] == name
            rows.loc[own, shares.columns] = shares.reindex(rows["period"][own]).to_numpy()
        for kind in LIMITS.values():
            rows.loc[rows[f"{kind}_hours"].isna(), f"{kind}_capacity_share"] = np.nan
        return rows

    def table(self) -> pd.DataFrame:
        if self._jobs.empty:
            return pd.DataFrame(columns=USAGE.names)
        totals = pd.concat(map(self._rows, BY), ignore_index=True)
        waste, held = self._fleet.waste, totals["gpu_hours"]
        return totals.assign(
            waste_metric=waste.metric,
            recoverable_coverage=share_of(totals["examined_gpu_hours"], held),
            recoverable_cost=cost(totals["recoverable_rgu_hours"], waste),
            currency=rgu_currency(waste) or None,
            energy_coverage=share_of(totals["energy_hours"], held),
            **_priced(totals, self._fleet.energy),
        )[USAGE.names]
