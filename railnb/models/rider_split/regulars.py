"""Which cards are regular, and how many of the taps are theirs."""

import numpy as np
import pandas as pd

from railnb.data.calendar import days_between
from railnb.data.city import City
from railnb.data.counts import NETWORK, Counts
from railnb.gaps import mask_like, mean_of

FULL_WEEK = 4  # the workdays that a week needs to label its riders, or to be tested
REGULAR_TAPS = """
WITH taps AS (                      -- each workday tap, with its service day and week
    SELECT card, time, origin, day,
        date_trunc('week', day - to_days($week_start)) AS week
    FROM (SELECT *, (time - to_minutes($day_start))::DATE AS day FROM trips)
    WHERE day IN (SELECT unnest($workdays))
), regulars AS (                    -- the cards seen on enough workdays of a week
    SELECT card, week FROM taps
    GROUP BY card, week HAVING count(DISTINCT day) >= $threshold
), weeks AS (
    SELECT date_trunc('week', day - to_days($week_start)) AS week, count(*) AS workdays
    FROM (SELECT unnest($workdays) AS day) GROUP BY 1
), labels AS (                      -- a week's own labels (0), or last week's (1)
    SELECT now.week, max(past.week) AS labelled_in
    FROM weeks now JOIN weeks past ON past.week <= now.week - to_weeks($weeks_back)
    WHERE past.workdays >= $threshold   -- in a short week nobody can qualify
    GROUP BY 1
)
SELECT origin, day, date_diff('second', day, time) // 60 AS minute, count(*) AS taps
FROM taps JOIN labels USING (week)
SEMI JOIN regulars ON regulars.card = taps.card AND regulars.week = labelled_in
GROUP BY ALL
"""


def week_of(counts: Counts) -> np.ndarray:
    """Each day's week, numbered from 0 at the first week with a workday."""
    into_week = (counts.days.day_of_week - counts.calendar.week_start) % 7
    first = counts.days - pd.to_timedelta(into_week, "D")
    return np.searchsorted(first[counts.workday].unique(), first)


def paper_weeks(counts: Counts, test_from: str = "") -> tuple[np.ndarray, np.ndarray]:
    """The workdays of three weeks to train on and of the next to test on, by default the last."""
    week, works = week_of(counts), counts.workday
    sizes = np.bincount(week[works], minlength=1)
    last = int(np.flatnonzero(sizes >= min(FULL_WEEK, int(sizes.max())))[-1])
    last = week[days_between(counts.days, test_from, None)[0]] if test_from else last
    return np.flatnonzero(works & (week >= last - 3) & (week < last)), np.flatnonzero(
        works & (week == last)
    )


def labelled_training_days(counts: Counts) -> int:
    """How many of the paper's training days come after a week that can label their cards."""
    train, week = paper_weeks(counts)[0], week_of(counts)
    full = np.flatnonzero(np.bincount(week, counts.workday) >= FULL_WEEK)
    return int((week[train] > full[0]).sum()) if len(full) else 0


def regular_counts(city: City, threshold: int, weeks_back: int = 1) -> np.ndarray:
    """Entries [series, day, slot] by cards that tapped on `threshold` workdays of a week.

    With `weeks_back` 0 a week is labelled by itself, which needs the whole week: a look-ahead.
    """
    counts = city.counts
    taps = city.trips.query(
        REGULAR_TAPS,
        day_start=counts.start,
        workdays=list(counts.days[counts.workday].date),
        week_start=counts.calendar.week_start,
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
    return mask_like(drawn, total)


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
