"""The paper's tables as Markdown and LaTeX, and its numbers as LaTeX macros."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache

import numpy as np
from tabulate import tabulate

from headroom.present.paper.layout import Block, Row, Sheet
from headroom.present.paper.words import UNKNOWN
from headroom.present.typeset import latex_text, markdown_text
from headroom.schema.words import SYNTHETIC

# In `article` at \footnotesize: the digits that fit in a line, and the lines that fit on a page.
LINE, PAGE = 81, 50
# The space between two columns, and the least room for words, in digits.
GAP, MIN_WORDS = 1.6, 18
# The characters that are wider or narrower than a digit.
WIDTHS = {r"[MWm%]": 1.85, r"[A-Zw+<-]": 1.55, r"[bdhknpquvxy]": 1.12, r"[ijlft., ]": 0.72}
NUMBERS = r"""% The numbers of the paper's tables. Write \result{KEY}, with a key from below.
\newcommand{\setresult}[2]{\expandafter\def\csname result:\detokenize{#1}\endcsname{#2}}
\newcommand{\result}[1]{\ifcsname result:\detokenize{#1}\endcsname
  \csname result:\detokenize{#1}\expandafter\endcsname
  \else\errmessage{numbers.tex has no result \detokenize{#1}}\fi}
"""


def _notes(block: Block) -> str:
    """Its marks as a sentence, and the full warning on synthetic data."""
    marks = ", ".join(mark for mark in block.marks if mark != "synthetic")
    return " ".join(filter(None, [SYNTHETIC * block.synthetic, marks and f"{marks.capitalize()}."]))


def markdown(sheet: Sheet) -> str:
    parts = [f"## {sheet.title}", *([markdown_text(sheet.caption)] if sheet.blocks else [])]
    headings = [column.heading for column in sheet.columns]
    align = ["right" if column.name else "left" for column in sheet.columns]
    for block in sheet.blocks:
        cells = [list(map(markdown_text, row.cells)) for row in block.rows]
        parts += [f"### {markdown_text(block.heading)}", _notes(block)]
        parts += [tabulate(cells, headings, "pipe", disable_numparse=True, colalign=align)]
    return "\n\n".join(filter(None, [*parts, *map(markdown_text, sheet.left_out)])) + "\n"


def _number(cell: str) -> str:
    return re.sub(r"(?<![\w.])-(?=\d)", r"\\ensuremath{-}", latex_text(cell, breakable=False))


@cache
def _width(text: str) -> float:
    """About, in digits of Computer Modern."""
    return sum(next((w for signs, w in WIDTHS.items() if re.match(signs, c)), 1) for c in text)


def _widths(sheet: Sheet) -> list[float]:
    """In digits. Numbers get their own width if there is room, and words share the rest."""
    rows = [row.cells for block in sheet.blocks for row in block.rows]
    whole, least = [], []
    for column, cells in zip(sheet.columns, zip(*rows, strict=True), strict=True):
        longest = max(
            _width(word) for cell in (column.heading, *cells) for word in cell.split() or [""]
        )
        whole.append(max(longest, *map(_width, cells)) + GAP)
        least.append(longest + GAP if column.name else min(whole[-1], MIN_WORDS))
    widths = least
    for is_number in (True, False):
        wanted = [
            (most - width) * (bool(column.name) == is_number)
            for column, most, width in zip(sheet.columns, whole, widths, strict=True)
        ]
        part = np.clip((LINE - sum(widths)) / sum(wanted), 0, 1) if any(wanted) else 0
        widths = [width + part * more for width, more in zip(widths, wanted, strict=True)]
    return [width * LINE / sum(widths) for width in widths]


def _height(cells: Sequence[str], widths: Sequence[float]) -> int:
    return max(
        math.ceil(_width(cell) / (width - GAP)) for cell, width in zip(cells, widths, strict=True)
    )


def _pages(sheet: Sheet, widths: Sequence[float]) -> list[list[tuple[Block, list[Row]]]]:
    """Whole blocks while they fit. Real and synthetic data never share a `tabular`."""
    pages: list[list[tuple[Block, list[Row]]]] = []
    used = PAGE
    for block in sheet.blocks:
        head = 1 + math.ceil(len(block.heading + _notes(block)) / (0.85 * LINE))
        heights = [_height(row.cells, widths) for row in block.rows]
        if used + head + sum(heights) > PAGE or block.synthetic != pages[-1][-1][0].synthetic:
            pages.append([])
            used = 0
        pages[-1].append((block, []))
        used += head
        for row, height in zip(block.rows, heights, strict=True):
            if used + height > PAGE and pages[-1][-1][1]:
                pages.append([(block, [])])
                used = head
            pages[-1][-1][1].append(row)
            used += height
    return pages


def _tabulars(sheet: Sheet) -> Iterator[str]:
    widths, count = _widths(sheet), len(sheet.columns)
    shares = (math.floor(1000 * width / LINE) / 1000 for width in widths)
    form = "".join(rf"p{{\dimexpr{share}\linewidth-2\tabcolsep\relax}}" for share in shares)
    across = rf"\multicolumn{{{count}}}{{p{{\dimexpr0.98\linewidth-2\tabcolsep\relax}}}}"

    def line(cells: Iterable[str]) -> str:
        texts = (
            rf"\raggedleft {_number(cell)}" if column.name else rf"\raggedright {latex_text(cell)}"
            for column, cell in zip(sheet.columns, cells, strict=True)
        )
        return " & ".join(texts) + r" \tabularnewline"

    for page in _pages(sheet, widths):
        yield from (rf"\noindent\begin{{tabular}}{{{form}}}", r"\toprule")
        yield line(column.heading for column in sheet.columns)
        for block, rows in page:
            heading = rf"\textbf{{{latex_text(block.heading)}.}} \emph{{{_notes(block)}}}"
            yield from (r"\midrule", rf"{across}{{\raggedright {heading}}} \tabularnewline")
            yield from (line(row.cells) for row in rows)
        yield from (r"\bottomrule", r"\end{tabular}\par\medskip")


def latex(sheet: Sheet) -> str:
    """Needs only booktabs. It is as wide as the text, and a long one is a `tabular` a page."""
    lines = [f"% {sheet.title}. {sheet.caption}", r"\begingroup\footnotesize\tabcolsep=3pt"]
    lines += _tabulars(sheet) if sheet.blocks else []
    lines += [rf"\noindent {latex_text(reason)}\par" for reason in sheet.left_out]
    return "\n".join([*lines, r"\endgroup", ""])


def numbers(sheets: Iterable[Sheet], quoted: Mapping[str, str]) -> str:
    """A macro for each known number. `quoted` replaces those of which text quotes fewer digits."""
    lines = []
    for sheet in sheets:
        for block, row in ((each, one) for each in sheet.blocks for one in each.rows):
            for column, cell in zip(sheet.columns, row.cells, strict=True):
                if column.name and cell != UNKNOWN:
                    name, mark = f"{row.key}/{column.name}", " (synthetic)" * block.synthetic
                    lines.append(
                        rf"\setresult{{{name}}}{{{_number(quoted.get(name, cell))}{mark}}}%"
                    )
    return NUMBERS + "\n".join(lines) + "\n"
