"""The paper's figures of single predictions: against the actual value, and along an axis."""

import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import NullLocator

from headroom.io.files import read_json
from headroom.present.figures.cell import Cell, log_limits, log_ticks
from headroom.present.figures.colours import BLUE, GREY
from headroom.present.figures.figure import Drawing, axes_in, boxes
from headroom.present.paper.effects import label
from headroom.present.report.results import Results
from headroom.present.rows import where
from headroom.present.wording import listed, model_name
from headroom.schema.rows import row_names
from headroom.schema.words import plural
from headroom.settings.titles import TARGETS

MAX_POINTS, MAX_CURVES = 5000, 36
DRAWN = ("actual", "predicted", "low", "high")
UNITS = {"runtime_s": " (s)", "power_w_mean": " (W)"}


@dataclass(frozen=True)
class HeldOut:
    """A task's row of the paper's `tasks`, and the predictions that the paper shows."""

    task: Any
    model: str
    rows: pd.DataFrame


def held_out(results: Results, tasks: pd.DataFrame) -> list[HeldOut]:
    """Of `selected`, or else the first model, with the ends `low` and `high` of each interval."""
    predictions, found = where(results["predictions"], rung="full"), []
    keys, ends = ["task", "model", "row"], results["prediction_intervals"]
    for task in where(tasks, dataset=results.name, status="done").itertuples():
        own = where(predictions, task=task.task)
        model = "selected" if (own["model"] == "selected").any() else task.model
        rows = where(own, model=model).merge(ends[[*keys, "low", "high"]], "left", keys)
        found.append(HeldOut(task, model, rows))
    return found


def _quantity(target: str) -> str:
    return TARGETS.get(
        target, re.sub(" mhz$", " clock (MHz)", target.replace("_", " "))
    ) + UNITS.get(target, "")


def _draw_against_actual(axes: Axes, each: HeldOut) -> None:
    rows = each.rows.iloc[:: -(-len(each.rows) // MAX_POINTS)]
    ends = (-0.03, 1.03) if each.task.is_share else log_limits(rows[["actual", "predicted"]])
    if not each.task.is_share:
        axes.set(xscale="log", yscale="log")
        ticks = log_ticks(*ends)
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_minor_locator(NullLocator())
            axis.set_ticks([*ticks], [*ticks.values()], size=7.5)
    axes.plot(ends, ends, color="black", linewidth=0.7)
    dots: dict[str, Any] = {
        "markersize": 3 if len(rows) > 200 else 6,
        "alpha": 0.55,
        "markeredgewidth": 0,
    }
    axes.plot(rows["actual"], rows["predicted"], ".", color=BLUE, **dots)
    axes.set(xlim=ends, ylim=ends, xlabel=f"{_quantity(each.task.target)}, actual")
    axes.set_title(label(each.task, 32), size=7.5, y=1, x=-0.15)


def against_actual(tasks: Sequence[HeldOut]) -> Drawing:
    title = "Predicted against actual, for applications that the model has not seen"
    figure, places = boxes(title, len(tasks), 4, 1.6, 0.55, 0.55)
    cells = [axes_in(figure, box, 0.25) for box in places]
    for axes, each in zip(cells, tasks, strict=True):
        _draw_against_actual(axes, each)
    for axes in cells[::4]:
        axes.set_ylabel("Predicted")
    caption = (
        f"{title}. A point is a held-out configuration or job, and on the line it is exact. The "
        "model is the automatically selected one where the task has it, and else its first."
    )
    if any(len(each.rows) > MAX_POINTS for each in tasks):
        caption += f" A panel shows at most {MAX_POINTS:,} evenly spaced rows."
    return Drawing(figure, caption)


def along_axis(results: Results, each: HeldOut) -> tuple[pd.DataFrame, str, str] | None:
    """The runs on one line through the configurations, its axis, and the others' values in words.

    The axis is the reference's with the most values. The line is the one with the most runs.
    """
    if results.kind != "campaign":
        return None
    axes = read_json(results.path("work/axes.json"))["axes"]
    reference = next(task for task in results.tasks if task.name == each.task.task).reference
    runs = results["configurations"]
    names = row_names(runs, axes)
    numeric = [name for name in axes if name in reference and runs[name].dtype.kind in "iuf"]
    scored = names.isin(each.rows["row"])
    if not numeric or not scored.any():
        return None
    axis = max(numeric, key=lambda name: runs[name][scored].nunique())
    lines = row_names(runs.assign(application=""), [name for name in axes if name != axis])
    line = lines[scored].value_counts(sort=False).idxmax()
    on_line = (lines == line) & (runs[axis] > 0) & (runs[each.task.target] > 0)
    on_line &= runs["application"].isin(runs["application"][on_line & scored])
    points = pd.DataFrame({"application": runs["application"], "row": names, "x": runs[axis]})
    points = points.assign(actual=runs[each.task.target])[on_line].sort_values("x")
    predicted = each.rows[["row", "predicted", "low", "high", "error"]]
    fixed = re.findall(r"/([^/=]+=[^/]+)", line) if lines[scored].nunique() > 1 else []
    points = points.merge(predicted, "left", "row")
    return (points, axis, listed(fixed) if fixed else "") if len(points) else None


def _draw_curve(cell: Cell, points: pd.DataFrame) -> None:
    x, actual, predicted, low, high = (points[name].to_numpy(float) for name in ("x", *DRAWN))
    scored = predicted > 0
    is_line, size = scored.sum() > 1, 2.5 if scored.sum() > 20 else 5
    cell.band(x, low, high, color=BLUE, alpha=0.2, linewidth=0 if is_line else 6)
    cell.plot(
        x[scored], predicted[scored], color=BLUE, linewidth=1.2, marker="" if is_line else "_"
    )
    cell.plot(x[scored], actual[scored], color="black", linestyle="", marker=".", markersize=size)
    hollow = {"marker": "o", "markerfacecolor": "white", "markersize": 4}
    cell.plot(x[~scored], actual[~scored], color=GREY, linestyle="", **hollow)


def _run_ticks(values: np.ndarray) -> dict[float, str]:
    """The first value that was run, the last, and the one nearest to their middle."""
    low, high = values.min(), values.max()
    distances = np.abs(np.log(values / np.sqrt(low * high)))
    middle = [values[distances.argmin()]] if distances.min() < 0.2 * np.log(high / low) else []
    return {value: f"{value:g}" for value in (low, *middle, high)}


def scaling_curves(each: HeldOut, points: pd.DataFrame, axis: str, fixed: str) -> Drawing:
    errors = points.groupby("application")["error"].median().sort_values(kind="stable")
    ranks = np.linspace(0, len(errors) - 1, min(len(errors), MAX_CURVES)).round().astype(int)
    shown = sorted(errors.index[ranks])
    columns = 3 if len(shown) <= 9 else 4 if len(shown) <= 16 else 5
    title = label(each.task, 200).replace("\n", " ")
    heading = textwrap.shorten(title, 95, placeholder="…")
    figure, places = boxes(heading, len(shown), columns, 4.2 / columns, 0.2, 0.55, foot=0.1)
    x_limits, x_ticks = log_limits(points["x"]), _run_ticks(points["x"].unique())
    curves = [where(points, application=name) for name in shown]
    # A flat curve should look flat beside the others.
    span = np.quantile([b / a for a, b in (log_limits(own[list(DRAWN)]) for own in curves)], 0.75)
    for number, (box, name, own) in enumerate(zip(places, shown, curves, strict=True)):
        y_limits, is_last = log_limits(own[list(DRAWN)], span), number >= len(shown) - columns
        cell = Cell(figure, box, x_limits, y_limits)
        _draw_curve(cell, own)
        cell.ticks({x: text * is_last for x, text in x_ticks.items()}, log_ticks(*y_limits))
        cell.label(0, 1, name if len(name) <= 20 else f"{name[:19]}…", (3, 2), size=8)
        if number % columns == 0:
            upright = {"rotation": 90, "ha": "right", "va": "center", "size": 8}
            cell.label(0, 0.5, _quantity(each.task.target), (-39, 0), **upright)
        if is_last:
            cell.label(0.5, 0, _quantity(axis), (0, -17), size=8, ha="center", va="top")
    caption = (
        f"{title}. Each application along {axis}{f', at {fixed}' * bool(fixed)}. Black points are "
        f"measured. The line is the prediction of {model_name(each.model)}, trained without the "
        "application, and the band its 90% interval. Hollow points, such as the reference runs, "
        "are not predicted. Both scales are logarithmic."
    )
    if len(shown) < len(errors):
        caption += (
            f" These are {len(shown)} of {plural(len(errors), 'application')}, evenly spaced from "
            "the smallest error to the largest."
        )
    return Drawing(figure, caption)
