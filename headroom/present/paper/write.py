"""Writes the paper's tables in every form."""

from pathlib import Path

from headroom.io.csv import write_csv
from headroom.io.files import write_text
from headroom.present.paper.forms import latex, markdown, numbers
from headroom.present.paper.layout import accuracy_key, ladder_key, sheets
from headroom.present.paper.tables import Tables
from headroom.stats.digits import quoted


def _stable_digits(tables: Tables) -> dict[str, str]:
    """The errors that were fitted under several seeds, under their keys in numbers.tex."""
    return {
        f"{key(row)}/{row.statistic}": quoted(row)
        for row in tables["precision"].itertuples()
        for key in (accuracy_key, ladder_key)
    }


def write_tables(tables: Tables, folder: Path) -> None:
    laid_out = sheets(tables)
    for name, sheet in laid_out.items():
        write_csv(tables[name], folder / f"{name}.csv")
        write_text(markdown(sheet), folder / f"{name}.md")
        write_text(latex(sheet), folder / f"{name}.tex")
    write_text(numbers(laid_out.values(), _stable_digits(tables)), folder / "numbers.tex")
