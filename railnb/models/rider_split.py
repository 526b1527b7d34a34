"""Fang, Lin, Chen and Pan: forecast regular and irregular riders apart, and add the two."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from railnb import arima
from railnb.data.calendar import days_between
from railnb.data.city import City
from railnb.data.counts import NETWORK, Counts
from railnb.models.base import Forecast, Forecaster, Z, mean_of, needs_days, normal_interval
from railnb.models.per_series import per_series
from railnb.models.sarima import Sarima

MIN_DAYS = 3

REGULAR_TAPS = """
WITH taps AS (                      -- each workday tap, with its service day and week
    SELECT card, time, origin, day, date_trunc('week', day) AS week
    FROM (SELECT *, (time - to_minutes($day_start))::DATE AS day FROM trips)
    WHERE day IN (SELECT unnest($workdays))
), regulars AS (                    -- the cards seen on enough workdays of a week
    SELECT card, week FROM taps
    GROUP BY card, week HAVING count(DISTINCT day) >= $threshold
), labels AS (                      -- a week's own labels (0), or last week's (1)
    SELECT week, lag(week, $weeks_back) OVER (ORDER BY week) AS labelled_in
    FROM (SELECT DISTINCT date_trunc('week', unnest($workdays)) AS week)
)
SELECT origin, day, date_diff('second', day, time) // 60 AS minute, count(*) AS taps
FROM taps JOIN labels USING (week)
SEMI JOIN regulars ON regulars.card = taps.card AND regulars.week = labelled_in
GROUP BY ALL
"""


def week_of(counts: Counts) -> np.ndarray:
    """Each day's week, numbered from 0 at the first week with a workday."""
    monday = counts.days - pd.to_timedelta(counts.days.day_of_week, "D")
    return np.searchsorted(monday[counts.workday].unique(), monday)


def paper_weeks(counts: Counts, test_from: str = "") -> tuple[np.ndarray, np.ndarray]:
    """The workdays of three weeks to train on and of the next to test on, by default the last."""
    week, works = week_of(counts), counts.workday
    sizes = np.bincount(week[works], minlength=1)
    last = int(np.flatnonzero(sizes >= min(4, sizes.max()))[-1])
    last = week[days_between(counts.days, test_from, None)[0]] if test_from else last
    return np.flatnonzero(works & (week >= last - 3) & (week < last)), np.flatnonzero(
        works & (week == last)
    )


def regular_counts(city: City, threshold: int, weeks_back: int = 1) -> np.ndarray:
    """Entries [series, day, slot] by cards that tapped on `threshold` workdays of a week.

    With `weeks_back` 0 a week is labelled by itself, which needs the whole week: a look-ahead.
    """
    counts = city.counts
    taps = city.trips.query(
        REGULAR_TAPS,
        day_start=counts.start,
        workdays=list(counts.days[counts.workday].date),
        threshold=threshold,
        weeks_back=weeks_back,
    )
    stations = pd.Index(counts.series.station)
    row = stations.get_indexer(taps.origin) if NETWORK not in stations else np.zeros(len(taps), int)
    slot = (taps.minute.to_numpy(int) - counts.start) // counts.slot
    inside = (row >= 0) & (slot < counts.per_day)
    place = row[inside], counts.days.get_indexer(taps.day)[inside], slot[inside]
    regular = np.zeros(counts.values.shape)
    np.add.at(regular, place, taps.taps.to_numpy()[inside])
    return np.minimum(regular, counts.values)


def random_counts(total: np.ndarray, share: float, seed: int) -> np.ndarray:
    """The placebo: each tap is "regular" by a coin toss that comes up with this chance."""
    drawn = np.random.default_rng(seed).binomial(np.nan_to_num(total).astype(int), share)
    return np.asarray(drawn + 0 * total)


def spread(y: np.ndarray) -> float:
    """The standard deviation across days of each slot's count [day, slot], averaged over slots."""
    days = np.isfinite(y).sum(axis=0)
    variance = mean_of((y - mean_of(y, 0)) ** 2, 0) * days / np.maximum(days - 1, 1)
    return float(mean_of(np.sqrt(variance), 0))


def choose_threshold(table: pd.DataFrame, min_share: float) -> int:
    """Reconstructed: the lowest mean spread among splits that leave each part `min_share`."""
    smaller = np.minimum(table.share, 1 - table.share)
    fair = table[smaller >= min(min_share, smaller.max())]
    return int(fair.mean_spread.idxmin())


@dataclass(frozen=True)
class RiderSplit(Forecaster):
    """f = SARIMA(regular) + SARIMA(total - regular), with cards labelled by the week before."""

    name = "rider-split"
    entries_only = True
    threshold: int = 4
    regular: tuple[arima.Order, arima.Order] = ((1, 1, 1), (2, 1, 2))
    irregular: tuple[arima.Order, arima.Order] = ((2, 1, 2), (2, 1, 3))

    def refusals(self, city: City, first_day: int) -> list[str]:
        counts = city.counts
        if not city.counted_from_cards:
            return ["it needs counts made from card records"] * len(counts.days)
        have = int((counts.workday & (week_of(counts) > 0))[:first_day].sum())
        history = needs_days(MIN_DAYS, have, "workday")
        history += " after the first week, which only labels the cards" if history else ""
        return [history if works else "it forecasts workdays only" for works in counts.workday]

    def predict(self, city: City, origins: np.ndarray, horizon: int) -> Forecast:
        counts, week = city.counts, week_of(city.counts)
        regular = regular_counts(city, self.threshold)
        parts = np.stack([regular, counts.values - regular], axis=2)
        labelled = np.flatnonzero(counts.workday & (week > 0))
        return per_series(self.one_series, city, origins, horizon, [labelled], parts)

    def one_series(
        self, parts: np.ndarray, origins: np.ndarray, horizon: int
    ) -> tuple[np.ndarray, str]:
        """`parts` is [day, regular / irregular, slot]. The two errors are taken as independent."""
        results = [
            Sarima(*orders).one_series(parts[:, i], origins, horizon)
            for i, orders in enumerate((self.regular, self.irregular))
        ]
        mean = results[0][0][0] + results[1][0][0]
        variance = np.sum([((values[2] - values[0]) / Z) ** 2 for values, _ in results], axis=0)
        return normal_interval(mean, variance), results[0][1] or results[1][1]
