import pytest

from mlnparse.text.language import detect_language, is_foreign


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("賛成。", "ja"),
        ("SNSやYouTubeは便利だ。", "ja"),
        ("The word もったいない has no English match.", "en"),
        ("An abstract in English comes first. " * 20 + "本文は日本語で書かれている。" * 400, "ja"),
    ],
)
def test_detection(text, language):
    assert detect_language(text) == language
    assert not is_foreign(text)


@pytest.mark.parametrize(
    "text",
    [
        "Ich finde, dass die Schule nicht so früh beginnen sollte.",
        "Creo que los alumnos deben dormir más por la mañana.",
        "我认为学校应该晚一点开始上课，因为学生需要睡眠。",
        "나는 학교가 더 늦게 시작해야 한다고 생각한다.",
    ],
)
def test_other_languages_are_foreign(text):
    assert is_foreign(text)


def test_misspelt_english_is_not_foreign():
    assert not is_foreign("i thnik studnets shuld slep more becuse they are tierd in the mornig")
