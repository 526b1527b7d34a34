"""The forecast as one HTML file that needs no other. The template escapes all text."""

from pathlib import Path

import jinja2
import numpy as np
import pandas as pd

from railnb.data.cityfile import slot_text
from railnb.publish import plots
from railnb.publish.outlook import Outlook
from railnb.publish.outlook_figures import coming_days, station_curves

TEMPLATE = Path(__file__).with_name("outlook.html.jinja")
LISTED = 10
SIDES = {"in": "entries", "out": "exits"}


def rounded(number: float) -> str:
    """To three figures, since a forecast has no more."""
    return "" if pd.isna(number) else f"{float(f'{number:.3g}'):,.0f}"


def change(ratio: float) -> str:
    return f"{ratio - 1:+z.0%}".replace("-", "−") if np.isfinite(ratio) else ""


def by_place(outlook: Outlook, level: str) -> pd.DataFrame:
    """Each group's or station's total, and its busiest day with that day's range. Busiest first."""
    totals = outlook.totals
    rows = totals[(totals.level == level) & (totals.direction == outlook.side)]
    rows = rows.assign(total=rows.groupby("name").forecast.transform("sum"))
    return rows.sort_values(["total", "forecast"], ascending=False, kind="stable").drop_duplicates(
        "name"
    )


def render(outlook: Outlook) -> str:
    forecast, days, counts = outlook.forecast, outlook.days, outlook.city.counts
    stations = by_place(outlook, "station")
    names = list(dict.fromkeys([*stations.name, *counts.series.station]))
    peaks = forecast.sort_values("forecast", ascending=False, kind="stable").drop_duplicates(
        "station"
    )
    events = outlook.events.drop(columns="day").drop_duplicates()
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    environment.filters |= {"rounded": rounded, "change": change}
    return environment.from_string(TEMPLATE.read_text(encoding="utf-8")).render(
        city=outlook.city,
        model=outlook.coming.model.name,
        daily=counts.daily,
        slot=slot_text(counts.slot),
        per_day=counts.per_day,
        sides=SIDES,
        side=SIDES[outlook.side],
        both_sides=counts.series.direction.nunique() > 1,
        last_count=pd.Timestamp(forecast.attrs["last count"][outlook.side]),
        days=list(days.itertuples()),
        total=days.forecast.sum(),
        against_usual=days.forecast.sum() / (days.usual.sum(skipna=False) or np.nan),
        busiest=days.loc[days.forecast.idxmax()].to_dict(),
        picture=plots.picture(coming_days(days), "The network's total on each coming day"),
        events=list(events.groupby(["start", "end", "all_day", "kind"]).station.agg(list).items()),
        idle=list(stations.name[stations.total == 0]),
        groups=list(by_place(outlook, "group").itertuples()),
        stations=list(stations.head(LISTED).itertuples()),
        peaks=list(peaks[peaks.forecast >= 1].head(LISTED).itertuples()),
        notes=list(outlook.notes.groupby("note", sort=False).station.unique().items()),
        record=list(outlook.record.dropna().itertuples(index=False)),
        curves=list(zip(names, station_curves(outlook, names), strict=True)),
    )
