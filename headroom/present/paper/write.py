"""Writes the paper's tables in every form."""

from itertools import product
from pathlib import Path

from headroom.io.csv import write_csv
from headroom.io.files import write_text
from headroom.present.paper.forms import latex, markdown, numbers
from headroom.present.paper.layout import accuracy_key, ladder_key, sheets
from headroom.present.paper.tables import Tables
from headroom.present.paper.words import quoted_error


def _stable_digits(tables: Tables) -> dict[str, str]:
    """The errors of each task's first model as text quotes them, by their keys in numbers.tex."""
    texts: dict[str, str] = {}
    for row, statistic in product(tables["ladder"].itertuples(), ("median", "p90")):
        keys = [ladder_key(row), *[accuracy_key(row)] * (row.rung == "full")]
        text = quoted_error(row, tables["precision"], statistic)
        texts |= {f"{key}/{statistic}": text for key in keys}
    return texts


def write_tables(tables: Tables, folder: Path) -> None:
    laid_out = sheets(tables)
    for name, sheet in laid_out.items():
        write_csv(tables[name], folder / f"{name}.csv")
        write_text(markdown(sheet), folder / f"{name}.md")
        write_text(latex(sheet), folder / f"{name}.tex")
    write_text(numbers(laid_out.values(), _stable_digits(tables)), folder / "numbers.tex")
