"""Price a campaign file, and show which of its runs are complete, failed and missing."""

from argparse import ArgumentParser, Namespace
from pathlib import Path


def run(arguments: Namespace) -> None:
    from headroom.collect.collection import Collection
    from headroom.collect.status import overview, status_table
    from headroom.io.csv import write_csv
    from headroom.settings.collect import CollectEntry

    collection = Collection(CollectEntry(campaign=arguments.campaign, into=arguments.into))
    status = status_table(collection)
    print("\n".join(overview(collection, status)))
    if arguments.output:
        write_csv(status, arguments.output)


def add_arguments(command: ArgumentParser) -> None:
    command.add_argument("campaign", help="a campaign file; nothing in it is run")
    command.add_argument(
        "--into", metavar="DIR", help="where its measurements are (default: measurements/<name>)"
    )
    command.add_argument("--output", metavar="CSV", type=Path, help="write a row for each run here")
