"""The shipped `discourse` with its fine-tuned taggers."""

from dataclasses import replace

import numpy as np
import pytest

import mlnparse
from mlnparse.pipeline.model import model_files
from mlnparse.text.fields import ELEMENTS
from tests.essays import ESSAYS

TEXTS = {language: "\n\n".join(paragraphs) for language, paragraphs in ESSAYS.items()}


@pytest.fixture(scope="module")
def parser():
    return mlnparse.load("discourse")


def without(parser, stage):
    pipeline = parser.pipeline()
    stages = {name: own for name, own in pipeline.stages.items() if name != stage}
    return replace(parser, model=replace(parser.model, pipelines={"any": replace(pipeline, stages=stages)}))


@pytest.mark.parametrize(("language", "other"), [("ja", "en"), ("en", "ja")])
def test_a_languages_own_tagger_moves_the_elements_and_no_edge(parser, language, other):
    whole, bare, unaffected = (
        own.read(TEXTS[language]).probabilities
        for own in (parser, without(parser, f"tagger_{language}"), without(parser, f"tagger_{other}"))
    )
    assert 0.01 < abs(whole.labels - bare.labels).max() < 0.9
    assert np.array_equal(whole.edges, bare.edges)
    assert np.array_equal(whole.labels, unaffected.labels)


@pytest.mark.parametrize("language", TEXTS)
def test_confirming_an_element_changes_no_other(parser, language):
    parsed = parser(TEXTS[language])
    surest = max(range(len(parsed.units)), key=lambda place: parsed.units[place].confidence)
    corrections = replace(parsed.corrections, elements={surest: parsed.units[surest].element})
    confirmed = parser(replace(parsed, edges=(), corrections=corrections))
    assert [unit.element for unit in confirmed.units] == [unit.element for unit in parsed.units]


@pytest.mark.parametrize("text", ["。", "賛成だ。", "Yes."])
def test_the_shortest_texts_get_an_element(parser, text):
    assert {unit.element for unit in parser(text).units} <= set(ELEMENTS)


def test_a_saved_copy_keeps_the_taggers(parser, tmp_path):
    parser.model.save(tmp_path / "copy")
    assert {"tagger_ja.safetensors", "tagger_en.safetensors"} <= {
        p.name for p in model_files(tmp_path / "copy")
    }
    assert mlnparse.load(tmp_path / "copy")(TEXTS["ja"]).units == parser(TEXTS["ja"]).units
