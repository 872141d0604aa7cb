"""The draft of a waste notice, as plain text. Nothing here sends it."""

import re
import textwrap
from typing import Any
from urllib.parse import quote

import pandas as pd
from tabulate import tabulate

from headroom.present.money import money
from headroom.present.wording import METRIC_NAMES, exact_percent, percent
from headroom.schema.words import SYNTHETIC


def file_name(user: str, suffix: str = ".txt") -> str:
    """A name that is one user's alone, and cannot leave the folder."""
    return re.sub(r"^\.", "%2E", quote(user, safe="")) + suffix


def _one_line(text: Any) -> str:
    return "" if pd.isna(text) else "".join(c if c.isprintable() else " " for c in str(text))


def _under(mean: float, threshold: float) -> str:
    """With enough digits that the mean does not round up to the threshold."""
    return percent(mean, next((n for n in range(1, 9) if round(mean, n + 2) < threshold), 9))


def draft(notice: Any, jobs: pd.DataFrame, shown: int, synthetic: bool, currency: str = "") -> str:
    """`notice` is a row of notices.csv, and `jobs` has the user's worst jobs first."""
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
    paragraphs = [
        "DRAFT: not sent. Check it before you send it." + (f"\n{SYNTHETIC}" if synthetic else ""),
        f"To: {_one_line(notice.user)}\n"
        f"Subject: Low {metric} in {notice.previous_week} and {notice.week}",
        textwrap.fill(finding, 78),
        tabulate(rows, headers, disable_numparse=True, colalign=align if rows else None),
        textwrap.fill(closing, 78),
    ]
    return "\n\n".join(paragraphs) + "\n"
