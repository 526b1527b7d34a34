"""What `railnb check` prints."""

from dataclasses import dataclass

import pandas as pd

from railnb.data import quality
from railnb.data.city import City, check_city
from railnb.publish.chapters import chapters

PRINTED_ROWS = 14


@dataclass(frozen=True)
class Report:
    summary: str
    findings: list[str]
    tables: dict[str, pd.DataFrame]

    def __str__(self) -> str:
        lines = [f"- {finding}" for finding in self.findings or ["Nothing looks wrong."]]
        parts = [self.summary, "\n".join(["What matters", *lines])]
        for title, table in self.tables.items():
            more = f"\n... and {len(table) - PRINTED_ROWS:,} more" * (len(table) > PRINTED_ROWS)
            if len(table):
                parts.append(f"{title}\n{table.head(PRINTED_ROWS).to_string(index=False)}{more}")
        return "\n\n".join(parts)


def check(city: City) -> Report:
    """Report data quality, and which chapters the data supports.

    Parameters
    ----------
    city : City

    Returns
    -------
    Report
        Print it, or read its `summary`, its `findings`, and its `tables` by title.

    Examples
    --------
    >>> railnb.check(railnb.load("beijing-sim")).tables["Gaps"].empty
    True
    """
    check_city(city)
    city = city.for_counting_trips()
    lacking = {
        chapter.name: chapter.lacks(city)
        for chapter in chapters().values()
        if chapter.reads == "a city"
    }
    rows = [(name, f"no: needs {lack}" if lack else "yes") for name, lack in lacking.items()]
    support = pd.DataFrame(rows, columns=["chapter", "supported"])
    tables = quality.report(city)
    return Report(
        quality.summary(city), quality.findings(city, tables), tables | {"Chapters": support}
    )
