"""Reads a profile's table under the names that the study's tables had."""

from collections.abc import Sequence
from contextlib import suppress

from headroom.ingest.sources import Reading
from headroom.io.audit import Audit
from headroom.io.errors import InputError
from headroom.readers.formats import ColumnMap
from headroom.readers.profilers import FORMATS
from headroom.readers.tabular import blocks, plain_name
from headroom.settings.source import RunSource


def _header(source: RunSource, runtimes: list[str], reading: Reading) -> set[str]:
    """The columns of the source's first file; none if that is no table with a runtime."""
    with suppress(InputError):  # The reader reports it, if it is a fault.
        for member, _ in Reading(parts=reading.parts).files(FORMATS, source):
            for block in blocks(member, Audit(source.path), [runtimes]):
                return set(map(plain_name, block.cells.columns))
            break
    return set()


def with_study_columns(
    source: RunSource, maps: Sequence[ColumnMap], reading: Reading
) -> tuple[RunSource, list[str]]:
    """The source with those entries of the study's `columns` that its table has, and their words.

    Of several maps it takes the one that fits best. The source's own entries come first.
    """
    if not maps or source.format not in (None, "table"):
        return source, []
    named = [source.replace(columns=one).their_names for one in (*maps, source.columns)]
    runtimes = [plain_name(names.get("runtime_s", "runtime_s")) for names in named]
    header = _header(source, runtimes, reading) - set(map(plain_name, named[-1].values()))
    fitting = [
        {
            ours: entry
            for ours, entry in one.items()
            if ours not in (*source.columns, *source.set) and plain_name(names[ours]) in header
        }
        for one, names in zip(maps, named, strict=False)
    ]
    best = max(fitting, key=len)
    if any(len(other) == len(best) and other != best for other in fitting):
        fix = "Give its own, as in --source '{columns: {runtime_s: {name: time, unit: ms}}}'"
        raise InputError(source.path, "fits several of the study's `columns` maps", fix)
    mapped = source.replace(columns=best | source.columns)
    units = {ours: getattr(entry, "unit", None) for ours, entry in best.items()}
    return mapped, [
        f"{mapped.their_names[ours]}{f' in {unit}' if unit else ''} is {ours}"
        for ours, unit in units.items()
    ]
