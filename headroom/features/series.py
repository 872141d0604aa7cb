"""Many series laid end to end, so that one array operation serves them all."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

# The values that are worked on together. They and their temporaries fit the processor's cache.
BLOCK_VALUES = 300_000


def run_starts(*keys: np.ndarray) -> np.ndarray:
    """Where a run of rows begins in which no key changes."""
    is_new = np.ones(len(keys[0]), bool)
    is_new[1:] = np.logical_or.reduce([key[1:] != key[:-1] for key in keys])
    return np.flatnonzero(is_new)


def run_lengths(starts: np.ndarray, size: int) -> np.ndarray:
    return np.concatenate([starts[1:], [size]])[: len(starts)] - starts


def group_by_key(keys: Iterable[Hashable]) -> list[list[int]]:
    """The positions of each distinct key."""
    positions = defaultdict(list)
    for position, key in enumerate(keys):
        positions[key].append(position)
    return list(positions.values())


def blocks(device: np.ndarray, metrics: int) -> Iterator[slice]:
    """Stretches of whole series with about `BLOCK_VALUES` values each."""
    starts = run_starts(device)
    borders = starts[run_starts(starts * metrics // BLOCK_VALUES)]
    return (slice(*ends) for ends in pairwise([*borders.tolist(), len(device)]))


@dataclass(frozen=True)
class Series:
    """Valid samples: each device's in time order, one device after another.

    `values` is one metric's, or has a row for each of several metrics with the same samples.
    """

    device: np.ndarray
    time_ms: np.ndarray
    values: np.ndarray

    @cached_property
    def starts(self) -> np.ndarray:
        return run_starts(self.device)

    @cached_property
    def counts(self) -> np.ndarray:
        return run_lengths(self.starts, len(self.device))

    @cached_property
    def lasts(self) -> np.ndarray:
        return self.starts + self.counts - 1

    @cached_property
    def devices(self) -> np.ndarray:
        """The devices that have a valid sample. Every reduction has one value for each."""
        return self.device[self.starts]

    def sum(self, values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, self.starts, axis=-1)

    def repeat(self, each: np.ndarray) -> np.ndarray:
        """Repeats each device's value for each of its samples."""
        return np.repeat(each, self.counts, axis=-1)

    def steps(self, values: np.ndarray) -> np.ndarray:
        """The change to the next sample; 0 for a device's last."""
        change = np.empty(len(values))
        np.subtract(values[1:], values[:-1], out=change[:-1])
        change[self.lasts] = 0
        return change

    @cached_property
    def to_next_ms(self) -> np.ndarray:
        """The time to the next sample; infinite for a device's last."""
        steps = self.steps(self.time_ms)
        steps[self.lasts] = np.inf
        return steps

    @cached_property
    def span_s(self) -> np.ndarray:
        return (self.time_ms[self.lasts] - self.time_ms[self.starts]) / 1000

    @cached_property
    def centred_s(self) -> np.ndarray:
        """Each sample's time, from the mean of its device's."""
        seconds = (self.time_ms - self.repeat(self.time_ms[self.starts])) / 1000
        return seconds - self.repeat(self.sum(seconds) / self.counts)
