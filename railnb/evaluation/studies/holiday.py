"""The holiday paper: percentage errors on every holiday that the data holds two years running."""

from contextlib import suppress
from itertools import product

import numpy as np
import pandas as pd

from railnb import arima
from railnb.data.counts import Counts
from railnb.errors import Unsupported
from railnb.evaluation.claims import AS_PRINTED, FAIR, Reading, Study
from railnb.evaluation.comparison import compare
from railnb.evaluation.metrics import percentage_error
from railnb.evaluation.significance import (
    Effect,
    across_stations,
    by_day,
    effect,
    rate_saved,
    saving,
)
from railnb.evaluation.studies.rolling import Grids, daily_profile
from railnb.gaps import carry_forward, mask_like, mean_of
from railnb.models.base import require
from railnb.models.holiday import scaling
from railnb.models.holiday.correction import ARCH_LEVEL, MIN_ARIMA_POINTS, arch_p_value
from railnb.models.holiday.pairs import Pair, holiday_pairs

PRINTED_POINTS = 138
SCORED_HOURS = (6, 22)  # a percentage of a near-empty slot says nothing


def baselines(counts: Counts, pairs: list[Pair], by_slot: bool = True) -> np.ndarray:
    y, grid = counts.values, np.full(counts.values.shape, np.nan)
    for pair in pairs:
        coefficient = scaling.coefficients(y[:, pair.old], y[:, pair.old_week], by_slot)
        grid[:, pair.new] = scaling.baseline(coefficient, y[:, pair.new_week])
    return grid


def corrections(counts: Counts, pairs: list[Pair], base: np.ndarray, order: arima.Order) -> Grids:
    """Each morning after the first, fit the holiday's errors so far. GARCH would not move these."""
    grids = {name: np.full(base.shape, np.nan) for name in ("one slot", "whole day")}
    errors, s = counts.values - base, counts.per_day
    for pair in pairs:
        for row, (known, day) in product(range(len(base)), list(enumerate(pair.new))[1:]):
            train = errors[row, pair.new[:known]].ravel()
            with suppress(Unsupported):
                require(np.isfinite(train).sum() >= MIN_ARIMA_POINTS, "too few slots")
                fitted = arima.fit(train, order).append(errors[row, day])
                ahead = fitted.forecast_from(len(train) + np.arange(s), s)[0]
                grids["one slot"][row, day], grids["whole day"][row, day] = ahead[:, 0], ahead[0]
    return {name: np.maximum(base + grid, 0) for name, grid in grids.items()}


def arch_share(errors: np.ndarray, runs: list[np.ndarray], order: arima.Order) -> Effect | None:
    """The share of stations with an ARCH effect, less 50 points.

    The test has little power on fewer points than the paper's 138, so it cannot refute it there.
    """
    tests, points = np.full((2, len(errors), len(runs)), np.nan), []
    for row, (number, days) in product(range(len(errors)), list(enumerate(runs))):
        with suppress(Unsupported):
            y = errors[row, days].ravel()
            require(np.isfinite(y).sum() >= MIN_ARIMA_POINTS, "too few slots")
            tests[:, row, number] = arch_p_value(arima.fit(y, order).residuals) < ARCH_LEVEL, 1
            points.append(np.isfinite(y).sum())
    share = across_stations(tests, lambda n: 100 * n[0] / n[1] - 50)
    if share and not share.low > 0 and np.median(points) < PRINTED_POINTS:
        return share.untestable(f"{np.median(points):.0f} points a station, not {PRINTED_POINTS}")
    return share


def shape_error(actual: np.ndarray, shape: np.ndarray) -> np.ndarray:
    """The error of spreading each day's true total over its slots in this shape."""
    shape = mask_like(shape, actual)
    totals = [np.nansum(each, axis=2, keepdims=True) for each in (mask_like(actual, shape), shape)]
    return np.asarray(np.abs(actual - totals[0] * shape / np.maximum(totals[1], 1e-9)))


def busy_against_quiet(error: np.ndarray, weight: np.ndarray, size: np.ndarray) -> Effect | None:
    """The per cent by which the busier half's error per weight is below the quieter half's."""
    quiet = size < np.median(
        size[np.isfinite(error).any(axis=(1, 2))] if np.isfinite(error).any() else size
    )
    sums = by_day(error, weight)
    halves = np.concatenate([sums * ~quiet[:, None], sums * quiet[:, None]])
    return effect(halves, rate_saved, relative=True)


def study(counts: Counts, order: arima.Order = (1, 1, 1)) -> Study:
    pairs, y = holiday_pairs(counts), counts.values
    base = baselines(counts, pairs)
    corrected = corrections(counts, pairs, base, order)
    by_daylight = (counts.minutes >= 60 * SCORED_HOURS[0]) & (counts.minutes < 60 * SCORED_HOURS[1])
    scored = np.where(by_daylight | ~by_daylight.any(), y, np.nan)
    third = np.isin(
        np.arange(len(counts.days)), [pair.new[2] for pair in pairs if len(pair.new) > 2]
    )
    on_third_days = np.where(third[:, None], scored, np.nan)
    last_year, week_before = np.full((2, *y.shape), np.nan)
    for pair in pairs:
        last_year[:, pair.new], week_before[:, pair.new] = (
            y[:, pair.old],
            mean_of(y[:, pair.new_week], 1)[:, None],
        )
    days = np.unique(np.concatenate([pair.new for pair in pairs]))
    made = {
        "corrected": corrected["one slot"],
        "baseline": base,
        "last value": np.roll(carry_forward(counts.flat), 1, axis=1).reshape(y.shape),
        "profile": daily_profile(counts, days),
    }

    def gain(forecast: np.ndarray, rival: np.ndarray, actual: np.ndarray = scored) -> Effect | None:
        return saving(percentage_error(actual, forecast), percentage_error(actual, rival))

    result = Study(f"{len(counts.series)} series, on {len(days)} days of {len(pairs)} holiday(s)")
    result.effects = {
        ("correction", AS_PRINTED): gain(made["corrected"], base, on_third_days),
        ("correction", FAIR): gain(made["corrected"], base),
        ("repeats", AS_PRINTED): saving(
            shape_error(y, last_year), shape_error(y, np.ones(y.shape))
        ),
        ("repeats", FAIR): saving(shape_error(y, last_year), shape_error(y, week_before)),
        ("arch", AS_PRINTED): arch_share(
            y - base, [p.new[:2] for p in pairs if len(p.new) > 2], order
        ),
        ("arch", FAIR): arch_share(y - base, [p.new for p in pairs if len(p.new) > 1], order),
        ("busy", AS_PRINTED): busy_against_quiet(
            percentage_error(on_third_days, base),
            np.ones(y.shape),
            np.nansum(on_third_days, axis=(1, 2)),
        ),
        ("busy", FAIR): busy_against_quiet(
            np.abs(scored - base), scored, np.nansum(week_before, axis=(1, 2))
        ),
        ("last-value", FAIR): saving(np.abs(y - made["corrected"]), np.abs(y - made["last value"])),
        ("baseline", FAIR): saving(np.abs(y - made["corrected"]), np.abs(y - made["profile"])),
    }
    tables = {AS_PRINTED: on_third_days, FAIR: scored}
    result.scores = pd.concat(
        {run: compare(a, made, "baseline") for run, a in tables.items()}, names=["run"]
    )

    def refitted(
        pairs: list[Pair], by_slot: bool = True, order: arima.Order = order
    ) -> Effect | None:
        other = baselines(counts, pairs, by_slot)
        return gain(corrections(counts, pairs, other, order)["one slot"], other)

    by_first_day = holiday_pairs(counts, on_named_day=False)
    changes = {
        ("horizon", "the whole day, from its start"): gain(corrected["whole day"], base),
        ("coefficient", "one a day, not one a slot"): refitted(pairs, by_slot=False),
        ("pairing", "first day with first day"): refitted(by_first_day),
        ("score", "MAPE over all hours"): gain(made["corrected"], base, y),
        ("score", "MAE over all hours"): saving(np.abs(y - made["corrected"]), np.abs(y - base)),
    }
    result.readings = [Reading(step, how, "correction", e) for (step, how), e in changes.items()]
    return result
