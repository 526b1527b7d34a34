"""What a reader sees. `make test-browser` runs these on the default book."""

import base64
import re
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

import nbformat
from playwright.sync_api import expect

import railnb

PHONE = 390
CUT_OFF = """() => [...document.querySelectorAll("mjx-math")].filter((math) => {
    const box = math.getBoundingClientRect();
    const room = math.closest("article").getBoundingClientRect();
    return box.width && (box.left < room.left - 1 || box.right > room.right + 1);
}).map((math) => math.parentElement.textContent)"""


@cache
def anchors(path):
    return set(re.findall(r'\bid="([^"]+)"', path.read_text(encoding="utf-8")))


def broken(links):
    def works(link):
        path = Path(unquote(link.path))
        return path.is_file() and (not link.fragment or unquote(link.fragment) in anchors(path))

    return [link for link in links if not link.startswith("http") and not works(urlsplit(link))]


def test_a_page_on_a_phone(visit, name):
    page = visit(name, PHONE)
    page.evaluate("window.MathJax?.startup?.promise")
    assert page.locator("div.math").count() <= page.locator("mjx-container[display]").count()
    assert page.locator("mjx-merror").count() == 0
    assert page.evaluate(CUT_OFF) == []
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE
    for source, width in page.eval_on_selector_all(
        ".railnb-figure img", "all => all.map((image) => [image.currentSrc, image.width])"
    ):
        svg = base64.b64decode(source.partition(",")[2]).decode()
        scale = width / float(re.search(r'viewBox="0 0 ([\d.]+)', svg)[1])
        assert (
            not width
            or scale * min(map(float, re.findall(r"font(?:-size)?: ([\d.]+)px", svg))) >= 10
        )

    assert (
        broken(page.eval_on_selector_all("article a[href]", "all => all.map((a) => a.href)")) == []
    )
    # Two folds with nothing between them would be two rows of "Show code".
    assert page.locator(".tag_hide-input:not(:has(.cell_output)) + .tag_hide-input").count() == 0
    marked = page.eval_on_selector_all(
        ".bd-docs-nav a",
        "all => all.filter((a) => getComputedStyle(a).boxShadow != 'none')"
        ".map((a) => a.getAttribute('href'))",
    )
    assert marked == ["#"] * (name != "index.html")


def test_a_notebook_downloads_and_its_links_lead_back(visit, chapter):
    page = visit(f"notebooks/{chapter}.html")
    page.get_by_label("Download this page").click()
    with page.expect_download() as saved:
        page.locator(".btn-download-source-button").click()
    assert saved.value.suggested_filename == f"{chapter}.ipynb"
    notebook = nbformat.read(saved.value.path(), 4)
    nbformat.validate(notebook)
    texts = [cell.source for cell in notebook.cells if cell.cell_type == "markdown"]
    texts += [
        out.get("data", {}).get("text/html", "")
        for cell in notebook.cells
        for out in cell.get("outputs", [])
    ]
    assert broken(re.findall(r'(?:href="|\]\()([^")]+)', "".join(texts))) == []


def test_a_page_switches_to_another_city(visit):
    page = visit("notebooks/compare.html")
    page.locator("article").get_by_role("link", name="Suzhou").click()
    expect(page.locator("article h1")).to_contain_text("Suzhou")


def test_a_verdict_leads_to_its_code(visit):
    page = visit("notebooks/scoreboard.html")
    page.locator('a[href^="holiday.html#verdict-correction"]').first.click()
    cell = page.locator(".cell:has(#table-evidence)")
    page.locator("#table-evidence .code").click()
    expect(cell.locator(".cell_input")).to_be_visible()


def test_search_finds_a_chinese_term(visit):
    page = visit("search.html?q=小波")
    expect(page.locator("#search-results")).to_contain_text("Glossary")


def test_the_forecast_page_fits_a_phone_and_asks_for_nothing(browser, tmp_path):
    city = railnb.load("two-years-sim", first_day="2019-08-01", last_day="2019-09-29")
    railnb.outlook(city).write(path := tmp_path / "week.html")
    page, asked = browser.new_page(viewport={"width": PHONE, "height": 850}), []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(path.as_uri())
    assert [url for url in asked if not url.startswith("data:")] == [path.as_uri()]
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE
    assert page.evaluate("[...document.images].filter((i) => i.naturalWidth).length") == 7
    expect(page.locator("tr.holiday").first).to_contain_text("National Day")
