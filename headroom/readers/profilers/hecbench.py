"""Nsight Compute profiles of HeCBench's kernels on four GPUs (Bolet et al., HPDC 2025).

One file has each kernel's time, flops and bytes, and the other its counters and its static
instruction mix. A line of each is a run, of the counter sets `roofline` and `counters`. The mix is
read from the binary and takes no run of its own, so it goes with the first.
"""

from collections.abc import Iterator
from math import prod

import pandas as pd

from headroom.io.audit import Audit
from headroom.io.errors import InputError
from headroom.readers.archive import Member
from headroom.readers.formats import Format, Records, register
from headroom.readers.profilers import FORMATS
from headroom.schema.reasons.hecbench import KernelReason
from headroom.settings.source import Source

FIRST_LINE = 2
MACHINES = {"3080": "rtx3080", "A10": "a10", "A100": "a100", "H100": "h100"}
LAUNCH = ["source", "block_size", "grid_size", "exe_args"]
KEY = [*LAUNCH, "kernel"]
SPELLING = {"Block Size": "block_size", "Grid Size": "grid_size", "exeArgs": "exe_args"}

COUNTS = {
    "SP_FLOP": "flop_count_sp",
    "DP_FLOP": "flop_count_dp",
    "int_ops": "integer_ops",
    "bytes_total": "bytes",
}
HALF_PRECISION = ["HP_FLOP", "float_flops", "arithmetic_intensity", "performance_tflops"]
UNSOUND = {
    KernelReason.HALF_PRECISION: ["total_AI", "hp_AI"],
    KernelReason.NO_PERCENTAGE: ["theoretical_occupancy_pct"],
    KernelReason.EMPTY: ["l2_to_dram_bytes_ratio", "l2_bytes_per_thread_inst"],
}
# Names that say what is already a ratio, so that nothing divides it by the instructions again.
RATIOS = {r"_pct$": "_pct_rate", r"_frac$": "_share", r"_AI$": "_ops_per_byte"}
CLASSES = r"(?:OpType|AddrSpace|AccessOp)_.*|Num (?:FP\d+|Predicated|Global .*)"


def _labels(rows: pd.DataFrame, counter_set: str) -> pd.DataFrame:
    def size(shapes: pd.Series) -> pd.Series:
        return shapes.str.findall(r"\d+").map(lambda sides: float(prod(map(int, sides))))

    return pd.DataFrame(
        {
            "application": rows["benchmark"],
            "machine": rows["device"].map(MACHINES),
            "kernel": rows["source"] + ":" + rows["kernel"],
            "api": rows["model_type"],
            "block_threads": size(rows["block_size"]),
            "grid_blocks": size(rows["grid_size"]),
            "counter_set": counter_set,
            "runtime_s": rows["xtime_ns"] / 1e9,
        }
    )


def _on_all_gpus(rows: pd.DataFrame) -> pd.Series:
    return rows.groupby(KEY)["device"].transform("size") == len(MACHINES)


def _comparable(times: pd.DataFrame, audit: Audit) -> pd.DataFrame:
    """The configurations that every GPU has exactly once."""
    twice = times.duplicated([*KEY, "device"], keep=False)
    audit.mark("dropped", KernelReason.SAME_NAME, times["line"][twice])
    times = times[~twice]
    everywhere = _on_all_gpus(times)
    audit.mark("dropped", KernelReason.NOT_ON_ALL, times["line"][~everywhere])
    return times[everywhere]


def _matched(times: pd.DataFrame, counters: pd.DataFrame, audit: Audit) -> pd.Series:
    """For rows of `times`, their one row of `counters`. The files share no kernel id."""
    on = [*LAUNCH, "device"]
    theirs = counters[[*on, "Kernel Name"]].reset_index(names="theirs")
    pairs = times[[*on, "kernel"]].reset_index(names="ours").merge(theirs, on=on)
    names = zip(pairs["kernel"], pairs["Kernel Name"], strict=True)
    pairs = pairs.loc[[short in mangled for short, mangled in names]]
    single = pairs[~pairs.duplicated("ours", keep=False)]
    kept = single[_on_all_gpus(single)]
    left = counters["line"].drop(kept["theirs"])
    matched = left.index.isin(pairs["theirs"])
    audit.mark("dropped", KernelReason.AMBIGUOUS, left[matched])
    audit.mark("dropped", KernelReason.NO_KERNEL, left[~matched])
    return kept.set_index("ours")["theirs"]


def _dynamic(rows: pd.DataFrame, file: str, audit: Audit) -> pd.DataFrame:
    values = rows.loc[:, "total_AI":"no_instruction_stall_ratio"]
    for reason, names in UNSOUND.items():
        audit.add("dropped", reason, len(names), f"{file}, {names[0]}", "columns")
        values = values.drop(columns=names)
    for name in values.filter(regex="_hit_pct$"):
        impossible = values[name] > 100
        audit.mark("read", KernelReason.OVER_100, rows["line"][impossible], "values")
        values[name] = values[name].mask(impossible)
    return values.set_axis(values.columns.to_series().replace(RATIOS, regex=True), axis=1)


def _static(rows: pd.DataFrame, file: str, audit: Audit) -> pd.DataFrame:
    """Each class of instruction as a share of the kernel's code."""
    counts = rows.loc[:, "Num Labels":].drop(columns=["line", "Num Lines"])
    classes = counts.loc[:, counts.columns.str.fullmatch(CLASSES)]
    audit.add("dropped", KernelReason.OPCODE, counts.shape[1] - classes.shape[1], file, "columns")
    names = classes.columns.str.lower().str.replace(r"^(?:optype_|num )", "", regex=True)
    names = "static_" + names.str.replace(r"\W", "_", regex=True) + "_share"
    shares = classes.div(rows["Num Lines"], axis=0).set_axis(names, axis=1)
    return shares.assign(static_instructions=rows["Num Lines"])


@register(FORMATS, "hecbench")
class Hecbench(Format):
    def __init__(self) -> None:
        self.files: dict[str, tuple[str, pd.DataFrame]] = {}

    def read(self, member: Member, source: Source, audit: Audit) -> Iterator[Records]:
        text = dict.fromkeys(("device", "exe_args", "exeArgs"), "str")
        table = pd.read_csv(member.stream, dtype=text).rename(columns=SPELLING).copy()
        if not {*LAUNCH, "device"} <= set(table):
            raise InputError(member.name, "is no table of HeCBench's kernels", "Correct `format`")
        table["exe_args"] = table["exe_args"].fillna("")
        table["line"] = f"{member.name} line " + (table.index + FIRST_LINE).astype("str")
        self.files["times" if "xtime_ns" in table else "counters"] = member.name, table
        return iter(())

    def finish(self, audit: Audit) -> Iterator[tuple[str, Records]]:
        if len(self.files) < 2:
            fix = "Give kernel-performance.csv and all-NCU-GPU-Data-with-IMIX.csv.gz together"
            raise InputError(audit.source, "lacks one of the data set's two files", fix)
        (timed, times), (counted, counters) = self.files["times"], self.files["counters"]
        times = _comparable(times, audit)
        matches = _matched(times, counters, audit)
        example = f"{timed}, {HALF_PRECISION[0]}"
        audit.add("dropped", KernelReason.HALF_PRECISION, len(HALF_PRECISION), example, "columns")
        own = times[list(COUNTS)].rename(columns=COUNTS)
        own = own.assign(has_counters=times.index.isin(matches.index) * 1.0, source=times["line"])
        rows = counters.loc[matches].set_axis(matches.index)
        yield timed, _labels(times, "roofline").join([own, _static(rows, counted, audit)])
        dynamic = _dynamic(rows, counted, audit).assign(source=rows["line"])
        yield counted, _labels(times.loc[matches.index], "counters").join(dynamic)
