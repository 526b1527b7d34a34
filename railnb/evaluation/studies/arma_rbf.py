"""The ARMA-RBF paper: the share of one-slot forecasts that fall within 10% of the count."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from railnb.data.counts import Counts
from railnb.evaluation.claims import AS_PRINTED, FAIR, Reading, Study
from railnb.evaluation.comparison import compare
from railnb.evaluation.metrics import outside_10
from railnb.evaluation.protocol import Protocol, series_to_test
from railnb.evaluation.significance import Effect, by_day, effect, saving
from railnb.evaluation.studies.rolling import (
    READING_SERIES,
    Grids,
    daily_profile,
    over_folds,
)
from railnb.gaps import mask_like, mean_of
from railnb.models.arma_rbf import segments
from railnb.models.arma_rbf.model import choose_arma, learn_denoiser, without_gaps
from railnb.models.arma_rbf.network import CENTRES, LAGS, fit_rbf, lagged
from railnb.models.base import require

TRAINING_DAYS, PRINTED_DAYS = 10, 14
MIN_CELLS = 100  # with fewer, a single forecast is worth more than a point
THREE_MODELS = ("ARMA-RBF", "ARMA", "RBF")


@dataclass(frozen=True)
class Pipeline:
    """The paper's steps, with a switch for each leak. All three models get the same inputs."""

    control: float = 0.8
    wavelet: str = "db4"  # "" for no denoising
    level: int = 4
    max_order: int = 0
    centres: int = CENTRES
    start: int | None = None  # a seed, if k-means is to start from random rows
    against_denoised: bool = False
    random_split: bool = False
    settings_from_all_days: bool = False
    smooth_with_the_future: bool = False

    def as_printed(self) -> Pipeline:
        return replace(
            self,
            against_denoised=True,
            random_split=True,
            settings_from_all_days=True,
            smooth_with_the_future=True,
        )

    def inputs(self, days: np.ndarray, train: int) -> np.ndarray:
        y = without_gaps(days)
        if not self.wavelet:
            return y
        seen = days if self.settings_from_all_days else days[:train]
        denoiser = learn_denoiser(seen, self.control, self.wavelet, self.level)
        return denoiser.whole(y) if self.smooth_with_the_future else denoiser.past_only(y)

    def __call__(self, days: np.ndarray, train: int) -> Grids:
        """For each model: its forecast, and where it misses by over 10%."""
        y, split = self.inputs(days, train), train * days.shape[1]
        learnt, scored = np.arange(LAGS, split), np.arange(len(y)) >= split
        if self.random_split:
            scored = np.random.default_rng(0).random(len(y)) < 0.25
            learnt, split = np.flatnonzero(~scored), len(y)
        require(
            split >= 8 * LAGS and np.isfinite(days[:train]).any() | self.random_split,
            "too little history",
        )
        level = y[:split].mean()
        residuals = (
            choose_arma(y[:split] - level, self.max_order).append(y[split:] - level).residuals
        )
        residuals = np.nan_to_num(residuals)

        def network(x: np.ndarray) -> np.ndarray:
            return fit_rbf(x, learnt, self.centres, self.start).ahead(lagged(x)[:-1])[:, 0]

        made = {
            "ARMA-RBF": y - residuals + network(residuals),
            "ARMA": y - residuals,
            "RBF": network(y),
        }
        truth = np.where(
            scored, mask_like(y, days.ravel()) if self.against_denoised else days.ravel(), np.nan
        )
        grids = {"truth": truth} | {name: f.clip(0) for name, f in made.items()}
        grids |= {f"{name} misses": outside_10(truth, f) for name, f in made.items()}
        return {name: grid[train * days.shape[1] :] for name, grid in grids.items()}


PIPELINE_READINGS: dict[tuple[str, str], dict[str, Any]] = {
    ("wavelet", "db4 at level 1, which the SNR rule prefers"): {"level": 1},
    ("wavelet", "no denoising"): {"wavelet": ""},
    ("change points", "none: one threshold all day"): {"control": np.inf},
    ("ARMA's orders", "by AIC, up to 2"): {"max_order": 2},
    ("RBF's centres", "4, not 8"): {"centres": 4},
    ("RBF's centres", "16, not 8"): {"centres": 16},
    **{("k-means' start", f"random rows, seed {seed}"): {"start": seed} for seed in range(3)},
}


def points_gained(misses: np.ndarray, rival_misses: np.ndarray, sampled: bool) -> Effect | None:
    sums = by_day(rival_misses - misses, np.ones(misses.shape))
    gain, cells = effect(sums, lambda total: total[0] / total[1], sampled), np.nansum(sums[1])
    return gain.untestable(f"{cells:.0f} cells") if gain and cells < MIN_CELLS else gain


def peak_distances(
    counts: Counts, control: float, from_the_day: bool, days: np.ndarray, train: int
) -> Grids:
    """Minutes from each edge of a day's peaks to the nearest change point, and to even cuts.

    An edge is where the day, smoothed over three slots, crosses halfway from its median to its top.
    """
    found = np.full((2, len(days) - train, counts.per_day), np.nan)
    learnt = segments.change_points(np.nan_to_num(mean_of(days[:train], 0)), control)
    for d, day in enumerate(np.nan_to_num(days[train:])):
        smooth = np.convolve(day, np.ones(3), "same")
        edges = np.flatnonzero(np.diff(smooth > (np.median(smooth) + smooth.max()) / 2)) + 1
        if len(cuts := segments.change_points(day, control) if from_the_day else learnt):
            even = (np.arange(len(cuts)) + 0.5) * counts.per_day / len(cuts)
            found[:, d, edges] = [np.abs(edges[:, None] - c).min(axis=1) for c in (cuts, even)]
    return {"found": found[0] * counts.slot, "even": found[1] * counts.slot}


def study(counts: Counts, protocol: Protocol, pipeline: Pipeline, sample: int = 0) -> Study:
    series, folds = series_to_test(counts, protocol, sample), protocol.folds
    sampled = len(series.series) < len(counts.series)
    # As printed, a fit covers two weeks, and a random quarter of their slots is scored.
    fortnights: list[np.ndarray] = []
    for first in (fold[0] for fold in folds):
        if not fortnights or first > fortnights[-1][-1]:
            tested = protocol.tested
            fortnights.append(tested[(tested >= first) & (tested < first + PRINTED_DAYS)])
    runs = {
        AS_PRINTED: over_folds(pipeline.as_printed(), series.values, fortnights, 0),
        FAIR: over_folds(pipeline, series.values, folds, TRAINING_DAYS),
    }
    require("truth" in runs[FAIR], "No series could be fitted.")
    fair, profile = runs[FAIR], daily_profile(series, protocol.tested)
    result = Study(f"{len(series.series)} of {len(counts.series)} series, on {protocol}")
    tables = {}
    for run, grids in runs.items():
        for key, (a, b) in {
            "hybrid": ("ARMA-RBF", "ARMA"),
            "rbf": ("ARMA-RBF", "RBF"),
            "arma": ("ARMA", "RBF"),
        }.items():
            result.effects[key, run] = points_gained(
                grids[f"{a} misses"], grids[f"{b} misses"], sampled
            )
        made = {name: grids[name] for name in THREE_MODELS} | (
            {"profile": profile} if run == FAIR else {}
        )
        tables[run] = compare(grids["truth"], made, "ARMA")
        workdays = np.flatnonzero(counts.workday)
        peak_folds = [
            fold for days in fortnights if len(fold := np.flatnonzero(np.isin(workdays, days)))
        ]
        peaks = partial(peak_distances, counts, pipeline.control, run == AS_PRINTED)
        minutes = over_folds(peaks, series.values[:, workdays], peak_folds, TRAINING_DAYS)
        result.effects["peaks", run] = saving(minutes["found"], minutes["even"], sampled)
    losses = [np.abs(series.values - f) for f in (fair["ARMA-RBF"], profile)]
    result.effects["baseline", FAIR] = saving(losses[0], losses[1], sampled)
    result.scores = pd.concat(tables, names=["run"])
    result.readings = _readings(counts, pipeline, folds[-4:], fortnights[-4:])
    return result


def _readings(
    counts: Counts, pipeline: Pipeline, folds: list[np.ndarray], fortnights: list[np.ndarray]
) -> list[Reading]:
    some, found = counts.sample(READING_SERIES, 0), []
    sampled, printed = len(some.series) < len(counts.series), pipeline.as_printed()

    def add(step: str, choice: str, run: str, grids: Grids, arma: np.ndarray | None = None) -> None:
        rival = grids["ARMA misses"] if arma is None else arma
        found.append(
            Reading(
                step, choice, "hybrid", points_gained(grids["ARMA-RBF misses"], rival, sampled), run
            )
        )

    for (step, choice), change in PIPELINE_READINGS.items():
        add(
            step,
            choice,
            FAIR,
            over_folds(replace(pipeline, **change), some.values, folds, TRAINING_DAYS),
        )
    against_raw = over_folds(replace(printed, against_denoised=False), some.values, fortnights, 0)
    add("target", "raw counts, not denoised ones", AS_PRINTED, against_raw)
    # The paper may have denoised for the hybrid alone, and scored each model on its own series.
    raw = over_folds(replace(printed, wavelet=""), some.values, fortnights, 0)
    grids = over_folds(printed, some.values, fortnights, 0)
    add(
        "rival's inputs",
        "ARMA gets raw counts, and is scored on them",
        AS_PRINTED,
        grids,
        raw["ARMA misses"],
    )
    return found
