import textwrap

import pytest

from mlnparse.text.document import Document
from mlnparse.text.normalise import model_copy
from mlnparse.text.sentences import skip_front_matter, split_sentences
from tests.essays import ESSAYS


def seen(text, language):
    """All that a model sees of an essay."""
    units = skip_front_matter(text, split_sentences(text, language), language)
    return model_copy(Document(text, language=language, units=units))


def wrap(paragraph, language):
    if language == "en":
        # At this width no paragraph's last line is full, which nothing could tell from a wrapped line.
        return textwrap.fill(paragraph, 64)
    return "\n".join(paragraph[start : start + 20] for start in range(0, len(paragraph), 20))


def indent(language):
    return "　" if language == "ja" else "    "


LAYOUTS = {
    "single breaks": lambda paragraphs, _: "\n".join(paragraphs),
    "blank lines": lambda paragraphs, _: "\n\n".join(paragraphs) + "\n",
    "blank lines that hold spaces": lambda paragraphs, _: "\n \n\u3000\n".join(paragraphs),
    "CRLF": lambda paragraphs, _: "\r\n".join(paragraphs) + "\r\n",
    "CR": lambda paragraphs, _: "\r".join(paragraphs),
    "tabs": lambda paragraphs, _: "".join(f"\t{paragraph}\n" for paragraph in paragraphs),
    "indents": lambda paragraphs, language: "\n".join(indent(language) + p for p in paragraphs),
    "wrapped, indents": lambda paragraphs, language: "\n".join(
        wrap(indent(language) + paragraph, language) for paragraph in paragraphs
    ),
    "wrapped, blank lines": lambda paragraphs, language: "\n\n".join(wrap(p, language) for p in paragraphs),
    "wrapped, nothing else": lambda paragraphs, language: "\n".join(wrap(p, language) for p in paragraphs),
}


@pytest.mark.parametrize("language", ESSAYS)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_paragraphs(layout, language):
    text = LAYOUTS[layout](ESSAYS[language], language)
    expected = "\n".join(ESSAYS[language]).replace("①", "1")
    assert seen(text, language)[0] == expected


TITLES = [
    ("ja", "図書室について"),
    ("ja", "「夜の図書室」\n三年二組　山田花子"),
    ("ja", "図書室は夜も必要か？"),
    ("ja", "図書室を夜まで開けるべきだ"),
    ("ja", "　　　図書室は夜も必要である\n　　　　　　　　　　山田　花子"),
    ("ja", "氏名：山田花子\n提出日：2025年4月1日\n課題：図書室について述べよ。"),
    ("en", "Cycle lanes"),
    ("en", "Should Our Town Build Cycle Lanes?"),
    ("en", "Cycle Lanes: Good or Bad? A Closer Look"),
    ("en", "John A. Smith\nMs. Jones\nEnglish 10\n4 March 2025\nSafer Streets"),
    ("en", "Name: John Smith Jr.\nTitle: Why we need lanes."),
]


@pytest.mark.parametrize(("language", "title"), TITLES)
@pytest.mark.parametrize("layout", ["single breaks", "blank lines", "indents", "wrapped, indents"])
@pytest.mark.parametrize("gap", ["\n", "\n\n"])
def test_a_title_changes_nothing_that_a_model_sees(language, title, layout, gap):
    text = LAYOUTS[layout](ESSAYS[language], language)
    assert seen(title + gap + text, language) == seen(text, language)


@pytest.mark.parametrize(
    ("language", "opening"),
    [
        ("ja", "　図書室は必要だ。"),
        ("ja", "　図書室は必要だ"),
        ("ja", "私は図書室が必要だと思う"),
        ("ja", "　皆さんは本を読みますか？"),
        ("en", "Lanes save lives."),
        ("en", "Have you ever ridden a bike in traffic?"),
    ],
)
def test_a_short_first_paragraph_is_no_title(language, opening):
    text = opening + "\n" + LAYOUTS["indents"](ESSAYS[language], language)
    assert seen(text, language)[0].count("\n") == len(ESSAYS[language])


def test_a_title_above_an_essay_in_lower_case():
    text = "\n".join(paragraph.lower() for paragraph in ESSAYS["en"][1:])
    assert seen("Cycle lanes\n" + text, "en") == seen(text, "en")


def test_a_lone_line_is_the_essay():
    assert seen("図書室について", "ja")[0] == "図書室について"
