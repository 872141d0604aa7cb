"""What to say when a run ends: its pages, or what went wrong."""

import csv
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from headroom.io.errors import PREFIX
from headroom.runner.channel import Cause, read_failure
from headroom.runner.progress import Job
from headroom.schema.reasons.gaps import Availability
from headroom.schema.words import plural
from headroom.settings.dataset import Campaign, Fleet
from headroom.settings.outputs import OWN_PAGES

MAX_MESSAGES = 3


def _missing_fields(gaps: Path) -> Iterator[str]:
    analyses = defaultdict(list)
    for row in csv.DictReader(gaps.read_text("utf-8").splitlines()):
        if row["status"] == Availability.MISSING:
            analyses[row["needs"]].append(row["analysis"])
    for field, names in analyses.items():
        yield f"  For {'; '.join(names)}: add {field}."


def success_lines(datasets: Iterable[Fleet | Campaign], since: float) -> Iterator[str]:
    """What a site's exports lack, and then the pages that were made since a moment."""

    def made(folder: Path, *names: str) -> list[Path]:
        files = (folder / name for name in names)
        return [file for file in files if file.exists() and file.stat().st_mtime >= since]

    pages = made(Path("results"), "paper/index.html", "index.html")
    for dataset in datasets:
        folder = Path("results", dataset.name)
        own = made(folder, *reversed(OWN_PAGES[dataset.kind]))
        own = own or made(folder, "figures/captions.md")
        pages += own
        gaps = folder / "tables" / "gaps.csv"
        # Nobody can add to a public data set.
        if own and not dataset.origin and gaps.exists() and (lines := list(_missing_fields(gaps))):
            yield f"The exports of {folder.name} do not allow every analysis:"
            yield from lines
    if pages:
        yield "Done. The tables are in results/<dataset>/tables. Open:"
        yield from (f"  {page.absolute()}" for page in pages)


def failure_lines(failed: Iterable[Job], snakemake_errors: Sequence[str]) -> list[str]:
    """A message for each failure, after Snakemake's own unless the input is at fault in all."""
    messages, causes = [], set()
    for job in failed:
        cause, message = (job.log and read_failure(job.log)) or (None, "the reason is above")
        if cause is not Cause.INPUT:
            has_log = job.log and job.log.exists() and job.log.stat().st_size
            log = f" Its log is {Path.cwd() / str(job.log)}." if has_log else ""
            message = f"the step {job.name} failed: {message}.{log}"
        messages.append(PREFIX + message)
        causes.add(cause)
    lines = list(dict.fromkeys(messages))
    if len(lines) > MAX_MESSAGES:
        more = plural(len(lines) - MAX_MESSAGES, "more step")
        lines = [f"{more} failed: see results/<dataset>/logs.", *lines[:MAX_MESSAGES]]
    return lines if causes == {Cause.INPUT} else [*snakemake_errors, *lines]
