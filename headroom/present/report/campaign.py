"""What a campaign's tables say without a test: noise, prices, importance and intervals."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from headroom.present.report.finding import Finding, Source, Strength, cite, unknown
from headroom.present.report.results import Results
from headroom.present.report.tasks import MAX_NAMED, named, titles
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
    ) + (f", on {listed(machines, MAX_NAMED)}." if len(machines) else ".")


def _noise(results: Results) -> Iterator[Finding]:
    noise = results["noise"]
    if len(known := noise.dropna(subset="noise_floor")):
        floors = listed(
            (f"{amount(100 * (r.noise_floor - 1))}% on {r.machine}" for r in known.itertuples()),
            MAX_NAMED,
        )
        lines = tuple(
            f"{row.machine}: {row.repeated:,} of {plural(row.configurations, 'configuration')} "
            f"have repeats, and a tenth of those differ by {amount(100 * (row.p90_noise - 1))}% "
            "or more."
            for row in known.itertuples()
        )
        sentence = f"Repeated runs differ in runtime by a median {floors}."
        yield Finding(Strength.SUGGESTED, sentence, lines, cite("noise", known))
    if len(others := noise.drop(known.index)):
        machines = listed(others["machine"].map(str), MAX_NAMED)
        sentence = f"The noise between runs is unknown on {machines}."
        fix = "Run some configurations at least twice, and keep every run."
        yield unknown(sentence, cite("noise", others), fix)


def _prices(results: Results) -> Iterator[Finding]:
    """A circular task measures the run that it predicts, so it has no saving to tell."""
    last, title = where(results["price"], measures="reference", rung="full"), titles(results)
    lines: dict[bool, dict[Any, str]] = {True: {}, False: {}}
    for row in last[(last["model"] != "constant") & ~last["circular"].astype(bool)].itertuples():
        cost, direct, unit = priced(row)
        if pd.notna(cost) and pd.notna(direct):
            line = f"{amount(cost)} {unit} an application, against {amount(direct)}."
            if row.complete < 1:
                share = percent(row.complete)
                line += f" Only {share} of the measured configurations have every counter."
            lines[bool(cost < direct)][row] = f"{title[row.task]}: {line}"
    for cheaper, words in ((True, "less than"), (False, "no less than")):
        if rows := lines[cheaper]:
            sentence = (
                f"In {named(results, (row.task for row in rows))}, the runs that collect the "
                f"measurements cost {words} running what they predict."
            )
            source = cite("price", rows, "price")
            yield Finding(Strength.SUGGESTED, sentence, list(rows.values()), source)


def _artefacts(results: Results) -> Iterator[Finding]:
    table = results["importance"]
    suspect = table[table["cause"].isin([Cause.MISSING_VALUES, Cause.COUNTER_SET])]
    circular = set(results["tasks"].query("circular == True")["task"])
    for task, rows in where(suspect, kind="feature").groupby("task", sort=False):
        sentence = (
            f"In {named(results, [str(task)])}, the importance of "
            f"{listed(rows['feature'], MAX_NAMED)} may be an artefact of how the counters were "
            "collected."
        )
        lines = tuple(
            f"{row.feature} owes over half of it to its {row.cause.replace('_', ' ')}."
            for row in rows.itertuples()
        )
        marks = ("circular",) if task in circular else ()
        source = cite("importance", rows, "importance")
        yield Finding(Strength.SUGGESTED, sentence, lines, source, marks)


def intervals(results: Results) -> Iterator[Finding]:
    """How often the interval of the selected model, or else the first, held. Fleets have it too."""
    table, rows, lines = results["intervals"].dropna(subset="coverage"), [], []
    for task in results["tasks"].query("status == 'done' and circular != True").itertuples():
        own = where(table, task=task.task)
        model = "selected" if "selected" in set(own["model"]) else task.model
        for row in where(own, model=model).itertuples():
            rows.append(row)
            lines.append(
                f"{titles(results)[task.task]}, {model_name(model)}: {percent(row.coverage)} of "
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
        yield Finding(Strength.SUGGESTED, sentence, lines, cite("intervals", rows))


def _no_task(results: Results) -> Iterator[Finding]:
    if results["tasks"].empty:
        fix = "Add one under `tasks` in the config, with a `target` and a `reference`."
        yield unknown("Nothing is predicted, as there is no task.", Source("tasks"), fix)


SECTIONS = (_noise, _prices, _artefacts, _no_task)
