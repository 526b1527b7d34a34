"""The built-in cities, which are the city files in data/cities/."""

from functools import cache

from railnb.data.cityfile import CityFile, read_city_file
from railnb.resources import ROOT

CITY_FOLDER = ROOT / "data" / "cities"


def names() -> list[str]:
    return sorted(path.stem for path in CITY_FOLDER.glob("*.yml"))


def city_file(name: str) -> CityFile:
    return read_city_file(CITY_FOLDER / f"{name}.yml")


@cache
def real_names() -> tuple[str, ...]:
    """In the audit's order. The first that supports a chapter gets that chapter's own page."""
    positions = {name: origin.position for name in names() if (origin := city_file(name).origin)}
    return tuple(sorted(positions, key=positions.__getitem__))
