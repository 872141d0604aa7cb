"""What moved a fitted forest's probability of `efficient`, for prepared rows.

shap and lime are imported on first use, since many data sets have no classifier to explain.
"""

import numpy as np

from headroom.diagnose.classifier.classifiers import Classifier

LIME_SAMPLES = 1000
_CELLS_AT_ONCE = 1 << 24


def by_shap(forest: Classifier, rows: np.ndarray) -> np.ndarray:
    """Exact Shapley values of the trees. They add up to the probability less its mean."""
    import shap

    trees = forest.estimator.trees
    described = [
        {
            "children_left": tree.children_left,
            "children_right": tree.children_right,
            "children_default": tree.children_left,
            "features": tree.feature,
            "thresholds": tree.threshold,
            "values": tree.value[:, 0, 1:] / tree.value.sum(axis=2) * (1 / len(trees)),
            "node_sample_weight": tree.weighted_n_node_samples,
        }
        for tree in trees
    ]
    model = {"trees": described, "input_dtype": np.float32, "tree_output": "probability"}
    return shap.TreeExplainer(model).shap_values(rows)


def by_lime(forest: Classifier, rows: np.ndarray, seed: int) -> np.ndarray:
    """The weights of a local linear model on "the feature is in the row's own quartile"."""
    from lime.lime_tabular import LimeTabularExplainer

    explainer = LimeTabularExplainer(forest.training, feature_selection="none", random_state=seed)
    weights = np.zeros(rows.shape)
    for i, row in enumerate(rows):
        explanation = explainer.explain_instance(
            row, forest.estimator.predict_proba, num_features=len(row), num_samples=LIME_SAMPLES
        )
        for column, weight in explanation.local_exp[1]:
            weights[i, column] = weight
    return weights


def by_chance(rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Attributions that know nothing of the model."""
    return rng.uniform(-1, 1, rows.shape) / rows.shape[1]


def by_permutation(
    forest: Classifier, rows: np.ndarray, labels: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """For each row and feature, the rise in squared error when its value is another row's.

    The values come from the training rows: one held-out application's own rows are too alike for
    shuffling them to change anything.
    """
    repeats, (n, width) = 3, rows.shape
    donors = forest.training[rng.integers(len(forest.training), size=(repeats, 1, n))]
    swapped = np.eye(width, dtype=bool)[:, None, :]
    parts = []
    for some in np.array_split(swapped, min(width, 1 + donors.size * width // _CELLS_AT_ONCE)):
        changed = np.where(some, donors, rows).reshape(-1, width)
        parts.append(forest.efficient(changed).reshape(repeats, -1, n))
    probability = np.concatenate(parts, axis=1)
    own = (forest.efficient(rows) - labels) ** 2
    return (((probability - labels) ** 2).mean(axis=0) - own).T
