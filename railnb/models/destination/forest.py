"""scikit-learn's boosted trees as plain arrays. Its own `predict` takes 10 ms for a single tap."""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

from railnb.compiling import compiled


class Forest(NamedTuple):
    """All trees' nodes in a row. A leaf has no children, and `roots` has each tree's first node."""

    start: float
    roots: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray
    children: np.ndarray  # [node, left / right]
    value: np.ndarray

    @classmethod
    def of(cls, fitted: Any) -> Forest:
        """From a HistGradientBoostingClassifier of two classes, fitted with no missing value."""
        trees = [each.nodes for (each,) in fitted._predictors]
        sizes, nodes = list(map(len, trees)), np.concatenate(trees)
        roots = np.cumsum([0, *sizes[:-1]])
        children = np.c_[nodes["left"], nodes["right"]] + np.repeat(roots, sizes)[:, None]
        children[nodes["is_leaf"] > 0] = -1
        feature, threshold, value = (
            nodes[n].copy() for n in ("feature_idx", "num_threshold", "value")
        )
        start = fitted._baseline_prediction.item()
        return cls(start, roots, feature, threshold, children.astype(np.int32), value)

    def probability(self, x: np.ndarray) -> np.ndarray:
        return np.asarray(expit(self.start + _sum_of_leaves(np.ascontiguousarray(x), *self[1:])))


@compiled
def _sum_of_leaves(
    x: np.ndarray,
    roots: np.ndarray,
    feature: np.ndarray,
    threshold: np.ndarray,
    children: np.ndarray,
    value: np.ndarray,
) -> np.ndarray:
    total = np.zeros(len(x))
    for row in range(len(x)):
        for node in roots:
            while children[node, 0] >= 0:
                if x[row, feature[node]] <= threshold[node]:
                    node = children[node, 0]
                else:
                    node = children[node, 1]
            total[row] += value[node]
    return total
