"""Frames as HTML tables."""

from html import escape

import pandas as pd


def as_texts(frame: pd.DataFrame, decimals: int | None = None) -> pd.DataFrame:
    """Counts have no decimals, and all other numbers share one precision."""
    numbers = frame.select_dtypes("number").astype(float)
    fractions = [name for name, column in numbers.items() if (column.dropna() % 1).any()]
    if decimals is None:
        sizes = numbers[fractions].drop(columns=["saved", "low", "high"], errors="ignore").abs()
        decimals = 2 if (sizes.max() < 5).any() else 1

    def texts(name: str, column: pd.Series) -> pd.Series:
        if pd.api.types.is_datetime64_any_dtype(column):
            text = column.dt.strftime("%Y-%m-%d %H:%M").str.removesuffix(" 00:00")
        elif name in numbers:
            text = numbers[name].map(f"{{:z,.{decimals * (name in fractions)}f}}".format)
        else:
            text = column.astype(object).map(str)
        return text.astype(object).where(column.notna(), "")

    return pd.DataFrame({name: texts(name, column) for name, column in frame.items()})


def as_html(cells: pd.DataFrame, numeric: set[str]) -> str:
    """The cells are ready HTML; the headers are text."""
    sides = [' class="number"' * (column in numeric) for column in cells]
    titles = (escape(str(column).replace("_", " ")) for column in cells)
    head = "".join(f"<th{side}>{title}</th>" for title, side in zip(titles, sides, strict=True))
    lines = (
        "".join(f"<td{side}>{cell}</td>" for cell, side in zip(row, sides, strict=True))
        for row in cells.to_numpy()
    )
    body = "".join(f"<tr>{line}</tr>" for line in lines)
    return f"<div><table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div>"
