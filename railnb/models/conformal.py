"""Every model's 90% interval, from its own past errors: conformal prediction.

An error is r = |g(y) - g(c)| / u, where g(x) = sqrt(x + 3/8) evens out counting noise, c is the
centre, and u the size that such errors have had. The interval holds each y whose r is at most q,
the 90% quantile of past ones.
"""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from railnb.models.base import LEVEL, Band, Z
from railnb.models.occasions import EVENT, ORDINARY

SAMPLE = 40_000  # past errors that one calibration uses
ENOUGH = 12  # with fewer, there is no 90% quantile to take
ENOUGH_DAYS = 4  # of holidays or of events, for a quantile of their own
PRIOR = 20  # a group's size of error starts from that of all, as if from so many errors
NEW = 1.3  # how much wider the interval is for a kind of holiday or event that is new
QUIET, PEAK, CLASSES = range(EVENT + 1, EVENT + 4)
KEYS = ("occasion", "lead", "series", "size", "hour", "weekday")


@dataclass(frozen=True)
class Cells:
    """Forecasts, and what their errors depend on. All broadcast to [series, origin, horizon]."""

    mean: np.ndarray
    usual: np.ndarray  # the profile, as the origin knew it
    spread: np.ndarray  # a model's own guess at how hard the cell is; 1 if it has none
    actual: np.ndarray
    step: np.ndarray  # the last step that `actual` needs
    day: np.ndarray
    series: np.ndarray
    lead: np.ndarray  # a group of horizons, each twice as long as the last
    hour: np.ndarray  # of a slot, or of a total's origin
    weekday: np.ndarray
    occasion: np.ndarray
    new: np.ndarray
    whole_day: np.ndarray  # true of a day's total
    doubt: np.ndarray  # with no errors to go by, the count may be this many times the forecast

    @property
    def size(self) -> np.ndarray:
        return np.log2(1 + np.nan_to_num(self.usual)).astype(np.int8)

    def parts(self) -> list[np.ndarray]:
        return [getattr(self, each.name) for each in fields(self)]

    def origins(self, which: slice) -> Self:
        arrays = (np.array(each, ndmin=3, copy=None) for each in self.parts())
        return type(self)(*(each[:, which] if each.shape[1] > 1 else each for each in arrays))

    def flat(self, which: np.ndarray | tuple[np.ndarray, ...]) -> Self:
        return type(self)(*(each[which] for each in np.broadcast_arrays(*self.parts())))

    def sample(self, number: int) -> Self:
        """Some cells, by their place alone, less those with no count."""
        drawn = np.random.default_rng(0).choice(self.mean.size, min(number, self.mean.size), False)
        some = self.flat(np.unravel_index(np.sort(drawn), self.mean.shape))
        return some.flat(np.isfinite(some.actual + some.usual))

    def joined(self, other: Self) -> Self:
        return type(self)(*map(np.concatenate, zip(self.parts(), other.parts(), strict=True)))


def root(x: np.ndarray) -> np.ndarray:
    return np.asarray(np.sqrt(np.maximum(x, 0) + 3 / 8))


def upper_quantile(scores: np.ndarray) -> float:
    """The ceil(0.9 (n + 1))-th smallest of n: a new score stays under it nine times in ten."""
    rank = min(int(np.ceil(LEVEL * (len(scores) + 1))), len(scores)) - 1
    return float(np.partition(scores, rank)[rank])


def cautious_quantile(
    score: np.ndarray, past: Cells, among: np.ndarray | slice = slice(None)
) -> float:
    """A day's errors go together, so few days say less than their cells do, above all of totals."""
    caution = 2 if past.whole_day.all() else 0.4
    return upper_quantile(score[among]) * (1 + caution / _days(past.day[among]))


def _days(day: np.ndarray) -> int:
    return int(np.count_nonzero(np.bincount(day)))


def group_means(
    x: np.ndarray, key: np.ndarray, asked: np.ndarray, prior: float = PRIOR
) -> np.ndarray:
    """For each key that is asked for, the mean of x in its group, against that in all."""
    groups = max(key.max(), asked.max()) + 1
    sums, sizes = np.bincount(key, x / x.mean(), groups), np.bincount(key, minlength=groups)
    return np.asarray((sums + prior) / (sizes + prior))


def centres(past: Cells, now: Cells) -> tuple[np.ndarray, np.ndarray]:
    """c = f + b (p - f). By lead, b is how far past counts lay from f towards the profile p.

    A good model has b near 0. The last value, two weeks ahead, has b near 1.
    """
    towards, miss = root(past.usual) - root(past.mean), root(past.actual) - root(past.mean)
    weight = 1 / (300 + past.usual + past.mean)
    slope, leads = (np.bincount(past.lead, weight * towards * each) for each in (miss, towards))
    pull = np.clip(slope / (leads + 1e-9), 0, 1)
    pulls = pull[past.lead], pull[np.minimum(now.lead, len(pull) - 1)]
    then, coming = (
        c.mean + b * (c.usual - c.mean) for c, b in zip((past, now), pulls, strict=True)
    )
    return then, coming


def classes(past: Cells, now: Cells) -> tuple[np.ndarray, np.ndarray]:
    """Each occasion has its own quantile, and so have a series' quiet slots and its peaks."""
    busy = past.usual.mean() * group_means(past.usual + 1e-9, past.series, now.series, prior=1e-9)
    then, coming = (
        np.select(
            [
                c.occasion != ORDINARY,
                c.usual < 0.5 * busy[c.series],
                c.usual > 1.4 * busy[c.series],
            ],
            [c.occasion, QUIET, PEAK],
            ORDINARY,
        )
        for c in (past, now)
    )
    return then, coming


def sizes_of_error(score: np.ndarray, past: Cells, now: Cells) -> tuple[np.ndarray, np.ndarray]:
    """u for past and coming cells: a product of factors, one for each key, found in turn.

    A factor is the root mean square of what the earlier ones leave of the scores in its group.
    """
    reach = past.lead.max()  # past the longest lead that was tried, errors go on growing
    then, coming = np.ones(len(score)), 1.1 ** np.maximum(now.lead - reach, 0)
    for name in KEYS:
        key, asked = getattr(past, name), getattr(now, name)
        if name == "lead":
            asked = np.minimum(asked, reach)
        elif name != "occasion":  # events have ways of their own
            key, asked = 2 * key + (past.occasion == EVENT), 2 * asked + (now.occasion == EVENT)
        left = score / then
        squares = np.minimum(left, 2 * upper_quantile(left)) ** 2 + 1e-12
        factor = np.sqrt(group_means(squares, key, asked))
        then, coming = then * factor[key], coming * factor[asked]
    return then, coming


def class_quantiles(score: np.ndarray, past: Cells, past_class: np.ndarray) -> np.ndarray:
    """q for each class, or NaN if it has too few errors. Occasions that were new count last."""
    quantiles = np.full(CLASSES, np.nan)
    for each in range(CLASSES):
        for alike in (past_class == each, (past_class == each) & ~past.new):
            if alike.sum() >= ENOUGH and _days(past.day[alike]) >= ENOUGH_DAYS:
                quantiles[each] = cautious_quantile(score, past, alike)
    return quantiles


def interval(past: Cells, now: Cells) -> Band:
    """`past` is flat. A model with no past errors of its own gets the profile's."""
    own = past.flat(np.isfinite(past.mean))
    if len(own.mean) >= ENOUGH:
        past, (then, centre) = own, centres(own, now)
    elif len(past.mean) >= ENOUGH:
        then, centre = past.usual, now.usual
    else:
        return _band(now, now.mean, Z * root(now.mean / 100), unsure=np.ones(1, bool))
    score = np.abs(root(past.actual) - root(then)) / (past.spread * np.sqrt(1 + then / 300))
    score[(past.actual - past.mean) * (past.actual - then) < 0] = 0  # between f and c is inside
    past_size, size = sizes_of_error(score, past, now)
    score, (past_class, asked_class) = score / past_size, classes(past, now)
    q = class_quantiles(score, past, past_class)[asked_class]
    unsure = now.new | (np.isnan(q) & (now.occasion != ORDINARY))
    q = np.where(np.isnan(q), cautious_quantile(score, past), q) * np.where(now.new, NEW, 1)
    return _band(now, centre, q * size * now.spread * np.sqrt(1 + centre / 300), unsure)


def _band(now: Cells, centre: np.ndarray, margin: np.ndarray, unsure: np.ndarray) -> Band:
    lower = np.maximum(root(centre) - margin, 0) ** 2 - 3 / 8
    upper = (root(centre) + margin) ** 2 - 3 / 8
    doubt = np.where(unsure, now.doubt, 1)
    least = now.mean / doubt ** np.where(now.occasion == EVENT, 2, 1)  # it may bring no crowd
    lower, upper = np.minimum(lower, least), np.maximum(upper, now.mean * doubt)
    return Band(now.mean, lower, upper).possible()


def renewed(cells: Cells, origins: np.ndarray, trials: int, per_day: int, memory: int) -> Band:
    """Intervals for the origins after the first `trials`, set afresh each morning.

    They use the errors that were known by then: of the last `memory` days if those are many, and
    of the last year's holidays and events.
    """
    past = cells.origins(slice(0, trials)).sample(SAMPLE)
    starts = trials + np.unique(origins[trials:] // per_day, return_index=True)[1]
    band = np.empty((3, *cells.origins(slice(trials, None)).mean.shape))
    last_day = origins[trials] // per_day - 1
    for start, stop in zip(starts, [*starts[1:], len(origins)], strict=True):
        today, now = origins[start] // per_day, cells.origins(slice(start, stop))
        recent = (past.day >= today - memory) | (past.occasion != ORDINARY)
        if (past.day >= today - memory).sum() >= SAMPLE // 10:
            past = past.flat(recent & (past.day >= today - max(memory, 364)))
        band[:, :, start - trials : stop - trials] = interval(
            past.flat(past.step < origins[start]), now
        )
        past = past.joined(now.sample(SAMPLE * min(today - last_day, memory) // memory))
        last_day = today
    return Band(*band)
