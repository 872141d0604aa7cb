from itertools import chain
from pathlib import Path

from headroom.io.files import write_text
from headroom.present.dashboard.page import read_content, shared_files, user_pages
from headroom.runner.step import Step, running
from headroom.settings.dataset import Fleet


def user_dashboards(step: Step, dataset: Fleet) -> None:
    files = step.input.jobs, step.input.advice, step.input.features, step.input.timelines
    Path(step.output.pages).mkdir(parents=True, exist_ok=True)
    content = read_content(*files, dataset.waste, [*step.input.audits, step.input.matched])
    for name, text in chain(shared_files().items(), user_pages(content, dataset)):
        write_text(text, Path(step.output.pages, name))


if __name__ == "__main__":
    with running(globals()) as step:
        user_dashboards(step, **step.settings)
