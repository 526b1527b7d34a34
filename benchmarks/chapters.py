"""Each chapter's code, on its default city and on a large one."""

from pathlib import Path

from benchmarks.measure import call, table, timed
from railnb.publish.chapters import on_cities

CARD_NEEDS = {"labelled_workdays", "days_of_trips"}


def seconds(size: str, *sources: str) -> dict[str, float]:
    import railnb
    from railnb.publish import notebooks, page

    page.show = lambda *_: None
    large = dict(zip(("counts", "cards"), map(railnb.load, sources), strict=False))
    times = {}
    for chapter in reversed(on_cities()):
        kind = "cards" if CARD_NEEDS & set(chapter.needs) else "counts"
        city = large[kind] if size == "large" else railnb.load(chapter.cities[0])
        assert not chapter.lacks(city)
        cells = [
            cell.source for cell in notebooks.read(chapter.name).cells if cell.cell_type == "code"
        ]
        code = "\n".join([cells[0], "source = city_to_time", *cells[1:]])
        times[chapter.name] = timed(lambda code=code, city=city: exec(code, {"city_to_time": city}))
    return times


def run(folder: Path) -> str:
    call("inputs.write_counts", folder / "counts.csv", 500, 500)
    call("records.write_trips", trips := folder / "trips.csv", 1_685_000)
    (city_file := folder / "city.yml").write_text(
        "format: 1\nname: large\ncountry: CN\ntables:\n"
        "  - {files: counts.csv, layout: counts, columns: {time: time, station: station, count: count}}\n"
    )
    one_core = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    small = call("chapters.seconds", "small", **one_core).result
    large = call("chapters.seconds", "large", city_file, trips, **one_core).result
    return f"""\
Seconds on one core, with the city already read. The large city is simulated: 500 stations over 500
days, so that a holiday repeats, or 1.7 million trips for the two chapters on cards.

{table(["chapter", "default city", "large city"], [(name, small[name], large[name]) for name in small])}"""
