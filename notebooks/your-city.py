# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
#   railnb: {part: In practice, position: 4, reads: nothing}
# ---

# %% [markdown]
# # Rerun on your city
#
# You have an export and ten minutes. This chapter takes one untidy file from start to finish with
# five commands: `init`, `check`, `backtest`, `forecast` and `build`. Type them in a terminal;
# here a small helper runs all but the last, so that you can see what they print.

# %% tags=["hide-input"]
import contextlib
import shlex
import sys
from pathlib import Path

import pandas as pd
import railnb
from railnb import cli
from railnb.publish import plots
from railnb.publish.page import Page
from railnb.resources import scratch

page = Page("your-city")
page.banner(
    "Simulated data", "The export below is beijing-sim, untidied on purpose."
)
(folder := scratch()).mkdir()


def run(command: str) -> None:
    with contextlib.chdir(folder), contextlib.redirect_stderr(sys.stdout):
        cli.main(shlex.split(command)[1:])


def show(path: Path, lines: int = 99) -> None:
    print(*path.read_text(encoding="utf-8-sig").splitlines()[:lines], sep="\n")


clean = railnb.load(
    "beijing-sim", slot="60min", last_day="2019-03-12"
).counts.to_frame()
export = pd.DataFrame(
    {
        "Tarikh": clean.time.dt.strftime("%d/%m/%Y"),
        "Masa": clean.time.dt.strftime("%H:%M"),
        "Stesen": clean.station,
        "Kod": clean.direction.map({"in": "21", "out": "22"}),
        "Bilangan": clean["count"].map("{:,}".format),
    }
).astype(str)
export.loc[40, "Bilangan"] = "-1"  # a gate that was down
export.loc[len(export)] = export.loc[7]  # a row sent twice
export.loc[len(export)] = [
    "01/01/1970",
    *export.iloc[0, 1:],
]  # a clock that was reset
export.loc[len(export)] = ["Total", "", "", "", f"{clean['count'].sum():,}"]
text = "Gate report, March\n\n" + export.to_csv(sep=";", index=False)
_ = (folder / "export.csv").write_text(text, encoding="utf-8-sig")

# %% [markdown]
# ## The export
#
# It has a title, semicolons, thousands separators, headers in Malay and codes for the direction.
# Further down are a duplicate, a count of -1, a date in 1970 and a total row.

# %%
show(folder / "export.csv", 9)

# %% [markdown]
# ## 1. Describe it
#
# `init` writes a **city file** that says what each column is. Where the export can be read in more
# than one way, it asks, and shows what each answer would give.

# %%
run("railnb init export.csv -o city.yml")

# %%
show(folder / "city.yml")

# %% [markdown]
# Two things cannot be read off this file. Every date in it makes sense with the day or the month
# first, and nothing says which code is an entry. `init` does not guess, and no other command runs
# until you answer.

# %%
run("railnb check city.yml")

# %% [markdown]
# Open the file in an editor and replace each `FILL_IN`. What `init` printed settles both. With the
# day first, the nine days follow each other, in March as the title says. Riders enter before they
# leave, so the entry is 21, the code whose taps come earlier on average. Set the country too, for
# its public holidays.

# %%
city_file = folder / "city.yml"
text = city_file.read_text(encoding="utf-8")
text = text.replace('{"in": FILL_IN, "out": FILL_IN}', "{in: 21, out: 22}")
text = text.replace("day_first: FILL_IN", "day_first: true").replace(
    "# country: CN", "country: CN"
)
_ = city_file.write_text(text, encoding="utf-8")

# %% [markdown]
# ## 2. Check it
#
# The report begins with what matters. Then comes the ledger: rows read equal rows kept plus rows
# dropped, and each drop has a reason. Half of the passengers are dropped here, and rightly: the
# total row counts everyone a second time. The last table says which chapters this data supports.

# %%
run("railnb check city.yml")

# %% [markdown]
# ## 3. Forecast
#
# Score a model on the last days. Then ask for the day after the data ends; with no `--model`,
# that is our own, `pooled`. The [toolbox](toolbox.ipynb#scores) explains the scores.

# %%
run("railnb backtest city.yml --model sarima --test-from 2019-03-11 --by horizon")
run("railnb forecast city.yml --horizon 1d -o tomorrow.csv")

# %% tags=["hide-input"]
tomorrow = pd.read_csv(folder / "tomorrow.csv", parse_dates=["time"])
one = tomorrow[
    (tomorrow.station == tomorrow.station[0]) & (tomorrow.direction == "in")
]
axes = plots.clock("Passengers per hour")
axes.plot(60 * one.time.dt.hour, one.forecast, label="forecast")
plots.band(axes, one.lower, one.upper)
page.figure(axes, f"Tomorrow's entries at {one.station.iloc[0]}.", simulated=True)

# %% [markdown]
# For someone who will not open a CSV file, ask for a page. It has the coming days against usual
# ones, the busiest stations and slots, and each station's curve. [Days ahead](days-ahead.ipynb)
# explains the forecast.

# %%
run("railnb forecast city.yml --horizon 7d -o next-week.html")

# %% [markdown]
# ## 4. Build your book
#
# ```bash
# railnb build city.yml -o out
# ```
#
# Open `out/html/index.html`. It is this book, about your city. A chapter that your data cannot
# support becomes a short page that says what it needs, and every table is also a CSV file in
# `out/results/`.
#
# To follow another station or test another week, set a parameter:
#
# ```bash
# railnb build city.yml -o out -p station=西四 -p test_from=2019-03-11
# ```
#
# If `init` misread a column, correct the line by hand. The [city file page](../book/city-file.md)
# lists every key and layout.
