"""Copy the summaries in _build/ to data/expected/, and write the README's headline."""

import json
import re
import shutil
from pathlib import Path

import pandas as pd

from railnb.evaluation.claims import FAILS, HOLDS, UNCLEAR
from railnb.publish import plots, summary

ROOT = Path(__file__).parents[1]
HEADLINE = {
    "cloud": ("Cloud model", ("arima", "kindest", "baseline")),
    "holiday": ("Holiday flow", ("correction", "baseline")),
    "rider-split": ("Rider split", ("split", "split-placebo")),
    "arma-rbf": ("ARMA-RBF", ("hybrid", "baseline")),
    "destination": ("Destination", ("direct", "baseline")),
}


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
    for chapter, (paper, keys) in HEADLINE.items():
        for key in keys:
            found = claims[(claims.chapter == chapter) & (claims.id == key)]
            cities = [str((found.verdict == each).sum() or "") for each in (HOLDS, UNCLEAR, FAILS)]
            lines.append(
                f"| {paper * (key == keys[0])} | {found.claim.iloc[0]} | {' | '.join(cities)} |"
            )
    return "\n".join(lines)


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
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    marked = f"<!-- make expected -->\n{headline(claims)}\n<!-- end -->"
    readme = re.sub(r"<!-- make expected -->.*?<!-- end -->", marked, readme, flags=re.DOTALL)
    (ROOT / "README.md").write_text(readme, encoding="utf-8")
