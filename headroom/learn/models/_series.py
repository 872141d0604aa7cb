"""An application's own reference runs, as a series along the axis of parallelism."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from headroom.learn.parallelism import amounts, parallel_axes
from headroom.learn.reference import OF_RUN, PREFIX
from headroom.learn.rows import TARGET


def endings(context: pd.DataFrame) -> list[str]:
    """How each reference run's columns end; none unless there are several."""
    return [name.removeprefix(TARGET) for name in context if name.startswith(TARGET + OF_RUN)]


def labels(context: pd.DataFrame) -> list[str]:
    """The machine and the axes."""
    return [name for name in context if PREFIX + name in context]


def _as_nearest(context: pd.DataFrame, names: Sequence[str]) -> np.ndarray:
    """For each row and reference run, whether the run has the nearest's values of these labels."""
    ends = endings(context)
    same = np.ones((len(context), len(ends)), bool)
    for name in names:
        for i, end in enumerate(ends):
            same[:, i] &= (
                context[PREFIX + name + end].to_numpy() == context[PREFIX + name].to_numpy()
            )
    return same


def varied(context: pd.DataFrame, names: Sequence[str]) -> list[str]:
    """Those of the labels in which the reference runs differ."""
    return [name for name in names if not _as_nearest(context, [name]).all()]


@dataclass(frozen=True)
class Series:
    """Arrays have a row for each row. Sizes and times are relative to the nearest run's.

    `sizes` and `times` have a column for each reference run, NaN if it is not in the row's series.
    """

    axes: list[str]
    name: str  # of what is counted, such as `nodes`
    nearest: np.ndarray  # the nearest run's size
    seconds: np.ndarray  # and its time
    wanted: np.ndarray
    sizes: np.ndarray
    times: np.ndarray
    speed_up: np.ndarray  # that the anchor assumes along the series

    @classmethod
    def of(cls, context: pd.DataFrame, axis: str | None = None) -> Self:
        """Along `axis`; by default along the axes of parallelism in which the runs differ."""
        parallel = parallel_axes(context)
        axes = [axis] if axis else varied(context, parallel) or parallel

        def counted(end: str) -> tuple[np.ndarray, np.ndarray]:
            if axis:
                return context[PREFIX + axis + end].to_numpy(float), context[axis].to_numpy(float)
            return amounts(context, axes, end)

        (nearest, wanted), (source, target) = counted(""), amounts(context)
        seconds = context["anchor"].to_numpy(float) * target / source
        sizes = times = np.ones((len(context), 1))
        if ends := endings(context):
            apart = ~_as_nearest(context, [name for name in labels(context) if name not in axes])
            sizes = np.column_stack([np.divide(*counted(end)) * wanted / nearest for end in ends])
            times = context[[TARGET + end for end in ends]].to_numpy(float) / seconds[:, None]
            sizes, times = np.where(apart, np.nan, sizes), np.where(apart, np.nan, times)
        name = "(" + " * ".join(axes) + ")" if len(axes) > 1 else "".join(axes)
        name = next((one for one in axes if (context[one] == wanted).all()), name)
        speed_up = np.where(source == target, 1, wanted / nearest)
        return cls(axes, name, nearest, seconds, wanted / nearest, sizes, times, speed_up)

    def amdahl(self) -> tuple[np.ndarray, np.ndarray]:
        """The a, b >= 0 for which a + b / size has the least squared relative error.

        If all runs have one size, a is 0: the speed-up is ideal.
        """
        u, v = np.nan_to_num(1 / self.times), np.nan_to_num(1 / (self.times * self.sizes))
        uu, uv, vv, u1, v1 = (x.sum(axis=1) for x in (u * u, u * v, v * v, u, v))
        determinant = uu * vv - uv**2
        one_size = determinant <= 1e-12 * uu * vv
        determinant[one_size] = 1
        a, b = (vv * u1 - uv * v1) / determinant, (uu * v1 - uv * u1) / determinant
        ideal, flat = one_size | (a <= 0), ~one_size & (b <= 0)
        return np.select([ideal, flat], [0, u1 / uu], a), np.select([ideal, flat], [v1 / vv, 0], b)

    def exponent(self) -> np.ndarray:
        """The power of the size that joins the nearest run and the one next to it; else NaN."""
        steps = np.log(self.sizes)
        gaps = np.where(abs(steps) > 1e-9, abs(steps).round(9), np.inf)
        # A run on the row's own side of the nearest comes first, so that the row lies between them.
        behind = ~(steps * np.log(self.wanted)[:, None] > 0) | np.isinf(gaps)
        other = np.lexsort((gaps, behind))[:, :1]
        step, rise = (np.take_along_axis(x, other, 1)[:, 0] for x in (steps, np.log(self.times)))
        return rise / np.where(abs(step) > 1e-9, step, np.nan)

    def formula(self) -> str:
        """Amdahl's law for the first row, in seconds."""
        a, b = (part[0] * self.seconds[0] for part in self.amdahl())
        terms = {f"{a:.5g}": a, f"{b * self.nearest[0]:.5g} / {self.name}": b}
        return " + ".join(text for text, size in terms.items() if size > 1e-9 * (a + b))

    def is_whole_move(self, context: pd.DataFrame) -> bool:
        """Whether the rows differ from their reference only along the series."""
        others = [name for name in labels(context) if name not in self.axes]
        return bool(self.axes) and all((context[n] == context[PREFIX + n]).all() for n in others)
