"""A fleet's findings on utilisation, idleness and imbalance, and what its exports lack."""

from collections.abc import Iterator

import pandas as pd

from headroom.present.report import notices, waste
from headroom.present.report.comparisons import tested
from headroom.present.report.finding import Finding, cite, counted, unknown
from headroom.present.report.periods import too_few_weeks
from headroom.present.report.results import Results
from headroom.present.rows import by_application, first_row, where
from headroom.present.wording import EXTRA_GAP, METRIC_NAMES, amount, effect, holm, listed, percent
from headroom.schema.metrics import main_activity
from headroom.schema.reasons.fleet import Headline, IdleKind
from headroom.schema.reasons.gaps import Analysis, Availability
from headroom.schema.words import plural

IDLENESS = {
    IdleKind.GPUS: "held an idle GPU (mean utilisation under 1%)",
    IdleKind.TAIL: "ended with every GPU idle",
}
PEAKS = {
    Headline.HIGH_PEAK: "peak at 75% utilisation or more",
    Headline.LOW_MEMORY: "stay within 15% of the GPU's memory",
}
MEDIANS = {
    "gpu_util_mean": ("has a mean GPU utilisation of {}", "GPU-hours"),
    "cpu_efficiency": ("keeps {} of its CPUs busy", "core-hours"),
    "memory_efficiency": ("peaks at {} of the host memory that it asked for", "core-hours"),
}
SHUFFLED = {
    "worse": "is more uneven within nodes than chance would make it",
    "better": "is more uneven between nodes than chance would make it",
    "unclear": "is not shown to be more uneven within nodes, or between them, than by chance",
    "untestable": "cannot be tested for being more uneven within nodes than between them",
}


def scope(results: Results) -> str:
    """The ledger's jobs include those whose GPUs are unknown, which must not pass for GPU jobs."""
    total = waste.totals(results).fillna(0)
    share = results["gaps"].set_index("analysis")["share_of_jobs"].fillna(0)[Analysis.GPU_HOURS]
    known = round(total["jobs"] * share)
    days, span = results["waste_by_day"].query("basis == 'execution'")["period"].dropna(), ""
    if len(days):
        first, last = days.min(), days.max()
        span = f", on {first}" if first == last else f", from {first} to {last}"
    text = f"No job is known to have held a GPU{span}."
    if known:
        hours = amount(total["allocated_gpu_hours"])
        text = f"{plural(known, 'job')} held GPUs for {hours} GPU-hours{span}."
    if others := total["jobs"] - known:
        text += (
            f" The GPU-hours of {plural(others, 'further job' if known else 'job')} are unknown."
        )
    return text


def _idle(results: Results) -> Iterator[Finding]:
    for row in results["idle"].query("jobs_measured > 0").itertuples():
        if what := IDLENESS.get(row.kind):
            sentence = f"No measured job {what}."
            if row.share_of_jobs > 0:
                sentence = (
                    f"{percent(row.share_of_jobs)} of jobs {what}, which lost "
                    f"{amount(row.gpu_hours_lost)} GPU-hours."
                )
            line = (
                f"That is {percent(row.share_of_gpu_hours, 1)} of the GPU time of the "
                f"{plural(row.jobs_measured, 'job')} measured."
            )
            yield counted(sentence, cite("idle", [row]), row.allocation_share, line)


def _peaks(results: Results) -> Iterator[Finding]:
    for row in results["utilisation"].query("jobs_measured > 0").itertuples():
        sentence = (
            f"{percent(row.share_of_jobs)} of jobs, with {percent(row.share_of_node_hours)} of the "
            f"node hours, {PEAKS.get(row.finding, row.finding)}."
        )
        line = (
            f"Of {plural(row.jobs_measured, 'job')} measured. For comparison, the published share "
            f"of jobs is {percent(row.cited_share_of_jobs)} ({row.citation})."
        )
        source = cite("utilisation", [row], "utilisation")
        yield counted(sentence, source, row.allocation_share, line)


def _medians(results: Results) -> Iterator[Finding]:
    table = results["efficiency"].query("jobs > 0")
    for quantity, (words, hours) in MEDIANS.items():
        if row := first_row(table, quantity=quantity, weighting="jobs"):
            rows, line = [row], f"Of {plural(row.jobs, 'job')} measured"
            line += ", with or without GPUs" if quantity != "gpu_util_mean" else ""
            weighted = first_row(table, quantity=quantity, weighting="node_hours")
            if weighted and pd.notna(weighted.median):
                rows.append(weighted)
                line += f"; by node hours the median is {percent(weighted.median)}"
            sentence = f"The median job {words.format(percent(row.median))}."
            source = cite("efficiency", rows, "utilisation" if quantity == "gpu_util_mean" else "")
            yield counted(sentence, source, row.allocation_share, f"{line}.", of=hours)


def _energy(results: Results) -> Iterator[Finding]:
    if pd.notna(energy := waste.totals(results)["energy_kwh"]):
        share = results["gaps"].set_index("analysis")["allocation_share"][Analysis.ENERGY]
        sentence = f"The GPUs drew {amount(energy)} kWh while they were measured."
        yield counted(sentence, waste.source_of_totals(results, figure=""), share)


def _imbalance(results: Results) -> Iterator[Finding]:
    """Over time, at the interval with the most allocation: intervals are never pooled."""
    table = results["imbalance_summary"].query("weighting == 'jobs'")
    metric = main_activity(table["metric"])
    table = where(table, metric=metric).sort_values("allocation_share", ascending=False)
    scopes = {"temporal": "over time", "intra": "within nodes", "inter": "between nodes"}
    firsts = {words: first_row(table, measure=measure) for measure, words in scopes.items()}
    if rows := {words: row for words, row in firsts.items() if row}:
        medians = listed(f"{row.median:.2f} {words}" for words, row in rows.items())
        sentence = (
            f"On a scale from 0 (even) to 1, the median imbalance of {METRIC_NAMES[str(metric)]} "
            f"is {medians}."
        )
        lines = tuple(
            f"{words.capitalize()}: {plural(row.jobs, 'job')}"
            + (f" sampled every {row.interval_s:g} s" if row.measure == "temporal" else "")
            + f", with {percent(row.allocation_share)} of the GPU-hours."
            for words, row in rows.items()
        )
        share = min(row.allocation_share for row in rows.values())
        figure = "imbalance-temporal" if firsts["over time"] else "imbalance-spatial"
        yield counted(sentence, cite("imbalance_summary", rows.values(), figure), share, *lines)


def _shuffles(results: Results) -> Iterator[Finding]:
    """A metric's first test is that of all its jobs; the table has each node count."""
    for test in by_application(results["imbalance_tests"]).drop_duplicates("metric").itertuples():
        sentence = f"GPU {METRIC_NAMES[test.metric]} {SHUFFLED[test.verdict]}."
        line = (
            f"{plural(test.jobs, 'job')} on several nodes, with {percent(test.allocation_share)} "
            f"of the GPU-hours, against the same GPUs shuffled among those nodes"
            + (f": {effect(test, of=EXTRA_GAP)}" if test.n else "")
            + f"{holm(test)}."
        )
        yield tested(sentence, [test], [line], "imbalance_tests", "imbalance-spatial")


def _missing(results: Results) -> Iterator[Finding]:
    missing = where(results["gaps"], status=Availability.MISSING)
    lines = {row.analysis: f"For {row.analysis}, add {row.needs}." for row in missing.itertuples()}
    of_waste = missing["analysis"] == Analysis.WASTE
    if fix := lines.pop(Analysis.WASTE, None):
        metric = METRIC_NAMES[results.waste.metric]
        sentence = f"Waste is unknown, since no GPU time is covered by readings of {metric}."
        yield unknown(sentence, cite("gaps", missing[of_waste]), fix)
    if lines:
        sentence = f"The exports lack the data for {len(lines)} of the fleet study's analyses."
        yield unknown(sentence, cite("gaps", missing[~of_waste]), *lines.values())


SECTIONS = (
    *(waste.recoverable, notices.ranking, notices.follow_up, waste.findings),
    *(_idle, _peaks, _medians, _energy, _imbalance, _shuffles, _missing, too_few_weeks),
)
