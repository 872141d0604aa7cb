"""A small panel with logarithmic scales, for figures with dozens. An Axes is slow to draw."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.markers import TICKDOWN, TICKLEFT
from matplotlib.patches import Polygon
from matplotlib.transforms import Bbox, BboxTransform, BboxTransformTo, offset_copy

Limits = tuple[float, float]


def log_limits(values: Any, min_span: float = 1.2) -> Limits:
    """Those of the positive values, with some room, and at least a factor of `min_span` apart."""
    values = np.asarray(values, float)
    known = values[np.isfinite(values) & (values > 0)]
    span = known.max() / known.min()
    room = max(span**0.06, np.sqrt(min_span / span))
    return known.min() / room, known.max() * room


def log_ticks(low: float, high: float) -> dict[float, str]:
    """Two to four round values, with their labels."""
    powers = 10.0 ** np.arange(np.floor(np.log10(low)), np.ceil(np.log10(high)) + 1)
    for steps in ([1], [1, 3], [1, 2, 5], np.arange(1, 10), np.arange(1, 10, 0.1)):
        ticks = [tick for tick in np.outer(powers, steps).ravel() if low <= tick <= high]
        if len(ticks) > 1:
            break
    every = max(1, -(-len(ticks) // 4))
    return {tick: f"{tick:g}".replace("e-0", "e-") for tick in ticks[::every]}


class Cell:
    """`box` is its left, bottom, width and height, as shares of the figure."""

    def __init__(self, figure: Figure, box: Sequence[float], x: Limits, y: Limits) -> None:
        self._figure, self._x, self._y, place = figure, x, y, Bbox.from_bounds(*box)
        self._inside = BboxTransformTo(place) + figure.transFigure
        self._data = BboxTransform(Bbox(np.log([x, y]).T), place) + figure.transFigure
        self.plot([x[0], x[0], x[1]], [y[1], y[0], y[0]], color="black", linewidth=0.8)

    def plot(self, x: Any, y: Any, **style: Any) -> None:
        self._figure.add_artist(Line2D(np.log(x), np.log(y), transform=self._data, **style))

    def band(self, x: Any, low: Any, high: Any, **style: Any) -> None:
        """Over the points that have both ends. An open end stops at the border."""
        known = ~(np.isnan(low) | np.isnan(high))
        x, low, high = (np.asarray(values)[known] for values in (x, low, high))
        if len(x):
            ends = np.clip([*low, *high[::-1]], *self._y)
            outline = np.log([[*x, *x[::-1]], ends]).T
            self._figure.add_artist(Polygon(outline, transform=self._data, zorder=1, **style))

    def label(
        self, x: float, y: float, text: str, points: tuple[float, float], **style: Any
    ) -> None:
        """At shares of the cell, and then so many points away."""
        moved = offset_copy(self._inside, self._figure, *points, units="points")
        self._figure.text(x, y, text, transform=moved, **style)

    def ticks(self, x_ticks: dict[float, str], y_ticks: dict[float, str]) -> None:
        (left, right), (bottom, top) = self._x, self._y
        marks = {"color": "black", "linestyle": "", "markersize": 3, "markeredgewidth": 0.8}
        self.plot([*x_ticks], [bottom] * len(x_ticks), marker=TICKDOWN, **marks)
        self.plot([left] * len(y_ticks), [*y_ticks], marker=TICKLEFT, **marks)
        for tick, text in x_ticks.items():
            if text:
                x = np.log(tick / left) / np.log(right / left)
                self.label(x, 0, text, (0, -5), size=7.5, ha="center", va="top")
        for tick, text in y_ticks.items():
            y = np.log(tick / bottom) / np.log(top / bottom)
            self.label(0, y, text, (-5, 0), size=7.5, ha="right", va="center_baseline")
