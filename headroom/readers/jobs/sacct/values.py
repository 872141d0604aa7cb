"""Slurm's spellings of counts, memory, trackable resources and array ranges."""

import re

import numpy as np

_SIZE = re.compile(r"(?i)(\d{1,20}(?:[.,]\d{1,20})?(?:e\+?\d\d?)?) ?(?:([KMGTP])(?:i?B)?)?")
# Slurm never prints three decimals, so such groups are a spreadsheet's thousands.
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:[.,' \u00a0\u202f\u2019]\d{3})+")
_TASKS = re.compile(r"(\d{1,10})(?:-(\d{1,10})(?::([1-9]\d{0,9}))?)?")
UNTYPED = "untyped"
SHARING = ("shard", "mps")


def parse_size(text: str) -> float:
    """A count or a number of bytes; Slurm's suffixes are powers of 1024."""
    if text.isdecimal() and len(text) <= 20:
        return float(text)
    match = _SIZE.fullmatch(re.sub(r"\D", "", text) if _GROUPED.fullmatch(text) else text)
    if match is None:
        return np.nan
    return float(match[1].replace(",", ".")) * 1024 ** " KMGTP".index((match[2] or " ").upper())


def parse_megabytes(text: str) -> float:
    """Requested and allocated memory, which is in MiB where it has no suffix."""
    return parse_size(text) * (2**20 if text[-1:].isdigit() else 1)


def tres(text: str) -> dict[str, str]:
    return dict(item.strip().partition("=")[::2] for item in text.lower().split(","))


def _typed(text: str, resource: str) -> dict[str, float]:
    typed = {k: v for k, v in tres(text).items() if k.startswith(f"{resource}:")}
    counts = {name.partition(":")[2]: parse_size(count) for name, count in typed.items()}
    return {name: count for name, count in counts.items() if count != 0}


def _count(text: str, resource: str) -> float:
    """`gres/gpu` counts all types, and each `gres/gpu:type` is a part of it."""
    items = tres(text)
    if resource in items:
        return parse_size(items[resource])
    return sum(_typed(text, resource).values()) if all(items.values()) else np.nan


def count_gpus(text: str) -> float:
    return _count(text, "gres/gpu")


def gpu_model(text: str) -> str | None:
    """The type of the GPUs, or `type=count,...` where there are several."""
    typed = _typed(text, "gres/gpu")
    if not typed and (kind := gpu_sharing(text)):
        shared = list(_typed(text, f"gres/{kind}"))
        return shared[0] if len(shared) == 1 else None
    if typed and (rest := count_gpus(text) - sum(typed.values())) > 0:
        typed[UNTYPED] = rest  # The site tracks only some of its types.
    if len(typed) > 1:
        return ",".join(f"{name}={count:g}" for name, count in sorted(typed.items()))
    return next(iter(typed), None)


def gpu_sharing(text: str) -> str | None:
    """`shard` or `mps`, if the job holds such shares of a GPU."""
    return next((kind for kind in SHARING if _count(text, f"gres/{kind}") > 0), None)


def count_shares(text: str) -> float:
    return _count(text, f"gres/{kind}") if (kind := gpu_sharing(text)) else np.nan


def array_tasks(job_id: str) -> list[range] | None:
    """The tasks of an id such as `12_[1,4-9:2%3]`; None if sacct has cut the list short."""
    listed = re.fullmatch(r"\d+_\[([^%]+)(?:%\d+)?\]", job_id)
    parts = [_TASKS.fullmatch(part) for part in listed[1].split(",")] if listed else [None]
    tasks = [range(int(p[1]), int(p[2] or p[1]) + 1, int(p[3] or 1)) for p in parts if p]
    return tasks if len(tasks) == len(parts) and all(tasks) else None
