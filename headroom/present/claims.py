"""The ARCHER2 study's claims beside a campaign's own tests. Not significant is no verdict."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import pandas as pd

from headroom.present.rows import by_application, first_row, where
from headroom.present.wording import conclusion, model_name, p_value, sentence_case
from headroom.schema.reasons.claims import ClaimVerdict
from headroom.schema.tables import projection
from headroom.settings.task import BASELINE, FIRST_RUNG, LAST_RUNG
from headroom.stats.digits import quoted
from headroom.stats.verdicts import SIGNIFICANT, applications_needed, within_margin

UNTESTED = ClaimVerdict.UNTESTED
# Of a claim's parts, one that fails decides it, and all must hold for it to hold.
DECIDING_ORDER = (ClaimVerdict.FAILS, UNTESTED, ClaimVerdict.INCONCLUSIVE, ClaimVerdict.HOLDS)


@dataclass(frozen=True)
class Part:
    """What a claim says of one test: that it comes out in this `direction`, or that it does not."""

    test: Any
    direction: str
    expected: bool = True

    def verdict(self, margin: float) -> ClaimVerdict:
        test = self.test
        if test.verdict in SIGNIFICANT or within_margin(test, margin):
            holds = (test.verdict == self.direction) == self.expected
            return ClaimVerdict.HOLDS if holds else ClaimVerdict.FAILS
        return ClaimVerdict.INCONCLUSIVE if test.verdict == "unclear" and test.n else UNTESTED


# A claim's parts, or none if it cannot be tested, and their tests in words.
Finding = tuple[list[Part], str]


@dataclass(frozen=True)
class Evidence:
    """One task's row of tasks.csv, and its rows of the other tables."""

    task: Any
    accuracy: pd.DataFrame
    comparisons: pd.DataFrame
    precision: pd.DataFrame
    price: pd.DataFrame = field(default_factory=pd.DataFrame)

    def tests(self, family: str) -> list[Any]:
        return list(by_application(self.comparisons, family=family).itertuples())

    def against_constant(self, model: str, unit: str, statistic: str = "median") -> Any:
        """The test of a model's last rung, or None."""
        tests = where(self.comparisons, model=model, rung="full", baseline_model="constant")
        return first_row(tests, unit=unit, statistic=statistic)

    def best_against_constant(self, statistic: str = "median") -> Any:
        """The test of `selected`, which is our best use of the features, or of the first model."""
        models = "selected", self.task.model
        tests = (self.against_constant(model, "application", statistic) for model in models)
        return next(filter(None, tests))

    def needed(self, test: Any) -> int:
        family = by_application(self.comparisons, test.statistic, family=test.family)
        return applications_needed(test, int(self.task.applications), len(family), self.task.margin)

    def words(self, test: Any, subject: str, baseline: str) -> str:
        task = self.task
        return sentence_case(conclusion(test, subject, baseline, task.applications, task.margin))

    def score(self, model: str, statistic: str = "median") -> str:
        """With only the digits that do not change with the first model's seed."""
        precision = first_row(self.precision, statistic=statistic)
        if model == precision.model:
            return quoted(precision)
        column = f"{statistic}_{'abs_error' if self.task.is_share else 'error_factor'}"
        value = where(self.accuracy, model=model, rung="full")[column].iloc[0]
        return f"{value:.{max(1, precision.digits)}f}"

    def versus(self, test: Any) -> str:
        models = test.model, test.baseline_model
        one, other = (
            f"{model_name(model)} ({self.score(model, test.statistic)})" for model in models
        )
        return self.words(test, one, other)


def _counters(evidence: Evidence) -> Finding:
    if not evidence.task.counters:
        return [], "No counter is among the features."
    test = evidence.best_against_constant()
    rows = evidence.against_constant(test.model, "row")
    text = evidence.versus(test)
    if rows.n:
        text += (
            f" By row, {rows.improved} of {evidence.task.rows:.0f} improve and the ranks lean to "
            f"the {'model' if rows.rank_biserial < 0 else 'constant'} ({p_value(rows.p_holm)})."
        )
    for family in ("rivals", "rungs_vs_rungs"):
        others = by_application(evidence.comparisons, family=family, model=test.model)
        if other := first_row(others, rung=LAST_RUNG, baseline_rung=FIRST_RUNG):
            text += " " + evidence.words(other, "It", "a model without counters")
    return [Part(test, "better")], text


def _only_all_sets(evidence: Evidence) -> Finding:
    sets = evidence.price[evidence.price["model"] != BASELINE].set_index("rung")["counter_sets"]
    if sets[LAST_RUNG] < 2:
        return [], "The measurements do not come from several counter sets."
    whole, tests = evidence.best_against_constant(), evidence.tests("rungs_vs_constant")
    cheaper = [test for test in tests if sets[test.rung] < sets[LAST_RUNG]]
    if all(test.rung == FIRST_RUNG and test.verdict != "better" for test in cheaper):
        return [], "No rung has only some of the sets: add a `ladder`."
    texts = [
        evidence.words(t, f"The rung {t.rung} of {model_name(t.model)}", "the constant")
        for t in cheaper
    ]
    parts = [Part(whole, "better"), *(Part(test, "better", expected=False) for test in cheaper)]
    return parts, " ".join([evidence.versus(whole), *texts])


def _tail(evidence: Evidence) -> Finding:
    test = evidence.best_against_constant("p90")
    return [Part(test, "better")], evidence.versus(test)


def _curve(axis: str, whole: str, evidence: Evidence, helps: bool) -> Finding:
    for test in evidence.tests("curves"):
        name, _, level = test.baseline_rung.partition("=")
        if name == axis:
            part = f"{float(level):.0%} of them" if axis == "density" else f"{level} of them"
            text = evidence.words(test, f"Training {model_name(test.model)} on {whole}", part)
            return [Part(test, "better", expected=helps)], text
    return [], f"The {axis} curve has no thinner training set."


def _networks(evidence: Evidence) -> Finding:
    if not (tests := evidence.tests("networks")):
        return [], "The task's `models` have no neural network after a model of another kind."
    return [Part(test, "worse") for test in tests], " ".join(map(evidence.versus, tests))


CLAIMS: dict[str, Callable[[Evidence], Finding]] = {
    "All the counters together beat the constant": _counters,
    "Only all the counter sets beat the constant": _only_all_sets,
    "Models cut the 90th percentile": _tail,
    "More applications help": partial(_curve, "coverage", "all applications", helps=True),
    "More configurations do not help": partial(
        _curve, "density", "all configurations", helps=False
    ),
    "Neural networks lose": _networks,
}


def _judged(evidence: Evidence, parts: list[Part], text: str) -> dict[str, object]:
    """A claim's cells, from the part that decides it."""
    if not parts:
        return {"verdict": UNTESTED, "finding": text}
    margin = evidence.task.margin
    part = min(parts, key=lambda part: DECIDING_ORDER.index(part.verdict(margin)))
    verdict, test = part.verdict(margin), part.test
    cells = {name: getattr(test, name) for name in projection.DECIDING_TEST} | {"margin": margin}
    if verdict is ClaimVerdict.INCONCLUSIVE:
        open_tests = [part.test for part in parts if part.verdict(margin) is verdict]
        needed = cells["applications_needed"] = max(map(evidence.needed, open_tests))
        text += f" About {needed:,} applications would settle it, if they behave like these."
    elif verdict is not UNTESTED:
        cells["basis"] = "test" if test.verdict in SIGNIFICANT else "margin"
        if test.verdict in SIGNIFICANT and within_margin(test, margin):
            text += f" The change is within the margin of {margin:g}: too small to matter."
    return cells | {"verdict": verdict, "finding": text}


def claims(
    tasks: pd.DataFrame, tables: Mapping[str, pd.DataFrame], synthetic: bool
) -> pd.DataFrame:
    """A row for each claim and task. `tables` has the other fields of Evidence."""
    rows: list[dict[str, object]] = []
    for claim, find in CLAIMS.items():
        if tasks.empty:
            no_task = "The data set has no task."
            rows.append({"claim": claim, "verdict": UNTESTED, "finding": no_task})
        for task in tasks.itertuples():
            own = {name: where(table, task=task.task) for name, table in tables.items()}
            evidence = Evidence(task, **own)
            if task.status != "done":
                parts, text = list[Part](), f"The task did not run: {task.note}"
            elif task.model == BASELINE:
                parts, text = [], "The task has no model to set against the constant."
            else:
                parts, text = find(evidence)
            if synthetic:
                parts, text = [], f"Synthetic data is no evidence. {text}"
            row = {"claim": claim, "task": task.task, "circular": task.circular}
            rows.append(row | _judged(evidence, parts, text))
    return pd.DataFrame(rows, columns=projection.CLAIMS.names)
