"""What `init` takes from the folders that `headroom fetch` fills."""

import glob
from pathlib import Path

from headroom.fetch.folder import FILES, RECORD, Record
from headroom.preview.inventory import Found, Inventory
from headroom.preview.recognise import Kind
from headroom.preview.roles import FORMATS

ROLES = {"sacct": "jobs", "prometheus": "telemetry"}


def fetched_folders(root: Path, found: Inventory) -> dict[Path, Record]:
    files = [file for source in found.sources for file in source.files]
    folders = sorted({root, *(Path(file).parent for file in files)})
    return {folder: Record.of(folder) for folder in folders if (folder / RECORD).is_file()}


def use_globs(folder: Path, found: Inventory) -> None:
    """One source for all the days of each kind, whatever the first few look like."""
    for name, role in ROLES.items():
        if not (files := sorted(map(str, folder.glob(FILES[name])))):
            continue
        own = [source for source in found.sources if set(source.files) <= set(files)]
        others = {file for source in found.sources if source not in own for file in source.files}
        if others.isdisjoint(files):
            path = str(Path(glob.escape(str(folder)), FILES[name]))
            days = Found(path, Kind(role, FORMATS[role][name]), files, files)
            found.sources = [*(source for source in found.sources if source not in own), days]
