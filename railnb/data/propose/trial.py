"""Reading an export with a proposal, to find what is ambiguous and to show the result."""

import json
from pathlib import Path

from railnb.data.cityfile import FORMAT, QUESTION, CityFile, Columns
from railnb.data.overview import in_a_line
from railnb.data.propose.draft import Draft, Keys
from railnb.data.read.reading import Reading, read_city
from railnb.errors import Ambiguous, InputError

CITY_KEYS = ("timezone", "absent", "slot")
KEY_OF = {"side": "direction"}  # in a draft, `direction` is the role and `side` the table's key


def as_yaml(value: object) -> str:
    return json.dumps(value, ensure_ascii=False).replace(f'"{QUESTION}"', QUESTION)


def nested(keys: Keys) -> Keys:
    """A table as the city file has it."""
    table = {key: keys[key] for key in ("files", "layout")}
    table["columns"] = {role: keys[role] for role in Columns.model_fields if role in keys}
    rest = (key for key in keys if key not in (*table, *table["columns"], *CITY_KEYS))
    return table | {KEY_OF.get(key, key): keys[key] for key in rest}


def attempt(tables: list[Keys], folder: Path) -> Reading | InputError:
    city = {key: keys[key] for keys in tables for key in CITY_KEYS if key in keys}
    city["tables"] = list(map(nested, tables))
    try:
        spec = CityFile.model_validate(city | {"format": FORMAT, "name": ""})
        return read_city(spec, folder, spec.slot)
    except ValueError as error:
        return error if isinstance(error, InputError) else InputError(" ".join(str(error).split()))


def ask_what_reading_shows(draft: Draft, folder: Path) -> Reading | InputError:
    """Whatever the reader finds ambiguous becomes a question."""
    while isinstance(result := attempt([draft.supposing()], folder), Ambiguous):
        draft.questions[result.question] = result.answers
    return result


def questions(draft: Draft, folder: Path) -> list[str]:
    """Each question, with what each answer would give."""
    lines = []
    for question, answers in draft.questions.items():
        lines.append(question)
        for answer in answers:
            result = attempt([draft.supposing(answer)], folder)
            gives = in_a_line(result.counts) if isinstance(result, Reading) else f"error: {result}"
            keys = ", ".join(f"{KEY_OF.get(k, k)}: {as_yaml(v)}" for k, v in answer.items())
            lines += [f"  {keys}", f"    gives {gives}"]
    return lines
