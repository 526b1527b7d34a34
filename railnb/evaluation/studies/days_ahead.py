"""Our own claims about a week ahead, and about holidays beside the holiday paper's baseline."""

import numpy as np
import pandas as pd

from railnb.data.city import City
from railnb.data.learnable import History
from railnb.evaluation.backtest import backtest
from railnb.evaluation.claims import FAIR, Study
from railnb.evaluation.metrics import score
from railnb.evaluation.protocol import Protocol
from railnb.evaluation.result import Backtest
from railnb.evaluation.significance import saving
from railnb.gaps import mask_like
from railnb.models.holiday.pairs import holiday_pairs
from railnb.models.holiday.scaling import baseline, coefficients
from railnb.models.pooled.days_ahead import DaysAhead

MODELS = ("pooled", "profile", "last-week")
WEEKS, REFIT = 52, "182d"


def weekly_backtests(city: City, test_from: str = "") -> dict[str, Backtest]:
    """Seven days from the start of each week: of the last 52, and none among the early days."""
    counts = city.counts
    early = counts.days[Protocol.of(counts).early]
    first = max(early, counts.days[-1] - pd.Timedelta(weeks=WEEKS))
    first += pd.Timedelta(days=(counts.calendar.week_start - first.day_of_week) % 7)
    return {
        name: backtest(city, name, test_from or first, horizon="7d", every="7d", refit=REFIT)
        for name in MODELS
    }


def on_holidays(city: City) -> dict[str, np.ndarray]:
    """Each repeated holiday [series, day, slot], as forecast on its first morning."""
    counts = city.counts
    ahead = DaysAhead(city.with_counts(History(city).learnable(len(counts.days))))
    made = {name: np.full(counts.values.shape, np.nan) for name in ("pooled", "the paper's")}
    for pair in holiday_pairs(counts):
        ours = ahead.forecast(
            pair.new[:1] * counts.per_day, (np.ptp(pair.new) + 1) * counts.per_day
        )
        by_slot = ours[0].reshape(len(counts.series), -1, counts.per_day)
        made["pooled"][:, pair.new] = by_slot[:, pair.new - pair.new[0]]
        old, old_week, new_week = (
            counts.values[:, days] for days in (pair.old, pair.old_week, pair.new_week)
        )
        made["the paper's"][:, pair.new] = baseline(coefficients(old, old_week), new_week)
    return made


def scores(runs: dict[str, Backtest]) -> pd.DataFrame:
    """WMAPE and coverage for all slots, for each kind of day, and for stations' daily totals."""
    rows = []
    for name, run in runs.items():
        totals = run.totals().query("level == 'station'")
        parts = {"all": score(run.counted, *run.made)}
        parts |= run.scores("kind of day").to_dict("index")
        columns = (totals[each].to_numpy() for each in ("actual", "forecast", "lower", "upper"))
        parts["daily totals"] = score(*columns)
        rows += [
            (cells, name, found["WMAPE"], found["coverage"], found["cells"])
            for cells, found in parts.items()
        ]
    table = pd.DataFrame(rows, columns=["days", "model", "WMAPE", "coverage", "cells"])
    return table.iloc[np.argsort(pd.factorize(table.days)[0], kind="stable")]


def study(city: City, runs: dict[str, Backtest], holidays: dict[str, np.ndarray]) -> Study:
    counts, tested = city.counts, runs["pooled"].actual.days
    weeks = len(runs["pooled"].origins)
    result = Study(f"{weeks} weeks from {tested[0].date()} to {tested[-1].date()}")
    loss = {
        name: np.abs(counts.values - run.at_any_horizon(counts.days)) for name, run in runs.items()
    }
    result.effects["baseline", FAIR] = saving(loss["pooled"], loss["profile"])
    result.effects["last-week", FAIR] = saving(loss["pooled"], loss["last-week"])
    y = mask_like(counts.values, *holidays.values())
    ours, paper = (np.abs(y - each) for each in holidays.values())
    result.effects["holiday", FAIR] = saving(ours, paper)
    return result
