import pytest

from mlnparse.grading.agreement import Scale
from mlnparse.grading.moves import score_remarks
from mlnparse.text.wordlists import wordlist


def test_only_notable_moves_are_reported():
    moves = {"length": 0.01, "order": -0.5, "unity": 0.3, "depth": 0.2, "flow": 0.1}
    raised, lowered = score_remarks(moves, Scale(1, 5, 1), "en")
    assert raised.message.endswith("one subject (+0.30) and how far its points are developed (+0.20).")
    assert lowered.message.endswith("from the order of its sentences (-0.50).")


@pytest.mark.parametrize("table", ["remarks", "aspects", "withheld", "fitted_on"])
def test_both_languages_can_say_the_same(table):
    assert wordlist("grading", "ja")[table].keys() == wordlist("grading", "en")[table].keys()
