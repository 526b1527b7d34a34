"""Totals by day, for stations, groups and the network.

A total's forecast is the sum of its slots' forecasts. Its interval is not the sum of theirs, since
errors partly cancel: it comes from the same totals of the model's trials.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from railnb.data.city import City
from railnb.data.counts import NETWORK
from railnb.gaps import mask_like
from railnb.models import calibrated
from railnb.models.base import Band, Trials, targets
from railnb.models.conformal import Cells, renewed
from railnb.models.occasions import EVENT, ORDINARY, Occasions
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


def totals_of(
    city: City,
    origins: np.ndarray,
    mean: np.ndarray,
    trials: Trials | None,
    actual: np.ndarray | None,
) -> pd.DataFrame:
    """With `actual`, only the slots that have a count are added, and a column holds their sum."""
    counts, horizon = city.counts, mean.shape[2]
    every, made, usual = like_trials(city, origins, horizon, trials)
    tried, steps = len(every) - len(origins), targets(counts, every, horizon)
    mean = mean if actual is None else mask_like(mean, actual)
    counted = counts.flat[:, steps]
    # Forecasts and counts are added over the same slots.
    used = np.concatenate([mask_like(usual, counted)[:, :tried], mean], axis=1)
    made[:, tried:], usual[:, tried:] = mean, np.where(mean == 0, 0, usual[:, tried:])
    ahead = (every[:, None] % counts.per_day + np.arange(horizon)) // counts.per_day
    sums = [by_day(mask_like(each, used), ahead) for each in (made, usual, counted)]
    whole = by_day(np.isnan(counted) & np.isfinite(used), ahead) == 0
    day = np.minimum(
        every[:, None] // counts.per_day + np.arange(ahead.max() + 1), len(counts.days) - 1
    )
    occasions = Occasions.of(city)
    holidays = replace(occasions, events=occasions.events[:0]).at(every, day * counts.per_day)
    occasion, new = occasions.at(every, steps)
    with_events = (
        np.where(by_day(occasion == EVENT, ahead) > 0, EVENT, holidays[0]),
        by_day(new, ahead) > 0,
    )
    frames = []
    for level in LEVELS:
        names, matrix = members(city, level)
        if names.empty:
            continue
        total, usual_total, count = (summed(matrix, each) for each in sums)
        count[summed(matrix, ~whole & np.isfinite(sums[1])) > 0] = np.nan
        kind, is_new = with_events if level == "station" else holidays
        cells = Cells(
            total,
            usual_total,
            np.ones(1),
            count,
            step=(day + 1) * counts.per_day - 1,
            day=day,
            series=np.arange(len(names))[:, None, None],
            lead=np.ceil(np.log2(np.arange(day.shape[1]) + 1)).astype(int),
            hour=np.zeros(1, int),
            weekday=counts.like_weekday[day] % 7,
            occasion=kind,
            new=is_new,
            doubt=calibrated.DOUBT[[ORDINARY]],
        )
        band = Band(
            *(
                np.where(total[:, tried:] == 0, 0, part)
                for part in renewed(cells, every, tried, counts.per_day, calibrated.YEAR)
            )
        )
        column, lead, row = np.nonzero(np.isfinite(band.mean).transpose(1, 2, 0))
        frame = names.iloc[row].reset_index(drop=True)
        frame.insert(0, "level", level)
        frame.insert(0, "day", counts.days[day[tried + column, lead]])
        if actual is not None:
            frame.insert(0, "origin", counts.times[origins[column]])
            frame["actual"] = summed(matrix, by_day(mask_like(actual, mean), ahead[tried:]))[
                row, column, lead
            ]
        parts = (part[row, column, lead] for part in band)
        frames.append(frame.assign(**dict(zip(("forecast", "lower", "upper"), parts, strict=True))))
    return pd.concat(frames, ignore_index=True)
