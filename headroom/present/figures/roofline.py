"""The roofline, with a panel for each machine."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import NullFormatter, StrMethodFormatter

from headroom.present.figures.colours import BLUE, GREY, VERMILION
from headroom.present.figures.figure import Drawing, panels, placeholder, say
from headroom.present.rows import where
from headroom.present.skipped import why_no_roofline
from headroom.present.wording import is_or_are, percent
from headroom.schema.reasons.diagnosis import Peak

CLASSES: dict[str, dict[str, Any]] = {
    "Efficient": {"marker": "o", "color": BLUE},
    "Inefficient": {"marker": "x", "color": VERMILION},
    "Unknown: pipes missing": {"marker": "^", "color": GREY, "markerfacecolor": "none"},
}
POINT: dict[str, Any] = {"markersize": 3.5, "alpha": 0.6, "markeredgewidth": 0.8}
PEAKS = ["peak_flops_per_s", "peak_bytes_per_s"]
MAX_PANELS, ACROSS = 6, 3
# Runs with next to no flops would squeeze all others into a corner.
MIN_INTENSITY = 1e-3


def _classes(rows: pd.DataFrame) -> pd.Series:
    efficient, inefficient, unknown = CLASSES
    return rows["efficient"].map({True: efficient, False: inefficient}).fillna(unknown)


def _draw(axes: Axes, rows: pd.DataFrame, is_fleet: bool) -> None:
    scale = 1e9 * (rows["held"] if is_fleet else pd.Series(1, rows.index))
    roofs = rows[PEAKS].div(scale, axis=0).round(3).drop_duplicates()
    if not is_fleet:  # The roofs of the smallest and the largest allocation.
        roofs = roofs.agg(["min", "max"])
    ridges = roofs[PEAKS[0]] / roofs[PEAKS[1]]
    low = min(rows["intensity"].min(), ridges.min()) / 2
    high = max(rows["intensity"].max(), ridges.max()) * 3
    for (peak, bandwidth), ridge in zip(roofs.to_numpy(), ridges, strict=True):
        axes.plot([low, ridge, high], [low * bandwidth, peak, peak], color="black", linewidth=0.9)
    if is_fleet:
        tops = (rows[PEAKS[0]] / scale).groupby(rows["pipe"]).max().round(3)
        for peak, names in tops.groupby(tops):
            text = ", ".join(names.index)
            axes.text(high, float(str(peak)), text, ha="right", va="bottom", size=7)
    for name, some in rows.groupby(_classes(rows)):
        rate = some["flops_per_s"] / scale[some.index]
        style = CLASSES[str(name)] | POINT
        axes.plot(some["intensity"], rate, linestyle="", rasterized=len(rows) > 5000, **style)
    axes.set(xscale="log", yscale="log", xlim=(low, high), xlabel="Flops a byte")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(StrMethodFormatter("{x:,g}"))
        axis.set_minor_formatter(NullFormatter())


def _sentence(machine: str, rows: pd.DataFrame) -> str:
    efficient, _, unknown = (int((_classes(rows) == name).sum()) for name in CLASSES)
    and_unknown = f" and {unknown:,} unknown" if unknown else ""
    at_least = "at least " if rows["lower_bound"].any() else ""
    median = percent(rows["fraction_of_roof"].median())
    estimated = rows["peaks_from_data"].dropna()
    return (
        f" On {machine}, {efficient:,} of {len(rows):,} {is_or_are(efficient)} efficient"
        f"{and_unknown}; the median reaches {at_least}{median} of its roof"
    ) + (f" (taken from the data: {estimated.iloc[0]})." if len(estimated) else ".")


def roofline(dataset: str, audit: pd.DataFrame, table: pd.DataFrame) -> Drawing:
    title, is_fleet = f"Roofline of {dataset}", "job_id" in table
    if table.empty:
        return placeholder(title, f"Nothing is on the roofline. {why_no_roofline(audit)}")
    machines = sorted(table["machine"].value_counts().index[:MAX_PANELS])
    across, down = min(len(machines), ACROSS), -(-len(machines) // ACROSS)
    figure, grid = panels(title, across, down, 0.7 + 3.3 * down, squeeze=False)
    drawable = (table["intensity"] >= MIN_INTENSITY) & np.isfinite(table["intensity"])
    caption = f"{title}."
    for axes, machine in zip(grid.flat, machines, strict=False):
        rows = where(table, machine=machine)
        caption += _sentence(machine, rows)
        estimated = set(rows["peaks_from_data"].dropna().astype("str").str.split(", ").explode())
        marked = estimated & {Peak.FLOPS, Peak.BANDWIDTH}
        axes.set_title(f"{machine} (peaks from the data)" if marked else machine)
        if drawable[rows.index].any():
            _draw(axes, rows[drawable[rows.index]], is_fleet)
            axes.set_ylabel("GFLOP/s a GPU, in the busiest pipe" if is_fleet else "GFLOP/s")
        else:
            say(axes, "No intensity: that needs a pipe, DRAM activity and the GPU's peaks.", 30)
    for axes in grid.flat[len(machines) :]:
        axes.set_axis_off()
    present = set(_classes(table[drawable]))
    if handles := [Line2D([], [], ls="", label=n, **CLASSES[n]) for n in CLASSES if n in present]:
        figure.legend(handles=handles, loc="outside upper right", ncols=len(handles))
    if partial := int(table["whole_domains"].eq(False).sum()):
        caption += f" {partial:,} fill a memory domain only in part, which distorts their fraction."
    if not is_fleet:
        caption += " Each run is judged by the roof of what it held; lines are the least and most."
    if hidden := int((~drawable | ~table["machine"].isin(machines)).sum()):
        rare = ", or on a rare machine" if table["machine"].nunique() > MAX_PANELS else ""
        caption += (
            f" {hidden:,} {is_or_are(hidden)} in the table only, with an intensity that is unknown "
            f"or under {MIN_INTENSITY}{rare}."
        )
    return Drawing(figure, caption)
