"""The figures of imbalance over time and across GPUs, and of its correlations."""

from collections.abc import Mapping
from typing import Literal

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter

from headroom.present.figures.colours import BLUE, GREEN, GREY, ORANGE, VERMILION
from headroom.present.figures.figure import Drawing, no_job_has, panels, placeholder
from headroom.present.rows import by_application, first_row, where
from headroom.present.wording import EXTRA_GAP, METRIC_NAMES, effect, holm, percent, sentence_case
from headroom.schema.metrics import main_activity
from headroom.schema.words import plural

# The measures of each figure: label and colour. The densities show only the merged ones.
TEMPORAL = {
    "temporal": ("Merged", BLUE),
    "cv": ("Coefficient of variation", ORANGE),
    "trend": ("Trend", GREEN),
    "mac": ("Mean absolute change", VERMILION),
}
SPATIAL = {"intra": ("Within nodes", BLUE), "inter": ("Between nodes", VERMILION)}
MERGED = ("temporal", "intra", "inter")
STYLES: dict[str, Literal["-", "--"]] = {"jobs": "-", "node_hours": "--"}
VARIABLES = {
    "temporal": "over time",
    "temporal_peak": "mean below peak",
    "intra": "within nodes",
    "inter": "between nodes",
    "spatial_window": "across GPUs, by minute",
    "peak": "peak",
}
Measures = Mapping[str, tuple[str, str]]


def _main_interval(table: pd.DataFrame) -> tuple[float, str]:
    """The interval with the most allocation, and what to say of it: intervals are never pooled."""
    totals = table.groupby("interval_s")["allocation_share"].sum()
    text = f"Sampled every {totals.idxmax():g} s."
    if len(totals) > 1:
        text += f" Jobs at {plural(len(totals) - 1, 'other interval')} are in the tables only."
    return totals.idxmax(), text


def _draw_distribution(cdf: Axes, pdf: Axes, jobs: pd.DataFrame, measures: Measures) -> None:
    for measure, (_, colour) in measures.items():
        for weighting, style in STYLES.items():
            known = jobs.assign(jobs=1.0).dropna(subset=[measure, weighting]).sort_values(measure)
            values, weights = known[measure], known[weighting]
            if not weights.sum() > 0:
                continue
            shares, width = weights.cumsum() / weights.sum(), 1.8 if measure in MERGED else 1
            cdf.step([0, *values, 1], [0, *shares, 1], where="post", c=colour, ls=style, lw=width)
            if measure in MERGED:
                density, edges = np.histogram(values, 25, (0, 1), density=True, weights=weights)
                pdf.stairs(density, edges, color=colour, linestyle=style, linewidth=width)
    for axes, label in ((cdf, "Cumulative share"), (pdf, "Density")):
        axes.set(xlim=(-0.01, 1.01), ylabel=label, xlabel="Imbalance (0 is even)")
    cdf.set_ylim(0, 1.02)
    cdf.yaxis.set_major_formatter(PercentFormatter(1, 0))


def _distributions(title: str, table: pd.DataFrame, measures: Measures) -> Drawing:
    """A CDF beside a PDF, for the main activity metric and for memory."""
    metrics = sorted(table["metric"].unique(), key=lambda metric: metric == "gpu_mem_util")
    measures = {name: look for name, look in measures.items() if table[name].notna().any()}
    figure, grid = panels(title, 2, len(metrics), height=0.8 + 2.5 * len(metrics), squeeze=False)
    for (cdf, pdf), metric in zip(grid, metrics, strict=True):
        jobs, name = where(table, metric=metric), sentence_case(METRIC_NAMES[metric])
        _draw_distribution(cdf, pdf, jobs, measures)
        rests_on = percent(jobs["allocation_share"].sum(min_count=1))
        cdf.set_title(f"{name}: {plural(len(jobs), 'job')}, {rests_on} of GPU-hours")
    lines = {label: Line2D([], [], color=colour) for label, colour in measures.values()}
    for weighting, style in STYLES.items():
        lines[f"By {weighting.replace('_', ' ')}"] = Line2D([], [], color=GREY, linestyle=style)
    figure.legend(lines.values(), lines, loc="outside right center")
    return Drawing(figure, f"{title}: the cumulative distribution and the density.")


def _medians(summary: pd.DataFrame, metric: str | None, measure: str, words: str) -> str:
    if (rows := where(summary, metric=metric, measure=measure)).empty:
        return ""
    by_jobs, by_hours = rows.itertuples()
    weighted = f" and {by_hours.median:.2f} by node hours" if by_hours.jobs else ""
    return (
        f" For {METRIC_NAMES[str(metric)]}, {words} has the median {by_jobs.median:.2f} by jobs"
        f"{weighted} ({by_jobs.jobs:,} measured, {percent(by_jobs.allocation_share)} of GPU-hours)."
    )


def _shown(table: pd.DataFrame, measures: list[str]) -> pd.DataFrame:
    metrics = [main_activity(table["metric"]), "gpu_mem_util"]
    return table[table["metric"].isin(metrics)].dropna(subset=measures, how="all")


def temporal(dataset: str, table: pd.DataFrame, summary: pd.DataFrame) -> Drawing:
    """`table` has each job's imbalance with its weights."""
    title, table = f"Imbalance over time on {dataset}", _shown(table, ["temporal"])
    if table.empty:
        return no_job_has(title, "three timed samples on a working GPU")
    interval, sampling = _main_interval(table)
    drawing = _distributions(title, where(table, interval_s=interval), TEMPORAL)
    drawing.figure.suptitle(f"{title}, sampled every {interval:g} s", x=0.01, ha="left")
    summary = summary[np.isclose(summary["interval_s"], interval)]
    metrics = (main_activity(table["metric"]), "gpu_mem_util")
    medians = "".join(_medians(summary, each, "temporal", "the merged measure") for each in metrics)
    return Drawing(drawing.figure, f"{drawing.caption} {sampling}{medians}")


def spatial(
    dataset: str, table: pd.DataFrame, summary: pd.DataFrame, tests: pd.DataFrame
) -> Drawing:
    title, table = f"Imbalance across GPUs on {dataset}", _shown(table, list(SPATIAL))
    if table.empty:
        return no_job_has(title, "samples from two GPUs at work")
    drawing, metric = _distributions(title, table, SPATIAL), main_activity(table["metric"])
    caption = drawing.caption + "".join(
        _medians(summary, metric, measure, f"imbalance {label.lower()}")
        for measure, (label, _) in SPATIAL.items()
    )
    if test := first_row(by_application(tests, metric=metric)):
        caption += (
            " Even GPUs that behave alike differ more within nodes than between them, so the gap "
            f"is tested against shuffled GPUs ({test.jobs:,} measured on several nodes): "
            f"{test.finding}{holm(test)}."
        )
        if test.n:
            caption += f" {sentence_case(effect(test, of=EXTRA_GAP))}."
    return Drawing(drawing.figure, caption)


def _label(variable: str) -> str:
    for metric, name in METRIC_NAMES.items():
        if (measure := variable.removeprefix(f"{metric}_")) in VARIABLES and measure != variable:
            return f"{sentence_case(name)}, {VARIABLES[measure]}"
    return "Node hours"


def correlation(dataset: str, table: pd.DataFrame) -> Drawing:
    title = f"Rank correlations of imbalance on {dataset}"
    pairs = table[table["x"] != table["y"]].dropna(subset="spearman")
    if pairs.empty:
        reason = "It needs five jobs with samples at one interval"
        return placeholder(title, f"{reason}.", f"{reason}; see tables/gaps.csv.")
    shares = pairs.groupby("interval_s", as_index=False)["allocation_share"].max()
    interval, sampling = _main_interval(shares)
    table, pairs = where(table, interval_s=interval), where(pairs, interval_s=interval)
    names = [name for name in table["x"].unique() if name in set(pairs["x"])]
    figure, both = panels(title, 2, height=4.7, sharey=True)
    colours = colormaps["RdBu_r"].with_extremes(bad="white")
    for axes, weighting in zip(both, STYLES, strict=True):
        cells = where(table, weighting=weighting).pivot(index="y", columns="x", values="spearman")
        matrix = cells.loc[names[1:], names[:-1]].where(np.tri(len(names) - 1, dtype=bool))
        image = axes.imshow(matrix, cmap=colours, vmin=-1, vmax=1)
        for (row, column), rho in np.ndenumerate(matrix.to_numpy()):
            if column <= row:
                text = "?" if np.isnan(rho) else f"{rho:z.2f}".replace("0.", ".")
                look = {"color": "white" if abs(rho) > 0.6 else "black", "size": 7}
                axes.text(column, row, text, ha="center", va="center", **look)
        ticks = range(len(names) - 1)
        axes.set_xticks(ticks, map(_label, names[:-1]), rotation=40, ha="right", size=8)
        axes.set_yticks(ticks, map(_label, names[1:]), size=8)
        axes.set_title(f"By {weighting.replace('_', ' ')}")
        axes.grid(False)
    figure.colorbar(image, ax=both, shrink=0.6, label="Spearman's correlation")

    caption = (
        f"{title}, each over the jobs that have both values (up to {pairs['jobs'].max():,}, "
        f"{percent(pairs['allocation_share'].max())} of GPU-hours); ? marks too few, or no "
        f"variation. {sampling}"
    )
    by_jobs = where(pairs, weighting="jobs", y="node_hours")
    for row in by_jobs.loc[by_jobs["spearman"].abs().nlargest(1).index].itertuples():
        caption += (
            f' By jobs, the strongest correlation with node hours is {row.spearman:z.2f}, for "'
            f'{_label(row.x)}"; it is a description, not a test.'
        )
    return Drawing(figure, caption)
