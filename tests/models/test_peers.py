"""The chapter's statsforecast example. `make test-peers` runs it, in the peers' environment."""

import re

import pytest
from helpers import city_of, demand

import railnb
from railnb.publish import notebooks

pytest.importorskip("statsforecast", reason="make test-peers runs this")


def test_a_statsforecast_model_as_a_function():
    prose = "\n".join(cell.source for cell in notebooks.read("your-model").cells)
    exec(re.search(r"```python\n(from statsforecast.*?)```", prose, re.S)[1], names := {})
    city = city_of(demand(10, 28))
    result = railnb.backtest(city, names["smoothed"], "2024-03-25", horizon=2)
    smoothed = city.counts.values[:, 0]
    for day in range(1, 27):
        smoothed = 0.3 * city.counts.values[:, day] + 0.7 * smoothed
    assert result.on(city.counts.days[-1:])[:, 0] == pytest.approx(smoothed, rel=1e-4)
    assert result.scores().coverage.between(85, 95).all()
