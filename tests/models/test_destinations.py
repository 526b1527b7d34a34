import numpy as np
import pandas as pd
import pytest
from helpers import DATA, needs_real_data, trips
from sklearn.cluster import DBSCAN
from sklearn.ensemble import HistGradientBoostingClassifier

import railnb
from railnb.data.trips import Trips
from railnb.evaluation.studies.destination import marked
from railnb.models import DESTINATION_MODELS
from railnb.models.destination import patterns
from railnb.models.destination.forest import Forest
from railnb.models.destination.history import Journeys, Network, Taps, minute_of
from railnb.models.destination.interface import replay

RIDES = trips(pd.date_range("2024-03-04", periods=21))
TEST = "2024-03-21"


@pytest.mark.parametrize("seed", range(30))
def test_sorted_dbscan_equals_scikit_learns(seed):
    rng = np.random.default_rng(seed)
    keys, eps, least = (
        np.sort(rng.integers(0, 600, rng.integers(1, 70))),
        rng.integers(1, 25),
        rng.integers(1, 7),
    )
    theirs = DBSCAN(eps, min_samples=least).fit_predict(keys[:, None])
    assert patterns.dbscan_sorted(keys, eps, least).tolist() == theirs.tolist()
    sizes = patterns.clusters(np.zeros_like(keys), keys, eps, least)[3]
    assert sizes.tolist() == np.bincount(theirs[theirs >= 0]).tolist()


def test_all_cards_at_once_equal_a_loop_over_cards():
    journeys = Journeys.of(Trips.from_frame(RIDES))
    points = np.c_[minute_of(journeys.time), 20 * (journeys.origin * 5 + journeys.destination)]
    expected = []
    for card in range(len(journeys.cards)):
        own = points[journeys.card == card]
        own = own[own[:, 0].argsort()]
        labels = DBSCAN(15, min_samples=4).fit_predict(own)
        for cluster in (own[labels == label] for label in set(labels) - {-1}):
            expected.append(
                [card, *divmod(cluster[0, 1] // 20, 5), cluster[0, 0], cluster[-1, 0], len(cluster)]
            )
    assert len(expected) > 75
    assert patterns.mine(journeys).to_numpy().tolist() == sorted(expected)


def one_card(rows, model):
    frame = pd.DataFrame(rows, columns=["time", "origin", "destination"]).assign(card="1")
    city = railnb.load(frame.assign(time=pd.to_datetime(frame.time)))
    return railnb.destinations(city, model, "2024-03-10")


def test_a_pattern_spans_midnight():
    times = ["01 23:55", "03 00:04", "03 23:58", "05 00:02", "10 23:59"]
    result = one_card([(f"2024-03-{t}", "A", "B") for t in times], "patterns")
    assert result.by("branch").index.tolist() == ["direct match"]


def test_the_draw_follows_the_trip_counts():
    n, day = 4000, 86_400
    past_time, goal = np.tile(np.arange(10) * day + 30_000, n), np.tile([1] * 6 + [2] * 4, n)
    taps = Taps(
        30_000 + day * (10 + np.arange(n)),
        np.zeros(n, int),
        np.repeat(np.arange(n), 10),
        past_time,
        0 * goal,
        goal,
        past_time,
    )
    answer = patterns.Patterns().answer(taps, Network(3))
    assert set(answer.branch) == {2}
    assert (answer.top[:, 0] == 1).mean() == pytest.approx(0.6, abs=0.025)
    assert set(patterns.Patterns(draw=False).answer(taps, Network(3)).top[:, 0]) == {1}


def test_naive_bayes_by_hand():
    network, noon = Network(3), 12 * 3600
    network.add(np.array([[noon] * 4, [0, 0, 0, 1], [1, 2, 2, 2], [noon] * 4]), np.full(4, -1))
    time, zero = np.array([noon]), np.array([0])
    own = Taps(time, zero, zero, time, zero, zero + 1, time)  # one trip of its own, to 1
    # To 1: (1 + 1/4) x 2/2 x 2/2. To 2: 3/4 x 2/3 x 1.
    assert patterns.naive_bayes(own, network)[0] == pytest.approx([0, 5 / 7, 2 / 7], abs=1e-3)


def test_the_baseline_equals_a_groupby():
    frame = railnb.destinations(railnb.load(RIDES), "most-frequent", TEST, online=False).to_frame()
    counts = RIDES[RIDES.time < TEST].groupby(["card", "origin", "destination"]).size()
    known = [row for row in frame.itertuples() if (row.card, row.origin) in counts.index]
    assert len(known) > 300
    assert all(
        counts[row.card, row.origin, row.predicted] == counts[row.card, row.origin].max()
        for row in known
    )


@pytest.mark.parametrize("online", [True, False])
@pytest.mark.parametrize("name", DESTINATION_MODELS)
def test_no_prediction_sees_its_own_exit_or_anything_later(name, online):
    cut, rng = pd.Timestamp("2024-03-22 08:05"), np.random.default_rng(0)
    overlapping = RIDES[RIDES.time.between(TEST, cut)].assign(
        time=lambda f: f.time + pd.Timedelta(minutes=3)
    )
    rides = pd.concat([RIDES, overlapping], ignore_index=True)
    other, unfinished, later = rides.copy(), rides.exit_time > cut, rides.time > cut
    other.loc[unfinished, "destination"] = rng.choice(["North", "Airport", "Zoo"], unfinished.sum())
    other.loc[unfinished, "exit_time"] += pd.Timedelta(hours=1)
    other.loc[later, ["card", "origin"]] = np.c_[
        rng.permutation(other.card[later].to_numpy()), ["Zoo"] * later.sum()
    ]
    first, second = (
        railnb.destinations(railnb.load(each), name, TEST, online=online)
        .to_frame()
        .loc[lambda frame: frame.time <= cut]
        for each in (rides, other)
    )
    assert (first.destination.astype(str) != second.destination.astype(str)).any()
    assert first.predicted.tolist() == second.predicted.tolist()
    assert first.probability.to_numpy() == pytest.approx(second.probability.to_numpy(), abs=1e-6)


def test_the_ranker_finds_the_planted_way_home():
    result = railnb.destinations(railnb.load(RIDES), "ranker", TEST)
    assert result.outcomes.query("hour >= 16").right.mean() > 0.97


@pytest.mark.parametrize("name", DESTINATION_MODELS)
def test_single_taps_get_the_batchs_answers(name):
    today = RIDES[RIDES.time >= "2024-03-22"].query("time < '2024-03-23'").sort_values("time")
    batch = railnb.destinations(
        railnb.load(RIDES), name, "2024-03-22", test_to="2024-03-22"
    ).to_frame()
    live = railnb.LivePredictor(railnb.load(RIDES[RIDES.time < "2024-03-22"]), name)
    expected = batch.set_index(["card", "time"])
    for trip in today.itertuples():
        station, probability = live.tap_in(trip.card, trip.time, trip.origin)
        assert (station, probability) == pytest.approx(
            tuple(expected.loc[(trip.card, trip.time), ["predicted", "probability"]])
        )
        live.tap_out(trip.card, trip.exit_time, trip.destination)


def test_scores_by_hand():
    rows = [(f"2024-03-0{d} 08:00", "A", "B") for d in (1, 2, 3)]
    scores = one_card(
        [*rows, ("2024-03-10 08:00", "A", "B"), ("2024-03-11 08:00", "A", "C")], "most-frequent"
    ).scores()
    assert scores == pytest.approx(
        {"trips": 2, "accuracy": 50, "top_3": 50, "calibration_error": 50, "od_error": 100}
    )


@needs_real_data
def test_the_guadalajara_protocol():
    city = railnb.load("guadalajara", data=DATA)
    days = {"test_from": "2016-04-23", "train_from": "2016-03-26"}
    baseline = railnb.destinations(city, "most-frequent", online=False, **days).scores()
    assert baseline["trips"] == 15_390
    assert baseline["accuracy"] == pytest.approx(39.8, abs=0.2)
    ranker = railnb.destinations(city, "ranker", **days).scores()
    assert ranker["accuracy"] >= 50
    assert ranker["calibration_error"] < 3


def test_a_draw_is_scored_by_its_mean_over_seeds():
    days = pd.date_range("2024-03-04 08:00", periods=13)
    rides = pd.DataFrame({"card": "a", "time": days, "origin": "A", "exit_time": days})
    rides["exit_time"] += pd.Timedelta(minutes=20)
    rides["destination"] = [*"BBC" * 4, "C"]  # eight trips to B and four to C, and then the test
    journeys, last = Journeys.of(railnb.load(rides).trips), np.array([12])
    for seed in range(3):
        right, branch = marked(patterns.Patterns(seed), replay, journeys, last)
        assert (right.item(), branch.item()) == (pytest.approx(1 / 3), 2)


def test_the_forest_equals_scikit_learns_trees():
    x = np.random.default_rng(0).normal(size=(2000, 5)).round(1).astype(np.float32)
    fitted = HistGradientBoostingClassifier(max_iter=30).fit(x, x[:, 0] * x[:, 1] > x[:, 2])
    assert Forest.of(fitted).probability(x) == pytest.approx(fitted.predict_proba(x)[:, 1])
