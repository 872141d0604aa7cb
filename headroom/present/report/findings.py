"""Everything that a data set's tables show, and what limits it."""

from collections.abc import Iterator

from headroom.present.doubts import of_jobs, of_runs, of_samples
from headroom.present.report import campaign, comparisons, diagnosis, fleet
from headroom.present.report.finding import Finding, ranked
from headroom.present.report.results import Results
from headroom.present.report.tasks import named, role
from headroom.present.rows import where
from headroom.present.wording import METRIC_NAMES, listed, percent
from headroom.schema.reasons.gaps import Availability
from headroom.schema.words import plural
from headroom.settings.dataset import Campaign, Fleet

FEW_APPLICATIONS = 20


def scope(results: Results) -> str:
    return (fleet if results.kind == "fleet" else campaign).scope(results)


def doubts(results: Results) -> list[str]:
    if results.kind == "fleet":
        return [*of_jobs(results["jobs"]), *of_samples(results["audit"])]
    return of_runs(results["runs"])


def findings(results: Results) -> list[Finding]:
    own = fleet.SECTIONS if results.kind == "fleet" else campaign.SECTIONS
    sections = (*own, *diagnosis.SECTIONS, comparisons.findings, campaign.intervals)
    return ranked(finding for section in sections for finding in section(results))


def input_rows(results: Results) -> str:
    """What became of the files' rows. Later stages count theirs a second time, so they stay out."""
    roles = (*Fleet.ROLES, *Campaign.ROLES)
    files = [source["path"] for role in roles for source in results.settings.get(role, [])]
    audit = results["audit"].query("unit == 'rows'")
    rows = audit[audit["source"].isin(files)].groupby("outcome")["count"].sum()
    read, dropped, rejected = (rows.get(name, 0) for name in ("read", "dropped", "rejected"))
    return (
        f"Rows of the input files: {read:,} read, {dropped:,} left out for a reason, and "
        f"{rejected:,} not understood."
    )


def _fleet_limits(results: Results) -> Iterator[str]:
    partial = where(results["gaps"], status=Availability.PARTIAL)
    shares = [partial[column].map(percent) for column in ("share_of_jobs", "allocation_share")]
    for (of_count, of_allocation), rows in partial.groupby(shares, sort=False):
        yield (
            f"The data covers {of_count} of the jobs and {of_allocation} of the known allocation "
            f"for: {'; '.join(rows['analysis'])}. The rest is unknown, and never counted as zero. "
            "The table gaps.csv says what it needs."
        )
    if (metric := results.waste.metric) != "sm_occupancy":
        yield (
            f"Waste is judged by {METRIC_NAMES[metric]}, which stands in for SM occupancy. It is "
            "usually higher, so use looks larger and waste smaller than by occupancy."
        )
    yield (
        "A low mean does not prove that a job was wasteful: it may need the GPU's memory, or be "
        "limited by its bandwidth."
    )
    yield (
        "No export states its window, so the days that it covers are inferred from when jobs were "
        "submitted and ended. Quiet days at either end, and long stops, count as not covered."
    )
    if len(results["imbalance_summary"]):
        yield (
            "The imbalance measures are this project's reading of Sencan et al. (PEARC 2025). "
            "Those over time depend on the sampling interval, and GPUs that behave alike still "
            "differ more within nodes than between them."
        )


def _task_limits(results: Results) -> Iterator[str]:
    done = results["tasks"].query("status == 'done'")
    if done.empty:
        return
    for count, few in done[done["applications"] < FEW_APPLICATIONS].groupby("applications"):
        yield (
            f"With {plural(count, 'application')} in {named(results, few['task'])}, a test can "
            "show only an effect that most of them share, and other codes may behave differently."
        )
    if designed := [task.task for task in done.itertuples() if role(task) == "development"]:
        yield (
            f"The method was designed on {named(results, designed)}, so errors there are "
            "optimistic."
        )
    if done["simulated"].any():
        yield "The counts are cachegrind's, and so simulated. The runtimes are measured."
    if circular := list(done["task"][done["circular"].astype(bool)]):
        yield (
            "A circular task uses the cycles of the very run that it predicts, so it is no "
            f"evidence that a run can be predicted beforehand: {named(results, circular)}."
        )
    yield (
        "Holm's correction holds within a task's family of tests, and not across this page. "
        "Among many findings, one near p = 0.05 may be chance."
    )
    if len(seeds := results["precision"]["seeds"]):
        yield (
            "Errors in the text have only the digits that stay the same when each task's first "
            f"model is refitted with {plural(seeds.min(), 'seed')}. Other models are not refitted, "
            "and tables show more digits."
        )


def limits(results: Results) -> list[str]:
    found = []
    if results.synthetic:
        found.append("The data is synthetic. It shows what the workflow does, and nothing else.")
    if len(rejected := results["audit"].query("outcome == 'rejected'")):
        found.append(
            f"Some input was not understood, and is in no result: {listed(rejected['source'])}. "
            "The audit says how much."
        )
    if results.kind == "fleet":
        found += _fleet_limits(results)
    elif len(results["price"]):
        found.append(
            "Prices count each run at its own runtime. A profiler that replays kernels, as nvprof "
            "does, takes longer."
        )
    return [*found, *_task_limits(results)]
