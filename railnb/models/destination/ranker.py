"""Our destination model: boosted trees score each candidate from all that is known at tap-in."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import expit, logit
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression

from railnb.models.base import require
from railnb.models.destination.evidence import candidates, features
from railnb.models.destination.forest import Forest
from railnb.models.destination.history import SECONDS_A_DAY, Journeys, Network, Taps
from railnb.models.destination.interface import Answer, DestinationModel, replay, top_three

MIN_TRIPS = 200
TRAINING_DAYS = 21


def describe(taps: Taps, network: Network) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each candidate's tap, station and row of features."""
    tap, station = candidates(taps, network)
    return (
        tap,
        station,
        np.array(list(features(taps, network, tap, station).values()), np.float32).T,
    )


@dataclass(frozen=True)
class Ranker(DestinationModel):
    """q_d = trees(features of d); P(the best is right) = logistic(logit q, logit(q / sum q))."""

    name = "ranker"
    branches = ("known card", "new card")
    training_trips: int = 40_000
    rounds: int = 150
    trees: Forest | None = None
    calibration: np.ndarray | None = None  # the logistic curve's two slopes and its intercept

    def fit(self, journeys: Journeys, until: int, online: bool = True) -> Self:
        """Replay recent trips as they looked at tap-in. One in eight is kept for calibration.

        A ranker for a frozen history learns from trips whose history was frozen too.
        """
        done = (journeys.ended <= until) & (journeys.time < until) & (journeys.destination >= 0)
        require(
            done.sum() >= MIN_TRIPS,
            f"The ranker needs {MIN_TRIPS} earlier trips and has {done.sum()}.",
        )
        rows, rng = np.flatnonzero(done), np.random.default_rng(self.seed)
        time = journeys.time[rows]
        since = time.max() - min(
            TRAINING_DAYS * SECONDS_A_DAY, np.ptp(time) if online else np.ptp(time) // 3
        )
        lately = rows[time >= since]
        rows = lately if len(lately) >= MIN_TRIPS else rows
        rows = np.sort(rng.choice(rows, min(len(rows), self.training_trips), replace=False))
        rows, parts = replay(_describe_with_size, journeys, rows, None if online else int(since))
        offsets = np.cumsum([0, *(size for size, _ in parts)])
        tap = np.concatenate(
            [part[0] + offset for (_, part), offset in zip(parts, offsets, strict=False)]
        )
        station, x = (np.concatenate([part[i] for _, part in parts]) for i in (1, 2))
        right, held = (
            station == journeys.destination[rows][tap],
            (rng.random(len(rows)) < 1 / 8)[tap],
        )
        require(
            0 < right[~held].sum() < (~held).sum() and held.any(),
            "The ranker needs trips on two earlier days, to more than one station.",
        )
        trees = HistGradientBoostingClassifier(
            max_iter=self.rounds,
            learning_rate=0.08,
            max_leaf_nodes=int(np.clip(len(rows) // 500, 4, 48)),
            min_samples_leaf=40,
            l2_regularization=10,
            max_features=0.3,
            early_stopping=False,
            random_state=self.seed,
        ).fit(x[~held], right[~held])
        q, own = trees.predict_proba(x[held])[:, 1], np.unique(tap[held], return_inverse=True)[1]
        best = np.lexsort((-q, own))[np.searchsorted(own, np.arange(own.max() + 1))]
        evidence, outcome = _confidence(q[best], np.bincount(own, q)), right[held][best]
        calibration = None
        if min(outcome.sum(), (~outcome).sum()) >= 20:
            curve = LogisticRegression(tol=1e-8).fit(evidence, outcome)
            calibration = np.r_[curve.coef_[0], curve.intercept_]
        return replace(self, trees=Forest.of(trees), calibration=calibration)

    def answer(self, taps: Taps, network: Network) -> Answer:
        assert self.trees, "Fit the ranker first."
        tap, station, x = describe(taps, network)
        scores = np.zeros((len(taps), network.size))
        scores[tap, station] = self.trees.probability(x)
        best, total = scores.max(axis=1), scores.sum(axis=1)
        probability = best / np.maximum(total, 1)
        if self.calibration is not None:
            slopes, intercept = self.calibration[:2], self.calibration[2]
            probability = expit((_confidence(best, total) * slopes).sum(axis=1) + intercept)
        return Answer(top_three(scores), probability, (taps.history == 0).astype(np.int8))


def _describe_with_size(taps: Taps, network: Network) -> tuple[int, tuple[np.ndarray, ...]]:
    return len(taps), describe(taps, network)


def _confidence(best: np.ndarray, total: np.ndarray) -> np.ndarray:
    return np.asarray(logit(np.clip(np.c_[best, best / np.maximum(total, 1e-9)], 1e-4, 1 - 1e-4)))
