from functools import partial

from headroom.io.results import read_result
from headroom.present.figures.campaign import importance, machines, price
from headroom.present.figures.figure import Draw, save
from headroom.present.figures.new_machine import new_machine
from headroom.runner.step import Step, running

FIGURES: dict[str, Draw] = {
    "price": price,
    "importance": importance,
    "machines": machines,
    "new-machine": new_machine,
}


def campaign_figure(step: Step) -> None:
    tables = map(read_result, step.input.tables)
    draw = partial(FIGURES[step.wildcards.figure], step.wildcards.dataset, *tables)
    save(draw, step.synthetic, **step.output)


if __name__ == "__main__":
    with running(globals()) as step:
        campaign_figure(step)
