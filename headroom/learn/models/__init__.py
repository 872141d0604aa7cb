"""The models that a task can name. A new one is a file here, a line below and one in the schema."""

from collections.abc import Callable
from importlib import import_module

from headroom.learn.models.base import Model, Setup


def _from(module: str, name: str) -> Callable[[Setup], Model]:
    """Imported on first use, which saves a second in each job that fits nothing."""
    return lambda setup: getattr(import_module(f"{__name__}.{module}"), name)(setup)


MODELS = {
    "constant": _from("constant", "Constant"),
    "rule_of_thumb": _from("rule_of_thumb", "RuleOfThumb"),
    "ridge": _from("ridge", "ridge"),
    "random_forest": _from("forest", "RandomForest"),
    "gradient_boosting": _from("boosting", "gradient_boosting"),
    "mlp": _from("neural", "mlp"),
    "deep_ensemble": _from("neural", "deep_ensemble"),
    "roofline": _from("roofline", "Roofline"),
    "hybrid": _from("hybrid", "Hybrid"),
    "selected": _from("selected", "Selected"),
    "realmlp": _from("tabkit", "realmlp"),
    "mlp_plr": _from("tabkit", "mlp_plr"),
}
