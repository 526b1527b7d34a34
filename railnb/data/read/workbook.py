"""A spreadsheet's cells, as text."""

import re
from datetime import date, datetime, time, timedelta
from typing import Any


def worksheet_rows(worksheet: Any) -> list[list[str]]:
    rows = [
        [_cell_text(cell) for cell in row] for row in worksheet.to_python(skip_empty_area=False)
    ]
    for (top, left), (bottom, _) in worksheet.merged_cell_ranges or ():
        for row in rows[top + 1 : bottom + 1]:  # a cell merged downwards labels each of its rows
            row[left : left + 1] = rows[top][left : left + 1]
    return rows if any(map(any, rows)) else []


def _cell_text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell)) if abs(cell) < 1e15 else f"{cell:e}"
    if isinstance(cell, float) and re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", str(cell)):
        return f"{cell:.4f}"  # so that 12.125 cannot pass for twelve thousand
    if isinstance(cell, timedelta):
        seconds = round(cell.total_seconds())
        return f"{seconds // 3600:02d}:{seconds // 60 % 60:02d}:{seconds % 60:02d}"
    if isinstance(cell, datetime | time):  # stored as floats, 06:15 can come back as 06:14:59.999
        moment = cell if isinstance(cell, datetime) else datetime.combine(date(2000, 1, 1), cell)
        text = str((moment + timedelta(milliseconds=500)).replace(microsecond=0))
        return text if isinstance(cell, datetime) else text[11:]
    return str(cell)
