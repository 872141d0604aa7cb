"""Which jobs the samples of each cluster can belong to."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import chain
from typing import NamedTuple

import pandas as pd

from headroom.features.records import Contents, Part


class Scope(NamedTuple):
    """The samples with one `cluster` label, or with none (""), by day, and the jobs they may have.

    `unsure` are those of the jobs that name no cluster, and could as well be another's.
    """

    cluster: str
    contents: dict[str, list[Contents]]
    jobs: pd.DataFrame
    unsure: frozenset[int] = frozenset()


def _by_cluster(part: Part) -> Iterable[tuple[str, Contents]]:
    return part.get("clusters", {"": Contents(gpus=part["gpus"], labels=part["labels"])}).items()


def _candidates(
    jobs: pd.DataFrame, found: Mapping[str, dict[str, list[Contents]]]
) -> dict[int, set[str]]:
    """For each job, the clusters with samples of its nodes and, if any has, of its label."""
    of_node: dict[str, set[str]] = defaultdict(set)
    of_label: dict[str, set[str]] = defaultdict(set)
    for cluster, days in found.items():
        for contents in chain.from_iterable(days.values()):
            for index, names in ((of_node, contents["gpus"]), (of_label, contents["labels"])):
                for name in names:
                    index[name].add(cluster)
    candidates = {}
    for row, nodes, *ids in jobs[["node_list", "job_id", "raw_id"]].fillna("").itertuples():
        by_node = set().union(*(of_node[node] for node in nodes.split(",")))
        by_label = set().union(*(of_label[label] for label in ids))
        candidates[row] = by_node & by_label or by_node or by_label
    return candidates


def scopes(jobs: pd.DataFrame, parts: Mapping[str, list[Part]]) -> list[Scope]:
    """Samples without a cluster can be any job's, and so can those of the only cluster sampled
    if no record has its name: Prometheus and Slurm often name one cluster differently.
    """
    found: dict[str, dict[str, list[Contents]]] = defaultdict(lambda: defaultdict(list))
    for day, some in parts.items():
        for cluster, contents in chain.from_iterable(map(_by_cluster, some)):
            found[cluster][day].append(contents)
    result = [Scope("", found.pop(""), jobs)] if "" in found else []
    recorded = jobs["cluster"].astype("str").str.lower()
    if len(found) == 1 and not recorded.isin(list(found)).any():
        return [*result, Scope(*found.popitem(), jobs)]
    candidates = _candidates(jobs[recorded.isna()], found) if found else {}
    for cluster, days in found.items():
        rows = [row for row, names in candidates.items() if cluster in names]
        unsure = frozenset(row for row in rows if len(candidates[row]) > 1)
        own = jobs[(recorded == cluster) | jobs.index.isin(rows)]
        result.append(Scope(cluster, days, own, unsure))
    return result
