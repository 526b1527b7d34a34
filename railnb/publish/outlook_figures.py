"""The pictures of the coming days, for the page that is sent out and for the book."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from railnb.data.counts import Counts
from railnb.publish import plots
from railnb.publish.outlook import Outlook

HOLIDAY, EVENT = plots.COLOURS[4], plots.COLOURS[3]


def label_days(axes: Axes, days: pd.DatetimeIndex, places: np.ndarray) -> None:
    every = -(-len(days) // 7)
    axes.set_xticks(places[::every], days[::every].strftime("%a\n%d"), fontsize="small")
    plots.short_numbers(axes.yaxis)


def coming_days(days: pd.DataFrame) -> Axes:
    """A bar for each day of `Outlook.days`, with its interval and a mark at a usual day."""
    axes, x = plots.axes("Day", "Passengers a day"), np.arange(len(days))
    holiday = (days.holiday != "").to_numpy()
    for these, colour, label in (
        (~holiday, plots.COLOURS[5], "forecast"),
        (holiday, HOLIDAY, "holiday"),
    ):
        if these.any():
            axes.bar(x[these], days.forecast[these], 0.7, color=colour, label=label)
    axes.vlines(x, days.lower, days.upper, "black", label="90% range")
    if days.usual.notna().any():
        axes.hlines(days.usual, x - 0.42, x + 0.42, plots.COLOURS[1], label="usual")
    if (event := (days.events != "").to_numpy()).any():
        height = np.full(event.sum(), 0.05 * days.upper.max())
        axes.plot(x[event], height, "^", color=EVENT, markeredgecolor="black", label="event")
    label_days(axes, pd.DatetimeIndex(days.day), x)
    axes.grid(False, axis="x")
    return axes


def station_curves(outlook: Outlook, stations: list[str]) -> Iterator[str]:
    """One small PNG for each station. What they all share is drawn only once."""
    ahead, figure = outlook.ahead, Figure(figsize=(plots.NARROW, 2), dpi=170)
    axes = figure.add_axes((0.15, 0.21, 0.84, 0.75))
    per_day, x = ahead.per_day, np.arange(ahead.flat.shape[1]) + 0.5
    _label_slots(axes, ahead)
    axes.yaxis.set_major_locator(MaxNLocator(3))
    axes.tick_params(labelsize="small")
    axes.grid(False, axis="x")
    for day in np.flatnonzero(ahead.calendar.named(ahead.days)).tolist():
        axes.axvspan(day * per_day, (day + 1) * per_day, color=HOLIDAY, alpha=0.15, linewidth=0)
    axes.set_xlim(0, len(x))
    axes.yaxis.set_animated(True)
    (canvas := FigureCanvasAgg(figure)).draw()
    shared = canvas.copy_from_bbox(figure.bbox)
    line = "o-" if len(x) <= 31 else "-"
    for station in stations:
        rows = np.flatnonzero(ahead.series.station == station)
        for row in rows:
            mean, lower, upper = outlook.band[:, row].reshape(3, -1)
            colour = plots.COLOURS[int(ahead.series.direction[row] == "out")]
            axes.fill_between(x, lower, upper, color=colour, alpha=0.2, linewidth=0)
            if len(rows) == 1:
                axes.plot(x, outlook.usual[row].ravel(), ":", color=plots.GREY, linewidth=1)
            axes.plot(x, mean, line, color=colour, linewidth=1.1, markersize=3)
        top = 1.1 * max(
            np.nanmax(outlook.band[2, rows]),
            np.nansum(np.fmax.reduce(outlook.usual[rows], None)),
            1,
        )
        ends = outlook.events.end[outlook.events.station == station] - pd.Timedelta(minutes=1)
        at = (ahead.times.searchsorted(ends, "right") - 0.5).clip(0.5)
        axes.plot(at, np.full(len(at), 0.96 * top), "v", color=EVENT, markersize=5)
        axes.set_ylim(0, top)
        canvas.restore_region(shared)
        axes.draw_artist(axes.yaxis)
        for each in [*axes.collections, *axes.lines]:
            axes.draw_artist(each)
            each.remove()
        yield plots.as_small_png(canvas)


def _label_slots(axes: Axes, ahead: Counts) -> None:
    if len(ahead.days) > 2 or ahead.daily:
        label_days(axes, ahead.days, ahead.per_day * (np.arange(len(ahead.days)) + 0.5))
    else:
        steps = np.arange(0, ahead.flat.shape[1], -(-ahead.flat.shape[1] // 5))
        axes.set_xticks(steps + 0.5, ahead.times[steps].strftime("%H:%M\n%a"))
        plots.short_numbers(axes.yaxis)
