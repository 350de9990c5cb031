import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mlnparse.text.normalise import normalise, origins


@pytest.mark.parametrize(
    ("typed", "language", "expected"),
    [
        ("ｽﾏﾎは１２３円，ＡＩは３．５倍．", "ja", "スマホは123円、AIは3.5倍。"),
        ("1,000人が\r\n　来た｡", "ja", "1,000人が来た。"),
        ("か\u3099っこう〜", "ja", "がっこう~"),
        ("It’s  a\xa0“ﬁne”\nday\u200b.", "en", 'It\'s a "fine" day.'),
        ("don´t", "en", "don't"),
    ],
)
def test_one_spelling(typed, language, expected):
    assert normalise(typed, language) == expected


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.text("ｶﾞﾊﾟか\u3099㍿ﬁ…a１,. 　\n\u200b´é\u0301", max_size=20), st.sampled_from(["ja", "en"]))
def test_each_character_of_the_copy_has_an_origin(text, language):
    offsets = origins(text, language)
    assert len(offsets) == len(normalise(text, language))
    assert offsets == sorted(offsets) and all(0 <= offset < len(text) for offset in offsets)


def test_origins_point_at_the_typed_characters():
    assert origins("ｶﾞ\nｽ㍿だ", "ja") == [0, 3, 4, 4, 4, 4, 5]
