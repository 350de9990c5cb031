import io
from dataclasses import replace
from html.parser import HTMLParser

import pytest

from mlnparse.report.html import page_start, render_fragment, render_page, render_section, sections
from mlnparse.text.document import Document, Inference, Score


class Parsed(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.elements, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, [name for name, _ in attributes]))

    def handle_data(self, data):
        self.text += data + " "


def test_a_report_says_everything(essay):
    inference = replace(essay.inference, optimal=False, gap=0.25, explanations=("because\n  of this",))
    text = Parsed(render_section(replace(essay, inference=inference))).text
    for phrase in (
        *(essay.quote(unit) for unit in essay.units),
        *("a01", "thesis first", "3.8", "90% interval 3.0 to 4.6", "thirty marked essays"),
        *("reason for 1", "91%", "adds to 2", "parallel to 2", "cut off", "Tie sentence 5 to the thesis."),
        *("one_root", "time limit", "25.0%", "of this"),
    ):
        assert phrase in text


def test_a_japanese_report_is_in_japanese(document):
    score = Score(None, withheld="too short: 文が少ない")
    parsed = document(
        ["必要だ。", "静かだからだ。"], [(1, 0, "causal")], language="ja", thesis=0, score=score
    )
    page = render_page([replace(parsed, inference=Inference())])
    assert '<html lang="ja">' in page
    assert all(phrase in page for phrase in ("主題文", "1の根拠", "評点なし", "文が少ない"))


def test_markup_in_any_field_adds_no_element_or_attribute(tainted):
    hostile = "</script></style><img src=x onerror=a>\" onfocus='b' {{ 1 + 1 }} &lt;\x1b\u202e"
    for bad, good in zip(tainted(hostile), tainted("plain"), strict=True):
        page = render_page([bad])
        assert Parsed(page).elements == Parsed(render_page([good])).elements
        assert hostile[:-2] + r"\x1b\u202e" in Parsed(page).text
        assert "\x1b" not in page and "\u202e" not in page


def test_a_fragment_has_no_ids_and_is_what_a_notebook_shows(essay):
    assert essay._repr_html_() == render_fragment(essay)
    assert not any("id" in names for _, names in Parsed(render_fragment(essay)).elements)


def test_an_unparsed_document_shows_its_text():
    assert "Only text." in Parsed(render_section(Document("Only text."))).text


def test_a_page_cut_anywhere_gives_its_whole_sections(essay):
    ids = ['a "b"\n<c>&amp;\x1b', "作文", ""]
    parts = [page_start(essay), *(render_section(replace(essay, id=name)) for name in ids)]
    page = "".join(parts).encode()
    ends = [len("".join(parts[:count]).encode()) for count in (2, 3, 4)]
    for cut in (*range(0, len(page), 397), *ends, *(end - 1 for end in ends)):
        stream = io.BytesIO(page[:cut])
        found = [(name, stream.tell()) for name, _ in sections(stream)]
        assert found == [(name, end) for name, end in zip(ids, ends, strict=True) if end <= cut]


def test_another_page_is_not_resumed(essay):
    for page in ("<!doctype html><html>\n", render_page([essay]) + "<p>A teacher's note</p>\n"):
        with pytest.raises(ValueError):
            list(sections(io.BytesIO(page.encode())))
