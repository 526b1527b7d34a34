"""Whole builds, through the command line."""

import base64
import hashlib
import json
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from html import escape
from pathlib import Path

import nbformat
import pandas as pd
import psutil
import pytest
from helpers import trips, write_city
from sklearn.linear_model import Ridge

import railnb
from railnb import cli
from railnb.publish import notebooks, site, summary
from railnb.resources import ROOT

pytestmark = pytest.mark.xdist_group("one book")
NAME = "=<img src=x onerror=alert(1)> {doc}`x` $a$ | 'b\" 城"
STATIONS = ("=SUM(A1)", "<script>a</script>", "$x^$ | {ref}`y`", "O'Hare\"); --", "西直门")
RIDES = trips(pd.date_range("2024-03-04", periods=21), 200, stations=STATIONS)
MODELS = """
from railnb.models.baselines import LastWeek
class Mine(LastWeek):
    name, entries_only = "<script>a", True
def profile(past, horizon):
    return past[-1:].repeat(horizon)
"""


@pytest.fixture(scope="module")
def city_file(tmp_path_factory):
    folder = tmp_path_factory.mktemp("secret-folder")
    RIDES.to_csv(folder / "trips.csv", index=False)
    table = {"files": "trips.csv", "layout": "trips", "columns": {name: name for name in RIDES}}
    return write_city(folder, [table], name=NAME, slot="1h")


@pytest.fixture(scope="module")
def book(city_file):
    (city_file.parent / "mine.py").write_text(MODELS)
    build_with_models(city_file, out := city_file.parent / "out")
    return out


def build_with_models(city_file, out, **options):
    models = [f"{city_file.parent / 'mine.py'}:{name}" for name in ("Mine", "profile")]
    parameters = {"station": STATIONS[2], "sample": 2}
    railnb.build(city_file, out, parameters=parameters, models=[*models, Ridge()], **options)


def test_a_users_models_join_the_scoreboard_and_the_manifest(book, city_file):
    table = pd.read_csv(book / "results/summary/models.csv").query("horizon == 1")
    usual = table[table.days == "ordinary days"].set_index("model")
    assert usual.MAE["profile (yours)"] == usual.MAE["last-value"] != usual.MAE["profile"]
    assert "Ridge" in usual.index
    # One that forecasts entries alone does not shrink the others' test.
    assert table[table.model == "<script>a"].days.tolist() == ["cells of <script>a"]
    scoreboard = (book / "html/notebooks/scoreboard.html").read_text(encoding="utf-8")
    assert "<td>profile (yours)</td>" in scoreboard
    manifest = json.loads((book / "results/manifest.json").read_text(encoding="utf-8"))
    digest = hashlib.sha256((city_file.parent / "mine.py").read_bytes()).hexdigest()
    assert manifest["models"]["<script>a"] == {
        "file": "mine.py",
        "object": "Mine",
        "sha256": digest,
    }


def texts(folder):
    """Every text that a book publishes, its figures included."""
    for path in folder.rglob("*"):
        if path.is_file() and "_static" not in path.parts:
            text = path.read_bytes().decode(errors="ignore")
            figures = re.findall(r"svg\+xml;base64,([\w+/=]+)", text)
            yield path, text + "".join(base64.b64decode(figure).decode() for figure in figures)


def test_a_book_holds_no_card_and_no_local_path(book, city_file):
    secrets = [
        "9876543210",
        "9.8765432",
        city_file.parent.name,
        sys.prefix,
        tempfile.gettempdir() + "/",
    ]
    assert RIDES.card.str.startswith(secrets[0]).all()
    assert [
        (path.name, secret) for path, text in texts(book) for secret in secrets if secret in text
    ] == []


def test_a_librarys_warning_does_not_publish_its_path(monkeypatch, tmp_path):
    code = """import contextlib, sys, numpy
with contextlib.redirect_stderr(sys.stdout):
    print(numpy.mean([]))"""
    notebook = notebooks.read("your-city")
    notebook.cells[1:] = [nbformat.v4.new_code_cell(code)]
    monkeypatch.setattr(notebooks, "read", lambda _: notebook)
    notebooks.Run("page", "your-city").write(tmp_path)
    outputs = nbformat.read(tmp_path / "page.ipynb", 4).cells[1].outputs
    assert "".join(each.text for each in outputs) == "nan\n"


def test_users_text_stays_text(book):
    pages = {path.stem: text for path, text in texts(book / "html" / "notebooks")}
    assert escape(NAME) in pages["scoreboard"]
    assert escape(NAME) in pages["cloud"]
    assert escape(STATIONS[2]) in pages["toolbox"]
    assert "西直门 (in)</text>" in pages["data"]
    assert not [name for name, text in pages.items() if "<img src=x" in text or "<script>a" in text]
    for path in (book / "results").rglob("*.csv"):
        assert not pd.read_csv(path, dtype=str).stack().str.startswith("=").any(), path


def test_an_unsupported_chapter_says_what_it_needs_and_the_rest_builds(book):
    pages = json.loads((book / "results" / "manifest.json").read_text(encoding="utf-8"))["pages"]
    assert [name for name, page in pages.items() if page["skipped"]] == ["holiday", "days-ahead"]
    assert "the same holiday of 2 days" in (book / "html/notebooks/holiday.html").read_text(
        encoding="utf-8"
    )


def test_one_worker_agrees_with_several_and_a_users_files_survive(
    book, city_file, tmp_path, monkeypatch
):
    monkeypatch.setattr(site, "render", lambda source, sections, html: html.mkdir())  # no results
    shutil.copytree(book, again := tmp_path / "again")
    mine = [again / name for name in ("notes.txt", "html/CNAME", "results/cloud/mine.txt")]
    for path in mine:
        path.write_text("mine")
    build_with_models(city_file, again, jobs=1)
    assert railnb.verify(book, again) == []
    assert [path.read_text() for path in mine] == ["mine"] * 3


def test_nbval_fails_on_an_altered_notebook(book, tmp_path):
    notebook = nbformat.read(book / "html/_sources/notebooks/your-city.ipynb", 4)
    cell = next(cell for cell in notebook.cells if "railnb backtest" in cell.source)
    cell.outputs[0].text = cell.outputs[0].text.replace("sarima on city", "sarima on town")
    nbformat.write(notebook, tmp_path / "altered.ipynb")
    shutil.copy(ROOT / "conftest.py", tmp_path)
    command = [sys.executable, "-m", "pytest", "--nbval", "--nbval-current-env", "altered.ipynb"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert re.search(r"1 failed, \d+ passed", done.stdout)


def contents(folder):
    return {
        path: path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file() and "lock" not in path.name
    }


@pytest.mark.parametrize("fault", ["ctrl-c", "killed kernel", "killed build"])
def test_a_fault_leaves_the_book_whole_and_no_process(book, city_file, fault):
    before = contents(book)
    command = [sys.executable, "-m", "railnb", "build", city_file, "-o", book]
    build = psutil.Popen(
        command,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while not list(book.glob(".railnb-work/new/results/*/*.csv")):
        assert build.poll() is None
        time.sleep(0.02)
    with pytest.raises(railnb.InputError, match="Another build"):
        railnb.build(city_file, book)
    kernels = build.children(recursive=True)
    for victim in kernels if fault == "killed kernel" else [build]:
        with suppress(psutil.NoSuchProcess):
            victim.send_signal(signal.SIGINT if fault == "ctrl-c" else signal.SIGKILL)
    message = build.communicate(timeout=60)[1]
    _, alive = psutil.wait_procs(kernels, timeout=10)
    assert [each for each in alive if each.status() != psutil.STATUS_ZOMBIE] == []
    if fault == "killed build":  # the next build clears what it left
        with pytest.raises(railnb.InputError, match="neither a file"):
            railnb.build("atlantis", book)
    else:
        assert ("Interrupted" if fault == "ctrl-c" else "kernel of notebooks/") in message
        assert "Traceback" not in message
    assert contents(book) == before


def test_a_crash_names_the_notebook_and_cell(book, city_file, monkeypatch):
    def broken(chapter, read=notebooks.read):
        notebook = read(chapter)
        notebook.cells.insert(1, nbformat.v4.new_code_cell("1 / 0"))
        return notebook

    before = contents(book)
    monkeypatch.setattr(notebooks, "read", broken)
    with pytest.raises(
        railnb.BuildError, match=r"notebooks/data.py .* cell 1 \(`1 / 0`\): ZeroDivisionError"
    ):
        railnb.build(city_file, book, chapters=["data"])
    assert contents(book) == before


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk(book, city_file, monkeypatch, capsys, tmp_path):
    before = contents(book)

    def fill(*_):
        shutil.copytree(
            book / "results",
            tmp_path / "copy",
            copy_function=lambda *_: Path("/dev/full").write_text("x"),
        )

    monkeypatch.setattr(summary, "collect", fill)
    assert cli.main(["build", str(city_file), "-o", str(book), "--chapter", "data"]) == 1
    assert capsys.readouterr().err.endswith(
        "\nrailnb: No space left on device. Earlier output is unchanged.\n"
    )
    assert contents(book) == before


def test_someone_elses_site_is_not_overwritten(tmp_path):
    (tmp_path / "html").mkdir()
    (tmp_path / "html" / "index.html").write_text("mine")
    with pytest.raises(railnb.InputError, match="was not written by railnb"):
        railnb.build("beijing-sim", tmp_path)
    assert (tmp_path / "html" / "index.html").read_text() == "mine"
