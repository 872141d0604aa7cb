"""The flags that `job`, `user` and `notices` share."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from headroom.cli.commands import add_directory
from headroom.io.errors import InputError
from headroom.runner.launch import DEFAULT_CONFIG

if TYPE_CHECKING:
    from headroom.selfservice.results import Site


def add_site(command: ArgumentParser, by_cluster: bool = True) -> None:
    add_directory(command, "the folder that holds results/")
    command.add_argument("--dataset", help="look only in this data set")
    command.set_defaults(cluster=None)
    if by_cluster:
        command.add_argument("--cluster", help="look only in this cluster")
    command.add_argument(
        "--configfile", metavar="FILE", type=Path, help="default: DIR/headroom.yaml"
    )


def site_of(arguments: Namespace) -> "Site":
    from headroom.selfservice.results import Site

    for path in (arguments.directory, arguments.configfile):
        if path and not path.exists():
            raise InputError(str(path), "does not exist", "Correct the path")
    config = arguments.configfile or arguments.directory / DEFAULT_CONFIG
    return Site(arguments.directory, config, arguments.dataset, arguments.cluster)
