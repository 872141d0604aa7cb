"""Finds a job in the results, or else asks sacct and Prometheus."""

import re
from contextlib import chdir
from dataclasses import replace
from difflib import get_close_matches
from typing import TYPE_CHECKING

import pandas as pd

from headroom.io.errors import InputError
from headroom.schema.states import UNFINISHED
from headroom.selfservice.job_text import MAX_JOBS, Answer, pages
from headroom.selfservice.results import Results, Site

if TYPE_CHECKING:
    from headroom.settings.dataset import Fleet
    from headroom.settings.fetch import Fetch

SLURM_ID = re.compile(r"[0-9]+([_+][0-9]+)?")
MAX_COMPARED = 2000


def _stored(results: Results, job_id: str) -> Answer | None:
    jobs = results.jobs("job_id", job_id, tasks=True)
    if jobs.empty:
        return None
    tables = {
        name: results.rows(name, "job_id", job_id, tasks=True) for name in ("advice", "roofline")
    }
    if not jobs["cpu_only"].all():
        tables["gpus"] = results.gpus(set(jobs["job_id"].head(MAX_JOBS)))
    if (roofs := tables["roofline"]) is not None and len(roofs):
        # A row is named by its job's id, unless that has several attempts.
        names = [job_id] if roofs["job_id"].is_unique else roofs["row"].head(MAX_JOBS)
        found = [results.rows("run_explanations", "row", name, tasks=True) for name in names]
        tables["run_explanations"] = None if found[0] is None else pd.concat(found)
    there = {name: table for name, table in tables.items() if table is not None}
    return Answer(f"of {results.name}", results.zone, jobs, there)


def _entries(fleet: "Fleet", cluster: str | None) -> list["Fetch"]:
    """Those of `fetch` that may have the cluster. One that names none asks this machine's sacct."""
    if cluster is None:
        return fleet.fetch
    is_named = any(cluster in entry.clusters for entry in fleet.fetch)
    return [
        entry
        for entry in fleet.fetch
        if {cluster, "all"} & {*entry.clusters}
        or not (entry.clusters or (is_named and entry.sacct))
    ]


def _live(site: Site, job_id: str, cluster: str | None, name: str | None = None) -> list[Answer]:
    """Each cluster's job, by the first `fetch` of the config, or of one fleet, that has it all."""
    from headroom.selfservice.live import ask
    from headroom.settings.dataset import Fleet
    from headroom.settings.fetch import Fetch

    fleets = [fleet for fleet in site.fleets if name in (None, fleet.name) and not fleet.synthetic]
    ways = [(fleet, entry) for fleet in fleets for entry in _entries(fleet, cluster)]
    plain = fleets[0] if fleets else Fleet(name="sacct", kind="fleet")
    best: dict[str, Answer] = {}
    errors = []
    with chdir(site.directory):
        for fleet, entry in ways or [(plain, Fetch())]:
            try:
                answer = ask(job_id, fleet, entry, cluster)
            except InputError as error:
                errors.append(error)
                continue
            for own, part in answer.by_cluster().items() if answer else ():
                if own not in best or (best[own].notes and not part.notes):
                    best[own] = part
    answers = list(best.values())
    if errors and not answers:
        raise errors[0]
    if errors:
        note = f"Another cluster may have a job with this id too. {errors[0]}"
        answers[-1] = replace(answers[-1], notes=(*answers[-1].notes, note))
    return answers


def _current(results: Results, job_id: str, cluster: str, stored: Answer) -> list[Answer]:
    """A job that had not ended is asked for again, if the results come from this sacct."""
    if not (stored.jobs["state"].isin(UNFINISHED).any() and SLURM_ID.fullmatch(job_id)):
        return [stored]
    note, live = "This is the job as it was last exported.", []
    try:
        if results.fleet and any(entry.sacct for entry in results.fleet.fetch):
            live = _live(results.site, job_id, cluster or None, results.name)
    except InputError as error:
        note += f" {error}"
    return live or [replace(stored, notes=(note,))]


def _not_found(site: Site, job_id: str, asked: str) -> InputError:
    ids = [own.column("job_id")["job_id"] for own in site.results]
    alike = [name for some in ids for name in some[some.str.startswith(job_id[:2])][-MAX_COMPARED:]]
    near = get_close_matches(job_id, set(alike), 3)
    hint = f"Did you mean {', '.join(near)}? " if near else ""
    where = f" on {site.cluster}" if site.cluster else ""
    error = site.lacks(f"job {job_id}{where}", f"{hint}audit.csv counts the jobs left out")
    return InputError(error.location, error.problem + asked, error.fix)


def describe(job_id: str, site: Site) -> list[str]:
    """The lines for every attempt of the job, in every fleet and cluster."""
    answers = []
    for results in site.results:
        if stored := _stored(results, job_id):
            for cluster, own in stored.by_cluster().items():
                answers += _current(results, job_id, cluster, own)
    if not answers:
        site.refuse_unknown_cluster()
        is_unknown_dataset = site.dataset and not (site.results or site.fleets)
        if is_unknown_dataset or not SLURM_ID.fullmatch(job_id):
            raise _not_found(site, job_id, "")
        try:
            answers = _live(site, job_id, site.cluster)
        except InputError as error:
            raise _not_found(site, job_id, f", and {error.location} {error.problem}") from None
        if not answers:
            raise _not_found(site, job_id, ", and sacct does not know the job")
    return [line for answer in answers for page in pages(answer) for line in ("", *page)][1:]
