"""Links both ways between the glossary and the chapters, which set a new term in bold."""

import re
from functools import cache

from railnb.publish.chapters import chapters
from railnb.resources import ROOT

BOLD = r"\*\*([^*]+)\*\*"
# Formulas, code, links and headings are passed over.
TERM = re.compile(
    rf"\$\$.*?\$\$|\$.*?\$|`.*?`|\[[^]]*\]\(.*?\)|^#[^\n]*|{BOLD}|\b([A-Z]{{2,}})\b(?!-)",
    re.S | re.M,
)


def _key(words: str) -> str:
    return re.sub(r"\W+", "-", words.lower()).strip("-").removesuffix("s")


def _source() -> list[str]:
    return (ROOT / "book" / "glossary.md").read_text(encoding="utf-8").splitlines()


def _names(line: str) -> list[str]:
    """A row's first cell holds a term, and perhaps other names for it."""
    is_entry = line.startswith("| ") and not line.startswith("| term ")
    return [_key(name) for name in line.split("|")[1].split(",")] if is_entry else []


@cache
def entries() -> dict[str, str]:
    """From each name to its entry."""
    return {name: _names(line)[0] for line in _source() for name in _names(line)}


@cache
def taught_in() -> dict[str, str]:
    """From each entry to the first lesson that has it in bold. Pages of results come last."""
    found: dict[str, str] = {}
    for chapter in sorted(chapters().values(), key=lambda each: each.reads == "results"):
        text = (ROOT / "notebooks" / f"{chapter.name}.py").read_text(encoding="utf-8")
        prose = " ".join(line[2:] for line in text.splitlines() if line.startswith("# "))
        for words in re.findall(BOLD, prose):
            if entry := entries().get(_key(words)):
                found.setdefault(entry, chapter.name)
    return found


def linked(markdown: str, seen: set[str]) -> str:
    """Link bold terms, and an abbreviation where it is not yet among those `seen` on the page."""

    def link(found: re.Match[str]) -> str:
        entry, bold = entries().get(_key(found[1] or found[2] or "")), bool(found[1])
        if not entry or (entry in seen and not bold):
            return found[0]
        anchor = f' id="defined-{entry}"' * (bold and f"defined-{entry}" not in seen)
        seen.update([entry, f"defined-{entry}" * bold])
        words = f"<strong>{found[1]}</strong>" if bold else found[0]
        return f'<a class="term"{anchor} href="../book/glossary.html#term-{entry}">{words}</a>'

    return TERM.sub(link, markdown)


def page() -> str:
    """The glossary, with each term linked to its lesson."""
    lines = []
    for line in _source():
        if names := _names(line):
            _, term, rest = line.split("|", 2)
            lesson = f"../notebooks/{taught_in()[names[0]]}.html#defined-{names[0]}"
            lines.append(f'| <a id="term-{names[0]}" href="{lesson}">{term.strip()}</a> |{rest}')
        else:
            lines.append(line)
    return "\n".join(lines) + "\n"
