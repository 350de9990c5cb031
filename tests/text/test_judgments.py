"""A judgment as a court sets it, read from the page and from text copied out of it."""

import pytest

from mlnparse.formats.pdf_layout import Glyph, Page, document_of
from mlnparse.tasks.roles.features import judgment_features
from mlnparse.tasks.roles.settings import RoleSettings
from mlnparse.text.document import Document
from mlnparse.text.headings import find_headings
from mlnparse.text.judgments import find_opinions, find_orders
from mlnparse.text.normalise import model_copy
from mlnparse.text.pages import blank_furniture, page_furniture
from mlnparse.text.sentences import split_sentences

WIDTH, LINES_A_PAGE = 36, 26
ORDER = "北町地方検察庁で保管中の金属製の工具１本及び同工具を収めた布製の袋１枚をいずれも没収する。"
ISSUE = "１ 被告が北町の倉庫の屋根を修理する義務を怠ったことの有無（争点１）"
LONG_ISSUE = "２ " + "倉庫の屋根を修理する義務の有無及び" * 3 + "原告に生じた損害の有無及び額（争点２）"


def reasons(count):
    """Paragraphs that take three lines each."""
    things = ["屋根", "外壁", "窓枠", "床板", "階段", "雨樋", "天井", "配管", "門扉", "看板", "支柱", "錠前"]
    return [
        f"原告は、倉庫の{things[n % 12]}が壊れていることに気付き、"
        f"被告に対して第{'一二三四'[n // 12]}の書面で修理を求めたが、"
        f"被告は{things[n % 12]}の修理に応じず、その後も何らの対応もしなかった。"
        for n in range(count)
    ]


def wrapped(paragraph, width=WIDTH):
    return [paragraph[start : start + width] for start in range(0, len(paragraph), width)]


def read(text):
    units = split_sentences(text, "ja")
    return blank_furniture(Document(text, language="ja", units=units, left_out=page_furniture(text)))


def sentences(text):
    copy, spans = model_copy(read(text))
    return [copy[start:end] for start, end in spans]


def copied(paragraphs):
    return "\n".join(line for paragraph in paragraphs for line in wrapped(paragraph))


def test_a_copied_order_that_lost_its_indent_is_one_sentence():
    text = "\n".join(["主 文", *wrapped(ORDER, WIDTH - 5), "理 由", copied(reasons(6))])
    assert sentences(text) == sentences("\n".join(["主 文", ORDER, "理 由", *reasons(6)]))


@pytest.mark.parametrize(
    "headings",
    [
        [ISSUE],
        [LONG_ISSUE, "(1) 屋根"],
        ["２ " + "倉庫の屋根を修理する義務の有無及び" * 3 + "原告に生じた損害の有無及び額"],
    ],
)
def test_a_copied_heading_near_the_margin_stays_apart_from_what_follows(headings):
    paragraphs = [*reasons(6), *headings, *reasons(2)]
    assert sentences(copied(paragraphs)) == sentences("\n".join(paragraphs))


def test_the_orders_are_found_where_their_heading_ran_into_the_parties_names():
    assert find_orders(["被控訴人 甲同訴訟代理人弁護士乙主文", "1 本件控訴を棄却する。", "理由"], "ja") == [1]
    assert find_orders(["被告に係る原判決の主文", "1 本件控訴を棄却する。", "理由"], "ja") == []


def test_both_parts_of_an_order_cut_at_the_margin_are_orders():
    assert find_orders(["主文", f"1 {ORDER[:30]}", ORDER[30:], "2 甲関係", "棄却する。", "理由"], "ja") == [
        1,
        2,
        4,
    ]


def test_page_numbers_between_paragraphs_and_over_short_pages_are_left_out():
    pages = [*(reasons(24)[start : start + 8] for start in (0, 8, 16)), ["裁判官 北野一郎"], ["（別紙）"]]
    text = "\n".join(f"{number}\n{copied(page)}" for number, page in enumerate(pages, 1))
    assert [text[part.start : part.end] for part in page_furniture(text)] == list("12345")


def test_numbers_over_sections_of_uneven_length_are_text():
    text = "\n".join(f"{number}\n{copied(reasons(count))}" for number, count in enumerate((6, 11, 8, 7), 1))
    assert page_furniture(text) == ()


def test_margin_numbers_on_lines_of_their_own_are_left_out():
    lines = []
    for place, line in enumerate(copied(reasons(26)).split("\n")):
        number = place % LINES_A_PAGE + 1
        lines += [line] if number % 5 else [line, str(number)]
    assert sentences("\n".join(lines)) == sentences("\n".join(reasons(26)))


@pytest.mark.parametrize("citation", ["（【0012】）", "（甲３、乙１の２）"])
def test_a_citation_stays_with_the_quotation_before_it(citation):
    text = f"「屋根は鋼板から成る。」{citation}「壁は木材から成る。」{citation}"
    assert [text[u.start : u.end].endswith(citation) for u in split_sentences(text, "ja")] == [True, True]


def test_a_model_reads_spaced_headings_as_plain_ones():
    def judgment(*headings):
        return read("\n".join(line for heading in headings for line in (heading, ORDER)))

    spaced = judgment("主　　文", "事実及び理 由", "第５　結　論", "（量 刑 の 理 由）")
    plain = judgment("主文", "事実及び理由", "第５　結論", "（量刑の理由）")
    assert find_headings(spaced) == find_headings(plain) and len(find_headings(plain)) == 4
    words = [judgment_features(one, RoleSettings(scorer="lstm")).tokens["words"] for one in (spaced, plain)]
    assert words[0] == words[1]


def test_a_spaced_signature_heads_nothing():
    assert find_headings(read(f"{ORDER}\n裁 判 官 北 野 一 郎\n{ORDER}")) == []


def printed(lines):
    """The paragraphs of a page of 12-point type. Each line is (its indent in characters, its text)."""
    glyphs = [
        Glyph(character, 80 + 12 * column, 92 + 12 * column, 24 * row, 24 * row + 12)
        for row, (indent, text) in enumerate(lines)
        for column, character in enumerate(text, indent)
    ]
    return document_of([Page.of(1, glyphs, 595)]).text.split("\n")


@pytest.mark.parametrize("heading", [ISSUE, LONG_ISSUE])
def test_a_printed_heading_that_reaches_the_margin_is_a_paragraph(heading):
    heading = heading.replace(" ", "　")
    body = [(1, reasons(1)[0][:35]), *((0, line) for line in wrapped(reasons(1)[0][35:]))]
    lines = [*body, *body, *((0, line) for line in wrapped(heading)), *body]
    assert printed(lines)[2:] == [heading, reasons(1)[0]]


def test_words_against_the_right_margin_end_their_paragraph():
    body = [(0, line) for line in wrapped(reasons(1)[0])]
    assert printed([*body, *body, (WIDTH - 2, "以上"), (0, "別紙目録")])[2:] == ["以上", "別紙目録"]


@pytest.mark.parametrize(
    ("sentences", "orders"),
    [
        (["判 決", "主 文", "1", "被告人を懲役10月に処する。", "2 没収する。", "理 由", "盗んだ。"], [3, 4]),
        (["主文 本件上告を棄却する。", "費用は上告人の負担とする。", "理由 論旨は失当である。"], [0, 1]),
        (["【主文】", "被告人は無罪。", "(罪となるべき事実)", "盗んだ。"], [1]),
        (["主文", "棄却する。", "事実及び争点", "主文同旨", "売った。", "理由"], [1]),
        (["主文", "棄却する。", "第1 請求", "支払え。"], [1]),
        (["主文", "棄却する。", "売った。", "よって、主文のとおり判決する。", "理由"], []),
        (["主文 同旨の判決を求める。", "売った。", "理由"], []),
    ],
)
def test_the_orders_run_from_their_heading_to_the_next_part(sentences, orders):
    assert find_orders(sentences, "ja") == orders


@pytest.mark.parametrize(
    ("sentence", "before", "after"),
    [
        ("裁判官甲の反対意見は、次のとおりである。", True, True),
        ("判示第2についての裁判官甲、同乙の補足意見は左の通りである。", True, True),
        ("裁判官甲の少数意見", False, True),
        ("甲裁判官の反対意見は、原判決を破棄すべきであるというものである。", False, True),
        ("なお、裁判官甲の補足意見がある。", False, False),
        ("裁判官乙は、裁判官甲の補足意見に同調する。", False, False),
    ],
)
def test_a_separate_opinion_is_found_where_it_starts(sentence, before, after):
    found = find_opinions([sentence, "よって、主文のとおり判決する。", sentence], "ja")
    assert found == [0] * before + [2] * after
