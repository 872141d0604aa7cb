"""What a data set's results were made from."""

import platform
from collections.abc import Callable, Iterable, Mapping
from importlib.metadata import version
from typing import Any

from headroom import __version__
from headroom.settings.dataset import Dataset, Fleet

# These list names, and are withheld whole.
LIST_NAMES = ("applications", "exclude", "fetch", "set", "user_pages")
# These are text in which a name may stand.
MAY_HOLD_NAMES = (
    *("path", "include", "pattern", "description", "pseudonym_key", "explain"),
    *("where", "train", "test"),
)
WITHHELD = "withheld, because of pseudonymise"
LIBRARIES = (
    *("snakemake", "pandas", "numpy", "pyarrow", "scipy", "scikit-learn", "statsmodels"),
    *("tsfresh", "matplotlib", "shap", "lime", "jinja2", "plotly"),
)


def _without_names(value: Any, hide: Callable[[str], str], is_text: bool = False) -> Any:
    """The config without users', accounts' and jobs' names."""
    if isinstance(value, list):
        return [_without_names(item, hide, is_text) for item in value]
    if not isinstance(value, Mapping):
        return hide(value) if is_text and isinstance(value, str) else value
    return {
        key: WITHHELD
        if key in LIST_NAMES and item and isinstance(item, dict | list)
        else _without_names(item, hide, is_text or key in MAY_HOLD_NAMES)
        for key, item in value.items()
    }


def provenance(
    dataset: Dataset, digests: Iterable[Mapping[str, str]], hide: Callable[[str], str] = str
) -> dict[str, object]:
    """`hide` replaces the real names in a text."""
    settings = dataset.model_dump()
    has_pseudonyms = isinstance(dataset, Fleet) and dataset.pseudonymise
    inputs = {hide(path): digest for some in digests for path, digest in some.items()}
    return {
        "dataset": dataset.name,
        "synthetic": dataset.synthetic,
        "inputs": [{"path": path, "sha256": inputs[path]} for path in sorted(inputs)],
        "versions": {"headroom": __version__, "python": platform.python_version()}
        | {name: version(name) for name in LIBRARIES},
        "config": _without_names(settings, hide) if has_pseudonyms else settings,
    }
