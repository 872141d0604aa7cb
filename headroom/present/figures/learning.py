"""A task's ladder and learning curves. The captions are separate, as they wait for the seeds."""

import textwrap
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from headroom.present.figures.colours import BLUE, GREEN, GREY, VERMILION
from headroom.present.figures.figure import Drawing, panels, placeholder, say
from headroom.present.rows import by_application, first_row, where
from headroom.present.wording import amount, conclusion, model_name, task_title
from headroom.schema.words import plural
from headroom.stats.digits import quoted, span

LADDER, CURVES = "What each group of measurements adds", "Learning curves"
SKIPPED = "The task did not run: {}"
CIRCULAR = " The task is circular: it uses the cycles of the very run that it predicts."
SIMULATED = " Its counts are cachegrind's, and so simulated; its runtimes are measured."
VERDICT_COLOURS = {"better": BLUE, "worse": VERMILION, "unclear": GREY, "untestable": GREY}
# For each curve: its axis label, and the words for the whole and for a part of the training set.
AXES = {
    "density": ("Share of each application's rows in training", "all rows", "{:.0%} of them"),
    "coverage": ("Applications in training", "all applications", "{:.0f} of them"),
}
# The ladder ends at this multiple of its highest 90th percentile, or outliers would flatten it.
MAX_HEIGHT = 2
MORE = {"density": "More rows of each application", "coverage": "More applications"}


def _measure(task: Any) -> tuple[str, str]:
    """The ending of the score's column, and its name in words."""
    return ("abs_error", "absolute error") if task.is_share else ("error_factor", "error factor")


def _title(kind: str, dataset: str, task: Any) -> str:
    return f"{kind}: {task_title(task)} ({dataset})"


def _heading(kind: str, task: Any) -> str:
    """Above a chart, in two lines."""
    marks = ["circular"] * bool(task.circular) + ["simulated counts"] * bool(task.simulated)
    title = textwrap.shorten(task_title(task), 70, placeholder="…")
    return f"{title}\n{kind}" + "".join(f" ({mark})" for mark in marks)


def _rungs(rungs: pd.Series, models: pd.Series) -> pd.Series:
    return rungs.where(models != "constant", "constant").str.replace("_", " ")


def _ladder_tests(comparisons: pd.DataFrame) -> pd.DataFrame:
    tests = by_application(comparisons)
    tests = tests[tests["family"].isin(["rungs_vs_constant", "rungs_vs_rungs"])]
    return tests.sort_values("family", kind="stable")


def _draw_noise(axes: Axes, table: pd.DataFrame) -> None:
    if pd.notna(floor := table["noise_floor"].iloc[0]):
        axes.axhline(floor, color=GREEN, linestyle=":", label="Noise floor")


def _draw_errors(axes: Axes, task: Any, steps: pd.DataFrame, each: pd.DataFrame) -> None:
    column, words = _measure(task)
    x = np.arange(len(steps))
    floor, name = (0 if task.is_share else 1), "One application's median"
    top = floor + MAX_HEIGHT * (steps[f"p90_{column}"].max() - floor)
    medians = each.merge(steps[["model", "rung"]])[f"median_{column}"]
    if above := (medians > top).sum() * (top > floor):
        name += f" ({above:,} above the top)"
    for position, step in enumerate(steps.itertuples()):
        own = where(each, model=step.model, rung=step.rung)[f"median_{column}"]
        spread = position + np.linspace(-0.17, 0.17, len(own))
        label = None if position else name
        axes.plot(spread, own, ".", color=GREY, alpha=0.5, markersize=4, label=label)
    axes.plot(x, steps[f"p90_{column}"], "s--", color=VERMILION, label="90th percentile")
    axes.plot(x, steps[f"median_{column}"], "o-", color=BLUE, label="Median")
    _draw_noise(axes, steps)
    names = _rungs(steps["rung"], steps["model"]).str.replace(" ", "\n")
    axes.set_xticks(x, names, size=9 if len(x) < 6 else 7.5)
    axes.set_ylim(floor, top if above else None)
    axes.set(title="Held-out error", ylabel=f"{words.capitalize()} (lower is better)")
    axes.legend(loc="upper left", bbox_to_anchor=(-0.1, -0.13), ncols=2, columnspacing=1)


def _draw_tests(axes: Axes, task: Any, tests: pd.DataFrame) -> None:
    if tests.empty:
        say(axes, "Only the constant was fitted, so nothing is compared.")
        return
    for position, test in enumerate(tests.itertuples()):
        colour = VERDICT_COLOURS[test.verdict]
        axes.plot([test.ci_low, test.ci_high], [position, position], color=colour)
        axes.plot(test.hodges_lehmann, position, "o", color=colour)
        transform = axes.get_yaxis_transform()
        axes.text(1.02, position, test.verdict, color=colour, va="center", transform=transform)
    baselines = _rungs(tests["baseline_rung"], tests["baseline_model"])
    axes.set_yticks(range(len(tests)), _rungs(tests["rung"], tests["model"]) + " vs " + baselines)
    axes.axvline(0, color="black", linewidth=0.8)
    axes.xaxis.set_major_locator(MaxNLocator(5))
    axes.set_ylim(len(tests) - 0.5, -0.5)
    axes.set_title("Change, by application")
    axes.set_xlabel(f"{_measure(task)[1].capitalize()}, 95% interval")


def ladder(
    dataset: str, task: Any, accuracy: pd.DataFrame, each: pd.DataFrame, comparisons: pd.DataFrame
) -> Drawing:
    """`task` is the row of tasks.csv, and `each` the accuracy by application."""
    if task.status != "done":
        return placeholder(_title(LADDER, dataset, task), SKIPPED.format(task.note))
    steps = accuracy[accuracy["model"].isin(["constant", task.model])]
    figure, (left, right) = panels(_heading(LADDER, task), 2, height=4, width_ratios=[3, 2])
    _draw_errors(left, task, steps, each)
    _draw_tests(right, task, _ladder_tests(comparisons))
    return Drawing(figure)


def learning_curve(dataset: str, task: Any, curve: pd.DataFrame) -> Drawing:
    if task.status != "done":
        return placeholder(_title(CURVES, dataset, task), SKIPPED.format(task.note))
    column, words = _measure(task)
    figure, both = panels(_heading(CURVES, task), 2, sharey=True)
    for axes, (axis, (label, _, _)) in zip(both, AXES.items(), strict=True):
        points = where(curve, axis=axis)
        levels = points["level"]
        axes.fill_between(levels, points["low"], points["high"], color=BLUE, alpha=0.15, lw=0)
        axes.plot(levels, points[f"median_{column}"], "o-", color=BLUE)
        axes.set(title=MORE[axis], xlabel=label, xticks=levels)
        _draw_noise(axes, curve)
    both[0].xaxis.set_major_formatter(PercentFormatter(1, 0))
    both[0].set_ylabel(f"Median {words} (lower is better)")
    both[0].set_ylim(bottom=0 if task.is_share else 1)
    if curve["noise_floor"].notna().any():
        both[1].legend()
    return Drawing(figure)


def _margin(task: Any) -> float:
    """Results of a release without margins have none."""
    return getattr(task, "margin", 0.0)


def _caveats(task: Any) -> str:
    return (CIRCULAR if task.circular else "") + (SIMULATED if task.simulated else "")


def ladder_caption(
    dataset: str,
    task: Any,
    accuracy: pd.DataFrame,
    comparisons: pd.DataFrame,
    precision: pd.DataFrame,
) -> str:
    title = _title(LADDER, dataset, task)
    if task.status != "done":
        return f"{title}. {SKIPPED.format(task.note)}"
    (column, words), median = _measure(task), first_row(precision, statistic="median")
    constant = where(accuracy, model="constant").iloc[0]
    caption = (
        f"{title}. {task.target} is predicted for {plural(task.rows, 'row')} of "
        f"{plural(task.applications, 'application')}, each held out from training. The median "
        f"{words} is {constant[f'median_{column}']:.{max(1, median.digits)}f} for the constant and "
        f"{quoted(median)} for {model_name(task.model)} with all features, to the digits "
        f"that survive {plural(median.seeds, 'seed')}."
    )
    if constant["repeated"]:
        percent = amount(100 * (constant["noise_floor"] - 1))
        caption += f" Repeated runs differ by a median {percent}%."
    elif not task.is_share:
        caption += " No scored row has a repeat, so the noise floor is unknown."
    for test in where(_ladder_tests(comparisons), rung="full").itertuples():
        if test.baseline_model == "constant":
            caption += " " + conclusion(
                test, "That model", "the constant", task.applications, _margin(task)
            )
        elif test.baseline_rung == "axes":
            caption += " " + conclusion(
                test, "Measuring", "the axes alone", task.applications, _margin(task)
            )
    return caption + _caveats(task)


def curve_caption(
    dataset: str, task: Any, curve: pd.DataFrame, tests: pd.DataFrame, precision: pd.DataFrame
) -> str:
    title = _title(CURVES, dataset, task)
    if task.status != "done":
        return f"{title}. {SKIPPED.format(task.note)}"
    caption = (
        f"{title}. Median {_measure(task)[1]} of {model_name(task.model)} on held-out "
        "applications; bands and ranges span "
        f"{plural(curve['draws'].max(), 'random draw')} of the training set."
    )
    median = first_row(precision, statistic="median")
    for test in by_application(tests).itertuples():
        axis = test.baseline_rung.partition("=")[0]
        (_, whole, part), thinnest = AXES[axis], where(curve, axis=axis).iloc[0]
        errors = span(thinnest["low"], thinnest["high"], max(1, median.digits))
        subject = f"Training on {whole} ({quoted(median)})"
        baseline = f"{part.format(thinnest['level'])} ({errors})"
        caption += " " + conclusion(test, subject, baseline, task.applications, _margin(task))
    return caption + _caveats(task)
