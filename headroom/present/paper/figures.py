"""Which figures the paper has. One that does not apply is a line with the reason, and no image."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from headroom.io.files import write_text
from headroom.present.figures.figure import Draw, finished, write_images
from headroom.present.paper.effects import forest, has_effects, learning
from headroom.present.paper.predictions import against_actual, along_axis, held_out, scaling_curves
from headroom.present.paper.tables import Tables
from headroom.present.report.results import Results
from headroom.present.typeset import captions_page

NO_TASK = "no task ran."
# Each kind of figure: its name in words, and why the paper may have none.
KINDS = {
    "effects": ("Effects over the tasks", "no task sets a model against a baseline."),
    "predicted": ("Predicted against actual", NO_TASK),
    "learning": ("Ladders and learning curves", NO_TASK),
    "scaling": ("Scaling curves", "no task predicts along a numeric axis from a reference run."),
}


@dataclass(frozen=True)
class Plate:
    """A figure that was written as `plots/<name>.png` and `.pdf`. `subject` says of what it is."""

    kind: str
    name: str
    subject: str
    caption: str
    synthetic: bool


def _planned(
    sources: Sequence[Results], tables: Tables
) -> Iterator[tuple[str, str, str, bool, Draw]]:
    """Each figure's kind, the end of its name, its subject, if it is synthetic, and its drawing."""
    for synthetic, ending in ((False, ""), (True, "-synthetic")):
        own = {one: held_out(one, tables["tasks"]) for one in sources if one.synthetic == synthetic}
        if has_effects(tables, synthetic):
            yield "effects", ending, "All tasks", synthetic, partial(forest, tables, synthetic)
        if tasks := [task for some in own.values() for task in some]:
            yield "predicted", ending, "All tasks", synthetic, partial(against_actual, tasks)
        for source, some in own.items():
            if some:
                draw = partial(learning, tables, source.name)
                yield "learning", f"-{source.name}", source.name, synthetic, draw
            for each in some:
                if line := along_axis(source, each):
                    # No name holds a plus, so no two figures share a file.
                    ending = f"-{source.name}+{each.task.task}"
                    subject = f"{each.task.title} ({source.name})"
                    yield (
                        "scaling",
                        ending,
                        subject,
                        synthetic,
                        partial(scaling_curves, each, *line),
                    )


def absent(plates: Sequence[Plate]) -> dict[str, str]:
    """A line for each kind that has no figure."""
    drawn = {plate.kind for plate in plates}
    return {kind: f"{name}: {why}" for kind, (name, why) in KINDS.items() if kind not in drawn}


def write_figures(sources: Sequence[Results], tables: Tables, folder: Path) -> list[Plate]:
    plates = []
    for kind, ending, subject, synthetic, draw in _planned(sources, tables):
        drawing, name = finished(draw, synthetic), kind + ending
        write_images(drawing, folder / f"{name}.png", folder / f"{name}.pdf")
        plates.append(Plate(kind, name, subject, drawing.caption, synthetic))
    captions = {plate.name: plate.caption for plate in plates} | absent(plates)
    write_text(captions_page("the paper", captions, absent(plates)), folder / "captions.md")
    return plates
