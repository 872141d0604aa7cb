"""A file's series, in a table for each name."""

from array import array
from collections import defaultdict
from collections.abc import Collection

import numpy as np
import pandas as pd

from headroom.io.audit import Audit
from headroom.io.errors import InputError
from headroom.readers.archive import Member
from headroom.readers.fields import AMD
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


def _numbers(table: pd.DataFrame) -> pd.Series:
    return table.groupby(list(table), dropna=False, sort=False).ngroup()


def _with_cards(series: pd.DataFrame) -> pd.DataFrame:
    """AMD's partitions share only a serial number, and Jobstats' slices only their board."""
    boards = _numbers(series[["cluster", "node", "board"]])
    own_uuids = series["uuid"].str.startswith("mig-").groupby(boards).transform("any")
    name = (series["board"] + " " + series["uuid"].mask(own_uuids).fillna("")).astype("str")
    sliced = series["gpu"] != series["board"]
    name = name.mask(sliced & series["serial"].notna(), series["serial"])
    card = _numbers(series[["cluster", "node"]].assign(name=name))
    unit = _numbers(series[["gpu"]].assign(card=card))
    # No reading bears on another group's. A serial number can join a node's boards.
    by_serial = (sliced & series["serial"].notna()).groupby(series["node"]).transform("any")
    group = _numbers(series[["cluster", "node"]].assign(board=series["board"].mask(by_serial)))
    return series.drop(columns="serial").assign(card=card, unit=unit, sliced=sliced, group=group)


def _with_namespaces(series: pd.DataFrame, file: str, audit: Audit) -> pd.DataFrame:
    """Pods of one name in several namespaces are several jobs."""
    pods = series["pod"].where(
        series["pod"].str.replace(r".*/", "", regex=True) == series["job_id"]
    )
    twice = (
        pods.groupby([series["cluster"], series["job_id"]], dropna=False).transform("nunique") > 1
    )
    audit.add("read", TelemetryReason.POD_NAME_TWICE, pods[twice].nunique(), file, "jobs")
    return series.assign(job_id=series["job_id"].mask(twice & pods.notna(), pods))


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
    batches = _batches(sizes)[groups]
    for own in series.values():
        own["batch"] = batches[own["device"]]
    return {name: Table(spool, devices, own) for name, own in series.items()}


def read_tables(member: Member, spool: Spool, source: Source, audit: Audit) -> dict[str, Table]:
    given, wanted = source.labels(member.name), source.selection
    fixed = {ours: str(given[ours]) for ours in LABELS if ours in given}
    chosen = source.their_names | {ours: ours for ours in fixed}
    stated = {name.lower() for name in source.their_names.values()}
    known: dict[int, Device] = {}
    rows: dict[tuple[int, bool], tuple] = {}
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
                more = labels.get("serial_number"), others.setdefault(own, own), not unmet
                rows[key] = (*which, *more, len(rows))
            found[_name(name, labels, stated)].extend((number, rows[key][-1]))
    if seen and (absent := wanted.keys() - seen - OF_A_HOLDER):
        problem = f"has no label {min(absent)}, which `select` names"
        raise InputError(member.name, problem, f"Use one of {', '.join(sorted(seen)[:30])}")
    if not rows:
        return {}
    text = [*Device._fields, "serial"]
    devices = pd.DataFrame([row[:-1] for row in rows.values()], None, [*text, "others", "selected"])
    devices = _with_cards(devices.astype(dict.fromkeys(text, "str")))
    if devices["pod"].notna().any():
        devices = _with_namespaces(devices, member.name, audit)
    # Their text would be copied for each point.
    return _tables(devices.astype(dict.fromkeys(Device._fields, "category")), found, spool)
