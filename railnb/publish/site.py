"""Executed notebooks and prose to HTML, by Jupyter Book, with warnings as errors."""

import shutil
import subprocess
import sys
from pathlib import Path

import yaml

from railnb.errors import BuildError
from railnb.resources import ROOT


def render(source: Path, sections: dict[str, list[str]], html: Path) -> None:
    """`source` holds notebooks/. `sections` lists each chapter's pages on further cities."""
    shutil.copytree(ROOT / "book", source / "book", copy_function=shutil.copyfile)
    shutil.copyfile(ROOT / "_config.yml", source / "_config.yml")
    (source / "book" / "index.md").rename(source / "index.md")
    welcome = (source / "index.md").read_text(encoding="utf-8")
    (source / "index.md").write_text(_from_root(welcome), encoding="utf-8")
    contents = yaml.safe_load((ROOT / "_toc.yml").read_text(encoding="utf-8")) | {"root": "index"}
    for entry in (entry for part in contents["parts"] for entry in part["chapters"]):
        if pages := sections.get(entry["file"].removeprefix("notebooks/")):
            entry["sections"] = [{"file": f"notebooks/{page}"} for page in pages]
    (source / "_toc.yml").write_text(yaml.safe_dump(contents), encoding="utf-8")
    program = "from jupyter_book.cli.main import main; main()"
    command = [
        sys.executable,
        "-P",
        "-c",
        program,
        "build",
        "-q",
        "-W",
        "--keep-going",
        str(source),
    ]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode:
        lines = done.stderr.replace(f"{source}/", "").splitlines()
        shown = [
            line for line in lines if any(word in line for word in ("WARNING", "ERROR", "Errno"))
        ]
        raise BuildError("The book's pages did not build:\n" + "\n".join(shown or lines[-10:]))
    shutil.move(source / "_build" / "html", html)


def _from_root(markdown: str) -> str:
    """The welcome page moves up a folder to become index.html, and its links with it."""
    return markdown.replace("](./", "](book/").replace("](../", "](")
