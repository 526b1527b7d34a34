"""What `pooled` knows at an origin: profiles, and how far recent counts have strayed from them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.signal import lfilter

from railnb.data.calendar import ONE_DAY
from railnb.data.counts import Counts
from railnb.gaps import mask_like, median_of
from railnb.models.pooled.network import Examples
from railnb.models.profile import day_weights, weighted_mean

MEDIAN_DAYS, WAVES = 7, 4
LARGEST = 30  # a scaled residual counts as no more, or a crowd at a shut station would rule all
REGRESSED = 10  # and as no more than this in a regression, which squares it
Regressions = dict[str, np.ndarray]  # each is [steps after, series, t], and is known after t


def own_weights(counts: Counts, day: int, usable: np.ndarray) -> np.ndarray:
    """The profile's weights with less stress on the weekday, which has a guess of its own."""
    return np.asarray(usable * day_weights(counts, day, 1.5 if counts.workday[day] else 2.5))


def error_scale(profile: np.ndarray) -> np.ndarray:
    """sqrt(1 + p + p^2 / 1000): Poisson noise, and about 3% of the flow."""
    return np.asarray(np.sqrt(1 + profile + profile**2 / 1000))


def without_freaks(values: np.ndarray) -> np.ndarray:
    """Leave out a count that is far over twice its slot's highest of the last two weeks.

    It is a late upload, or a crowd that nobody listed. One that comes again is kept.
    """
    kept = values.copy()
    for day in range(7, values.shape[1]):
        highest = np.fmax.reduce(values[:, max(0, day - 14) : day], axis=1)
        kept[:, day][values[:, day] > 2 * highest + 10 * error_scale(highest)] = np.nan
    return kept


def smoothed(x: np.ndarray, half_life: float) -> np.ndarray:
    """An exponentially weighted sum along the last axis, with weights that add up to one."""
    decay = 0.5 ** (1 / half_life)
    return np.asarray(lfilter([1 - decay], [1, -decay], x)).astype(np.float32)


def earlier(x: np.ndarray, lag: int) -> np.ndarray:
    """x [series, step] as it was so many steps before, and 0 before the first."""
    return np.pad(x, ((0, 0), (lag, 0)))[:, : x.shape[1]]


def ratio(excess: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """(y - p) / (p + 3): a few passengers say little."""
    return np.asarray(excess / (usual + 3))


@dataclass(frozen=True)
class Signals:
    """Arrays [series, step]. Column t of a profile is known a day ahead; of the others, after t.

    On a training day the profile comes from the other training days, so that the model learns
    from profiles as good as those it will get. On a later day it comes from earlier days alone.
    """

    counts: Counts
    train_days: int
    days_ahead: np.ndarray  # each count as the days-ahead forecast had it that morning
    crowds: np.ndarray  # the events' expected passengers, who were taken out of `counts`
    lulls: np.ndarray | None = None  # y / p where a count was taken out as a lull; else NaN

    @property
    def train_steps(self) -> int:
        return self.train_days * self.counts.per_day

    @cached_property
    def weights(self) -> np.ndarray:
        days = np.arange(len(self.counts.days))
        return np.array(
            [
                own_weights(self.counts, d, (days < max(d, self.train_days)) & (days != d))
                for d in range(len(days))
            ]
        )

    @cached_property
    def profile(self) -> np.ndarray:
        return self._flat(weighted_mean(without_freaks(self.counts.values), self.weights))

    @cached_property
    def scale(self) -> np.ndarray:
        return error_scale(np.nan_to_num(self.profile))

    @cached_property
    def residual(self) -> np.ndarray:
        """z = (y - p) / scale."""
        return self._scaled(self.counts.values)

    @cached_property
    def z(self) -> np.ndarray:
        """The residual, with 0 for missing."""
        return np.nan_to_num(self.residual)

    @cached_property
    def tamed(self) -> np.ndarray:
        """z as the regressions get it."""
        return self.z.clip(-REGRESSED, REGRESSED)

    def _flat(self, values: np.ndarray) -> np.ndarray:
        return values.reshape(len(values), -1).astype(np.float32)

    def _scaled(self, values: np.ndarray) -> np.ndarray:
        return np.asarray(
            ((self._flat(values) - self.profile) / self.scale).clip(-LARGEST, LARGEST)
        )

    @cached_property
    def known_ahead(self) -> dict[str, np.ndarray]:
        """Other guesses at each count from other days, as residuals."""
        counts, weights, days = self.counts, self.weights, np.arange(len(self.counts.days))
        apart = (
            np.abs(counts.days.to_numpy()[:, None] - counts.days.to_numpy())
            .astype("timedelta64[D]")
            .astype(int)
        )
        similar = weights > 1e-6 * weights.max(axis=1, keepdims=True)
        before = similar & (days < days[:, None])
        latest = before & (np.cumsum(before[:, ::-1], axis=1)[:, ::-1] == 1)
        medians = np.full(counts.values.shape, np.nan, np.float32)
        for day in days:
            if len(
                best := np.argsort(-weights[day], kind="stable")[
                    : min(MEDIAN_DAYS, similar[day].sum())
                ]
            ):
                medians[:, day] = median_of(counts.values[:, best], 1)
        profile = self.profile.reshape(counts.values.shape)
        padded = np.pad(profile, ((0, 0), (0, 0), (1, 1)), "edge")
        guesses = {
            "median of similar days": medians,
            "last similar day": weighted_mean(counts.values, 1.0 * latest),
            "same weekday": weighted_mean(counts.values, weights * similar * (apart % 7 == 0)),
            "recent days": weighted_mean(
                counts.values, before * 0.5 ** (np.minimum(apart, 60) / 2)
            ),
            "days ahead": self.days_ahead,
            "profile, slot before": padded[..., :-2],
            "profile, slot after": padded[..., 2:],
        }
        return {name: self._scaled(values) for name, values in guesses.items()}

    @cached_property
    def flows(self) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        """y - p and p, where there is a count, smoothed over four spans of time."""
        gap, size = self.z * self.scale, np.nan_to_num(mask_like(self.profile, self.residual))
        hour = 60 / self.counts.slot
        spans = {
            "now": 0.7,
            "1 h": max(1.5, 0.7 * hour),
            "3 h": 3 * hour,
            "a day": self.counts.per_day,
        }
        return {name: (smoothed(gap, each), smoothed(size, each)) for name, each in spans.items()}

    @cached_property
    def ratios(self) -> dict[str, np.ndarray]:
        """Smoothed (y - p) / p, for the series, its other direction and the network."""
        series, ratios = self.counts.series, {}
        partner = np.arange(len(series))
        for rows in series.groupby("station").indices.values():
            partner[rows] = rows[::-1]
        for name, (excess, usual) in self.flows.items():
            ratios[f"own ratio, {name}"] = own = ratio(excess, usual)
            if name in ("1 h", "3 h"):
                ratios[f"other direction, {name}"] = own[partner]
            for side in ("in", "out") if name != "a day" else ("in",):
                rows = (series.direction == side).to_numpy()
                network = ratio(excess[rows].sum(axis=0), usual[rows].sum(axis=0))
                ratios[f"network {side}, {name}"] = np.broadcast_to(network, own.shape)
        return ratios

    @cached_property
    def recent(self) -> dict[str, np.ndarray]:
        found = {f"residual, {lag + 1} back": earlier(self.z, lag) for lag in range(4)}
        found |= {
            f"{name}, last slot": self.known_ahead[name]
            for name in ("last similar day", "same weekday", "median of similar days", "days ahead")
        }
        if self.counts.tail is not None:
            usual = self._flat(weighted_mean(self.counts.tail, self.weights))
            found["last finer slot"] = np.nan_to_num(
                (self._flat(self.counts.tail) - usual) / self.scale
            ).clip(-LARGEST, LARGEST)
        return found

    @cached_property
    def volatility(self) -> dict[str, np.ndarray]:
        size = np.abs(self.z)
        recent = smoothed(size, 3)
        return {
            "recent error": recent,
            "usual error": smoothed(size, self.counts.per_day),
            "network's error": np.ascontiguousarray(
                np.broadcast_to(recent.mean(axis=0), size.shape)
            ),
        }

    def features(
        self, regressions: Regressions, row: np.ndarray, origin: np.ndarray, h: np.ndarray
    ) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
        """Guesses at the residual, and their context, for (series row, origin, steps after it)."""
        counts, last = self.counts, origin - 1
        step = np.minimum(origin + h, self.profile.shape[1] - 1)
        day, slot = np.divmod(step, counts.per_day)
        at_step, at_last = row * self.profile.shape[1] + step, row * self.profile.shape[1] + last
        profile, scale = self.profile.take(at_step), self.scale.take(at_step)
        found = {name: values.take(at_step) for name, values in self.known_ahead.items()}
        found["days ahead"][slot < h] = 0  # tomorrow morning's forecast needs the rest of today
        found |= {name: values.take(at_last) for name, values in self.recent.items()}
        found |= {name: values[row, last] * profile / scale for name, values in self.ratios.items()}
        for name, made in regressions.items():
            found[name] = (h < len(made)) * made[np.minimum(h, len(made) - 1), row, last]
            found[f"{name}, last slot"] = made[0, row, np.maximum(last - 1, 0)]
        context = {name: np.log(x.take(at_last) + 0.1) for name, x in self.volatility.items()}
        context |= {
            "profile": np.log1p(profile),
            "profile's rise": np.log1p(profile) - np.log1p(self.profile.take(at_last)),
            "slot": slot,
            "ahead": 1 / (1 + h),
            "new day": slot <= h,
            "workday": counts.workday[day],
            "after a workday": self.workday_beside[0, day],
            "before a workday": self.workday_beside[1, day],
            "exits": (counts.series.direction == "out").to_numpy()[row],
            "persistence": self.persistence[row],
        }
        return found, context | {name: wave.take(slot) for name, wave in self.waves.items()}

    def examples(
        self, regressions: Regressions, row: np.ndarray, origin: np.ndarray, h: np.ndarray
    ) -> Examples:
        """The features as arrays. The network reads the guesses too, with large ones squashed."""
        guesses, context = self.features(regressions, row, origin, h)
        n, slot = len(guesses), context["slot"]
        table = np.array([*guesses.values(), *context.values()], np.float32)
        table[np.isnan(table)] = 0
        plain = np.vstack([table[:n].clip(-LARGEST, LARGEST), np.ones_like(table[0])])
        table[:n] = np.arcsinh(plain[:n])
        return Examples(np.ascontiguousarray(plain.T), np.ascontiguousarray(table.T), row, slot)

    @cached_property
    def waves(self) -> dict[str, np.ndarray]:
        """The time of day as smooth waves, so that a slot learns from those beside it."""
        angle = 2 * np.pi * np.arange(self.counts.per_day) / self.counts.per_day
        return {
            f"{wave.__name__} {n}": wave(n * angle).astype(np.float32)
            for n in range(1, WAVES + 1)
            for wave in (np.sin, np.cos)
        }

    @cached_property
    def workday_beside(self) -> np.ndarray:
        """[yesterday / tomorrow, day]"""
        calendar, days = self.counts.calendar, self.counts.days
        return np.array([calendar.workdays(days - ONE_DAY), calendar.workdays(days + ONE_DAY)])

    @cached_property
    def persistence(self) -> np.ndarray:
        """Each series' lag-one autocorrelation of residuals, on the training days."""
        z = np.clip(self.z[:, : self.train_steps], -4, 4)
        return np.asarray((z[:, 1:] * z[:, :-1]).sum(axis=1) / ((z**2).sum(axis=1) + 1))
