"""The columns that sacct can print, and what the cells of each look like."""

import re
from collections.abc import Iterable
from functools import lru_cache

from headroom.readers.job_records import JOB_COLUMNS
from headroom.readers.tabular import plain_name
from headroom.settings.source import Source

# sacct cuts a long list of array tasks short, and may leave its bracket open.
JOB_ID = r"\d+(?:_\d+|_\[(?:[\d,%:.-]*\]|[\d,%:.-]{20,})|\+\d+)?(?:\.(?:\d+(?:\+\d+)?|[A-Za-z]+))?"
_NO_VALUE = "unknown|none|invalid|unlimited|partition_limit|n/a|"
_USAGE = ("ave", "tot", "max", "maxnode", "maxtask", "min", "minnode", "mintask")
TRES = ("alloctres", "reqtres", *(f"tresusage{way}{x}" for way in ("in", "out") for x in _USAGE))
_COUNTS = (
    *("nnodes", "allocnodes", "reqnodes", "ncpus", "alloccpus", "reqcpus", "ntasks", "uid", "gid"),
    *("elapsedraw", "timelimitraw", "cputimeraw", "priority", "reqmem", "maxrss", "averss"),
    *("maxvmsize", "avevmsize", "consumedenergy", "consumedenergyraw"),
)
_DURATIONS = ("elapsed", "timelimit", "totalcpu", "usercpu", "systemcpu", "cputime", "suspended")
_PATTERNS = {
    "jobid": JOB_ID,
    "jobidraw": JOB_ID,
    "state": r"[a-z_]+\+?(?: by \d+)?",
    "nodelist": r"none assigned|(?:[\w.-]|\[[\d,-]+\])*(?:,(?:[\w.-]|\[[\d,-]+\])+)*",
    "qosraw": r"\d*",
    **dict.fromkeys(("exitcode", "derivedexitcode"), r"(?:\d+:\d+)?"),
    **dict.fromkeys(TRES, r"(?:[\w/:.@+-]+=[\w.:+-]*(?:,[\w/:.@+-]+=[\w.:+-]*)*)?"),
    **dict.fromkeys(_COUNTS, rf"[\d.]+[kmgtp]?[cn?]?|{_NO_VALUE}"),
    **dict.fromkeys(_DURATIONS, rf"[\d-]+:[\d:.]+|{_NO_VALUE}"),
    **dict.fromkeys(
        ("submit", "eligible", "start", "end"), rf"\d{{9,}}|(?=.*\d[:/.-]\d).*|{_NO_VALUE}"
    ),
}
SHAPES = {name: re.compile(pattern, re.IGNORECASE) for name, pattern in _PATTERNS.items()}
FREE_TEXT = (
    *("jobname", "comment", "admincomment", "systemcomment", "workdir", "submitline"),
    *("constraints", "extra", "stdout", "stderr", "stdin", "container", "wckey"),
)
NOT_THE_USERS = ("admincomment", "systemcomment")
# With a comma as the delimiter, these span several cells too.
LISTS = (*TRES, "nodelist", "jobid", "partition", "flags", "licenses")
XDMOD = (
    *("jobid", "jobidraw", "cluster", "partition", "qos", "account", "group", "gid", "user"),
    *("uid", "submit", "eligible", "start", "end", "elapsed", "exitcode", "state", "nnodes"),
    *("ncpus", "reqcpus", "reqmem", "reqtres", "alloctres", "timelimit", "nodelist", "jobname"),
)
FIELDS = {*SHAPES, *FREE_TEXT, *LISTS, *XDMOD}
# Our names for some of them.
RENAMED = {"jobidraw": "raw_id", "jobid": "job_id", "jobname": "name", "nodelist": "node_list"}
RENAMED |= {"gpumodel": "gpu_model"}


@lru_cache(maxsize=1024, typed=True)
def field_name(spelt: object) -> str:
    """sacct's name for a column in lower case. A job's mean or peak keeps our spelling."""
    name = re.sub(r"[\s-]+", "_", str(spelt).strip('" \t\u00a0\ufeff').lower())
    return name if name.endswith(("_mean", "_max")) else name.replace("_", "")


def fits(name: str, cell: str) -> bool:
    """Whether a cell could be of that column."""
    if name in FREE_TEXT:
        return True
    if "\n" in cell or (name in SHAPES and not SHAPES[name].fullmatch(cell.strip())):
        return False
    if name in TRES:  # sacct sorts such a list, which tells it from the next column's.
        keys = [item.partition("=")[0] for item in cell.split(",")]
        kinds = [key.partition("/")[0] for key in keys]
        return len(set(keys)) == len(keys) and kinds == sorted(kinds)
    return True


def has_sacct_names(names: Iterable[object], source: Source) -> bool:
    """Whether a header has more names that only sacct uses than ones that only we do."""
    spelt = [str(name).strip('" ') for name in names]
    ours = {plain_name(name) for name in spelt} & JOB_COLUMNS
    theirs = {field_name(name) for name in spelt} & FIELDS
    # A map of columns asks for a table, unless all it adds is something that sacct lacks.
    mapped = source.columns.keys() & JOB_COLUMNS - {"application", "family"}
    if not theirs & {"jobid", "jobidraw"} or mapped:
        return False
    only_theirs = theirs - {field_name(name) for name in JOB_COLUMNS}
    only_ours = {name for name in ours if field_name(name) not in FIELDS}
    return len(only_theirs) > len(only_ours) or not (only_ours or "job_id" in ours)
