"""What `railnb check` prints."""

from dataclasses import dataclass

import pandas as pd

from railnb.data import quality
from railnb.data.city import City, check_city
from railnb.publish.chapters import on_cities

PRINTED_ROWS = 20


@dataclass(frozen=True)
class Report:
    summary: str
    tables: dict[str, pd.DataFrame]

    def __str__(self) -> str:
        parts = [self.summary]
        for title, table in self.tables.items():
            shown = table.head(PRINTED_ROWS).to_string(index=False) if len(table) else "none"
            more = f"\n... and {len(table) - PRINTED_ROWS:,} more" * (len(table) > PRINTED_ROWS)
            parts.append(f"{title}\n{shown}{more}")
        return "\n\n".join(parts)


def check(city: City) -> Report:
    """Report data quality, and which chapters the data supports.

    Parameters
    ----------
    city : City

    Returns
    -------
    Report
        Print it, or read its `summary` and its `tables`, which are frames by title.

    Examples
    --------
    >>> railnb.check(railnb.load("beijing-sim")).tables["Gaps"].empty
    True
    """
    check_city(city)
    lacking = {chapter.name: chapter.lacks(city) for chapter in reversed(on_cities())}
    rows = [(name, f"no: needs {lack}" if lack else "yes") for name, lack in lacking.items()]
    support = pd.DataFrame(rows, columns=["chapter", "supported"])
    return Report(quality.summary(city), quality.report(city) | {"Chapters": support})
