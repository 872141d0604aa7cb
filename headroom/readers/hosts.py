"""Node names and Slurm's host lists."""

import math
import re
from functools import lru_cache

from ClusterShell.NodeSet import RESOLVER_NOGROUP, NodeSet, NodeSetException

MAX_NODES = 20_000
_PLAIN = re.compile(r"[\w.-]+")
# ClusterShell's set operators are no part of Slurm's.
_HOST_LIST = re.compile(r"(?:[\w.,-]|\[\d+(?:-\d+)?(?:,\d+(?:-\d+)?)*\])+", re.ASCII)
_MAX_NAME_LENGTH = 255


@lru_cache(maxsize=1 << 16)
def short_name(host: str) -> str:
    """The name as Slurm has it: without domain or port."""
    name = re.sub(r":\d+$", "", host.lower())
    return name if re.fullmatch(r"[\d.]+", name) else name.partition(".")[0]


def _size(text: str) -> float:
    """How many names a host list spells out, repeats included, without expanding it."""

    def numbers(group: str) -> float:
        ends = (part.split("-") for part in group.split(","))
        return sum(abs(float(end[-1]) - float(end[0])) + 1 for end in ends)

    names = re.findall(r"(?:[^,\[]|\[[^\]]*\])+", text)
    return sum(math.prod(map(numbers, re.findall(r"\[([^\]]*)\]", name))) for name in names)


@lru_cache(maxsize=1 << 16)
def expand_hosts(text: str) -> tuple[str, ...] | None:
    """The nodes of a host list, or None if it is not one."""
    if text.lower() in ("", "none assigned", "none", "(null)", "n/a", "-"):
        return ()
    if _PLAIN.fullmatch(text):
        return (short_name(text),)
    if not _HOST_LIST.fullmatch(text) or not _size(text) <= MAX_NODES:
        return None
    if "[" not in text:
        return tuple(dict.fromkeys(short_name(name) for name in text.split(",") if name))
    if any(len(name) > _MAX_NAME_LENGTH for name in re.sub(r"\[.*?\]", "0", text).split(",")):
        return None
    try:
        nodes = NodeSet(text, resolver=RESOLVER_NOGROUP)
    except (NodeSetException, ValueError):
        return None
    return tuple(map(short_name, nodes))


@lru_cache(maxsize=1 << 16)
def count_hosts(text: str) -> int | None:
    """How many nodes a host list has. A list with ranges is not expanded."""
    if "[" not in text:
        return len(expand_hosts(text) or ()) or None
    return int(size) if _HOST_LIST.fullmatch(text) and (size := _size(text)) <= MAX_NODES else None
