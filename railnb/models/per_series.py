"""What the papers' models share: one fit per series, on a chain of similar days."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from railnb.data.city import City
from railnb.errors import Unsupported
from railnb.models.base import Notes, targets
from railnb.models.calibrated import Means
from railnb.parallel import each

# (one series [day, slot], origins, horizon, first) -> (forecasts [origin, horizon], a note)
SeriesModel = Callable[[np.ndarray, np.ndarray, int, int], tuple[np.ndarray, str]]


def per_series(
    model: SeriesModel,
    city: City,
    origins: np.ndarray,
    horizon: int,
    first: int,
    chains: Iterable[np.ndarray],
    data: np.ndarray | None = None,
    parts: tuple[int, ...] = (),
) -> Means:
    """Run `model` on each series of `data` (the counts by default), chain by chain.

    A chain lists the days that are joined end to end, such as all workdays. A series that the
    model cannot fit is NaN, with a note. `parts` is the shape of any axes before its forecasts.
    """
    counts = city.counts
    data = counts.values if data is None else data
    steps = targets(counts, origins, horizon)
    values = np.full((*parts, len(data), *steps.shape), np.nan)
    notes: Notes = []
    for days in chains:
        chain = counts.steps(days)
        inside = np.isin(steps, chain)
        if not inside.any():
            continue
        origin = np.nonzero(inside)[0]
        own_origin = np.searchsorted(chain, origins[origin])
        ahead = np.searchsorted(chain, steps[inside]) - own_origin
        own_origins, column = np.unique(own_origin, return_inverse=True)
        asked = (own_origins, ahead.max() + 1, int(np.searchsorted(chain, first)))
        for row, (made, note) in enumerate(
            each(_attempt, ((model, y[days], *asked) for y in data))
        ):
            values[..., row, inside] = made[..., column, ahead]
            notes += [(row, note)] * bool(note and inside[origins >= first].any())
    return Means(values, notes)


def _attempt(
    model: SeriesModel, y: Any, origins: np.ndarray, horizon: int, first: int
) -> tuple[np.ndarray, str]:
    try:
        return model(y, origins, horizon, first)
    except Unsupported as reason:
        return np.full((len(origins), horizon), np.nan), str(reason).rstrip(".")


def from_step(
    start: int, origins: np.ndarray, horizon: int, forecast: Callable[[np.ndarray, int], np.ndarray]
) -> np.ndarray:
    """`forecast` from the origins at `start` or later. Earlier trials are NaN."""
    made, able = np.full((len(origins), horizon), np.nan), origins >= start
    if able.any():
        made[able] = forecast(origins[able], horizon)
    return made


def by_day_type(city: City) -> list[np.ndarray]:
    return [np.flatnonzero(city.counts.workday), np.flatnonzero(~city.counts.workday)]
