"""What a campaign's tables say without a test: noise, prices, importance and intervals."""

from collections.abc import Iterator

import pandas as pd

from headroom.present.report.finding import Finding, Strength, in_tasks, unknown
from headroom.present.report.results import Results
from headroom.present.rows import where
from headroom.present.wording import amount, listed, model_name, percent, priced
from headroom.schema.reasons.campaign import Cause
from headroom.schema.words import plural


def scope(results: Results) -> str:
    rows = results["configurations"]
    machines = rows["machine"].dropna()
    return (
        f"{plural(len(results['runs']), 'run')} of "
        f"{plural(rows['application'].nunique(), 'application')} in "
        f"{plural(len(rows), 'configuration')}"
    ) + (f", on {listed(machines)}." if len(machines) else ".")


def _noise(results: Results) -> Iterator[Finding]:
    noise = results["noise"]
    if len(known := noise.dropna(subset="noise_floor")):
        floors = listed(
            f"{amount(100 * (row.noise_floor - 1))}% on {row.machine}" for row in known.itertuples()
        )
        lines = tuple(
            f"{row.machine}: {row.repeated:,} of {plural(row.configurations, 'configuration')} "
            f"have repeats, and a tenth of those differ by {amount(100 * (row.p90_noise - 1))}% "
            "or more."
            for row in known.itertuples()
        )
        sentence = f"Repeated runs differ in runtime by a median {floors}."
        yield Finding(Strength.SUGGESTED, sentence, lines, "noise")
    if len(others := noise["machine"].drop(known.index)):
        sentence = f"The noise between runs is unknown on {listed(others.map(str))}."
        fix = "Run some configurations at least twice, and keep every run."
        yield unknown(sentence, "noise", fix)


def _prices(results: Results) -> Iterator[Finding]:
    """A circular task measures the run that it predicts, so it has no saving to tell."""
    last, lines = where(results["price"], measures="reference", rung="full"), {}
    for row in last[(last["model"] != "constant") & ~last["circular"].astype(bool)].itertuples():
        cost, direct, unit = priced(row)
        if pd.notna(cost) and pd.notna(direct):
            line = f"{row.task}: {amount(cost)} {unit} an application, against {amount(direct)}."
            if row.complete < 1:
                share = percent(row.complete)
                line += f" Only {share} of the measured configurations have every counter."
            lines[row.task] = (bool(cost < direct), line)
    for cheaper, words in ((True, "less than"), (False, "no less than")):
        if tasks := [task for task, (saves, _) in lines.items() if saves == cheaper]:
            sentence = (
                f"{in_tasks(tasks)}, the runs that collect the measurements cost {words} running "
                "what they predict."
            )
            yield Finding(Strength.SUGGESTED, sentence, [lines[t][1] for t in tasks], "price")


def _artefacts(results: Results) -> Iterator[Finding]:
    table = results["importance"]
    suspect = table[table["cause"].isin([Cause.MISSING_VALUES, Cause.COUNTER_SET])]
    circular = set(results["tasks"].query("circular == True")["task"])
    for task, rows in where(suspect, kind="feature").groupby("task", sort=False):
        sentence = (
            f"{in_tasks([task])}, the importance of {listed(rows['feature'])} may be an artefact "
            "of how the counters were collected."
        )
        lines = tuple(
            f"{row.feature} owes over half of it to its {row.cause.replace('_', ' ')}."
            for row in rows.itertuples()
        )
        marks = ("circular",) if task in circular else ()
        yield Finding(Strength.SUGGESTED, sentence, lines, "importance", marks)


def intervals(results: Results) -> Iterator[Finding]:
    """How often the interval of the selected model, or else the first, held. Fleets have it too."""
    table, rows, lines = results["intervals"].dropna(subset="coverage"), [], []
    for task in results["tasks"].query("status == 'done' and circular != True").itertuples():
        own = where(table, task=task.task)
        model = "selected" if "selected" in set(own["model"]) else task.model
        for row in where(own, model=model).itertuples():
            rows.append(row)
            lines.append(
                f"{task.task}, {model_name(model)}: {percent(row.coverage)} of "
                f"{plural(row.n, 'prediction')}, and {percent(row.worst_coverage)} for the worst "
                "application."
            )
    if rows:
        ends = (pick(row.coverage for row in rows) for pick in (min, max))
        held = " to ".join(dict.fromkeys(map(percent, ends)))
        sentence = (
            f"The {percent(rows[0].level)} prediction intervals held for {held} of the held-out "
            "predictions. For a single application that share falls as low as "
            f"{percent(min(row.worst_coverage for row in rows))}."
        )
        yield Finding(Strength.SUGGESTED, sentence, lines, "intervals")


def _no_task(results: Results) -> Iterator[Finding]:
    if results["tasks"].empty:
        fix = "Add one under `tasks` in the config, with a `target` and a `reference`."
        yield unknown("Nothing is predicted, as there is no task.", "tasks", fix)


SECTIONS = (_noise, _prices, _artefacts, _no_task)
