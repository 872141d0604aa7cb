"""A campaign's executions as one table."""

from collections.abc import Sequence
from difflib import get_close_matches

import pandas as pd

from headroom.ingest.sources import Reading
from headroom.io.errors import InputError
from headroom.readers.profilers import FORMATS, FUNCTIONS, NAMED_AFTER, OWN_AXES
from headroom.schema.bounds import DOUBTFUL
from headroom.schema.metrics import DEFAULT_AXES, RUN_LABELS
from headroom.schema.parallelism import PARALLEL_AXES
from headroom.schema.reasons.profilers import RunReason
from headroom.schema.run_notes import COUNT_FACTOR, SIMULATED
from headroom.settings.source import Source

UNNAMED_MACHINE, UNNAMED_SET = "default", "all"
FUNCTION_COLUMNS = ("group", "function", "share", "time_s", "samples", "calls", "imbalance")
# Tasks have columns of these names beside the axes.
RESERVED = ("row", "group", "anchor")


def _find_axes(runs: pd.DataFrame, axes: Sequence[str] | None) -> pd.DataFrame:
    """The runs with the axes spelt as in the config."""
    spelt = {str(name).lower(): name for name in runs}
    for axis in axes or ():
        if axis not in runs and axis.lower() not in spelt:
            near = get_close_matches(axis, list(map(str, runs)), 3) or list(runs)[:12]
            raise InputError(
                runs["path"].iloc[0],
                f"has no column {axis}, which `axes` names",
                f"Use one that it has, such as {', '.join(near)}",
            )
    return runs.rename(columns={spelt[a.lower()]: a for a in axes or () if a not in runs})


def _default_axes(runs: pd.DataFrame) -> list[str]:
    usual = [axis for axis in DEFAULT_AXES if axis in runs and runs[axis].notna().any()]
    named = {axis for axes in runs.get(OWN_AXES, pd.Series()).dropna() for axis in axes}
    axes = [*usual, *sorted(named - set(usual))]
    # Runs on more nodes, ranks or GPUs are no repeats, even if nothing else tells them apart.
    for axis in (axis for axis in PARALLEL_AXES if axis in runs and axis not in axes):
        keys = [name for name in ("application", "machine", *axes) if name in runs]
        if runs.groupby(keys, dropna=False)[axis].nunique().max() > 1:
            axes.append(axis)
    return axes


def _check_guessed_names(runs: pd.DataFrame, axes: Sequence[str]) -> None:
    """Different commands of one program are no repeats, unless the user says so."""
    if NAMED_AFTER not in runs:
        return
    for _, same in runs.dropna(subset=NAMED_AFTER).groupby(["application", "machine", *axes]):
        if len(distinct := same.drop_duplicates(NAMED_AFTER)) > 1:
            one, other = distinct.iloc[0], distinct.iloc[1]
            raise InputError(
                one["source"],
                f"ran `{one[NAMED_AFTER]}` and {other['source']} ran `{other[NAMED_AFTER]}`, "
                "and no axis tells them apart",
                "Give the source a `pattern` with a group such as (?P<size>...), or name the "
                "application with `pattern` or `set` if they are repeats",
            )


def _functions(runs: pd.DataFrame, labels: Sequence[str]) -> pd.DataFrame:
    """A row for each function that a run's report profiles, under the run's labels."""
    profiled = runs.reindex(columns=[*labels, COUNT_FACTOR, FUNCTIONS]).dropna(subset=FUNCTIONS)
    rows = profiled.explode(FUNCTIONS, ignore_index=True)
    table = rows.join(pd.DataFrame(rows.pop(FUNCTIONS).tolist()))
    first = [*labels, *FUNCTION_COLUMNS, COUNT_FACTOR]
    return table.reindex(columns=[*first, *sorted(set(table) - set(first))])


def read_campaign(
    sources: Sequence[Source], axes: Sequence[str] | None, reading: Reading
) -> tuple[pd.DataFrame, pd.DataFrame, list[str]]:
    """A row for each execution, whatever the files' order; their functions; and the axes."""
    runs = _find_axes(reading.table(FORMATS, sources, "runs"), axes)
    if axes is None:
        axes = _default_axes(runs)
    if taken := [axis for axis in axes if axis in RESERVED]:
        fix = "Give the column another name, as with the source's `columns`"
        raise InputError(sources[0].path, f"an axis cannot be called {taken[0]}", fix)
    for axis in axes:  # Sizes such as 64 and `large` may meet in one column.
        if runs[axis].dtype == object:
            runs[axis] = runs[axis].astype("str").str.replace(r"^(\d+)\.0$", r"\1", regex=True)
    runs = runs.reindex(columns=list(dict.fromkeys([*RUN_LABELS, *runs])))
    runs = runs.astype(dict.fromkeys(RUN_LABELS, "str")).fillna(
        {"machine": UNNAMED_MACHINE, "counter_set": UNNAMED_SET, "family": runs["application"]}
    )

    twice = runs.duplicated("source")
    reading.count("dropped", RunReason.READ_TWICE, runs[twice])
    unplaced = ~twice & runs[list(axes)].isna().any(axis=1)
    reading.count("dropped", RunReason.MISSING_AXIS.format(axes=", ".join(axes)), runs[unplaced])
    runs = runs[~twice & ~unplaced]
    if runs.empty:
        raise InputError(
            sources[0].path, f"has no run with all of {', '.join(axes)}", "Correct `axes`"
        )
    _check_guessed_names(runs, axes)
    reading.count("read", RunReason.EXECUTIONS, runs)

    labels = ["application", "family", "machine", *axes, "counter_set"]
    runs = runs.sort_values([*labels, "runtime_s", "source"], ignore_index=True)
    functions = _functions(runs, [*labels, "source"])
    runs = runs.drop(columns=[OWN_AXES, NAMED_AFTER, FUNCTIONS, DOUBTFUL], errors="ignore")
    if SIMULATED in runs:
        runs[SIMULATED] = runs[SIMULATED].astype("str").str.lower().isin(["true", "1", "1.0"])
        labels.append(SIMULATED)
    first, numeric = [*labels, "runtime_s", "source"], set(runs.select_dtypes("number"))
    for name in sorted(set(runs) - numeric - {*first, "path"}):
        reason = RunReason.TEXT_COLUMN.format(name=name)
        reading.count("dropped", reason, runs[runs[name].notna()].head(1), "columns")
    return runs[[*first, *sorted(numeric - set(first))]], functions, list(axes)


def read_runs(
    sources: Sequence[Source], axes: Sequence[str] | None, reading: Reading
) -> tuple[pd.DataFrame, list[str]]:
    runs, _, found = read_campaign(sources, axes, reading)
    return runs, found
