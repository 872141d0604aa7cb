"""The paper's opening findings. Which are shown never depends on an effect or a verdict."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from headroom.present.paper import words
from headroom.present.paper.layout import (
    accuracy_key,
    compared,
    curve_key,
    ladder_key,
    planned_tests,
    test_key,
)
from headroom.present.paper.tables import Tables
from headroom.present.rows import first_row, where
from headroom.present.wording import VERBS, amount, outcome, percent, sentence_case
from headroom.schema.metrics import COMPLETE
from headroom.settings.task import FORMULAS
from headroom.stats.digits import span
from headroom.stats.verdicts import within_margin

MAX_FINDINGS = 5
RULE = (
    "The questions and their order are fixed, and the first five that the data can answer are "
    "shown, whatever the answer. Each is answered on one task: a confirmation task if there is "
    "one, and of those the one with the most applications. Among formulas, Amdahl's law comes "
    "first. The verdicts of all tasks follow each answer."
)
# A piece of text, and the key of the row that it comes from, if any.
Piece = tuple[str, str]


@dataclass(frozen=True)
class Finding:
    """`others` has, for each verdict, the tasks that got it."""

    question: str
    answer: str
    where: str
    marks: Sequence[str]
    synthetic: bool
    row: str
    effect: str
    interval: str
    verdict: str
    detail: Sequence[Piece]
    others: dict[str, list[Piece]] = field(default_factory=dict)

    @property
    def table(self) -> str:
        return self.row.partition("/")[0]


CONSTANT = "Can an application that the model has never seen be predicted?"
FORMULA = "Does the model beat a simple formula?"
MEASURING = "Do measurements help?"
LAST_RUNG = "Are the most costly measurements worth collecting?"
COVERAGE = "Does it help to train on more applications?"
FLEET = "How many GPU-hours could be given back?"
DENSITY = "Does it help to train on more runs of each application?"
# The test that answers each question: a pattern for `<family> <rung> <baseline model> <baseline
# rung>`. Of several patterns, the first that a task has.
TESTS = {
    CONSTANT: ("selected full constant full", "rungs_vs_constant full constant full"),
    FORMULA: tuple(f"rivals full {formula} full" for formula in FORMULAS),
    MEASURING: (r"rungs_vs_rungs full \S+ axes",),
    LAST_RUNG: (r"rungs_vs_rungs full \S+ (?!axes$).*",),
    COVERAGE: (r"curves full \S+ coverage=.*",),
    DENSITY: (r"curves full \S+ density=.*",),
}


def answers(tables: Tables, question: str, synthetic: bool) -> list[tuple[Any, Any]]:
    """Each task that has the question's test, with that test."""
    tests = list(where(planned_tests(tables), statistic="median").itertuples())
    found: dict[tuple[str, str], Any] = {}
    for pattern in reversed(TESTS[question]):
        found |= {
            (t.dataset, t.task): t
            for t in tests
            if re.fullmatch(pattern, f"{t.family} {t.rung} {t.baseline_model} {t.baseline_rung}")
        }
    tasks = where(tables["tasks"], status="done", synthetic=synthetic).itertuples()
    return [(task, test) for task in tasks if (test := found.get((task.dataset, task.task)))]


def _precedence(task: Any, test: Any) -> tuple[object, ...]:
    """Of equals, the config's first task leads."""
    role = {"confirmation": 0, "development": 2}.get(task.role, 1)
    return task.circular, test.baseline_model == FORMULAS[1], role, -task.applications


def _error(tables: Tables, test: Any, model: str, rung: str) -> Piece:
    """A method's median error, with its row."""
    own = {"dataset": test.dataset, "task": test.task}
    if test.family == "curves" and rung != "full":
        axis = rung.partition("=")[0]
        point = first_row(tables["learning_curves"], **own, axis=axis)  # The thinnest.
        return span(point.low, point.high, 2), curve_key(point)
    score = first_row(tables["accuracy"], **own, model=model, rung=rung)
    row = accuracy_key(score) if rung == "full" else ladder_key(score)
    return words.quoted_error(score, tables["precision"]), row


def _tested(tables: Tables, question: str, synthetic: bool) -> Finding | None:
    if not (found := answers(tables, question, synthetic)):
        return None
    task, test = min(found, key=lambda pair: _precedence(*pair))
    subject, baseline = compared(test)
    others: dict[str, list[Piece]] = {verdict: [] for verdict in VERBS}
    for each, its in found:
        name = f"{each.dataset}/{each.task}{' (circular)' * each.circular}"
        others[its.verdict].append((name, test_key(its)))
    detail = [
        (f"The median {words.measure(task)} is ", ""),
        _error(tables, test, test.model, test.rung),
        (" against ", ""),
        _error(tables, test, test.baseline_model, test.baseline_rung),
        (", and ", ""),
        (f"{test.improved:,.0f} of {task.applications:,.0f}", test_key(test)),
        (" applications improve", ""),
    ]
    if test.verdict == "untestable":
        detail.append((": too few for any result to reach significance.", ""))
    else:
        p = words.holm_p(test)
        detail += [
            (" (Holm p ", ""),
            (p.replace("<", "< ") if "<" in p else f"= {p}", test_key(test)),
            (").", ""),
        ]
    return Finding(
        question,
        f"{sentence_case(subject)} {VERBS[outcome(test, task.margin)][0]} {baseline}.",
        f"{task.title} ({task.dataset}/{task.task})",
        words.marks(task),
        synthetic,
        test_key(test),
        words.change(test.hodges_lehmann),
        "unknown" if pd.isna(test.ci_low) else f"{words.interval(test)} (95%)",
        test.verdict + f", inside the margin of {task.margin:g}" * within_margin(test, task.margin),
        detail,
        {verdict: names for verdict, names in others.items() if names and len(found) > 1},
    )


def _recoverable(tables: Tables, synthetic: bool) -> Finding | None:
    """Of the largest fleet where it is known. Unmeasured hours could all have been idle."""
    fleets = where(tables["fleet"], synthetic=synthetic).dropna(subset="recoverable_gpu_hours")
    fleets = fleets[fleets["recoverable_coverage"] > 0]
    if not (fleet := first_row(fleets.sort_values("allocated_gpu_hours", ascending=False))):
        return None
    hours, whole = fleet.recoverable_gpu_hours, fleet.allocated_gpu_hours
    most = min(whole, hours + (1 - fleet.recoverable_coverage) * whole)
    share = "at least " * (fleet.recoverable_coverage < COMPLETE) + percent(hours / whole, 1)
    row, allocated = (
        words.key("fleet", fleet.dataset, f"{n}_gpu_hours") for n in ("recoverable", "allocated")
    )
    return Finding(
        FLEET,
        f"With nothing made faster, {share} of the GPU-hours could be given back.",
        f"The jobs of {fleet.dataset}",
        ["synthetic"] * synthetic,
        synthetic,
        row,
        f"{amount(hours)} GPU-hours",
        " to ".join(dict.fromkeys(map(amount, (hours, most)))),
        "counted",
        [
            ("The jobs held ", ""),
            (amount(whole), allocated),
            (" GPU-hours, of which ", ""),
            (percent(fleet.recoverable_coverage), row),
            (" were measured. The interval ends where all the others were idle too.", ""),
        ],
    )


def _all(tables: Tables, synthetic: bool) -> Iterator[Finding | None]:
    """The fleet's question leads if there is no campaign."""
    order = [CONSTANT, FORMULA, MEASURING, LAST_RUNG, COVERAGE, DENSITY]
    has_campaign = len(where(tables["datasets"], kind="campaign", synthetic=synthetic))
    order.insert(-1 if has_campaign else 0, FLEET)
    for question in order:
        is_count = question == FLEET
        yield _recoverable(tables, synthetic) if is_count else _tested(tables, question, synthetic)


def findings(tables: Tables) -> list[Finding]:
    """Of the real data sets. Only a config without any gets findings on its synthetic ones."""
    synthetic = bool(tables["datasets"]["synthetic"].all())
    return list(filter(None, _all(tables, synthetic)))[:MAX_FINDINGS]
