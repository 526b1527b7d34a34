"""What a backtest returns, and its scores."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from railnb.data.city import City
from railnb.data.counts import Counts
from railnb.data.events import event_slots
from railnb.errors import InputError, check_whole
from railnb.evaluation import metrics
from railnb.evaluation.run import Run
from railnb.gaps import mask_like
from railnb.models.base import Band

GROUPINGS = ("horizon", "lead day", "kind of day", "station")
KINDS = ("workday", "day off", "holiday", "event", "disrupted")


@dataclass(frozen=True)
class Backtest:
    """What `backtest` returns.

    Attributes
    ----------
    model : str
        The model's name.
    actual : Counts
        The days that were forecast.
    origins : DatetimeIndex
        The first slot of each forecast.
    values : array
        [mean / lower / upper, horizon, series, day, slot]; NaN where none was made. `band` gives
        the three parts by name.
    notes : DataFrame
        What stood in for the method, and what was left out of learning.
    skipped : dict
        The test days that the model refused, and why.

    Examples
    --------
    >>> result = railnb.backtest(railnb.load("beijing-sim"), "profile", "2019-03-14", horizon=2)
    >>> len(result.actual.days), result.skipped
    (4, {})
    """

    model: str
    city: City  # on the days that were forecast
    origins: pd.DatetimeIndex
    steps: np.ndarray  # [origin, horizon], among those of `actual`; -1 where none was made
    made: np.ndarray  # [mean / lower / upper, series, origin, horizon]
    scale: np.ndarray
    notes: pd.DataFrame
    skipped: dict[str, str]
    runs: list[Run]  # one for each fit, if the origins are apart

    @property
    def actual(self) -> Counts:
        return self.city.counts

    @cached_property
    def values(self) -> np.ndarray:
        horizons = range(1, self.steps.shape[1] + 1)
        return np.stack([self.band(self.actual.days, h) for h in horizons], axis=1)

    @cached_property
    def counted(self) -> np.ndarray:
        """[series, origin, horizon]: the count of each forecast."""
        return mask_like(self.actual.flat[:, self.steps], Band(*self.made).mean)

    def band(
        self, days: pd.DatetimeIndex, horizon: int = 1, labels: list[str] | None = None
    ) -> Band:
        """The forecasts of some days with their intervals, by name.

        Parameters
        ----------
        days : DatetimeIndex
        horizon : int
            How many slots ahead they were made.
        labels : list of str, optional
            The series, as in `Counts.labels`; by default all.

        Returns
        -------
        Band
            `mean`, `lower` and `upper`, each [series, day, slot]. NaN where none was made.

        Examples
        --------
        >>> result = railnb.backtest(railnb.load("beijing-sim"), "profile", "2019-03-14")
        >>> band = result.band(result.actual.days)
        >>> bool((band.lower <= band.mean).all())
        True
        """
        check_whole(horizon, "The horizon", 1, self.steps.shape[1])
        return self._laid_out(np.arange(self.steps.shape[1]) == horizon - 1, days, labels)

    def at_any_horizon(self, days: pd.DatetimeIndex) -> np.ndarray:
        """The forecasts [series, day, slot], if the origins lie so far apart that each has one."""
        return self._laid_out(np.array(True), days, None).mean

    def _laid_out(
        self, horizons: np.ndarray, days: pd.DatetimeIndex, labels: list[str] | None
    ) -> Band:
        series, tested, slots = self.actual.values.shape
        grid = np.full((3, series + 1, (tested + 1) * slots), np.nan)  # -1 is one not tested
        made = horizons & (self.steps >= 0)
        grid[:, :series, self.steps[made]] = self.made[:, :, made]
        rows = pd.Index(self.actual.labels).get_indexer(labels or self.actual.labels)
        by_day = grid.reshape(3, series + 1, tested + 1, slots)
        return Band(*by_day[:, rows[:, None], self.actual.days.get_indexer(days)])

    def on(
        self,
        days: pd.DatetimeIndex,
        horizon: int = 1,
        part: int = 0,
        labels: list[str] | None = None,
    ) -> np.ndarray:
        """One part of `band`: by default, the forecasts themselves.

        Parameters
        ----------
        days, horizon, labels
            As for `band`.
        part : int
            0 for the mean, 1 for the lower end and 2 for the upper.

        Returns
        -------
        array
            [series, day, slot]

        Examples
        --------
        >>> result = railnb.backtest(railnb.load("beijing-sim"), "profile", "2019-03-14")
        >>> result.on(result.actual.days[:2]).shape
        (6, 2, 192)
        """
        return self.band(days, horizon, labels)[part]

    def scores(self, by: str = "horizon") -> pd.DataFrame:
        """Score the forecasts.

        Parameters
        ----------
        by : {"horizon", "lead day", "kind of day", "station"}
            Lead day 1 is the 24 hours from the origin. The kinds are workday, day off, holiday,
            disrupted, and event: the hours around one, at its station.

        Returns
        -------
        DataFrame
            A row for each: MAE, RMSE, MAPE, WMAPE, R2, the share within 10%, MASE, and the
            coverage and score of the 90% interval.

        Examples
        --------
        >>> result = railnb.backtest(railnb.load("beijing-sim"), "profile", "2019-03-14", horizon=2)
        >>> result.scores().cells.tolist()
        [4608, 4602]
        """
        names, group = self._groups(by)
        group = np.broadcast_to(group, self.counted.shape).ravel()
        order = np.argsort(group, kind="stable")
        parts = np.split(order, np.cumsum(np.bincount(group, minlength=len(names)))[:-1])
        y, size, (f, lower, upper) = self.counted.ravel(), self.steps.size, self.made.reshape(3, -1)
        rows = [metrics.score(y[p], f[p], lower[p], upper[p], self.scale[p // size]) for p in parts]
        table = pd.DataFrame(rows, index=names.rename(by))
        return table if by == "horizon" else table[table.cells > 0]

    def _groups(self, by: str) -> tuple[pd.Index, np.ndarray]:
        """The groups' names, and each forecast's position among them."""
        counts, horizon = self.actual, self.steps.shape[1]
        if by == "horizon":
            return pd.RangeIndex(1, horizon + 1), np.arange(horizon, dtype=np.uint16)
        if by == "lead day":
            ahead = counts.times.to_numpy()[self.steps] - self.origins.to_numpy()[:, None]
            days = np.where(self.steps >= 0, ahead // np.timedelta64(1, "D"), 0)
            return pd.RangeIndex(1, days.max() + 2), days.astype(np.uint16)
        if by == "station":
            codes, names = pd.factorize(counts.series.station)
            return pd.Index(names), codes.astype(np.uint16)[:, None, None]
        if by == "kind of day":
            calendar, days = counts.calendar, counts.days
            kinds = [calendar.disrupted(days), calendar.named(days), ~counts.workday]
            day = np.select(kinds, [KINDS.index(k) for k in ("disrupted", "holiday", "day off")])
            kind = np.where(event_slots(self.city), KINDS.index("event"), day[:, None])
            return pd.Index(KINDS), kind.astype(np.uint8).reshape(counts.flat.shape)[:, self.steps]
        raise InputError(f"Scores are by {', '.join(GROUPINGS)}; not by {by!r}.")

    def to_frame(self) -> pd.DataFrame:
        """Every forecast beside its count.

        Returns
        -------
        DataFrame
            `time, station, direction, horizon, actual, forecast, lower, upper`, and with `every`
            also `origin`.

        Examples
        --------
        >>> result = railnb.backtest(railnb.load("beijing-sim"), "profile", "2019-03-14", horizon=2)
        >>> result.to_frame().shape
        (9210, 8)
        """
        row, h, column = np.nonzero(np.isfinite(self.counted).swapaxes(1, 2))
        order = np.argsort(self.steps[column, h], kind="stable")
        row, h, column = row[order], h[order], column[order]
        frame = self.actual.cells((self.steps[column, h], row)).rename(columns={"count": "actual"})
        frame.insert(3, "horizon", h + 1)
        mean, lower, upper = self.made[:, row, column, h]
        frame = frame.assign(forecast=mean, lower=lower, upper=upper)
        return frame.assign(origin=self.origins[column]) if self.runs else frame

    def totals(self) -> pd.DataFrame:
        """Each forecast's totals by day, over the slots that have a count. It needs `every`.

        Returns
        -------
        DataFrame
            `origin, day, level, name, direction, actual, forecast, lower, upper`. The levels are
            network, group and station.

        Examples
        --------
        >>> city = railnb.load("beijing-sim")
        >>> result = railnb.backtest(city, "profile", "2019-03-14", horizon="2d", every="2d")
        >>> len(result.totals().query("level == 'network'"))  # four days, in and out
        8
        """
        if not self.runs:
            raise InputError("Totals need origins that lie apart. Give `every`, such as 7d.")
        counts = np.split(self.counted, np.cumsum([len(r.origins) for r in self.runs])[:-1], axis=1)
        parts = [run.totals(actual) for run, actual in zip(self.runs, counts, strict=True)]
        return pd.concat(parts, ignore_index=True)
