from pathlib import Path

from headroom.present.paper.tables import paper_tables
from headroom.present.paper.write import write_tables
from headroom.present.report.results import Results
from headroom.runner.step import Step, running


def tables(step: Step) -> None:
    sources = [Results(Path(file).parent) for file in step.input.provenance]
    write_tables(paper_tables(sources), Path(step.output.tables[0]).parent)


if __name__ == "__main__":
    with running(globals()) as step:
        tables(step)
