"""The bus paper: forecast regular and irregular riders apart, week after week."""

from functools import partial

import numpy as np
import pandas as pd

from railnb import arima
from railnb.data.city import City
from railnb.data.counts import Counts
from railnb.evaluation.claims import AS_PRINTED, FAIR, Reading, Study
from railnb.evaluation.comparison import compare
from railnb.evaluation.protocol import Protocol
from railnb.evaluation.significance import Effect, by_day, effect, rate_saved, saving
from railnb.evaluation.studies.rolling import Grids, daily_profile, over_folds, seeds_from
from railnb.gaps import mask_like
from railnb.models.base import require
from railnb.models.rider_split import regulars
from railnb.models.rider_split.model import PRINTED_ORDERS, Orders

TRAINING_WORKDAYS, MIN_WORKDAYS, MIN_DAYS_OFF = 15, 5, 4
SMALL_ORDERS: Orders = ((1, 0, 1), (0, 1, 1))


def sarima(orders: Orders, y: np.ndarray, train: int) -> Grids:
    s, later = y.shape[1], y[train:].ravel()
    fitted = arima.fit(y[:train].ravel(), orders[0], (*orders[1], s))
    origins = train * s + np.arange(len(later))
    return {
        "one slot": fitted.append(later).forecast_from(origins, 1)[0],
        "whole week": fitted.forecast(len(later))[0],
    }


def on_chain(
    y: np.ndarray, orders: Orders, chain: np.ndarray, folds: list[np.ndarray], least: int
) -> Grids:
    """Forecasts [day, slot] of the folds' days, with the days of `chain` joined end to end."""
    own = [np.flatnonzero(np.isin(chain, fold)) for fold in folds]
    own_folds = [fold for fold in own if len(fold) and fold[0] >= least]
    if not own_folds and (own[-1] >= least).any():  # give up the last fold's first days to learn
        own_folds = [own[-1][own[-1] >= least]]
    made = over_folds(partial(sarima, orders), y[None, chain], own_folds, TRAINING_WORKDAYS)
    grids = {name: np.full(y.shape, np.nan) for name in ("one slot", "whole week")}
    for name, grid in grids.items():
        grid[chain] = made[name][0]
    return grids


def spread_saved(
    total: np.ndarray, part: np.ndarray, rival_part: np.ndarray | None, days: np.ndarray
) -> Effect | None:
    """The per cent by which a split's mean spread is below the total's, or another split's."""
    others = (total, total) if rival_part is None else (rival_part, total - rival_part)
    series = np.full((4, *total.shape), np.nan)
    series[:, days] = np.array([part, total - part, *others])[:, days]
    moments = np.array([mask_like(np.ones(1), series), series, series**2]).swapaxes(2, 3)

    def statistic(sums: np.ndarray) -> float:
        n, first, second = sums.reshape(3, 4, -1)
        spread = np.nanmean(np.sqrt(np.maximum(second - first**2 / n, 0) / (n - 1)), axis=1)
        return float(100 * (1 - spread[:2].sum() / spread[2:].sum()))

    return effect(moments.reshape(-1, 1, len(total)), statistic, relative=True)


def wmape_saved(
    error: np.ndarray, y: np.ndarray, rival_error: np.ndarray, rival_y: np.ndarray
) -> Effect | None:
    sums = np.concatenate([by_day(error, y), by_day(rival_error, rival_y)])
    return effect(sums, rate_saved, relative=True)


def r2_gap(y: np.ndarray, error: np.ndarray, rival_error: np.ndarray) -> Effect | None:
    """100 (R^2 - the rival's R^2), where each has days of its own."""
    sums = np.concatenate([by_day(e**2, y, y**2, np.ones(y.shape)) for e in (error, rival_error)])

    def statistic(totals: np.ndarray) -> float:
        squares, first, second, n = totals.reshape(2, 4).T
        return float(100 * np.diff(squares / (second - first**2 / n))[0])

    return effect(sums, statistic)


def study(city: City, protocol: Protocol, threshold: int = 4, seed: int = 0) -> Study:
    """`city` has one series, the total of its taps."""
    counts: Counts = city.counts
    total, folds = counts.values[0], protocol.folds
    # The first week only labels the cards, so no rival learns from it.
    chain = np.flatnonzero(counts.workday & (regulars.week_of(counts) > 0))

    def forecast(y: np.ndarray, orders: Orders) -> Grids:
        return on_chain(y, orders, chain, folds, MIN_WORKDAYS)

    def split(part: np.ndarray, orders: Orders | None = None) -> Grids:
        first = forecast(part, orders or PRINTED_ORDERS["regular"])
        second = forecast(total - part, orders or PRINTED_ORDERS["irregular"])
        return {h: first[h] + second[h] for h in first} | {
            "regular": first["one slot"],
            "irregular": second["one slot"],
        }

    def loss(f: np.ndarray, y: np.ndarray = total) -> np.ndarray:
        return np.asarray(np.abs(y - np.maximum(f, 0)))

    direct = forecast(total, PRINTED_ORDERS["total"])
    days = np.flatnonzero(np.isfinite(direct["one slot"]).any(axis=1))
    require(len(days), "It needs a week of cards to label, and one to learn from, before the test.")
    off = on_chain(
        total, PRINTED_ORDERS["total"], np.flatnonzero(~counts.workday), folds, MIN_DAYS_OFF
    )
    plain, off_loss = loss(direct["one slot"]), loss(off["one slot"])
    labels = {
        run: regulars.regular_counts(city, threshold, back)[0]
        for run, back in ((AS_PRINTED, 0), (FAIR, 1))
    }
    splits = {run: split(part) for run, part in labels.items()}
    parts = {
        run: (
            loss(splits[run]["regular"], part),
            part,
            loss(splits[run]["irregular"], total - part),
            total - part,
        )
        for run, part in labels.items()
    }
    share = np.nansum(labels[FAIR][chain]) / np.nansum(total[chain])
    coins = [regulars.random_counts(total, share, each) for each in seeds_from(seed)]
    placebos = np.array([split(coin)["one slot"] for coin in coins])
    fair, profile = loss(splits[FAIR]["one slot"]), daily_profile(counts, days)[0]

    result = Study(
        f"{len(days)} workdays from {counts.days[days[0]].date()}, with a new fit each week"
    )
    for run, part in labels.items():
        result.effects["split", run] = saving(loss(splits[run]["one slot"]), plain)
        result.effects["spread", run] = spread_saved(total, part, None, days)
    result.effects |= {
        ("regular", AS_PRINTED): saving(parts[AS_PRINTED][0], parts[AS_PRINTED][2]),
        ("regular", FAIR): wmape_saved(*parts[FAIR]),
        ("days-off", AS_PRINTED): r2_gap(total, plain, off_loss),
        ("days-off", FAIR): wmape_saved(plain, total, off_loss, total),
        ("spread-placebo", FAIR): spread_saved(total, labels[FAIR], coins[0], days),
        ("split-placebo", FAIR): saving(fair, loss(placebos).mean(axis=0)),
        ("baseline", FAIR): saving(fair, loss(profile)),
    }
    made = {
        "direct": direct["one slot"],
        "split, by the week's own labels": splits[AS_PRINTED]["one slot"],
        "split, by last week's labels": splits[FAIR]["one slot"],
        "placebo split": placebos[0],
        "profile": profile,
    }
    table = compare(total, {name: np.maximum(f, 0) for name, f in made.items()}, "direct")
    result.scores = pd.concat({"one slot ahead": table}, names=["run"])

    changes = {
        ("horizon", "the whole week"): saving(
            loss(splits[FAIR]["whole week"]), loss(direct["whole week"])
        ),
        ("orders", "the total's, for all three"): saving(
            loss(split(labels[FAIR], PRINTED_ORDERS["total"])["one slot"]), plain
        ),
        ("orders", "(1,0,1)(0,1,1), for all three"): saving(
            loss(split(labels[FAIR], SMALL_ORDERS)["one slot"]),
            loss(forecast(total, SMALL_ORDERS)["one slot"]),
        ),
    }
    for other in sorted({2, 3, 4, 5} - {threshold}):
        made_so = split(regulars.regular_counts(city, other)[0])["one slot"]
        changes["threshold", f"TS = {other}"] = saving(loss(made_so), plain)
    result.readings = [
        Reading(step, choice, "split", each) for (step, choice), each in changes.items()
    ]
    summed = parts[AS_PRINTED][0] + parts[AS_PRINTED][2]
    week = saving(loss(splits[AS_PRINTED]["whole week"]), loss(direct["whole week"]))
    result.readings += [
        Reading("horizon", "the whole week", "split", week, AS_PRINTED),
        Reading(
            "direct error",
            "the sum of the parts' errors",
            "split",
            saving(loss(splits[AS_PRINTED]["one slot"]), summed),
            AS_PRINTED,
        ),
    ]
    return result
