"""Get each whole day that a folder lacks, from sacct and Prometheus."""

import shlex
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections import defaultdict
from contextlib import chdir
from datetime import date
from pathlib import Path

from headroom.cli.commands import add_directory, show
from headroom.io.errors import InputError
from headroom.runner.launch import DEFAULT_CONFIG
from headroom.schema.words import printable

SETTINGS = ("sacct", "prometheus", "into", "clusters", "metrics", "user")
FILES = ("token_file", "password_file", "ca_bundle")


def _date(text: str) -> date:
    try:
        if (day := date.fromisoformat(text)).year >= 1970:
            return day
    except ValueError:
        pass
    raise ArgumentTypeError(f"{text!r} is not a date such as 2026-07-31")


def _label(text: str) -> list[str]:
    if "=" not in text or text.partition("=")[2].startswith(("~", '"')):
        raise ArgumentTypeError("write NAME=VALUE with plain text, once for each value")
    return text.split("=", 1)


def _given(arguments: Namespace) -> dict[str, object]:
    flags, labels = vars(arguments), defaultdict(list)
    given = {key: flags[key] for key in SETTINGS if flags[key] is not None}
    given |= {key: str(flags[key].expanduser().absolute()) for key in FILES if flags[key]}
    for name, value in arguments.label or ():
        labels[name].append(value)
    return given | ({"labels": labels} if labels else {})


def run(arguments: Namespace) -> None:
    from headroom.fetch.request import FLAGS, Flags, requests
    from headroom.fetch.update import Voice, update
    from headroom.settings.config import load
    from headroom.settings.dataset import Fleet
    from headroom.settings.file import read_config
    from headroom.settings.source import Source

    file = arguments.configfile or arguments.directory / DEFAULT_CONFIG
    datasets = (
        load(read_config(file), str(file)).datasets if arguments.configfile or file.exists() else []
    )
    fleets = [dataset for dataset in datasets if isinstance(dataset, Fleet)]
    zone = (
        arguments.timezone
        and Source.parse({"path": ".", "timezone": arguments.timezone}, FLAGS).zone
    )
    flags = Flags(_given(arguments), zone, arguments.first, arguments.last)
    voice = Voice(lambda line: show([line]), lambda line: print(printable(line), file=sys.stderr))
    with chdir(arguments.directory):
        asked = list(requests(flags, fleets))
        failed = [request.settings.into for request in asked if not update(request, voice)]
    if failed:
        fix = "Mend what is named above, and fetch again: it gets only what is missing"
        raise InputError(", ".join(failed), "lacks days that could not be fetched", fix)
    if not file.exists():
        show([f"Next: headroom init {shlex.quote(asked[0].settings.into)}"])


def add_arguments(command: ArgumentParser) -> None:
    command.epilog = (
        "Without flags it follows the config's `fetch`. A token or password comes from its file, "
        "or from HEADROOM_PROMETHEUS_TOKEN or HEADROOM_PROMETHEUS_PASSWORD."
    )
    add = command.add_argument
    add("--sacct", action="store_true", default=None, help="get job records")
    add("--prometheus", metavar="URL", help="get GPU samples from this server")
    add("--from", dest="first", metavar="DATE", type=_date, help="default: 30 days ago at first")
    add("--to", dest="last", metavar="DATE", type=_date, help="included (default: yesterday)")
    add("--into", metavar="DIR", help="default: exports")
    add("--timezone", metavar="ZONE", help="of the days (default: the config's, or this machine's)")
    add(
        "--cluster", dest="clusters", metavar="NAME", action="append", help="ask sacct for this one"
    )
    add("--label", metavar="NAME=VALUE", type=_label, action="append", help="get only such series")
    add("--metrics", metavar="REGEX", help="the series' names (default: GPU exporters')")
    add("--token-file", metavar="FILE", type=Path, help="holds a bearer token")
    add("--user", help="for basic authentication")
    add("--password-file", metavar="FILE", type=Path, help="holds that user's password")
    add("--ca-bundle", metavar="FILE", type=Path, help="the authorities to trust, as PEM")
    add("--configfile", metavar="FILE", type=Path, help="default: DIR/headroom.yaml")
    add_directory(command, "where relative paths start")
