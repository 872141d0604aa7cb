"""The rows to predict: each application of a profile, at each wanted configuration."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from headroom.io.errors import InputError
from headroom.learn.reference import PREFIX
from headroom.learn.rows import rows_to_predict
from headroom.learn.stored import StoredModel
from headroom.learn.task import Rows


def _values(name: str, texts: Sequence[str], stored: StoredModel) -> list:
    """What `--at` gives for one axis, in the type that the study has."""
    if name not in stored.labels:
        fix = f"Use {', '.join(stored.labels)}"
        raise InputError(f"--at {name}", "is no axis of this study", fix)
    if not texts:
        raise InputError(f"--at {name}", "has no value", "Give one, or leave the axis out")
    studied = stored.context[name]
    if not pd.api.types.is_numeric_dtype(studied):
        known = {*studied, *stored.context[PREFIX + name]}
        known |= set(stored.machines) if name == "machine" else set()
        for text in sorted(set(texts) - known):
            fix = f"Use {', '.join(sorted(known))}"
            raise InputError(f"--at {name}", f"the study knows nothing of {text}", fix)
        return list(dict.fromkeys(texts))
    values = pd.to_numeric(pd.Series(texts), errors="coerce").astype(float)
    if not np.isfinite(values).all() or ((studied > 0).all() and (values <= 0).any()):
        problem = f"{','.join(texts)} is not a list of possible values"
        raise InputError(f"--at {name}", problem, f"Write numbers, as in {name}={studied.max():g}")
    return values.unique().tolist()


def rows_at(
    profile: pd.DataFrame, targets: pd.DataFrame, stored: StoredModel, location: str
) -> Rows:
    """`targets` has a column for some of the labels that the task varies."""
    features = list(stored.features.columns)
    return rows_to_predict(profile, targets, stored.settings, stored.axes, features, location)


def request(
    profile: pd.DataFrame, stored: StoredModel, wanted: Mapping[str, Sequence[str]], location: str
) -> Rows:
    """If `wanted` has no axis that the task varies, the rows are the study's configurations."""
    values = {name: _values(name, texts, stored) for name, texts in wanted.items()}
    varied = list(stored.reference)
    for name in [name for name in values if name not in varied]:
        for value in sorted(set(values[name]) - set(profile[name])):
            raise InputError(
                location,
                f"has no reference run with {name}={value}, and {stored.task} keeps {name} fixed",
                f"Profile the application there, or use a task whose `reference` has {name}",
            )
        profile = profile[profile[name].isin(values[name])]

    if asked := [name for name in varied if name in values]:
        if "machine" in varied and "machine" not in asked:
            values["machine"] = sorted(stored.context["machine"].unique())
            asked.append("machine")
        grid = pd.MultiIndex.from_product([values[name] for name in asked], names=asked)
        targets = grid.to_frame(index=False)
    else:
        targets = stored.context[varied].drop_duplicates().sort_values(varied)
    return rows_at(profile, targets, stored, location)
