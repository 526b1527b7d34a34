"""The protocol, the intervals and the verdict rule, against cases by hand and planted truths."""

import numpy as np
import pandas as pd
import pytest
from helpers import city_of, demand
from scipy import stats

from railnb.evaluation import claims
from railnb.evaluation.claims import FAIR, Claim, Reading, Study
from railnb.evaluation.error_rates import share_that_holds
from railnb.evaluation.protocol import Protocol
from railnb.evaluation.significance import Effect, jackknife_variance, saving
from railnb.evaluation.studies.ranking import ORDINARY, Ranking
from railnb.models.adapters.choose import as_forecaster


def effect(estimate, error=1.0):
    return Effect(estimate, error, 10_000, "")


def test_the_jackknife_of_a_mean_is_its_squared_standard_error():
    values = np.random.default_rng(0).normal(size=9)
    variance = jackknife_variance(np.c_[values, np.ones(9)], lambda sums: sums[0] / sums[1])
    assert variance == pytest.approx(stats.sem(values) ** 2)


def test_a_saving_is_relative_and_on_shared_cells():
    rival = np.random.default_rng(0).uniform(1, 9, (2, 9, 4))
    loss = 0.75 * rival
    loss[0, 0, 0], rival[0, 0, 0] = 1e6, np.nan
    saved = saving(loss, rival)
    assert (saved.estimate, saved.low, saved.high) == pytest.approx((25, 25, 25))
    assert saved.basis == "9 days"


def test_parts_of_two_days_are_not_days():
    rival = np.random.default_rng(0).uniform(1, 9, (50, 2, 96))
    assert claims.verdict(saving(rival / 2, rival)) == "cannot be tested"


def test_a_sample_of_stations_widens_the_interval():
    rival = np.ones((12, 16, 4))
    loss = rival * np.linspace(0.5, 1.4, 12)[:, None, None]
    assert claims.verdict(saving(loss, rival)) == "holds"
    assert claims.verdict(saving(loss, rival, sampled=True)) == "inconclusive"


@pytest.mark.parametrize("correlation", [0, 0.5])
@pytest.mark.parametrize("days", [4, 12, 60])
def test_with_no_effect_the_rule_seldom_says_holds(days, correlation):
    assert share_that_holds(days, correlation, 0, runs=1000, seed=1) <= 5


def test_the_rule_finds_a_planted_effect():
    assert share_that_holds(25, 0.5, 20, runs=100) >= 95


def test_power_by_hand():
    assert effect(0).power(2.8) == pytest.approx(0.8, abs=0.005)  # 1.96 + 0.84 standard errors


@pytest.mark.parametrize(
    ("found", "direction", "size"),
    [
        (effect(2.1), "holds", "rules it out"),
        (effect(3.1), "holds", "reaches it"),
        (effect(-2.1), "does not hold", "rules it out"),
        (effect(1.9), "inconclusive", "rules it out"),
        (effect(1, 3), "inconclusive", "reaches it"),
        (None, "cannot be tested", ""),
    ],
)
def test_direction_and_size(found, direction, size):
    assert (claims.verdict(found), claims.size_verdict(found, 5)) == (direction, size)


@pytest.mark.parametrize(
    ("estimates", "verdicts"),
    [((2.1, 2.0), ["inconclusive"] * 2), ((2.0, 2.3), ["holds"] * 2)],  # the first needs 2.24
)
def test_holm_by_hand(estimates, verdicts):
    declared = [Claim(key, key, "", "", primary=True) for key in "ab"]
    study = Study(
        "", {(key, FAIR): effect(each) for key, each in zip("ab", estimates, strict=True)}
    )
    assert claims.verdicts(declared, study).verdict.tolist() == verdicts


def test_a_verdict_names_the_readings_that_change_it():
    readings = [Reading("width", "", "a", effect(4)), Reading("sign", "", "a", effect(-4))]
    study = Study("", {("a", FAIR): effect(5)}, readings=readings)
    assert claims.verdicts([Claim("a", "", "", "")], study).depends_on.item() == "sign"


def test_the_protocol_tests_every_ordinary_day_after_the_early_ones():
    days = pd.date_range("2019-08-19", "2019-09-15")  # Mid-Autumn is 13 to 15 September
    protocol = Protocol.of(city_of(demand(days=28), days=days, country="CN").counts)
    assert [list(days[fold].day) for fold in protocol.folds] == [
        [2, 3, 4, 5, 6, 7, 8],
        [9, 10, 11, 12],
    ]
    assert list(days[protocol.week]) == list(pd.date_range("2019-09-06", "2019-09-12"))


def test_a_holiday_inside_a_fold_does_not_cost_the_ranking_its_ordinary_days():
    days = pd.date_range("2018-09-15", "2018-09-24").append(
        pd.date_range("2019-09-06", "2019-09-20")
    )
    city = city_of(demand(2, len(days)), days=days, country="CN")
    models = {name: as_forecaster(name, 0) for name in ("profile", "holiday")}
    ranking = Ranking(city, city.counts, models, 1)
    ranking.add(ORDINARY, days.get_indexer(["2019-09-12", "2019-09-16"]))
    assert ranking.table()[["model", "cells"]].to_numpy().tolist() == [["profile", 2 * 2 * 16]]
