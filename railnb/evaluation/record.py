"""How well a model did in a city's latest weeks, beside repeating the week before."""

import numpy as np
import pandas as pd

from railnb.data.city import City
from railnb.errors import Unsupported
from railnb.evaluation.backtest import backtest
from railnb.evaluation.metrics import score
from railnb.evaluation.spans import MINUTES, Span
from railnb.gaps import mask_like
from railnb.models.base import Forecaster

WEEKS = 4
COLUMNS = ["forecasts of", "from", "to", "error (%)", "last week's error (%)", "in range (%)"]


def recent_record(city: City, model: Forecaster, horizon: int | str) -> pd.DataFrame:
    """A backtest of the last whole weeks, with the same horizon. It is empty if there are none.

    The error is the WMAPE: all misses, as a per cent of all passengers.
    """
    counts = city.counts
    days = counts.days[: counts.next_steps().min() // counts.per_day]
    weeks = min(WEEKS, ((days[-1] - days[0]).days + 1) // 7 - 1) if len(days) else 0
    if weeks < 1:
        return pd.DataFrame(columns=COLUMNS)
    span = Span.horizon(horizon, counts)
    weekly = span.minutes >= MINUTES["w"] or span.slots >= 7 * counts.per_day
    first = days[-1] - pd.Timedelta(days=7 * weeks - 1)
    try:
        ours, rival = (
            backtest(
                city, each, first, test_to=days[-1], horizon=horizon, every="7d" if weekly else "1d"
            )
            for each in (model, "last-week")
        )
    except Unsupported:
        return pd.DataFrame(columns=COLUMNS)
    totals = ours.totals(), rival.totals()
    tables = {
        "the network's days": [each[each.level == "network"] for each in totals],
        "each station's days": [each[each.level == "station"] for each in totals],
    } | ({} if counts.daily else {"each station's slots": [ours.to_frame(), rival.to_frame()]})
    rows = []
    for name, (mine, theirs) in tables.items():
        keys = [key for key in mine if key not in ("actual", "forecast", "lower", "upper")]
        both = mine.merge(theirs[[*keys, "forecast"]], "left", keys, suffixes=("", "_rival"))
        y, f, lower, upper, other = np.array(
            both[["actual", "forecast", "lower", "upper", "forecast_rival"]], float
        ).T
        y = mask_like(y, other)
        scores = score(y, f, lower, upper)
        errors = scores["WMAPE"], score(y, other)["WMAPE"]
        rows.append((name, ours.actual.days[0], days[-1], *errors, scores["coverage"]))
    return pd.DataFrame(rows, columns=COLUMNS)
