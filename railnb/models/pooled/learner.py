"""How `pooled` weighs its guesses: a linear blend, boosted trees, and the size of the error."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.ensemble import HistGradientBoostingRegressor

Features = tuple[dict[str, np.ndarray], dict[str, np.ndarray]]  # guesses, and their context
Examples = tuple[Features, np.ndarray, np.ndarray]  # with the true residual, and its scale
LINEAR_ROWS = 80_000
SPREAD_ROWS = 50_000
SAMPLED_ROWS = 200_000
CLIP = 8  # a residual beyond this is an event that nothing foretold


def _arrays(features: Features) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Guesses, context, and what a guess's weight may vary with; each is [feature, row]."""
    guesses, context = (np.array(list(each.values()), np.float32) for each in features)
    guesses[np.isnan(guesses)] = context[np.isnan(context)] = 0
    named = features[1]
    factors = [1 / (1 + named["ahead"]), named["persistence"], named["exits"], named["new day"]]
    return guesses, context, np.array([np.ones(context.shape[1]), *factors])


def _blend(weights: np.ndarray, guesses: np.ndarray, factors: np.ndarray) -> np.ndarray:
    # Rounded, so that the trees cannot tell which BLAS did the sums.
    return np.asarray(((weights @ guesses.clip(-50, 50)) * factors).sum(axis=0).round(3))


def _fit_blend(
    guesses: np.ndarray, factors: np.ndarray, z: np.ndarray, scale: np.ndarray
) -> np.ndarray:
    """[factor, guess] weights under Huber's loss, by reweighted ridge regression."""
    terms, weight = (
        (factors[:, None] * guesses.clip(-50, 50)).reshape(-1, len(z)),
        scale.astype(float),
    )
    for _ in range(3):
        rooted = terms * np.sqrt(weight)
        gram = rooted @ rooted.T + 30 * weight.mean() * np.eye(len(terms))
        weights = np.linalg.solve(gram, terms @ (weight * z))
        weight = scale / np.maximum(np.abs(z - weights @ terms), 1)
    return weights.reshape(len(factors), -1)


def _trees(rounds: int, rows: int, seed: int, loss: str = "squared_error") -> Any:
    return HistGradientBoostingRegressor(
        loss=loss,
        max_iter=int(np.clip(rows // 300, 15, rounds)),
        learning_rate=0.12,
        max_leaf_nodes=int(np.clip(rows // 3000, 4, 32)),
        min_samples_leaf=60,
        max_features=0.4,
        early_stopping=False,
        random_state=seed,
    )


def _columns(*parts: np.ndarray) -> np.ndarray:
    return np.vstack(parts, dtype=float).T


def _snapped(x: np.ndarray) -> np.ndarray:
    """Each column rounded to 255 of its quantiles, which the trees would do far more slowly.

    scikit-learn takes weighted quantiles one at a time, unless it has rows enough to sample from.
    """
    if len(x) > SAMPLED_ROWS:
        return x
    levels = np.quantile(x, np.linspace(0, 1, 255), axis=0).T
    columns = zip(levels, x.T, strict=True)
    return np.column_stack([at[np.searchsorted((at[1:] + at[:-1]) / 2, c)] for at, c in columns])


@dataclass(frozen=True)
class Learner:
    """z = blend + trust x trees. Days that neither has seen decide the trust, from 0 to 1."""

    weights: np.ndarray
    trees: Any
    trust: float
    spread: Any

    @classmethod
    def fit(cls, learn: Examples, check: Examples, rounds: int, seed: int) -> "Learner":
        (guesses, context, factors), (_, z, scale) = _arrays(learn[0]), learn
        some = slice(None, None, len(z) // LINEAR_ROWS + 1)
        weights = _fit_blend(guesses[:, some], factors[:, some], z[some], scale[some])
        linear = _blend(weights, guesses, factors)
        x = _columns(guesses, context, linear)
        trees = _trees(rounds, len(z), seed).fit(_snapped(x), (z - linear).clip(-CLIP, CLIP), scale)
        some = slice(None, None, len(z) // SPREAD_ROWS + 1)
        fitted = linear[some] + 0.5 * trees.predict(x[some])
        size = np.minimum(np.abs(z[some] - fitted), CLIP) + 0.01
        spread = _trees(40, len(size), seed, "poisson").fit(
            _columns(context[:, some], linear[some]), size
        )
        linear, full, _ = cls(weights, trees, 1.0, spread).predict(check[0])
        gain, left = (full - linear) * check[2], (check[1] - linear).clip(-CLIP, CLIP)
        slope = np.clip(np.sum(gain * left) / (np.sum(gain * (full - linear)) + 1e-9), 0, 1)
        return cls(weights, trees, float(slope), spread)

    def predict(self, features: Features) -> np.ndarray:
        """[the blend, the forecast residual, the expected size of its error], in scaled units."""
        guesses, context, factors = _arrays(features)
        linear = _blend(self.weights, guesses, factors)
        x = np.ascontiguousarray(_columns(guesses, context, linear))  # trees read it row by row
        z = linear + self.trust * self.trees.predict(x)
        return np.array([linear, z, self.spread.predict(x[:, len(guesses) :])])
