from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from mlnparse import Document
from mlnparse.tasks.discourse import TASK
from mlnparse.text.sentences import split_sentences
from mlnparse.text.spelling import respelt

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("slip", ["howver", "howevver", "howevar", "howveer", "howeve", "howevre"])
def test_a_cue_word_is_restored(slip):
    sentences = [f"{slip.capitalize()}, it rains.", f"It is, {slip}, warm."]
    assert respelt(sentences) == ["However, it rains.", "It is, however, warm."]


def test_another_word_is_restored_only_if_the_text_has_it():
    assert respelt(["The libary shuts.", "A library helps."])[0] == "The library shuts."
    assert respelt(["The libary shuts."]) == ["The libary shuts."]


def test_the_word_that_the_text_uses_most_wins():
    assert respelt(["A hoose.", "A horse, a house and a house."])[0] == "A house."


@pytest.mark.parametrize(
    "sentence",
    [
        "A trough is tough, though; a mist and a wound.",
        "The colour and the color of the neighbourhood.",
        "We met Shoud and PEPLE at peple_2.",
        "It doesnt, and I belive it doesn't.",
        "She came to the cafe with eight-year-olds, at odds over https://a.org and http too.",
        "That is owever and hwevr.",
        "",
    ],
)
def test_words_names_and_distant_slips_stay(sentence):
    assert respelt([sentence]) == [sentence]


@pytest.mark.parametrize("path", sorted((ROOT / "examples").glob("*.en.txt")), ids=lambda path: path.stem)
def test_correctly_spelt_text_stays(path):
    lines = path.read_text("utf-8").splitlines()
    assert respelt(lines) == lines


def test_only_the_second_version_of_an_essays_features_restores_spelling():
    def cues(features, word):
        document = Document(f"Buses are good. {word}, they cost money.", language="en")
        document = replace(document, units=split_sentences(document.text, "en"))
        return features.extract(document, TASK.settings).cues.keys

    same = [np.array_equal(cues(own, "However"), cues(own, "Howver")) for own in TASK.feature_sets[:2]]
    assert same == [False, True]
