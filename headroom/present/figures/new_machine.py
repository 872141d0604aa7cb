"""The error on a new machine against the number of benchmarks that ran on it."""

import textwrap

import pandas as pd
from matplotlib.axes import Axes

from headroom.present.figures.colours import BLUE, FAINT, GREY
from headroom.present.figures.figure import Drawing, panels, placeholder
from headroom.present.rows import first_row, where
from headroom.present.wording import task_title

COLUMNS = 2


def _draw(axes: Axes, rows: pd.DataFrame) -> None:
    is_factor = rows["median_error_factor"].notna().any()
    column = "median_error_factor" if is_factor else "median_abs_error"
    random, chosen = (where(rows, choice=choice) for choice in ("random", "chosen"))
    x = random["benchmarks"].astype(float)
    axes.vlines(x, random["low"], random["high"], FAINT, linewidth=5, label="Range of the draws")
    axes.plot(x, random[column], "s--", color=GREY, label="Random")
    axes.plot(chosen["benchmarks"].astype(float), chosen[column], "o-", color=BLUE, label="Chosen")
    axes.set(xscale="log", xlabel="Benchmarks run on the new machine")
    axes.set_ylabel("Median error factor" if is_factor else "Median absolute error")
    axes.set_xticks(x, [f"{level:g}" for level in x])
    axes.minorticks_off()
    axes.set_ylim(bottom=int(is_factor))


def new_machine(dataset: str, table: pd.DataFrame, tasks: pd.DataFrame) -> Drawing:
    title = f"A new machine from a few benchmarks, on {dataset}"
    if table.empty:
        reason = "No task has a machine as its reference and more than five applications."
        return placeholder(title, reason)
    by_task = table.groupby("task", sort=False)
    columns, lines = min(COLUMNS, len(by_task)), -(-len(by_task) // COLUMNS)
    figure, grid = panels(title, columns, lines, 0.5 + 2.8 * lines, squeeze=False)
    for axes, (name, rows) in zip(grid.flat, by_task, strict=False):
        _draw(axes, rows)
        axes.set_title(textwrap.fill(task_title(first_row(tasks, task=name)), 52))
    for axes in grid.flat[len(by_task) :]:
        axes.set_axis_off()
    grid[0, 0].legend()
    return Drawing(
        figure,
        f"{title}. The model is trained on the benchmarks that ran on both machines, and scored on "
        "all others. They are drawn at random, or chosen from the old machine's runs alone. The "
        "choice may prefer benchmarks with many configurations.",
    )
