"""A forecast with its totals and its context, and the page or workbook that holds them."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from railnb.data.calendar import Day
from railnb.data.city import City
from railnb.data.counts import Counts
from railnb.data.events import on_service_days
from railnb.errors import InputError
from railnb.evaluation.forecast import Coming, coming, for_model
from railnb.evaluation.record import recent_record
from railnb.gaps import median_of
from railnb.models import DEFAULT_MODEL
from railnb.publish.export import whole_file, write_workbook

PAGE = (".html", ".htm")
SUFFIXES = (*PAGE, ".xlsx")
USUAL_WEEKS = 5


@dataclass(frozen=True)
class Outlook:
    """What `outlook` returns.

    Attributes
    ----------
    forecast : DataFrame
        As from `railnb.forecast`.
    totals : DataFrame
        `day, level, name, direction, forecast, lower, upper`. The levels are network, group and
        station. Each is the sum of its rows of `forecast`, with an interval of its own.
    days : DataFrame
        The network's totals beside usual ones, with each day's holidays and events.
    notes : DataFrame
        `station, direction, note`.
    record : DataFrame
        The model's errors in the last four weeks, beside those of `last-week`.

    Examples
    --------
    >>> railnb.outlook(railnb.load("beijing-sim", slot="1h")).totals.level.value_counts().to_dict()
    {'station': 42, 'network': 14}
    """

    city: City
    horizon: int | str
    coming: Coming

    @property
    def forecast(self) -> pd.DataFrame:
        return self.coming.frame

    @cached_property
    def totals(self) -> pd.DataFrame:
        return self.coming.run.totals()

    @property
    def notes(self) -> pd.DataFrame:
        return pd.DataFrame(self.forecast.attrs["notes"], columns=["station", "direction", "note"])

    @cached_property
    def record(self) -> pd.DataFrame:
        return recent_record(self.city, self.coming.model, self.horizon)

    @cached_property
    def ahead(self) -> Counts:
        """The days that are forecast."""
        counts = self.coming.run.past.history.city.counts
        return counts.on(np.flatnonzero(counts.days.isin(self.totals.day)))

    @cached_property
    def band(self) -> np.ndarray:
        """[mean / lower / upper, series, day, slot] over `ahead`."""
        frame, ahead = self.forecast, self.ahead
        rows = pd.MultiIndex.from_frame(ahead.series).get_indexer(
            pd.MultiIndex.from_frame(frame[["station", "direction"]])
        )
        band = np.full((3, *ahead.flat.shape), np.nan)
        band[:, rows, ahead.times.get_indexer(frame.time)] = frame[["forecast", "lower", "upper"]].T
        return band.reshape(3, *ahead.values.shape)

    @cached_property
    def usual(self) -> np.ndarray:
        """[series, day, slot]: the median of the last five such weekdays that were no holiday."""
        past, usual = self.coming.run.past.city.counts, np.full(self.ahead.values.shape, np.nan)
        ordinary = (past.days < self.ahead.days[0]) & ~past.calendar.festive(past.days)
        for day, weekday in enumerate(self.ahead.days.day_of_week):
            alike = np.flatnonzero(ordinary & (past.days.day_of_week == weekday))[-USUAL_WEEKS:]
            if len(alike):
                usual[:, day] = median_of(past.values[:, alike], 1)
        return np.where(np.isnan(self.band[0]), np.nan, usual)

    @property
    def side(self) -> str:
        """Entries, unless the city has only exits."""
        return str(self.ahead.entries().series.direction[0])

    @cached_property
    def days(self) -> pd.DataFrame:
        ahead, rows = self.ahead, (self.ahead.series.direction == self.side).to_numpy()
        network = self.totals[
            (self.totals.level == "network") & (self.totals.direction == self.side)
        ]
        table = network.set_index("day")[["forecast", "lower", "upper"]].reindex(ahead.days)
        # A station that has ended, or is new, counts the same on both sides.
        made, usual = self.band[0, rows], self.usual[rows]
        ended = np.nansum(self.band[2, rows], (1, 2), keepdims=True) == 0
        like = np.where(np.isnan(usual) | ended, made, usual)
        table["usual"] = np.where(
            np.isfinite(usual).any(axis=(0, 2)), np.nansum(like, (0, 2)), np.nan
        )
        table["slots"] = np.isfinite(made).any(axis=0).sum(axis=1)
        table["holiday"] = ahead.calendar.titles(ahead.days)
        events = self.events.groupby("day").kind
        table["events"] = events.agg(lambda kinds: ", ".join(dict.fromkeys(kinds)))
        return (
            table.fillna({"events": ""}).dropna(subset="forecast").rename_axis("day").reset_index()
        )

    @cached_property
    def events(self) -> pd.DataFrame:
        """Those on the days that are forecast, with a row for each day."""
        events, ahead = on_service_days(self.city), self.ahead
        events = events[events.station.isin(ahead.series.station)]
        starts = ahead.days + pd.Timedelta(minutes=ahead.day_start)
        return pd.concat(
            events[(events.end > start) & (events.start < start + pd.Timedelta(days=1))].assign(
                day=day
            )
            for day, start in zip(ahead.days, starts, strict=True)
        )

    def write(self, path: str | Path) -> None:
        """Write the page for a manager, or the tables as a workbook.

        Parameters
        ----------
        path : path
            It ends in .html or .xlsx. The file is written whole or not at all.

        Examples
        --------
        >>> railnb.outlook(railnb.load("beijing-sim", slot="1h"), horizon="2d").write("week.html")
        """
        path = Path(path)
        if path.suffix.lower() not in SUFFIXES or path.is_dir():
            raise InputError(f"{path}: an outlook is a file that ends in .html or .xlsx.")
        with whole_file(path, self.city.files) as partial:
            if path.suffix.lower() in PAGE:
                from railnb.publish.outlook_page import render

                partial.write_text(render(self), encoding="utf-8")
            else:
                write_workbook(self._sheets(), partial)

    def _sheets(self) -> dict[str, pd.DataFrame]:
        about = {"city": self.city.title + " (simulated data)" * self.city.simulated}
        about |= {"model": self.coming.model.name, "lower, upper": "a 90% interval"}
        about |= {f"last count ({k})": v for k, v in self.forecast.attrs["last count"].items()}
        return {
            "Days": self.days,
            "Totals": self.totals,
            "Forecast": self.forecast,
            "Notes": self.notes,
            "Recent weeks": self.record.round(dict.fromkeys(self.record.columns[3:], 1)),
            "About": pd.DataFrame(about.items(), columns=["what", "value"]),
        }


def outlook(
    city: City,
    model: Any = DEFAULT_MODEL,
    horizon: int | str = "7d",
    *,
    train_from: Day | None = None,
    seed: int = 0,
) -> Outlook:
    """Forecast the coming days, with totals, notes and the model's recent record.

    Parameters
    ----------
    city, model, horizon, train_from, seed
        As for `forecast`.

    Returns
    -------
    Outlook

    Examples
    --------
    >>> week = railnb.outlook(railnb.load("beijing-sim", slot="1h"))
    >>> str(week.days.day.max().date())
    '2019-03-24'
    """
    made = coming(city, model, horizon, train_from, seed)
    return Outlook(for_model(city, made.model, train_from, None), horizon, made)
