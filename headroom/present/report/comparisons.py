"""The tasks' tests as findings. Which tests are reported never depends on their verdicts."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from headroom.present.claims import Evidence
from headroom.present.report.finding import Finding, Strength, in_tasks, unknown
from headroom.present.report.results import Results
from headroom.present.rows import where
from headroom.present.wording import VERBS, holm, listed, model_name, sentence_case
from headroom.schema.words import plural

# In place of VERBS, where a model is compared with itself in another task.
CHANGES = {
    "better": ("does better than", "do better than"),
    "worse": ("does worse than", "do worse than"),
    "unclear": ("is not shown to do differently than", "are not shown to do differently than"),
    "untestable": ("cannot be compared with its errors", "cannot be compared with their errors"),
}
TOO_FEW = "There are too few applications for any result to reach significance; add more."


@dataclass(frozen=True)
class Question:
    """What a test asks. Subjects that get one answer to it share a sentence."""

    order: int
    baseline: str
    ending: str = ""
    is_change: bool = False


def _machines(rung: str) -> tuple[str, str]:
    train, _, test = rung.partition(">")
    return train, test.removesuffix(" own_counters").removesuffix(" all_applications")


def _asked(test: Any, p90_model: str) -> tuple[str, Question] | None:
    """A test's subject and question, or None if it is left to the table."""
    model, constant, whole = model_name(test.model), model_name("constant"), test.rung == "full"
    if test.statistic == "p90":
        if (test.model, test.baseline_model) == (p90_model, "constant") and whole:
            return model, Question(3, constant, " on its large errors (the 90th percentile)")
        return None
    match test.family:
        case "selected":
            return model, Question(0, constant)
        case "rungs_vs_constant" if whole:
            return model, Question(1, constant)
        case "rungs_vs_rungs" if whole and test.baseline_rung == "axes":
            return "a model with all the measurements", Question(2, "one with none")
        case "rungs_vs_constant" if test.rung == "axes":
            return "a model with no measurement", Question(4, constant)
        case "rungs_vs_constant":
            return f"the rung “{test.rung}”", Question(5, constant)
        case "curves":
            axis, _, level = test.baseline_rung.partition("=")
            if axis == "coverage":
                return "training on all applications", Question(6, f"training on {level} of them")
            part = f"training on {float(level):.0%} of them"
            return "training on all of each application's rows", Question(7, part)
        case "machines_hardware":
            train, scored = _machines(test.rung)
            ending = f" for predicting {scored}"
            return f"training on {train}", Question(8, f"training on {scored}", ending)
        case "machines_counters":
            own = f"using all the counters of {_machines(test.rung)[0]}"
            return own, Question(9, "using those that the machines share")
        case "machines_coverage":
            ending = ", for a model trained on {} and scored on {}".format(*_machines(test.rung))
            return "adding the unmatched applications", Question(10, "leaving them out", ending)
        case "campaigns_beyond_constant":
            there = f"in the task {test.baseline_rung}"
            return model, Question(11, there, ", beyond the constant's own change", True)
        case "networks":
            return model, Question(12, model_name(test.baseline_model))
        case "exploratory":
            return model, Question(13, constant)
    return None


def tally(test: Any) -> str:
    """How the applications divide, and the test's p. Ties count for neither side."""
    if not test.n:
        return "no application differs"
    better, worse = plural(test.improved, "application"), test.n - test.improved
    return f"better for {better} and worse for {worse:.0f}{holm(test)}"


def _numbers(test: Any, evidence: Evidence) -> str:
    """Both errors, where they are those of whole models on the task's own rows."""
    if (test.rung, test.baseline_rung) != ("full", "full"):
        return tally(test)
    one, other = (evidence.score(m, test.statistic) for m in (test.model, test.baseline_model))
    statistic = "median" if test.statistic == "median" else "90th-percentile"
    error = "absolute error" if evidence.task.is_share else "error factor"
    return f"{statistic} {error} {one} against {other}; {tally(test)}"


def _answers(evidence: Evidence) -> dict[tuple[Question, str], dict[str, Any]]:
    """For each question and verdict of a task, the test of each subject."""
    tests = evidence.comparisons
    p90_model = "selected" if "selected" in set(tests["model"]) else evidence.task.model
    answers: dict[tuple[Question, str], dict[str, Any]] = defaultdict(dict)
    for test in where(tests, unit="application").itertuples():
        if asked := _asked(test, p90_model):
            answers[asked[1], test.verdict][asked[0]] = test
    return answers


def tested(
    sentence: str, tests: Sequence[Any], lines: list[str], table: str, marks: tuple[str, ...] = ()
) -> Finding:
    """A finding from tests with one verdict, as strong as the weakest. A mark weakens it."""
    if tests[0].verdict == "untestable":
        return Finding(Strength.UNKNOWN, sentence, (*lines, TOO_FEW), table, marks)
    if tests[0].verdict == "unclear":
        return Finding(Strength.NOT_SHOWN, sentence, tuple(lines), table, marks)
    strength, p = Strength.SUGGESTED if marks else Strength.SHOWN, max(t.p_holm for t in tests)
    return Finding(strength, sentence, tuple(lines), table, marks, p)


def findings(results: Results) -> Iterator[Finding]:
    """Tasks with the same answer share a finding."""
    shared: dict[tuple[Any, ...], list[tuple[Any, str, str]]] = defaultdict(list)
    for task in results["tasks"].itertuples():
        if task.status != "done":
            yield unknown(
                f"The task {task.task} did not run.", "tasks", sentence_case(str(task.note))
            )
            continue
        tables = (results[name] for name in ("accuracy", "comparisons", "precision"))
        evidence = Evidence(task, *(where(table, task=task.task) for table in tables))
        for (question, verdict), subjects in _answers(evidence).items():
            for subject, test in subjects.items():
                applies = {"circular": task.circular, "exploratory": test.family == "exploratory"}
                marks = tuple(filter(applies.get, applies))
                key = (question, verdict, tuple(subjects), marks)
                shared[key].append((test, subject, _numbers(test, evidence)))
    for key in sorted(shared, key=lambda key: (bool(key[3]), key[0].order)):
        question, verdict, names, marks = key
        tests, lines = [test for test, _, _ in shared[key]], []
        for test, name, numbers in shared[key]:
            labels = [test.task] if len(tests) > len(names) else []
            label = ", ".join([*labels, name] if len(names) > 1 else labels)
            lines.append(f"{label}: {numbers}." if label else f"{sentence_case(numbers)}.")
        verb = (CHANGES if question.is_change else VERBS)[verdict][len(names) > 1]
        sentence = (
            f"{in_tasks(test.task for test in tests)}, {listed(names)} "
            f"{verb} {question.baseline}{question.ending}."
        )
        yield tested(sentence, tests, lines, "comparisons", marks)
