"""The report in headless Chromium."""

import json
import os
from dataclasses import replace

import pytest
from selenium.webdriver import Keys

from mlnparse.report.html import render_failure, render_fragment, render_page
from mlnparse.text.document import Document, Score
from tests.browser import Browser, firefox_sheets, needs_chromium, needs_firefox

pytestmark = needs_chromium


class Viewer(Browser):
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

    def lit(self):
        """The lit units and links."""
        return (
            self.each("[data-unit].mlp-lit", "+e.dataset.unit"),
            self.each("[data-line].mlp-lit", "[+e.dataset.source, +e.dataset.target]"),
        )

    def wait_for_report(self, name):
        """Wait until just this report is in view."""
        shown = "e.checkVisibility() && e.querySelector('h1').textContent"
        self.until(lambda: list(filter(None, self.each("article", shown))) == name)


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with Viewer() as driver:
        driver.folder = tmp_path_factory.mktemp("pages")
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
    browser.each(".mlp-remark", "e.focus()")
    browser.press(Keys.TAB * 2)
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
        ("score", "s3 s4 s1 s10 s2"),
        ("score", "s3 s2 s10 s1 s4"),
        ("document", "s3 s1 s2 s4 s10"),
    ):
        batch.one(f"th.mlp-{column}-cell button").click()
        assert batch.each("tbody a", "e.textContent") == order.split()
    batch.one("[type=search]").send_keys("Ｓ1")
    assert batch.each("tbody a", "e.textContent") == ["s1"]


def test_reports_open_in_the_tables_order_and_print_a_sheet_each(batch):
    assert len(batch.sheets()) == 6
    batch.one(".mlp-print-all").click()
    assert len(batch.sheets()) == 1
    batch.one(".mlp-print-all").click()
    batch.one("th.mlp-score-cell button").click()
    batch.one("tbody tr + tr a").click()
    batch.wait_for_report(["s4"])
    batch.one("[data-go=next]").click()
    batch.wait_for_report(["s1"])
    assert len(batch.sheets()) == 1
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


def test_a_click_keeps_links_lit_until_another_or_escape(browser, essay):
    browser.show(render_page([essay]))
    browser.one("[data-unit='2']").click()
    browser.hover("[data-unit='4']")
    assert browser.lit() == ([1, 2], [[2, 1]])
    browser.one(".mlp-remark").click()
    browser.hover("[data-unit='0']")
    assert browser.lit() == ([4], [])
    browser.press(Keys.ESCAPE)
    assert browser.lit() == ([], [])


def test_a_thesis_lights_parallel_reasons_and_a_major_claim_its_claims(browser, essay, document):
    browser.show(render_page([essay]))
    for trigger in ("[data-unit='0']", ".mlp-quote"):
        browser.hover(trigger)
        assert browser.lit() == ([0, 1, 3], [[1, 0], [3, 1]])
    labels = ["MajorClaim", "Claim", "Premise", "Claim"]
    browser.show(
        render_page([document(["A.", "B.", "C.", "D."], [(2, 1, "support")], labels, task="argument")])
    )
    browser.hover("[data-unit='0']")
    assert browser.lit() == ([0, 1, 3], [])


NAMES = ["Tim Wu", "Timothy Ray", "山田 太郎", "Ana García"]


@pytest.fixture(scope="module")
def pupils(essay, document):
    """Timothy's essay fills several sheets, Yamada's has another scale, and Zoe's failed."""
    sentences = ["It is time to act.", *(f"Reason {n} takes up a line of its own here." for n in range(70))]
    long = document(sentences, [(n + 1, n, "causal") for n in range(70)], thesis=0, feedback=essay.feedback)
    scores = [
        Score(4.25, scale=(1, 5)),
        Score(2, scale=(1, 5)),
        Score(3, scale=(0, 10)),
        Score(1.5, scale=(1, 5)),
    ]
    documents = (
        replace(long if number == 1 else essay, id=f"S10{number}", meta={"Name": name}, score=score)
        for number, (name, score) in enumerate(zip(NAMES, scores, strict=True))
    )
    return render_page(documents) + render_failure(Document("", "Zoe.docx"), "the file is empty")


def search(browser, words):
    browser.each("[type=search]", "e.select()")
    browser.one("[type=search]").send_keys(words)
    return browser.each("tbody a")


def test_a_search_finds_the_pupil_and_prints_no_one_else(browser, pupils):
    browser.show(pupils)
    for words, found in (
        ("山田太郎", 2),
        ("garcia", 3),
        ("timo", 1),
        ("s103", 3),
        ("time to", 1),
        ("Tim", 0),
    ):
        assert search(browser, words) == [NAMES[found]]
    ((sheet, _),) = browser.sheets()
    assert "Tim Wu" in sheet and "4.2" in sheet and "Timothy" not in sheet
    browser.one(".mlp-with-score").click()
    assert "4.2" not in browser.sheets()[0][0]
    assert search(browser, "nobody") == [] and browser.one("output").text == "Nothing matches."


def test_failures_come_first_scales_rank_apart_and_the_order_is_remembered(browser, pupils):
    browser.show(pupils)
    assert browser.one(".mlp-overview .mlp-warning").text.startswith("Not analysed: 1")
    browser.one("th.mlp-score-cell").click()
    assert browser.each("tbody a") == ["Zoe", NAMES[3], NAMES[1], NAMES[0], NAMES[2]]
    assert browser.accessibility_faults() == []
    listed = search(browser, "s10")
    browser.refresh()
    assert browser.each("tbody a") == listed == [NAMES[3], NAMES[1], NAMES[0], NAMES[2]]


def test_a_long_table_grows_when_scrolled_or_printed_and_sorting_shows_its_top(browser, essay):
    browser.show(render_page(replace(essay, id=f"s{number}") for number in range(210)))
    browser.execute_script("scrollTo(0, 1e6)")
    browser.until(lambda: len(browser.each("tbody a")) > 100)
    browser.each("th.mlp-document-cell", "e.click()")
    assert 0 < browser.each("tbody", "e.getBoundingClientRect().top")[0] < 200
    assert "s209" in browser.sheets()[-1][0]


def check_handouts(sheets, order):
    handouts = sheets[next(place for place, (text, _) in enumerate(sheets) if "automatic" in text) :]
    owners = [[name for name in NAMES if name.split()[-1] in text] for text, _ in handouts]
    assert all(len(names) == 1 for names in owners) and owners.count([NAMES[1]]) > 1
    assert list(dict.fromkeys(name for (name,) in owners)) == [NAMES[place] for place in order]
    assert min(size for _, size in sheets) >= 10
    assert min(len(text) for text, _ in handouts) > 130  # more than the name and the notice


def test_handouts_are_named_legible_and_in_the_tables_order(browser, pupils):
    browser.show(pupils)
    browser.one("th.mlp-score-cell").click()
    check_handouts(browser.sheets(), [3, 1, 0, 2])


@needs_firefox
def test_handouts_in_firefox(pupils, tmp_path):
    (page := tmp_path / "class.html").write_text(pupils, "utf-8")
    check_handouts(firefox_sheets(page, "document.querySelector('th.mlp-score-cell').click()"), [3, 1, 0, 2])


@pytest.mark.parametrize("width", [390, 920])
def test_a_narrow_screen_fits_all_and_opens_on_the_advice(browser, pupils, width):
    browser.resize(width)
    browser.show(pupils)
    assert browser.overflow() == 0
    browser.one("a[href='#2']").click()
    browser.wait_for_report([NAMES[1]])
    assert browser.overflow() == 0
    assert browser.each(".mlp-shown .mlp-remark", "e.getBoundingClientRect().bottom")[0] < 600
    assert browser.each(".mlp-shown [data-unit] .mlp-words", "e.offsetWidth")[0] >= 270
    assert browser.accessibility_faults() == []
    browser.resize(0)
