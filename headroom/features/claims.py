"""The windows of time in which a job has claim to a node, a GPU or a job label.

Labels outlive their jobs, so a label holds only on an attempt's nodes and while it ran.
"""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping
from typing import NamedTuple

import pandas as pd

from headroom.features.ownership import (
    FOREVER,
    SHARED,
    STALE,
    TWO_CLUSTERS,
    UNDATED,
    UNRECORDED,
    device_key,
    label_key,
    node_key,
)
from headroom.features.records import Window
from headroom.schema.calendar import epoch_ms
from headroom.schema.metrics import UNDATED_BEFORE_MS, UNNAMED_NODE

SECOND, MINUTE = 1000, 60_000
# Time zones differ by half hours. A series' ends are near its job's, though not on them.
ZONE_STEP, WIDEST_ZONES, NEAR = 30 * MINUTE, 26 * 60 * MINUTE, 3 * MINUTE
# A start, an end and an owner.
_Claim = tuple[int, int, int]


def _disjoint(key: str, claims: Iterable[_Claim]) -> Iterator[Window]:
    """Windows that do not overlap: where claims do, the samples are shared."""
    events = []
    for start, end, owner in claims:
        if start < end:
            events += [(start, True, owner), (end, False, owner)]
    active, since = list[int](), 0
    for time, begins, owner in sorted(events):
        if active and time > since:
            is_alone = active.count(active[0]) == len(active)
            yield Window(key, since, time, active[0] if is_alone else SHARED)
        if begins:
            active.append(owner)
        else:
            active.remove(owner)
        since = time


def _spans(jobs: pd.DataFrame) -> pd.DataFrame:
    return jobs.assign(first=epoch_ms(jobs["start"]), last=epoch_ms(jobs["until"]))


def _hosts(jobs: pd.DataFrame) -> dict[int, list[str]]:
    texts = zip(jobs.index.tolist(), jobs["node_list"].fillna("").tolist(), strict=True)
    return {row: text.split(",") if text else [] for row, text in texts}


def _by_id(jobs: pd.DataFrame) -> dict[str, list[int]]:
    """The attempts that a label may mean. A raw id comes first: an array's last task has its id."""
    ran = (jobs["start"].notna() | (jobs["elapsed_s"] != 0)).to_numpy()
    attempts: dict[str, list[int]] = {}
    for column in ("job_id", "raw_id"):
        ids, rows = jobs[column][ran].dropna(), defaultdict(list)
        for row, label in zip(ids.index.tolist(), ids.tolist(), strict=True):
            rows[str(label)].append(row)
        attempts |= rows
    return attempts


def _in_two_clusters(jobs: pd.DataFrame, hosts: Mapping[int, list[str]]) -> set[str]:
    """The nodes that the records of more than one cluster name."""
    named = jobs.groupby("cluster").groups.values() if jobs["cluster"].nunique() > 1 else ()
    counts = Counter(node for rows in named for node in {n for row in rows for n in hosts[row]})
    return {node for node, count in counts.items() if count > 1}


def location_windows(
    jobs: pd.DataFrame, devices: pd.DataFrame, gpus_seen: Mapping[str, int]
) -> Iterator[tuple[str, Window]]:
    """The windows of the device map and of whole nodes, each with its node."""
    spans = _spans(jobs).dropna(subset=["first", "last"])
    hosts, edges = (
        _hosts(spans),
        (spans[edge].astype("int64").tolist() for edge in ("first", "last")),
    )
    own = dict(zip(hosts, zip(*edges, hosts, strict=True), strict=True))
    whole: dict[str, list[_Claim]] = defaultdict(list)
    held = zip(hosts, spans["gpus"].tolist(), spans["gpu_sharing"].notna().tolist(), strict=True)
    for row, gpus, is_sharing in held:
        seen = [gpus_seen[node] for node in hosts[row] if node in gpus_seen]
        if gpus == 0 or not seen:
            continue
        # A node without telemetry is taken to be like the job's others.
        there = sum(seen) + max(seen) * (len(hosts[row]) - len(seen))
        first, last, _ = own[row]
        claim = first, last, SHARED if gpus < there or is_sharing else row
        for node in hosts[row]:
            whole[node].append(claim)
    mapped: dict[str, dict[str, list[_Claim]]] = defaultdict(lambda: defaultdict(list))
    attempts = _by_id(spans) if len(devices) else {}
    for label, node, gpu in devices[["job_id", "node", "gpu"]].to_numpy().tolist():
        for row in attempts.get(label, []):
            if node in hosts[row] or not hosts[row]:
                mapped[node][device_key(node, gpu)].append(own[row])
    doubtful = _in_two_clusters(spans, hosts)
    for node in sorted((whole.keys() | mapped.keys()) & gpus_seen.keys()):
        claims = {node_key(node): whole[node], **mapped[node]}
        if node in doubtful:
            claims = {node_key(node): [(0, FOREVER, TWO_CLUSTERS)]}
        for key, some in claims.items():
            for window in _disjoint(key, some):
                yield node, window


class _Run(NamedTuple):
    """An attempt's row, when its label holds, and the reason for a later sample."""

    first: int
    end: int
    row: int
    afterwards: int


def _runs(spans: pd.DataFrame) -> pd.DataFrame:
    """Records cut times down to the second, or some sources to the minute, so an end is late."""
    by_minute = (spans["first"].fillna(0) % MINUTE == 0).groupby(spans["path"]).transform("all")
    finer = (spans["elapsed_s"] % 60 > 0).groupby(spans["path"]).transform("any")
    slack = (by_minute & finer).map({True: MINUTE, False: SECOND}).where(spans["end"].notna(), 0)
    return pd.DataFrame(
        {
            "first": spans["first"].fillna(0),
            "end": (spans["last"] + slack).fillna(FOREVER),
            "row": spans.index,
            "afterwards": spans["end"].notna().map({True: STALE, False: UNRECORDED}),
        }
    ).astype("int64")


def _zone_shift(runs: list[_Run], first: int, last: int) -> int | None:
    """The half hours, if any, by which a label's samples fit its attempts from end to end."""
    if not runs:
        return None
    shift = round((first - runs[0].first) / ZONE_STEP) * ZONE_STEP
    misfit = max(abs(first - shift - runs[0].first), abs(last - shift - runs[-1].end))
    return shift if abs(shift) <= WIDEST_ZONES and misfit <= NEAR else None


def _shifted(run: _Run, shift: int) -> _Run:
    if not (shift and run.first):
        return run
    return run._replace(first=run.first + shift, end=min(run.end + shift, FOREVER))


def _windows(key: str, runs: list[_Run], first: int, last: int) -> list[Window]:
    """Those that reach into the time from `first` to `last`."""
    since, reason = UNDATED_BEFORE_MS, STALE
    claims = [(0, since, runs[0].row if len(runs) == 1 else UNDATED)]
    borders = [max(run.first, since) for run in runs]
    for run, start, following in zip(runs, borders, [*borders[1:], FOREVER], strict=True):
        end = min(max(start, run.end), following)
        claims += [(since, start, reason), (start, end, run.row)]
        since, reason = end, run.afterwards
    claims.append((since, FOREVER, reason))
    return [Window(key, a, b, owner) for a, b, owner in claims if a < b and a <= last and first < b]


def _contested(runs: list[_Run], clusters: Mapping[int, str]) -> list[_Run]:
    """Jobs of two clusters that have one id and node at the same time cannot be told apart."""

    def is_contested(run: _Run) -> bool:
        return any(
            clusters.get(other.row, own) != own and other.first < run.end and run.first < other.end
            for other in runs
            if (own := clusters.get(run.row))
        )

    return [run._replace(row=TWO_CLUSTERS) if is_contested(run) else run for run in runs]


def label_windows(
    jobs: pd.DataFrame, labels: Mapping[str, tuple[int, int]], nodes_seen: Container[str]
) -> dict[str, list[Window]]:
    """The windows of each label, given the time of its first and last sample."""
    if not labels:
        return {}
    attempts, hosts = _by_id(jobs), _hosts(jobs)
    runs = dict(zip(hosts, map(_Run._make, _runs(_spans(jobs)).to_numpy().tolist()), strict=True))
    clusters = jobs["cluster"].dropna().to_dict() if jobs["cluster"].nunique() > 1 else {}
    own = {label: sorted([runs[row] for row in attempts.get(label, ())]) for label in labels}
    shifts = {label: _zone_shift(own[label], *span) for label, span in labels.items()}
    # A job that is only partly sampled shows no shift, and takes the one that most others show.
    shown = Counter(shift for shift in shifts.values() if shift is not None)
    usual = next((shift for shift, count in shown.items() if 2 * count > shown.total()), 0)
    unnamed = {UNNAMED_NODE} if UNNAMED_NODE in nodes_seen else set()
    found: dict[str, list[Window]] = {}
    for label, shown_shift in shifts.items():
        shift, on_node = usual if shown_shift is None else shown_shift, defaultdict(list)
        for run in own[label]:
            # An exporter may know a node by another name, and then only the label can tell.
            nodes = {node for node in hosts[run.row] if node in nodes_seen} or {""}
            for node in nodes | unnamed:
                on_node[node].append(_shifted(run, shift))
        windows = found[label] = []
        for node, some in on_node.items():
            told_apart = _contested(some, clusters) if clusters and len(some) > 1 else some
            windows += _windows(label_key(label, node), told_apart, *labels[label])
    return found
