"""Cuts a file's samples into parts of one day and a bounded size."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from headroom.ingest.series import in_order
from headroom.io.samples import Samples
from headroom.schema.calendar import day_borders

# A part has at most this many rows and cells. Up to two parts are in memory at once.
PART_ROWS, PART_CELLS = 1 << 21, 1 << 25


def _by_day(frame: pd.DataFrame, zone: str) -> Iterator[tuple[str, pd.DataFrame]]:
    time = frame["time"].to_numpy()
    days, borders = day_borders(time.min(), time.max(), zone)
    if len(days) == 1:
        yield days[0], frame
        return
    which = np.searchsorted(borders, time, side="right") - 1
    for index in np.unique(which):
        yield days[index], frame[which == index]


def _rows(pieces: Iterable[Samples]) -> int:
    return sum(map(len, pieces))


def day_parts(frames: Iterable[pd.DataFrame], zone: str) -> Iterator[tuple[str, Samples]]:
    """Each part in order, with its day.

    A day is cut by the count of its own rows. So in a file that is in time order, its parts depend
    neither on the blocks that the reader made nor on the other days.
    """
    waiting: dict[str, list[Samples]] = {}
    columns: set[str] = set()
    for frame in frames:
        days, names = dict(_by_day(frame, zone)), set(frame.columns.tolist())
        for day in [day for day in waiting if day not in days or names != columns]:
            yield day, in_order(waiting.pop(day))
        columns = names
        max_rows = max(1, min(PART_ROWS, PART_CELLS // len(columns)))
        for day, rest in days.items():
            while True:
                room = max_rows - _rows(waiting.setdefault(day, []))
                waiting[day].append(Samples.of(rest if len(rest) <= room else rest.iloc[:room]))
                if len(rest) >= room:
                    yield day, in_order(waiting.pop(day))
                if len(rest) <= room:
                    break
                rest = rest.iloc[room:]
        while sum(map(_rows, waiting.values())) > max_rows:
            day = min(waiting)
            yield day, in_order(waiting.pop(day))
    for day in sorted(waiting):
        yield day, in_order(waiting.pop(day))
