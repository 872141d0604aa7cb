"""What a report opens with. Which questions it answers never depends on the answers."""

import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from headroom.present.report import waste
from headroom.present.report.charts import OUTCOMES
from headroom.present.report.comparisons import WITHOUT_A_DIFFERENCE, Answer, Topic
from headroom.present.report.finding import Finding, Source, Strength
from headroom.present.report.findings import scope
from headroom.present.report.results import Results
from headroom.present.report.tasks import role, titles
from headroom.present.wording import METRIC_NAMES, effect, listed, sentence_case
from headroom.schema.words import plural

MAX_WORDS = 150
# What the page adds: its heading, and a link after each line.
HEADING_WORDS, LINK_WORDS = 4, 1
# Characters for what the data is, so that long names of machines leave room for the results.
MAX_SCOPE = 180
NULL = ("null result",)
# The main questions. A task answers each with the first of its topics that it has tests of.
# Then come the subject and the baseline, for where those of the tasks differ.
QUESTIONS = (
    ((Topic.SELECTED, Topic.FIRST), "each task's main model", "the constant"),
    ((Topic.SELECTED_VS_AXES, Topic.FULL_VS_AXES), "measuring", "a model with no measurement"),
    ((Topic.STEP,), "adding measurements", "the rung before"),
    ((Topic.SELECTED_VS_FORMULA,), "the automatically selected model", "a hand formula"),
)
# The findings of these tables follow, as far as there is room. None is a test, since a null result
# takes more words, and would be the first to be left out.
FURTHER = {
    "fleet": ("user_ranking", "notice_follow_up", "waste_by_user", "notices", "efficiency"),
    "campaign": ("roofline_summary", "advice_summary", "noise"),
}


@dataclass(frozen=True)
class Line:
    sentence: str
    source: Source | None = None
    marks: tuple[str, ...] = ()


def words(lines: Iterable[Line]) -> int:
    """As the page shows them."""
    texts = (" ".join([line.sentence, *line.marks]) for line in lines)
    return HEADING_WORDS + sum(len(text.split()) + LINK_WORDS for text in texts)


def fitted(groups: Iterable[Sequence[Line]]) -> list[Line]:
    """Each group of lines that still fits, whole."""
    lines: list[Line] = []
    for group in groups:
        if words([*lines, *group]) <= MAX_WORDS:
            lines += group
    return lines


def main_answers(answers: Sequence[Answer]) -> list[list[Answer]]:
    """Those to each of QUESTIONS. Circular tasks count only if there is no other."""
    answers = [answer for answer in answers if not answer.task.circular] or answers
    found = []
    for topics, _, _ in QUESTIONS:
        own = [answer for answer in answers if answer.question.topic in topics]
        first = {answer.task.task: answer.question.topic for answer in reversed(own)}
        found.append([answer for answer in own if answer.question.topic is first[answer.task.task]])
    return found


def _source(answers: Sequence[Answer]) -> Source:
    return Source("comparisons", tuple(answer.test.Index for answer in answers))


def _told(answer: Answer, title: str) -> Line:
    """A result that is not significant comes with its interval."""
    text = answer.question.answered([answer.subject], answer.outcome)
    if answer.outcome in ("better", "worse", "equivalent", "unclear"):
        shown = answer.errors if answer.outcome not in WITHOUT_A_DIFFERENCE else ""
        text += f" ({shown or effect(answer.test, answer.margin)})"
    is_null = answer.outcome in ("equivalent", "tied", "unclear")
    sentence = sentence_case(f"{title}: {text}." if title else f"{text}.")
    return Line(sentence, _source([answer]), (*(NULL if is_null else ()), *answer.marks))


def _tallied(answers: Sequence[Answer], subject: str, baseline: str) -> Line:
    subjects = {answer.subject for answer in answers}
    baselines = {answer.question.baseline for answer in answers}
    noun = "step" if answers[0].question.topic is Topic.STEP else "task"
    if len(subjects) == len(baselines) == 1 and noun == "task":
        subject, baseline = *subjects, *baselines
    parts = []
    for result, said in OUTCOMES.items():
        if roles := Counter(role(each.task) for each in answers if each.outcome == result):
            counts = (plural(n, f"{kind} {noun}".strip()) for kind, n in sorted(roles.items()))
            parts.append(f"{said} in {listed(counts)}")
    sentence = sentence_case(f"{subject} against {baseline}: {'; '.join(parts)}.")
    return Line(sentence, _source(answers), answers[0].marks)


def _of_tasks(results: Results, answers: Sequence[Answer], room: int) -> list[Line]:
    """Task by task for as many questions as fit, and counts of tasks for the others."""
    main, title = main_answers(answers), titles(results)
    pairs = zip(main, QUESTIONS, strict=True)
    asked = [(own, subject, baseline) for own, (_, subject, baseline) in pairs if own]
    alone = len({answer.task.task for own in main for answer in own}) == 1
    lines: list[Line] = []
    for detailed in range(len(asked), -1, -1):
        told = [answer for own, _, _ in asked[:detailed] for answer in own]
        lines = [_told(a, "" if alone and i else title[a.task.task]) for i, a in enumerate(told)]
        lines += [_tallied(*question) for question in asked[detailed:]]
        if words(lines) <= room:
            break
    return lines


def _line(finding: Finding) -> Line:
    text = " ".join([finding.sentence, *(finding.evidence if finding.is_test else ())])
    return Line(text, finding.source, NULL if finding.strength is Strength.NOT_SHOWN else ())


def _of_fleet(results: Results) -> Iterator[Line]:
    yield from map(_line, waste.recoverable(results))
    total = waste.totals(results)
    if waste.is_measured(total):
        yield Line(waste.split(results), waste.source_of_totals(results))
    elif total["allocated_gpu_hours"] > 0:
        metric = METRIC_NAMES[results.waste.metric]
        sentence = f"Critical waste is unknown, since no GPU time has readings of {metric}."
        yield Line(sentence, waste.source_of_totals(results))


def _of_campaign(results: Results, answers: Sequence[Answer]) -> list[Line]:
    tasks, notes = results["tasks"], [scope(results)]
    if tasks["simulated"].any():
        notes.append("The counts are simulated.")
    if skipped := (tasks["status"] != "done").sum():
        notes.append(f"{plural(skipped, 'task')} did not run.")
    lines = [Line(textwrap.shorten(" ".join(notes), MAX_SCOPE, placeholder=" …"))]
    return lines + _of_tasks(results, answers, MAX_WORDS - words(lines) + HEADING_WORDS)


def summary(results: Results, answers: Sequence[Answer], found: Sequence[Finding]) -> list[Line]:
    """At most MAX_WORDS, whatever the data."""
    tables: Sequence[str] = FURTHER[results.kind]
    if results.kind == "fleet":
        lines = [*_of_fleet(results), Line(scope(results))]
    else:
        lines = _of_campaign(results, answers)
        tables = tables if answers else ("classification_tests", *tables)
    known = [each for each in found if each.strength is not Strength.UNKNOWN and not each.marks]
    further = ([_line(each) for each in known if each.source.table == name] for name in tables)
    return fitted([*([line] for line in lines), *further])
