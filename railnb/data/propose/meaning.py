"""Which columns say which way, where and how many. A header decides; without one, we ask."""

from itertools import combinations

from railnb.data.propose.column import Column, senses, side_of
from railnb.data.propose.draft import Draft

PLACES = ("station", "line", "device", "origin", "destination")


def find_direction(draft: Draft, options: list[Column]) -> None:
    """Words settle it. Nothing in 0 and 1, or in North and South, says that one is an entry."""
    options = [c for c in options if c.sense not in PLACES]
    for column in (c for c in draft.free("text") if c.variety <= (8 if c in options else 1)):
        ways = {side: [v for v in column.distinct if side_of(v) == side] for side in ("in", "out")}
        if all(ways.values()) or all(side_of(v) and "?" not in senses(v) for v in column.distinct):
            draft.keys |= {"direction": column.name, "directions": ways}
            draft.drop(column, [v for v in column.distinct if not side_of(v)], "neither way")
            return
    unnamed = [c for c in options if not c.sense and c.variety == 2]
    placed = len(options) > 1 or draft.named("station", "line")  # or else it is the station
    coded = [c for c in options if c.sense == "direction" and c.variety > 1] or placed and unnamed
    if coded and not any(side_of(c.name) for c in draft.named("count") + draft.role("entries")):
        draft.keys["direction"] = name = coded[0].name
        a, b = sorted(coded[0].filled.value_counts().index[:2])
        codes = ({"in": a, "out": b}, {"in": b, "out": a}, {"in": "*"})
        draft.settle(f"Which {name} is an entry? * is all.", [{"directions": c} for c in codes])


def find_places(draft: Draft, options: list[Column]) -> None:
    """The station, or the two ends of a trip. Of a station's id and name, the more telling."""
    options = [c for c in draft.free() if c in options]
    options.sort(key=lambda c: (-c.variety, c.kind != "text"))
    named = [c for c in options if c.sense in ("station", "origin", "destination")]
    starts = [c for c in named if c.words & {"origin", "in"}]
    ends = [c for c in named if c.words & {"destination", "out"} and c not in starts]
    unnamed = [c for c in options if not c.sense and c.variety > 1]
    pairs = [(a, b) for a, b in combinations(named or unnamed, 2) if _shared(a, b) > 0.75]
    if starts and ends:
        end = max(ends, key=lambda c: _shared(starts[0], c))
        draft.keys |= {"origin": starts[0].name, "destination": end.name}
    elif pairs and not draft.counted:
        a, b = (column.name for column in sorted(pairs[0], key=draft.columns.index))
        ways = [{"origin": a, "destination": b}, {"origin": b, "destination": a}]
        draft.settle("Which column is where a trip starts?", ways)
    else:
        draft.choose("station", named[:1] or unnamed)


def _shared(a: Column, b: Column) -> float:
    """How far two different columns draw on the same values."""
    differ = (a.values != b.values).mean() > 0.3
    return float(differ * len({*a.distinct} & {*b.distinct}) / max(a.variety, b.variety))


def find_counts(draft: Draft, numbers: list[Column]) -> None:
    def plainest(columns: list[Column]) -> list[Column]:  # `ridership`, not `baseline_ridership`
        plain = [c for c in columns if "?" not in c.words] or columns
        return [c for c in plain if "total" in c.words] or plain

    entries, exits = ([c for c in numbers if side_of(c.name) == side] for side in ("in", "out"))
    both_ways = not draft.role("direction", "origin")
    if both_ways and ((entries and exits) or all(c in entries + exits for c in plainest(numbers))):
        unnamed = [c for c in draft.named("") if exits and c.countable]
        draft.choose("entries", plainest(entries) or unnamed, or_none=not entries)
        draft.choose("exits", plainest(exits))
    elif both_ways and len(numbers) == 2 and not any(c.sense for c in numbers):
        a, b = (column.name for column in numbers)
        ways = [{"entries": x, "exits": y} for x, y in ((a, b), (b, a), (a, ""), (b, ""))]
        draft.settle("Which column holds entries, and which exits?", ways)
    else:
        draft.choose("count", plainest(numbers))
