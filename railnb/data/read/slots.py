"""How long the data's slots are, and which hours its service day has."""

import numpy as np
import pandas as pd

from railnb.data.cityfile import MAX_SLOT, MINUTES_A_DAY, CityFile, slot_text
from railnb.data.read.ledger import Sieve
from railnb.data.read.plausible import one_slot_a_day
from railnb.data.read.rows import Rows
from railnb.errors import InputError

RECORD_SLOT = 15  # minutes, where none is asked for
TELLING_TIMES, TELLING_RECORDS = 12, 200


def tally_slot(asked: int | None) -> int:
    """The slot in which records are first counted. Days are summed from it afterwards."""
    return asked if asked and asked < MINUTES_A_DAY else RECORD_SLOT


def record_slot(minute: np.ndarray, sieve: Sieve, asked: int | None, rows: Rows) -> int:
    """Records that are stamped by the hour, or by the day, cannot fill shorter slots."""
    clocks = np.flatnonzero(np.bincount(minute % MINUTES_A_DAY))
    many = sieve.rows.sum(where=sieve.kept) >= TELLING_RECORDS
    exact = not sieve.cells["last"][sieve.kept].any()
    if len(clocks) == 1 and exact and (many or not clocks[0]):
        if asked != MINUTES_A_DAY:
            raise one_slot_a_day(rows, clocks[0])
        return MINUTES_A_DAY
    hourly = not (clocks % 60).any() and len(clocks) >= 8 and many
    if hourly and asked and asked < 60:
        raise InputError(
            f"{sieve.label}: its times are whole hours, so slots cannot be {asked} minutes."
        )
    return 60 if hourly and asked in (None, MINUTES_A_DAY) else tally_slot(asked)


def stamped_by_the_hour(sieve: Sieve) -> bool:
    """Whether the records have no minutes, whatever slot they were counted in."""
    cells = sieve.cells.loc[sieve.kept, ["time", "last"]]
    seconds = 60 * cells.time.dt.minute + cells["last"]
    return sieve.rows.sum(where=sieve.kept) >= TELLING_RECORDS and not (seconds % 3600).any()


def own_slot(seconds: np.ndarray, stated: int | None, label: str) -> int:
    """The longest slot, up to the commonest step between times, that four in five of them fit."""
    times, whole_day = np.sort(pd.unique(seconds)), 60 * MINUTES_A_DAY
    lone = 60 * (stated or 0) if times[0] % whole_day else whole_day
    commonest = pd.Series(np.diff(times)).mode().min() if len(times) > 1 else lone
    if commonest >= whole_day - 3600 and len(np.unique(times // whole_day)) == len(times):
        if len(times) > 2 and np.diff(times).min() >= 7 * whole_day:
            raise InputError(
                f"{label}: its dates are {commonest // whole_day} days apart. railnb needs a count "
                "for each day, not totals by week or month."
            )
        return MINUTES_A_DAY
    if commonest > 60 * MAX_SLOT and len(clocks := np.unique(times % whole_day)) >= 8:  # sparse
        commonest = np.diff(clocks).min()
    slots = [
        60 * n for n in range(MAX_SLOT, 0, -1) if MINUTES_A_DAY % n == 0 and 60 * n <= commonest
    ]
    step = next((s for s in slots if np.bincount(times % s).max() >= 0.8 * len(times)), 0)
    if not step or commonest > 60 * MAX_SLOT:
        raise InputError(
            f"{label}: the times do not show a slot of 1 to {MAX_SLOT} minutes, or of a day. "
            "If each row is one tap, `railnb init` writes a city file that says so."
        )
    phase = np.bincount(times % step).argmax()
    if len(odd := times[times % step != phase]):
        raise InputError(
            f"{label}: {pd.Timestamp(odd[0], unit='s')} is not the start of one of its "
            f"{step // 60}-minute slots. Correct the time."
        )
    return step // 60


def check_one_slot(seconds: np.ndarray, file: np.ndarray, slot: int, labels: list[str]) -> None:
    """Daily totals beside hourly counts would pass for the hour after midnight."""
    times = pd.DataFrame({"file": file, "second": seconds}).drop_duplicates()
    for number, own in times.groupby("file").second:
        step = int(np.gcd.reduce(own - own.iloc[0])) // 60
        daily = step == MINUTES_A_DAY and not own.iloc[0] % (60 * step)
        if step > slot and (daily or (len(own) >= TELLING_TIMES and step <= MAX_SLOT)):
            raise InputError(
                f"{labels[number]} has slots of {slot_text(step)}, but other files have "
                f"{slot_text(slot)}. Leave one kind out, or give each its own table and `slot:`."
            )


def slot_starts(seconds: np.ndarray, kept: np.ndarray, slot: int, at_end: np.ndarray) -> np.ndarray:
    """Times that mark a slot's end, as its start. 06:59 and 06:59:59 can only be ends."""
    short = -int(seconds[kept.argmax()]) % (60 * slot)
    if short == 1 or (short == 60 and slot >= 5):
        return seconds + short - 60 * slot
    return seconds - 60 * slot * at_end


def service_hours(minutes: np.ndarray, slot: int, city: CityFile) -> tuple[int, int]:
    """The city file's hours, or all those with data: the day starts after the night's gap."""
    if slot == MINUTES_A_DAY:
        return 0, MINUTES_A_DAY
    if city.service:
        return city.service.start - (city.service.start - int(minutes[0])) % slot, city.service.end
    used = np.flatnonzero(np.bincount(minutes))
    before = np.r_[used[-1] - MINUTES_A_DAY, used[:-1]] + slot
    night = np.where((before < 5 * 60) & (used > 60), used - before, 0)
    night[0] = used[0] - before[0] if used[0] > 60 or not night.any() else night[0]
    if not night.any() and (turn := max(table.next_day_before for table in city.tables)):
        turn -= slot * any(table.time_marks == "end" for table in city.tables)
        return turn, turn + MINUTES_A_DAY
    first = int(night.argmax())
    return int(used[first]), int(before[first]) + MINUTES_A_DAY
