"""Words for a task that has no `title`."""

from collections.abc import Mapping

from headroom.schema.parallelism import PARALLEL_AXES
from headroom.settings.base import Filter

TARGETS = {
    "runtime_s": "Runtime",
    "sm_occupancy_mean": "SM occupancy",
    "power_w_mean": "GPU power",
    "gpu_util_mean": "GPU utilisation",
}
EXTREMES = {"min": "lowest", "max": "highest"}


def _setting(name: str, wanted: object) -> str:
    """Such as `1, 2 and 4 nodes`, `icelake` or `the highest core_mhz`."""
    *others, last = map(str, wanted if isinstance(wanted, list) else [wanted])
    values = f"{', '.join(others)} and {last}" if others else last
    if values in EXTREMES:
        return f"the {EXTREMES[values]} {name}"
    if name in PARALLEL_AXES:
        return f"{values} {name.removesuffix('s') if values == '1' else name}".replace("gpu", "GPU")
    return values if name == "machine" else f"{name} {values}"


def _settings(conditions: Mapping[str, object]) -> str:
    return " and ".join(_setting(name, value) for name, value in conditions.items() if value != [])


def default_title(
    target: str, reference: Mapping[str, object], where: Filter, train: Filter, test: Filter
) -> str:
    """Such as `Runtime on icelake, from a run on 1 core`."""
    title = TARGETS.get(target, target)
    if scored := _settings(where | test):
        title += f" on {scored}"
    if reference:
        several = any(isinstance(value, list) and len(value) > 1 for value in reference.values())
        title += f"{',' if scored else ''} from {'runs' if several else 'a run'}"
        title += f" on {_settings(reference)}"
    else:
        title += f"{',' if scored else ''} from other measurements of the same run"
    return title + (f", trained on {_settings(train)}" if train else "")
