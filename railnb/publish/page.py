"""What a chapter shows: sentences, tables and figures. Text is escaped; tables are saved."""

import inspect
import os
import textwrap
from collections.abc import Callable
from html import escape
from pathlib import Path
from typing import Any

import joblib
import pandas as pd
from IPython.display import display
from matplotlib.axes import Axes

from railnb.data.city import City, load
from railnb.evaluation import claims
from railnb.evaluation.claims import Study
from railnb.evaluation.significance import Effect
from railnb.models import COUNT_MODELS
from railnb.models.adapters.choose import as_forecaster
from railnb.models.base import Forecaster
from railnb.publish import guests, overview, plots, wording
from railnb.publish.chapters import chapters
from railnb.publish.export import write_table
from railnb.publish.summary import Summary
from railnb.publish.tables import as_html, as_texts

SHOWN_ROWS = 24
TRAIL = """ <span class="trail"><a href="#table-{name}" class="code">code</a>
<a href="../results/{page}/{name}.csv">CSV</a> <a href="../results/manifest.json">manifest</a>
<a href="scoreboard.html#table-inputs">inputs</a></span>"""
TIMING = "seconds"  # the one column that differs from run to run


def show(html: str, plain: str, kind: str) -> None:
    html = f'<div class="railnb-{kind} tex2jax_ignore mathjax_ignore">{html}</div>'
    display({"text/html": html, "text/plain": plain}, raw=True)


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
        self.banner(kind, f"{self.city.title}. {self.city.about}{caution}")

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

    def source(self, *functions: Callable[..., Any]) -> None:
        """The code that the package really runs."""
        code = "\n\n".join(textwrap.dedent(inspect.getsource(each)) for each in functions)
        file = functions[0].__module__.replace(".", "/") + ".py"
        markdown = f"```python\n# From {file}\n{code}```"
        display({"text/markdown": markdown, "text/plain": file}, raw=True)

    def table(
        self,
        name: str,
        frame: pd.DataFrame,
        caption: str,
        shown: pd.DataFrame | None = None,
        *,
        rows: int = SHOWN_ROWS,
        decimals: int | None = None,
        simulated: bool | None = None,
    ) -> None:
        """Save `frame` as <name>.csv and show it, or show `shown`, whose cells are ready HTML."""
        frame = frame.reset_index(drop=not any(frame.index.names)).rename_axis(columns=None)
        note = f" First {rows} of {len(frame):,} rows." * (len(frame) > rows and shown is None)
        if self.results:
            write_table(frame, self.results / f"{name}.csv")
            note += TRAIL.format(name=name, page=self.results.name)
        texts = as_texts(frame.head(rows), decimals)
        numeric = set(frame.select_dtypes("number")) if shown is None else set()
        body = as_html(texts.map(escape) if shown is None else shown, numeric)
        note, body = (note, body) if len(frame) else (" None found.", "")
        html = f'<p id="table-{name}">{self._labelled(caption, simulated)}{note}</p>{body}'
        show(html, texts.drop(columns=TIMING, errors="ignore").to_csv(index=False), "table")

    def figure(self, axes: Axes, caption: str, simulated: bool | None = None) -> None:
        picture, text = plots.picture(axes, caption), self._labelled(caption, simulated)
        show(f"<figure>{picture}<figcaption>{text}</figcaption></figure>", caption, "figure")

    def evidence(self, study: Study, caption: str) -> None:
        self.table("evidence", study.scores, f"{caption} It covers {study.design}.")

    def verdicts(self, study: Study, evidence: str = "models") -> None:
        """Each links to the study's own scores or, if it has none, to the table `evidence`."""
        table = claims.verdicts(self.chapter.claims, study)
        evidence = "#table-evidence" if len(study.scores) else f"#table-{evidence}"
        cells = {
            (row.id, row.run): f'<span id="{wording.anchor(row)}"></span>'
            + wording.verdict_cell(row, evidence)
            for row in table.itertuples()
        }
        shown = pd.DataFrame({"claim": map(wording.claim_cell, self.chapter.claims)})
        for run in table.run.sort_values().unique():
            shown[run] = [cells.get((claim.id, run), "") for claim in self.chapter.claims]
        caption = "Bold claims are primary. A positive effect supports the claim."
        self.table(
            "verdicts", table, caption + " These verdicts are no evidence." * self.simulated, shown
        )

    def readings(self, study: Study, caption: str) -> None:
        """Each of our guesses changed in turn, with a column for each claim that it bears on."""
        table, names = (
            claims.readings(study),
            {claim.id: claim.claim for claim in self.chapter.claims},
        )
        cells: dict[str, dict[str, str]] = {}
        for row in table.itertuples():
            label = f"{escape(row.step)}: {escape(row.choice)}" + f" <small>({row.run})</small>" * (
                row.run != claims.FAIR
            )
            cells.setdefault(label, {})[names[row.id]] = (
                f"{wording.chip(row.verdict)} {wording.interval(row)}"
            )
        shown = pd.DataFrame(cells).T.fillna("").rename_axis("reading").reset_index()
        self.table("readings", table, caption, shown)

    def findings(self, study: Study, *keys: str) -> None:
        """In sentences: the fair verdicts here, and on the real cities of the stored audit."""
        table = claims.verdicts(self.chapter.claims, study)
        rows = table[(table.run == claims.FAIR) & table.id.isin(keys)].itertuples()
        place = (
            "On this simulated city, which is no evidence"
            if self.simulated
            else f"In {self.city.title}"
        )
        self.say(f"{place}: {' '.join(map(wording.on_one_city, rows))}")
        audit, chosen = Summary.of(), [claim for claim in self.chapter.claims if claim.id in keys]
        sentences = (wording.on_all_cities(audit, self.chapter.name, claim) for claim in chosen)
        self.say(f"On the real cities, by the stored audit: {' '.join(sentences)}")

    def primary_claims(self, summary: Summary) -> None:
        if picture := overview.primary_claims(summary):
            caption = (
                "Each paper's primary claims. A dot is the effect in one city, and its line the "
                "95% interval. A line wholly to the right of zero holds. One that ends before the "
                "dashed mark rules out the size that the paper claims. A dot with no line had too "
                "few days for an interval."
            )
            self.figure(picture, caption, bool(summary.claims.simulated.any()))

    def summary(self) -> Summary:
        """This build's results or, outside a build, the stored audit's."""
        return Summary.of(self.results.parent) if self.results else Summary.of()
