"""The record of what a build was made from."""

import json
import sys
from importlib.metadata import version
from pathlib import Path

from railnb.data.city import City
from railnb.publish.notebooks import Run

RESULTS_FORMAT = 2


LIBRARIES = (
    "railnb numpy pandas scipy numba duckdb statsmodels arch scikit-learn pywavelets holidays"
)


def write_manifest(
    results: Path, cities: dict[str, City], runs: list[Run], models: dict[str, dict[str, str]]
) -> None:
    manifest = {
        "format": RESULTS_FORMAT,
        "seed": next((run.parameters["seed"] for run in runs if "seed" in run.parameters), 0),
        "cities": {
            name: {
                "title": city.title,
                "simulated": city.simulated,
                "slot_minutes": city.counts.slot,
                "series": len(city.counts.series),
                "days": [str(day.date()) for day in city.counts.days[[0, -1]]],
                "inputs": city.inputs(),
            }
            | ({"caveat": city.caveat} if city.caveat else {})
            for name, city in cities.items()
        },
        "pages": {
            run.page: {"city": run.city, "parameters": run.parameters, "skipped": run.lack}
            for run in runs
        },
        "models": models,
        "versions": {"python": sys.version.split()[0]}
        | {name: version(name) for name in LIBRARIES.split()},
    }
    (results / "manifest.json").write_text(
        json.dumps(manifest, indent=1, ensure_ascii=False) + "\n", encoding="utf-8"
    )
