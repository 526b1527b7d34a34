"""The chapters. Each notebook says what it is in its own header, under the key `railnb`."""

from functools import cache
from pathlib import Path
from typing import Any, Literal

import yaml

from railnb.data.city import City
from railnb.data.cityfile import Section
from railnb.errors import Unsupported
from railnb.evaluation.claims import Claim
from railnb.publish.needs import NEEDS
from railnb.resources import ROOT


class Chapter(Section):
    name: str  # that of its file
    part: str  # a caption in _toc.yml
    position: int  # within that part
    reads: Literal["a city", "results", "nothing"] = "a city"  # results: those of the other pages
    cities: list[str] = []  # the simulated ones that it gets in the default book
    needs: dict[str, int] = {}  # functions of needs.py, and how much of each
    once: bool = False  # an audit runs it on the first city alone
    takes_models: bool = False  # it scores the models that a user brings
    cost: int = 0  # its time on a city, against the other chapters'
    ranges: dict[str, tuple[float, float]] = {}  # what -p may set a number to
    paper: str = ""  # the heading of its claims
    claims: list[Claim] = []
    figures: dict[str, Any] = {}  # what its paper prints

    def lacks(self, city: City) -> str:
        """What the chapter needs and the city does not have; "" if nothing."""
        try:
            for name in sorted(self.needs, key=list(NEEDS).index):
                if lack := NEEDS[name](city, self.needs[name]):
                    return lack
        except Unsupported as error:
            return f"usable card records. {error}".rstrip(".")
        return ""


def contents() -> dict[str, Any]:
    return dict(yaml.safe_load((ROOT / "_toc.yml").read_text(encoding="utf-8")))


@cache
def chapters() -> dict[str, Chapter]:
    """By name, in the book's order."""
    parts = [part["caption"] for part in contents()["parts"]]
    found = map(_declared, (ROOT / "notebooks").glob("*.py"))
    ordered = sorted(found, key=lambda each: (parts.index(each.part), each.position, each.name))
    return {chapter.name: chapter for chapter in ordered}


def on_cities() -> list[Chapter]:
    """Those that run on a city."""
    return [chapter for chapter in chapters().values() if chapter.reads == "a city"]


def _declared(path: Path) -> Chapter:
    header = path.read_text(encoding="utf-8").split("# ---\n")[1]
    metadata = yaml.safe_load("\n".join(line[2:] for line in header.splitlines()))
    return Chapter(name=path.stem, **metadata["jupyter"]["railnb"])
