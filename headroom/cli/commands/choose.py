"""Name the benchmarks to run on a new machine, from the old machine's runs."""

import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from contextlib import chdir
from pathlib import Path
from typing import TYPE_CHECKING

from headroom.cli.commands import add_directory, show
from headroom.io.errors import InputError
from headroom.runner.launch import DEFAULT_CONFIG
from headroom.schema.words import SYNTHETIC, plural, printable

if TYPE_CHECKING:
    from headroom.settings.dataset import Campaign


def _count(text: str) -> int:
    if not (text.isdecimal() and int(text) > 0):
        raise ArgumentTypeError(f"write a whole number from 1 up, not {text}")
    return int(text)


def _campaign(arguments: Namespace) -> "Campaign":
    """The files on the command line, or else the config's campaign."""
    from headroom.settings.dataset import Campaign
    from headroom.settings.file import read_config
    from headroom.settings.study import Study

    if arguments.runs:
        if arguments.configfile or arguments.dataset:
            raise InputError(arguments.runs[0], "is given beside a config", "Give one of the two")
        runs = [{"path": path} for path in arguments.runs]
        return Campaign.parse({"name": "runs", "kind": "campaign", "runs": runs}, "the runs")
    file = arguments.configfile or arguments.directory / DEFAULT_CONFIG
    if not arguments.configfile and not file.exists():
        fix = "Give the old machine's runs, or name your config with --configfile"
        raise InputError(str(file), "does not exist", fix)
    study = Study(read_config(file), str(file))
    named = [study[name] for name in study.listed if arguments.dataset in (None, name)]
    campaigns = [dataset for dataset in named if isinstance(dataset, Campaign)]
    if len(campaigns) != 1:
        names = ", ".join(name for name in study.listed if study[name].kind == "campaign")
        problem = "has several campaigns" if campaigns else "has no such campaign"
        fix = f"Give --dataset one of {names}" if names else "Add one, or give the runs' files"
        raise InputError(str(file), problem, fix)
    return campaigns[0]


def run(arguments: Namespace) -> None:
    """The table goes to `--output`, or else to standard output; all else to standard error."""
    from headroom.io.csv import write_csv
    from headroom.learn.choice import choose
    from headroom.learn.old_machine import read_old_machine

    campaign = _campaign(arguments)
    if arguments.axes:
        campaign = campaign.replace(axes=[name.strip() for name in arguments.axes.split(",")])
    with chdir(arguments.directory):
        configurations, axes, warnings = read_old_machine(campaign, arguments.machine)
    table = choose(configurations, axes, arguments.count)
    if arguments.output:
        write_csv(table, arguments.output, campaign.synthetic)
    else:
        shown = table.assign(benchmark=table["benchmark"].map(printable))
        show(shown.to_string(index=False, float_format="{:.3g}".format).splitlines())
    notes = [
        f"{len(table)} of {plural(configurations['family'].nunique(), 'benchmark')}, the most "
        f"useful first. On {configurations['machine'].iloc[0]} they take "
        f"{table['runtime_s'].sum() / configurations['runtime_s'].sum():.1%} of the time of all."
    ]
    if not {"flops", "bytes", "instructions"} & set(configurations):
        warnings.append(
            "with no flops, bytes or instructions, only times and axes guide the choice"
        )
    notes += [f"Warning: {text}." for text in warnings] + [SYNTHETIC] * campaign.synthetic
    print(*map(printable, notes), sep="\n", file=sys.stderr)


def add_arguments(command: ArgumentParser) -> None:
    command.add_argument(
        "runs", nargs="*", help="files, folders or tarballs (default: the config's campaign)"
    )
    command.add_argument(
        "--count", "-n", metavar="N", type=_count, default=10, help="how many (default: 10)"
    )
    command.add_argument("--machine", metavar="NAME", help="the old one, if the runs have several")
    command.add_argument(
        "--axes", metavar="NAMES", help="what tells configurations apart, such as kernel,size"
    )
    command.add_argument(
        "--configfile", metavar="FILE", type=Path, help="default: DIR/headroom.yaml"
    )
    command.add_argument("--dataset", metavar="NAME", help="if the config has several campaigns")
    add_directory(command, "where relative paths start")
    command.add_argument("--output", metavar="CSV", type=Path, help="write the table here")
