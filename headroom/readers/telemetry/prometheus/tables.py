"""A file's series, in a table for each name."""

from array import array
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from headroom.io.audit import Audit
from headroom.io.errors import InputError
from headroom.readers.archive import Member
from headroom.readers.fields import AMD
from headroom.readers.ids import categorical
from headroom.readers.telemetry.prometheus import labels as of_labels
from headroom.readers.telemetry.prometheus.labels import LABELS, OF_A_HOLDER, Device, Labels
from headroom.readers.telemetry.prometheus.reply import FIX, all_series
from headroom.readers.telemetry.prometheus.spool import Spool
from headroom.readers.telemetry.prometheus.table import SERIES, Table
from headroom.schema.reasons.telemetry import TelemetryReason
from headroom.settings.source import Source

NO_METRICS = ("nvidia_gpu_jobuid", "nvidia_gpu_ecc_errors", "nvidia_gpu_last_error")
# Before the names of AMD's exporter, in place of the site's own prefix.
AMD_PREFIX = "amd:"
# Of one name. A batch has more only where one card has.
BATCH_POINTS = 1 << 18


def _name(name: str, labels: Labels, stated: Collection[str]) -> str:
    """One name for each quantity."""
    if name.lower() in stated:
        return name
    if of_labels.is_amd(labels):
        return next((AMD_PREFIX + known for known in AMD if name.lower().endswith(known)), name)
    if name.startswith("slurm_job_") and "direction" in labels:
        return f"{name}_{labels['direction'].lower()}"
    return name


class _Row(NamedTuple):
    """What one set of labels says."""

    number: int
    which: Device
    serial: str | None
    others: frozenset[tuple[str, str]]
    selected: bool


def _numbers(keys: Iterable[Hashable]) -> list[int]:
    """A number for each key, in the order in which they first appear."""
    seen: dict[Hashable, int] = {}
    return [seen.setdefault(key, len(seen)) for key in keys]


def _cards(rows: Sequence[_Row]) -> dict[str, list]:
    """AMD's partitions share only a serial number, and Jobstats' slices only their board.

    No reading of one `group` bears on another's: it is a board, or a node with such partitions.
    """
    devices = [row.which for row in rows]
    serials = [row.serial if row.which.gpu != row.which.board else None for row in rows]
    own_uuids = {(d.cluster, d.node, d.board) for d in devices if (d.uuid or "")[:4] == "mig-"}
    joined = {d.node for d, serial in zip(devices, serials, strict=True) if serial}

    def card(device: Device, serial: str | None) -> Hashable:
        uuid = None if (device.cluster, device.node, device.board) in own_uuids else device.uuid
        return device.cluster, device.node, serial or f"{device.board} {uuid or ''}"

    cards = _numbers(map(card, devices, serials))
    return {
        "card": cards,
        "unit": _numbers(zip(cards, (d.gpu for d in devices), strict=True)),
        "sliced": [d.gpu != d.board for d in devices],
        "group": _numbers((d.cluster, d.node, d.node in joined or d.board) for d in devices),
    }


def _jobs(devices: Sequence[Device], file: str, audit: Audit) -> list[str | None]:
    """Pods of one name in several namespaces are several jobs."""
    pods: dict[tuple, set[str]] = defaultdict(set)
    for device in devices:
        if device.pod and device.pod.rpartition("/")[2] == device.job_id:
            pods[device.cluster, device.job_id].add(device.pod)
    twice = {job: own for job, own in pods.items() if len(own) > 1}
    audit.add(
        "read", TelemetryReason.POD_NAME_TWICE, len(set().union(*twice.values())), file, "jobs"
    )
    return [d.pod if d.pod in twice.get((d.cluster, d.job_id), ()) else d.job_id for d in devices]


def _devices(rows: Sequence[_Row], file: str, audit: Audit) -> pd.DataFrame:
    """Text is categorical, or it would be copied for each point."""
    _, which, _, others, selected = zip(*rows, strict=True)
    texts = dict(zip(Device._fields, zip(*which, strict=True), strict=True))
    texts["job_id"] = tuple(_jobs(which, file, audit))
    labels = {name: categorical(own) for name, own in texts.items()}
    return pd.DataFrame(labels | {"others": others, "selected": selected} | _cards(rows))


def _batches(sizes: np.ndarray) -> np.ndarray:
    """A batch for each group, so that its groups' sizes add up to at most `BATCH_POINTS`."""
    batches, batch, total = [], 0, 0
    for size in sizes.tolist():
        if total and total + size > BATCH_POINTS:
            batch, total = batch + 1, 0
        batches.append(batch)
        total += size
    return np.array(batches)


def _tables(devices: pd.DataFrame, found: dict[str, array], spool: Spool) -> dict[str, Table]:
    """`found` has, for each series of a name, its number and then its row of `devices`."""
    groups, points, series = devices.pop("group").to_numpy(), np.array(spool.counts, "int64"), {}
    sizes = np.zeros(groups.max() + 1)
    for name, both in found.items():
        series[name] = own = np.zeros(len(both) // 2, SERIES)
        own["number"], own["device"] = both[::2], both[1::2]
        own["count"] = count = points[own["number"]]
        own["first_row"] = count.cumsum() - count + 1
        sizes = np.maximum(sizes, np.bincount(groups[own["device"]], count, len(sizes)))
    # All of a name's values together say whether a comma marks decimals or thousands.
    batches = np.zeros_like(groups) if spool.has_commas else _batches(sizes)[groups]
    for own in series.values():
        own["batch"] = batches[own["device"]]
    return {name: Table(spool, devices, own) for name, own in series.items()}


def read_tables(member: Member, spool: Spool, source: Source, audit: Audit) -> dict[str, Table]:
    given, wanted = source.labels(member.name), source.selection
    fixed = {ours: str(given[ours]) for ours in LABELS if ours in given}
    chosen = source.their_names | {ours: ours for ours in fixed}
    stated = {name.lower() for name in source.their_names.values()}
    known: dict[int, Device] = {}
    rows: dict[tuple[int, bool], _Row] = {}
    others: dict[frozenset, frozenset] = {}  # Many are equal, and one copy will do.
    found: dict[str, array] = defaultdict(lambda: array("i"))
    seen: set[str] = set()
    for place, number in enumerate(all_series(member, spool, audit), 1):
        location, labels = f"{member.name} series {place}", spool.labels(number)
        holder, count = spool.holders[number], spool.counts[number]
        if count < 0:
            raise InputError(location, "has no list of [time, value] pairs", FIX)
        if (name := labels.get("__name__", str(given.get("metric", "")))) == "":
            fix = f"{FIX}; or name it with `set: {{metric: ...}}`, if its unit is unchanged"
            raise InputError(location, "has no metric name, so its unit is unknown", fix)
        if (which := known.get(holder)) is None:
            which = known[holder] = of_labels.device(labels | fixed, chosen)
            seen.update(labels, (ours for ours, value in which._asdict().items() if value))
        if unmet := wanted and of_labels.unmet(labels, which, wanted):
            reason = TelemetryReason.NOT_SELECTED.format(name=unmet[0])
            audit.add("dropped", reason, count, location)
            if not OF_A_HOLDER.issuperset(unmet) or None in (which.board, which.node):
                continue
        if which.board is None or name.lower() in NO_METRICS:
            why = TelemetryReason.NOT_A_METRIC if which.board else TelemetryReason.NO_GPU_LABEL
            audit.add("dropped", why.format(name=name), count * (not unmet), location)
        elif which.node is None:
            fix = "Name the label that has it, as in `columns: {node: my_label}`"
            raise InputError(location, f"names no node: its labels are {', '.join(labels)}", fix)
        elif count:
            if of_labels.is_container(which.node):
                audit.add("read", TelemetryReason.CONTAINER_NAME, 1, location, "series")
            if (key := (holder, not unmet)) not in rows:
                own = of_labels.other_labels(labels, which)
                serial, own = labels.get("serial_number"), others.setdefault(own, own)
                rows[key] = _Row(len(rows), which, serial, own, not unmet)
            found[_name(name, labels, stated)].extend((number, rows[key].number))
    if seen and (absent := wanted.keys() - seen - OF_A_HOLDER):
        problem = f"has no label {min(absent)}, which `select` names"
        raise InputError(member.name, problem, f"Use one of {', '.join(sorted(seen)[:30])}")
    return _tables(_devices(list(rows.values()), member.name, audit), found, spool) if rows else {}
