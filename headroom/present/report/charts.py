"""The charts that a report draws itself, in HTML, so that they fit a phone."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from headroom.present.report import waste
from headroom.present.report.comparisons import Answer
from headroom.present.report.results import Results
from headroom.present.report.tasks import titles
from headroom.present.wording import METRIC_NAMES, amount, sentence_case, signed

OUTCOMES = {
    "better": "better",
    "worse": "worse",
    "equivalent": "no practical difference",
    "tied": "tied",
    "unclear": "inconclusive",
    "untestable": "untestable",
}
# The share of a row's width that its scale spans.
SPAN = 0.94


@dataclass(frozen=True)
class Part:
    """`share` is of the bar's width, and `style` a class in report.css."""

    label: str
    hours: str
    share: float
    style: str


@dataclass(frozen=True)
class Effect:
    """One test. `low`, `estimate` and `high` are shares of the row's width."""

    label: str
    outcome: str
    numbers: str
    low: float
    estimate: float
    high: float


@dataclass(frozen=True)
class Effects:
    """One task's tests on one scale. `zero` and `margin` are shares of the width."""

    task: str
    title: str
    zero: float
    margin: float
    rows: list[Effect]


def gpu_time(results: Results) -> dict[str, list[Part]]:
    """Two ways to divide the allocated GPU-hours, by their titles, as far as they are known."""
    total = waste.totals(results)
    hours = {name.removesuffix("_gpu_hours"): value for name, value in total.items()}
    bars = {}
    if hours["recoverable"] >= 0:
        bars["What could be given back"] = [
            ("GPUs that never worked", hours["never_used"], "bad"),
            (sentence_case(waste.idle_stretches(results)), hours["idle_stretch"], "poor"),
            ("Not recoverable", hours["examined"] - hours["recoverable"], "rest"),
            ("No data", hours["allocated"] - hours["examined"], "unknown"),
        ]
    if waste.is_measured(total):
        bars[f"Mila's split, by {METRIC_NAMES[results.waste.metric]}"] = [
            ("Critical waste", hours["critical_waste"], "bad"),
            ("Acceptable idle", hours["acceptable_idle"], "rest"),
            ("Used", hours["used"], "good"),
            ("No data", hours["no_data"], "unknown"),
        ]
    return {
        title: [
            Part(label, amount(value), value / hours["allocated"], style)
            for label, value, style in parts
            if value > 1e-9 * hours["allocated"]
        ]
        for title, parts in bars.items()
    }


def _effects(title: str, answers: Sequence[Answer]) -> Effects:
    tests, margin = [answer.test for answer in answers], np.nan_to_num(answers[0].margin)
    ends = np.array([(test.ci_low, test.hodges_lehmann, test.ci_high) for test in tests], float)
    ends[:, 1] = np.nan_to_num(ends[:, 1])  # No application differs.
    ends = np.where(np.isnan(ends), ends[:, [1]], ends)
    left, right = min(ends.min(), -margin), max(ends.max(), margin)
    scale = SPAN / (right - left) if right > left else 0.0
    zero = 0.5 - scale * (left + right) / 2
    rows = []
    for answer, (low, estimate, high) in zip(answers, ends, strict=True):
        question, numbers = answer.question, signed(estimate)
        if not np.isnan(answer.test.ci_low):
            numbers += f" ({signed(low)} to {signed(high)})"
        label = sentence_case(f"{answer.subject} against {question.baseline}{question.ending}")
        label += " (exploratory)" if "exploratory" in answer.marks else ""
        places = (zero + scale * end for end in (low, estimate, high))
        rows.append(Effect(label, answer.outcome, numbers, *places))
    task = answers[0].task
    title += " (circular)" if task.circular else ""
    return Effects(task.task, title, zero, scale * margin, rows)


def effects(results: Results, answers: Sequence[Answer]) -> list[Effects]:
    """For each task that has any of these answers."""
    return [
        _effects(title, own)
        for name, title in titles(results).items()
        if (own := [answer for answer in answers if answer.task.task == name])
    ]
