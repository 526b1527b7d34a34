"""Verdicts in words, the same on every page. A row is one of a table of claims."""

from collections.abc import Iterable
from html import escape
from typing import Any

import pandas as pd

from railnb.evaluation.claims import FAILS, HOLDS, REACHES, RULES_OUT, UNCLEAR, UNTESTED, Claim
from railnb.publish.summary import Summary

PHRASES = {
    HOLDS: "holds",
    FAILS: "does not hold",
    UNCLEAR: "is inconclusive",
    UNTESTED: "cannot be tested",
}


def listing(names: Iterable[str]) -> str:
    *others, last = list(names) or ["none"]
    return f"{', '.join(others)} and {last}" if others else last


def unit(measure: str) -> str:
    return "%" if measure.startswith("%") else " points"


def claimed(size: float, measure: str) -> str:
    return f"{size:g}{unit(measure)}".removesuffix("s" if size == 1 else "")


def anchor(row: Any) -> str:
    return f"verdict-{row.id}-{row.run.replace(' ', '-')}"


def chip(verdict: str) -> str:
    return f'<span class="verdict verdict-{verdict.split()[0]}">{verdict}</span>'


def interval(row: Any) -> str:
    ends = "" if pd.isna(row.low) else f"{row.low:z,.1f} to {row.high:z,.1f}; "
    return (
        ""
        if pd.isna(row.estimate)
        else f"{row.estimate:z,.1f} <small>({ends}{escape(row.basis)})</small>"
    )


def verdict_cell(row: Any, link: str = "") -> str:
    """The verdict, its effect and interval, its size, and whether a reading of ours changes it."""
    notes = []
    if isinstance(row.size, str) and row.size:
        notes.append(f"Its interval {_size_verb(row)} the claimed size.")
    if isinstance(row.depends_on, str) and row.depends_on:
        notes.append(f"Changes with: {escape(row.depends_on)}.")
    marked = f'<a href="{link}">{chip(row.verdict)}</a>' if link else chip(row.verdict)
    return f"{marked} {interval(row)}" + f"<br><small>{' '.join(notes)}</small>" * bool(notes)


def claim_cell(claim: Claim) -> str:
    size = f" Claimed size: {claimed(claim.size, claim.measure)}." if claim.size else ""
    printed = f" As printed: {escape(claim.as_printed)}." if claim.as_printed else ""
    text = f"<strong>{escape(claim.claim)}</strong>" if claim.primary else escape(claim.claim)
    details = f"Paper: {escape(claim.printed)}. Effect: {escape(claim.measure)}.{printed}{size}"
    return f"{text}<br><small>{details}</small>"


def on_one_city(row: Any) -> str:
    text = f"“{row.claim}” {PHRASES[row.verdict]}"
    if pd.isna(row.low):
        return f"{text} ({row.basis})."
    text += f": the effect is {row.estimate:z,.1f}{unit(row.measure)}, "
    text += f"with an interval from {row.low:z,.1f} to {row.high:z,.1f}"
    return text + (f", which {_against_size(row)}." if row.size else ".")


def on_all_cities(summary: Summary, chapter: str, claim: Claim) -> str:
    """The fair verdicts on a claim, city by city."""
    rows = summary.claim(chapter, claim.id)
    parts = [
        f"{phrase} in {listing(map(summary.title, cities))}"
        for verdict, phrase in PHRASES.items()
        if len(cities := rows.index[rows.verdict == verdict])
    ]
    if not parts:
        return f"“{claim.claim}” was not tested."
    sizes = f" The effect is {span(rows)}." if rows.estimate.notna().any() else ""
    return f"“{claim.claim}” {'; it '.join(parts)}.{sizes}"


def span(rows: pd.DataFrame) -> str:
    """From the least effect to the greatest, over cities."""
    ends = dict.fromkeys(f"{each:z,.1f}" for each in (rows.estimate.min(), rows.estimate.max()))
    return " to ".join(ends) + unit(rows.measure.iloc[0])


def tally(rows: pd.DataFrame) -> str:
    """How many cities give each verdict, and how many rule out the claimed size."""
    numbers = {verdict: (rows.verdict == verdict).sum() for verdict in PHRASES}
    numbers["size ruled out"] = (rows["size"] == RULES_OUT).sum()
    return "; ".join(f"{words} in {number}" for words, number in numbers.items() if number)


def _size_verb(row: Any) -> str:
    """An interval that also reaches below zero is no support for the size."""
    if row.size != REACHES:
        return "rules out"
    return "reaches" if row.verdict == HOLDS else "does not rule out"


def _against_size(row: Any) -> str:
    return f"{_size_verb(row)} the claimed {claimed(row.claimed, row.measure)}"
