import random

from rich.cells import cell_len

from mlnparse.report.wrapping import cells, wrap


def test_lines_fit_and_keep_every_character():
    generator = random.Random(0)
    parts = [*"図書館あー。、「」Ａｱé😀　 ", "e\u0301", "か\u3099", "word ", "x" * 30, "   "]
    for _ in range(500):
        text = "".join(generator.choices(parts, k=generator.randint(1, 60)))
        width = generator.randint(10, 40)
        lines = wrap(text, width)
        assert cells(text) == cell_len(text)
        assert max(map(cell_len, lines)) <= width
        assert "".join(lines).replace(" ", "") == text.replace(" ", "")


def test_words_and_japanese_punctuation_stay_together():
    assert wrap("one two three four", 9) == ["one two", "three", "four"]
    assert wrap("あいうえお。かき「くけ」", 10) == ["あいうえ", "お。かき", "「くけ」"]
    assert wrap("あいう library えお", 10) == ["あいう", "library え", "お"]
