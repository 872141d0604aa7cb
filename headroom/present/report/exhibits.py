"""The figures and tables of a data set as the report shows them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import product
from pathlib import Path

import pandas as pd

from headroom.io.files import read_json, read_yaml
from headroom.present.report.results import Results
from headroom.present.report.tasks import titles
from headroom.present.rows import where
from headroom.present.typeset import cell_text
from headroom.present.wording import SEE_GAPS, listed, sentence_case
from headroom.schema.reasons.gaps import Analysis, Availability
from headroom.schema.tables import all_tables
from headroom.schema.words import plural
from headroom.settings.outputs import TASK_FIGURES

# A table with more than SHORT_ROWS shows its first HEAD_ROWS, unless it is to be shown `whole`.
HEAD_ROWS, SHORT_ROWS, WHOLE_ROWS = 10, 16, 60
MAX_COLUMNS, MAX_CHARACTERS = 12, 600


@dataclass(frozen=True)
class Entry:
    """How to show a figure or table. The top of catalogue.yaml explains the fields."""

    title: str
    needs: Sequence[str] = ()
    known: str = ""
    empty: str = "It has no row."
    rows: str = ""
    columns: Sequence[str] = ()
    which: str = ""
    largest: Sequence[str] = ()
    whole: bool = False


@dataclass(frozen=True)
class Exhibit:
    """`file` is relative to the data set's folder. `instead` stands in for missing data."""

    name: str
    file: str
    title: str
    caption: str
    instead: str = ""
    columns: dict[str, bool] = field(default_factory=dict)  # Whether each holds numbers.
    rows: list[list[str]] = field(default_factory=list)
    positions: list[int] = field(default_factory=list)  # Of those rows in the file, from 0.
    extent: str = ""


@cache
def catalogue(section: str) -> dict[str, Entry]:
    """Of `figures` or `tables`."""
    entries = read_yaml(Path(__file__).with_name("catalogue.yaml"))[section]
    return {name: Entry(**entry) for name, entry in entries.items()}


def _entry(section: str, name: str) -> Entry:
    spelt_out = sentence_case(name.replace("_", " ").replace("-", " "))
    return catalogue(section).get(name, Entry(spelt_out))


def _missing(results: Results, entry: Entry) -> tuple[list[str], str]:
    """The entry's analyses that the exports do not allow, and what to export for them."""
    if not entry.needs:
        return [], ""
    gaps = where(results["gaps"], status=Availability.MISSING)
    gaps = gaps[gaps["analysis"].isin([Analysis[name] for name in entry.needs])]
    fix = f"To collect what is missing, add {'; and '.join(gaps['needs'].unique())}."
    return list(gaps["analysis"]), fix if len(gaps) else ""


def figure(results: Results, name: str) -> Exhibit:
    entry = _entry("figures", name)
    for kind, task in product(TASK_FIGURES, results.tasks):
        if name == f"{kind}-{task.name}":
            entry = Entry(f"{_entry('figures', kind).title}: {titles(results)[task.name]}")
    caption = results.path(f"figures/{name}.txt").read_text(encoding="utf-8").strip()
    _, fix = _missing(results, entry)
    if instead := read_json(results.path(f"work/figures/{name}.json"))["why_empty"]:
        instead += f" {fix or SEE_GAPS}" if entry.needs else ""
    return Exhibit(name, f"figures/{name}.png", entry.title, f"{caption} {fix}".strip(), instead)


def _shortened(cell: object) -> str:
    text = cell_text(cell)
    return text if len(text) <= MAX_CHARACTERS else text[: MAX_CHARACTERS - 1] + "…"


def _chosen(whole: pd.DataFrame, entry: Entry) -> tuple[pd.DataFrame, str]:
    """The rows to show, and how many of the file's they are."""
    rows, which = whole.query(entry.rows) if entry.rows else whole, entry.which
    if rows.empty:
        rows, which = whole, ""
    if entry.largest:
        rows = rows.sort_values(entry.largest, ascending=False, kind="stable")
    limit = WHOLE_ROWS if entry.whole else HEAD_ROWS if len(rows) > SHORT_ROWS else SHORT_ROWS
    if len(whole) <= limit and len(rows) == len(whole):
        return rows, ""
    shown = f"the first {limit} of the" if len(rows) > limit else "the"
    said = f"{shown} {plural(len(rows), 'row')} {which}".strip()
    return rows.head(limit), f"{said} ({len(whole):,} in all)" if len(rows) < len(whole) else said


def table(results: Results, name: str, cited: Collection[int] = ()) -> Exhibit:
    """The `cited` rows are always among those shown."""
    entry, whole = _entry("tables", name), results[name].drop(columns="synthetic", errors="ignore")
    labels = (name, f"tables/{name}.csv", entry.title, all_tables()[name].description)
    missing, fix = _missing(results, entry)
    unknown = entry.known and not cited and whole[entry.known].isna().all()
    if missing and (whole.empty or unknown):
        return Exhibit(*labels, instead=f"The exports lack the data for {listed(missing)}. {fix}")
    if whole.empty:
        return Exhibit(*labels, instead=entry.empty)
    rows, extent = _chosen(whole, entry)
    if further := sorted(set(cited) - set(rows.index)):
        rows = whole.loc[[*rows.index, *further]]
        extent += f", then {len(further):,} more that the findings cite"
    rows = rows[[column for column in entry.columns or whole if column in whole]]
    rows = rows.dropna(axis=1, how="all")
    if not (entry.columns or cited):
        rows = rows.iloc[:, :MAX_COLUMNS]
    if rows.shape[1] < whole.shape[1]:
        extent += f"{', and ' if extent else ''}{rows.shape[1]} of the {whole.shape[1]} columns"
    return Exhibit(
        *labels,
        columns={column: rows[column].dtype.kind in "iuf" for column in rows},
        rows=[list(map(_shortened, row)) for row in rows.itertuples(index=False)],
        positions=list(rows.index),
        extent=f"Shown: {extent}." if extent else "",
    )


def tables(results: Results, cited: Mapping[str, Collection[int]]) -> list[Exhibit]:
    """In the catalogue's order, and then those that it lacks."""
    names = [name for name in catalogue("tables") if name in results.tables]
    ordered = dict.fromkeys([*names, *results.tables])
    return [table(results, name, cited.get(name, ())) for name in ordered]


def by_reason(figures: Sequence[Exhibit], tables: Sequence[Exhibit]) -> dict[str, list[Exhibit]]:
    """Those that have nothing to show. A figure's reason comes from the data, so it replaces that
    of the table with its title."""
    of_figures = {figure.title: figure.instead for figure in figures if figure.instead}
    replaced = {t.instead: of_figures[t.title] for t in tables if t.title in of_figures}
    found: dict[str, list[Exhibit]] = {}
    for exhibit in (*figures, *tables):
        if reason := exhibit.instead:
            found.setdefault(replaced.get(reason, reason), []).append(exhibit)
    return found
