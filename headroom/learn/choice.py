"""Which applications to run on a new machine, judged from the old machine's runs alone."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from headroom.learn.models._resources import rates
from headroom.learn.models._similar import Ranks, likeness
from headroom.learn.models.cross_machine import main_features, size_of
from headroom.learn.reference import PREFIX
from headroom.learn.task import Rows


def _traits(configurations: pd.DataFrame, axes: Sequence[str]) -> np.ndarray:
    """What decides how a run fares elsewhere: its axes, its time, its traffic and its rates."""
    numbers = configurations.select_dtypes("number")
    own, labels = numbers.filter(axes), configurations[list(axes)]
    shared = [
        name
        for name in labels.columns.difference(own.columns)
        if configurations.groupby(name)["family"].nunique().max() > 1
    ]
    texts = [pd.get_dummies(labels[name], prefix=name, prefix_sep="=") for name in shared]
    features = pd.concat([own, *texts, numbers.drop(columns=list(own)).add_prefix(PREFIX)], axis=1)
    rows = Rows(features.astype(float), labels.join(labels.add_prefix(PREFIX)))
    traits = [size_of(rows), *rates(rows).values(), rows.features[main_features(rows)]]
    values = np.column_stack(traits)
    ranks = Ranks(values)(values, unknown=0.5)
    return ranks[:, np.ptp(ranks, axis=0) > 0]


def choose(configurations: pd.DataFrame, axes: Sequence[str], count: int) -> pd.DataFrame:
    """Up to `count` families, the most useful first, from one machine's configurations.

    Each is the one that most raises the configurations' likeness to their nearest chosen one. So
    a longer list begins with the shorter.
    """
    traits = _traits(configurations, axes)
    order = np.lexsort([configurations["runtime_s"], *traits.T])  # Ties go by value, not by name.
    traits, configurations = traits[order], configurations.iloc[order]
    codes, names = pd.factorize(configurations["family"])
    near = np.array([likeness(traits[codes == i], traits).max(axis=0) for i in range(len(names))])
    best, chosen = np.zeros(len(codes)), list[int]()
    for _ in range(min(count, len(names))):
        gains = np.maximum(near, best).sum(axis=1).round(9)
        gains[chosen] = -1
        chosen.append(int(gains.argmax()))
        best = np.maximum(best, near[chosen[-1]])
    nearest = near[chosen].argmax(axis=0)
    return pd.DataFrame(
        {
            "benchmark": names[chosen],
            "configurations": np.bincount(codes)[chosen],
            "runtime_s": np.bincount(codes, configurations["runtime_s"])[chosen],
            "stands_for": np.bincount(nearest, minlength=len(chosen)) / len(codes),
        }
    )
