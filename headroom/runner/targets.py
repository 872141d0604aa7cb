"""Finds the targets that `--configfile` or `--config` took for one more of their own values."""

from argparse import Namespace
from pathlib import Path

# The folders that rules write to. A JSON file there is a target, such as model.json.
OUTPUTS = ("results", "downloads", "measurements")


def _is_config(file: Path) -> bool:
    is_like_one = file.suffix.lower() in (".yaml", ".yml", ".json") or file.is_file()
    return is_like_one and file.parts[0] not in OUTPUTS


def reclaim_targets(given: Namespace) -> None:
    """Corrects Snakemake's parsed arguments. A flag's first value is always its own."""
    files, settings = [Path(file) for file in given.configfile or ()], list(given.config or ())
    in_files = [file for file in files[1:] if not _is_config(file)]
    in_settings = [word for word in settings[1:] if "=" not in word]
    given.configfile = [file for file in files if file not in in_files]
    if in_settings:
        given.config = [word for word in settings if word not in in_settings]
    if in_files or in_settings:
        given.targets = [*given.targets, *map(str, in_files), *in_settings]
