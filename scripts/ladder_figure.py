from functools import partial
from typing import Any

from headroom.core.files import read_csv
from headroom.core.script import running
from headroom.present.figure import save
from headroom.present.learning_figures import ladder


def ladder_figure(dataset: str, inputs: Any, synthetic: bool, output: Any) -> None:
    tables = map(read_csv, (inputs.accuracy, inputs.by_application, inputs.comparisons))
    draw = partial(ladder, dataset, next(read_csv(inputs.task).itertuples()), *tables)
    save(draw, output.png, output.pdf, None, synthetic)


if __name__ == "__main__":
    with running(globals()) as job:
        ladder_figure(job.wildcards.dataset, job.input, job.params.synthetic, job.output)
