"""Gives each job to one day, mostly its last, and keys each day by all that it reads.

A day's results are stored under its key, so a day is computed again only if its key changes.
"""

import hashlib
import json
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date
from itertools import chain, groupby
from pathlib import Path
from typing import cast

import pandas as pd

from headroom.features.claims import label_windows, location_windows
from headroom.features.clusters import Scope, scopes
from headroom.features.ownership import (
    ANOTHER_JOB,
    OTHER_CLUSTER,
    OTHER_NAME,
    UNSELECTED,
    WHICH_CLUSTER,
    in_cluster,
    is_label,
    node_of,
)
from headroom.features.records import Attempt, Contents, Part, Plan, Window
from headroom.io.collector import without_collection
from headroom.io.files import read_json
from headroom.schema.calendar import epoch_ms, midnights

# A job with samples on this many days is a long one.
LONG_DAYS = 4


def stored_parts(folders: Sequence[str]) -> dict[str, list[Part]]:
    """The parts of each day, by source and file, and within a file as they were stored."""
    parts = [
        part | {"folder": folder}
        for folder in folders
        for part in read_json(Path(folder) / "manifest.json")["parts"]
    ]
    days = defaultdict(list)
    for part in sorted(parts, key=lambda p: (p["day"], p["source"], p["member"])):
        days[part["day"]].append(part)
    return dict(days)


def _gpus_by_node(parts: Sequence[Contents]) -> dict[str, set[str]]:
    gpus = defaultdict(set)
    for part in parts:
        for node, names in part["gpus"].items():
            gpus[node].update(names)
    return dict(gpus)


def _label_spans(days: Iterable[list[dict[str, list[int]]]]) -> dict[str, tuple[int, int]]:
    """The first and last time of each label."""
    spans: dict[str, tuple[int, int]] = {}
    for labels in chain.from_iterable(days):
        for label, (first, last) in labels.items():
            earliest, latest = spans.get(label, (first, last))
            spans[label] = min(first, earliest), max(last, latest)
    return spans


def _cut(window: Window, since: int, until: int, scope: Scope) -> Window:
    key, start, end, owner = window
    if since <= start and end <= until and not scope.cluster:  # Most are.
        return window
    owner = WHICH_CLUSTER if owner in scope.unsure else owner
    return Window(in_cluster(key, scope.cluster), max(start, since), min(end, until), owner)


def _pieces(scope: Scope, devices: pd.DataFrame, zone: str) -> Iterator[tuple[str, Window]]:
    """Every window that could hold a sample, cut at the borders of the days."""
    jobs, parts, days = scope.jobs, scope.contents, sorted(scope.contents)
    dates = pd.DatetimeIndex(days)
    starts, ends = (midnights(d, zone).tolist() for d in (dates, dates + pd.Timedelta(days=1)))
    gpus = {day: _gpus_by_node(parts[day]) for day in days}
    seen: dict[str, int] = defaultdict(int)
    for on_day in gpus.values():
        for node, names in on_day.items():
            seen[node] = max(seen[node], len(names))

    for node, window in location_windows(jobs, devices, dict(seen)):
        for i in range(bisect_right(ends, window.start), bisect_left(starts, window.end)):
            if node in gpus[days[i]]:
                yield days[i], _cut(window, starts[i], ends[i], scope)
    # Where each metric has a part of its own, a day's parts mostly have the same labels.
    distinct = {
        day: [same for same, _ in groupby(p["labels"] for p in parts[day])] for day in parts
    }
    windows = label_windows(jobs, _label_spans(distinct.values()), seen)
    for day, start, end in zip(days, starts, ends, strict=True):
        found = {
            window
            for labels in distinct[day]
            for label, (first, last) in labels.items()
            for window in windows[label]
            if window.start <= last and first < window.end
        }
        yield from ((day, _cut(window, start, end, scope)) for window in found)


def _attempts(jobs: pd.DataFrame) -> dict[int, Attempt]:
    table = jobs[["attempt", "job_id", "cluster", "gpus", "elapsed_s"]].assign(
        start=epoch_ms(jobs["start"]), until=epoch_ms(jobs["until"])
    )
    names, rows = list(table), table.astype(object).where(table.notna(), None).to_numpy().tolist()
    attempts = [cast(Attempt, dict(zip(names, row, strict=True))) for row in rows]
    return dict(zip(jobs.index.tolist(), attempts, strict=True))


def _key(plan: Plan, method: str) -> str:
    """A file's name changes no number, so repacking an archive leaves the keys alone.

    It does matter which parts are of one file: without a UUID, only those can share a card.
    """
    files = dict[str, int]()
    parts = [
        [p["day"], p["digest"], p["interval_s"], p["source"], files.setdefault(p["member"], i)]
        for i, p in enumerate(plan["parts"])
    ]
    content = json.dumps(
        [plan["attempts"], plan["windows"], parts, plan["clusters"], plan["implied"], method]
    )
    return hashlib.sha256(content.encode()).hexdigest()[:16]


def _for_plan(part: Part) -> Part:
    part = part.copy()
    del part["gpus"], part["labels"]
    part.pop("clusters", None)
    return part


def _day_of(spanned: set[str], days: list[str]) -> str:
    """Which of `days` computes a job that has samples on those `spanned`.

    That day reads them all again. So long jobs wait for one another, those of 4 days or more for
    every 4th day of the calendar, of 8 for every 8th and so on, and each day is read by a few
    later ones instead of by all.
    """
    if len(spanned) < LONG_DAYS:
        return max(spanned)
    step, last = 1 << len(spanned).bit_length() - 1, date.fromisoformat(max(spanned)).toordinal()
    due = date.fromordinal(last + -last % step).isoformat()
    return days[bisect_right(days, due) - 1]


def _unnamed(found: Sequence[Scope]) -> dict[str, int]:
    """What the audit says of each sampled cluster that the records do not name."""
    codes = {}
    for cluster, _, jobs, _ in found:
        names = set(jobs["cluster"].dropna().astype("str").str.lower())
        if cluster and cluster not in names and (names or jobs.empty):
            codes[cluster] = OTHER_NAME if names else OTHER_CLUSTER
    return codes


def _labels_by_node(windows: Iterable[Window]) -> dict[str, list[Window]]:
    labels = defaultdict(list)
    for window in windows:
        if is_label(window.key):
            labels[node_of(window.key)].append(window)
    return labels


def _neighbours(
    pieces: Iterable[tuple[str, Window]], labels: Mapping[str, dict[str, list[Window]]]
) -> set[Window]:
    """The labels on a job's nodes while it ran: they may be stale, or share its cards."""
    spans = {(day, node_of(w.key), w.start, w.end) for day, w in pieces if labels[day]}
    return {
        other
        for day, node, start, end in spans
        for other in (labels[day].get(node, ()) if node else ())
        if other.start < end and start < other.end
    }


@without_collection()
def plan_days(
    jobs: pd.DataFrame,
    devices: pd.DataFrame,
    parts: Mapping[str, list[Part]],
    zone: str,
    method: str = "",
) -> dict[str, Plan]:
    """The work of each day, under `<day>-<key>`. `jobs` is in the order of ingestion.

    `method` stands for the code and the settings that will compute the days.
    """
    unselected = set(jobs.index[~jobs["selected"].astype(bool)].tolist())
    on_day: dict[str, list[Window]] = defaultdict(list)
    of_job: dict[int, list[tuple[str, Window]]] = defaultdict(list)
    found = scopes(jobs, parts)
    pieces = (_pieces(scope, devices, zone) for scope in found if len(scope.jobs))
    for piece in chain.from_iterable(pieces):
        day, window = piece
        if window.owner in unselected:
            window = window._replace(owner=UNSELECTED)
        elif window.owner >= 0:
            of_job[window.owner].append(piece)
        on_day[day].append(window)
    days, ending = sorted(parts), defaultdict(list)
    for row in sorted(of_job):
        ending[_day_of({day for day, _ in of_job[row]}, days)].append(row)

    plans, clusters, attempts = {}, _unnamed(found), _attempts(jobs)
    sources = {part["source"] for some in parts.values() for part in some}
    implied = bool(jobs["path"].isin(sources).all())
    labels = {day: _labels_by_node(on_day[day]) for day in days}
    for day in days:
        own = {row: position for position, row in enumerate(ending[day])}
        earlier = [piece for row in own for piece in of_job[row] if piece[0] != day]
        neighbours = (w for w in _neighbours(earlier, labels) if w.owner not in own)
        # The audit of this day's samples needs to know only that other jobs have theirs.
        windows = [
            (key, start, end, owner if owner < 0 else own.get(owner, ANOTHER_JOB))
            for key, start, end, owner in chain(on_day[day], (w for _, w in earlier), neighbours)
        ]
        spanned = sorted({day, *(other for other, _ in earlier)})
        plan = Plan(
            day=day,
            attempts=[attempts[row] for row in own],
            windows=sorted(windows),
            parts=[_for_plan(part) for other in spanned for part in parts[other]],
            clusters=clusters,
            implied=implied,
        )
        plans[f"{day}-{_key(plan, method)}"] = plan
    return plans
