"""What every figure shares: the style, the mark of synthetic data, and its files."""

import textwrap
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import matplotlib.style
from fontTools.subset import Options
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from headroom.io.files import PathLike, replacing, write_json, write_text
from headroom.present.figures.colours import GREY, VERMILION
from headroom.present.wording import SEE_GAPS, marked
from headroom.schema.words import SYNTHETIC

STYLE = Path(__file__).with_name("headroom.mplstyle")
WIDTH = 9.0


@dataclass(frozen=True)
class Drawing:
    """`why_empty` is set where the figure is only a placeholder, with a sentence and no chart."""

    figure: Figure
    caption: str = ""
    why_empty: str = ""


Draw = Callable[..., Drawing]
# Left, bottom, width and height, as shares of a figure.
Box = tuple[float, float, float, float]


def panels(title: str, columns: int, rows: int = 1, height: float = 3.7, **options: Any) -> Any:
    """A new figure and its axes."""
    figure = Figure(figsize=(WIDTH, height))
    figure.suptitle(title, x=0.01, ha="left")
    return figure, figure.subplots(rows, columns, **options)


def boxes(
    title: str, count: int, columns: int, height: float, head: float, gap: float, foot: float = 0.45
) -> tuple[Figure, list[Box]]:
    """A figure and the places of many panels. A fitted layout of so many takes seconds.

    A panel is `height` inches high, with `head` above it, `foot` below and `gap` to its left.
    """
    down, across = head + height + foot, (WIDTH - 0.45) / columns
    whole = 0.4 + -(-count // columns) * down + 0.7 - foot
    figure = Figure(figsize=(WIDTH, whole), layout="none")  # type: ignore[arg-type]
    figure.suptitle(title, x=0.01, y=1 - 0.08 / whole, ha="left", weight="normal", size=12)
    return figure, [
        (
            (0.2 + gap + across * (i % columns)) / WIDTH,
            1 - (0.4 + down * (i // columns) + head + height) / whole,
            (across - gap) / WIDTH,
            height / whole,
        )
        for i in range(count)
    ]


def axes_in(figure: Figure, box: Box, label_below: float = 0.3) -> Axes:
    """Its labels have fixed places, which saves measuring every tick."""
    axes, height = figure.add_axes(box), box[3] * figure.get_figheight()
    axes.xaxis.set_label_coords(0.5, -label_below / height)
    axes.yaxis.set_label_coords(-0.5 / (box[2] * WIDTH), 0.5)
    return axes


def say(axes: Axes, sentence: str, width: int = 42) -> None:
    """Fill a panel that has no data with the reason."""
    axes.set_axis_off()
    text = textwrap.fill(sentence, width)
    axes.text(0.5, 0.5, text, ha="center", va="center", color=GREY, transform=axes.transAxes)


def placeholder(title: str, reason: str, with_hint: str = "") -> Drawing:
    """Stands in for a figure that the data does not allow.

    It shows the reason `with_hint`, if given. The report takes the bare one and adds its own hint.
    """
    figure, axes = panels(title, 1, height=1.6)
    say(axes, with_hint or reason, 110)
    return Drawing(figure, f"{title}. {with_hint or reason}", why_empty=reason)


def no_job_has(title: str, what: str) -> Drawing:
    return placeholder(title, f"No job has {what}.", f"No job has {what}. {SEE_GAPS}")


def finished(draw: Draw, synthetic: bool) -> Drawing:
    """Draw in the house style, with the mark of synthetic data."""
    with matplotlib.style.context(["default", STYLE]):
        drawing = draw()
        if synthetic:
            drawing.figure.supxlabel(SYNTHETIC, color=VERMILION, weight="bold", size=9)
        if layout := drawing.figure.get_layout_engine():
            layout.execute(drawing.figure)  # And again when written: one pass can clip a label.
    return replace(drawing, caption=marked(drawing.caption, synthetic))


@contextmanager
def _only_glyphs_embedded() -> Iterator[None]:
    """A PDF places each glyph itself, so it needs none of a font's rules for placing them.

    To cut those down to the glyphs in use takes a fifth of a figure's time. Matplotlib has no
    setting for it, so this adds them to the tables that fontTools drops by default.
    """
    dropped = getattr(Options, "_drop_tables_default", [])
    usual = list(dropped)
    dropped += ["GDEF", "GPOS", "GSUB", "MATH", "kern"]
    try:
        yield
    finally:
        dropped[:] = usual


def write_images(drawing: Drawing, png: PathLike, pdf: PathLike) -> None:
    """Files that are the same on every run."""
    figure = drawing.figure
    with matplotlib.style.context(["default", STYLE, {"figure.constrained_layout.use": False}]):
        figure.set_dpi(matplotlib.rcParams["savefig.dpi"])
        if layout := figure.get_layout_engine():
            layout.execute(figure)
        figure.set_layout_engine(None)  # With any engine, each file would be drawn twice.
        with replacing(png) as partial:
            figure.savefig(partial, metadata={"Software": None})
        with replacing(pdf) as partial, _only_glyphs_embedded():
            figure.savefig(partial, metadata={"CreationDate": None})


def save(draw: Draw, synthetic: bool, png: str, pdf: str, status: str, caption: str = "") -> None:
    """`status` tells the report and `publish` of a placeholder."""
    drawing = finished(draw, synthetic)
    write_json({"why_empty": drawing.why_empty}, status)
    write_images(drawing, png, pdf)
    if caption:
        write_text(f"{drawing.caption}\n", caption)
