"""The peak flop rate and bandwidth of the cores or GPUs of each configuration."""

import numpy as np
import pandas as pd

from headroom.schema.reasons.diagnosis import Peak
from headroom.settings.machine import Machine

HELD = ["cores", "threads", "nodes", "gpus", "core_mhz", "memory_mhz"]
PRECISIONS = ["flop_count_sp", "flop_count_dp"]
# The columns of the ceilings, and the peaks that had to be taken from the data.
Ceilings = tuple[pd.DataFrame, set[Peak]]


def _gpu(rows: pd.DataFrame, held: pd.DataFrame, machine: Machine) -> Ceilings:
    gpus, from_data = held["gpus"].where(held["gpus"] > 0, 1), set()
    core_hz = held["core_mhz"].fillna(machine.clock_mhz or np.nan) * 1e6
    single, double = (rows.get(name, pd.Series(np.nan, rows.index)) for name in PRECISIONS)
    single_share = (single / (single + double)).fillna(1)

    def of_mix(fp32: float | None, fp64: float | None) -> pd.Series:
        """The busier pipe sets the time, so the peak is that of the run's own mix of precisions."""
        double_time = (1 - single_share) / (fp64 or fp32 or np.nan)
        return 1 / np.maximum(single_share / (fp32 or np.nan), double_time)

    peak = core_hz * of_mix(machine.fp32_per_clock, machine.fp64_per_clock)
    peak = peak.fillna(of_mix(machine.peak_gflop_per_s, machine.fp64_gflop_per_s) * 1e9)
    bandwidth = held["memory_mhz"] * 1e6 * (machine.bytes_per_memory_clock or np.nan)
    bandwidth = bandwidth.fillna((machine.bandwidth_gb_per_s or np.nan) * 1e9)
    peaks = {}
    for which, rate, listed, clock in (
        (Peak.FLOPS, "flops_per_s", peak, held["core_mhz"]),
        (Peak.BANDWIDTH, "bytes_per_s", bandwidth, held["memory_mhz"]),
    ):
        scale = gpus * clock.fillna(1)
        peaks[f"peak_{rate}"] = (listed * gpus).fillna((rows[rate] / scale).max() * scale)
        from_data |= {which} if listed.isna().any() else set()
    return pd.DataFrame(peaks).assign(whole_domains=True, held=gpus), from_data


def _cpu(rows: pd.DataFrame, held: pd.DataFrame, machine: Machine) -> Ceilings:
    # A run that does not state its cores had whole nodes. Unless the machine's cores are listed,
    # a node then counts as one core, whose peak does not follow from the clock.
    nodes = held["nodes"].fillna(1)
    stated = held["cores"].fillna(nodes * (machine.cores or np.nan))
    node_cores = machine.cores or (1 if held["cores"].isna().all() else np.nan)
    cores = held["cores"].fillna(nodes * node_cores)
    clock_mhz = held["core_mhz"].fillna(machine.clock_mhz or np.nan)
    core_peak = (clock_mhz * 1e6 * (machine.flops_per_cycle or np.nan)).where(stated.notna())
    core_peak = core_peak.fillna((machine.peak_gflop_per_s or np.nan) * 1e9 / node_cores)
    from_data = {Peak.FLOPS} if core_peak.isna().any() else set()
    scale = cores * held["core_mhz"].fillna(1)
    peak = (core_peak * cores).fillna((rows["flops_per_s"] / scale).max() * scale)

    # Ranks are taken to fill one domain after another, on each of the run's nodes.
    node_domains = machine.memory_domains or 1
    filled = (cores / nodes / node_cores * node_domains).round(9)
    domains = nodes * np.ceil(filled).fillna(node_domains)
    domain_peak = machine.domain_bytes_per_s()
    if domain_peak is None:
        domain_peak = (rows["bytes_per_s"] / domains).max()
        from_data.add(Peak.BANDWIDTH)
    core_bandwidth = (machine.core_bandwidth_gb_per_s or np.nan) * 1e9
    serial = held["cores"] == 1
    if np.isnan(core_bandwidth) and serial.any():
        core_bandwidth = (rows["bytes_per_s"] / held["cores"]).max()
        if (cores * core_bandwidth < domains * domain_peak).any():
            from_data.add(Peak.CORE_BANDWIDTH)
    bandwidth = np.fmin(domains * domain_peak, held["cores"] * core_bandwidth)
    whole = (filled % 1).astype("Float64") == 0
    table = {"peak_flops_per_s": peak, "peak_bytes_per_s": bandwidth, "whole_domains": whole}
    return pd.DataFrame(table).assign(held=stated), from_data


def ceilings(rows: pd.DataFrame, machine: Machine) -> pd.DataFrame:
    """For one machine's rows. What the hardware table lacks is the highest rate in them."""
    held = rows.select_dtypes("number").reindex(columns=HELD)
    held["cores"] = held["cores"].fillna(held["threads"] * held["nodes"].fillna(1))
    on_gpus = rows.reindex(columns=PRECISIONS).notna().any(axis=None) or (held["gpus"] > 0).any()
    is_gpu = on_gpus or machine.bytes_per_memory_clock or machine.fp32_per_clock
    table, from_data = (_gpu if is_gpu else _cpu)(rows, held, machine)
    listed = ", ".join(peak for peak in Peak if peak in from_data)
    return table.assign(device="gpu" if is_gpu else "cpu", peaks_from_data=listed or None)
