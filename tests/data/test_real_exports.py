"""Operators' own files, against totals that were computed without railnb."""

import pytest
from helpers import DATA, through_init, totals

import railnb

pytestmark = pytest.mark.skipif(not (DATA.parent / "exports").is_dir(), reason="needs the exports")


@pytest.mark.parametrize(
    ("pattern", "entries", "exits", "stations"),
    [
        ("exports/CARD_SUBWAY*", 209_273_211, 208_318_335, 479),
        ("exports/afluenciamb*", 5_858_496_524, None, 7),
        ("exports/ridership_headline.csv", 1_630_850_912, None, 13),
        ("exports/201603_cht.xlsx", 65_024_919, 65_024_919, 108),
        ("exports/*20250430.csv", 47_710_689, 47_210_466, 94),
        ("exports/date-hour-soo*", 11_787, 11_787, 48),
        ("data/medellin/*.xlsx", 1_934_785_128, None, 12),
        ("data/new-york/*.parquet", 99_818_554, None, 6),
    ],
)
def test_totals(tmp_path, pattern, entries, exits, stations):
    city = through_init(tmp_path, [DATA.parent / pattern])
    expected = {"in": entries} | ({"out": exits} if exits else {})
    assert totals(city) == pytest.approx(expected, abs=0.5)
    assert city.counts.series.station.nunique() == stations


@pytest.mark.parametrize(
    ("name", "why"),
    [("turnstile_110528.txt", "cumulative counters"), ("En17week.csv", "typical day")],
)
def test_refusals(tmp_path, name, why):
    with pytest.raises(railnb.InputError, match=why):
        railnb.init([DATA.parent / "exports" / name], tmp_path / "city.yml")
