"""The labelled rows of one kind of device, and the folds that hold applications out."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from headroom.diagnose.classifier.labelled import CONTEXT
from headroom.schema.reasons.diagnosis import NoClassifier
from headroom.stats.folds import held_out_rows

Fold = tuple[np.ndarray, np.ndarray]

RANDOM_FOLDS = 5
# The roles of the features that each variant may use.
VARIANTS = {"without_proxies": ("feature",), "with_proxies": ("feature", "proxy")}


@dataclass(frozen=True)
class Cases:
    device: str
    variant: str
    context: pd.DataFrame
    features: pd.DataFrame
    wanted: bool = True

    @property
    def labels(self) -> np.ndarray:
        return self.context["efficient"].to_numpy(bool)

    @property
    def groups(self) -> np.ndarray:
        return self.context["group"].to_numpy()

    @property
    def keys(self) -> dict[str, str]:
        return {"device": self.device, "variant": self.variant}

    def skip_reason(self) -> str | None:
        """Why no classifier is judged on these rows, if none is."""
        if not self.wanted:
            return NoClassifier.TURNED_OFF
        for label, word in ((False, "inefficient"), (True, "efficient")):
            groups = len(set(self.groups[self.labels == label]))
            if groups == 0:
                return NoClassifier.ONE_CLASS.format(label=word)
            if groups == 1:
                return NoClassifier.ONE_APPLICATION.format(label=word)
        return NoClassifier.NO_FEATURES if self.features.empty else None

    def by_application(self) -> list[Fold]:
        rows = np.arange(len(self.labels))
        return [(np.delete(rows, test), test) for test in held_out_rows(self.groups)]

    def at_random(self, seed: int) -> list[Fold]:
        from sklearn.model_selection import StratifiedKFold

        folds = min(RANDOM_FOLDS, np.bincount(self.labels).min())
        splitter = StratifiedKFold(folds, shuffle=True, random_state=seed)
        return list(splitter.split(self.labels, self.labels))


def cases(rows: pd.DataFrame, roles: pd.DataFrame, wanted: bool = True) -> Iterator[Cases]:
    """Each device, without and with the near-proxies, from the tables of `labelled`."""
    for device, some in rows.groupby("device"):
        own = roles[(roles["device"] == device) & roles["usable"]]
        some = some.reset_index(drop=True)
        context = some.reindex(columns=CONTEXT).rename(columns={"job_cluster": "cluster"})
        for variant, allowed in VARIANTS.items():
            names = list(own["feature"][own["role"].isin(allowed)])
            yield Cases(str(device), variant, context, some[names], wanted)
