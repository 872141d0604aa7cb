"""The files in work/plan/. runner/lookups.py and runner/samples.py read them too.

<day>-<key>.json       each day's plan
members/all.json       for each day, the name of the file that each of its parts came from
lacking/<batch>.json   the deleted parts that days without results need
large.txt              the days without results that get a step of their own; written last
"""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path

from headroom.features.records import Part, Plan
from headroom.io.files import read_json, write_compact_json, write_text
from headroom.io.part_file import part_path
from headroom.settings.dataset import Fleet
from headroom.settings.fleet import Features

MEMBERS = "members/all.json"


def method_digest(dataset: Fleet, code: Iterable[str]) -> str:
    """Of the settings and the files of code that will compute the days."""
    digest = hashlib.sha256(repr(dataset).encode())
    for file in code:
        digest.update(Path(file).read_bytes())
    return digest.hexdigest()


def day_folder(plans: Path, name: str) -> Path:
    return plans.with_name("days") / name


def lacking_parts(days: Iterable[Plan]) -> list[Part]:
    """Those that the days read and that are not on the disk, each once."""
    parts = {
        part_path(part["folder"], part["day"], part["digest"]): part
        for day in days
        for part in day["parts"]
    }
    return [part for path, part in parts.items() if not path.exists()]


def _is_large(day: Plan, features: Features) -> bool:
    """Whether a day is worth a step of its own. With tsfresh every day is."""
    values = sum(part["rows"] * part["columns"] for part in day["parts"])
    is_quick = (features.engine, features.set) == ("numpy", "default")
    return values >= features.large_day_values or not is_quick


def write_plans(days: Mapping[str, Plan], plans: Path, features: Features) -> None:
    for name, day in days.items():
        write_compact_json(dict(day), plans / f"{name}.json")
    members = {name: [part["member"] for part in day["parts"]] for name, day in days.items()}
    write_compact_json(members, plans / MEMBERS)
    due = {name: day for name, day in days.items() if not day_folder(plans, name).exists()}
    lacking = defaultdict(list)
    for part in lacking_parts(due.values()):
        lacking[Path(part["folder"]).name].append(part)
    for batch, parts in lacking.items():
        write_compact_json({"parts": parts}, plans / "lacking" / f"{batch}.json")
    large = [name for name, day in due.items() if _is_large(day, features)]
    write_text("\n".join(large), plans / "large.txt")


def read_members(plans: Path) -> dict[str, list[str]]:
    return read_json(plans / MEMBERS)


def read_lacking(plans: Path, batch: str) -> list[Part]:
    return read_json(plans / "lacking" / f"{batch}.json")["parts"]
