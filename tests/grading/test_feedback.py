from dataclasses import replace

import pytest

from mlnparse.grading.agreement import Scale
from mlnparse.grading.feedback import graph_remarks
from mlnparse.grading.moves import score_remarks
from mlnparse.text.wordlists import wordlist
from tests.grading.graphs import essay, graph


def found(units, edges):
    return [(remark.kind, remark.units) for remark in graph_remarks(essay(graph(units, edges)))]


def test_a_sound_essay_is_told_only_its_thesis():
    assert found("oononno", "1C0 2C1 3M1 4C3 5A4 6A0") == [("thesis", (0,))]


@pytest.mark.parametrize(
    ("units", "edges", "remark"),
    [
        ("oono", "1C0 2C1 3M1", ("unsupported", (3,))),
        ("onn", "1A0 2A1", ("unsupported", (0,))),
        ("onnnn", "1C0 2C1 4A3", ("cut_off", (3, 4))),
        ("onnnnnn", "1C0 2C0 3A2 4A3 5C1 6A0", ("jump", (1, 5))),
        ("onnnn", "1C0 2C0 3A1 4A0", ("crossing", (0, 1, 2, 3))),
    ],
)
def test_each_fault_is_tied_to_its_sentences(units, edges, remark):
    assert remark in found(units, edges)


def test_no_cut_off_sentence_goes_unmentioned():
    cut = [units for kind, units in found("onnnnnnnn", "1C0 2C0") if kind == "cut_off"]
    assert len(cut) == 3
    assert sorted(sum(cut, ())) == [3, 4, 5, 6, 7, 8]


def test_a_copied_sentence_is_named():
    remarks = graph_remarks(replace(essay(graph("onnn", "1C0 2C0 3C0")), text="abcb"))
    assert (remarks[-1].kind, remarks[-1].units) == ("repeated", (3,))


@pytest.mark.parametrize(
    ("language", "words"), [("ja", ["第8文", "尾括型", "第1〜3文"]), ("en", ["Sentence 8", "1-3"])]
)
def test_remarks_are_in_the_essays_language_and_count_from_one(language, words):
    remarks = graph_remarks(essay(graph("nnnnnnno", "1A0 2A1 3C7 4C7 5C7 6C7", language)))
    assert all(word in " ".join(remark.message for remark in remarks) for word in words)


def test_only_notable_moves_are_reported():
    moves = {"length": 0.01, "order": -0.5, "unity": 0.3, "depth": 0.2, "flow": 0.1}
    raised, lowered = score_remarks(moves, Scale(1, 5, 1), "en")
    assert raised.message.endswith("one subject (+0.30) and how far its points are developed (+0.20).")
    assert lowered.message.endswith("from the order of its sentences (-0.50).")


@pytest.mark.parametrize("table", ["remarks", "aspects", "withheld", "fitted_on"])
def test_both_languages_can_say_the_same(table):
    assert wordlist("grading", "ja")[table].keys() == wordlist("grading", "en")[table].keys()
