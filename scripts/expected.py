"""Copy the summaries in _build/ to data/expected/, and rewrite the tables that docs derive."""

import json
import re
import shutil

import pandas as pd

from railnb.evaluation.claims import FAILS, HOLDS, UNCLEAR
from railnb.publish import notebooks, plots, summary
from railnb.publish.chapters import chapters
from railnb.resources import ROOT


def copy_summary(build: str) -> None:
    results, expected = ROOT / "_build" / build / "results", ROOT / "data" / "expected" / build
    shutil.copytree(results / "summary", expected / "summary", dirs_exist_ok=True)
    manifest = json.loads((results / "manifest.json").read_text(encoding="utf-8"))
    for city in manifest["cities"].values():  # a reviewer will have the originals, not our copies
        city["inputs"] = {name: file for name, file in city["inputs"].items() if "note" not in file}
    text = json.dumps(manifest | {"summary_only": True}, indent=1, ensure_ascii=False)
    (expected / "manifest.json").write_text(text + "\n", encoding="utf-8")


def headline(claims: pd.DataFrame) -> str:
    lines = [f"| paper | claim | {HOLDS} | {UNCLEAR} | {FAILS} |", "|---|---|:-:|:-:|:-:|"]
    for name, chapter in chapters().items():
        paper, keys = chapter.paper, chapter.headline
        for key in keys:
            found = claims[(claims.chapter == name) & (claims.id == key)]
            cities = [str((found.verdict == each).sum() or "") for each in (HOLDS, UNCLEAR, FAILS)]
            lines.append(
                f"| {paper * (key == keys[0])} | {found.claim.iloc[0]} | {' | '.join(cities)} |"
            )
    return "\n".join(lines)


def parameters() -> str:
    lines = ["| chapter | parameters |", "|---|---|"]
    for name, chapter in chapters().items():
        if chapter.reads != "results":
            keys = ", ".join(f"`{key}`" for key in notebooks.defaults(name))
            lines.append(f"| `{name}` | {keys} |")
    return "\n".join(lines)


def rewrite(page: str, table: str) -> None:
    text = (ROOT / page).read_text(encoding="utf-8")
    marked = f"<!-- make expected -->\n{table}\n<!-- end -->"
    text = re.sub(r"<!-- make expected -->.*?<!-- end -->", marked, text, flags=re.DOTALL)
    (ROOT / page).write_text(text, encoding="utf-8")


def picture(models: pd.DataFrame) -> None:
    usual = models[(models.days == "ordinary week") & (models.horizon == 1)]
    ratios = usual.groupby("model").relative_MAE.agg(summary.mean_ratio).sort_values()
    axes = plots.bars(100 * ratios, "MAE one slot ahead (% of the mean profile's)", "Model")
    axes.axvline(100, color=plots.GREY)
    axes.figure.savefig(
        ROOT / "data" / "expected" / "models.svg", metadata={"Date": None, "Creator": None}
    )


if __name__ == "__main__":
    for build in ("book", "audit", "audit-part"):
        copy_summary(build)
    claims, models, _ = summary.read(None)
    picture(models)
    rewrite("README.md", headline(claims))
    rewrite("book/commands.md", parameters())
