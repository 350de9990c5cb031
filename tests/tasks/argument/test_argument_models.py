import random
import subprocess
import sys
import textwrap
from dataclasses import replace

import networkx
import pytest

import mlnparse
from mlnparse.errors import LimitError
from mlnparse.pipeline.base import RULES
from mlnparse.tasks.argument.graph import graph_features
from tests.essays import ENGLISH, ESSAYS, JAPANESE

ESSAY = "\n".join(ENGLISH)


@pytest.fixture(scope="module")
def parser():
    return mlnparse.load("argument-fast")


def graph(document):
    return [("".join(document.quote(u).split()), u.label, u.stance) for u in document.units], document.edges


def assert_valid(document):
    heads = {edge.source: edge.target for edge in document.edges}
    assert len(heads) == len(document.edges)
    assert networkx.is_directed_acyclic_graph(document.to_networkx())
    for number, unit in enumerate(document.units):
        assert (unit.label == "Premise") == (number in heads)
        assert (unit.label == "Claim") == (unit.stance in ("for", "against"))
        assert document.units[heads.get(number, number)].paragraph == unit.paragraph


@pytest.mark.parametrize("name", ["argument-fast", "argument"])
def test_a_shipped_model_finds_the_argument_in_both_languages(name):
    parser = mlnparse.load(name)
    for paragraphs, thesis, claim, premise in (
        (
            ENGLISH,
            "the town should start building cycle lanes this year",
            "cycling keeps the air",
            "fewer people",
        ),
        (JAPANESE, "図書室は夜まで開けるべきである", "本に触れる機会が増える", "昨年の調査"),
    ):
        document = parser("\n".join(paragraphs))
        assert_valid(document)
        quotes = [document.quote(unit) for unit in document.units]
        assert document.units[quotes.index(thesis)].label == "MajorClaim"
        assert any(premise in quotes[e.source] and claim in quotes[e.target] for e in document.edges)


@pytest.mark.parametrize("language", ESSAYS)
def test_layout_does_not_change_the_graph(parser, language):
    paragraphs = ESSAYS[language]
    title = {"en": "Does our town need more cycle lanes?", "ja": "図書室の開放について"}[language]
    wrapped = "\n\n".join(
        textwrap.fill(paragraph, 60 if language == "en" else 20) for paragraph in paragraphs
    )
    expected = graph(parser("\n".join(paragraphs)))
    for text in ("\r\n\r\n".join([title, *paragraphs]), "\n\u3000".join(["", *paragraphs]), wrapped):
        assert graph(parser(text)) == expected


def test_given_spans_are_kept_in_any_order(parser):
    found = parser(ESSAY)
    spans = [{"start": unit.start, "end": unit.end} for unit in found.units]
    backwards = parser({"text": ESSAY, "units": spans[::-1]})
    assert backwards.units == found.units[::-1]
    last = len(spans) - 1
    assert {replace(e, source=last - e.source, target=last - e.target) for e in backwards.edges} == {
        *found.edges
    }


def test_any_text_and_spans_give_a_valid_graph(parser):
    generator = random.Random(0)
    pieces = [*ESSAY.split()[:40], *JAPANESE[1], *"\n\n\n    ..?…ﬁ\u200b\x00", "ｶﾞ", "e\u0301", "🚲"]
    for _ in range(150):
        text = "".join(generator.choices(pieces, k=generator.choice([1, 2, 5, 60]))) + generator.choice(
            "a\u200b."
        )
        assert_valid(parser(text))
        spans = [sorted(generator.sample(range(len(text) + 1), 2)) for _ in range(generator.randint(1, 5))]
        document = parser({"text": text, "units": [{"start": start, "end": end} for start, end in spans]})
        assert [[unit.start, unit.end] for unit in document.units] == spans
        assert_valid(document)


def test_the_rules_decide_labels_links_and_stances(parser, tmp_path):
    rules = tmp_path / "more.mln"
    rules.write_text(
        "Label(i, Claim) => Against(i).\n!Edge(i, j, Support).\nLabel(i, MajorClaim) => i = 0.\n"
    )
    document = mlnparse.load("argument-fast", add_rules=rules)(ESSAY)
    assert_valid(document)
    assert {unit.stance for unit in document.units} == {"against", None}
    assert "support" not in {edge.label for edge in document.edges}
    assert document.units[-1].label == "Claim" != parser(ESSAY).units[-1].label


@pytest.mark.parametrize("name", ["probabilities", "weighted"])
def test_the_published_objectives_make_each_body_paragraph_one_tree(name):
    document = mlnparse.load("argument-fast", rules=RULES / f"argument-{name}.mln")(ESSAY)
    members = [number for number, unit in enumerate(document.units) if unit.paragraph == 1]
    assert len(members) > 2
    assert networkx.is_tree(document.to_networkx().subgraph(members))


def test_graph_features_count_what_is_there():
    labels = ["MajorClaim", "Claim", "Premise", "Premise", "Claim"]
    record = {
        "text": "x" * 100,
        "units": [{"start": 20 * n, "end": 20 * n + 10, "label": label} for n, label in enumerate(labels)],
        "edges": [
            {"source": 2, "target": 1, "label": "support"},
            {"source": 3, "target": 2, "label": "attack"},
        ],
    }
    features = graph_features(mlnparse.Document.from_dict(record))
    halves = ("text in components", "claims without premises", "premises of premises")
    assert [features[name] for name in halves] == [0.5] * 3
    assert (features["opens with a major claim"], features["closes with a major claim"]) == (1, 0)
    assert graph_features(mlnparse.Document("Hello.")) == dict.fromkeys(features, 0)


def test_too_many_sentences_are_refused_before_any_is_scored(parser):
    with pytest.raises(LimitError, match="1,001 sentences"):
        parser("Cars are bad. " * 1001)


def test_the_fast_model_never_imports_torch():
    script = (
        "import sys, mlnparse; mlnparse.load('argument-fast')(sys.argv[1]); sys.exit('torch' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, ESSAY], check=True)
