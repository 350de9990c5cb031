"""The shipped scores, on essays that they were not fitted on."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from random import Random

import pytest
from scipy.stats import spearmanr

import mlnparse
from mlnparse.grading.perturbation import joined, paragraphs_of, shuffled
from mlnparse.text.language import detect_language
from mlnparse.text.wordlists import wordlist
from tests.essays import ESSAYS

ROOT = Path(__file__).parents[2]
TEXTS = {language: "\n\n".join(paragraphs) for language, paragraphs in ESSAYS.items()}
GERMAN = (
    "Die Stadt sollte mehr Radwege bauen. Dafür gibt es zwei Gründe, die ich hier nennen will. Erstens sind "
    "die Straßen dann für Kinder sicherer. Zweitens bleibt die Luft sauber, wenn weniger Leute mit dem Auto "
    "fahren. Deshalb muss die Stadt noch in diesem Jahr damit anfangen, auch wenn es nicht billig ist."
)
ENDLESS = "".join(f"{town}では、{'図書室を開けて生徒を迎え、' * 300}本を貸した。" for town in "堺津萩柏")
RECIPE = "".join(
    f"{metal}ヲ{liquid}ニテ溶解シ、之ヲ濾紙ニ通ス可シ。"
    for metal, liquid in zip("鉛錫銀銅鉄燐硼金砒", "酢酒油灰塩蝋漆糊墨", strict=True)
)


@pytest.fixture(scope="module")
def parser():
    return mlnparse.load("discourse-fast")


@pytest.mark.parametrize(("language", "source"), [("ja", "not teachers' marks"), ("en", "ELLIPSE")])
def test_a_score_has_an_interval_and_says_what_it_was_fitted_on(parser, language, source):
    document = parser(TEXTS[language])
    low, high = document.score.interval
    assert 1 <= low < document.score.value <= high <= 5
    assert source in document.score.fitted_on
    assert {detect_language(remark.message) for remark in document.feedback} == {language}
    grader = parser.model.graders[language]
    assert set(grader.aspects[0]) - {"constant"} <= wordlist("grading", language)["aspects"].keys()


def test_the_intended_levels_are_ranked(parser):
    essays = list(mlnparse.read_documents(ROOT / "data" / "ja-essays" / "dev.jsonl"))
    scores = [parser(essay.text).score.value for essay in essays]
    levels = [essay.scores["intended"] for essay in essays]
    assert spearmanr(levels, scores)[0] > 0.8


@pytest.mark.parametrize("name", ["discourse-fast", "discourse"])
def test_an_argued_essay_beats_a_rambling_one(name):
    parser = mlnparse.load(name)
    good, bad = (
        parser((ROOT / "examples" / f"{own}.en.txt").read_text("utf-8")) for own in ("essay", "rambling")
    )
    assert good.score.value > bad.score.value + 0.3


@pytest.mark.parametrize("language", ["ja", "en"])
def test_shuffling_and_repeating_lower_the_score_and_a_title_does_not(parser, language):
    document = parser(TEXTS[language])
    paragraphs, score = paragraphs_of(document), document.score.value
    shuffles = [
        parser(joined(shuffled(paragraphs, Random(seed)), language)).score.value for seed in range(20)
    ]
    assert sum(value < score for value in shuffles) >= 18
    assert parser(joined(paragraphs[:3] + paragraphs[2:], language)).score.value < score
    title = {"ja": "図書室について\n氏名：山田花子\n", "en": "Cycle Lanes\nName: Ann Lee\n"}[language]
    assert parser(title + TEXTS[language].replace("\n\n", "\r\n")).score.value == score


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("私は賛成だ。", "too short"),
        ("I agree. It is good. We should do it. Yes.", "too short"),
        ("I think that the school should open its library in the evening for all of us. " * 30, "too short"),
        (GERMAN, "another language"),
        (ENDLESS, "too long"),
        (RECIPE, "unfamiliar"),
    ],
    ids=range(6),
)
def test_a_text_out_of_scope_gets_the_reason_and_no_score(parser, text, reason):
    score = parser(text).score
    assert (score.value, score.interval) == (None, None)
    assert score.withheld.startswith(reason)


def test_a_graph_with_no_edges_is_scored_lower(parser, tmp_path):
    (tmp_path / "none.mln").write_text("!Link(i, j).")
    bare = mlnparse.load("discourse-fast", add_rules=tmp_path / "none.mln")(TEXTS["ja"])
    assert not bare.edges
    assert bare.score.value < parser(TEXTS["ja"]).score.value


def test_training_on_marked_graphs_fits_a_score():
    essays = list(mlnparse.read_documents(ROOT / "data" / "ja-essays" / "train.jsonl"))[:30]
    essays[0] = replace(essays[0], scores={})
    model = mlnparse.train("discourse", essays, settings={"folds": 2, "iterations": 10}).model
    assert "29編" in mlnparse.Parser(model)(TEXTS["ja"]).score.fitted_on


def test_scoring_imports_no_learning_library():
    code = f"import mlnparse, sys; assert mlnparse.load('discourse-fast')({TEXTS['en']!r}).score.value"
    code += "; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    assert not {"sklearn", "torch", "pyro"} & set(loaded)


@pytest.mark.parametrize("name", ["discourse-fast", "discourse"])
def test_the_score_follows_organisation_and_nothing_else(name):
    parser = mlnparse.load(name)

    def score(case):
        return parser((ROOT / "tests" / "cases" / "essays" / f"{case}.txt").read_text("utf-8")).score.value

    sound = score("sokatsu")
    assert sound > 4.3
    assert score("sokatsu_dakara") == pytest.approx(sound, abs=0.15)
    assert score("sokatsu_no_conclusion") < sound - 0.2
    assert score("sokatsu_one_paragraph") < sound - 0.5
    assert score("chugaku_cut") < score("chugaku")
    assert score("unrelated_sentences") < 2.5


@pytest.mark.parametrize(("name", "tolerance"), [("discourse", 0.1), ("discourse-fast", 0.25)])
def test_misspelling_leaves_the_score_about_the_same(name, tolerance):
    parser, cases = mlnparse.load(name), ROOT / "tests" / "cases" / "essays"
    clean, misspelt = (
        parser((cases / f"organised_{spelling}.txt").read_text("utf-8")).score.value
        for spelling in ("clean", "misspelt")
    )
    assert misspelt == pytest.approx(clean, abs=tolerance)
