"""Tables and captions as Markdown and LaTeX, with users' text kept as text."""

import re
import unicodedata
from collections.abc import Callable, Container, Mapping
from typing import Any

import pandas as pd
from tabulate import tabulate

from headroom.schema.words import SYNTHETIC

# The columns that a page has no room for. The CSV has them.
LEFT_OUT = (
    r"synthetic|min_attainable_p_holm|rank_biserial|p|energy_\w+|\w+_efficiency"
    r"|\w+_(band_rgu|gpu)_hours"
)
LATEX = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    **{sign: f"{{{sign}}}" for sign in "[]*`"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", '"': "'{}'"},
    "\N{EN DASH}": r"\textendash{}",
}
# What pdfLaTeX sets without a further package: ASCII, most accented letters, and quotation marks.
SET_AS_IS = re.compile(
    r"[ -~°µÀ-ÏÑ-Ýß-ïñ-ýÿĆćČčĚěŁ-ńŇňŐ-œŘ-śŞ-šŮ-űŹ-ž\u2014\u2018\u2019\u201c\u201d]"
)


def _latex_sign(sign: str) -> str:
    if sign in LATEX or SET_AS_IS.fullmatch(sign):
        return LATEX.get(sign, sign)
    code = f"{{[U+{ord(sign):04X}]}}"
    # Only XeTeX and LuaTeX have \Umathchar, and they take any character.
    return rf"\ifdefined\Umathchar{{{sign}}}\else{code}\fi{{}}" if sign.isprintable() else code


def latex_text(text: str, breakable: bool = True) -> str:
    """Escapes whatever LaTeX would act on. A `breakable` name may be split between lines."""
    flat = re.sub(r"\s+", " ", unicodedata.normalize("NFC", text))
    escaped = re.sub("-(?=-)", "-{}", "".join(map(_latex_sign, flat)))
    places = r"[_/]|[a-zA-Z\d.]{16}(?=[a-zA-Z\d.])"  # No command above has so long a name.
    return re.sub(places, r"\g<0>\\allowbreak{}", escaped) if breakable else escaped


def markdown_text(text: str) -> str:
    """Escapes whatever Markdown or HTML would act on. An underscore inside a word is safe."""
    flat = re.sub(r"\s+", " ", text).replace("&", "&amp;").replace("<", "&lt;")
    return re.sub(r"([\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_]))", r"\\\1", flat)


def cell_text(value: Any) -> str:
    if pd.isna(value):
        return ""
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
    return re.sub(r"\s+", " ", str(value))


def _tabulated(table: pd.DataFrame, form: str, escape: Callable[[str], str] = str) -> str:
    cells = [[escape(cell_text(value)) for value in row] for row in table.itertuples(index=False)]
    align = ["right" if table[name].dtype.kind in "iuf" else "left" for name in table]
    names = [escape(name) for name in table.columns]
    return tabulate(cells, names, form, disable_numparse=True, colalign=align if cells else None)


def _narrowed(table: pd.DataFrame) -> pd.DataFrame:
    shown = table.loc[:, ~table.columns.str.fullmatch(LEFT_OUT)]
    return shown.dropna(axis=1, how="all") if len(shown) else shown


def markdown(table: pd.DataFrame, synthetic: bool) -> str:
    body = _tabulated(_narrowed(table), "pipe", markdown_text) + "\n"
    return f"**{SYNTHETIC}**\n\n{body}" if synthetic else body


def latex(table: pd.DataFrame, synthetic: bool) -> str:
    """A `tabular` for the booktabs package."""
    shown = _narrowed(table)
    body = _tabulated(shown, "latex_booktabs")
    # After a line's end, LaTeX would take a leading bracket or star for an argument.
    body = re.sub(r"(?m)^(\s*)(?=[\[*])", r"\1{}", body)
    if synthetic:
        mark = rf"\multicolumn{{{shown.shape[1]}}}{{l}}{{\textbf{{{SYNTHETIC}}}}} \\"
        body = body.replace(r"\end{tabular}", mark + "\n" + r"\end{tabular}")
    return body + "\n"


def captions_page(dataset: str, captions: Mapping[str, str], empty: Container[str] = ()) -> str:
    """Every figure of a data set, by its file's stem. One that is `empty` has only its reason."""
    sections = [
        f"## {name}\n\n"
        + f"![{name}]({name}.png)\n\n" * (name not in empty)
        + f"{markdown_text(caption.strip())}\n"
        for name, caption in captions.items()
    ]
    return "\n".join([f"# Figures of {dataset}\n", *sections])
