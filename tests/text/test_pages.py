import textwrap

import pytest

import mlnparse
from mlnparse.text.document import Document
from mlnparse.text.normalise import model_copy
from mlnparse.text.pages import blank_furniture, page_furniture
from mlnparse.text.sentences import split_sentences
from tests.essays import ESSAYS


def lines_of(language):
    """Six copies of an essay, wrapped, with indented paragraphs."""
    if language == "en":
        return [line for p in ESSAYS["en"] * 6 for line in textwrap.wrap("    " + p, 64)]
    indented = ["　" + paragraph for paragraph in ESSAYS["ja"] * 6]
    return [p[start : start + 30] for p in indented for start in range(0, len(p), 30)]


def paged(lines, top="", bottom="", margin=lambda number, line: line, between="\n"):
    pages = []
    for page, start in enumerate(range(0, len(lines), 23), 1):
        body = [margin(number, line) for number, line in enumerate(lines[start : start + 23], 1)]
        pages.append("\n".join(filter(None, [top.format(page), *body, bottom.format(page)])))
    return between.join(pages)


def seen(text, language):
    units = split_sentences(text, language)
    document = Document(text, language=language, units=units, left_out=page_furniture(text))
    return model_copy(blank_furniture(document))[0]


LAYOUTS = {
    "dashed numbers": {"bottom": "- {} -"},
    "numbers set apart": {"bottom": "\nPage {} of 3\n"},
    "bare numbers at form feeds": {"bottom": "{}", "between": "\n\f"},
    "a running header": {"top": "Town library report", "bottom": "- {} -"},
    "a header with its number": {"top": "Lee {}", "between": "\n\f"},
    "a Japanese footer": {"bottom": "令和6年(ワ)第12号　{}ページ", "between": "\f"},
    "every fifth line": {"margin": lambda n, line: line if n % 5 else f"{n} {line}", "bottom": "- {} -"},
    "every fifth line, after it": {"margin": lambda n, line: line if n % 5 else f"{line} {n}"},
    "every line": {"margin": lambda n, line: f"{n} {line}", "top": "- {} -"},
}


@pytest.mark.parametrize("language", ESSAYS)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_model_reads_paged_text_as_it_reads_the_plain_text(layout, language):
    lines = lines_of(language)
    assert seen(paged(lines, **LAYOUTS[layout]), language) == seen("\n".join(lines), language)


@pytest.mark.parametrize(
    "text",
    [
        "I have three reasons.\n1 it is cheap\n2 it is fast\n3 it is fun",
        "Prices:\n5 apples\n10 pears\n15 plums\n20 figs",
        "理由\n1\n原告は建物を借りた。\n2\n被告は修理をしなかった。\n3\n請求には理由がある。",
        "Reason 1\n" + ESSAYS["en"][1] * 3 + "\nReason 2\n" + ESSAYS["en"][2],
        "\n".join(f"{n} {ESSAYS['en'][n % 4]}" for n in range(1, 30)),
    ],
)
def test_lists_and_numbered_paragraphs_are_no_furniture(text):
    assert page_furniture(text) == ()


def test_the_result_lists_the_furniture_and_parses_again_to_the_same():
    parser, lines = mlnparse.load("roles-fast"), lines_of("ja")
    parsed = parser(paged(lines, bottom="- {} -"))
    assert [parsed.quote(part) for part in parsed.left_out] == ["- 1 -", "- 2 -", "- 3 -"]
    confidences = [unit.confidence for unit in parser("\n".join(lines)).units]
    assert [unit.confidence for unit in parsed.units] == confidences
    assert parser(parsed.to_dict()) == parsed
