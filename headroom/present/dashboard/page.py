"""A fleet's dashboard, or one user's, from the stored tables."""

from collections.abc import Iterable, Iterator

import pandas as pd

from headroom.fleet.coverage import Coverage
from headroom.fleet.gaps import needed
from headroom.fleet.waste import HOURS_PER_YEAR, rgu_currency
from headroom.fleet.weights import gpu_jobs
from headroom.io.audit import combine
from headroom.io.csv import FORMULA
from headroom.io.files import FORMAT_VERSION, VERSION_KEY, PathLike, read_parquet
from headroom.io.tables import read_table
from headroom.present.dashboard.choice import users_with_pages
from headroom.present.dashboard.code import WEB, script, style
from headroom.present.dashboard.content import (
    MEANS,
    Content,
    calendar,
    gpu_metrics,
    read_gpus,
    tables,
    with_shares,
)
from headroom.present.doubts import of_jobs, of_samples
from headroom.present.money import UNNAMED, price
from headroom.present.notice import file_name
from headroom.present.pages.links import Navigation
from headroom.present.pages.render import render
from headroom.present.wording import METRIC_NAMES
from headroom.schema.metrics import COMPLETE
from headroom.schema.reasons.gaps import FIELDS
from headroom.schema.tables.roofline import ADVICE
from headroom.schema.tables.waste import BANDS
from headroom.schema.words import plural
from headroom.settings.dataset import Fleet
from headroom.settings.fleet import Waste

TEMPLATE = WEB / "dashboard.html"


def with_attempts(advice: pd.DataFrame, jobs: pd.DataFrame) -> pd.DataFrame:
    """advice.csv with each row's `attempt`, which is its `row` where an id has several."""
    single = jobs.drop_duplicates("job_id", keep=False).set_index("job_id")["attempt"]
    attempts = single.reindex(advice["job_id"]).set_axis(advice.index)
    return advice.assign(attempt=attempts.fillna(advice["row"].astype("str")))


def read_content(
    jobs: PathLike,
    advice: PathLike,
    features: PathLike,
    timelines: PathLike,
    waste: Waste,
    audits: Iterable[PathLike] = (),
) -> Content:
    table = with_shares(read_parquet(jobs), waste)
    gpus = read_gpus(features, gpu_metrics(table, waste))
    advised = with_attempts(read_table(ADVICE, advice), table)
    doubts = of_samples(combine(map(read_parquet, audits)))
    return Content(table, advised, gpus, read_parquet(timelines), doubts)


def dashboard(
    content: Content, fleet: Fleet, user: str | None = None, coverage: Coverage | None = None
) -> str:
    """A `user`'s page is given only their part of the content, so it cannot reveal the rest.

    It also needs the fleet's `coverage`, which their own jobs do not show, and the files of
    `shared_files` beside it.
    """
    coverage = coverage or Coverage(content.jobs, fleet.zone)
    waste, on_gpus = fleet.waste, gpu_jobs(content.jobs)
    facts = {
        "name": fleet.name,
        "synthetic": fleet.synthetic,
        "zone": fleet.zone,
        "metric": waste.metric,
        "threshold": waste.threshold,
        "complete": COMPLETE,
        "idle_stretch": plural(waste.min_idle_stretch_s / 60, "minute"),
        "memory_allowance": fleet.notices.memory_allowance,
        "price_per_hour": waste.price_per_rgu_year / HOURS_PER_YEAR,
        "currency": rgu_currency(waste),
        "price_text": price(waste.price_per_rgu_year, rgu_currency(waste)),
        "unnamed_currency": UNNAMED,
        "metric_names": METRIC_NAMES,
        "fields": FIELDS,
        "needs": {metric: needed(on_gpus, metric) for metric in (waste.metric, *MEANS)},
        "formula": FORMULA.pattern,
    }
    data = {
        VERSION_KEY: FORMAT_VERSION,
        "facts": facts,
        "calendar": calendar(content.jobs, coverage, fleet.zone),
        "tables": tables(content, fleet),
    }
    gpu_hours, core_hours = content.jobs[["gpu_hours", "core_hours"]].sum()
    kind = "CPU" if core_hours > 0 and not gpu_hours > 0 else "GPU"
    title = f"{kind} use on {fleet.name}" + ("" if user is None else f" by {user}")
    values: dict[str, object] = {"description": fleet.description, "user": user, "facts": facts}
    if user is None:  # A user's page goes to that user, who may not see the others.
        values["navigation"] = Navigation(f"{fleet.name}/dashboard.html", "fleet")
    doubts = [*of_jobs(content.jobs), *content.doubts]
    values |= {"script": script(), "style": style(), "beside": user is not None, "kind": kind}
    return render(TEMPLATE, title, fleet.synthetic, **values, bands=BANDS, doubts=doubts, data=data)


def shared_files() -> dict[str, str]:
    """The name and the text of each file that users' pages need beside them."""
    return dict([script(), style()])


def user_pages(content: Content, fleet: Fleet) -> Iterator[tuple[str, str]]:
    """The file name and the page of each user who gets one."""
    users = users_with_pages(content.jobs, fleet.dashboard.user_pages)
    coverage = Coverage(content.jobs, fleet.zone)
    for user, own in zip(users, content.of_users(users), strict=True):
        yield file_name(user, ".html"), dashboard(own, fleet, user, coverage)
