"""A built book, opened from disk in Chromium. RAILNB_BOOK names its html folder."""

import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from railnb.resources import ROOT

BOOK = Path(os.environ.get("RAILNB_BOOK") or ROOT / "_build" / "book" / "html").absolute()


def pytest_generate_tests(metafunc):
    if "name" in metafunc.fixturenames:
        pages = ["index.html", *BOOK.glob("notebooks/*.html"), *BOOK.glob("book/*.html")]
        metafunc.parametrize(
            "name", sorted((BOOK / page).relative_to(BOOK).as_posix() for page in pages)
        )
    if "chapter" in metafunc.fixturenames:
        metafunc.parametrize("chapter", sorted(path.stem for path in BOOK.glob("notebooks/*.html")))


@pytest.fixture(scope="session")
def browser():
    program = shutil.which("chromium") or shutil.which("google-chrome")
    if not program:
        pytest.fail("These tests need chromium or google-chrome on the PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def visit(browser):
    """Open a page at some width. The test fails if the page logs an error."""
    page, errors = browser.new_page(), []
    page.on("pageerror", lambda error: errors.append(error.message))
    page.on("console", lambda line: line.type == "error" and errors.append(line.text))

    def visit(name, width=1300):
        page.set_viewport_size({"width": width, "height": 850})
        page.goto(f"{BOOK.as_uri()}/{name}")
        return page

    yield visit
    page.close()
    assert errors == []
