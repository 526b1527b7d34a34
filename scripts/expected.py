"""Copy the summaries in _build/ to data/expected/, and rewrite the tables that docs derive."""

import json
import re
import shutil

from railnb.publish import notebooks, overview, wording
from railnb.publish.chapters import chapters
from railnb.publish.summary import Summary
from railnb.resources import ROOT


def copy_summary(build: str) -> None:
    results, expected = ROOT / "_build" / build / "results", ROOT / "data" / "expected" / build
    shutil.copytree(results / "summary", expected / "summary", dirs_exist_ok=True)
    manifest = json.loads((results / "manifest.json").read_text(encoding="utf-8"))
    for city in manifest["cities"].values():  # a reviewer will have the originals, not our copies
        city["inputs"] = {name: file for name, file in city["inputs"].items() if "note" not in file}
    text = json.dumps(manifest | {"summary_only": True}, indent=1, ensure_ascii=False)
    (expected / "manifest.json").write_text(text + "\n", encoding="utf-8")


def headline(audit: Summary) -> str:
    """Each paper's primary claims and our baseline question, as Findings has them."""
    lines = ["| paper | claim | claimed | found | verdict |", "|---|---|---|---|---|"]
    for name, chapter in chapters().items():
        claims = [claim for claim in chapter.claims if claim.primary or claim.id == "baseline"]
        for claim in claims:
            rows = audit.claim(name, claim.id)
            cells = (
                chapter.paper * (claim is claims[0]),
                claim.claim,
                wording.claimed(claim.size, claim.measure) if claim.size else "",
                wording.span(rows),
                wording.tally(rows),
            )
            lines.append(f"| {' | '.join(cells)} |")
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


def picture(audit: Summary) -> None:
    overview.model_ranking(overview.relative_errors(audit)).figure.savefig(
        ROOT / "data" / "expected" / "models.svg", metadata={"Date": None, "Creator": None}
    )


if __name__ == "__main__":
    for build in ("book", "audit", "audit-part"):
        copy_summary(build)
    picture(Summary.of())
    rewrite("README.md", headline(Summary.of()))
    rewrite("book/commands.md", parameters())
