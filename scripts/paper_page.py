from pathlib import Path

from headroom.present.paper.page import write_page
from headroom.present.report.results import Results
from headroom.runner.step import Step, running


def paper_page(step: Step, invocation: list[str]) -> None:
    sources = [Results(Path(file).parent) for file in step.input.provenance]
    write_page(sources, invocation, Path(step.output.page).parent)


if __name__ == "__main__":
    with running(globals()) as step:
        paper_page(step, step.settings["invocation"])
