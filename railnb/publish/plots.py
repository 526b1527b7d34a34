"""The book's few kinds of figure. Each takes its axis labels and returns axes to draw more on."""

import base64
import io
import textwrap
import warnings
from collections.abc import Mapping, Sequence
from html import escape
from typing import cast

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.ticker import FuncFormatter, MaxNLocator, MultipleLocator, NullFormatter
from PIL import Image

from railnb.data.cityfile import clock_text
from railnb.data.counts import Counts
from railnb.models.base import require

# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]
WIDE, NARROW = 6.8, 3.9  # inches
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
        "legend.fontsize": 10,
        "lines.linewidth": 1.6,
    }
)


def axes(x: str, y: str, height: float = 3.3) -> Axes:
    return Figure(figsize=(WIDE, height), layout="constrained").add_subplot(xlabel=x, ylabel=y)


def panels(
    titles: Sequence[str],
    x: str,
    y: str,
    height: float | Sequence[float] = 1.5,
    share_x: bool = True,
) -> list[Axes]:
    """One above the other, so that they also fit a phone."""
    heights = np.broadcast_to(height, len(titles)).tolist()
    figure = Figure(figsize=(WIDE, 0.7 + sum(heights)), layout="constrained")
    grid = figure.subplots(len(titles), squeeze=False, sharex=share_x, height_ratios=heights)
    made = list(grid.ravel())
    for each, title in zip(made, titles, strict=True):
        each.set_title(textwrap.fill(title, 34), loc="left", fontsize="medium")
    made[-1].set_xlabel(x)
    figure.supylabel(y, fontsize="medium")
    return made


def picture(axes: Axes, alt: str) -> str:
    """HTML for an SVG, whose text the browser's fonts draw in any script. Phones get their own."""
    wide, narrow = (as_data_uri(axes, width) for width in (WIDE, NARROW))
    phone = f'<source media="screen and (max-width: 560px)" srcset="{narrow}">'
    return f'<picture>{phone}<img alt="{escape(alt)}" src="{wide}"></picture>'


def as_data_uri(axes: Axes, width: float) -> str:
    """The whole figure as SVG, laid out for this width in inches, with its legend on top."""
    figure = cast(Figure, axes.figure)
    figure.set_figwidth(width)
    named = {
        label: mark
        for each in figure.axes
        for mark, label in zip(*each.get_legend_handles_labels(), strict=True)
    }
    figure.legends.clear()
    if len(named) > 1:
        columns = int(np.clip(12 * width // (max(map(len, named)) + 6), 1, 4))
        figure.legend(named.values(), named, loc="outside upper left", ncols=columns)
    with warnings.catch_warnings(
        action="ignore"
    ):  # a glyph may be missing here, but not in a browser
        figure.savefig(svg := io.BytesIO(), format="svg", metadata={"Date": None, "Creator": None})
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()


def as_small_png(canvas: FigureCanvasAgg) -> str:
    """A data URI a tenth the size of an SVG's, for pages with hundreds of curves."""
    pixels, png = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB"), io.BytesIO()
    few = pixels.quantize(64, Image.Quantize.FASTOCTREE)
    colours = np.array(few.getpalette(), np.uint8).reshape(-1, 3)
    colours[colours.min(axis=1) > 250] = 255  # white stays white
    few.putpalette(colours.tobytes())
    few.save(png, "png")
    return "data:image/png;base64," + base64.b64encode(png.getvalue()).decode()


def flow_label(counts: Counts) -> str:
    return "Passengers a day" if counts.daily else f"Passengers per {counts.slot} min"


def clock(y: str) -> Axes:
    """Axes whose x values are minutes after midnight."""
    return on_the_clock(axes("Time of day", y))


def on_the_clock(made: Axes) -> Axes:
    made.xaxis.set_major_locator(MultipleLocator(240))
    made.xaxis.set_major_formatter(FuncFormatter(lambda minutes, _: clock_text(minutes)))
    return made


def draw(on: Axes, x: np.ndarray, curves: Mapping[str, np.ndarray]) -> Axes:
    for name, y in curves.items():
        colour, width = (GREY, 1.1) if name == "actual" else (None, None)
        on.plot(x, y, label=name, color=colour, linewidth=width)
    return on


def day(counts: Counts, curves: Mapping[str, np.ndarray], y: str = "") -> Axes:
    """Curves over one day's slots. The one called "actual" is grey."""
    return draw(clock(y or flow_label(counts)), counts.minutes, curves)


def days(
    counts: Counts, curves: Mapping[str, np.ndarray], y: str = "", on: Axes | None = None
) -> Axes:
    """Curves [day, slot] over the days of `counts`, joined end to end."""
    made = on or axes(
        "Day" if counts.daily else "Service day (service hours only)", y or flow_label(counts)
    )
    every = -(-len(counts.days) // 5)
    made.set_xticks(
        counts.per_day * np.arange(0, len(counts.days), every),
        counts.days[::every].strftime("%a\n%d %b"),
        ha="left",
    )
    return draw(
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
    made = axes(x, y, height=max(2.0, 1 + 0.38 * len(values)))
    drawn = made.barh(
        np.arange(len(values)),
        values,
        tick_label=[textwrap.fill(str(name), 18) for name in values.index],
    )
    made.bar_label(
        drawn,
        fmt="{:,.0f}" if values.abs().max() >= 500 else "{:,.1f}",
        padding=3,
        bbox={"color": "white", "pad": 0.5},
    )
    made.invert_yaxis()
    made.margins(x=0.14)
    if values.abs().max() >= 1e5:
        short_numbers(made.xaxis)
    made.grid(False, axis="y")
    return made


def short_numbers(axis: Axis) -> None:
    """Ticks such as 250k and 1.5M, in place of a power of ten in the corner."""

    def short(value: float, _: object) -> str:
        size, unit = (
            (1e6, "M") if abs(value) >= 1e6 else (1e3, "k") if abs(value) >= 1e3 else (1, "")
        )
        return f"{value / size:,g}{unit}"

    axis.set_major_formatter(FuncFormatter(short))


def log_x(on: Axes) -> None:
    on.set_xscale("log")
    on.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.0f}"))
    on.xaxis.set_minor_formatter(NullFormatter())


def correlogram(y: np.ndarray, lags: int, on: Axes | None = None) -> Axes:
    """statsmodels' ACF and PACF, with the band in which white noise stays 95% of the time."""
    from statsmodels.tsa.stattools import acf, levinson_durbin

    y = y[np.isfinite(y)]
    require(
        len(y) > 5 and np.ptp(y) > 0, "The pictured station has too few counts. Choose another."
    )
    lags = min(lags, len(y) // 2 - 1)
    correlations, made = acf(y, nlags=lags), on or axes("Lag (slots)", "Correlation")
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


def effects(rows: pd.DataFrame, on: Axes) -> None:
    """A line for each city's interval: the fair run above, and as printed below it."""
    cities = list(dict.fromkeys(rows.city))
    for run, colour, shift, mark in (
        ("fair", COLOURS[0], -0.14, "o"),
        ("as printed", COLOURS[4], 0.18, "s"),
    ):
        some = rows[rows.run == run]
        y = some.city.map(cities.index).to_numpy(float) + shift
        on.hlines(y, some.low, some.high, colour, linewidth=1.6)
        on.plot(some.estimate, y, mark, color=colour, markersize=4.5, label=run)
    on.axvline(0, color="black", linewidth=0.8)
    for size in rows.claimed.dropna().unique():
        on.axvline(size, color=COLOURS[1], linestyle="dashed", label="claimed size")
    marks = np.r_[0, rows.estimate.dropna(), rows.claimed.dropna()]
    room = 0.3 * np.ptp(marks) + 1  # a very long interval runs off the edge
    on.set(xlim=(marks.min() - room, marks.max() + room), ylim=(len(cities) - 0.4, -0.6))
    on.set_yticks(range(len(cities)), [textwrap.fill(city, 14) for city in cities])
    on.grid(False, axis="y")
