"""How well efficient runs are told from inefficient ones."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from headroom.present.figures.colours import BLUE, GREY, ORANGE
from headroom.present.figures.figure import Drawing, panels, placeholder
from headroom.present.rows import by_application, first_row, where
from headroom.present.skipped import why_no_class
from headroom.present.wording import conclusion

FOREST = "random_forest"
VARIANTS = {"without_proxies": "without proxies", "with_proxies": "with proxies"}
COLOURS = {"without_proxies": BLUE, "with_proxies": ORANGE}
CELLS = [["true_efficient", "false_inefficient"], ["false_efficient", "true_inefficient"]]


def why_no_classifier(scores: pd.DataFrame, audit: pd.DataFrame) -> str:
    if scores.empty:
        return why_no_class(audit)
    notes = scores["note"].dropna().unique()
    return f"There is no classifier: {'; '.join(notes)}." if len(notes) else ""


def _draw_scores(axes: Axes, scores: pd.DataFrame) -> None:
    models, variants = list(scores["model"].unique()), scores.groupby("variant", sort=False)
    for shift, (variant, some) in zip((-0.15, 0.15), variants, strict=False):
        wide = some.pivot(index="model", columns="split", values="balanced_accuracy").loc[models]
        y, colour = np.arange(len(models)) + shift, COLOURS[str(variant)]
        axes.hlines(y, wide["application"], wide["random"], colour, linewidth=0.8)
        axes.plot(wide["random"], y, "o", color=colour, markerfacecolor="white", clip_on=False)
        axes.plot(wide["application"], y, "o", color=colour, clip_on=False)
    axes.axvline(0.5, color=GREY, linestyle=":")
    axes.set_yticks(range(len(models)), [name.replace("_", " ") for name in models])
    axes.set(xlim=(0, 1), ylim=(len(models) - 0.5, -0.5))
    axes.set_xlabel("Balanced accuracy\nfilled: held-out applications; open: random split")


def _draw_confusion(axes: Axes, forest: pd.Series) -> None:
    counts = np.array([[forest[name] for name in row] for row in CELLS], float)
    shares = counts / counts.sum(axis=1, keepdims=True)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    for (row, column), count in np.ndenumerate(counts):
        colour = "white" if shares[row, column] > 0.6 else "black"
        axes.text(column, row, f"{count:,.0f}", ha="center", va="center", color=colour)
    axes.set_xticks([0, 1], ["efficient", "inefficient"])
    axes.set_yticks([0, 1], ["efficient", "inefficient"], rotation=90, va="center")
    axes.set(xlabel="Predicted", ylabel="Actual", title=f"Forest {VARIANTS[forest['variant']]}")
    axes.grid(False)


def _draw_calibration(axes: Axes, bins: pd.DataFrame) -> None:
    axes.plot([0, 1], [0, 1], color=GREY, linestyle=":")
    for variant, some in bins.groupby("variant", sort=False):
        x, y, colour = some["mean_probability"], some["share_efficient"], COLOURS[str(variant)]
        axes.plot(x, y, linewidth=1, label=VARIANTS[str(variant)], color=colour, clip_on=False)
        axes.scatter(x, y, 8 + 120 * some["n"] / some["n"].sum(), color=colour, clip_on=False)
    axes.set(xlim=(0, 1), ylim=(0, 1), title="Forest's calibration")
    axes.set(xlabel="Predicted probability\nmarks grow with the rows", ylabel="Share efficient")


def _sentences(forests: pd.DataFrame, tests: pd.DataFrame) -> str:
    text = ""
    for variant, some in forests.groupby("variant", sort=False):
        score, first = some.set_index("split")["balanced_accuracy"], some.iloc[0]
        test = first_row(tests, rung=variant, baseline_model="majority")
        text += (
            f" On {first['n']:,.0f} {first['device'].upper()} runs, {VARIANTS[str(variant)]}, the "
            f"forest's balanced accuracy is {score['application']:.2f} on held-out applications; "
            f"a random split would have claimed {score['random']:.2f}. "
        ) + conclusion(test, "In squared error it", "the majority class", first["applications"])
    return text


def classification(
    dataset: str,
    audit: pd.DataFrame,
    scores: pd.DataFrame,
    calibration: pd.DataFrame,
    tests: pd.DataFrame,
) -> Drawing:
    title, fitted = f"Efficient or not, on {dataset}", scores.dropna(subset="balanced_accuracy")
    if fitted.empty:
        return placeholder(title, why_no_classifier(scores, audit))
    devices = list(fitted["device"].unique())
    layout = {"squeeze": False, "width_ratios": [1.5, 1, 1.2]}
    figure, grid = panels(title, 3, len(devices), 0.6 + 2.9 * len(devices), **layout)
    caption = f"{title}."
    for (left, middle, right), device in zip(grid, devices, strict=True):
        forest = {"device": device, "model": FOREST}
        _draw_scores(left, where(fitted, device=device))
        left.set_title(f"{device.upper()} runs")
        _draw_confusion(middle, where(fitted, **forest, split="application").iloc[0])
        _draw_calibration(right, where(calibration, **forest, split="application"))
        caption += _sentences(where(fitted, **forest), by_application(tests, task=device))
    figure.legend(*grid[0, 2].get_legend_handles_labels(), loc="outside upper right", ncols=2)
    caption += " Chance is 0.5; the majority falls under it where holding one out tips the classes."
    for case in scores.dropna(subset="note").itertuples():
        caption += f" For {case.device.upper()} runs {VARIANTS[case.variant]}, {case.note}."
    return Drawing(figure, caption)
