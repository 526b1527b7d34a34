"""What the papers' models share: one fit per series, on a chain of similar days."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from railnb.data.city import City
from railnb.errors import Unsupported
from railnb.models.base import Band, Forecast, Notes, targets
from railnb.models.baselines import Profile
from railnb.parallel import each

# (one series [day, slot], origins, horizon, ...) -> (a band [origin, horizon], a note)
SeriesModel = Callable[..., tuple[Band, str]]


def per_series(
    model: SeriesModel,
    city: City,
    origins: np.ndarray,
    horizon: int,
    chains: Iterable[np.ndarray],
    data: np.ndarray | None = None,
) -> Forecast:
    """Run `model` on each series of `data` (the counts by default), chain by chain.

    A chain lists the days that are joined end to end, such as all workdays. A series that the
    model cannot fit, or slots that it leaves NaN, get `profile` and a note that says so.
    """
    counts = city.counts
    data = counts.values if data is None else data
    steps = targets(counts, origins, horizon)
    values = np.full((3, len(data), *steps.shape), np.nan)
    notes: Notes = []
    covered = np.zeros(steps.shape, bool)
    for days in chains:
        chain = counts.steps(days)
        inside = np.isin(steps, chain)
        if not inside.any():
            continue
        origin = np.nonzero(inside)[0]
        own_origin = np.searchsorted(chain, origins[origin])
        ahead = np.searchsorted(chain, steps[inside]) - own_origin
        own_origins, column = np.unique(own_origin, return_inverse=True)
        tasks = ((model, series[days], own_origins, ahead.max() + 1) for series in data)
        for row, (band, note) in enumerate(each(_attempt, tasks)):
            values[:, row, inside] = np.array(band)[:, column, ahead]
            notes += [(row, note)] * bool(note)
        covered |= inside
    failed = ~np.isfinite(values).all(axis=0) & covered
    if failed.any():
        values = np.where(failed, Profile().predict(city, origins, horizon).values, values)
        notes += [(row, "used profile instead") for row in np.flatnonzero(failed.any(axis=(1, 2)))]
    return Forecast(Band(*values).possible(), notes)


def _attempt(model: SeriesModel, y: Any, origins: np.ndarray, horizon: int) -> tuple[Band, str]:
    try:
        return model(y, origins, horizon)
    except Unsupported as reason:
        return Band(*np.full((3, len(origins), horizon), np.nan)), str(reason).rstrip(".")


def by_day_type(city: City) -> list[np.ndarray]:
    return [np.flatnonzero(city.counts.workday), np.flatnonzero(~city.counts.workday)]
