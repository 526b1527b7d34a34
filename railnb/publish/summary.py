"""The tables that sum up a build across its pages, and the stored audit's."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from railnb.data.city import City
from railnb.publish.export import write_table
from railnb.resources import ROOT

STORED_AUDIT = ROOT / "data" / "expected" / "audit"
_EFFECT = "estimate low high basis verdict"
# Each summary's file on a page, and its columns.
SUMMARIES = {
    "claims": ("verdicts", f"id run claim primary measure {_EFFECT} claimed size power depends_on"),
    "readings": ("readings", f"step choice id run {_EFFECT}"),
    "scores": ("evidence", "run model MAE MAPE within_10 accuracy cells"),
    "models": (
        "models",
        "days minutes horizon model MAE relative_MAE low high coverage cells seconds",
    ),
    "ahead": ("ahead", "days model WMAPE coverage cells"),
    "profiles": ("profiles", "average relative_MAE"),
}


@dataclass(frozen=True)
class Summary:
    claims: pd.DataFrame
    readings: pd.DataFrame
    scores: pd.DataFrame
    models: pd.DataFrame
    ahead: pd.DataFrame
    profiles: pd.DataFrame
    manifest: dict[str, Any]

    @classmethod
    def of(cls, results: Path = STORED_AUDIT) -> Self:
        tables = {name: read_table(results / "summary" / f"{name}.csv") for name in SUMMARIES}
        manifest = json.loads((results / "manifest.json").read_text(encoding="utf-8"))
        return cls(manifest=manifest, **tables)

    @property
    def cities(self) -> dict[str, dict[str, Any]]:
        return dict(self.manifest["cities"])

    def made_like(self, other: Summary) -> bool:
        """Whether this build had the other's pages, parameters, models and listed inputs."""
        return all(
            self.manifest[key] == other.manifest[key] for key in ("pages", "models")
        ) and all(
            self.cities[city]["inputs"].get(name) == file
            for city, about in other.cities.items()
            for name, file in about["inputs"].items()
        )

    def title(self, city: str) -> str:
        return str(self.cities[city].get("title", city))

    def claim(self, chapter: str, key: str, run: str = "fair") -> pd.DataFrame:
        """One claim's rows, by city."""
        found = self.claims.query("chapter == @chapter and id == @key and run == @run")
        return found.set_index("city")

    def reading(self, chapter: str, key: str, choice: str) -> pd.DataFrame:
        """One claim's rows under the reading that starts with these words, by city."""
        found = self.readings.query("chapter == @chapter and id == @key")
        measure = self.claim(chapter, key).measure.iloc[0]
        return found[found.choice.str.startswith(choice)].assign(measure=measure).set_index("city")


def read_table(path: Path) -> pd.DataFrame:
    texts = dict.fromkeys(("city", "model"), str)
    table = pd.read_csv(path, keep_default_na=False, na_values=[""], dtype=texts)
    for name in texts.keys() & set(table):  # undo what keeps a spreadsheet from running them
        table[name] = table[name].map(lambda text: re.sub(r"^'(?=[=+\-@])", "", text))
    return table


def collect(results: Path, pages: list[tuple[str, str, str]], cities: dict[str, City]) -> None:
    """Stack the tables of these (page, chapter, city) into results/summary/."""
    for name, (file, columns) in SUMMARIES.items():
        parts = [
            read_table(path).assign(
                chapter=chapter, city=city, page=page, simulated=cities[city].simulated
            )
            for page, chapter, city in pages
            if city and (path := results / page / f"{file}.csv").exists()
        ]
        table = pd.concat(parts) if parts else pd.DataFrame()
        wanted = ["chapter", "city", "page", "simulated", *columns.split()]
        write_table(table.reindex(columns=wanted), results / "summary" / f"{name}.csv")


def mean_ratio(ratios: pd.Series) -> float:
    """The geometric mean, which treats half and double alike."""
    return float(np.exp(np.log(ratios).mean()))
