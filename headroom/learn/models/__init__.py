"""The models that a task can name. To add one, subclass `Model` in a module of the model's name."""

from typing import TYPE_CHECKING

from headroom.io.registry import Registry
from headroom.settings.estimators import built_in_models

if TYPE_CHECKING:
    from headroom.learn.models._base import Model

_BUILT_IN = frozenset(built_in_models())


class _Models(Registry["type[Model]"]):
    def __getitem__(self, name: str) -> "type[Model]":
        """Any other name is a user's estimator, which is looked for only when it is fitted."""
        from headroom.learn.models._users import users_model

        return super().__getitem__(name) if name in _BUILT_IN else users_model(name)


MODELS = _Models(__name__)
