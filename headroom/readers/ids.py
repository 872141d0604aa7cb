"""The ids of jobs and GPUs in telemetry, after a prolog or a spreadsheet has written them."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from decimal import Decimal

import numpy as np
import pandas as pd

from headroom.readers.columns import Columns
from headroom.readers.numbers import as_label
from headroom.schema.reasons.files import FileReason

_GROUPED = re.compile(r"[1-9]\d{0,2}([., '])\d{3}(\1\d{3})*")
_EXPONENT = re.compile(r"(?i)(\d)(?:[.,](\d+))?e\+(\d\d)")
_PLAIN = re.compile(r"(?!\d+\.)[!-~]+( [!-~]+)*")
_STEP = re.compile(r"(?<=\d)\.(batch|extern|interactive)$|(?<=\d{4})\.\d+$")


def _job_id(text: str) -> str:
    return re.sub(r"\D", "", text) if _GROUPED.fullmatch(text) else _STEP.sub("", text)


def _whole(text: str) -> str:
    """An exponent is written out, unless it may hide digits."""
    text = unicodedata.normalize("NFKC", text)
    match = _EXPONENT.fullmatch(text)
    if match and len(match[2] or "") >= int(match[3]):
        return str(int(Decimal(text.replace(",", "."))))
    return text


def _factorized(cells: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """The codes, and the cells that occur. A missing one is among them."""
    if isinstance(cells.dtype, pd.CategoricalDtype) and cells.dtype.categories.dtype == object:
        codes, used = pd.factorize(cells.array.codes)
        return codes, np.append(cells.dtype.categories.to_numpy(), [np.nan])[used]
    codes, distinct = pd.factorize(cells)
    if (codes < 0).any():  # A code for the missing cells takes another pass over them all.
        codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    return codes, np.asarray(distinct)


def _as_labels(distinct: np.ndarray) -> list[str | None]:
    """`as_label` takes a millisecond however few they are, and leaves plain names as they are."""
    if all(isinstance(text, str) and _PLAIN.fullmatch(text) for text in distinct):
        return distinct.tolist()
    texts = as_label(pd.Series(distinct).infer_objects())
    return [text if isinstance(text, str) else None for text in texts.tolist()]


def categorical(names: Sequence[str | None]) -> pd.Categorical:
    """With sorted categories. For a few names, `astype` takes many times as long."""
    known = sorted({text for text in names if text is not None})
    numbers: dict[str | None, int] = {text: number for number, text in enumerate(known)}
    codes = np.array([numbers.get(text, -1) for text in names], int)
    return pd.Categorical.from_codes(codes, pd.Index(known, object), validate=False)


def labels(columns: Columns, name: str, shorten: Callable[[str], str] | None = None) -> pd.Series:
    """A column of names as categories, converting each distinct one once."""
    cells = columns.cells[name]
    codes, distinct = _factorized(cells)
    names = [text and (shorten or str)(_whole(text)) for text in _as_labels(distinct)]
    if name == "job_id":
        names = [text and _job_id(text) for text in names]
        if any(rounded := [bool(text and _EXPONENT.fullmatch(text)) for text in names]):
            columns.reject(pd.Series(np.take(rounded, codes), cells.index), FileReason.ROUNDED_ID)
    return pd.Series(categorical(names).take(codes), cells.index, copy=False)
