"""One page of the book: a notebook's source, run by papermill in a kernel of its own."""

import difflib
import json
import logging
import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import jupytext
import nbformat
import papermill
import yaml
from jupyter_client import KernelManager
from jupyter_client.kernelspec import KernelSpecManager
from nbclient.exceptions import DeadKernelError
from papermill.exceptions import PapermillExecutionError

from railnb.errors import BuildError, InputError
from railnb.publish import glossary
from railnb.publish.chapters import chapters
from railnb.resources import ROOT, python_command, scratch

KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}
PROMPTS = {"solution": "solution", "hide-input": "code"}
# Chapters share the cores, so none starts threads of its own.
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def read(chapter: str) -> nbformat.NotebookNode:
    notebook: nbformat.NotebookNode = jupytext.read(ROOT / "notebooks" / f"{chapter}.py")
    notebook.metadata = nbformat.from_dict({"kernelspec": KERNEL})
    return notebook


def defaults(chapter: str) -> dict[str, Any]:
    """The parameters that -p may set, with their defaults."""
    names: dict[str, Any] = {}
    for cell in read(chapter).cells:
        if "parameters" in cell.metadata.get("tags", []):
            exec(cell.source, {}, names)
    names.pop("source", None)
    return names


def checked(given: dict[str, Any], known: dict[str, Any]) -> dict[str, Any]:
    """Each value in its default's type. papermill itself only warns about an unknown name."""
    values = {}
    ranges = {key: ends for each in chapters().values() for key, ends in each.ranges.items()}
    for key, value in given.items():
        if key not in known:
            close = difflib.get_close_matches(key, known, 1)
            hint = (
                f"Did you mean '{close[0]}'?"
                if close
                else f"They have: {', '.join(sorted(known))}."
            )
            raise InputError(f"-p {key}: none of the chapters to run has this parameter. {hint}")
        default = known[key]
        with suppress(yaml.YAMLError):
            if isinstance(value, str) and not isinstance(default, str):
                value = yaml.safe_load(
                    f"[{value.strip('()[]')}]" if isinstance(default, list) else value
                )
        parts = value if isinstance(value, list) else [value]
        if isinstance(default, list):
            fits = (
                isinstance(value, list)
                and len(value) == len(default)
                and all(type(v) is int for v in value)
            )
        else:
            fits = type(value) is type(default) or (type(default) is float and type(value) is int)
        if not fits:
            raise InputError(f"-p {key}: '{given[key]}' is not a value like {default!r}.")
        low, high = ranges.get(key, (0, 2**32 - 1))
        if any(not isinstance(part, str) and not low <= part <= high for part in parts):
            raise InputError(f"-p {key}: {given[key]} is not between {low:,.10g} and {high:,.10g}.")
        values[key] = value
    return values


@dataclass
class Run:
    """`lack` says why a page cannot run; it then becomes a short page that says so."""

    page: str
    chapter: str
    city: str = ""
    parameters: dict[str, Any] = field(default_factory=dict)
    lack: str = ""
    suffix: str = ""
    siblings: dict[str, str] = field(default_factory=dict)  # the chapter's pages, and their cities
    cost: float = 0
    environment: dict[str, str] = field(default_factory=dict)
    _kernel: KernelManager | None = None
    _stopped: bool = False

    @property
    def _given(self) -> dict[str, Any]:
        return ({"source": self.city} if self.city else {}) | self.parameters

    @property
    def _switcher(self) -> str:
        links = (
            city if page == self.page else f"[{city}]({page}.ipynb)"
            for page, city in self.siblings.items()
        )
        return f"\nCity: {' · '.join(links)}\n" * (len(self.siblings) > 1)

    def write(self, folder: Path) -> None:
        notebook = read(self.chapter)
        title, _, rest = notebook.cells[0].source.partition("\n")
        notebook.cells[0].source = f"{title}{self.suffix}\n{self._switcher}{rest}"
        if not self.lack:
            notebook = self._execute(notebook)
        if self.lack:
            notebook.cells = [
                nbformat.v4.new_markdown_cell(f"{title}{self.suffix}\n\n{_as_text(self.lack)}")
            ]
        nbformat.write(_tidy(notebook, self._given), folder / f"{self.page}.ipynb")

    def stop(self) -> None:
        """Kill the kernel, from any thread. `write` then raises."""
        self._stopped = True
        if process := getattr(getattr(self._kernel, "provisioner", None), "process", None):
            process.kill()

    def _execute(self, notebook: nbformat.NotebookNode) -> nbformat.NotebookNode:
        # No kernel folders: "python3" is then this interpreter, whatever the user has installed.
        self._kernel = kernel = KernelManager(
            kernel_name="python3",
            kernel_spec_manager=KernelSpecManager(kernel_dirs=[]),
            client_class="jupyter_client.asynchronous.AsyncKernelClient",
        )
        (temporary := scratch()).mkdir()
        kernel.connection_file = str(temporary / "kernel.json")
        private = {"TMPDIR": str(temporary), "IPYTHONDIR": str(temporary), "PYTHONSAFEPATH": "1"}
        private["PYTHONWARNINGS"] = "ignore"  # a command's warnings name this machine's folders
        assert kernel.kernel_spec
        kernel.kernel_spec.env = {
            k: v.replace("$", "$$") for k, v in (ONE_THREAD | private | self.environment).items()
        }
        kernel.kernel_spec.argv = [
            *python_command("from ipykernel.kernelapp import launch_new_instance as go; go()"),
            *("-f", "{connection_file}", "--log-level=ERROR", "--HistoryManager.enabled=False"),
        ]
        where = f"notebooks/{self.chapter}.py" + (f" on {self.city}" if self.city else "")
        logging.getLogger("papermill").setLevel(logging.CRITICAL)
        try:
            executed: nbformat.NotebookNode = papermill.execute_notebook(
                notebook,
                None,
                self._given,
                progress_bar=False,
                km=kernel,
                on_cell_start=self._check_stopped,
            )
            return executed
        except PapermillExecutionError as error:
            if error.ename == "Unsupported":
                self.lack = f"This chapter could not run on this data. {error.evalue}"
                return notebook
            if error.ename == "InputError":
                raise InputError(f"{where}: {error.evalue}") from None
            cell = f"cell {error.exec_count} (`{error.source.splitlines()[0]}`)"
            raise BuildError(f"{where} failed in {cell}: {error.ename}: {error.evalue}") from None
        except (DeadKernelError, RuntimeError) as error:
            raise BuildError(
                f"The kernel of {where} died ({error}). Was it out of memory?"
            ) from None
        finally:
            if kernel.has_kernel:
                kernel.shutdown_kernel(now=True)

    def _check_stopped(self, **_: object) -> None:
        if self._stopped:
            raise BuildError("stopped")


def _as_text(text: str) -> str:
    """Markdown in which no character is markup."""
    return "".join(c if c.isalnum() or c in " ,." else f"&#{ord(c)};" for c in text)


def _tidy(notebook: nbformat.NotebookNode, given: dict[str, Any]) -> nbformat.NotebookNode:
    """Fold solutions, and drop what would publish the machine: timings, paths and warnings."""
    notebook.metadata.pop("papermill", None)
    notebook.cells = [
        c for c in notebook.cells if "injected-parameters" not in c.metadata.get("tags", [])
    ]
    notebook.cells, terms = _folds_joined(notebook.cells), set[str]()
    for number, cell in enumerate(notebook.cells):
        tags = list(cell.metadata.get("tags", []))
        if "parameters" in tags:  # show the values that were used, beside their comments
            cell.source = re.sub(
                r"^(\w+) = [^#\n]*?(?=  #|$)",
                lambda line: f"{line[1]} = {json.dumps(given[line[1]], ensure_ascii=False)}",
                cell.source,
                flags=re.MULTILINE,
            )
        cell.id, cell.metadata = f"cell-{number}", nbformat.from_dict({"tags": tags})
        for tag in PROMPTS.keys() & tags:
            cell.metadata.mystnb = {
                f"code_prompt_{verb}": f"{verb.title()} {PROMPTS[tag]}" for verb in ("show", "hide")
            }
        cell.metadata.tags += ["hide-cell"] * ("solution" in tags)
        if cell.cell_type == "code":
            cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
        else:
            cell.source = glossary.linked(cell.source, terms)
    return notebook


def _folds_joined(cells: list[nbformat.NotebookNode]) -> list[nbformat.NotebookNode]:
    """A folded cell that shows nothing joins the folded cell after it."""
    kept: list[nbformat.NotebookNode] = []
    for cell in cells:
        pair = [*kept[-1:], cell]
        if (
            kept
            and all("hide-input" in c.metadata.get("tags", []) for c in pair)
            and not kept[-1].outputs
        ):
            cell.source = f"{kept.pop().source}\n\n{cell.source}"
        kept.append(cell)
    return kept
