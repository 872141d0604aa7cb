"""Findings on advice, the roofline, the classifier of efficient runs and its explanations."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from headroom.present.report.comparisons import tally, tested
from headroom.present.report.finding import Finding, Source, Strength, cite, unknown
from headroom.present.report.results import Results
from headroom.present.rows import by_application, where
from headroom.present.skipped import why_no_roofline
from headroom.present.wording import NO_CAUSE, VERBS, amount, exact_percent, listed, percent
from headroom.schema.reasons.diagnosis import CacheVerdict
from headroom.schema.words import SAVED_UNITS, plural

EXPLAINERS = {"shap": "SHAP", "lime": "LIME"}
CHECKS = {
    "deletion": "at finding the features that the forest needs",
    "stability": "in stability over seeds",
    "agreement": "in agreement with SHAP",
}
CACHE = {
    CacheVerdict.BOTH_LEAD: "cache misses and references rank highest",
    CacheVerdict.MISSES_LEAD: "cache misses rank highest",
    CacheVerdict.REFERENCES_LEAD: "cache references rank highest",
    CacheVerdict.NEITHER_LEADS: "neither cache misses nor references rank highest",
    CacheVerdict.MISSES_DO_NOT_LEAD: "cache misses do not rank highest",
    CacheVerdict.REFERENCES_DO_NOT_LEAD: "cache references do not rank highest",
}


def _noun(results: Results) -> str:
    return "job" if results.kind == "fleet" else "configuration"


def _runs_of(device: object, results: Results) -> str:
    """Such as `GPU jobs`."""
    return f"{str(device).upper()} {_noun(results)}s"


def _saving(row: Any) -> str:
    if pd.isna(row.saveable_hours):
        return "an unknown saving"
    unit = SAVED_UNITS.get(row.unit, row.unit)
    return f"an estimated {amount(row.saveable_hours)} {unit} to save"


def _advice(results: Results) -> Iterator[Finding]:
    if rows := list(results["advice_summary"].itertuples()):
        first, *others = (
            f"“{row.title}”, for {plural(row.n, _noun(results))}, with {_saving(row)}."
            for row in rows
        )
        if others:
            others.append(f"A {_noun(results)} can get several, so do not add them.")
        source = cite("advice_summary", rows)
        yield Finding(Strength.SUGGESTED, f"The leading advice is {first}", others, source)


def _machine(row: Any) -> str:
    """A row of roofline_summary.csv."""
    median = ("at least " if row.lower_bound else "") + percent(row.median_fraction_of_roof)
    line = (
        f"{row.machine}: {row.efficient:,} of {row.n:,}; the median reaches {median} of its roof."
    )
    if row.partial_domains:
        line += f" {row.partial_domains:,} fill a memory domain only in part, which distorts that."
    if pd.notna(row.peaks_from_data):
        line += f" Taken from the data: {row.peaks_from_data}."
    return line


def _roofline(results: Results) -> Iterator[Finding]:
    table, noun = results["roofline_summary"], _noun(results)
    if table.empty:
        sentence = f"No {noun} can be placed on a roofline."
        yield unknown(sentence, Source("roofline_summary"), why_no_roofline(results["audit"]))
        return
    share, unclear = results.diagnosis.efficient_at, table["unknown"].sum()
    sentence = (
        f"Of {plural(table['n'].sum(), noun)} on the roofline, {table['efficient'].sum():,} can "
        f"be shown to reach {exact_percent(share)} of the roof and {table['inefficient'].sum():,} "
        "to fall short"
    ) + (f"; for {unclear:,} the counters cannot tell." if unclear else ".")
    lines = [_machine(row) for row in table.itertuples()]
    yield Finding(Strength.SUGGESTED, sentence, lines, cite("roofline_summary", table, "roofline"))


def _classifier(results: Results) -> Iterator[Finding]:
    scores, noun = results["classification"], _noun(results)
    tests = by_application(results["classification_tests"], baseline_model="majority")
    for test in tests.itertuples():
        own = where(scores, device=test.task, variant=test.rung, model=test.model)
        accuracy = own.set_index("split")["balanced_accuracy"]
        marks = ("with proxies",) if test.rung == "with_proxies" else ()
        sentence = (
            f"A random forest{' given features that nearly restate the answer' if marks else ''} "
            f"{VERBS[test.verdict][0]} guessing the majority at telling whether a "
            f"{test.task.upper()} {noun} of an unseen application is efficient."
        )
        line = (
            f"Balanced accuracy {accuracy['application']:.2f}, where a random split would have "
            f"claimed {accuracy['random']:.2f}. The test is of squared errors: {tally(test)}."
        )
        yield tested(sentence, [test], [line], "classification_tests", "classification", marks)
    for row in scores.dropna(subset="note").drop_duplicates(["device", "note"]).itertuples():
        fitted = where(scores, device=row.device)["balanced_accuracy"].notna().any()
        variant = f" {row.variant.replace('_', ' ')}" if fitted else ""
        runs = _runs_of(row.device, results)
        sentence = f"No classifier of efficient {runs} can be scored{variant}."
        yield unknown(sentence, cite("classification", [row]), f"The reason: {row.note}.")


def _main_features(results: Results) -> Iterator[Finding]:
    """Without proxies, since those would come first whatever the cause."""
    table = where(results["explanations"], method="shap", variant="without_proxies")
    tests = by_application(results["classification_tests"], baseline_model="majority")
    tests = where(tests, rung="without_proxies", verdict="better")
    for device, rows in table.groupby("device", sort=False):
        above = rows["feature"][rows["above_floor"].astype(bool)]
        forest = f"the forest for {_runs_of(device, results)}"
        sentence = f"By SHAP, no feature of {forest} is shown to matter more than noise."
        if len(above):
            sentence = f"By SHAP, {forest} relies most on {listed(above.head(3))}."
        line = f"Above the noise floor: {len(above)} of {plural(len(rows), 'feature')}. {NO_CAUSE}"
        if device not in set(tests["task"]):
            line += " That forest is not shown to beat guessing, so read little into it."
        leading = rows.loc[above.index[:3]] if len(above) else rows.head(1)
        source = cite("explanations", leading, "explanations")
        yield Finding(Strength.SUGGESTED, sentence, (line,), source)


def _cache(results: Results) -> Iterator[Finding]:
    table = results["cache_claim"]
    table = table[table["verdict"] != CacheVerdict.NOT_MEASURED]
    for (device, variant), rows in table.groupby(["device", "variant"], sort=False):
        verdicts = "; ".join(
            f"{CACHE[CacheVerdict(str(verdict))]} by "
            + listed(EXPLAINERS.get(method, method) for method in some["method"])
            for verdict, some in rows.groupby("verdict", sort=False)
        )
        sentence = f"Of the features for {_runs_of(device, results)}, {verdicts}."
        marks = ("with proxies",) if variant == "with_proxies" else ()
        absent = [
            f"Cache {kind} are not among those features."
            for kind in ("misses", "references")
            if rows[f"{kind}_rank"].isna().all()
        ]
        source = cite("cache_claim", rows, "explanations")
        yield Finding(Strength.SUGGESTED, sentence, (*absent, NO_CAUSE), source, marks)


def _explainers(results: Results) -> Iterator[Finding]:
    tests = by_application(results["faithfulness_tests"])
    for (device, verdict), rows in tests.groupby(["task", "verdict"], sort=False):
        own = list(rows.itertuples())
        sentence = (
            f"In {len(own)} of {plural((tests['task'] == device).sum(), 'check')} of the "
            f"explanations for {_runs_of(device, results)}, the explainer "
            f"{VERBS[str(verdict)][0]} a random order of the features."
        )
        lines = [
            f"{EXPLAINERS[test.model]}, {CHECKS.get(test.family, test.family)}: {tally(test)}."
            for test in own
        ]
        yield tested(sentence, own, lines, "faithfulness_tests", "explainers", ("method check",))


SECTIONS = (_advice, _roofline, _classifier, _main_features, _cache, _explainers)
