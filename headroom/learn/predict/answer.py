"""From a stored model and a profile to all that `headroom predict` and `api.predict` say."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from headroom.ingest.sources import Reading
from headroom.io.errors import InputError
from headroom.learn.predict.column_map import with_study_columns
from headroom.learn.predict.efficiency import efficiency_of, largest_sizes, scaled_axes
from headroom.learn.predict.forecast import Forecaster
from headroom.learn.predict.novelty import in_training, outside_training
from headroom.learn.predict.profile import read_profile
from headroom.learn.predict.request import request, rows_at
from headroom.learn.stored import StoredModel
from headroom.learn.task import Rows
from headroom.schema.words import plural
from headroom.settings.source import RunSource


@dataclass(frozen=True)
class Answer:
    table: pd.DataFrame
    notes: list[str]
    warnings: list[str]


def _for_each_application(
    rows: Rows, table: pd.DataFrame, forecaster: Forecaster, level: float, location: str
) -> Iterator[str]:
    """The formula and the largest efficient size, for each set of reference runs."""
    stored, profile = forecaster.stored, forecaster.profile
    telling = [key for key in stored.fixed[1:] if table[key].nunique() > 1]
    for positions in table.groupby(stored.fixed, sort=False).indices.values():
        own, first = table.iloc[positions], table.iloc[positions[0]]
        runs = profile[(profile[stored.fixed] == first[stored.fixed]).all(axis=1)]

        def forecast(targets: pd.DataFrame, runs: pd.DataFrame = runs) -> pd.DataFrame:
            return forecaster.table(rows_at(runs, targets, stored, location))

        is_measured = np.isfinite(forecaster.measured(rows.take(positions)))
        predicted = positions[own["refusal"].isna().to_numpy() & ~is_measured]
        lines = [*forecaster.formula(rows.take(predicted))] if len(predicted) else []
        if scaled_axes(stored):
            lines += largest_sizes(own, runs, stored, level, forecast)
        labels = (f"{key}={str(first[key]).removesuffix('.0')}" for key in telling)
        name = ", ".join([first["application"], *labels])
        yield from (f"{name}: {line}" for line in lines)


def answer(
    stored: StoredModel,
    sources: Sequence[RunSource],
    wanted: Mapping[str, Sequence[str]],
    efficiency: float,
    reading: Reading | None = None,
) -> Answer:
    """`wanted` has the values of each axis to predict at, as text."""
    if not (isinstance(efficiency, int | float) and 0 < efficiency <= 1):
        raise InputError("efficiency", f"{efficiency} is no share", "Write it like 0.7")
    reading = reading or Reading()
    location = ", ".join(source.path for source in sources)
    mapped = [with_study_columns(source, stored.column_maps, reading) for source in sources]
    profile, warnings = read_profile([source for source, _ in mapped], stored, reading)
    rows = request(profile, stored, wanted, location)
    forecaster = Forecaster(stored, profile)
    table = forecaster.table(rows)
    refusals = table.pop("refusal")
    if refusals.notna().all():
        fix = "Ask for configurations nearer to the study's, or add such runs to the study"
        raise InputError(location, f"nothing supports a prediction: {refusals.iloc[0]}", fix)

    outside = outside_training(
        rows.take(np.flatnonzero(np.isnan(forecaster.measured(rows)))), stored
    )
    for column, words, findings in (
        ("outside_training", "outside the training data: {}", outside),
        ("in_training", "{}", in_training(rows, profile, stored)),
    ):
        table[column] = False
        for affected, text in findings:
            table.loc[affected.index[affected], column] = True
            warnings.append(words.format(text))
    if scaled_axes(stored):
        table["parallel_efficiency"] = efficiency_of(table, "runtime_s", profile, stored)
    table["refusal"] = refusals
    for reason, count in refusals.value_counts(sort=False).items():
        warnings.append(f"no prediction for {plural(count, 'row')}: {reason}")

    notes, doubts = forecaster.remarks()
    if used := dict.fromkeys(entry for _, entries in mapped for entry in entries):
        notes.insert(0, f"As in the study's columns, {', '.join(used)}.")
    notes += _for_each_application(rows, table, forecaster, efficiency, location)
    return Answer(table, notes, warnings + doubts)
