import pytest

from mlnparse.tasks.roles import TASK
from mlnparse.text.document import Document
from mlnparse.text.headings import find_headings
from mlnparse.text.numbering import split_numbering
from mlnparse.text.sentences import split_sentences


def headings(lines, language):
    text = "\n".join(lines)
    document = Document(text, language=language, units=split_sentences(text, language))
    return [(heading.depth, heading.title) for heading in find_headings(document)]


def test_each_style_of_numbering_is_a_level():
    lines = [
        "主　　文",
        "１　原告の請求を棄却する。",
        "事実及び理由",
        "第１　事案の概要",
        "１　前提事実",
        "⑴　当事者",
    ]
    lines += [
        "ア　原告について",
        "原告は、会社である。",
        "（２）",
        "被告は、市である。",
        "２　争点",
        "第２　判断",
    ]
    assert headings(lines, "ja") == [
        (0, "主文"),
        (0, "事実及び理由"),
        (1, "事案の概要"),
        (2, "前提事実"),
        (3, "当事者"),
        (4, "原告について"),
        (3, ""),
        (2, "争点"),
        (1, "判断"),
    ]


def test_a_party_in_brackets_stands_under_its_issue():
    lines = [
        "１　争点１について",
        "（原告の主張）",
        "処分は違法である。",
        "（被告の主張）",
        "争う。",
        "２　争点２について",
    ]
    assert [depth for depth, _ in headings(lines, "ja")] == [0, 1, 1, 0]


@pytest.mark.parametrize(
    "line",
    [
        "裁判長裁判官　甲野太郎",
        "（甲１の２）",
        "すなわち、",
        "１　請求を棄却する。",
        "あ" * 90,
        "１　損害については、争いがない。",
        "（原告の主張）のとおりである。",
        "契約の成立が認められる（争点１）。",
    ],
)
def test_signatures_citations_and_sentences_are_no_headings(line):
    assert headings(["次のとおりである。", line], "ja") == []


def test_the_older_style_ends_a_heading_with_a_full_stop():
    counsel = "、同".join(["甲野太郎"] * 20)
    lines = [
        "理由",
        f"上告代理人{counsel}の上告理由第一点について。",
        "一　論旨は理由がない。",
        "同第二点について。論旨は採用できない。",
        "裁判官乙野次郎の反対意見は、次のとおりである。",
        "一　憲法違反について",
    ]
    assert headings(lines, "ja") == [
        (0, "理由"),
        (1, f"上告代理人{counsel}の上告理由第一点について"),
        (1, "同第二点について"),
        (0, "裁判官乙野次郎の反対意見は、次のとおりである。"),
        (1, "憲法違反について"),
    ]


@pytest.mark.parametrize(
    ("line", "title"),
    [
        ("（原告の主張）　被告製品は、微細シリカを含む。", "(原告の主張)"),
        ("２　損害額について　原告は、治療費を支出した。", "損害額について"),
        ("弁護人甲の上告趣意について　所論は違憲をいう。", "弁護人甲の上告趣意について"),
    ],
)
def test_a_heading_may_run_into_its_first_sentence(line, title):
    text = f"次のとおりである。\n{line}"
    (heading,) = find_headings(Document(text, language="ja", units=split_sentences(text, "ja")))
    assert (heading.unit, heading.title, heading.run_in) == (1, title, True)


def test_version_1_of_the_features_sees_no_heading_by_its_wording():
    text = "理由\n上告理由第一点について。\n論旨は理由がない。"
    document = Document(text, language="ja", units=split_sentences(text, "ja"))
    seen = [
        features.extract(document, TASK.settings).numbers[:, 0].tolist() for features in TASK.feature_sets
    ]
    assert seen == [[1, 0, 0], [1, 1, 0]]


def test_english_headings():
    lines = [
        "JUDGMENT",
        "I. The facts",
        "1. The tenant left in June.",
        "II. The law",
        "A. Deposits",
        "Sd/- Judge",
    ]
    assert headings(["\n\n".join(lines)], "en") == [
        (0, "JUDGMENT"),
        (1, "The facts"),
        (1, "The law"),
        (2, "Deposits"),
    ]


@pytest.mark.parametrize(
    ("sentence", "language"),
    [("第1審は棄却した。", "ja"), ("アメリカの法", "ja"), ("1.5% was paid.", "en"), ("A man", "en")],
)
def test_words_that_only_look_like_numbering(sentence, language):
    assert split_numbering(sentence, language) == (None, sentence)
