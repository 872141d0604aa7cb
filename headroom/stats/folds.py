"""Which groups are held out together."""

import numpy as np
import pandas as pd

# With more groups than this, several are held out together, in `SHARED_FOLDS` folds.
MAX_FOLDS, SHARED_FOLDS = 40, 10


def held_out_rows(groups: np.ndarray, folds: int | None = None) -> list[np.ndarray]:
    """The positions of each fold's rows: one group, or whole groups in `folds` of like size."""
    codes, names = pd.factorize(groups, sort=True)
    if folds is None and len(names) > MAX_FOLDS:
        folds = SHARED_FOLDS
    if folds is not None and folds < len(names):
        from sklearn.model_selection import GroupKFold  # Slow to import, and seldom needed.

        return [test for _, test in GroupKFold(folds).split(codes, groups=codes)]
    return [np.flatnonzero(codes == code) for code in range(len(names))]
