"""One job as text for a terminal."""

import math
import re
import textwrap
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import pandas as pd

from headroom.fleet.coverage import cluster_names
from headroom.schema.bounds import DOUBTFUL
from headroom.schema.metrics import COMPLETE, FULL_COVERAGE, IDLE
from headroom.schema.states import UNFINISHED
from headroom.schema.words import SAVED_UNITS, SYNTHETIC, duration, plural
from headroom.selfservice.results import OF_A_GPU

WIDTH, MAX_JOBS, MAX_FEATURES = 100, 20, 3
# A healthy job kept its GPUs, or without any its CPUs, at least this busy.
HEALTHY = 0.5
SHARES = {
    "gpu_util_mean": "GPU utilisation",
    "sm_occupancy_mean": "SM occupancy",
    "gpu_mem_util_max": "Peak GPU memory",
    "coverage": "Telemetry coverage",
    "cpu_efficiency": "CPU efficiency",
    "memory_efficiency": "Memory efficiency",
}


@dataclass(frozen=True)
class Answer:
    """A job's attempts or tasks. `tables` may have advice, gpus, roofline and run_explanations."""

    origin: str
    zone: str
    jobs: pd.DataFrame
    tables: Mapping[str, pd.DataFrame]
    notes: tuple[str, ...] = ()

    def by_cluster(self) -> dict[str, "Answer"]:
        """One id names another job on each cluster. An unknown cluster has the empty name."""
        groups = self.jobs.groupby(cluster_names(self.jobs), sort=False)
        return {str(name): replace(self, jobs=jobs) for name, jobs in groups}

    def own(self, name: str, job: pd.Series) -> pd.DataFrame:
        table = self.tables.get(name, pd.DataFrame(columns=["job_id", "start"]))
        starts = table["start"]
        same_start = starts.isna() if pd.isna(job["start"]) else starts == job["start"]
        same = (table["job_id"] == job["job_id"]) & same_start
        if "cluster" in table:  # An earlier release did not write it.
            same &= table["cluster"].fillna("") == known(job["cluster"], otherwise="")
        return table[same]


def known(value: object, form: str = "{}", otherwise: str = "unknown") -> str:
    return otherwise if pd.isna(value) else form.format(value)


def wrapped(text: str, indent: str = "") -> list[str]:
    return textwrap.wrap(text, WIDTH, initial_indent=indent, subsequent_indent=indent) or [""]


def _local(time: pd.Timestamp, zone: str) -> str:
    return "an unknown time" if pd.isna(time) else f"{time.tz_convert(zone):%Y-%m-%d %H:%M %Z}"


def _ran(job: pd.Series, zone: str) -> str:
    if pd.isna(job["start"]) and job["elapsed_s"] == 0:
        return f"not at all; submitted {_local(job['submit'], zone)}"
    elapsed = duration(job["elapsed_s"]) if pd.notna(job["elapsed_s"]) else "an unknown time"
    end = f" to {_local(job['end'], zone)}" if pd.notna(job["end"]) else ""
    return f"for {elapsed} from {_local(job['start'], zone)}{end}"


def _recoverable(job: pd.Series) -> str:
    if pd.isna(hours := job.get("recoverable_gpu_hours")):
        return "unknown"
    parts = {"never_used_gpu_hours": "on GPUs never used", "idle_stretch_gpu_hours": "long idle"}
    named = ", ".join(f"{job[name]:,.1f} {words}" for name, words in parts.items() if job[name] > 0)
    least = "at least " if job["recoverable_coverage"] < COMPLETE else ""
    return f"{least}{hours:,.1f} GPU-hours" + (f" ({named})" if named else "")


def _facts(job: pd.Series, zone: str) -> dict[str, str]:
    counts = {"nodes": "node", "cpus": "CPU"} | ({} if job["cpu_only"] else {"gpus": "GPU"})
    resources = ", ".join(
        f"{known(job[name], '{:g}')} {unit}{'s' * int(job[name] != 1)}"
        for name, unit in counts.items()
    )
    facts = {
        "Name": known(job["name"]),
        "User, account": f"{known(job['user'])}, {known(job['account'])}",
        "State": known(job["state"]),
        "Ran": _ran(job, zone),
        "Resources": resources + known(job["gpu_model"], " ({})", ""),
    }
    if not job["cpu_only"]:
        hours = known(job["gpu_hours"], "{:,.1f}") + " GPU-hours"
        facts["Allocation"] = hours + known(job["rgu_hours"], ", {:,.1f} RGU-hours", "")
        facts["Recoverable"] = _recoverable(job)
    shares = list(SHARES)[-2:] if job["cpu_only"] else list(SHARES)
    facts |= {SHARES[name]: known(job[name], "{:.0%}") for name in shares}
    if pd.notna(doubtful := job.get(DOUBTFUL)):
        facts["Doubtful"] = f"{', '.join(doubtful.split())}: advice that rests on it is withheld"
    return facts


def _in_order(*names: str) -> list[str]:
    """So that node2 comes before node10."""
    return [re.sub(r"\d+", lambda number: number[0].zfill(20), name) for name in names]


def _gpus(job: pd.Series, gpus: pd.DataFrame) -> Iterator[str]:
    """Nothing of samples that the job's own figures leave out, as those of a suspended job."""
    believed = [name for name in OF_A_GPU if pd.notna(job.get(name.partition("__")[0] + "_mean"))]
    if gpus.empty or not believed or len(gpus) > math.ceil(job["gpus"] if job["gpus"] > 0 else 0):
        return
    if "gpu_util__mean" in believed:
        believed = [name for name in believed if name != "gr_engine_active__mean"]
    rows = sorted(gpus.to_dict("records"), key=lambda row: _in_order(row["node"], row["gpu"]))
    yield ""
    for row in rows:
        figures = [OF_A_GPU[name].format(row[name]) for name in believed if pd.notna(row.get(name))]
        idle = ": idle" if row.get("gpu_util__mean", 1) < IDLE else ""
        yield f"  {row['node'] + ' GPU ' + row['gpu']:<19} {', '.join(figures) or 'unknown'}{idle}"
    if unseen := math.ceil(job["gpus"]) - len(rows):
        yield f"  No samples of {plural(unseen, 'more GPU')}"


def _roof(row: pd.Series) -> str:
    verdict = {True: "efficient", False: "inefficient"}.get(row["efficient"], "class unknown")
    limit = {"memory": ", nearest to memory bandwidth", "compute": f", nearest to {row['pipe']}"}
    share = ("at least " if row["lower_bound"] else "") + f"{row['fraction_of_roof']:.0%}"
    return f"{share} of its roof: {verdict}{limit.get(row['bound'], '')}"


def _model(explained: pd.DataFrame) -> str:
    shap = explained[explained["method"] == "shap"]
    shap = shap.loc[shap["attribution"].abs().nlargest(MAX_FEATURES).index]
    leading = ", ".join(
        f"{each.feature} = {known(each.value, '{:.3g}')} ({100 * each.attribution:+.0f} points)"
        for each in shap.itertuples()
    )
    return (
        "A forest that never saw this application puts its chance of being efficient at "
        f"{shap['probability'].iloc[0]:.0%}, moved most by {leading}. That describes the model, "
        "and proves no cause."
    )


def _verdict(job: pd.Series) -> str:
    """For a job without advice. That alone is no health: advice is withheld when in doubt."""
    what, busy = (
        ("CPU", job["cpu_efficiency"]) if job["cpu_only"] else ("GPU", job["gpu_util_mean"])
    )
    if pd.isna(job["start"]) and job["elapsed_s"] == 0:
        return "No advice: it has not run."
    if pd.isna(busy):
        return f"No advice: its {what}s' utilisation is unknown, so they were not judged."
    if job["state"] in UNFINISHED:
        return "No advice so far: it has not ended."
    objections = {
        "it is not known to have completed": job["state"] != "COMPLETED",
        "some of its readings are doubtful": pd.notna(job.get(DOUBTFUL)),
        f"its {what}s were busy only {busy:.0%} of the time": busy < HEALTHY,
    }
    if not job["cpu_only"]:
        covered = job.reindex(["coverage", "recoverable_coverage"]).min() >= FULL_COVERAGE
        objections |= {
            "only a part of its GPU time was measured": not covered,
            "it shared its GPUs": not job["gpu_hours"]
            > 0.99 * job["gpus"] * job["elapsed_s"] / 3600,
            "a GPU was idle for long": job["idle_gpus"] > 0
            or job.get("recoverable_gpu_hours", 0) > 0,
            "its use was under the site's threshold": job["critical_waste_rgu_hours"] > 0,
        }
    if objection := next((words for words, holds in objections.items() if holds), None):
        return f"No advice, though {objection}."
    return f"This job was healthy: its {what}s were busy {busy:.0%} of the time. No advice."


def _lines(answer: Answer, job: pd.Series) -> Iterator[str]:
    cluster = known(job["cluster"], ", on the cluster {}", "")
    yield f"Job {job['job_id']} {answer.origin}{cluster}"
    if job.get("synthetic"):
        yield SYNTHETIC
    roof, advice = answer.own("roofline", job), answer.own("advice", job)
    facts = _facts(job, answer.zone) | ({"Roofline": _roof(roof.iloc[0])} if len(roof) else {})
    yield from (f"  {name:<20}{value}" for name, value in facts.items())
    yield from _gpus(job, answer.own("gpus", job))
    if len(roof) and "run_explanations" in answer.tables:
        explained = answer.tables["run_explanations"]
        if len(explained := explained[explained["row"] == roof["row"].iloc[0]]):
            yield from ("", *wrapped(_model(explained), "  "))
    yield ""
    if "advice" not in answer.tables:
        yield "No advice yet: build the data set's tables/advice.csv."
    elif advice.empty:
        yield _verdict(job)
    for number, each in enumerate(advice.itertuples(), 1):
        saving = known(
            each.saveable_hours, ": could save up to {:,.2f} " + SAVED_UNITS[each.unit], ""
        )
        yield f"{number}. {each.title}{saving}"
        for text in (each.evidence, each.action):
            yield from wrapped(str(text), "   ")


def pages(answer: Answer) -> Iterator[list[str]]:
    yield from (list(_lines(answer, job)) for _, job in answer.jobs.head(MAX_JOBS).iterrows())
    if (more := len(answer.jobs) - MAX_JOBS) > 0:
        yield [f"{more} more tasks or attempts: name one, or see tables/jobs.csv."]
    yield from map(wrapped, answer.notes)
