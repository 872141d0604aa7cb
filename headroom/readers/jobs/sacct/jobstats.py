"""The summary that Jobstats leaves in a job's AdminComment: `JS1:` and gzipped JSON in base64."""

import base64
import json
import math
import re
import zlib
from typing import Any

import numpy as np
import pandas as pd

from headroom.io.audit import Audit
from headroom.io.bounds import with_doubt
from headroom.readers.job_records import CGROUP, SUMMARY_SPAN
from headroom.schema.metrics import IDLE
from headroom.schema.reasons.jobs import JobReason

# A summary takes about 300 bytes for each node.
MAX_SUMMARY_BYTES = 1 << 25
_SUMMARY = re.compile(r"(?i)JS1:([\w+/=]*)")
_EMPTY = ("none", "short")
_NODE_TOTALS = {
    "cpus": "cpus",
    "total_cpu_s": "total_time",
    "memory_peak_bytes": "used_memory",
    "memory_allocated_bytes": "total_memory",
}
_IN_EVERY_SUMMARY = {*_NODE_TOTALS, "elapsed_s", "gpus"}


def _unpacked(packed: str) -> Any:
    stream = zlib.decompressobj(zlib.MAX_WBITS | 16)
    text = stream.decompress(base64.b64decode(packed), MAX_SUMMARY_BYTES)
    if not stream.eof:
        raise ValueError("cut short or too large")
    return json.loads(text)


def _amount(value: Any) -> float:
    """A key may be absent, and Prometheus' NaN may have come through."""
    return float(value) if type(value) in (int, float) and 0 <= value < math.inf else math.nan


def _figures(summary: Any) -> dict[str, float]:
    nodes = list(summary["nodes"].values())
    # With one node unknown, the job's total is.
    figures = {
        ours: sum(_amount(node.get(theirs)) for node in nodes) or math.nan
        for ours, theirs in _NODE_TOTALS.items()
    }
    percents = [_amount(v) for node in nodes for v in node.get("gpu_utilization", {}).values()]
    means = [percent / 100 for percent in percents if percent <= 100]
    memory = [
        _amount(used) / (_amount(node.get("gpu_total_memory", {}).get(gpu)) or math.nan)
        for node in nodes
        for gpu, used in node.get("gpu_used_memory", {}).items()
    ]
    figures |= {"elapsed_s": _amount(summary.get("total_time"))}
    figures |= {"gpus": _amount(summary.get("gpus"))}
    if shares := [share for share in memory if share <= 1]:
        figures |= {"gpu_mem_util_max": max(shares), "gpu_mem_util_gpus": len(shares)}
    if means:
        figures |= {"gpu_util_mean": float(np.mean(means)), "gpu_util_gpus": len(means)}
        figures |= {"carried_idle_gpus": sum(mean < IDLE for mean in means)}
    return figures | {"impossible": len(percents) - len(means), "listed": len(nodes)}


def summaries(comments: pd.Series) -> pd.DataFrame:
    """The figures of each comment that has a summary, and whether that is `empty` or `damaged`."""
    found: dict[int, dict[str, float]] = {}
    comments = comments.dropna()
    for row, comment in zip(comments.index.tolist(), comments.tolist(), strict=True):
        if (match := _SUMMARY.search(comment)) is None:
            continue
        try:
            found[row] = (
                {"empty": 1} if match[1].lower() in _EMPTY else _figures(_unpacked(match[1]))
            )
        except (
            *(ValueError, zlib.error, RecursionError, OverflowError),
            *(KeyError, TypeError, AttributeError),  # JSON of another shape
        ):
            found[row] = {"damaged": 1}
    return pd.DataFrame(list(found.values()), pd.Index(list(found), int), dtype=float)


def with_summaries(jobs: pd.DataFrame, found: pd.DataFrame, audit: Audit) -> pd.DataFrame:
    """The jobs with Jobstats' counts where sacct has none, and its usage beside sacct's."""
    found, locations = found[found.index.isin(jobs.index)], jobs["location"]
    damaged, empty = (x.notna() for _, x in found.reindex(columns=["damaged", "empty"]).items())
    audit.mark("dropped", JobReason.DAMAGED_SUMMARY, locations[found.index[damaged]], "summaries")
    audit.mark("read", JobReason.EMPTY_SUMMARY, locations[found.index[empty]], "summaries")
    found = found[~damaged & ~empty]
    audit.mark("read", JobReason.SUMMARY, locations[found.index], "summaries")
    if not len(found):
        return jobs
    kept = [name for name in found if name in _IN_EVERY_SUMMARY or found[name].notna().any()]
    figures = found[kept].reindex(jobs.index)
    impossible = figures.pop("impossible") > 0
    audit.mark("dropped", JobReason.IMPOSSIBLE_UTILISATION, locations[impossible], "jobs")
    jobs = with_doubt(jobs, "gpu_util_mean", impossible)
    partial = figures.pop("listed") < jobs["nodes"]
    audit.mark("dropped", JobReason.PARTIAL_SUMMARY, locations[partial], "summaries")
    figures.loc[partial, list(_NODE_TOTALS)] = np.nan
    figures["memory_requested_bytes"] = figures["memory_allocated_bytes"]
    figures[SUMMARY_SPAN] = figures["elapsed_s"]
    figures = figures.rename(columns=CGROUP)
    known = jobs.reindex(columns=figures.columns)
    return jobs.assign(**known.fillna(figures))
