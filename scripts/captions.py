from pathlib import Path

from headroom.io.files import read_json, write_text
from headroom.present.typeset import captions_page
from headroom.runner.step import Step, running


def captions(step: Step) -> None:
    texts = {file.stem: file.read_text("utf-8") for file in map(Path, step.input.captions)}
    empty = [Path(file).stem for file in step.input.statuses if read_json(file)["why_empty"]]
    write_text(captions_page(step.wildcards.dataset, texts, empty), step.output.page)


if __name__ == "__main__":
    with running(globals()) as step:
        captions(step)
