"""A sheet's columns under the names of their roles, with a row for each count."""

import re

from railnb.data.cityfile import RECORD_LAYOUTS, Table
from railnb.data.counts import NETWORK
from railnb.data.read import spelling
from railnb.data.read.dates_in_parts import date_cell, with_year
from railnb.data.read.header import SEEN_COLUMNS, cell_kind
from railnb.data.read.sheet import Sheet
from railnb.data.sql import literal, one_of
from railnb.errors import Ambiguous, InputError

ROW_NUMBERS = ("#", "no", "no.", "row", "rownumber", "index", "unnamed:0", "序号", "序號")
Roles = dict[str, str]  # SQL for each role


def is_split(table: Table) -> bool:
    """Whether the date and the time of day are apart, rather than in one stamp."""
    columns = table.columns
    if columns.date and table.layout != "wide-times":
        return bool(columns.time or columns.hour)
    return bool(columns.day or table.dated) or table.layout in ("wide-dates", "wide-times")


def select_roles(sheet: Sheet, table: Table) -> str:
    """A select list. Where a row holds several counts, it is unnested into a row for each."""
    cell = {role: sheet.column(name) for role, name in table.columns.named().items()}
    roles = _when(sheet, table, cell) | _who(sheet, table, cell) | _flags(sheet, table, cell)
    spread = spread_of(sheet, table)
    for role in spread[0] if spread else ():
        roles[role] = f"unnest([{', '.join(each[role] for each in spread)}])"
    return ", ".join(f"{sql} AS {role}" for role, sql in roles.items())


def _when(sheet: Sheet, table: Table, cell: Roles) -> Roles:
    clock = cell.get("hour") or cell.get("time")
    if "hour" in cell and "minute" in cell:
        clock = rf"regexp_extract({clock}, '\d+') || ':' || lpad(trim({cell['minute']}), 2, '0')"
    if is_split(table):
        when = {"date": date_cell(sheet, table, cell), "time": clock or "'00:00'"}
    else:
        when = {"date": "NULL::VARCHAR", "time": with_year(clock or cell["date"], sheet, table)}
    return when | {"exit_time": cell.get("exit_time", "NULL::VARCHAR")}


def _who(sheet: Sheet, table: Table, cell: Roles) -> Roles:
    card, parts = cell.get("card", "NULL::VARCHAR"), list(map(sheet.column, table.parts))
    if "direction" in cell and table.directions == {"in": ["*"]}:  # no directions: they add up
        parts.append(cell["direction"])
    return {
        "station": cell.get("station") or cell.get("origin") or literal(NETWORK),
        "destination": cell.get("destination", "NULL::VARCHAR"),
        "direction": cell.get("direction", literal(table.direction)),
        "count": _number(sheet, cell["count"]) if "count" in cell else "NULL::VARCHAR",
        "card": f"CASE WHEN {_is_card(card)} THEN {card} END",
        "part": f"concat_ws('|', '', {', '.join(parts) or 'NULL'})",
    }


def _is_card(cell: str) -> str:
    """Most ids are told by their length, which is faster than comparing them."""
    longest = max(len(blank.encode()) for blank in spelling.MISSING)
    return f"if(strlen({cell}) > {longest}, true, NOT {one_of(cell, spelling.MISSING)})"


def _flags(sheet: Sheet, table: Table, cell: Roles) -> Roles:
    def matches(filters: dict[str, list[str]]) -> list[str]:
        return [one_of(f"{sheet.column(name)}::VARCHAR", vs) for name, vs in filters.items()]

    by_name = sorted(range(len(sheet.names)), key=lambda i: spelling.fold(sheet.names[i]))
    unwanted = [*matches(table.drop), *(f"NOT {match}" for match in matches(table.keep))]
    filled = [f"coalesce(c{i}::VARCHAR <> '', false)" for i in by_name[:SEEN_COLUMNS]]
    many = " + ".join(f"{each}::INT" for each in filled)
    flags = {
        "filtered": " OR ".join(["false", *unwanted]),
        "shared": " OR ".join(["false", *matches(table.shared_cards)]),
        "lone": f"if({filled[0]} AND {filled[-1]}, {len(filled) == 1}, {many} <= 1)",
        "extra": "extra",
    }
    if table.layout in RECORD_LAYOUTS:
        flags["fingerprint"] = _fingerprint(sheet, cell, by_name)
        flags["lone"] = " AND ".join(f"{c} IS NULL" for c in cell.values() if c != "c0") or "true"
    return flags


def _fingerprint(sheet: Sheet, cell: Roles, columns: list[int]) -> str:
    """A hash of each row that names a card. A new row number does not make it a new record."""
    if "card" not in cell:
        return "NULL::UBIGINT"
    numbering = [i for i in columns if spelling.header_key(sheet.names[i]) in ROW_NUMBERS]
    ignored = {f"c{i}" for i in (*numbering, *sheet.blank_headers)} - {*cell.values()}
    compared = [f"c{i}" for i in columns if f"c{i}" not in ignored]
    return f"CASE WHEN {_is_card(cell['card'])} THEN hash({', '.join(compared)}) END"


def _number(sheet: Sheet, column: str) -> str:
    """A number that was stored as one gets an exponent, and so is never guessed at."""
    return rf"regexp_replace({column}, '(\.\d+)$', '\1e0')" if column in sheet.typed else column


def spread_of(sheet: Sheet, table: Table) -> list[Roles]:
    """For a row that holds several counts: what each of them is."""
    cell = {role: sheet.column(name) for role, name in table.columns.named().items()}
    if table.layout == "od":
        ends = (
            (cell["origin"], "in", cell["destination"]),
            (cell["destination"], "out", cell["origin"]),
        )
        rest = _who(sheet, table, cell)["part"]
        return [
            {"station": here, "direction": literal(side), "part": f"concat({rest}, '|', {there})"}
            for here, side, there in ends
        ]
    if table.layout.startswith("wide-"):
        return _wide_columns(sheet, table)
    return [
        {"direction": literal(side), "count": _number(sheet, cell[role])}
        for role, side in (("entries", "in"), ("exits", "out"))
        if role in cell
    ]


def _wide_columns(sheet: Sheet, table: Table) -> list[Roles]:
    role = table.layout.removeprefix("wide-")[:-1]
    taken = {sheet.column(name) for name in table.headers()}
    skipped = {spelling.fold(name) for name in (*table.ignore, *spelling.TOTALS)}
    sides = [w for words in (spelling.DIRECTION_WORDS | table.directions).values() for w in words]
    spread = []
    for i, name in enumerate(sheet.names):
        label, side = (
            spelling.split_side(name, sides) if table.directions_in_headers else (name, "")
        )
        if (
            f"c{i}" in taken
            or i in sheet.blank_headers
            or skipped & {*map(spelling.fold, (name, label))}
        ):
            continue
        timely = table.dated or cell_kind(label) != "text" or spelling.parse_clock(label)
        if role != "station" and not (re.search(r"\d", label) and timely):
            raise InputError(
                f"{sheet.label}: column '{name}' is not a {role}. List it in `ignore:`."
            )
        text = with_year(literal(label), sheet, table) if role == "date" else literal(label)
        direction = {"direction": literal(side)} if table.directions_in_headers else {}
        spread.append({role: text, "count": _number(sheet, f"c{i}")} | direction)
    if not spread:
        raise InputError(f"{sheet.label} has no columns of counts.")
    if table.directions_in_headers and not table.directions:
        _check_lower_labels(sheet)
    return spread


def _check_lower_labels(sheet: Sheet) -> None:
    """Under each station of a two-row header, words that we do not know may be the directions."""
    unknown = (name for name in sheet.names if " | " in name and not spelling.split_side(name)[1])
    labels = dict.fromkeys(name.split(" | ")[-1] for name in unknown)
    if len(words := [word for word in labels if spelling.fold(word) not in spelling.TOTALS]) > 1:
        a, b = words[:2]
        codes = ({"in": a, "out": b}, {"in": b, "out": a}, {"in": "*"})
        raise Ambiguous(
            f"{sheet.label}: which of the headers '{a}' and '{b}' is an entry? Set `directions:`.",
            "Which header is an entry? * is all.",
            [{"directions": each} for each in codes],
        )
