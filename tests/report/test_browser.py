"""The report in headless Chromium."""

import base64
import json
import os
import re
import shutil
from dataclasses import replace

import pytest
from selenium.webdriver import ActionChains, Chrome, ChromeOptions, ChromeService, Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from mlnparse.report.html import render_fragment, render_page
from mlnparse.text.document import Score

CHROMIUM, DRIVER = shutil.which("chromium"), shutil.which("chromedriver")
FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --window-size=1280,1200"
)

pytestmark = pytest.mark.skipif(not (CHROMIUM and DRIVER), reason="needs chromium and chromedriver on PATH")


class Browser(Chrome):
    def show(self, html):
        """Open a page, and check that it raised no error and asked for nothing but itself."""
        path = self.folder / f"{len(os.listdir(self.folder))}.html"
        path.write_text(html, "utf-8")
        self.get_log("performance")
        self.get(path.as_uri())
        events = [json.loads(entry["message"])["message"] for entry in self.get_log("performance")]
        requests = [
            e["params"]["request"]["url"] for e in events if e["method"] == "Network.requestWillBeSent"
        ]
        assert requests == [path.as_uri()]
        assert self.get_log("browser") == []

    def one(self, selector):
        return self.find_element(By.CSS_SELECTOR, selector)

    def each(self, selector, expression):
        return self.execute_script(
            f"return [...document.querySelectorAll(arguments[0])].map(e => {expression})", selector
        )

    def hover(self, selector):
        ActionChains(self, duration=0).move_to_element(self.one(selector)).perform()

    def lit(self):
        """The lit units and links."""
        return (
            self.each("[data-unit].mlp-lit", "+e.dataset.unit"),
            self.each("[data-line].mlp-lit", "[+e.dataset.source, +e.dataset.target]"),
        )

    def wait_for_report(self, name):
        """Wait until just this report is in view."""
        shown = "e.checkVisibility() && e.querySelector('h1').textContent"
        WebDriverWait(self, 20, 0.05).until(lambda _: list(filter(None, self.each("article", shown))) == name)

    def sheets(self):
        return len(re.findall(rb"/Type /Page\b", base64.b64decode(self.print_page())))


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    options = ChromeOptions()
    options.binary_location = CHROMIUM
    for flag in FLAGS.split():
        options.add_argument(flag)
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.add_argument("--no-sandbox")  # Chromium will not start as root without it
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with Browser(options, ChromeService(DRIVER)) as driver:
        driver.folder = tmp_path_factory.mktemp("pages")
        driver.get("about:blank")
        yield driver


@pytest.fixture
def batch(browser, essay):
    marks = {"s10": 9.5, "s2": 10.0, "s3": None, "s1": 2.1, "s4": 1.9}
    scores = {
        name: Score(mark, scale=(0, 10), withheld=None if mark else "short") for name, mark in marks.items()
    }
    browser.show(render_page(replace(essay, id=name, score=score) for name, score in scores.items()))
    return browser


def test_hovering_lights_a_sentence_and_its_links(browser, essay):
    browser.show(render_page([essay]))
    assert not browser.one(".mlp-overview").is_displayed()
    plain = browser.one("[data-unit='1']").value_of_css_property("background-color")
    browser.hover("[data-unit='2']")
    assert browser.lit() == ([1, 2], [[2, 1]])
    assert browser.one("[data-unit='1']").value_of_css_property("background-color") != plain
    browser.hover(".mlp-remark")
    assert browser.lit() == ([4], [])
    browser.hover("article h1")
    assert browser.lit() == ([], [])


def test_the_keyboard_lights_lines_from_node_to_node(browser, essay):
    browser.show(render_page([essay]))
    browser.hover("article h1")
    ActionChains(browser).send_keys(Keys.TAB * 3).perform()  # the thesis above the text, then two sentences
    assert browser.lit() == ([0, 1, 2, 3], [[1, 0], [2, 1], [3, 1]])
    nodes = browser.each("[data-unit] .mlp-node", "e.getBoundingClientRect().top + e.offsetHeight / 2")
    ends = browser.each("[data-line].mlp-lit", "['top', 'bottom'].map(end => e.getBoundingClientRect()[end])")
    assert ends == [pytest.approx([nodes[a], nodes[b]], abs=1.5) for a, b in ((0, 1), (1, 2), (1, 3))]


def test_fragments_disturb_neither_each_other_nor_their_notebook(browser, essay):
    notebook = "<!doctype html><meta charset=utf-8><h1>Notes</h1><p><b>Mine</b></p>"
    styles = "[...getComputedStyle(e)].map(k => /font|color|margin/.test(k) && getComputedStyle(e)[k])"
    browser.show(notebook)
    before = browser.each("body, body > h1, body > p, body > p b", styles)
    browser.show(notebook + render_fragment(essay) + render_fragment(replace(essay, edges=essay.edges[:1])))
    assert browser.each("body, body > h1, body > p, body > p b", styles) == before
    browser.execute_script("document.querySelectorAll('[data-unit=\"1\"]')[1].focus({preventScroll: true})")
    assert browser.lit() == ([0, 1], [[1, 0]])
    assert browser.each("article", "!!e.querySelector('.mlp-lit')") == [False, True]


def test_markup_stays_text(browser, tainted):
    hostile = "\"'></script><script>window.ran = 1</script><img src=missing.png onerror='window.ran = 1'>"
    documents = tainted(hostile)
    # A fragment has no content security policy to fall back on.
    for html in ("<meta charset=utf-8>" + "".join(map(render_fragment, documents)), render_page(documents)):
        browser.show(html)
        assert browser.execute_script("return [window.ran, document.images.length]") == [None, 0]
        assert browser.each("article h1", "e.textContent") == [hostile] * 5
    assert browser.each("tbody a", "e.textContent") == [hostile] * 5


def test_a_batch_opens_on_its_distribution_and_a_sortable_table(batch):
    batch.wait_for_report([])
    bars = batch.each(".mlp-bars div", "[e.lastChild.textContent, e.firstChild.textContent]")
    assert len(bars) == 11
    assert {mark: count for mark, count in bars if count} == {"2": "2", "10": "2"}
    assert batch.each(".mlp-chart dd", "e.textContent") == ["4", "5.88", "5.80", "1"]
    for column, order in (
        ("score", "s4 s1 s10 s2 s3"),
        ("score", "s2 s10 s1 s4 s3"),
        ("document", "s1 s2 s3 s4 s10"),
    ):
        batch.one(f"th.mlp-{column}-cell button").click()
        assert batch.each("tbody a", "e.textContent") == order.split()
    batch.one("[type=search]").send_keys("Ｓ1")
    assert batch.each("tbody a", "e.textContent") == ["s1", "s10"]


def test_reports_open_in_the_tables_order_and_print_a_sheet_each(batch):
    assert batch.sheets() == 6
    batch.one("[type=checkbox]").click()
    assert batch.sheets() == 1
    batch.one("[type=checkbox]").click()
    batch.one("th.mlp-score-cell button").click()
    batch.one("tbody a").click()
    batch.wait_for_report(["s4"])
    batch.one("[data-go=next]").click()
    batch.wait_for_report(["s1"])
    assert batch.sheets() == 1
    batch.one("[data-go=overview]").click()
    batch.wait_for_report([])
    assert batch.one("table").is_displayed()


def test_an_outline_entry_lights_its_sentence(browser, document):
    judgment = document(["He paid.", "Appeal allowed."], labels=["FAC", "RPC"], task="roles")
    browser.show(render_page([judgment]))
    assert browser.each(".mlp-entry .mlp-words", "e.textContent") == ["Appeal allowed."]
    browser.hover(".mlp-entry")
    assert browser.lit() == ([1], [])


def test_an_outline_is_lit_by_its_remarks_and_unfolds_its_graph(browser, essay):
    units = tuple(replace(unit, element="reason") for unit in essay.units)
    browser.show(render_page([replace(essay, units=units)]))
    assert browser.each(".mlp-essay, .mlp-graph", "e.checkVisibility()") == [True, False]
    browser.hover(".mlp-remark")
    assert browser.each("[data-sentence].mlp-lit", "+e.dataset.sentence") == [4]
    browser.one(".mlp-full summary").click()
    assert browser.each(".mlp-graph", "e.checkVisibility()") == [True]
