"""Project a new application's runtime from its profile."""

import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path
from typing import Any

import yaml

from headroom.cli.commands import show
from headroom.schema.words import printable


def _assignment(text: str) -> tuple[str, str]:
    name, _, value = text.partition("=")
    if not name or not value:
        raise ArgumentTypeError(f"write NAME=VALUE, not {text}")
    return name, value


def _share(text: str) -> float:
    try:
        return float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        raise ArgumentTypeError(f"write it like 0.7 or 70%, not {text}") from None


def _mapping(text: str) -> dict[str, Any]:
    try:
        settings = yaml.safe_load(text)
    except yaml.YAMLError:
        settings = None
    if not isinstance(settings, dict):
        raise ArgumentTypeError("write a YAML mapping, such as '{format: likwid}'")
    return settings


def run(arguments: Namespace) -> None:
    """The table goes to `--output`, or else to standard output; all else to standard error."""
    from headroom.io.csv import write_csv
    from headroom.learn.predict.answer import answer
    from headroom.learn.predict.efficiency import EFFICIENCY
    from headroom.learn.stored import StoredModel
    from headroom.settings.source import RunSource

    sources = [
        RunSource.parse(arguments.source | {"path": p}, "--source") for p in arguments.profile
    ]
    sources = [source.replace(set=source.set | dict(arguments.set)) for source in sources]
    wanted: dict[str, list[str]] = {}
    for name, values in arguments.at:
        wanted.setdefault(name, []).extend(values.split(","))

    stored = StoredModel.read(arguments.model, arguments.estimator)
    efficiency = EFFICIENCY if arguments.efficiency is None else arguments.efficiency
    found = answer(stored, sources, wanted, efficiency)
    if arguments.output:
        write_csv(found.table, arguments.output, stored.synthetic)
    else:
        shown = found.table.drop(columns="refusal")  # The warnings have it.
        shown = shown.assign(synthetic=True) if stored.synthetic else shown
        show(shown.to_string(index=False, float_format="{:.4g}".format, na_rep="-").splitlines())
    for line in [*found.notes, *(f"Warning: {text}." for text in found.warnings)]:
        print(printable(line), file=sys.stderr)


def add_arguments(command: ArgumentParser) -> None:
    command.add_argument("model", type=Path, help="results/<dataset>/tasks/<task>/model.json")
    command.add_argument(
        "profile", nargs="+", help="the reference runs: files, folders or tarballs"
    )
    repeated: dict[str, Any] = {"type": _assignment, "action": "append", "default": []}
    command.add_argument(
        "--at",
        metavar="AXIS=VALUES",
        help="where to predict, such as cores=18,36 (default: the study's configurations)",
        **repeated,
    )
    command.add_argument(
        "--set",
        metavar="NAME=VALUE",
        help="what the profile does not say, such as application=mine",
        **repeated,
    )
    command.add_argument(
        "--source",
        metavar="YAML",
        type=_mapping,
        default={},
        help="any other setting of a source, such as '{format: likwid}'",
    )
    command.add_argument("--output", metavar="CSV", type=Path, help="write the table here")
    command.add_argument(
        "--efficiency",
        metavar="SHARE",
        type=_share,
        help="name the largest size that keeps this parallel efficiency (default: 0.7)",
    )
    command.add_argument(
        "--estimator",
        metavar="PATH",
        help="allow this import, if the study's model is a scikit-learn estimator of your choice",
    )
