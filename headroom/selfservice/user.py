"""A user's recent jobs, trend and top advice, as text for a terminal."""

from collections.abc import Iterator, Mapping

import pandas as pd

from headroom.fleet.periods import FORMATS, bookings
from headroom.ingest.pseudonyms import pseudonym, read_key
from headroom.io.errors import InputError
from headroom.schema.metrics import COMPLETE, FULL_COVERAGE
from headroom.schema.words import SAVED_UNITS, SYNTHETIC, duration, plural, printable
from headroom.selfservice.job_text import known, wrapped
from headroom.selfservice.results import Results, Site

WEEKS, TOP_ADVICE, NAME_WIDTH = 8, 3, 18
UNKNOWN = "?"


def _table(columns: Mapping[str, pd.Series], left: int) -> Iterator[str]:
    """The first `left` columns are text, and the others numbers."""
    cells = [[name, *map(printable, column)] for name, column in columns.items()]
    widths = [max(map(len, column)) for column in cells]
    for row in zip(*cells, strict=True):
        aligned = (f"{cell:{'<' if n < left else '>'}{widths[n]}}" for n, cell in enumerate(row))
        yield f"  {'  '.join(aligned)}".rstrip()


def _cells(values: pd.Series, form: str = "{}") -> pd.Series:
    return pd.Series([known(value, form, UNKNOWN) for value in values], values.index, "str")


def _recoverable(rows: pd.DataFrame) -> pd.Series:
    least = (rows["recoverable_coverage"] < COMPLETE) & rows["recoverable_gpu_hours"].notna()
    return least.map({True: ">=", False: ""}) + _cells(rows["recoverable_gpu_hours"], "{:,.1f}")


def _recent(jobs: pd.DataFrame, zone: str) -> Iterator[str]:
    columns = {"Job": jobs["job_id"]}
    if jobs["cluster"].nunique() > 1:
        columns["Cluster"] = _cells(jobs["cluster"])
    columns |= {
        "Name": _cells(jobs["name"]).str[:NAME_WIDTH],
        "Start": _cells(jobs["start"].dt.tz_convert(zone), "{:%Y-%m-%d %H:%M}"),
        "State": _cells(jobs["state"]),
    }
    left = len(columns)
    columns["Ran"] = _cells(jobs["elapsed_s"].map(duration, na_action="ignore"))
    if not jobs["cpu_only"].all():
        of_gpus = {
            "GPUs": _cells(jobs["gpus"], "{:g}"),
            "GPU use": _cells(jobs["gpu_util_mean"], "{:.0%}"),
            "Recoverable": _recoverable(jobs),
        }
        columns |= {name: cells.mask(jobs["cpu_only"], "-") for name, cells in of_gpus.items()}
    yield from _table(columns | {"CPU use": _cells(jobs["cpu_efficiency"], "{:.0%}")}, left)


def by_week(jobs: pd.DataFrame, zone: str) -> pd.DataFrame:
    """Hours by when they ran, and means over the measured allocation, as in the ledger."""
    until = jobs["end"].fillna(jobs["start"] + pd.to_timedelta(jobs["elapsed_s"], unit="s"))
    booked = bookings(jobs.assign(until=until), "execution", "week", zone)
    held = jobs["gpu_hours"].where(~jobs["cpu_only"])
    # jobs.csv has no coverage of utilisation itself, but these two follow from it.
    covered = jobs[["recoverable_coverage", "coverage"]].max(axis=1)
    weights = jobs["rgu_hours"] if jobs["rgu_hours"][held > 0].notna().all() else held
    measured = weights * covered.mask(covered >= FULL_COVERAGE, 1)
    terms = jobs[["core_hours"]].assign(
        gpu_hours=held,
        recoverable_gpu_hours=jobs["recoverable_gpu_hours"].where(held > 0),
        examined=held * jobs["recoverable_coverage"].fillna(0),
        busy_gpu=measured * jobs["gpu_util_mean"],
        measured_gpu=measured.where(jobs["gpu_util_mean"].notna()),
        busy_cpu=jobs["core_hours"] * jobs["cpu_efficiency"],
        measured_cpu=jobs["core_hours"].where(jobs["cpu_efficiency"].notna()),
    )
    parts = terms.loc[booked.index].mul(booked["share"].to_numpy(), axis=0)
    weeks = parts.assign(jobs=1, gpu_jobs=~jobs.loc[booked.index, "cpu_only"].to_numpy())
    weeks = weeks.groupby(booked["period"].to_numpy()).sum(min_count=1)
    return weeks.assign(
        gpu_util_mean=weeks["busy_gpu"] / weeks["measured_gpu"],
        cpu_efficiency=weeks["busy_cpu"] / weeks["measured_cpu"],
        recoverable_coverage=weeks["examined"] / weeks["gpu_hours"],
    )


def _partial(results: Results, clusters: pd.Series, weeks: pd.Index) -> pd.Series:
    """Whether the records cover each week only in part, on any of the clusters. Or unknown."""
    table = "waste_by_cluster" if clusters.notna().all() else "waste"
    rows = results.rows(table, "basis", "execution")
    if rows is None or "partial" not in rows:
        return pd.Series(float("nan"), weeks)
    if "cluster" in rows:
        rows = rows[rows["cluster"].isin(clusters)]
    return rows["partial"].astype(float).groupby(rows["period"]).max().reindex(weeks)


def _trend(weeks: pd.DataFrame, partial: pd.Series) -> Iterator[str]:
    columns = {
        "Week": weeks.index.to_series() + (partial == 1).map({True: " (part)", False: ""}),
        "Jobs": _cells(weeks["jobs"], "{:,.0f}"),
    }
    if on_gpus := weeks["gpu_jobs"].any():
        of_gpus = {
            "GPU-hours": _cells(weeks["gpu_hours"], "{:,.1f}"),
            "GPU use": _cells(weeks["gpu_util_mean"], "{:.0%}"),
            "Recoverable": _recoverable(weeks),
        }
        columns |= {name: c.where(weeks["gpu_jobs"] > 0, "-") for name, c in of_gpus.items()}
    columns["Core-hours"] = _cells(weeks["core_hours"], "{:,.1f}")
    yield from _table(columns | {"CPU use": _cells(weeks["cpu_efficiency"], "{:.0%}")}, 1)
    what, column = ("GPU", "gpu_util_mean") if on_gpus else ("CPU", "cpu_efficiency")
    if len(whole := weeks[column][partial == 0].dropna().tail(2)) == 2:
        before, after = (f"{share:.0%} in {week}" for week, share in whole.items())
        yield f"  {what} use went from {before} to {after}."


def _advice(advice: pd.DataFrame) -> Iterator[str]:
    """Hours of different units cannot be compared, so GPU-hours come first."""
    groups = advice.sort_values("saveable_hours", ascending=False).groupby(["unit", "title"])
    kinds = groups.agg(jobs=("job_id", "size"), job=("job_id", "first"), action=("action", "first"))
    kinds = kinds.assign(hours=groups["saveable_hours"].sum(min_count=1)).reset_index()
    kinds = kinds.assign(place=kinds["unit"].map(list(SAVED_UNITS).index))
    kinds = kinds.sort_values(["place", "hours"], ascending=[True, False]).head(TOP_ADVICE)
    for number, kind in enumerate(kinds.itertuples(), 1):
        saving = known(kind.hours, ": could save up to {:,.1f} " + SAVED_UNITS[kind.unit], "")
        yield f"  {number}. {kind.title}, in {plural(kind.jobs, 'job')}{saving}"
        yield from wrapped(str(kind.action), "     ")
        yield f"     For an example: headroom job {kind.job}"


def _lines(results: Results, jobs: pd.DataFrame, count: int) -> Iterator[str]:
    user, zone = jobs["user"].iloc[0], results.zone
    new = ["recoverable_gpu_hours", "recoverable_coverage"]  # Earlier releases lack them.
    jobs = jobs.assign(**jobs.reindex(columns=new))
    latest = jobs["start"].fillna(jobs["submit"]).sort_values(ascending=False, kind="stable")
    yield f"User {user} of {results.name}: {plural(len(jobs), 'job')}"
    if "synthetic" in jobs:
        yield SYNTHETIC
    yield from ("", f"Recent jobs, with times in {zone}")
    yield from _recent(jobs.loc[latest.index[:count]], zone)
    weeks = by_week(jobs, results.zone_of_periods).tail(WEEKS)
    if len(weeks):
        yield from ("", "By week")
        yield from _trend(weeks, _partial(results, jobs["cluster"], weeks.index))
    if not jobs["cpu_only"].all():
        yield "  Recoverable is the GPU-hours of GPUs never used, and of long idle stretches."
    yield ""
    if (advice := results.rows("advice", "user", user)) is None:
        yield "No advice yet: build the data set's tables/advice.csv."
        return
    since = ""
    if len(weeks) == WEEKS:
        started = (
            advice["start"].dt.tz_convert(results.zone_of_periods).dt.strftime(FORMATS["week"])
        )
        advice, since = advice[~(started < weeks.index[0])], f" since {weeks.index[0]}"
    if advice.empty:
        unmeasured = (
            ~jobs["cpu_only"] & jobs["gpu_util_mean"].isna() & (jobs["elapsed_s"] > 0)
        ).sum()
        judged = (
            f" The GPUs of {plural(unmeasured, 'job')} were not measured." if unmeasured else ""
        )
        yield f"No advice{since}.{judged}"
    else:
        yield from (f"Top advice{since}", *_advice(advice))


def _pseudonym(results: Results, name: str) -> str:
    key = (results.fleet.model_dump() if results.fleet else results.settings)["pseudonym_key"]
    try:
        return pseudonym(read_key(str(results.site.directory / key)), "user", name)
    except OSError as error:
        problem = f"has pseudonyms for names, and their key cannot be opened ({error.strerror})"
        fix = "Give the pseudonym, which `headroom job ID` shows for any of the user's jobs"
        raise InputError(str(results.file("jobs")), problem, fix) from None


def describe(name: str, site: Site, count: int) -> list[str]:
    """The lines for each fleet that has jobs of the user, by name or by pseudonym."""
    lines, locked = [], None
    for results in site.results:
        jobs = results.jobs("user", name)
        if jobs.empty and results.settings.get("pseudonymise"):
            try:
                jobs = results.jobs("user", _pseudonym(results, name))
            except InputError as error:
                locked = error
        if len(jobs):
            lines += ["", *_lines(results, jobs, count)]
    if not lines:
        site.refuse_unknown_cluster()
        where = f" on {site.cluster}" if site.cluster else ""
        fix = "Give the name as Slurm has it. The results end with the last day that was exported"
        raise locked or site.lacks(f"job of the user {name}{where}", fix)
    return lines[1:]
