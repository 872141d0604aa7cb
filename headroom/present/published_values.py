"""Fills the marked results in the README and the docs from results/published/.

Write `<!--= error("spechpc/transfer", "selected") --><!--/-->`, with any method of `Values` and
Jinja's syntax, and run `python -m headroom.reference`. It puts the result between the two marks.

A value must not begin its line, or Markdown takes the line for HTML. A table stands alone on its
line. What is not published reads `n/a`, and a test fails until it is.
"""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, StrictUndefined, TemplateError

from headroom.io.errors import InputError
from headroom.io.paths import PUBLISHED
from headroom.present.paper import words
from headroom.present.paper.layout import sheets
from headroom.present.paper.sources import Published
from headroom.present.paper.tables import Tables, paper_tables
from headroom.present.rows import first_row, where
from headroom.present.typeset import markdown_text
from headroom.settings.config import dataset_settings
from headroom.settings.paper import whole_study

MISSING = "n/a"
# A block of code, which is left alone; or a pair of marks.
MARKED = re.compile(
    r"^```.*?^```|<!--=(?P<call>(?:(?!-->).)*)-->(?:(?!<!--=).)*?<!--/-->|(?P<open><!--=)",
    re.M | re.S,
)


def _markdown(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(cells)} |" for cells in (headings, *rows)]
    lines.insert(1, "|---" * len(headings) + "|")
    return "\n\n" + "\n".join(lines if rows else [MISSING]) + "\n\n"


def _formatted(value: Any, form: str) -> str:
    if pd.isna(value):
        return MISSING
    return markdown_text(value) if isinstance(value, str) else format(value, form)


class Values:
    """A `task` is written as `<dataset>/<task>`, and a `table` as `<dataset>/<table>`."""

    def __init__(self, folder: Path = PUBLISHED) -> None:
        self._folder = folder

    @cached_property
    def _tables(self) -> Tables:
        return paper_tables(Published(dataset, self._folder) for dataset in whole_study())

    def _rows(self, table: str, columns: Sequence[str], wanted: Mapping[str, Any]) -> pd.DataFrame:
        dataset, _, name = table.partition("/")
        rows = Published(dataset_settings(dataset, "the docs"), self._folder)[name]
        return where(rows.reindex(columns=[*dict.fromkeys([*columns, *wanted])]), **wanted)

    def value(self, table: str, column: str, form: str = ".2f", /, **row: Any) -> str:
        """One cell: `value("spechpc/accuracy", "mape", ".0%", task="transfer", model="ridge")`."""
        cells = self._rows(table, [column], row)[column]
        if len(cells) > 1:
            raise ValueError(f"{len(cells)} rows of {table} match")
        return _formatted(cells.iloc[0], form) if len(cells) else MISSING

    def total(self, table: str, column: str, form: str = ",.0f", /, **rows: Any) -> str:
        """A column's sum: `total("ecosched/roofline_summary", "efficient")`."""
        return _formatted(self._rows(table, [column], rows)[column].sum(min_count=1), form)

    def table(self, table: str, columns: Mapping[str, str], /, **rows: Any) -> str:
        """Columns under their headings: `table("x/y", {"Median": "median:.3f"}, task="z")`."""
        cells = [
            (name, form or "g") for name, _, form in (c.partition(":") for c in columns.values())
        ]
        chosen = self._rows(table, [name for name, _ in cells], rows).to_dict("records")
        lines = [[_formatted(row[name], form) for name, form in cells] for row in chosen]
        return _markdown(list(columns), lines)

    def error(self, task: str, model: str, statistic: str = "median", rung: str = "full") -> str:
        """The `median` or `p90` error. The task's first model gets only its stable digits."""
        dataset, _, name = task.partition("/")
        row = first_row(
            self._tables["accuracy"], dataset=dataset, task=name, model=model, rung=rung
        )
        return words.quoted_error(row, self._tables["precision"], statistic) if row else MISSING

    def errors(self, task: str, model: str, rung: str = "full") -> str:
        """Both, as `1.030 / 1.11`."""
        return " / ".join(self.error(task, model, each, rung) for each in ("median", "p90"))

    def accuracy(self, models: Sequence[str], tail: bool = False, **tasks: Any) -> str:
        """A line for each real task that has the last model, and a column for each model.

        `tasks` chooses by the columns of tasks.csv, as `role="confirmation"`. `tail` adds the p90.
        """
        has_model = where(self._tables["accuracy"], model=models[-1])[["dataset", "task"]]
        chosen = where(self._tables["tasks"], synthetic=False, **tasks).merge(
            has_model.drop_duplicates()
        )
        score, rows = self.errors if tail else self.error, []
        for task in chosen.itertuples():
            scores = (score(f"{task.dataset}/{task.task}", model) for model in models)
            cells = [words.UNKNOWN if MISSING in each else each for each in scores]
            about = [markdown_text(task.title), f"`{task.dataset}`", words.text(task.role)]
            rows.append([*about, f"{task.applications:.0f}", *cells])
        headings = ["Predicting", "Data set", "Role", "Applications"]
        return _markdown([*headings, *(f"`{model}`" for model in models)], rows)

    def models(self, *tasks: str) -> str:
        """A line for each model of these tasks, and a column for each task, as `median / p90`."""
        scores = self._tables["accuracy"]
        found = scores[(scores["dataset"] + "/" + scores["task"]).isin(tasks)]["model"].unique()
        rows = [[f"`{model}`", *(self.errors(task, model) for task in tasks)] for model in found]
        rows = [[words.UNKNOWN if MISSING in cell else cell for cell in row] for row in rows]
        return _markdown(["Model", *(f"`{task.partition('/')[2]}`" for task in tasks)], rows)

    def paper(self, table: str, task: str) -> str:
        """A task's block of one of the paper's tables: `paper("ladder", "measured/counts")`."""
        sheet, start = sheets(self._tables)[table], words.key(table, *task.split("/")) + "/"
        rows = [row for block in sheet.blocks for row in block.rows if row.key.startswith(start)]
        cells = [list(map(markdown_text, row.cells)) for row in rows]
        return _markdown([column.heading for column in sheet.columns], cells)


def filled(text: str, file: str, values: Values) -> str:
    """The page with each marked result up to date."""
    names = {name: getattr(values, name) for name in dir(values) if not name.startswith("_")}

    def fill(found: re.Match[str]) -> str:
        before = text[: found.start()]
        location = f"{file}, line {before.count(chr(10)) + 1}"
        if found["open"]:
            raise InputError(location, "opens a result and does not close it", "Add <!--/-->")
        if found["call"] is None:
            return found[0]
        try:
            call = Environment(undefined=StrictUndefined).compile_expression(found["call"], False)
            result = str(call(names))
        except (TemplateError, KeyError, TypeError, ValueError, InputError) as error:
            fix = "See the methods of Values in headroom/present/published_values.py"
            raise InputError(location, f"cannot be worked out ({error})", fix) from error
        if "\n" not in result and re.fullmatch(r" *([-*] |\d+\. )?", before.rpartition("\n")[2]):
            raise InputError(location, "begins with a marked value", "Put a word before it")
        return f"<!--={found['call']}-->{result}<!--/-->"

    return MARKED.sub(fill, text)


def missing(text: str) -> list[str]:
    """The calls of a page whose result is not published."""
    marked = (found for found in MARKED.finditer(text) if found["call"])
    return [found["call"].strip() for found in marked if MISSING in found[0].partition("-->")[2]]
