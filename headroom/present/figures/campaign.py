"""A campaign's figures over all its tasks: price, importance and the matrix of machines."""

import textwrap

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from headroom.present.figures.colours import BLUE, FAINT, GREY, ORANGE, VERMILION
from headroom.present.figures.figure import Drawing, panels, placeholder
from headroom.present.rows import by_application, where
from headroom.present.wording import amount, conclusion, model_name, percent, priced, task_title
from headroom.schema.reasons.campaign import Cause

SHOWN = 8
CAUSES = {
    Cause.OWN_VALUES: (BLUE, "Its own values"),
    Cause.MISSING_VALUES: (VERMILION, "Its missing values"),
    Cause.COUNTER_SET: (ORANGE, "Its counter set"),
    Cause.UNIMPORTANT: (FAINT, "Unimportant"),
}


def _score(table: pd.DataFrame) -> tuple[str, str]:
    """The column of one task's median error, and its name in words."""
    if table["median_error_factor"].notna().any():
        return "median_error_factor", "Median error factor"
    return "median_abs_error", "Median absolute error"


def _titles(tasks: pd.DataFrame) -> dict[str, str]:
    return {task.task: task_title(task) for task in tasks.itertuples()}


def _set_title(axes: Axes, title: str) -> None:
    axes.set_title(textwrap.fill(title, 48, max_lines=2, placeholder="…"), size=9)


def _runs(mean: float) -> str:
    """Not `plural`, which would round a mean."""
    return "1 run" if mean == 1 else f"{amount(mean)} runs"


def _draw_price(left: Axes, right: Axes, steps: pd.DataFrame, task: str) -> str:
    first, last = steps.iloc[0], steps.iloc[-1]
    column, words = _score(steps)
    _, direct, unit = priced(first)
    cost = pd.Series([priced(rung)[0] for rung in steps.itertuples()])
    y, colour = np.arange(len(steps)), VERMILION if first["circular"] else BLUE
    bars = left.barh(y, cost.fillna(0), 0.6, color=colour)
    labels = steps["runs"].map(_runs) + np.where(cost.isna(), ", time unknown", "")
    left.bar_label(bars, labels, padding=3)
    left.xaxis.set_major_locator(MaxNLocator(4))
    left.axvline(direct, color="black", linestyle="--", linewidth=1)
    left.set_yticks(
        y, steps["rung"].where(steps["model"] != "constant", "constant").str.replace("_", " ")
    )
    left.set(xlabel=f"{unit.capitalize()} for one application", ylim=(len(y) - 0.5, -0.5))
    _set_title(left, task + (" (circular)" if first["circular"] else ""))
    left.set_xlim(0, 1.25 * max(direct, cost.max()))
    right.plot(steps[column], y, "o", color=colour, clip_on=False)
    if pd.notna(first["noise_floor"]):
        right.axvline(first["noise_floor"], color=GREY, linestyle=":")
    floor = int(column == "median_error_factor")
    widest = np.nanmax([*steps[column], first["noise_floor"], floor + 1e-3]) - floor
    right.set(xlabel=words, xlim=(floor, floor + 1.1 * widest))
    right.xaxis.set_major_locator(MaxNLocator(5))
    gaps = f" Only {percent(last['complete'])} of the configurations have all of its counters."
    return (
        f" The last rung of “{task}” takes {amount(cost.iloc[-1])} {unit} in "
        f"{_runs(last['runs'])}, against {amount(direct)} for running what it predicts."
    ) + (gaps if last["complete"] < 1 else "")


def price(dataset: str, table: pd.DataFrame, described: pd.DataFrame) -> Drawing:
    title, titles = f"The price of each rung on {dataset}", _titles(described)
    if table.empty:
        return placeholder(title, "No task ran.")
    tasks = [steps for _, steps in table.groupby("task", sort=False)]
    heights = [len(steps) + 0.5 for steps in tasks]
    layout = {"squeeze": False, "sharey": "row", "height_ratios": heights}
    height = 0.7 + sum(0.7 + 0.19 * each for each in heights)
    figure, grid = panels(title, 2, len(tasks), height, **layout)
    caption = f"{title}: the mean for one application, beside the held-out error."
    for (left, right), steps in zip(grid, tasks, strict=True):
        caption += _draw_price(left, right, steps, titles[steps["task"].iloc[0]])
    marks = [Line2D([], [], color="black", ls="--", lw=1, label="Running what is predicted")]
    if table["noise_floor"].notna().any():
        marks.append(Line2D([], [], color=GREY, ls=":", label="Noise floor"))
    figure.legend(handles=marks, loc="upper right", ncols=2)
    if table["circular"].any():
        caption += " A circular task needs the very run that it predicts, so it saves none."
    return Drawing(figure, caption)


def _short(name: str) -> str:
    return name if len(name) <= 34 else f"{name[:15]}…{name[-18:]}"


def _causes(task: str, features: pd.DataFrame) -> str:
    important = features[features["cause"] != Cause.UNIMPORTANT]
    if important.empty:
        return f" In “{task}”, no feature is shown to matter to held-out applications."
    text = f" In “{task}”, {important['feature'].iloc[0]} matters most"
    for cause in (Cause.MISSING_VALUES, Cause.COUNTER_SET):
        if names := list(where(important, cause=cause)["feature"]):
            text += f"; {', '.join(names)} may owe it to the {cause.replace('_', ' ')}"
    return text + "."


def importance(dataset: str, table: pd.DataFrame, described: pd.DataFrame) -> Drawing:
    title, titles = f"Feature importance on {dataset}", _titles(described)
    tasks = dict(list(where(table, kind="feature").groupby("task", sort=False)))
    if not tasks:
        return placeholder(title, "No task ran with a feature.")
    figure, grid = panels(title, 2, len(tasks), 0.7 + 2 * len(tasks), squeeze=False, sharey="row")
    caption = f"{title}, for a random forest: the leading features by either measure."
    for (left, right), (task, features) in zip(grid, tasks.items(), strict=True):
        ranks = features[["permutation", "impurity"]].rank(ascending=False).min(axis=1)
        top = features.loc[ranks.nsmallest(SHOWN).index.sort_values()]
        y, colours = np.arange(len(top)), [CAUSES[cause][0] for cause in top["cause"]]
        left.barh(y, top["permutation"], 0.7, color=colours)
        left.set_yticks(y, top["feature"].map(_short))
        _set_title(left, titles[task])
        left.set(xlabel="Rise in held-out error when permuted")
        left.set_ylim(y[-1] + 0.5, -0.5)
        left.xaxis.set_major_locator(MaxNLocator(4))
        right.barh(y, top["impurity"], 0.7, color=colours)
        right.set(xlabel="Share of impurity in training", xlim=(0, 1))
        caption += _causes(titles[task], features)
    marks = [Patch(color=colour, label=label) for colour, label in CAUSES.values()]
    figure.legend(handles=marks, loc="upper right", ncols=4, columnspacing=0.8, handlelength=1)
    return Drawing(figure, caption)


def _draw_matrix(axes: Axes, cells: pd.DataFrame, column: str, low: float, high: float) -> None:
    grid = cells.pivot(index="train_machine", columns="test_machine", values=column)
    axes.imshow(grid, cmap="Blues", aspect="auto", vmin=low, vmax=high, alpha=0.6)
    decimals = 3 if high - low < 0.1 else 2
    for (row, position), value in np.ndenumerate(grid):
        axes.text(position, row, f"{value:.{decimals}f}", ha="center", va="center")
    axes.set_xticks(range(grid.shape[1]), grid.columns)
    axes.set_yticks(range(len(grid)), grid.index)
    axes.set(xlabel="Scored on", ylabel="Trained on")
    axes.grid(False)


def machines(
    dataset: str,
    summary: pd.DataFrame,
    matrix: pd.DataFrame,
    tests: pd.DataFrame,
    described: pd.DataFrame,
) -> Drawing:
    title, titles = f"Across machines on {dataset}", _titles(described)
    if matrix.empty:
        notes = summary.drop_duplicates("task")
        reasons = "; ".join(
            f"{titles[row.task]}: {row.note.rstrip('.')}" for row in notes.itertuples()
        )
        return placeholder(title, f"There is no matrix ({reasons or 'no task'}).")
    tasks = dict(list(where(matrix, variant="matched").groupby("task", sort=False)))
    height = 0.5 + len(tasks) * (1.3 + 0.45 * matrix["test_machine"].nunique())
    figure, grid = panels(title, 2, len(tasks), height, squeeze=False)
    caption = (
        f"{title}: held-out error on matched configurations, with the counters that all have. "
        "Cells pool all rows, while the tests pair them by application, so the two can differ."
    )
    for both, (task, cells) in zip(grid, tasks.items(), strict=True):
        column, words = _score(cells)
        limits = float(column == "median_error_factor"), cells[column].max()
        both[1].set_visible(cells["model"].nunique() > 1)
        for axes, (model, own) in zip(both, cells.groupby("model", sort=False), strict=False):
            _draw_matrix(axes, own, column, *limits)
            # The matrix lifts the task's own choice of machine, which its title may name.
            heading = f"Like “{textwrap.shorten(titles[task], 46, placeholder='…')}”"
            axes.set_title(f"{heading}\n{words} of {model_name(model)}", size=9)
        for test in by_application(tests, family="machines_hardware", task=task).itertuples():
            cell = cells[cells["train_machine"] + ">" + cells["test_machine"] == test.rung].iloc[0]
            subject = f"In a task like “{titles[task]}” that is scored on {cell['test_machine']}, "
            subject += f"training on {cell['train_machine']}"
            caption += " " + conclusion(test, subject, "training there", cell["test_applications"])
    return Drawing(figure, caption)
