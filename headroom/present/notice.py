"""The draft of a waste notice, as plain text. Nothing here sends it."""

import re
import textwrap
from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

import numpy as np
import pandas as pd
from tabulate import tabulate

from headroom.present.money import money
from headroom.present.wording import METRIC_NAMES, exact_percent, percent
from headroom.schema.metrics import COMPLETE
from headroom.schema.reasons.notices import Cause
from headroom.schema.words import SYNTHETIC, plural
from headroom.settings.fleet import Waste

WIDTH = 78
# What happened in the jobs, and what to try.
CAUSES = {
    Cause.SOME_GPUS: (
        "some of the GPUs never worked",
        "If the program uses fewer GPUs than the job asks for, ask for fewer. If it should use "
        "them all, start one process a GPU and bind each to its own.",
    ),
    Cause.NO_GPU: (
        "no GPU ever worked",
        "If the program needs no GPU, ask for none. If it should use one, check that it was built "
        "with GPU support, and look at its log and CUDA_VISIBLE_DEVICES.",
    ),
    Cause.TAIL: (
        "the GPUs were idle at the end",
        "Make the script exit when the program ends or fails, close sessions that you have "
        "finished with, and move last steps that need no GPU to a job without one.",
    ),
    Cause.STRETCHES: (
        "GPUs were idle for long stretches",
        "Move steps that need no GPU, such as preparing data, to a job without one, and close "
        "sessions that you are not using.",
    ),
}


def file_name(user: str, suffix: str = ".txt") -> str:
    """A name that is one user's alone, and cannot leave the folder."""
    return re.sub(r"^\.", "%2E", quote(user, safe="")) + suffix


def _one_line(text: Any) -> str:
    return "" if pd.isna(text) else "".join(c if c.isprintable() else " " for c in str(text))


def _under(mean: float, threshold: float) -> str:
    """With enough digits that the mean does not round up to the threshold."""
    return percent(mean, next((n for n in range(1, 9) if round(mean, n + 2) < threshold), 9))


def _filled(text: str) -> str:
    return textwrap.fill(text, WIDTH, break_on_hyphens=False)


def _letter(user: str, subject: str, body: Sequence[str], synthetic: bool) -> str:
    paragraphs = [
        "DRAFT: not sent. Check it before you send it." + (f"\n{SYNTHETIC}" if synthetic else ""),
        f"To: {_one_line(user)}\nSubject: {subject}",
        *body,
    ]
    return "\n\n".join(paragraphs) + "\n"


def _span(user: Any) -> str:
    return f" from {user.first_day} to {user.last_day}" if pd.notna(user.last_day) else ""


def recoverable_paragraphs(user: Any, jobs: pd.DataFrame, shown: int, waste: Waste) -> list[str]:
    """`user` is a row of user_ranking.csv, and `jobs` are that user's part of `recent_jobs`."""
    exempt, idle = jobs["exempt"].to_numpy(), jobs["recoverable_gpu_hours"].to_numpy()
    held, hours, examined = (
        np.nansum(jobs[f"{part}gpu_hours"].to_numpy()[~exempt])
        for part in ("", "recoverable_", "examined_")
    )
    least = "at least " if examined < COMPLETE * held else ""
    left_out = worth = ""
    if exempt.any():
        left_out = f" This leaves out {plural(exempt.sum(), 'exempt job')}."
    elif pd.notna(user.recoverable_cost):
        currency = user.currency if pd.notna(user.currency) else ""
        worth = f", worth {money(user.recoverable_cost, currency)}"
    finding = (
        f"Your jobs held {held:,.1f} GPU-hours{_span(user)}. Of those, {least}{hours:,.1f} "
        f"({percent(hours / held)}{worth}) were on GPUs that never worked, or that were idle for "
        f"{waste.min_idle_stretch_s / 60:g} minutes or more at a time. Others could use that time, "
        f"and nothing of yours has to run faster.{left_out} These jobs had the most:"
    )
    several = jobs["cluster"][~exempt].nunique() > 1
    listed = np.flatnonzero(~exempt & (idle > 0))
    worst = jobs.iloc[listed[np.argsort(-idle[listed], kind="stable")[:shown]]]
    rows = [
        [
            _one_line(job.job_id)
            + (f" on {_one_line(job.cluster)}" if several and pd.notna(job.cluster) else ""),
            _one_line(job.name)[:40],
            f"{job.gpu_hours:,.1f}",
            f"{job.recoverable_gpu_hours:,.1f}",
            job.cause,
        ]
        for job in worst.itertuples()
    ]
    headers = ["Job", "Name", "GPU-hours", "Idle", "Main cause"]
    align = ["left", "left", "right", "right", "left"]
    what, fix = CAUSES[user.cause]
    on = f" on {_one_line(user.example_cluster)}" if pd.notna(user.example_cluster) else ""
    cause = (
        f"The largest part, {user.cause_gpu_hours:,.1f} GPU-hours, comes from "
        f"{plural(user.cause_jobs, 'job')} in which {what}: see job "
        f"{_one_line(user.example_job)}{on}. {fix}"
    )
    table = tabulate(rows, headers, disable_numparse=True, colalign=align)
    return [_filled(finding), table, _filled(cause)]


def recoverable_draft(user: Any, paragraphs: Sequence[str], synthetic: bool) -> str:
    closing = "Idle GPUs can have a good reason: if so, or if you would like help, please reply."
    subject = f"Idle GPUs in your jobs{_span(user)}"
    return _letter(user.user, subject, [*paragraphs, _filled(closing)], synthetic)


def draft(
    notice: Any,
    jobs: pd.DataFrame,
    shown: int,
    synthetic: bool,
    currency: str = "",
    further: Sequence[str] = (),
) -> str:
    """`notice` is a row of notices.csv, and `jobs` has the user's worst jobs first.

    The `further` paragraphs come before the closing one.
    """
    metric = METRIC_NAMES[notice.waste_metric]
    several = jobs["cluster"].nunique() > 1
    rows = [
        [
            _one_line(job.job)
            + (f" on {_one_line(job.cluster)}" if several and job.cluster else "")
            + (f" ({job.tasks} tasks)" if job.tasks > 1 else ""),
            _one_line(job.name)[:40],
            f"{job.gpu_hours:,.1f}",
            percent(job.mean, 1),
            f"{job.critical_gpu_hours:,.1f}",
        ]
        for job in jobs.head(shown).itertuples()
    ]
    headers = ["Job", "Name", "GPU-hours", f"Mean {metric}", "GPU-hours short"]
    align = ["left", "left", "right", "right", "right"]
    worth = left_out = ""
    if jobs["cost"].notna().all():
        rgu_hours, cost = jobs["critical_rgu_hours"].sum(), jobs["cost"].sum()
        worth = f" ({rgu_hours:,.1f} RGU-hours, at a cost of {money(cost, currency)})"
    if notice.gpu_hours_left_out > 0:
        left_out = (
            f" It leaves out {notice.gpu_hours_left_out:,.1f} GPU-hours of jobs that are exempt or "
            "need the GPU's memory."
        )
    first, second = (_under(mean, notice.threshold) for mean in (notice.previous_mean, notice.mean))
    finding = (
        f"Your GPU jobs had a mean {metric} of {first} in week {notice.previous_week} and {second} "
        f"in week {notice.week}, both under the {exact_percent(notice.threshold)} that we aim for. "
        f"This rests on {notice.measured_gpu_hours:,.1f} measured GPU-hours, which is "
        f"{percent(notice.allocation_share)} of what those jobs held.{left_out} Your jobs fell "
        f"short of that aim by {jobs['critical_gpu_hours'].sum():,.1f} GPU-hours{worth}, most of "
        "all these:"
    )
    closing = (
        "Common causes are asking for more GPUs than a program uses, waiting on data or on the "
        "CPU, and sessions left open. A low figure can also have a good reason: if it has, or if "
        "you would like help, please reply."
    )
    table = tabulate(rows, headers, disable_numparse=True, colalign=align if rows else None)
    body = [textwrap.fill(finding, WIDTH), table, *further, textwrap.fill(closing, WIDTH)]
    subject = f"Low {metric} in {notice.previous_week} and {notice.week}"
    return _letter(notice.user, subject, body, synthetic)
