"""The shipped models' advice on essays that were written to show one thing each, and never trained on."""

from dataclasses import replace

import pytest

import mlnparse
from mlnparse.text.fields import SCORE_REMARKS
from tests.essays import CASES_FOLDER


@pytest.fixture(scope="module", params=["discourse-fast", "discourse"])
def parser(request):
    return mlnparse.load(request.param)


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("sokatsu", []),
        ("sokatsu_dakara", []),
        ("sokatsu_one_paragraph", ["split_paragraph"]),
        ("sokatsu_no_conclusion", ["no_conclusion"]),
        ("chugaku", []),
        ("off_topic", ["off_topic"]),
        ("organised_clean", []),
        ("organised_misspelt", []),
    ],
)
def test_each_essay_gets_its_own_advice_and_one_strength(parser, name, changes):
    document = parser((CASES_FOLDER / "essays" / f"{name}.txt").read_text("utf-8"))
    kinds = [remark.kind for remark in document.feedback if remark.kind not in SCORE_REMARKS]
    assert kinds == [*changes, "strength"]


def test_an_essay_that_takes_no_side_is_told_so_and_not_praised_for_its_view(parser):
    document = parser((CASES_FOLDER / "essays" / "no_thesis.txt").read_text("utf-8"))
    kinds = [remark.kind for remark in document.feedback if remark.kind not in SCORE_REMARKS]
    assert kinds == ["no_thesis", "split_paragraph"]
    assert (document.thesis, document.structure) == (None, "none")


def test_a_sentence_that_takes_no_side_is_no_thesis_unless_a_teacher_says_so(parser):
    document = parser(
        "I agree and disagree. My school has a blue uniform. My cousin plays football. It rains."
    )
    assert document.thesis is None
    assert (document.feedback[0].kind, document.feedback[0].units) == ("no_thesis", (0,))
    corrections = replace(document.corrections, elements={0: "thesis"})
    assert parser(replace(document, edges=(), corrections=corrections)).thesis == 0


def test_an_essay_without_its_conclusion_has_its_thesis_only_at_the_head():
    text = (CASES_FOLDER / "essays" / "sokatsu_no_conclusion.txt").read_text("utf-8")
    assert mlnparse.load("discourse")(text).structure == "head"
