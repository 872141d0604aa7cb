"""Where a request lies outside what a model was trained on, and where it is no new one."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from headroom.learn.reference import OF_RUN, PREFIX, measurement, suffixes
from headroom.learn.rows import RELATIVE
from headroom.learn.stored import StoredModel
from headroom.learn.task import Rows

# Among dozens of counters, a new application nearly always has one just outside the training range.
# So a measurement is outside only if it passes that range by this share of the range.
SLACK = 0.25

Finding = tuple[pd.Series, str]  # the rows affected, and the warning


def outside_training(rows: Rows, stored: StoredModel) -> list[Finding]:
    findings = [*_configurations(rows, stored), *_measurements(rows, stored)]
    return [(affected, text) for affected, text in findings if affected.any()]


def in_training(rows: Rows, profile: pd.DataFrame, stored: StoredModel) -> Iterator[Finding]:
    """The applications that the model has seen: by name, by family, or by their measurements."""
    names, groups = (stored.context[name].astype(str) for name in ("application", "group"))
    measured = _measured(stored)
    known = stored.features[measured].to_numpy()
    for name, positions in rows.context.groupby("application", sort=False).indices.items():
        family = profile["family"][profile["application"] == name].iloc[0]
        same = np.zeros(len(known), bool)
        for new in rows.features[measured].iloc[positions].drop_duplicates().to_numpy():
            if np.isfinite(new).sum() > 1:  # One runtime alone may be equal by chance.
                same |= (np.isclose(known, new, 1e-9, 0) | np.isnan(new)).all(axis=1)
        if str(name).lower() in set(names.str.lower()):
            what = f"{name} was in the training data"
        elif same.any():
            what = f"{name} has the measurements of {names[same].iloc[0]} in the training data"
        elif family.lower() in set(groups.str.lower()):
            what = f"{name} is of the family {family}, which was in the training data"
        else:
            continue
        yield (
            rows.context["application"] == name,
            f"{what}, so how well it is predicted says nothing of a new application",
        )


def _measured(stored: StoredModel) -> list[str]:
    """The features that a profile gives. Of several runs each one's, and not the nearest's too."""
    names = [n for n in stored.features if n.startswith(PREFIX) and n not in stored.context]
    return [name for name in names if OF_RUN in name and not name.endswith(RELATIVE)] or names


def _span(values: pd.Series) -> str:
    return " to ".join(dict.fromkeys(f"{value:.4g}" for value in (values.min(), values.max())))


def _first_few(names: list[str]) -> str:
    more = f" and {len(names) - 6} more" if len(names) > 6 else ""
    return ", ".join(names[:6]) + more


def _widened(low: float, high: float) -> tuple[float, float]:
    """The range with its slack: on a log scale, if it is all positive."""
    if low > 0:
        factor = (high / low) ** SLACK
        return low / factor, high * factor
    return low - SLACK * (high - low), high + SLACK * (high - low)


def _configurations(rows: Rows, stored: StoredModel) -> Iterator[Finding]:
    labels, ends = stored.labels, suffixes(stored.settings) or [""]
    fixed = [PREFIX + name + end for name in labels if name in stored.reference for end in ends]
    for name in [*labels, *fixed]:
        new, known = rows.context[name], stored.context[name]
        what = f"the profile's {measurement(name)}" if name not in labels else name
        if pd.api.types.is_numeric_dtype(known):
            outside = ~new.between(known.min(), known.max())
            found = _first_few([f"{value:g}" for value in sorted(set(new[outside]))])
            yield outside, f"{what} is {found}, and training had {_span(known)}"
        # A text that no two families share, such as a kernel's name, is new for every application.
        elif name not in stored.axes or stored.context.groupby(name)["group"].nunique().max() > 1:
            outside = ~new.isin(known)
            found, seen = (", ".join(sorted(set(names))) for names in (new[outside], known))
            yield outside, f"{what} is {found}, and training had {seen}"


def _measurements(rows: Rows, stored: StoredModel) -> Iterator[Finding]:
    measured = _measured(stored)
    always = [name for name in measured if stored.features[name].notna().all()]
    gaps = rows.features[always].isna()
    missing = _first_few(list(dict.fromkeys(measurement(n) for n in always if gaps[n].any())))
    yield gaps.any(axis=1), f"the profile lacks {missing}, which every training row had"

    for name in measured:
        new, known = rows.features[name], stored.features[name].dropna()
        if known.empty:
            continue
        low, high = _widened(known.min(), known.max())
        outside = (new < low) | (new > high)
        what = name.removeprefix(PREFIX).replace(OF_RUN, " at ")
        yield outside, f"{what} is {_span(new[outside])}, and training had {_span(known)}"
