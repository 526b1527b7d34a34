"""A whole book: plan the pages, run them side by side, and publish all or nothing."""

import shutil
import sys
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from typing import Any

import joblib
import pandas as pd
from tqdm import tqdm

from railnb.data import built_in
from railnb.data.city import City, load
from railnb.errors import InputError, listed
from railnb.publish import site, summary
from railnb.publish.chapters import chapters as chapters_by_name
from railnb.publish.chapters import on_cities
from railnb.publish.manifest import write_manifest
from railnb.publish.notebooks import Run
from railnb.publish.output import replacing
from railnb.publish.plan import Request, plan
from railnb.resources import scratch


def build(
    source: str | Path | pd.DataFrame | City | None,
    output: str | Path,
    *,
    chapters: Sequence[str] = (),
    parameters: dict[str, Any] | None = None,
    models: Sequence[Any] = (),
    jobs: int | None = None,
) -> Path:
    """Write one city's book, with its results.

    Parameters
    ----------
    source
        Anything that `load` takes. With None, each chapter gets its own simulated city.
    output : path
        The folder for `html/` and `results/`. They are replaced only if the build succeeds.
    chapters : list of str
        Run only these.
    parameters : dict
        Values for the notebooks' parameters, by name.
    models : list
        Your own models, as `backtest` takes them. They join the comparison and the scoreboard.
    jobs : int, optional
        How many chapters run at once; by default one for each core.

    Returns
    -------
    Path
        The book's front page.

    Examples
    --------
    >>> railnb.build("beijing-sim", "out", chapters=["data"]).as_posix()
    'out/html/index.html'
    """
    request = Request.checked(chapters, parameters, models, jobs)
    simulated = dict.fromkeys(city for chapter in on_cities() for city in chapter.cities)
    sources: list[Any] = list(simulated) if source is None else [source]
    return _publish(map(load, sources), request, Path(output), own_cities=source is None)


def audit(
    output: str | Path,
    *,
    data: str | Path | None = None,
    cities: Sequence[str] = (),
    chapters: Sequence[str] = (),
    parameters: dict[str, Any] | None = None,
    models: Sequence[Any] = (),
    jobs: int | None = None,
) -> Path:
    """Write the book with every chapter on every real city that supports it.

    Parameters
    ----------
    output, chapters, parameters, models, jobs
        As for `build`.
    data : path, optional
        The folder that holds the real cities' files. What is absent is downloaded into it.
    cities : list of str
        Audit only these.

    Returns
    -------
    Path
        The book's front page.

    Examples
    --------
    >>> railnb.audit("audit", cities=["hangzhou"], chapters=["data"]).as_posix()
    'audit/html/index.html'
    """
    real, cities = built_in.real_names(), listed(cities)
    if unknown := [name for name in cities if name not in real]:
        raise InputError(f"'{unknown[0]}' is not one of the real cities: {', '.join(real)}.")
    request = Request.checked(chapters, parameters, models, jobs)
    loaded = (load(name, data=data) for name in real if name in (cities or real))
    return _publish(loaded, request, Path(output), own_cities=False)


def _publish(loading: Iterable[City], request: Request, output: Path, own_cities: bool) -> Path:
    with replacing(output) as new:
        cities = {city.name: city for city in loading}
        runs, summaries = plan(cities, request, own_cities)
        results, source = new / "results", scratch()
        (folder := source / "notebooks").mkdir(parents=True)
        _equip(runs + summaries, cities, request, results)
        pages = len(runs + summaries) + 1
        with tqdm(total=pages, unit="page", file=sys.stderr, desc="Running chapters") as progress:
            _run_all(runs, folder, request.jobs, progress)
            _sum_up(results, runs, cities, request)
            _run_all(summaries, folder, request.jobs, progress)
            progress.set_description("Writing pages")
            _write_site(source, runs, new)
            progress.update()
        shutil.rmtree(source)
    return output / "html" / "index.html"


def _equip(runs: list[Run], cities: dict[str, City], request: Request, results: Path) -> None:
    """Tell each kernel where its city, its results and the user's models are."""
    snapshots = {name: _snapshot(city) for name, city in cities.items()}
    for run in runs:
        run.parameters = request.parameters.get(run.chapter, {})
        size = cities[run.city].counts.values.size if run.city else 0
        run.cost = chapters_by_name()[run.chapter].cost * (size + 200_000)
        run.environment = {
            "RAILNB_RESULTS": str((results / run.page).absolute()),
            "RAILNB_CITY": snapshots.get(run.city, ""),
            "RAILNB_MODELS": request.models_file,
        }


def _sum_up(results: Path, runs: list[Run], cities: dict[str, City], request: Request) -> None:
    for run in runs:
        if run.lack:  # it may have stopped half way
            shutil.rmtree(results / run.page, ignore_errors=True)
    summary.collect(results, [(r.page, r.chapter, r.city) for r in runs if not r.lack], cities)
    write_manifest(results, cities, runs, request.model_sources)


def _write_site(source: Path, runs: list[Run], output: Path) -> None:
    sections: dict[str, list[str]] = {}
    for run in runs:
        if run.page != run.chapter:
            sections.setdefault(run.chapter, []).append(run.page)
    site.render(source, sections, output / "html")
    shutil.copytree(output / "results", output / "html" / "results")  # for the site to link to


def _snapshot(city: City) -> str:
    """The city as read once, for every kernel to open."""
    path = scratch(".joblib")
    joblib.dump(city, path)
    return str(path)


def _run_all(runs: list[Run], folder: Path, jobs: int, progress: Any) -> None:
    pool = ThreadPoolExecutor(jobs)
    try:
        costliest = sorted(runs, key=lambda run: -run.cost)  # so that workers finish together
        futures = {pool.submit(run.write, folder): run for run in costliest}
        for future in as_completed(futures):
            future.result()
            progress.set_postfix_str(futures[future].page, refresh=False)
            progress.update()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        for run in runs:
            run.stop()
        pool.shutdown()
