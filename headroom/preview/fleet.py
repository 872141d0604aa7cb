"""A fleet's first stages on a part of its exports: how well the samples and the jobs meet."""

import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from headroom.features.day import compute_day
from headroom.features.plan import plan_days, stored_parts
from headroom.fleet.jobs import job_table
from headroom.fleet.readings import metrics_of
from headroom.fleet.rgu import GpuTable
from headroom.ingest.jobs import read_devices, read_jobs
from headroom.ingest.sources import Reading
from headroom.ingest.spans import label_spans
from headroom.ingest.telemetry import store_samples
from headroom.io.audit import Audit, combine
from headroom.io.files import read_yaml
from headroom.io.paths import HARDWARE
from headroom.io.samples import Label
from headroom.preview.roles import FORMATS, LIMITS, SourcePart, source_parts
from headroom.readers.formats import Formats, Records
from headroom.schema.calendar import epoch_ms
from headroom.schema.metrics import SAMPLE_LABELS
from headroom.settings.dataset import Fleet

# The processor time for matching samples with jobs. Days that are left then count as not read.
MAX_JOINING_S = 4


@dataclass
class _SampleNotes(Reading):
    """Keeps each node's sampled stretches, and the metrics that have values."""

    spans: list[tuple[str | None, int, int]] = field(default_factory=list)
    metrics: set[str] = field(default_factory=set)

    def note(self, formats: Formats, rows: Records) -> None:
        if formats is FORMATS["telemetry"] and isinstance(rows, pd.DataFrame):
            found = label_spans([Label.of(rows["node"])], rows["time"].to_numpy())
            self.spans += [(node, first, last) for (node,), first, last in found]
            others = set(rows.columns).difference(SAMPLE_LABELS, self.metrics)
            self.metrics |= {name for name in others if rows[name].notna().any()}


@dataclass(frozen=True)
class FleetPreview:
    """`sampled` marks the jobs that ran where and when the telemetry that was read has samples."""

    sources: list[SourcePart]
    jobs: pd.DataFrame
    features: list[pd.DataFrame]
    spans: pd.DataFrame
    sampled: pd.Series
    metrics: set[str]
    audit: pd.DataFrame
    all_jobs: bool
    all_samples: bool


def records_of(fleet: Fleet, reading: Reading) -> pd.DataFrame:
    """The job records under their real names: nothing is written, so no key is needed."""
    return read_jobs(fleet.replace(pseudonymise=False), reading)


def nodes_of(jobs: pd.DataFrame) -> set[str]:
    return set(jobs["node_list"].str.split(",").explode().dropna()) - {""}


def _sampled(jobs: pd.DataFrame, spans: pd.DataFrame) -> pd.Series:
    """A job meets a span if, of those on its node that begin before it ends, one is late enough."""
    allocations = pd.DataFrame(
        {
            "node": jobs["node_list"].str.split(","),
            "start": epoch_ms(jobs["start"]),
            "until": epoch_ms(jobs["until"]),
        }
    )
    allocations = allocations.explode("node").astype({"node": "str"}).reset_index(names="row")
    spans = spans.astype({"node": "str", "min": float, "max": float}).sort_values("min")
    met = pd.merge_asof(
        allocations.dropna().sort_values("until"),
        spans.assign(latest=spans.groupby("node")["max"].cummax().to_numpy()),
        left_on="until",
        right_on="min",
        by="node",
        allow_exact_matches=False,
    )
    return jobs["gpus_seen"].notna() | jobs.index.isin(met["row"][met["start"] <= met["latest"]])


def preview_fleet(fleet: Fleet, everything: bool = False) -> FleetPreview:
    reading, own = _SampleNotes({} if everything else LIMITS), Audit("jobs")
    sources = list(source_parts(fleet, reading))
    records, devices = records_of(fleet, reading), read_devices(fleet, reading)
    summaries = [pd.DataFrame({"attempt": [], "model_seen": []}, dtype="str")]
    audits, features, late = [], [], set()
    with tempfile.TemporaryDirectory() as folder:
        stores = [f"{folder}/{number}" for number in range(len(fleet.telemetry))]
        for source, store in zip(fleet.telemetry, stores, strict=True):
            store_samples(source, None, fleet.zone, Path(store), reading)
        plans = plan_days(records, devices, stored_parts(stores), fleet.zone)
        deadline = time.process_time() + MAX_JOINING_S
        for spec in plans.values():
            if everything or time.process_time() < deadline:
                day = compute_day(spec, min_stretch_s=fleet.waste.min_idle_stretch_s)
                summaries.append(day.summary)
                features.append(day.features)
                audits.append(day.audit)
            else:
                late |= {attempt["attempt"] for attempt in spec["attempts"]}
    gpus = GpuTable(read_yaml(HARDWARE / "gpus.yaml"), fleet.gpus)
    jobs = job_table(records, pd.concat(summaries, ignore_index=True), gpus, fleet, own)
    cut = {role for role, _, part in sources if not part.is_whole}
    spans = pd.DataFrame(reading.spans, columns=["node", "min", "max"])
    return FleetPreview(
        sources=sources,
        jobs=jobs,
        features=features,
        spans=spans,
        sampled=_sampled(jobs, spans) & ~jobs["attempt"].isin(late),
        metrics=reading.metrics | set(metrics_of(jobs)),
        audit=combine([reading.audit_table(), own.table(), *audits]),
        all_jobs=("jobs" if fleet.jobs else "telemetry") not in cut,
        all_samples=cut <= {"jobs"} and len(audits) == len(plans),
    )
