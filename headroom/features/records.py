"""What a day's plan holds. It is stored as JSON, in work/plan/."""

from collections.abc import Sequence
from typing import NamedTuple, NotRequired, TypedDict


class Attempt(TypedDict):
    """All that the per-day stage knows of a job. Times are in epoch milliseconds."""

    attempt: str
    job_id: str
    cluster: str | None
    gpus: float | None
    elapsed_s: float | None
    start: float | None
    until: float | None


class Window(NamedTuple):
    """Samples under `key` from `start` to just before `end` are the owner's."""

    key: str
    start: int
    end: int
    owner: int


class Contents(TypedDict):
    """Of some samples: each node's GPUs, and each job label's first and last time."""

    gpus: dict[str, list[str]]
    labels: dict[str, list[int]]


class Part(TypedDict):
    """Stored samples from the file `member` of a `source`. Reading `files` gives them again."""

    folder: str
    day: str
    digest: str
    source: str
    member: str
    files: list[str]
    interval_s: float | None
    rows: int
    columns: int
    # Only for planning: its `Contents`, and those of each cluster if its samples name any.
    gpus: NotRequired[dict[str, list[str]]]
    labels: NotRequired[dict[str, list[int]]]
    clusters: NotRequired[dict[str, Contents]]


class Plan(TypedDict):
    """A day's jobs, and the parts of all the days that they span.

    A window comes back from JSON as a list. Its owner, unless negative, indexes `attempts`.
    `clusters` says what to count for the samples of a cluster that no job record names, and
    `implied` that the jobs have no records but their samples.
    """

    day: str
    attempts: list[Attempt]
    windows: Sequence[tuple[str, int, int, int]]
    parts: list[Part]
    clusters: dict[str, int]
    implied: bool
