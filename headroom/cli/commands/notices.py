"""Keep the record of the notices that you have sent. Headroom sends none."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from datetime import date

from headroom.cli.commands import show
from headroom.cli.site import add_site, site_of


def run(arguments: Namespace) -> None:
    from headroom.selfservice.notices import SentNotices

    record = SentNotices(site_of(arguments))
    if arguments.action == "list":
        show(record.listed())
    else:
        change = record.mark if arguments.action == "mark" else record.unmark
        show(change(arguments.users, arguments.date))


def _day(text: str) -> date:
    try:
        day = date.fromisoformat(text)
    except ValueError:
        day = date.min
    if day.year < 1980:
        raise ArgumentTypeError(f"{text} is not a date such as 2026-03-09")
    return day


def add_arguments(command: ArgumentParser) -> None:
    actions = command.add_subparsers(dest="action", metavar="ACTION", required=True)
    for name, meaning, default in (
        ("mark", "record that these users were sent a notice", "today"),
        ("unmark", "take such a mark back", "each user's latest"),
        ("list", "print the notices that are marked as sent", None),
    ):
        action = actions.add_parser(name, help=meaning, description=meaning)
        if default:
            action.add_argument("users", metavar="USER", nargs="+", help="a name or a pseudonym")
            action.add_argument("--date", type=_day, help=f"as YYYY-MM-DD (default: {default})")
        add_site(action, by_cluster=False)
