"""Learning at a size that tests can afford."""

from functools import partialmethod

from headroom.learn.pipelines import FilledForest
from headroom.stats import hodges_lehmann


def shrink_learning(monkeypatch):
    """Small forests, and no bootstrap: no verdict depends on it, and it has tests of its own."""
    monkeypatch.setattr(hodges_lehmann, "interval", lambda *_: (-1.0, 1.0))
    small = partialmethod(FilledForest.__init__, n_estimators=8)
    monkeypatch.setattr(FilledForest, "__init__", small)
