"""What a build was asked for, checked before any work, and the pages that follow from it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from railnb.data.city import City
from railnb.errors import InputError, listed
from railnb.parallel import cores
from railnb.publish import guests, notebooks
from railnb.publish.chapters import Chapter, chapters, on_cities
from railnb.publish.notebooks import Run

NOT_CHOSEN = "This chapter was not among those chosen for this build."


@dataclass(frozen=True)
class Request:
    parameters: dict[str, dict[str, Any]]  # for each chosen chapter, the values that it runs with
    models_file: str
    model_sources: dict[str, dict[str, str]]
    jobs: int

    @classmethod
    def checked(
        cls, chosen: Sequence[str], given: dict[str, Any] | None, models: Any, jobs: int | None
    ) -> Self:
        names = [name for name, chapter in chapters().items() if chapter.reads != "results"]
        chosen = listed(chosen) or names
        if unknown := [name for name in chosen if name not in names]:
            raise InputError(f"There is no chapter '{unknown[0]}'. Choose from {', '.join(names)}.")
        defaults = {name: notebooks.defaults(name) for name in chosen}
        known = {key: value for each in defaults.values() for key, value in each.items()}
        values = notebooks.checked(given or {}, known)
        parameters = {
            name: {key: values.get(key, default) for key, default in each.items()}
            for name, each in defaults.items()
        }
        file, sources = guests.pack(models if isinstance(models, list | tuple) else [models])
        scoring = [name for name in names if chapters()[name].takes_models]
        if sources and not set(scoring) & set(chosen):
            raise InputError(f"No chosen chapter scores your model. Add --chapter {scoring[0]}.")
        return cls(parameters, file, sources, cores(jobs))


def plan(
    cities: dict[str, City], request: Request, own_cities: bool
) -> tuple[list[Run], list[Run]]:
    """The pages that can run side by side, and those that then read their results."""
    runs = []
    for chapter in [*on_cities(), *(c for c in chapters().values() if c.reads == "nothing")]:
        if chapter.name not in request.parameters:
            runs.append(Run(chapter.name, chapter.name, lack=NOT_CHOSEN))
        elif chapter.reads == "nothing":
            runs.append(Run(chapter.name, chapter.name))
        else:
            names = chapter.cities if own_cities else list(cities)
            runs += _pages(chapter, [cities[name] for name in names])
    return runs, [Run(name, name) for name, each in chapters().items() if each.reads == "results"]


def _pages(chapter: Chapter, cities: list[City]) -> list[Run]:
    """A chapter's first city gets the chapter's own page; the others get pages below it."""
    name, lacks = chapter.name, [chapter.lacks(city) for city in cities]
    able = [city for city, lack in zip(cities, lacks, strict=True) if not lack]
    able = able[: 1 if chapter.once else None]
    if not able:
        return [
            Run(name, name, cities[0].name, lack=f"This chapter was not run. It needs {lacks[0]}.")
        ]
    pages = {f"{name}-{city.name}" if i else name: city for i, city in enumerate(able)}
    titles = {page: city.title for page, city in pages.items()}
    return [
        Run(page, name, city.name, suffix=f": {city.title}" * (len(able) > 1), siblings=titles)
        for page, city in pages.items()
    ]
