"""Every count model through the same backtests, on the same cells."""

import time
from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from railnb.data.city import City
from railnb.data.counts import Counts
from railnb.errors import Unsupported
from railnb.evaluation.backtest import Backtest, backtest
from railnb.evaluation.significance import Effect, by_day, effect, percent_saved
from railnb.gaps import mask_like
from railnb.models import COUNT_MODELS
from railnb.models.base import Forecaster

ORDINARY, HOLIDAYS = "ordinary days", "holidays"


@dataclass
class Ranking:
    """`sums` has, by (days, horizon, model): [error, covered, cells] for each series and day."""

    city: City
    series: Counts  # those that are scored
    models: dict[str, Forecaster]
    horizon: int
    sums: dict[tuple[str, int], dict[str, np.ndarray]] = field(default_factory=dict)
    seconds: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    notes: dict[tuple[str, str, str, str], None] = field(default_factory=dict)

    def add(self, period: str, fold: np.ndarray) -> None:
        """Fit every model before these days, and score it on them."""
        runs = self._run(period, self.series.days[fold])
        if "profile" not in runs:
            return
        scopes = {name: self._scope(name, runs) for name in runs}
        for scope in dict.fromkeys(["", *scopes.values()]):
            title = (scope if period == ORDINARY else f"{scope}, {period}") if scope else period
            for h in sorted({1, self.horizon}):
                self._score(
                    title, h, fold, {n: run for n, run in runs.items() if scopes[n] in ("", scope)}
                )

    def saved(self, model: str, rival: str, title: str = ORDINARY, h: int = 1) -> Effect | None:
        """The per cent of the rival's MAE that a model saves."""
        sums = self.sums.get((title, h), {})
        if model not in sums or rival not in sums:
            return None
        errors = np.array([sums[model][0], sums[rival][0]])
        sampled = len(self.series.series) < len(self.city.counts.series)
        return effect(mask_like(errors, errors.sum(axis=0)), percent_saved, sampled, relative=True)

    def table(self) -> pd.DataFrame:
        rows = []
        for (title, h), sums in self.sums.items():
            for name, parts in sums.items():
                (error, covered, cells), saved = (
                    np.nansum(parts, axis=(1, 2)),
                    self.saved(name, "profile", title, h),
                )
                ends = (saved.estimate, saved.low, saved.high) if saved else (np.nan,) * 3
                rows.append(
                    {
                        "days": title,
                        "minutes": h * self.series.slot,
                        "horizon": h,
                        "model": name,
                        "MAE": error / cells,
                    }
                    | dict(
                        zip(("relative_MAE", "high", "low"), 1 - np.array(ends) / 100, strict=True)
                    )
                    | {
                        "coverage": 100 * covered / cells,
                        "cells": int(cells),
                        "seconds": np.mean(self.seconds[name]),
                    }
                )
        return pd.DataFrame(rows)

    def _run(self, period: str, days: pd.DatetimeIndex) -> dict[str, Backtest]:
        runs = {}
        for name, model in self.models.items():
            city, started = (
                self.city if model.pools_series else self.city.with_counts(self.series),
                time.perf_counter(),
            )
            try:
                run = backtest(city, model, days[0], test_to=days[-1], horizon=self.horizon)
            except Unsupported as reason:
                self.notes[period, name, "", str(reason).partition(": ")[2] or str(reason)] = None
                continue
            if not run.actual.days.isin(days).any():  # it forecast only holidays in between
                continue
            runs[name] = run
            weeks = len(run.actual.series) * len(run.actual.days) / 7
            self.seconds[name].append((time.perf_counter() - started) / weeks)
            self.notes |= {
                (period, name, f"{n.station} ({n.direction})", n.note): None
                for n in run.notes.itertuples()
            }
        return runs

    def _scope(self, name: str, runs: dict[str, Backtest]) -> str:
        """Words for the cells that a model forecasts, or "" if it forecasts all that ours do."""
        ours = [run for n, run in runs.items() if n in COUNT_MODELS and not self.models[n].scope]
        model, skipped_anyway = self.models[name], {day for run in ours for day in run.skipped}
        fewer = model.entries_only or set(runs[name].skipped) - skipped_anyway
        return model.scope or (f"cells of {name}" if fewer else "")

    def _score(self, title: str, h: int, fold: np.ndarray, runs: dict[str, Backtest]) -> None:
        bands = {
            name: run.band(self.series.days[fold], h, self.series.labels)
            for name, run in runs.items()
        }
        y = mask_like(self.series.values[:, fold], *(band.mean for band in bands.values()))
        if not np.isfinite(y).any():
            return
        for name, (mean, lower, upper) in bands.items():
            sums = self.sums.setdefault((title, h), {})
            if name not in sums:
                sums[name] = np.full((3, *self.series.values.shape[:2]), np.nan)
            sums[name][:, :, fold] = by_day(
                np.abs(y - mean), (lower <= y) & (y <= upper), np.ones(y.shape)
            )
