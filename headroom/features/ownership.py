"""Whose a sample is: by job label, else by device map, else by a node that one job holds whole."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from headroom.features.records import Window
from headroom.features.series import run_lengths, run_starts
from headroom.io.samples import Label, Samples
from headroom.schema.metrics import UNNAMED_NODE
from headroom.schema.reasons.samples import SampleReason

# An owner is a row of the jobs table, or one of these.
NOBODY, SHARED, UNSELECTED, ANOTHER_JOB, UNKNOWN_LABEL = -1, -2, -3, -4, -5
UNRECORDED, TWO_CLUSTERS, STALE, UNDATED, UNNAMED = -6, -7, -8, -9, -10
REPEATED, OTHER_CLUSTER, WHICH_CLUSTER = -11, -12, -13
# Not an owner: the samples of a cluster that the records name otherwise.
OTHER_NAME = -14
REASONS = {
    NOBODY: SampleReason.NO_JOB,
    SHARED: SampleReason.SHARED_NODE,
    UNSELECTED: SampleReason.EXCLUDED_QOS,
    UNKNOWN_LABEL: SampleReason.UNKNOWN_LABEL,
    UNRECORDED: SampleReason.AFTER_RECORD,
    TWO_CLUSTERS: SampleReason.TWO_CLUSTERS,
    STALE: SampleReason.STALE_LABEL,
    UNDATED: SampleReason.UNDATED,
    UNNAMED: SampleReason.UNNAMED,
    REPEATED: SampleReason.REPEATED,
    OTHER_CLUSTER: SampleReason.OTHER_CLUSTER,
    WHICH_CLUSTER: SampleReason.WHICH_CLUSTER,
}
TIME_BITS = 42  # Epoch milliseconds fit until the year 2109.
FOREVER = (1 << TIME_BITS) - 1


def label_key(label: str, node: str = "") -> str:
    return f"job {label} {node}"


def device_key(node: str, gpu: str) -> str:
    return f"gpu {node} {gpu}"


def node_key(node: str) -> str:
    return f"node {node}"


def in_cluster(key: str, cluster: str | None) -> str:
    """The key for samples that name their cluster."""
    return f"{key}\n{cluster}" if cluster else key


def is_label(key: str) -> bool:
    return key.startswith("job ")


def node_of(key: str) -> str:
    """The node that a key is confined to, or "" if it is not, or if a space makes that doubtful."""
    match key.partition("\n")[0].split(" "):
        case ["job", _, node] | ["gpu", node, _] | ["node", node]:
            return node
    return ""


def factorize_rows(columns: Sequence[Label | np.ndarray]) -> tuple[np.ndarray, list[tuple]]:
    """Numbers the rows by their labels, and lists those, with None for a missing one.

    It is quick where equal rows adjoin.
    """
    codes = [column if isinstance(column, np.ndarray) else column.codes for column in columns]
    starts = run_starts(*codes)
    order = np.lexsort([code[starts] for code in codes])
    groups = run_starts(*(code[starts[order]] for code in codes))
    # The labels count in the order of their first rows.
    firsts, group_numbers = np.unique(starts[order[groups]], return_inverse=True)
    number = np.empty(len(starts), np.int64)
    number[order] = np.repeat(group_numbers, run_lengths(groups, len(order)))
    cells = (c.at(firsts) if isinstance(c, Label) else c[firsts].tolist() for c in columns)
    labels = zip(*cells, strict=True)
    return np.repeat(number, run_lengths(starts, len(codes[0]))), list(labels)


class Labels(NamedTuple):
    """What tells one series from another."""

    node: str
    gpu: str
    job_id: str | None = None
    cluster: str | None = None
    uuid: str | None = None


class Ownership(NamedTuple):
    """For each sample: its number among `series`, its owner, and who held its GPU or node.

    `stale` says that its label's job was not running, so that its GPU decided.
    """

    series: list[Labels]
    which: np.ndarray
    owner: np.ndarray
    by_location: np.ndarray
    stale: np.ndarray


def _series(samples: Samples) -> tuple[np.ndarray, list[Labels]]:
    names = [name for name in Labels._fields if name in samples.labels]
    which, rows = factorize_rows([samples.labels[name] for name in names])
    columns: dict[str, list[str | None]] = {name: [None] * len(rows) for name in Labels._fields}
    for name, values in zip(names, zip(*rows, strict=True), strict=False):
        columns[name] = list(values)
    columns["cluster"] = [name and name.lower() for name in columns["cluster"]]
    return which, list(map(Labels._make, zip(*columns.values(), strict=True)))


class Owners:
    """Looks up many samples at once in windows that do not overlap."""

    def __init__(self, windows: Sequence[Sequence], clusters: Mapping[str, int]) -> None:
        self._clusters = clusters
        table = pd.DataFrame([("", 0, 0, NOBODY), *windows], columns=list(Window._fields))
        codes, keys = pd.factorize(table["key"])
        self._codes = {key: code for code, key in enumerate(keys.tolist())}
        starts = (codes << TIME_BITS) + table["start"].to_numpy()
        order = np.argsort(starts, kind="stable")
        self._starts = starts[order]
        self._ends = ((codes << TIME_BITS) + table["end"].to_numpy())[order]
        self._owners = table["owner"].to_numpy(np.int32)[order]

    def _find(
        self, choices: Iterable[list[str]], which: np.ndarray, time: np.ndarray
    ) -> np.ndarray:
        """The owner under the first choice that has one. Each has a key for every series."""
        found = None
        for keys in choices:
            codes = np.array([self._codes.get(key, 0) for key in keys], np.int64)
            if codes.any():
                points = (codes << TIME_BITS)[which] + time
                window = np.searchsorted(self._starts, points, side="right") - 1
                owner = np.where(points < self._ends[window], self._owners[window], NOBODY)
                found = owner if found is None else np.where(found == NOBODY, owner, found)
        return np.full(len(time), NOBODY, np.int32) if found is None else found

    def of_cluster(self, found: Ownership, code: int) -> np.ndarray:
        """The samples of the clusters that the plan has this code for."""
        named = [self._clusters.get(labels.cluster or "") == code for labels in found.series]
        return np.array(named)[found.which] if any(named) else np.zeros(len(found.which), bool)

    def look_up(self, samples: Samples) -> Ownership:
        time, (which, series) = samples.time, _series(samples)
        devices = [in_cluster(device_key(s.node, s.gpu), s.cluster) for s in series]
        nodes = [in_cluster(node_key(s.node), s.cluster) for s in series]
        owner = by_location = self._find((devices, nodes), which, time)
        stale = np.zeros(len(time), bool)
        if "job_id" in samples.labels:
            here = [in_cluster(label_key(s.job_id or "", s.node), s.cluster) for s in series]
            anywhere = [in_cluster(label_key(s.job_id or ""), s.cluster) for s in series]
            by_label = self._find((here, anywhere), which, time)
            unknown = [UNNAMED if s.node == UNNAMED_NODE else UNKNOWN_LABEL for s in series]
            by_label = np.where(by_label == NOBODY, np.array(unknown)[which], by_label)
            stale = by_label == STALE
            held = (by_location != NOBODY) & (by_location != SHARED)
            unlabelled = samples.labels["job_id"].codes < 0
            owner = np.where(unlabelled | (stale & held), by_location, by_label)
        found = Ownership(series, which, owner, by_location, stale)
        if self._clusters:
            owner[self.of_cluster(found, OTHER_CLUSTER)] = OTHER_CLUSTER
        return found
