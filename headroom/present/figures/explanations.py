"""Which features the forest relies on, and how SHAP and LIME compare with a random order."""

import textwrap

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator, PercentFormatter

from headroom.present.figures.classification import VARIANTS, why_no_classifier
from headroom.present.figures.colours import BLUE, FAINT, GREEN, GREY
from headroom.present.figures.figure import Drawing, panels, placeholder, say
from headroom.present.rows import by_application, where
from headroom.present.wording import NO_CAUSE, conclusion, percent
from headroom.schema.reasons.diagnosis import CacheVerdict
from headroom.schema.words import plural
from headroom.stats.digits import span

SHOWN = 8
IMPORTANCES = {
    "shap": "Mean |SHAP value|",
    "permutation": "Rise in squared error, permuted",
    "impurity": "Share of impurity removed",
}
METHODS = {
    "shap": ("SHAP", BLUE, "-"),
    "lime": ("LIME", GREEN, "--"),
    "random": ("Random", GREY, ":"),
}
COLOURS = [colour for _, colour, _ in METHODS.values()]
FAMILIES = {
    "deletion": "By deletion",
    "stability": "In stability",
    "agreement": "In agreement with SHAP",
}


def _short(feature: str) -> str:
    name = feature.replace("_per_instruction", " / instr.").removesuffix("_mean")
    return name if len(name) <= 36 else name[:35] + "…"


def _importance_sentence(shap: pd.DataFrame, claims: pd.DataFrame) -> str:
    first, above = shap.iloc[0], shap[shap["above_floor"].astype(bool)]
    text = f" For {first['device'].upper()} runs {VARIANTS[first['variant']]}, "
    if above.empty:
        text += "no feature passes the noise floor by SHAP."
    else:
        text += (
            f"{len(above)} of {len(shap)} features pass the noise floor by SHAP, led by "
            f"{', '.join(above['feature'].head(3))}."
        )
    measured = claims[claims["verdict"] != CacheVerdict.NOT_MEASURED]
    for kind in ("misses", "references"):
        if len(ranks := measured[f"{kind}_rank"].dropna()):
            text += (
                f" Cache {kind} rank {span(ranks.min(), ranks.max(), 0)} over the three methods."
            )
    return text


def explanations(
    dataset: str,
    audit: pd.DataFrame,
    table: pd.DataFrame,
    claims: pd.DataFrame,
    scores: pd.DataFrame,
) -> Drawing:
    title = f"What the forest leans on, on {dataset}"
    if table.empty:
        return placeholder(title, why_no_classifier(scores, audit))
    groups = list(table.groupby(["device", "variant"], sort=False))
    heights = [min(SHOWN, some["feature"].nunique()) + 1 for _, some in groups]
    layout = {"squeeze": False, "sharey": "row", "height_ratios": heights}
    height = 0.9 + 0.65 * len(groups) + 0.19 * sum(heights)
    figure, grid = panels(title, len(IMPORTANCES), len(groups), height, **layout)
    caption = f"{title}."
    for row, ((device, variant), some) in zip(grid, groups, strict=True):
        shap = where(some, method="shap")
        names = list(shap["feature"].head(SHOWN))
        for axes, (method, label) in zip(row, IMPORTANCES.items(), strict=True):
            own = where(some, method=method).set_index("feature").loc[names]
            colours = [BLUE if above else FAINT for above in own["above_floor"]]
            axes.barh(range(len(names)), own["importance"], 0.7, color=colours)
            axes.axvline(own["floor"].iloc[0], color="black", linestyle="--", linewidth=1)
            axes.set(xlabel=label, ylim=(len(names) - 0.4, -0.6))
            axes.xaxis.set_major_locator(MaxNLocator(4))
        row[0].set_yticks(range(len(names)), map(_short, names))
        row[0].set_title(f"{str(device).upper()} runs, {VARIANTS[str(variant)]}")
        caption += _importance_sentence(shap, where(claims, device=device, variant=variant))
    above = Patch(color=BLUE, label="Above the floor (dashed)")
    under = Patch(color=FAINT, label="Under it")
    figure.legend(handles=[above, under], loc="outside upper right", ncols=2)
    floor = "The floor is the most that any feature reached when permuted among applications."
    return Drawing(figure, f"{caption} {floor} {NO_CAUSE}")


def _draw_run(row: list[Axes], run: pd.DataFrame) -> str:
    if run.empty:
        for axes in row:
            say(axes, "This run's fold had one class only.", 24)
        return ""
    wide = run.pivot(index="feature", columns="method", values="attribution")
    names = wide[["shap", "lime"]].abs().max(axis=1).nlargest(SHOWN).index
    for axes, (method, (label, colour, _)) in zip(row, METHODS.items(), strict=True):
        axes.barh(range(len(names)), wide.loc[names, method], 0.7, color=colour)
        axes.axvline(0, color="black", linewidth=0.8)
        axes.set_yticks(range(len(names)), [_short(n) if axes is row[0] else "" for n in names])
        limit = 1.1 * wide.abs().max(axis=None)
        axes.set(title=label, xlim=(-limit, limit), ylim=(len(names) - 0.4, -0.6))
        axes.set_xlabel("← inefficient      efficient →")
        axes.xaxis.set_major_locator(MaxNLocator(4, symmetric=True))
    first = run.iloc[0]
    held_out = textwrap.fill(f"Held out: {first['row']}", 40, max_lines=2, placeholder="…")
    row[0].set_title(f"{held_out}\nSHAP")
    return (
        f" Above: {first['row']}, which is {'efficient' if first['efficient'] else 'inefficient'}; "
        f"the forest {VARIANTS[first['variant']]}, which never saw its application, puts its "
        f"chance of being efficient at {percent(first['probability'])}."
    )


def _draw_bars(axes: Axes, labels: list[str], values: pd.Series, colours: list[str]) -> None:
    bars = axes.bar(labels, values, 0.6, color=colours)
    axes.bar_label(bars, [f"{value:z.2f}" for value in values], padding=2)
    axes.set(ylim=(min(0, values.min()) - 0.15, 1.12), ylabel="Rank correlation")


def _draw_checks(
    row: list[Axes], scores: pd.DataFrame, curves: pd.DataFrame, agreement: pd.DataFrame
) -> None:
    scores = scores.set_index("method").loc[list(METHODS)]
    for method, (label, colour, dashes) in METHODS.items():
        own = where(curves, method=method)
        text = f"{label}: {scores['deletion_auc'][method]:.2f}"
        row[0].plot(own["deleted"], own["probability"], dashes, color=colour, label=text)
    row[0].set(title="Deletion (lower is better)", xlabel="Features deleted", ylim=(0, 1))
    row[0].set_ylabel("Probability of the predicted class")
    row[0].xaxis.set_major_formatter(PercentFormatter(1))
    row[0].legend(title="Area", title_fontsize=8, loc="best")
    _draw_bars(row[1], [label for label, _, _ in METHODS.values()], scores["stability"], COLOURS)
    row[1].set_title("Stability over seeds")
    pairs = zip(agreement["method"], agreement["other_method"], strict=True)
    labels = [f"{METHODS[a][0]},\n{METHODS[b][0]}" for a, b in pairs]
    colours = list(np.where(agreement["other_method"] == "random", GREY, "black"))
    _draw_bars(row[2], labels, agreement["spearman"], colours)
    row[2].set_title("Agreement")


def _check_sentences(scores: pd.DataFrame, tests: pd.DataFrame) -> str:
    first = scores.iloc[0]
    text = f" Below: {plural(first['n'], 'held-out run')} under {plural(first['seeds'], 'seed')}."
    for test in by_application(tests).itertuples():
        subject = f"{FAMILIES[test.family]}, {METHODS[test.model][0]}"
        text += " " + conclusion(test, subject, "chance", first["applications"])
    return text


def explainers(
    dataset: str, audit: pd.DataFrame, classifiers: pd.DataFrame, *tables: pd.DataFrame
) -> Drawing:
    """`tables` are run_explanations, faithfulness, deletion_curves, agreement and their tests."""
    title = f"SHAP, LIME and a random baseline on {dataset}"
    if classifiers["balanced_accuracy"].isna().all():
        return placeholder(title, why_no_classifier(classifiers, audit))
    if not (devices := list(tables[1]["device"].unique())):
        few = "The classifier has under three features, too few to judge an order of them."
        return placeholder(title, few)
    figure, grid = panels(title, 3, 2 * len(devices), 0.5 + 5.3 * len(devices))
    caption = f"{title}."
    for i, device in enumerate(devices):
        runs, scores, curves, agreement, tests = (
            table[table["task" if "task" in table else "device"] == device] for table in tables
        )
        caption += _draw_run(grid[2 * i], runs[runs["shown"].astype(bool)])
        _draw_checks(grid[2 * i + 1], scores, curves, agreement)
        caption += _check_sentences(scores, tests)
    return Drawing(figure, f"{caption} {NO_CAUSE}")
