"""Finds the records that describe one attempt of a job, as overlapping exports and sources do."""

from typing import Any

import pandas as pd

from headroom.io.errors import InputError
from headroom.schema.states import UNFINISHED

_LINE = r" \w+ \d+$"
RESIZING = "RESIZING"
_SECOND = pd.Timedelta(seconds=1)
# What is settled once a job starts, so that even a running record has it right.
_SETTLED = [
    *("raw_id", "cluster", "user", "account", "partition", "qos", "name", "application", "family"),
    *("submit", "start", "timelimit_s", "nodes", "node_list", "cpus", "gpus", "gpu_model"),
    *("memory_requested_bytes", "memory_allocated_bytes", "gpu_sharing", "gpu_shares"),
]


def _borrowed(values: pd.Series, by: list[pd.Series]) -> pd.Series:
    """The values, with an unknown one taken from its group where the group has only one."""
    groups = values.groupby(by, dropna=False)
    return values.fillna(groups.transform("first").where(groups.transform("nunique") == 1))


def as_duration(seconds: pd.Series) -> pd.Series:
    return pd.to_timedelta(seconds, unit="s").dt.as_unit("ms")


def held_for(jobs: pd.DataFrame) -> pd.Series:
    """The time from start to end, which a suspension is part of."""
    return as_duration(jobs["elapsed_s"] + jobs["suspended_s"].fillna(0))


def _files(jobs: pd.DataFrame) -> pd.Series:
    return jobs["location"].str.replace(_LINE, "", regex=True)


def _of_same_job(values: pd.Series, jobs: pd.DataFrame, *by: pd.Series) -> pd.Series:
    """Borrows within a job: its id and its cluster, or any cluster where that leaves no doubt."""
    ids, cluster = jobs["job_id"], jobs["cluster"]
    if cluster.nunique() <= 1:
        return _borrowed(values, [ids, *by])
    anywhere = cluster.isna() | (cluster.groupby(ids).transform("nunique") <= 1)
    own = _borrowed(values, [ids, cluster, *by]).where(~anywhere)
    return own.fillna(_borrowed(values, [ids, *by]).where(anywhere))


def _one_precision(times: pd.Series, jobs: pd.DataFrame) -> pd.Series:
    """Gives one value to a job's times that differ only in how much of the second they keep."""
    if not (times.dt.microsecond > 0).any():
        return times
    rows = pd.DataFrame({"job": jobs["job_id"], "time": times, "file": _files(jobs)}).dropna()
    rows = rows.assign(whole=rows["time"].dt.microsecond == 0).sort_values(["job", "time"])
    before = rows.shift()
    near = (rows["job"] == before["job"]) & (rows["time"] - before["time"] < _SECOND)
    other_form = (rows["file"] != before["file"]) | (rows["whole"] != before["whole"])
    same = near & (other_form | (rows["time"] == before["time"]))
    return rows["time"].mask(same).ffill().reindex(times.index)


def after_resizes(records: pd.DataFrame) -> tuple[pd.DataFrame, pd.Series]:
    """Starts a record that covers a resize where the earlier piece ends, and says which did."""
    pieces = records.loc[records["state"] == RESIZING, ["job_id", "cluster", "nodes", "end"]]
    some = records[records["job_id"].isin(pieces["job_id"])]
    some = some.assign(until=some["end"].fillna(some["start"] + held_for(some)))
    pairs = some.reset_index().merge(pieces, on="job_id", suffixes=("", "_piece"))
    ours, theirs, resize = pairs["cluster"], pairs["cluster_piece"], pairs["end_piece"]
    covers = (pairs["start"] + _SECOND <= resize) & (resize + _SECOND <= pairs["until"])
    # `sacct -T` ends a piece with its window, so only a piece that this record is not counts.
    resized = (pairs["nodes"] - pairs["nodes_piece"]).abs() > 0
    covers &= (pairs["state"] != RESIZING) | resized
    pairs = pairs[covers & ((ours == theirs) | ours.isna() | theirs.isna())]
    start = pairs.groupby("index")["end_piece"].max().reindex(records.index)
    moved = start.notna()
    if not moved.any():
        return records, moved
    elapsed = records["elapsed_s"] - (start - records["start"]).dt.total_seconds().fillna(0)
    start = start.fillna(records["start"])
    return records.assign(start=start, elapsed_s=elapsed.where(elapsed >= 0)), moved


def _own_ids(jobs: pd.DataFrame) -> pd.Series:
    """sacct's JobID for records that know an array task or a component only by its raw id."""
    jobs = jobs[["job_id", "raw_id", "cluster", "start"]]
    named = jobs[jobs["raw_id"].notna() & (jobs["raw_id"] != jobs["job_id"])]
    named = named[~named["job_id"].str.contains("[", regex=False)]
    bare = jobs[jobs["job_id"].isin(named["raw_id"].unique())].drop(columns="raw_id")
    pairs = bare.reset_index().merge(named, left_on="job_id", right_on="raw_id")
    ours, theirs = pairs["cluster_x"], pairs["cluster_y"]
    apart = (pairs["start_x"] - pairs["start_y"]).abs() >= _SECOND
    pairs = pairs[((ours == theirs) | ours.isna() | theirs.isna()) & ~apart]
    found = pairs.groupby("index")["job_id_y"].agg(["first", "nunique"])
    return found["first"][found["nunique"] == 1].reindex(jobs.index).fillna(jobs["job_id"])


def _follows(row: Any, last: Any) -> bool:
    return bool(last.state == RESIZING and last.until <= row.start)


def _rejoined(jobs: pd.DataFrame) -> pd.DataFrame:
    """Gives one start to the records of an attempt that `sacct -T` or rounding gave several."""
    several = jobs.groupby("job_id")["start"].transform("nunique") > 1
    some = jobs[several & jobs["start"].notna()].sort_values(["job_id", "start"])
    some = some.assign(until=some["end"].fillna(some["start"] + held_for(some)), file=_files(some))
    some = some.fillna({"cluster": "", "state": "", "node_list": ""})

    def agree(one: str, other: str) -> bool:
        return one == other or "" in (one, other)

    starts: dict[int, pd.Timestamp] = {}
    longer: dict[int, float] = {}
    earlier: list[Any] = []
    for row in some.itertuples():
        if earlier and earlier[-1].job_id != row.job_id:
            earlier.clear()
        last = next((x for x in reversed(earlier) if agree(row.cluster, x.cluster)), None)
        earlier.append(row)
        if last is None:
            continue
        start = starts.get(last.Index, last.start)
        goes_on = last.state in UNFINISHED or last.state == row.state != "REQUEUED"
        # The pieces of a resized job follow each other too, but hold different things.
        goes_on &= agree(row.node_list, last.node_list) and not abs(row.cpus - last.cpus) > 0
        rounded = row.file != last.file and row.start.floor("min") == last.start
        if goes_on and row.submit == last.submit and last.start < row.start <= last.until:
            starts[row.Index] = start
            longer[row.Index] = (row.start - start).total_seconds()
        elif row.start == last.start and last.Index in starts:
            starts[row.Index], longer[row.Index] = start, longer.get(last.Index, 0)
        elif rounded and agree(row.state, last.state) and not _follows(row, last):
            starts[last.Index] = row.start
    if not starts:
        return jobs
    jobs = jobs.copy(deep=False)
    jobs.loc[list(starts), "start"] = pd.Series(starts).astype(jobs["start"].dtype)
    jobs["elapsed_s"] += pd.Series(longer, dtype=float).reindex(jobs.index, fill_value=0)
    return jobs


def _identity(jobs: pd.DataFrame) -> pd.Series:
    """Names an attempt in the same way in every record, even one without the cluster or times."""
    start = _one_precision(jobs["start"].fillna(jobs["end"] - held_for(jobs)), jobs)
    start = start.fillna(_of_same_job(start, jobs, jobs["submit"])[jobs["submit"].notna()])
    when = _of_same_job(start.fillna(jobs["submit"]), jobs)
    cluster = _borrowed(jobs["cluster"], [jobs["job_id"], when])
    # Without any time, only what was recorded can tell two finished attempts apart.
    recorded = jobs["state"].fillna("") + jobs["elapsed_s"].astype("str").fillna("")
    silent = jobs["state"].isin(UNFINISHED) | (recorded == "")
    recorded = _borrowed(recorded.mask(silent), [jobs["job_id"], cluster]).fillna("")
    return cluster.fillna("") + "/" + jobs["job_id"] + "/" + when.astype("str").fillna(recorded)


def _last_task(job_ids: pd.Series) -> pd.Series:
    """The waiting part of an array shrinks from export to export, and ends as its last task."""
    return job_ids.str.replace(r"_\[(?:.*[,-])?(\d+)(?::\d+)?(?:%\d+)?\]$", r"_\1", regex=True)


def _refuse_parts(jobs: pd.DataFrame) -> None:
    """One file's finished rows of an attempt on different nodes are parts, and no copies."""
    jobs = jobs[["attempt", "job_id", "state", "elapsed_s", "node_list", "location"]]
    done = jobs[~jobs["state"].isin(UNFINISHED) & jobs["node_list"].notna()]
    # A job that is resized in its first second has a piece without length.
    done = done[(done["state"] != RESIZING) | (done["elapsed_s"] != 0)]
    done = done[done.duplicated("attempt", keep=False)]
    keys = [done["attempt"], _files(done)]
    parts = done[done["node_list"].astype("str").groupby(keys).transform("nunique") > 1]
    if len(parts):
        raise InputError(
            parts["location"].iloc[0],
            f"job {parts['job_id'].iloc[0]} has several rows with one start and different nodes",
            "Give a job one row with all its nodes, and an array's tasks ids such as 12_3",
        )


def _ranked(jobs: pd.DataFrame) -> pd.DataFrame:
    """What decides between records, with the best first."""
    unfinished = jobs["state"].isin(UNFINISHED)
    order = pd.DataFrame(
        {
            "resized_at_once": (jobs["state"] == RESIZING) & (jobs["elapsed_s"] == 0),
            "waiting": unfinished & jobs["start"].isna() & ~(jobs["elapsed_s"] > 0),
            "bare": jobs[["state", "end", "elapsed_s"]].isna().all(axis=1),
            "unfinished": unfinished,
            "stateless": jobs["state"].isna(),
            "shorter": -jobs["elapsed_s"],
            "tasks": jobs.get("array_tasks", 1),
            "emptier": jobs.isna().sum(axis=1),
            "location": jobs["location"],
        }
    )
    return order.sort_values(list(order))


def one_for_each_attempt(records: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The records that stand, with their `attempt`, and those that they supersede.

    A finished record wins, else the latest. It takes what it lacks from other finished ones, and
    its labels and allocation from running ones too.
    """
    jobs = records.assign(job_id=_own_ids(records))
    jobs = jobs.assign(**{name: _one_precision(jobs[name], jobs) for name in ("submit", "start")})
    jobs = _rejoined(jobs)
    jobs = jobs.assign(attempt=_identity(jobs))
    _refuse_parts(jobs)
    keys = jobs[["cluster", "submit"]].assign(job=_last_task(jobs["job_id"]))
    rivals = jobs[jobs.duplicated("attempt", keep=False) | keys.duplicated(keep=False)]
    order = _ranked(rivals)
    rivals, unfinished, waiting = rivals.loc[order.index], order["unfinished"], order["waiting"]
    keys = keys.loc[order.index]
    started = pd.concat([keys[~waiting], keys[waiting]]).duplicated()
    superseded = rivals.duplicated("attempt") | (waiting & started[rivals.index])
    known = rivals.assign(node_list=rivals["node_list"].mask(rivals["node_list"] == ""))
    filled, running = known[~superseded], known[superseded & unfinished & ~waiting]
    for others in (known[superseded & ~unfinished], running[["attempt", *_SETTLED]]):
        if len(others):
            found = others.groupby("attempt").first().reindex(filled["attempt"])
            filled = filled.assign(**filled[list(found)].fillna(found.set_axis(filled.index)))
    standing = jobs[~jobs.index.isin(rivals.index[superseded])]
    if len(filled):
        filled = filled.fillna({"node_list": rivals["node_list"]})
        is_filled = standing.index.isin(filled.index)
        for name, values in filled.items():
            standing[name] = standing[name].mask(is_filled, values.reindex(standing.index))
    return standing.sort_index(), rivals[superseded].sort_index()
