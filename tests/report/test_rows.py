import random
from itertools import pairwise

from mlnparse.report.rows import Row, text_rows
from mlnparse.text.document import Document, Unit


def test_a_clause_keeps_the_rest_of_its_sentence():
    text = "Title\n\nHello. I think cars pollute, because they burn oil. Bye."
    units = tuple(Unit(text.index(s), text.index(s) + len(s)) for s in ("cars pollute", "they burn oil"))
    assert text_rows(Document(text, units=units)) == [
        Row("Title", ends_paragraph=True),
        Row("Hello."),
        Row("cars pollute", 0, "I think ", ","),
        Row("they burn oil", 1, "because ", "."),
        Row("Bye."),
    ]


def test_the_rows_hold_the_whole_text_once():
    generator = random.Random(0)
    for _ in range(500):
        text = "".join(generator.choices(["a", "語", ". ", "。", ", ", "\n", "\r\n", " "], k=40))
        spans = list(pairwise(sorted(generator.sample(range(len(text) + 1), 9))))
        units = tuple(Unit(*span) for span in generator.sample(spans, generator.randint(0, 8)))
        shown = "".join(row.before + row.text + row.after for row in text_rows(Document(text, units=units)))
        assert "".join(shown.split()) == "".join(text.split())
