"""The settings of a fleet's table `usage` and of its monthly page."""

import re
from typing import Self

from pydantic import model_validator

from headroom.settings.base import Amount, Factor, Positive, Settings, Text, mistake


class Size(Settings, title="A size"):
    """What a cluster, partition or GPU model has, under `capacity`."""

    gpus: Positive | None = None
    """How many GPUs jobs can hold at once. Each MIG slice counts as one."""
    cores: Positive | None = None
    """How many CPUs they can hold at once, as the scheduler counts them."""


class Capacity(Settings):
    gpus: Positive | None = None
    """The GPUs of the whole site. By default, the sum over `clusters` if that lists them all."""
    cores: Positive | None = None
    """Its CPUs, in the same way."""
    clusters: dict[str, Size] = {}
    """Each cluster's, by name."""
    partitions: dict[str, Size] = {}
    """Each partition's."""
    gpu_models: dict[str, Size] = {}
    """Each GPU model's, by its name in `jobs.csv`."""

    @property
    def parts(self) -> dict[str, dict[str, Size]]:
        """The sizes under the column of the jobs that has their names."""
        return {
            "cluster": self.clusters,
            "partition": self.partitions,
            "gpu_model": self.gpu_models,
        }


class Energy(Settings):
    pue: Factor | None = None
    """The power usage effectiveness: what the building draws for each kWh of its computers."""
    price_per_kwh: Amount | None = None
    """What electricity costs. It needs `pue` and `currency`."""
    currency: Text | None = None
    """The sign or code of that price, such as `€` or `CHF`."""
    carbon_g_per_kwh: Amount | None = None
    """The carbon intensity of electricity, in grams of CO2 equivalent. It needs `pue`."""

    @model_validator(mode="after")
    def _check_whole(self) -> Self:
        if self.pue is None and (self.price_per_kwh, self.carbon_g_per_kwh) != (None, None):
            raise mistake("has no `pue`", "Add it, or `pue: 1` to leave out cooling and losses")
        if self.price_per_kwh is not None and self.currency is None:
            raise mistake("has a price but no `currency`", "Add one, such as `currency: EUR`")
        return self


class Monthly(Settings):
    month: str | None = None
    """The month to show, such as `2026-03`. By default the latest whole one, or else the latest."""

    @model_validator(mode="after")
    def _check_month(self) -> Self:
        if self.month is not None and not re.fullmatch(r"\d{4}-(0[1-9]|1[0-2])", self.month):
            raise mistake(f"`{self.month}` is not a month", "Write it as year and month: 2026-03")
        return self
