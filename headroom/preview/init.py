"""From a folder of exports, and answers to what they cannot tell, to a config."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from headroom.io.errors import InputError
from headroom.preview.check import listed
from headroom.preview.draft import Draft
from headroom.preview.fetched import fetched_folders, use_globs
from headroom.preview.fleet import FleetPreview, nodes_of, preview_fleet
from headroom.preview.inventory import Inventory, take_inventory
from headroom.preview.name_patterns import for_gpu_logs
from headroom.preview.run_tables import add_unknown_tables
from headroom.schema.reasons.files import FileReason
from headroom.schema.words import plural
from headroom.settings.config import load, presets
from headroom.settings.dataset import Dataset, Fleet

MAX_REFUSALS = 10


@dataclass(frozen=True)
class Dialogue:
    """`ask` takes a question and returns the answer. Without a terminal there is none."""

    say: Callable[[str], None]
    ask: Callable[[str], str] | None = None

    def agrees(self, question: str) -> bool:
        return self.ask is not None and self.ask(f"{question} [y/N] ").lower() in ("y", "yes")


def _settings(draft: Draft) -> Dataset:
    return load(yaml.safe_load(draft.text()), "the new config").datasets[0]


def _name(folder: Path) -> str:
    """That of the folder, unless it is taken or says nothing."""
    name = re.sub(r"[^A-Za-z0-9_.-]+", "-", folder.resolve().name).strip("-_.")
    return "cluster" if name in ("", "exports", "published", *presets()) else name


def _left_out(found: Inventory) -> Iterator[str]:
    refusals = [reason for reason in found.left_out.values() if reason]
    yield from (f"Left out: {reason}" for reason in refusals[:MAX_REFUSALS])
    if len(refusals) > MAX_REFUSALS:
        yield f"Left out: {len(refusals) - MAX_REFUSALS} more files that their readers refuse."
    if unknown := [name for name, reason in found.left_out.items() if not reason]:
        yield f"Not recognised, and left out: {listed(unknown)}"
        yield "A table with names of its own needs `columns`: see docs/reference/inputs.md."
    if found.cut_short:
        yield f"Only the first members were looked at in: {listed(found.cut_short)}"


def _preview(draft: Draft, dialogue: Dialogue) -> FleetPreview | None:
    """With no zone set, so that the audit shows whether any time lacks one."""
    fleet = _settings(draft)
    assert isinstance(fleet, Fleet)
    try:
        return preview_fleet(fleet.with_zone(None))
    except InputError as error:
        dialogue.say(f"A run would stop here: {error}")
        return None


def _find_patterns(draft: Draft) -> None:
    logs = [found for found in draft.of("telemetry") if found.kind.format.is_gpu_log]
    if not logs or not draft.of("jobs"):
        return
    if found := _preview(Draft(draft.name, draft.of("jobs")), Dialogue(lambda _: None)):
        ids = found.jobs[["job_id", "raw_id"]].stack().dropna()
        known = {"job_id": set(ids), "node": nodes_of(found.jobs)}
        patterns = {source.path: for_gpu_logs(source.names, known) for source in logs}
        draft.patterns = {path: pattern for path, pattern in patterns.items() if pattern}


def _settle_zone(draft: Draft, is_needed: bool, dialogue: Dialogue) -> None:
    if dialogue.ask is None and is_needed:
        raise InputError(
            "the exports",
            "have times without a zone, or may have",
            "Say which zone they were written in, as with --timezone Europe/Berlin",
        )
    question = "Time zone of the exports' times, such as Europe/Berlin: "
    if not is_needed:
        question = "Time zone for the borders of days and weeks [UTC]: "
    while dialogue.ask and draft.timezone is None:
        draft.timezone = dialogue.ask(question) or (None if is_needed else "UTC")
        try:
            _settings(draft)
        except InputError as error:
            dialogue.say(f"{error.problem}. {error.fix}.")
            draft.timezone = None


def _complete_fleet(draft: Draft, dialogue: Dialogue) -> None:
    _find_patterns(draft)
    found = _preview(draft, dialogue)
    if draft.timezone is None:
        is_needed = found is None or found.audit["reason"].eq(FileReason.NO_TIMEZONE).any()
        _settle_zone(draft, bool(is_needed), dialogue)
    if found is None:
        return
    draft.lacks_occupancy = "sm_occupancy" not in found.metrics and "gpu_util" in found.metrics
    if draft.lacks_occupancy and draft.waste_metric is None:
        where = "" if found.all_samples else " in the part that was read"
        dialogue.say(f"There is no SM occupancy{where}, so waste would be unknown.")
        offer = "Measure it by GPU utilisation, named as such and without the occupancy bands"
        if dialogue.agrees(f"{offer}?"):
            draft.waste_metric = "gpu_util"
        elif dialogue.ask is None:
            dialogue.say(f"{offer}, with --waste-metric gpu_util.")
    if (unnamed := (found.jobs["gpus"] > 0) & found.jobs["gpu_model"].isna()).any():
        dialogue.say(
            f"Costs need the GPU model, which is unknown for {plural(unnamed.sum(), 'job')}."
        )
        if dialogue.ask:
            draft.gpu_model = dialogue.ask("Their model, such as a100-80gb [unknown]: ") or None
        else:
            dialogue.say("If they all have the same, give it with --gpu-model.")


def config_for(folder: Path, dialogue: Dialogue, name: str | None = None, **given: Any) -> str:
    """`given` has any of `timezone`, `waste_metric` and `gpu_model`."""
    found = take_inventory(folder)
    add_unknown_tables(found)
    fetched = fetched_folders(folder, found)
    for own in fetched:
        use_globs(own, found)
    draft = Draft(name or _name(folder), found.sources, left_out=list(_left_out(found)), **given)
    for own, record in fetched.items():
        draft.fetch.append(record.fetch(own))
        draft.timezone = draft.timezone or record.timezone
    for source in found.sources:
        kind, files = source.kind, plural(len(source.files), "file")
        path = " ".join(filter(None, (source.path, kind.include)))
        dialogue.say(f"{kind.role:10}{kind.format.name:15}{path} ({files})")
    for line in draft.left_out:
        dialogue.say(line)
    if not draft.of("jobs", "telemetry", "runs"):
        raise InputError(
            str(folder),
            "has no job records, GPU telemetry or timed runs that Headroom can read",
            "docs/how-to/export.md says what to export",
        )
    _settings(draft)
    if draft.of("jobs", "telemetry"):
        _complete_fleet(draft, dialogue)
    return draft.text()
