from functools import partial

from headroom.io.files import read_parquet
from headroom.io.results import read_result
from headroom.present.figures.classification import classification
from headroom.present.figures.explanations import explainers, explanations
from headroom.present.figures.figure import Draw, save
from headroom.present.figures.roofline import roofline
from headroom.runner.step import Step, running

FIGURES: dict[str, Draw] = {
    "roofline": roofline,
    "classification": classification,
    "explanations": explanations,
    "explainers": explainers,
}


def diagnosis_figure(step: Step) -> None:
    tables = read_parquet(step.input.audit), *map(read_result, step.input.tables)
    draw = partial(FIGURES[step.wildcards.figure], step.wildcards.dataset, *tables)
    save(draw, step.synthetic, **step.output)


if __name__ == "__main__":
    with running(globals()) as step:
        diagnosis_figure(step)
