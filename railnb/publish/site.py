"""Executed notebooks and prose to HTML, by Jupyter Book, with warnings as errors."""

import json
import shutil
import subprocess
from pathlib import Path
from typing import Any

import yaml

from railnb.errors import BuildError
from railnb.publish import glossary
from railnb.publish.chapters import chapters, contents
from railnb.resources import ROOT, python_command


def render(source: Path, sections: dict[str, list[str]], html: Path) -> None:
    """`source` holds notebooks/. `sections` lists each chapter's pages on further cities."""
    for path in filter(Path.is_file, (ROOT / "book").rglob("*")):  # not their read-only modes
        (copy := source / path.relative_to(ROOT)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, copy)
    shutil.copyfile(ROOT / "_config.yml", source / "_config.yml")
    (source / "book" / "glossary.md").write_text(glossary.page(), encoding="utf-8")
    (source / "book" / "index.md").rename(source / "index.md")
    welcome = (source / "index.md").read_text(encoding="utf-8")
    (source / "index.md").write_text(_from_root(welcome), encoding="utf-8")
    (source / "_toc.yml").write_text(yaml.safe_dump(_contents(sections)), encoding="utf-8")
    jupyter_book = python_command("from jupyter_book.cli.main import main; main()")
    command = [*jupyter_book, "build", "-q", "-W", "--keep-going", str(source)]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode:
        lines = done.stderr.replace(f"{source}/", "").splitlines()
        shown = [
            line for line in lines if any(word in line for word in ("WARNING", "ERROR", "Errno"))
        ]
        raise BuildError("The book's pages did not build:\n" + "\n".join(shown or lines[-10:]))
    shutil.move(source / "_build" / "html", html)
    for path in list(html.glob("_sources/notebooks/*.ipynb")):  # for static/railnb.js to load
        script = f"saveNotebook({json.dumps(path.name)}, {path.read_text(encoding='utf-8')});"
        path.with_suffix(".ipynb.js").write_text(script, encoding="utf-8")


def _contents(sections: dict[str, list[str]]) -> dict[str, Any]:
    table: dict[str, Any] = contents() | {"root": "index"}
    parts = {part["caption"]: part.setdefault("chapters", []) for part in table["parts"]}
    for chapter in chapters().values():
        below = [{"file": f"notebooks/{page}"} for page in sections.get(chapter.name, [])]
        entry = {"file": f"notebooks/{chapter.name}"}
        parts[chapter.part].append(entry | {"sections": below} if below else entry)
    return table


def _from_root(markdown: str) -> str:
    """The welcome page moves up a folder to become index.html, and its links with it."""
    return markdown.replace("](./", "](book/").replace("](../", "](")
