"""Totals by day, for stations, groups and the network.

A total's forecast is the sum of its slots' forecasts. Its interval is not the sum of theirs, since
errors partly cancel: it comes from the same totals of the model's trials.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from railnb.data.city import City
from railnb.data.counts import NETWORK, Counts
from railnb.gaps import mask_like
from railnb.models import calibrated
from railnb.models.base import Band, Trials, targets
from railnb.models.conformal import Cells, renewed
from railnb.models.occasions import EVENT, HOLIDAY, ORDINARY, Occasions
from railnb.models.profile import profile

LEVELS = ("network", "group", "station")


def members(city: City, level: str) -> tuple[pd.DataFrame, csr_array]:
    """The totals of a level, and which series each adds up. Entries and exits are kept apart."""
    series = city.counts.series
    stations = list(series.station.unique())
    places = {
        "network": {NETWORK: stations},
        "group": {name: own for name, own in city.known.groups.items() if {*own} <= {*stations}},
        "station": {name: [name] for name in stations},
    }[level]
    pairs = [(name, station) for name, own in places.items() for station in own]
    linked = pd.DataFrame(pairs, columns=["name", "station"], dtype=object).merge(
        series.astype(object).reset_index(names="row")
    )
    total = linked.groupby(["name", "direction"], sort=False).ngroup().to_numpy()
    names = linked[["name", "direction"]].drop_duplicates().reset_index(drop=True)
    return names, csr_array((np.ones(len(total)), (total, linked.row)), (len(names), len(series)))


def days_ahead(counts: Counts, origins: np.ndarray, horizon: int) -> np.ndarray:
    """[origin, horizon]: 0 on the origin's own service day, 1 on the next, and so on."""
    return np.asarray((origins[:, None] % counts.per_day + np.arange(horizon)) // counts.per_day)


def by_day(values: np.ndarray, ahead: np.ndarray) -> np.ndarray:
    """[series, origin, horizon] summed by the days `ahead` [origin, horizon]; NaN for none."""
    leads, values = ahead.max() + 1, values.astype(float, copy=False)
    place = (np.arange(len(ahead))[:, None] * leads + ahead).ravel()
    starts = np.flatnonzero(np.diff(place, prepend=-1))
    flat, sums = values.reshape(len(values), -1), np.full((len(values), len(ahead) * leads), np.nan)
    any_ = np.logical_or.reduceat(np.isfinite(flat), starts, axis=1)
    sums[:, place[starts]] = np.where(any_, np.add.reduceat(np.nan_to_num(flat), starts, 1), np.nan)
    return sums.reshape(len(values), len(ahead), leads)


def summed(matrix: csr_array, values: np.ndarray) -> np.ndarray:
    flat = values.reshape(len(values), -1)
    total = np.where(matrix @ np.isfinite(flat) > 0, matrix @ np.nan_to_num(flat), np.nan)
    return total.reshape(-1, *values.shape[1:])


def like_trials(city: City, origins: np.ndarray, horizon: int, trials: Trials | None) -> Trials:
    """The trials from the asked times of day. A model that made none gets the profile's errors."""
    counts = city.counts
    if trials is None:
        earlier = calibrated.trial_origins(counts, origins[0], horizon, calibrated.TRIAL_CELLS)
        usual = profile(counts, every := np.r_[earlier, origins], horizon)
        trials = Trials(every, np.full(usual.shape, np.nan), usual)
    like = np.isin(trials.origins % counts.per_day, origins % counts.per_day)
    return Trials(trials.origins[like], trials.mean[:, like], trials.usual[:, like])


def daily_cells(
    counts: Counts, occasions: Occasions, trials: Trials, mean: np.ndarray, served: np.ndarray
) -> Cells:
    """Each series' totals [series, origin, lead day], of the trials and then of `mean`.

    A trial's forecasts and counts are added over the same slots.
    """
    (every, made, usual), horizon = trials, mean.shape[2]
    tried, steps = len(every) - mean.shape[1], targets(counts, every, horizon)
    counted, ahead = counts.flat[:, steps], days_ahead(counts, every, horizon)
    used = np.concatenate([mask_like(usual, counted)[:, :tried], mean], axis=1)
    made[:, tried:], usual[:, tried:] = mean, np.where(served, usual[:, tried:], 0)
    made, usual, count = (by_day(mask_like(each, used), ahead) for each in (made, usual, counted))
    count[by_day(np.isnan(counted) & np.isfinite(used), ahead) > 0] = np.nan
    lead = np.arange(ahead.max() + 1)
    day = np.minimum(every[:, None] // counts.per_day + lead, len(counts.days) - 1)
    occasion, new = occasions.at(every, steps)
    marks = [by_day(occasion == each, ahead) > 0 for each in (EVENT, HOLIDAY)]
    return Cells(
        made,
        usual,
        np.ones(1),
        count,
        step=(day + 1) * counts.per_day - 1,
        day=day,
        series=np.arange(len(made))[:, None, None],
        lead=np.ceil(np.log2(lead + 1)).astype(int),
        hour=counts.minutes[every[:, None] % counts.per_day] // 60,
        weekday=counts.like_weekday[day] % 7,
        occasion=np.select(marks, [EVENT, HOLIDAY], ORDINARY),
        new=by_day(new, ahead) > 0,
        whole_day=np.array(True),
        doubt=calibrated.DOUBT[[ORDINARY]],
    )


def added_up(occasions: Occasions, cells: Cells, matrix: csr_array, origins: np.ndarray) -> Cells:
    """The same for sums of series. One station's event is no occasion for a whole line."""
    count = summed(matrix, cells.actual)
    count[summed(matrix, np.isnan(cells.actual) & np.isfinite(cells.usual)) > 0] = np.nan
    holidays = replace(occasions, events=occasions.events[:0])
    occasion, new = holidays.at(origins, cells.day * occasions.per_day)
    return replace(
        cells,
        mean=summed(matrix, cells.mean),
        usual=summed(matrix, cells.usual),
        actual=count,
        series=np.arange(len(count))[:, None, None],
        occasion=occasion,
        new=new,
    )


def totals_of(
    city: City,
    origins: np.ndarray,
    slots: Band,
    trials: Trials | None,
    actual: np.ndarray | None,
) -> pd.DataFrame:
    """With `actual`, only the slots that have a count are added, and a column holds their sum."""
    counts, horizon, occasions = city.counts, slots.mean.shape[2], Occasions.of(city)
    trials = like_trials(city, origins, horizon, trials)
    ahead, tried = days_ahead(counts, origins, horizon), len(trials.origins) - len(origins)
    mean = slots.mean if actual is None else mask_like(slots.mean, actual)
    served = slots.upper > 0  # a mean of 0 may be only a poor forecast
    cells = daily_cells(counts, occasions, trials, mean, served)
    slots_served = by_day(served, ahead)

    def band_of(cells: Cells, slots_served: np.ndarray) -> np.ndarray:
        band = renewed(cells, trials.origins, tried, counts.per_day, calibrated.YEAR)
        return np.where(slots_served > 0, band, band.mean)

    own, frames = band_of(cells, slots_served), []
    # A sum is at least as unsure as the new kinds of event within it.
    doubts = np.where((cells.new & (cells.occasion == EVENT))[:, tried:], own[1:] - own[0], 0)
    for level in LEVELS:
        names, matrix = members(city, level)
        if level == "station":
            band = np.array([summed(matrix, part) for part in own])
        elif len(names):
            sums = added_up(occasions, cells, matrix, trials.origins)
            band = band_of(sums, summed(matrix, slots_served))
            band[1] = np.fmin(band[1], band[0] + summed(matrix, doubts[0]))
            band[2] = np.fmax(band[2], band[0] + summed(matrix, doubts[1]))
        else:
            continue
        column, lead, row = np.nonzero(np.isfinite(band[0]).transpose(1, 2, 0))
        frame = names.iloc[row].reset_index(drop=True)
        frame.insert(0, "level", level)
        frame.insert(0, "day", counts.days[cells.day[tried + column, lead]])
        if actual is not None:
            frame.insert(0, "origin", counts.times[origins[column]])
            counted = by_day(mask_like(actual, mean), ahead)
            frame["actual"] = summed(matrix, counted)[row, column, lead]
        frame[["forecast", "lower", "upper"]] = band[:, row, column, lead].T
        frames.append(frame)
    return pd.concat(frames, ignore_index=True)
