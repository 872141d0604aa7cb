from typing import Any

from headroom.core.files import read_csv, write_text
from headroom.core.script import running
from headroom.present.learning import curve_caption, ladder_caption
from headroom.present.wording import marked


def task_captions(dataset: str, inputs: Any, synthetic: bool, output: Any) -> None:
    task, precision = next(read_csv(inputs.task).itertuples()), read_csv(inputs.precision)
    ladder = read_csv(inputs.accuracy), read_csv(inputs.comparisons)
    curve = read_csv(inputs.curve), read_csv(inputs.tests)
    for caption, path in (
        (ladder_caption(dataset, task, *ladder, precision), output.ladder),
        (curve_caption(dataset, task, *curve, precision), output.curve),
    ):
        write_text(marked(caption, synthetic) + "\n", path)


if __name__ == "__main__":
    with running(globals()) as job:
        task_captions(job.wildcards.dataset, job.input, job.params.synthetic, job.output)
