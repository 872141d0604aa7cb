"""Where the paper reads a data set's tables: a run's folder, or the published snapshot."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, Protocol, TypeVar

import pandas as pd

from headroom.io.paths import PUBLISHED
from headroom.io.results import read_result
from headroom.schema.tables import all_tables
from headroom.settings.dataset import Dataset


class Source(Protocol):
    """What the paper needs of `Results`."""

    name: str
    kind: str
    synthetic: bool
    settings: dict[str, Any]

    def __getitem__(self, table: str) -> pd.DataFrame: ...


AnySource = TypeVar("AnySource", bound=Source)


class Published:
    """A data set in results/published/. A table that is not there has no rows."""

    def __init__(self, dataset: Dataset, folder: Path = PUBLISHED) -> None:
        self.name, self.kind, self.synthetic = dataset.name, dataset.kind, dataset.synthetic
        self.settings, self._folder = dataset.model_dump(), folder / dataset.name / "tables"

    def __getitem__(self, table: str) -> pd.DataFrame:
        file = self._folder / f"{table}.csv"
        return (
            read_result(file) if file.exists() else pd.DataFrame(columns=all_tables()[table].names)
        )


def real_first(sources: Iterable[AnySource]) -> list[AnySource]:
    """Real campaigns, real fleets, then the synthetic ones; otherwise in the order given."""
    return sorted(sources, key=lambda source: (source.synthetic, source.kind))
