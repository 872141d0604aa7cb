"""The tasks' tests as findings. Which tests are reported never depends on their verdicts."""

import glob
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import pairwise
from typing import Any

from headroom.present.claims import Evidence
from headroom.present.report.finding import Finding, Source, Strength, cite, unknown
from headroom.present.report.results import Results
from headroom.present.report.tasks import MAX_NAMED, named, titles
from headroom.present.rows import where
from headroom.present.wording import (
    VERBS,
    effect,
    holm,
    listed,
    model_name,
    outcome,
    sentence_case,
)
from headroom.schema.words import plural

# In place of VERBS, where a model is compared with itself in another task.
CHANGES = {
    "better": ("does better than", "do better than"),
    "worse": ("does worse than", "do worse than"),
    "equivalent": ("does practically the same as", "do practically the same as"),
    "tied": ("does the same as", "do the same as"),
    "unclear": (
        "is not shown to do better or worse than",
        "are not shown to do better or worse than",
    ),
    "untestable": ("cannot be compared with its errors", "cannot be compared with their errors"),
}
WITHOUT_A_DIFFERENCE = {
    "equivalent": Strength.EQUIVALENT,
    "tied": Strength.NOT_SHOWN,
    "unclear": Strength.NOT_SHOWN,
    "untestable": Strength.UNKNOWN,
}
TOO_FEW = "There are too few applications for any result to reach significance; add more."
NO_MEASUREMENT = "a model with no measurement"

# What a test is about, in the order in which they are told.
Topic = IntEnum(
    "Topic",
    "SELECTED SELECTED_VS_AXES SELECTED_VS_FORMULA SELECTED_VS_FIRST FIRST FULL_VS_AXES STEP TAIL "
    "AXES RUNG COVERAGE DENSITY HARDWARE COUNTERS UNMATCHED CAMPAIGNS NETWORKS EXPLORATORY",
)


@dataclass(frozen=True)
class Question:
    """What a test asks. Subjects that get one answer to it share a sentence."""

    topic: Topic
    baseline: str
    ending: str = ""

    def answered(self, subjects: Sequence[str], result: str) -> str:
        verb = (CHANGES if self.topic is Topic.CAMPAIGNS else VERBS)[result][len(subjects) > 1]
        return f"{listed(subjects, MAX_NAMED)} {verb} {self.baseline}{self.ending}"


@dataclass(frozen=True)
class Answer:
    """A test that the report tells. `errors` are those of both sides, if they are whole models."""

    task: Any
    test: Any
    subject: str
    question: Question
    errors: str

    @property
    def margin(self) -> float:
        return getattr(self.task, "margin", 0.0)

    @property
    def outcome(self) -> str:
        return outcome(self.test, self.margin)

    @property
    def marks(self) -> tuple[str, ...]:
        applies = {"circular": self.task.circular, "exploratory": self.test.family == "exploratory"}
        return tuple(filter(applies.get, applies))


def _machines(rung: str) -> tuple[str, str]:
    train, _, test = rung.partition(">")
    return train, test.removesuffix(" own_counters").removesuffix(" all_applications")


def _step(test: Any, results: Results) -> tuple[str, Question]:
    """A rung against the one before. The name `full` does not say what that rung adds."""
    added = f"the “{test.rung}” measurements"
    if test.rung == "full":
        ladder = next((task.ladder for task in results.tasks if task.name == test.task), [])
        own = [feature for rung in ladder if rung.name == "full" for feature in rung.features]
        are_names = own and not any(map(glob.has_magic, own))
        added = listed(own, MAX_NAMED) if are_names else "all other measurements"
    before = "using none" if test.baseline_rung == "axes" else f"stopping at “{test.baseline_rung}”"
    return f"adding {added}", Question(Topic.STEP, before)


def _of_ladder(test: Any, rungs: list[str], results: Results) -> tuple[str, Question] | None:
    constant = model_name("constant")
    if test.baseline_model == "constant":
        if test.rung == "full":
            return model_name(test.model), Question(Topic.FIRST, constant)
        if test.rung == "axes":
            return NO_MEASUREMENT, Question(Topic.AXES, constant)
        return f"the rung “{test.rung}”", Question(Topic.RUNG, constant)
    if (test.rung, test.baseline_rung) == ("full", "axes"):
        return "a model with all the measurements", Question(Topic.FULL_VS_AXES, "one with none")
    return _step(test, results) if (test.baseline_rung, test.rung) in pairwise(rungs) else None


def _asked(test: Any, evidence: Evidence, results: Results) -> tuple[str, Question] | None:
    """A test's subject and question, or None if it is left to the table."""
    model, baseline = model_name(test.model), model_name(test.baseline_model)
    first, accuracy = evidence.task.model, evidence.accuracy
    if test.statistic == "p90":
        main = "selected" if "selected" in set(accuracy["model"]) else first
        if (test.model, test.rung, test.baseline_model) == (main, "full", "constant"):
            ending = " on its large errors (the 90th percentile)"
            return model, Question(Topic.TAIL, baseline, ending)
        return None
    match test.family:
        case "selected":
            return model, Question(Topic.SELECTED, baseline)
        case "rivals" if test.baseline_rung == "axes":
            return model, Question(Topic.SELECTED_VS_AXES, NO_MEASUREMENT)
        case "rivals" if test.baseline_model == first:
            return model, Question(Topic.SELECTED_VS_FIRST, baseline)
        case "rivals":
            return model, Question(Topic.SELECTED_VS_FORMULA, baseline)
        case "rungs_vs_constant" | "rungs_vs_rungs":
            return _of_ladder(test, list(where(accuracy, model=first)["rung"]), results)
        case "curves":
            axis, _, level = test.baseline_rung.partition("=")
            if axis == "coverage":
                part = f"training on {level} of them"
                return "training on all applications", Question(Topic.COVERAGE, part)
            part = f"training on {float(level):.0%} of them"
            return "training on all of each application's rows", Question(Topic.DENSITY, part)
        case "machines_hardware":
            moved = "training on {} to predict {}".format(*_machines(test.rung))
            return moved, Question(Topic.HARDWARE, "training on the predicted machine")
        case "machines_counters":
            own = f"using all the counters of {_machines(test.rung)[0]}"
            return own, Question(Topic.COUNTERS, "using those that the machines share")
        case "machines_coverage":
            added = "adding the unmatched applications of {} to predict {}"
            question = Question(Topic.UNMATCHED, "leaving them out")
            return added.format(*_machines(test.rung)), question
        case "campaigns_beyond_constant":
            other = test.baseline_rung.removeprefix(f"{results.name}/")
            there = named(results, [other]) if other in titles(results) else f"the task {other}"
            ending = ", beyond the constant's own change"
            return model, Question(Topic.CAMPAIGNS, f"in {there}", ending)
        case "networks":
            return model, Question(Topic.NETWORKS, baseline)
        case "exploratory":
            return model, Question(Topic.EXPLORATORY, baseline)
    return None


def tally(test: Any, margin: float = 0.0) -> str:
    """The effect, how the applications divide, and the test's p. Ties count for neither side."""
    if not test.n:
        return "no application differs"
    better, worse = plural(test.improved, "application"), test.n - test.improved
    return f"{effect(test, margin)}; better for {better} and worse for {worse:.0f}{holm(test)}"


def _errors(test: Any, evidence: Evidence) -> str:
    if (test.rung, test.baseline_rung) != ("full", "full"):
        return ""
    one, other = (evidence.score(m, test.statistic) for m in (test.model, test.baseline_model))
    statistic = "median" if test.statistic == "median" else "90th-percentile"
    error = "absolute error" if evidence.task.is_share else "error factor"
    return f"{statistic} {error} {one} against {other}"


def answers(results: Results) -> list[Answer]:
    """By topic, and within one by task."""
    found = []
    for task in results["tasks"].query("status == 'done'").itertuples():
        tables = (results[name] for name in ("accuracy", "comparisons", "precision"))
        evidence = Evidence(task, *(where(table, task=task.task) for table in tables))
        for test in where(evidence.comparisons, unit="application").itertuples():
            if asked := _asked(test, evidence, results):
                found.append(Answer(task, test, *asked, _errors(test, evidence)))
    return sorted(found, key=lambda answer: answer.question.topic)


def tested(
    sentence: str,
    tests: Sequence[Any],
    lines: Sequence[str],
    table: str,
    figure: str,
    marks: tuple[str, ...] = (),
    margin: float = 0.0,
) -> Finding:
    """Tests with one outcome, each with its line: as strong as the weakest. A mark weakens it."""
    result, source = outcome(tests[0], margin), Source(table, tuple(t.Index for t in tests), figure)
    strength, p = Strength.SUGGESTED if marks else Strength.SHOWN, max(t.p_holm for t in tests)
    if result in WITHOUT_A_DIFFERENCE:
        strength, p = WITHOUT_A_DIFFERENCE[result], 1.0
    evidence = (*lines, TOO_FEW) if result == "untestable" else tuple(lines)
    return Finding(strength, sentence, evidence, source, marks, p, is_test=True)


def _finding(results: Results, shared: Sequence[Answer]) -> Finding:
    first, title = shared[0], titles(results)
    tasks = list(dict.fromkeys(answer.task.task for answer in shared))
    subjects, lines = list(dict.fromkeys(answer.subject for answer in shared)), []
    for answer in shared:
        labels = [title[answer.task.task]] if len(tasks) > 1 else []
        label = ", ".join([*labels, answer.subject] if len(subjects) > 1 else labels)
        numbers = "; ".join(filter(None, [answer.errors, tally(answer.test, answer.margin)]))
        lines.append(sentence_case(f"{label}: {numbers}." if label else f"{numbers}."))
    sentence = f"In {named(results, tasks)}, {first.question.answered(subjects, first.outcome)}."
    tests, figure = [answer.test for answer in shared], f"effects-{tasks[0]}"
    return tested(sentence, tests, lines, "comparisons", figure, first.marks, first.margin)


def findings(results: Results) -> Iterator[Finding]:
    """Tasks with the same answer share a finding."""
    for task in results["tasks"].query("status != 'done'").itertuples():
        sentence = sentence_case(f"{named(results, [task.task])} did not run.")
        yield unknown(sentence, cite("tasks", [task]), sentence_case(str(task.note)))
    of_task: dict[tuple[Any, ...], list[Answer]] = defaultdict(list)
    shared: dict[tuple[Any, ...], list[Answer]] = defaultdict(list)
    for answer in sorted(answers(results), key=lambda answer: bool(answer.marks)):
        of_task[answer.task.task, answer.question, answer.outcome, answer.marks].append(answer)
    for (_, *key), own in of_task.items():
        shared[*key, *(answer.subject for answer in own)] += own
    for own in shared.values():
        yield _finding(results, own)
