"""The paper's figures that come from its own tables: effects, ladders and learning curves."""

import textwrap
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, NullLocator

from headroom.present.figures.colours import BLUE, GREY
from headroom.present.figures.figure import Drawing, axes_in, boxes, panels
from headroom.present.figures.learning import VERDICT_COLOURS
from headroom.present.paper import words
from headroom.present.paper.findings import CONSTANT, FORMULA, MEASURING, answers
from headroom.present.paper.tables import Tables
from headroom.present.rows import where
from headroom.present.wording import listed, model_name

PANELS = {
    CONSTANT: "Model against\nthe constant",
    FORMULA: "Model against\na simple formula",
    MEASURING: "All measurements\nagainst none",
}
# The axis of the effects is linear up to this size, and logarithmic beyond.
LINEAR = 0.01
MARKERS = {"better": "o", "worse": "X", "unclear": "s", "untestable": "d"}


def label(task: Any, width: int) -> str:
    """The task's title and marks. The figure as a whole is marked as synthetic."""
    marks = [mark.removesuffix(" task") for mark in words.marks(task) if mark != "synthetic"]
    notes = ", ".join([task.dataset, *marks, *["absolute error"] * task.is_share])
    title = textwrap.fill(task.title, width, max_lines=2, placeholder="…")
    return f"{title}\n{textwrap.fill(f'({notes})', width, max_lines=2, placeholder='…)')}"


def _point(verdict: str) -> dict[str, Any]:
    colour = VERDICT_COLOURS[verdict]
    fill = "white" if colour == GREY else colour
    return {"marker": MARKERS[verdict], "color": colour, "markerfacecolor": fill, "linestyle": ""}


def has_effects(tables: Tables, synthetic: bool) -> bool:
    return bool(answers(tables, CONSTANT, synthetic))


def forest(tables: Tables, synthetic: bool) -> Drawing:
    found = {q: some for q in PANELS if (some := answers(tables, q, synthetic))}
    tasks = list(where(tables["tasks"], status="done", synthetic=synthetic).itertuples())
    lines = {task.Index: position for position, task in enumerate(tasks)}
    title = "Change of error on unseen applications, with 95% intervals"
    height = 1.9 + 0.46 * len(tasks)
    figure, (row,) = panels(title, len(found), 1, height, sharex=True, sharey=True, squeeze=False)
    for axes, (question, some) in zip(row, found.items(), strict=True):
        axes.set_xscale("symlog", linthresh=LINEAR, linscale=0.8)
        for task, test in some:
            y = lines[task.Index]
            axes.plot([test.ci_low, test.ci_high], [y, y], color=VERDICT_COLOURS[test.verdict])
            axes.plot(test.hodges_lehmann, y, **_point(test.verdict))
        axes.axvline(0, color="black", linewidth=0.8)
        axes.set(title=PANELS[question], xlabel="Effect (left is better)")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_locator(NullLocator())
    for axes in row:
        axes.tick_params(labelsize=7.5)
        axes.tick_params("x", rotation=90)
    row[0].set_yticks(range(len(tasks)), [label(task, 52) for task in tasks])
    row[0].set_ylim(len(tasks) - 0.5, -0.5)
    verdicts = {test.verdict for some in found.values() for _, test in some}
    keys = [Line2D([], [], label=name, **_point(name)) for name in MARKERS if name in verdicts]
    figure.legend(handles=keys, loc="upper left", bbox_to_anchor=(0, 1 - 0.3 / height), ncols=2)
    caption = (
        f"{title}. Each point is the Hodges-Lehmann change of the error factor over a task's "
        "applications. The model is the automatically selected one where the task has it, and else "
        "its first; the formula is Amdahl's law where it was fitted, and else the rule of thumb. "
        f"The axis is logarithmic beyond {LINEAR:g}. Intervals are not corrected for multiple "
        "tests, so one can exclude 0 where the verdict is unclear. Fewer than six applications "
        "give none."
    )
    return Drawing(figure, caption)


def _errors(rows: pd.DataFrame) -> list[float]:
    return [words.error(row) for row in rows.itertuples()]


def _draw_ladder(axes: Axes, steps: pd.DataFrame) -> None:
    x = np.arange(len(steps))
    axes.plot(x, _errors(steps), color=BLUE)
    for position, step in enumerate(steps.itertuples()):
        style = _point(step.verdict) if position else {"marker": "o", "color": "black"}
        axes.plot(position, words.error(step), **style)
    names = steps["rung"].replace({"axes": "none", "full": "all"})
    names = names.where(steps["model"] != "constant", "constant").str.replace("_", " ")
    slant: dict[str, Any] = (
        {"rotation": 25, "ha": "right", "rotation_mode": "anchor"} if len(x) > 4 else {}
    )
    axes.set_xticks(x, [name[:18] for name in names], size=7.5, **slant)
    axes.set(xlim=(-0.4, len(x) - 0.6), xlabel="" if slant else "Measurements")


def _draw_curve(axes: Axes, points: pd.DataFrame, axis: str) -> None:
    levels, is_density = points["level"], axis == "density"
    axes.fill_between(levels, points["low"], points["high"], color=BLUE, alpha=0.15, lw=0)
    axes.plot(levels, _errors(points), "o-", color=BLUE)
    axes.set_xticks(levels, [format(level, ".0%" if is_density else ".0f") for level in levels])
    axes.set_xlabel(
        "Rows of each application in training" if is_density else "Applications in training"
    )


def learning(tables: Tables, dataset: str) -> Drawing:
    """A line of three panels for each task of a data set."""
    tasks = list(where(tables["tasks"], status="done", dataset=dataset).itertuples())
    title = f"More measurements, more runs or more applications: {dataset}"
    figure, places = boxes(title, 3 * len(tasks), 3, 1.25, 0.35, 0.5)
    cells = [axes_in(figure, box, 0.25) for box in places]
    for number, task in enumerate(tasks):
        left, *curves = row = cells[3 * number : 3 * number + 3]
        own = {"dataset": dataset, "task": task.task}
        _draw_ladder(left, where(tables["ladder"], **own))
        for axes, axis in zip(curves, ("density", "coverage"), strict=True):
            _draw_curve(axes, where(tables["learning_curves"], **own, axis=axis), axis)
        floor = 0 if task.is_share else 1
        top = floor + 1.1 * max(1e-3, *(axes.dataLim.y1 - floor for axes in row))
        for axes in row:
            axes.set_ylim(floor, top)
            axes.yaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10]))
        for axes in curves:
            axes.tick_params(labelleft=False)
        left.set_title(label(task, 90).replace("\n", " "), size=9, y=1.02)
        left.set_ylabel(words.measure(task).capitalize())
    caption = (
        f"{title}. The median error of {listed(model_name(task.model) for task in tasks)} on "
        "unseen applications. Left, the ladder: a filled circle is a rung that beats the one "
        "before it, a cross one that does worse, and a hollow point neither. Middle and right, the "
        "learning curves: a band spans the random draws of the training set."
    )
    return Drawing(figure, caption)
