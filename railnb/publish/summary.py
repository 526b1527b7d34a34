"""The two tables that sum up a build, across its pages: claims, and models."""

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from railnb.data.city import City
from railnb.evaluation.claims import UNTESTED
from railnb.publish.chapters import chapters
from railnb.publish.export import write_table
from railnb.resources import ROOT

SOURCES = {"claims": "verdicts.csv", "models": "models.csv"}
SUMMARY_COLUMNS = {
    "claims": "id claim printed measure estimate low high basis verdict",
    "models": "days model horizon MAE relative_MAE coverage cells seconds",
}


def read_table(path: Path) -> pd.DataFrame:
    return pd.read_csv(
        path, keep_default_na=False, na_values=[""], dtype={"city": str, "model": str}
    )


def collect(results: Path, pages: list[tuple[str, str, str]], cities: dict[str, City]) -> None:
    """Stack the tables of these (page, chapter, city) into results/summary/."""
    for name, file in SOURCES.items():
        keys = ["chapter", "city", "page", "simulated"]
        parts = [
            read_table(results / page / file).assign(
                chapter=chapter, city=city, page=page, simulated=cities[city].simulated
            )
            for page, chapter, city in pages
            if (results / page / file).exists()
        ]
        table = pd.concat(parts) if parts else pd.DataFrame()
        write_table(
            table.reindex(columns=keys + SUMMARY_COLUMNS[name].split()),
            results / "summary" / f"{name}.csv",
        )


def read(page_results: Path | None) -> tuple[pd.DataFrame, pd.DataFrame, dict[str, Any]]:
    """Claims, models and cities: of this build or, outside one, of the expected audit."""
    results = page_results.parent if page_results else ROOT / "data" / "expected" / "audit"
    claims, models = (read_table(results / "summary" / f"{name}.csv") for name in SOURCES)
    for table in (claims, models):
        table["city"] = table.city.map(lambda name: re.sub(r"^'(?=[=+\-@])", "", name))
    cities = json.loads((results / "manifest.json").read_text(encoding="utf-8"))["cities"]
    return claims, models, cities


def overview(claims: pd.DataFrame, cities: Iterable[str]) -> pd.DataFrame:
    """Every claim's verdict, with a column "in <city>" for each city."""
    rows = [(name, each.claim) for name, chapter in chapters().items() for each in chapter.claims]
    table = pd.DataFrame(rows, columns=["chapter", "claim"])
    for city in cities:
        found = claims[claims.city == city].set_index("claim").verdict
        table[f"in {city}"] = [found.get(claim, UNTESTED) for claim in table.claim]
    return table


def mean_ratio(ratios: pd.Series) -> float:
    """The geometric mean, which treats half and double alike."""
    return float(np.exp(np.log(ratios).mean()))
