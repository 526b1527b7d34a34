"""A whole book: plan the pages, run them side by side, and publish all or nothing."""

import json
import shutil
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from importlib.metadata import version
from pathlib import Path
from typing import Any

import joblib
from tqdm import tqdm

from railnb.data.city import REAL, City, load
from railnb.errors import InputError
from railnb.publish import notebooks, site, summary
from railnb.publish.chapters import CHAPTERS
from railnb.publish.notebooks import Run
from railnb.publish.output import replacing
from railnb.resources import scratch

RESULTS_FORMAT = 1
SUMMARIES = ("scoreboard", "which-method")  # these read the other pages' results
WALKTHROUGH = "your-city"  # this one brings its own export
LIBRARIES = (
    "railnb numpy pandas scipy numba duckdb statsmodels arch scikit-learn pywavelets holidays"
)
NOT_CHOSEN = "This chapter was not among those chosen for this build."


def build(
    source: str | Path | City | None,
    output: str | Path,
    *,
    chapters: Sequence[str] = (),
    parameters: dict[str, Any] | None = None,
    jobs: int | None = None,
) -> Path:
    """Write one city's book, or with no source the simulated one. Returns its front page."""
    sources = [source] if source else list(dict.fromkeys(s for c in CHAPTERS for s in c.simulated))
    return _publish(sources, {}, not source, Path(output), chapters, parameters or {}, jobs)


def audit(
    output: str | Path,
    *,
    data: str | Path | None = None,
    cities: Sequence[str] = (),
    chapters: Sequence[str] = (),
    parameters: dict[str, Any] | None = None,
    jobs: int | None = None,
) -> Path:
    """Write the book with every chapter on every real city that supports it."""
    for name in set(cities) - set(REAL):
        raise InputError(f"'{name}' is not one of the real cities: {', '.join(REAL)}.")
    sources = [name for name in REAL if name in (cities or REAL)]
    return _publish(sources, {"data": data}, False, Path(output), chapters, parameters or {}, jobs)


def _publish(
    sources: Sequence[str | Path | City],
    options: dict[str, Any],
    own_cities: bool,
    output: Path,
    chosen: Sequence[str],
    parameters: dict[str, Any],
    jobs: int | None,
) -> Path:
    names = [*(chapter.name for chapter in CHAPTERS), WALKTHROUGH]
    for name in set(chosen) - set(names):
        raise InputError(f"There is no chapter '{name}'. Choose from {', '.join(names)}.")
    if jobs is not None and jobs < 1:
        raise InputError(f"--jobs is a number of cores, 1 or more, not {jobs}.")
    defaults = {name: notebooks.defaults(name) for name in chosen or names}
    given = notebooks.checked(
        parameters, {k: v for each in defaults.values() for k, v in each.items()}
    )
    with replacing(output) as new:
        cities = {city.name: city for city in (load(source, **options) for source in sources)}
        runs = [
            *_plan(cities, own_cities, defaults),
            Run(WALKTHROUGH, WALKTHROUGH, lack=NOT_CHOSEN * (WALKTHROUGH not in defaults)),
        ]
        last = [Run(name, name) for name in SUMMARIES]
        results, source = new / "results", scratch()
        (source / "notebooks").mkdir(parents=True)
        snapshots = {name: _snapshot(city) for name, city in cities.items()}
        for run in runs + last:
            run.parameters = {k: given.get(k, v) for k, v in defaults.get(run.chapter, {}).items()}
            run.environment = {
                "RAILNB_RESULTS": str((results / run.page).absolute()),
                "RAILNB_CITY": snapshots.get(run.city, ""),
            }
        with tqdm(
            total=len(runs + last) + 1, unit="page", file=sys.stderr, desc="Running chapters"
        ) as progress:
            _run_all(runs, source / "notebooks", jobs, progress)
            for run in runs:
                if run.lack:  # it may have stopped half way
                    shutil.rmtree(results / run.page, ignore_errors=True)
            summary.collect(
                results, [(r.page, r.chapter, r.city) for r in runs if not r.lack], cities
            )
            _write_manifest(results, cities, runs)
            _run_all(last, source / "notebooks", jobs, progress)
            progress.set_description("Writing pages")
            sections = {
                name: [r.page for r in runs if r.chapter == name != r.page] for name in names
            }
            site.render(source, sections, new / "html")
            shutil.copytree(results, new / "html" / "results")  # so that the site can link to them
            progress.update()
        shutil.rmtree(source)
    return output / "html" / "index.html"


def _plan(cities: dict[str, City], own_cities: bool, chosen: dict[str, Any]) -> list[Run]:
    """A chapter's first city gets the chapter's own page; the others get pages below it."""
    runs = []
    for chapter in CHAPTERS:
        if chapter.name not in chosen:
            runs.append(Run(chapter.name, chapter.name, lack=NOT_CHOSEN))
            continue
        lacking = {
            name: chapter.lacks(cities[name])
            for name in (chapter.simulated if own_cities else cities)
        }
        able = [name for name, lack in lacking.items() if not lack][: 1 if chapter.once else None]
        for i, name in enumerate(able):
            page = f"{chapter.name}-{name}" if i else chapter.name
            runs.append(Run(page, chapter.name, name, suffix=f" ({name})" * (len(able) > 1)))
        if not able:
            name, lack = next(iter(lacking.items()))
            runs.append(
                Run(
                    chapter.name,
                    chapter.name,
                    name,
                    lack=f"This chapter was not run. It needs {lack}.",
                )
            )
    return runs


def _snapshot(city: City) -> str:
    """The city as read once, for every kernel to open."""
    path = scratch(".joblib")
    joblib.dump(city, path)
    return str(path)


def _run_all(runs: list[Run], folder: Path, jobs: int | None, progress: Any) -> None:
    pool = ThreadPoolExecutor(jobs or joblib.cpu_count())
    try:
        futures = {pool.submit(run.write, folder): run for run in runs}
        for future in as_completed(futures):
            future.result()
            progress.set_postfix_str(futures[future].page, refresh=False)
            progress.update()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        for run in runs:
            run.stop()
        pool.shutdown()


def _write_manifest(results: Path, cities: dict[str, City], runs: list[Run]) -> None:
    manifest = {
        "format": RESULTS_FORMAT,
        "seed": next((run.parameters["seed"] for run in runs if "seed" in run.parameters), 0),
        "cities": {
            name: {
                "simulated": city.simulated,
                "slot_minutes": city.counts.slot,
                "series": len(city.counts.series),
                "days": [str(day.date()) for day in city.counts.days[[0, -1]]],
                "inputs": city.inputs(),
            }
            for name, city in cities.items()
        },
        "pages": {
            run.page: {"city": run.city, "parameters": run.parameters, "skipped": run.lack}
            for run in runs
        },
        "versions": {"python": sys.version.split()[0]}
        | {name: version(name) for name in LIBRARIES.split()},
    }
    (results / "manifest.json").write_text(
        json.dumps(manifest, indent=1, ensure_ascii=False) + "\n", encoding="utf-8"
    )
