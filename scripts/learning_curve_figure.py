from functools import partial
from typing import Any

from headroom.core.files import read_csv
from headroom.core.script import running
from headroom.present.figure import save
from headroom.present.learning_figures import learning_curve


def curve_figure(dataset: str, inputs: Any, synthetic: bool, output: Any) -> None:
    task = next(read_csv(inputs.task).itertuples())
    draw = partial(learning_curve, dataset, task, read_csv(inputs.curve))
    save(draw, output.png, output.pdf, None, synthetic)


if __name__ == "__main__":
    with running(globals()) as job:
        curve_figure(job.wildcards.dataset, job.input, job.params.synthetic, job.output)
