"""What a chapter shows: sentences, tables and figures. Text is escaped; tables are saved."""

import base64
import io
import os
import warnings
from html import escape
from pathlib import Path
from typing import Any, cast

import joblib
import pandas as pd
from IPython.display import display
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from railnb.data.city import City, load
from railnb.evaluation import claims
from railnb.evaluation.significance import Effect
from railnb.models import COUNT_MODELS
from railnb.models.adapters.choose import as_forecaster
from railnb.models.base import Forecaster
from railnb.publish import guests
from railnb.publish.chapters import chapters
from railnb.publish.export import write_table

SHOWN_ROWS = 24
VERDICT_COLUMNS = ["claim", "verdict, value and 95% interval"]
TIMING = "seconds"  # the one column that differs from run to run


def show(html: str, plain: str, kind: str) -> None:
    html = f'<div class="railnb-{kind} tex2jax_ignore mathjax_ignore">{html}</div>'
    display({"text/html": html, "text/plain": plain}, raw=True)


def as_text(column: pd.Series) -> pd.Series:
    """A column's cells, with as many decimals as suit its usual size."""
    if pd.api.types.is_datetime64_any_dtype(column):
        text = column.dt.strftime("%Y-%m-%d %H:%M").str.removesuffix(" 00:00")
    elif pd.api.types.is_numeric_dtype(column) and not pd.api.types.is_bool_dtype(column):
        sizes = column.dropna().astype(float).abs()
        usual = 0 if not (sizes % 1).any() or sizes.median() >= 1000 else 2 + (sizes.max() < 2)
        text = column.astype(float).map(lambda n: f"{n:,.{0 if n > 99 and n % 1 == 0 else usual}f}")
    else:
        text = column.astype(object).map(str)
    return text.astype(object).where(column.notna(), "")


class Page:
    """In a build, the city and the results folder come from the environment, so that no path
    of the machine enters a notebook. Elsewhere `source` is loaded, and nothing is saved.
    """

    city: City

    def __init__(self, chapter: str, source: str | None = None) -> None:
        self.chapter, self.simulated = chapters()[chapter], False
        self.results = Path(folder) if (folder := os.environ.get("RAILNB_RESULTS")) else None
        if source is None:
            return
        snapshot = os.environ.get("RAILNB_CITY")
        self.city = joblib.load(snapshot) if snapshot else load(source)
        self.simulated = self.city.simulated
        kind = "Simulated data" if self.city.simulated else "Data"
        caution = (
            " A simulation shows how a method works. It is no evidence for the method."
            * self.city.simulated
        )
        self.banner(kind, f"{self.city.name}. {self.city.about}{caution}")

    def banner(self, title: str, text: str) -> None:
        show(f"<strong>{title}:</strong> {escape(text)}", f"{title}: {text}", "source")

    def caveats(self, cities: dict[str, dict[str, Any]]) -> None:
        """What a reader of pooled results has to know about the manifest's cities."""
        if any(city["simulated"] for city in cities.values()):
            advice = "For evidence, build the book on your own city, or run the audit."
            self.banner("Illustration only", f"These results come from simulated data. {advice}")
        for city in cities.values():
            if caveat := city.get("caveat"):
                self.banner("Keep in mind", caveat)

    def models(self, seed: int) -> dict[str, Forecaster]:
        """Our count models, and those that the user brought to this build."""
        ours = {name: as_forecaster(name, seed) for name in COUNT_MODELS}
        return ours | guests.unpack(os.environ.get("RAILNB_MODELS"), seed)

    def heading(self, text: str) -> None:
        display({"text/markdown": f"### {text}", "text/plain": text}, raw=True)

    def _labelled(self, caption: str, simulated: bool | None) -> str:
        return escape(caption) + " Simulated data." * (
            self.simulated if simulated is None else simulated
        )

    def say(self, text: str) -> None:
        """A sentence computed by the run."""
        show(f"<p>{escape(text)}</p>", text, "say")

    def judge(self, name: str, rival: str, effect: Effect | None, unit: str = "MAE saved") -> None:
        """Who won, by the rule that verdicts use."""
        outcome = {
            claims.HOLDS: f"beats {rival}",
            claims.FAILS: f"loses to {rival}",
            claims.UNCLEAR: f"cannot be told apart from {rival}",
            claims.UNTESTED: f"cannot be compared with {rival} on this data",
        }[claims.verdict(effect)]
        self.say(f"{name} {outcome}." + (f" {unit}: {effect}." if effect else ""))

    def table(
        self,
        name: str,
        frame: pd.DataFrame,
        caption: str,
        shown: pd.DataFrame | None = None,
        *,
        rows: int = SHOWN_ROWS,
        simulated: bool | None = None,
    ) -> None:
        """Save `frame` as <name>.csv and show it, or show `shown`, whose cells are ready HTML."""
        frame = frame.reset_index(drop=not any(frame.index.names)).rename_axis(columns=None)
        note = f" First {rows} of {len(frame):,} rows." * (len(frame) > rows and shown is None)
        if self.results:
            write_table(frame, self.results / f"{name}.csv")
            note += f' <a href="../results/{self.results.name}/{name}.csv">CSV</a>'
        head = frame.head(rows)
        texts = pd.DataFrame({name: as_text(column) for name, column in head.items()})
        cells = texts.map(escape) if shown is None else shown
        numeric = set(head.select_dtypes("number")) if shown is None else set()
        sides = [' class="number"' * (column in numeric) for column in cells]
        titles = "".join(
            f"<th{side}>{escape(str(c).replace('_', ' '))}</th>"
            for c, side in zip(cells, sides, strict=True)
        )
        lines = "".join(
            "<tr>"
            + "".join(f"<td{side}>{cell}</td>" for cell, side in zip(row, sides, strict=True))
            + "</tr>"
            for row in cells.to_numpy()
        )
        body = f"<div><table><thead><tr>{titles}</tr></thead><tbody>{lines}</tbody></table></div>"
        note, body = (note, body) if len(frame) else (" None found.", "")
        html = f"<p>{self._labelled(caption, simulated)}{note}</p>{body}"
        show(html, texts.drop(columns=TIMING, errors="ignore").to_csv(index=False), "table")

    def figure(self, axes: Axes, caption: str, simulated: bool | None = None) -> None:
        """SVG with real text, so that the browser's fonts draw any script."""
        if len(axes.get_legend_handles_labels()[0]) > 1:
            columns = 3 if max(map(len, axes.get_legend_handles_labels()[1])) < 22 else 2
            axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=columns, borderaxespad=0.2)
        with warnings.catch_warnings():
            warnings.filterwarnings(
                "ignore", "Glyph .* missing|Matplotlib currently does not support"
            )
            whole = cast(Figure, axes.figure)
            whole.savefig(
                svg := io.BytesIO(), format="svg", metadata={"Date": None, "Creator": None}
            )
        text, image = self._labelled(caption, simulated), base64.b64encode(svg.getvalue()).decode()
        tag = f'<img alt="{text}" src="data:image/svg+xml;base64,{image}">'
        html = f"<figure>{tag}<figcaption>{text}</figcaption></figure>"
        show(html, caption, "figure")

    def verdicts(self, effects: dict[str, Effect | None]) -> None:
        table = claims.verdicts(self.chapter.claims, effects, self.city.simulated)
        cells = [
            (claim_html(row._asdict()), f"{verdict_html(row.verdict)} {interval_html(row)}")
            for row in table.itertuples()
        ]
        shown = pd.DataFrame(cells, columns=VERDICT_COLUMNS)
        self.table("verdicts", table, "A positive value supports the claim.", shown)


def claim_html(claim: dict[str, str]) -> str:
    text, printed, measure = (escape(claim[key]) for key in ("claim", "printed", "measure"))
    return f"{text}<br><small>Printed: {printed}.<br>Our measure: {measure}.</small>"


def interval_html(row: Any) -> str:
    if pd.isna(row.estimate):
        return ""
    numbers = as_text(pd.Series([row.estimate, row.low, row.high]))
    return f"{numbers[0]} <small>({numbers[1]} to {numbers[2]}; {escape(row.basis)})</small>"


def verdict_html(verdict: str, text: str = "") -> str:
    return f'<span class="verdict verdict-{verdict.split()[0]}">{text or verdict}</span>'
