from concurrent.futures import ThreadPoolExecutor

import pytest

from mlnparse.text.tokens import is_content, tokenize
from tests.essays import JAPANESE


def test_japanese_lemmas_and_classes():
    tokens = tokenize("私はスマホを使った。", "ja")
    assert [token.lemma for token in tokens] == ["私", "は", "スマホ", "を", "使う", "た", "。"]
    assert tokens[1].pos == "助詞-係助詞"
    assert [token.surface for token in tokens if is_content(token)] == ["スマホ", "使っ"]


def test_english_contractions_and_inflections():
    assert [token.lemma for token in tokenize("We can't pay 1,000.", "en")] == [
        "we",
        "can",
        "not",
        "pay",
        "1,000",
        ".",
    ]
    assert len({token.lemma for token in tokenize("study studies studied", "en")}) == 1


@pytest.mark.parametrize("language", ["ja", "en"])
@pytest.mark.parametrize("sentence", ["𠮷田 さんは EOS と言う", "前\x00後", "ア" * 2500 + "だ", "it's a_b."])
def test_tokens_cover_the_sentence(sentence, language):
    tokens = tokenize(sentence, language)
    assert all(sentence.startswith(token.surface, token.start) for token in tokens)
    assert "".join(t.surface for t in tokens).replace("\0", "") == sentence.replace(" ", "").replace("\0", "")


def test_threads_share_the_tagger():
    with ThreadPoolExecutor(4) as threads:
        found = list(threads.map(tokenize, JAPANESE * 25, ["ja"] * 100))
    assert found == [tokenize(paragraph, "ja") for paragraph in JAPANESE] * 25
