"""pytabkit's networks, with its default settings. They need the `neural` extra."""

from tempfile import TemporaryDirectory
from typing import Self

import numpy as np

from headroom.io.errors import InputError
from headroom.learn.models._base import Model
from headroom.learn.pipelines import Scaler
from headroom.learn.task import Rows, Setup


class TabKit(Model):
    """The class `regressor` of pytabkit, stopped early on whole held-out training applications."""

    is_network = True
    regressor: str

    def __init__(self, setup: Setup) -> None:
        try:
            import pytabkit
            import skorch  # noqa: F401  (pytabkit needs it for mlp_plr, and does not ask for it)
        except ImportError:
            raise InputError(
                "`models`",
                "realmlp and mlp_plr need the `neural` extra, which is not installed",
                "Install it as docs/methods/models.md shows, or take them off the list",
            ) from None
        self.setup, self.build = setup, getattr(pytabkit, self.regressor)

    def fit(self, rows: Rows, y: np.ndarray) -> Self:
        from sklearn.model_selection import GroupShuffleSplit

        self.scaler = Scaler()
        x = self.scaler.fit_transform(rows.matrix)
        validation = None  # with one application, pytabkit holds out rows instead
        if len(set(rows.groups)) > 1:
            splitter = GroupShuffleSplit(1, test_size=0.2, random_state=self.setup.seed)
            _, validation = next(splitter.split(x, groups=rows.groups))
        with TemporaryDirectory() as checkpoints:
            self.network = self.build(
                device="cpu", n_threads=1, random_state=self.setup.seed, tmp_folder=checkpoints
            ).fit(x, y, val_idxs=validation)
        return self

    def predict(self, rows: Rows) -> np.ndarray:
        return self.network.predict(self.scaler.transform(rows.matrix)).astype(float)
