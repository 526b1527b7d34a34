"""The book's few kinds of figure. Each takes its axis labels and returns axes to draw more on."""

from collections.abc import Mapping

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.ticker import FuncFormatter, MaxNLocator, MultipleLocator, NullFormatter

from railnb.data.cityfile import clock_text
from railnb.data.counts import Counts
from railnb.models.base import require

# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]
GREY = "#777777"
matplotlib.rcParams.update(
    {
        "svg.fonttype": "none",
        "svg.hashsalt": "railnb",
        "text.parse_math": False,  # a station's name may hold a dollar sign
        "font.size": 10.5,
        "axes.prop_cycle": cycler(color=COLOURS),
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.grid": True,
        "axes.axisbelow": True,
        "grid.color": "#eeeeee",
        "legend.frameon": False,
        "legend.fontsize": 9.5,
        "lines.linewidth": 1.6,
    }
)


def axes(x: str, y: str, height: float = 3.3) -> Axes:
    return Figure(figsize=(6.8, height), layout="constrained").add_subplot(xlabel=x, ylabel=y)


def flow_label(counts: Counts) -> str:
    return "Passengers a day" if counts.daily else f"Passengers per {counts.slot} min"


def clock(y: str) -> Axes:
    """Axes whose x values are minutes after midnight."""
    made = axes("Time of day", y)
    made.xaxis.set_major_locator(MultipleLocator(180))
    made.xaxis.set_major_formatter(FuncFormatter(lambda minutes, _: clock_text(minutes)))
    return made


def _draw(on: Axes, x: np.ndarray, curves: Mapping[str, np.ndarray]) -> Axes:
    for name, y in curves.items():
        colour, width = (GREY, 1.1) if name == "actual" else (None, None)
        on.plot(x, y, label=name, color=colour, linewidth=width)
    return on


def day(counts: Counts, curves: Mapping[str, np.ndarray], y: str = "") -> Axes:
    """Curves over one day's slots. The one called "actual" is grey."""
    return _draw(clock(y or flow_label(counts)), counts.minutes, curves)


def days(counts: Counts, curves: Mapping[str, np.ndarray], y: str = "") -> Axes:
    """Curves [day, slot] over the days of `counts`, joined end to end."""
    made = axes(
        "Day" if counts.daily else "Service day (service hours only)", y or flow_label(counts)
    )
    every = -(-len(counts.days) // 7)
    made.set_xticks(
        counts.per_day * np.arange(0, len(counts.days), every),
        counts.days[::every].strftime("%a\n%d %b"),
        ha="left",
    )
    return _draw(
        made, np.arange(counts.flat.shape[1]), {name: np.ravel(v) for name, v in curves.items()}
    )


def band(on: Axes, lower: np.ndarray, upper: np.ndarray) -> None:
    x = np.asarray(on.lines[0].get_xdata())
    on.fill_between(
        x, np.ravel(lower), np.ravel(upper), alpha=0.2, linewidth=0, label="90% interval"
    )


def lines(table: pd.DataFrame, x: str, y: str) -> Axes:
    """One line for each column, against the index."""
    made = axes(x, y)
    for name, column in table.items():
        made.plot(
            table.index,
            column,
            marker="o" if len(table) < 25 else "",
            markersize=4,
            label=str(name),
        )
    made.xaxis.set_major_locator(MaxNLocator(integer=True))
    return made


def bars(values: pd.Series, x: str, y: str) -> Axes:
    made = axes(x, y, height=max(2.0, 1 + 0.32 * len(values)))
    drawn = made.barh(
        np.arange(len(values)), values, tick_label=[str(name) for name in values.index]
    )
    made.bar_label(
        drawn,
        fmt="{:,.0f}" if values.abs().max() >= 500 else "{:,.1f}",
        padding=3,
        bbox={"color": "white", "pad": 0.5},
    )
    made.invert_yaxis()
    made.margins(x=0.14)
    made.grid(False, axis="y")
    return made


def log_x(on: Axes) -> None:
    on.set_xscale("log")
    on.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.0f}"))
    on.xaxis.set_minor_formatter(NullFormatter())


def correlogram(y: np.ndarray, lags: int) -> Axes:
    """statsmodels' ACF and PACF, with the band in which white noise stays 95% of the time."""
    from statsmodels.tsa.stattools import acf, levinson_durbin

    y = y[np.isfinite(y)]
    require(
        len(y) > 5 and np.ptp(y) > 0, "The pictured station has too few counts. Choose another."
    )
    lags = min(lags, len(y) // 2 - 1)
    correlations, made = acf(y, nlags=lags), axes("Lag (slots)", "Correlation")
    partial = levinson_durbin(correlations, lags, isacov=True)[2]
    made.bar(np.arange(1, lags + 1), correlations[1:], width=0.7, label="ACF")
    made.plot(
        np.arange(1, lags + 1), partial[1:], "o", color=COLOURS[1], markersize=3, label="PACF"
    )
    made.axhspan(
        -1.96 / np.sqrt(len(y)),
        1.96 / np.sqrt(len(y)),
        color=GREY,
        alpha=0.2,
        linewidth=0,
        label="white noise",
    )
    made.xaxis.set_major_locator(MaxNLocator(integer=True))
    return made
