"""Print a user's recent jobs, trend and top advice."""

import getpass
from argparse import ArgumentParser, Namespace

from headroom.cli.commands import show
from headroom.cli.site import add_site, site_of


def run(arguments: Namespace) -> None:
    from headroom.selfservice.user import describe

    name = arguments.name or getpass.getuser()
    show(describe(name, site_of(arguments), max(arguments.jobs, 1)))


def add_arguments(command: ArgumentParser) -> None:
    command.add_argument("name", nargs="?", help="as Slurm has it, or a pseudonym (default: you)")
    command.add_argument("--jobs", metavar="N", type=int, default=10, help="to list (default: 10)")
    add_site(command)
