"""Print one job's summary and advice, from the results or else from sacct and Prometheus."""

from argparse import ArgumentParser, Namespace

from headroom.cli.commands import show
from headroom.cli.site import add_site, site_of


def run(arguments: Namespace) -> None:
    from headroom.selfservice.job import describe

    show(describe(arguments.id, site_of(arguments)))


def add_arguments(command: ArgumentParser) -> None:
    command.add_argument("id", help="as sacct's JobID; an array's id stands for all its tasks")
    add_site(command)
