from string import Formatter

from mlnparse.report.wording import Wording
from mlnparse.text.document import Document, Score
from mlnparse.text.wordlists import wordlist


def fields(phrase):
    plural = phrase if isinstance(phrase, str) else phrase[-1]
    return {name for _, name, _, _ in Formatter().parse(plural) if name}


def test_both_languages_have_the_same_phrases():
    english, japanese = (
        {(name, key): fields(phrase) for name, table in tables.items() for key, phrase in table.items()}
        for tables in (wordlist("report", "en"), wordlist("report", "ja"))
    )
    assert english == japanese


def test_a_record_without_task_or_language_is_recognised(document):
    assert Wording(Document("図書館は必要だ。")).language == "ja"
    for label, task in {None: "discourse", "Claim": "argument", "RPC": "roles", "reason": "reasons"}.items():
        assert Wording(document(["One."], labels=[label], task=None)).view.title == task


def test_a_japanese_reason_for_no_score_drops_its_english_code():
    say = Wording(Document("短い。"))
    assert say.withheld(Score(None, withheld="too short: 文が少ない")) == "文が少ない"
    assert say.withheld(Score(None, withheld="no grader: none fitted")) == "no grader: none fitted"
